"""The passages behind a message's citations."""

from folkmoot.core.events import Message, ToolResult
from folkmoot.core.passages import Citation, Passage
from folkmoot.web.shapes import Cited
from folkmoot.web.sight import Sight


def cited(sight: Sight, said: Message) -> list[Cited]:
    """A seat's documents are its own, so another seat's view has the verdicts alone."""
    own = sight.seat in (None, said.speaker)
    results = [e for e in sight.log.events[: said.seq] if isinstance(e, ToolResult) and own]
    shown = dict.fromkeys(p for e in results if e.seat == said.speaker for p in e.passages)
    labelled = {f"S{number}": passage for number, passage in enumerate(shown, 1)}
    return [_cited(citation, labelled.get(citation.source)) for citation in said.citations]


def _cited(citation: Citation, passage: Passage | None) -> Cited:
    parts = None
    if passage and citation.span:
        start, end = citation.span
        parts = passage.text[:start], passage.text[start:end], passage.text[end:]
    return Cited(citation=citation, passage=passage, parts=parts)
