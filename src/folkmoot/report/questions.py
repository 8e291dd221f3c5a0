"""What a question's schema lets a person choose from."""

from folkmoot.core.events import Question


def options_of(question: Question) -> tuple[list[str] | None, bool]:
    """The options, or None if the answer is not a choice; and whether it is a list of them."""
    match list((question.schema or {}).get("properties", {}).values()):
        # A ballot that allows abstention has null as its second form.
        case [{"anyOf": [dict(form), {"type": "null"}]}] | [dict(form)]:
            several = isinstance(form.get("items"), dict)
            if options := (form["items"] if several else form).get("enum"):
                return list(map(str, options)), several
    return None, False
