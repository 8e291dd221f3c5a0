"""Follows a run, and gives the words of its result as they are written."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress

from folkmoot.core.events import BY_CHOICE, Cut, Event, Note, Pass, Speaking
from folkmoot.web.active_run import ActiveRun
from folkmoot.web.run_service import RunService
from folkmoot.web.sse import QUIET_SECONDS

_BREATH_SECONDS = 0.02


async def result_pieces(active: ActiveRun, runs: RunService) -> AsyncIterator[str]:
    """Until the run is over. An empty piece means that there has been none for a while.

    Nothing that was given can be taken back, so a turn that starts over gives more only once it
    has said the same again.
    """
    key, sent, spoke = "", "", time.monotonic()
    seen = set[str]()
    while not active.over.is_set():
        changed = runs.change_event(active.talk.run_id)
        key = key or _final_turn(active, seen)
        text = "".join(speech.pieces) if (speech := active.speeches.get(key)) else ""
        piece = text[len(sent) :] if text.startswith(sent) else ""
        if piece or time.monotonic() - spoke >= QUIET_SECONDS:
            sent, spoke = sent + piece, time.monotonic()
            yield piece
        await asyncio.sleep(_BREATH_SECONDS)
        with suppress(TimeoutError):
            if not active.over.is_set():
                await asyncio.wait_for(changed.wait(), spoke + QUIET_SECONDS - time.monotonic())


def _final_turn(active: ActiveRun, seen: set[str]) -> str:
    """Its key, once it has begun, unless the reply may have to open with what it lacks."""
    for key in active.speeches.keys() - seen:
        opening = speaker.opening if (speaker := active.speakers.get(key)) else None
        if isinstance(opening, Speaking) and opening.final:
            seen.add(key)
            if not any(_may_leave_gap(event, key) for event in active.talk.events):
                return key
    return ""


def _may_leave_gap(event: Event, key: str) -> bool:
    if isinstance(event, Note):
        return event.gap is not None
    if isinstance(event, Cut):
        return event.key == key
    if isinstance(event, Pass):
        return event.cause not in BY_CHOICE
    return "shortened" in getattr(event, "flags", ())
