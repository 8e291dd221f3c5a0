"""Tells those who weigh a speech what became of its citations, and what the sources really say."""

import json
from collections.abc import Callable

from folkmoot.citations.labels import Rename, qualified_label
from folkmoot.core.events import Message
from folkmoot.text.authorship import one_line

_FLAGS = ("invented", "uncited", "picked")


def note_on(speech: Message, prompt: Callable[..., str], rename: Rename | None = None) -> str:
    """One line, or nothing. `prompt` gives the wording, and `rename` is as for `qualified`."""
    found = []
    for citation in speech.citations:
        status = prompt(f"citation.{citation.status}")
        if citation.sentence:
            # As a JSON string, a document's words cannot end the quotation and go on as ours.
            sentence = one_line(json.dumps(citation.sentence, ensure_ascii=False))
            status = prompt("citation.in_context", status=status, sentence=sentence)
        found.append(f"{qualified_label(citation.source, speech.speaker, rename)} {status}")
    found += [prompt(f"citation.{flag}") for flag in _FLAGS if flag in speech.flags]
    return prompt("citation.note", found="; ".join(dict.fromkeys(found))) if found else ""
