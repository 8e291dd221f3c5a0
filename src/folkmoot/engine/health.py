"""Notices that no seat can answer, so that a run does not go on in passes alone."""

import asyncio
from collections import Counter
from collections.abc import Sequence

from folkmoot.core.events import Pass
from folkmoot.runtime.pace import Pace
from folkmoot.seats.cast import Cast
from folkmoot.seats.model_call import service_answers
from folkmoot.seats.turn import SeatTurn

_ONE_SEAT = 4
"""Failures of one seat, with no answer from anyone between, that show the run to be stuck on it."""
_ALIKE = {"outage": 4, "refused": 8}
"""Seats in a row with such a failure that show it to be everyone's, however many are left."""


class Health:
    """Counts the failures since any seat last answered."""

    def __init__(self, cast: Cast, pace: Pace) -> None:
        self._cast, self._pace = cast, pace
        self._seats = [name for name, a in cast.agents.items() if not (a.human or a.absent)]
        self._failures = Counter[str]()
        self._causes: dict[str, str] = {}
        self._anyone_answered = False

    def recover(self) -> None:
        self._anyone_answered = True
        if self._failures:
            self._forget()

    async def give_up(self, turns: Sequence[SeatTurn]) -> str | None:
        """All these turns failed. The reason to stop the run, or None to let them pass."""
        passes = [turn.outcome for turn in turns if isinstance(turn.outcome, Pass)]
        self._failures.update(each.seat for each in passes)
        # Silence in a talk that was going is for the stall guard to judge.
        faults = [each for each in passes if each.cause != "empty" or not self._anyone_answered]
        self._causes |= {each.seat: each.cause for each in faults}
        last = passes[-1]
        if self._failures[last.seat] >= _ONE_SEAT:
            reason = f"{last.seat} has failed {_ONE_SEAT} times, and nobody has answered meanwhile."
        elif self._everyone_fails(passes) or await self._service_is_down(turns[-1], last):
            reason = f"{last.seat}:"
        else:
            return None
        self._forget()
        return f"No seat can answer. {reason} {last.reason}"

    def _forget(self) -> None:
        self._failures.clear()
        self._causes.clear()

    def _everyone_fails(self, passes: Sequence[Pass]) -> bool:
        causes = Counter(self._causes.values())
        outages = [each for each in passes if each.cause == "outage"]
        again = any(self._failures[each.seat] > 1 for each in outages)
        return (
            len(self._causes) == len(self._seats)
            or any(causes[cause] >= most for cause, most in _ALIKE.items())
            or len(outages) == len(passes) > 1
            or (again and causes["outage"] > 1 and len(self._seats) - causes["outage"] <= 1)
        )

    async def _service_is_down(self, turn: SeatTurn, passed: Pass) -> bool:
        """With one model for all, ask it something trivial rather than spend their turns to see."""
        if passed.cause != "outage":
            return False
        models = {id(m): m for m in map(self._cast.model_of, self._seats)}.values()
        if turn.unreachable or len(models) > 1:
            return turn.unreachable and len({model.endpoint for model in models}) == 1
        probe = self._pace.launch(service_answers(turn.context))
        await asyncio.wait([probe])
        return probe.cancelled() or not probe.result()
