"""The log of a new run that begins as another did."""

from collections.abc import Sequence
from dataclasses import replace

from folkmoot.core.codec import valid_text
from folkmoot.core.errors import InputError
from folkmoot.core.events import (
    Call,
    End,
    Event,
    Inner,
    Message,
    Record,
    Reopen,
    Response,
    Start,
    ToolResult,
)
from folkmoot.log.inner_logs import inner_logs, unwrapped, wrapped
from folkmoot.log.queries import unfinished_work


def forked(events: Sequence[Event], at: int, run: str, content: str | None = None) -> list[Event]:
    if not 1 <= at <= len(events):
        raise InputError(f"the run has events 1 to {len(events)}, so it cannot fork at {at}.")
    kept = [
        replace(event, run=run, parent=event.run, named=False)
        if isinstance(event, Start)
        else replace(event, run=run)
        for event in events[:at]
    ]
    if content is not None:
        kept[-1] = _reworded(kept[-1], content)
    return appended(kept, _reopened(kept))


def _reopened(events: Sequence[Event]) -> list[Event]:
    """In a fork, work that was begun and has no result has simply not happened yet."""
    own = unfinished_work(event for event in events if not isinstance(event, Inner))
    added: list[Event] = [Reopen(key=intent.key, op=intent.op) for intent in own]
    for first, log in inner_logs(events):
        added += [wrapped(event, first) for event in appended(log, _reopened(log))[len(log) :]]
    return added


def appended(events: Sequence[Event], more: Sequence[Event]) -> list[Event]:
    last = events[-1]
    stamped = (replace(e, run=last.run, seq=last.seq + n) for n, e in enumerate(more, 1))
    return [*events, *(replace(event, time=last.time) for event in stamped)]


def worked_after(events: Sequence[Event], at: int) -> bool:
    """Whether a tool, a recorded function or a Python agent has run since that event."""
    later = (event for _, event in unwrapped(events[at:]))
    return any(isinstance(event, Record | ToolResult | Response) for event in later)


def only_ends_after(events: Sequence[Event], at: int) -> bool:
    """Whether the run finished at or after that event, with nothing more asked of a seat."""
    for event in events[at - 1 :]:
        if isinstance(event, End) and event.status == "finished":
            return True
        if event.seq > at and isinstance(event, Call | Response | Inner):
            return False
    return False


def _reworded(said: Event, content: str) -> Message:
    if not isinstance(said, Message) or said.data is not None or said.origin == "protocol":
        raise InputError(
            f"event {said.seq} is not a plain message from a seat or from outside, so it cannot be "
            "reworded. Fork there and add a message instead."
        )
    if not content.strip():
        raise InputError("a message must be some text.")
    metadata = said.metadata | {"edited": True}
    return replace(said, content=valid_text(content), metadata=metadata, flags=(), citations=())
