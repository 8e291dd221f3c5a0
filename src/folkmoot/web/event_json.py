"""Events as the API gives them, with the blocks that the page draws."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import msgspec

from folkmoot.core.events import Call, Change, Cut, End, Event, Inner, Measure, Message
from folkmoot.log.queries import last_end
from folkmoot.report.blocks import block_in_view
from folkmoot.report.caveats import caveats
from folkmoot.report.page import prose
from folkmoot.report.phrase import Phrase
from folkmoot.report.sources import Sources
from folkmoot.web.schemas import Summary

_PROMPT_PARTS = ("base", "shared", "turns", "extras", "fragments", "carry")
_NOT_IN_TRANSCRIPT = (Change, Cut, End, Measure)
"""The page has its drawings and its ending for these, or leaves them out."""
# Rendering is most of the cost of sending a log, and each reload and each reader asks again.
_remembered = lru_cache(maxsize=12_000)(prose)
_LONGEST_REMEMBERED = 2000


def event_json(event: Event, seat: str | None = None) -> dict[str, Any]:
    """An event's fields, with the `block` that it has in `seat`'s view, if any."""
    fields: dict[str, Any] = msgspec.to_builtins(event)
    if isinstance(event, Call):
        return _without_prompt(fields)
    if isinstance(event, Inner):
        fields["event"] = _without_prompt(event.event)
    if isinstance(event, _NOT_IN_TRANSCRIPT):
        return fields
    # The page shows a tool's passages without labels, so it needs no earlier sources.
    if block := block_in_view(event, seat, Sources(), verbose=True):
        fields["block"] = {"kind": block.kind} | msgspec.to_builtins(block, enc_hook=_phrase_json)
    if isinstance(event, Message):
        render = _remembered if len(event.content) <= _LONGEST_REMEMBERED else prose
        fields["html"] = render(event.content)
        # With `content` and `html`, these would be a third and a fourth copy of the words.
        del fields["block"]["text"], fields["block"]["written"]
    return fields


def _without_prompt(fields: dict[str, Any]) -> dict[str, Any]:
    if fields["type"] == "inner":
        return fields | {"event": _without_prompt(fields["event"])}
    hidden = _PROMPT_PARTS if fields["type"] == "call" else ()
    return {name: value for name, value in fields.items() if name not in hidden}


def status_json(summary: Summary, events: Sequence[Event]) -> dict[str, Any]:
    """A stream's `status` event: the summary, with its gaps and its cause put as `caveats`."""
    shown = summary.status != "failed" and (summary.gaps or summary.cause)
    lines = caveats(end) if shown and (end := last_end(events)) else []
    said = msgspec.to_builtins(lines, enc_hook=_phrase_json)
    return {"type": "status", **summary.model_dump(), "caveats": said}


def _phrase_json(phrase: Phrase) -> dict[str, Any]:
    return {"text": str(phrase), "key": phrase.key, "values": phrase.values}
