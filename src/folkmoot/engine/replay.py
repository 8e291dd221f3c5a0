"""Finds the first place where a rerun parts from its log."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING

from folkmoot.core.events import Call, Message
from folkmoot.core.model import Turn
from folkmoot.engine.journal import Mismatch

if TYPE_CHECKING:
    from folkmoot.engine.run import Run


async def first_difference(run: "Run") -> str | None:
    recorded = run.said()
    try:
        await run.drive(None, spent=None)
        # A message from outside may have arrived after the last operation that the log reaches.
        _compare_messages(
            *([m for m in said if m.op != "post"] for said in (recorded, run.messages))
        )
    except Mismatch as difference:
        return f"{str(difference)[0].upper()}{str(difference)[1:]}."
    finally:
        run.abandon()
    return None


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


def _contrast(where: str, then: str, now: str) -> str:
    parting = next(at for at, (a, b) in enumerate(zip_longest(then, now)) if a != b)
    start = max(0, parting - 30)
    before, after = (repr(text[start : start + 120]) if text else "nothing" for text in (then, now))
    return f"{where} differs: it was {before}, and is now {after}"
