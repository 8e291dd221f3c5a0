"""For tests of Chinese reports: answers with no English in them, and a search for any left."""

import html
import random
import re

_NOT_PROSE = r"<(style|code|pre)\b.*?</\1>|```.*?```|`[^`\n]*`|<[^>]*>"
_ENGLISH = r"\b[A-Za-z]{2,} [a-z]{2,}\b(?![.:=_]\S)|\b[A-Z][a-z]{2,}\b"
_NAMES = {"Folkmoot", "Python"}


def english_in(text):
    """The runs of English words, and the capitalised ones, in a page or a Markdown document."""
    labels = re.findall(r'aria-label="([^"]*)"', text)
    prose = "\n".join([re.sub(_NOT_PROSE, "\n", text, flags=re.DOTALL), *labels])
    return set(re.findall(_ENGLISH, html.unescape(prose), re.ASCII)) - _NAMES


def fitting(schema, seed):
    """A value for a JSON Schema."""
    chance = random.Random(seed)

    def value(form):
        if "anyOf" in form:
            return value(form["anyOf"][0])
        if "enum" in form:
            return chance.choice(form["enum"])
        match form.get("type"):
            case "object":
                return {name: value(each) for name, each in form.get("properties", {}).items()}
            case "array":
                return form["items"].get("enum") or [
                    value(form["items"]) for _ in range(form.get("minItems", 2))
                ]
            case "integer" | "number":
                return chance.randint(form.get("minimum", 1), form.get("maximum", 9))
            case "boolean":
                return chance.random() < 0.5
        return f"第 {chance.randrange(999)} 点"

    return value(schema)
