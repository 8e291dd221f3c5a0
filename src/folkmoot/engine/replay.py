"""Finds the first place where a rerun parts from its log."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING

from folkmoot.core.codec import encode
from folkmoot.core.events import Call, End, Event, Message
from folkmoot.core.model import Turn
from folkmoot.log.journal import Mismatch

if TYPE_CHECKING:
    from folkmoot.engine.run import Run

_RECOMPUTED = {
    "change": ("change to the world", ("patch",)),
    "tally": ("tally", ("winner", "counts", "abstained", "outcome", "method")),
    "message": ("message", ("content", "speaker", "audience", "data", "metadata")),
}
"""What a protocol works out for itself, and a resume takes from the log."""


async def first_difference(run: "Run", *, endless: bool) -> str | None:
    """An `endless` protocol goes on for as long as it is asked to, so its log may end anywhere."""
    recorded, end = run.said(), _finish_of(run.journal.events)
    try:
        await run.drive(None, spent=None)
        # A message from outside may have arrived after the last operation that the log reaches.
        _compare_messages(
            *([m for m in said if m.op != "post"] for said in (recorded, run.messages))
        )
        if end and not endless:
            _compare_endings(end, run)
    except Mismatch as difference:
        return f"{str(difference)[0].upper()}{str(difference)[1:]}."
    finally:
        run.abandon()
    return None


def compare_step(recorded: Event | None, rebuilt: Event) -> None:
    """Raise Mismatch if a change, a tally or a told message is not what the log has."""
    if recorded is None:
        return
    name, fields = _RECOMPUTED.get(recorded.type, ("", ()))
    for field in fields:
        then, now = getattr(recorded, field), getattr(rebuilt, field)
        label = "" if field in ("content", "patch") else f"{field}: "
        _compare(f"the {name} at event {recorded.seq}", then, now, label)


def compare_prompts(call: Call, recorded: Sequence[Turn], rebuilt: Sequence[Turn]) -> None:
    for number, turns in enumerate(zip_longest(recorded, rebuilt), 1):
        then, now = (f"{turn.role}: {turn.text}" if turn else "" for turn in turns)
        if then != now:
            where = f"message {number} of the prompt to {call.seat} (event {call.seq})"
            raise Mismatch(_contrast(where, then, now))


def _compare_messages(recorded: Sequence[Message], rebuilt: Sequence[Message]) -> None:
    for message, again in zip(recorded, [*rebuilt, *[None] * len(recorded)], strict=False):
        then, now = (f"{m.speaker}: {m.content}" if m else "" for m in (message, again))
        if then != now:
            raise Mismatch(_contrast(f"the message at event {message.seq}", then, now))


def _finish_of(events: Sequence[Event]) -> End | None:
    own = (e for e in reversed(events) if e.type not in ("setup", "post") and e.op != "post")
    last = next(own, None)
    return last if isinstance(last, End) and last.status == "finished" else None


def _compare_endings(end: End, run: "Run") -> None:
    more = any(e.key[:1].isdigit() and e.type in _RECOMPUTED for e in run.journal.events[end.seq :])
    if more or not (run.finished and run.end):
        raise Mismatch(f"the run finished at event {end.seq}, and the protocol now goes on")
    _compare(f"the result at event {end.seq}", end.result, run.end.result)


def _compare(where: str, then: object, now: object, label: str = "") -> None:
    if then != now:
        texts = [label + (v if isinstance(v, str) else encode(v)) for v in (then, now)]
        raise Mismatch(_contrast(where, *texts if texts[0] != texts[1] else map(repr, (then, now))))


def _contrast(where: str, then: str, now: str) -> str:
    parting = next(at for at, (a, b) in enumerate(zip_longest(then, now)) if a != b)
    start = max(0, parting - 30)
    before, after = (repr(text[start : start + 120]) if text else "nothing" for text in (then, now))
    return f"{where} differs: it was {before}, and is now {after}"
