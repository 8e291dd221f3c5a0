"""The log of a new run that begins as another did."""

from collections.abc import Sequence
from dataclasses import replace

from folkmoot.core.errors import InputError
from folkmoot.core.events import Event, Intent, Record, Reopen, Start, ToolResult


def forked(events: Sequence[Event], at: int, run: str) -> list[Event]:
    if not 1 <= at <= len(events):
        raise InputError(f"the run has events 1 to {len(events)}, so it cannot fork at {at}.")
    kept = [
        replace(event, run=run, parent=event.run)
        if isinstance(event, Start)
        else replace(event, run=run)
        for event in events[:at]
    ]
    # In the fork, work that was begun and has no result has simply not happened yet.
    begun: dict[str, Intent] = {}
    for event in kept:
        if isinstance(event, Intent):
            begun[event.key] = event
        elif isinstance(event, Record | ToolResult | Reopen):
            begun.pop(event.key, None)
    for intent in begun.values():
        kept.append(
            Reopen(run=run, seq=len(kept) + 1, time=intent.time, key=intent.key, op=intent.op)
        )
    return kept
