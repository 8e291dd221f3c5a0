"""Events as the API gives them, with the blocks that the page draws."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import msgspec

from folkmoot.core.events import Call, Change, Cut, End, Event, Inner, Measure, Message
from folkmoot.log.queries import last_end
from folkmoot.report.block_translation import in_language
from folkmoot.report.blocks import SpeechBlock, block_in_view
from folkmoot.report.caveats import caveats
from folkmoot.report.language import translated
from folkmoot.report.page import prose
from folkmoot.report.sources import Sources
from folkmoot.report.text import as_text
from folkmoot.web.schemas import Summary

_PROMPT_PARTS = ("base", "shared", "turns", "extras", "fragments", "carry")
_NOT_IN_TRANSCRIPT = (Change, Cut, Measure)
"""The page has its drawings for these, or leaves them out."""
# Rendering is most of the cost of sending a log, and each reload and each reader asks again.
_remembered = lru_cache(maxsize=12_000)(prose)
_LONGEST_REMEMBERED = 2000


def event_json(event: Event, seat: str | None = None, language: str = "en") -> dict[str, Any]:
    """An event's fields, with the `block` that it has in `seat`'s view, if any."""
    fields: dict[str, Any] = msgspec.to_builtins(event)
    if isinstance(event, Call):
        return _without_prompt(fields)
    if isinstance(event, Inner):
        fields["event"] = _without_prompt(event.event)
    if isinstance(event, End):
        return fields | {"html": result_html(event.result), "caveats": _caveats(event, language)}
    # The page shows a tool's passages without labels, so it needs no earlier sources.
    shown = not isinstance(event, _NOT_IN_TRANSCRIPT)
    if shown and (block := block_in_view(event, seat, Sources(), verbose=True)):
        fields["block"] = {"kind": block.kind} | msgspec.to_builtins(in_language(block, language))
        if isinstance(block, SpeechBlock) and isinstance(event, Message | Inner):
            text = event.content if isinstance(event, Message) else block.text
            fields["html"] = (_remembered if len(text) <= _LONGEST_REMEMBERED else prose)(text)
            # With `content` and `html`, these would be a third and a fourth copy of the words.
            del fields["block"]["text"], fields["block"]["written"]
    return fields


def result_html(result: Any) -> str:
    if result is None:
        return ""
    # Indented, JSON is a block of code whatever it holds.
    text = as_text(result)
    return prose(text if isinstance(result, str) else "    " + text.replace("\n", "\n    "))


def status_json(summary: Summary, events: Sequence[Event], language: str) -> dict[str, Any]:
    """A stream's `status` event: the summary, with its gaps and its cause put as `caveats`."""
    shown = summary.status != "failed" and (summary.gaps or summary.cause)
    lines = _caveats(end, language) if shown and (end := last_end(events)) else []
    return {"type": "status", **summary.model_dump(), "caveats": lines}


def _caveats(end: End, language: str) -> list[dict[str, str]]:
    return [{"text": translated(line, language)} for line in caveats(end)]


def _without_prompt(fields: dict[str, Any]) -> dict[str, Any]:
    if fields["type"] == "inner":
        return fields | {"event": _without_prompt(fields["event"])}
    hidden = _PROMPT_PARTS if fields["type"] == "call" else ()
    return {name: value for name, value in fields.items() if name not in hidden}
