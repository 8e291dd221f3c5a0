"""Tells one seat's failure, which is a pass, from everyone's, which stops the run."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from folkmoot.core.events import Pass
from folkmoot.engine.cast import Cast

if TYPE_CHECKING:
    from folkmoot.engine.turn import SeatTurn

_OUTAGE_SEATS = 4
"""So many seats in a row without service mean that it is down, however many are left to try."""


class Health:
    def __init__(self, cast: Cast) -> None:
        self._cast = cast
        self._failing: dict[str, str] = {}
        """Why each seat failed, since anyone last answered."""

    def recover(self) -> None:
        self._failing.clear()

    def give_up(self, turns: Sequence["SeatTurn"]) -> str | None:
        """All these turns failed. The reason to stop the run, or None to let them pass."""
        passes = [turn.outcome for turn in turns if isinstance(turn.outcome, Pass)]
        again = any(each.seat in self._failing for each in passes)
        self._failing |= {each.seat: each.cause for each in passes}
        seats = [name for name, agent in self._cast.agents.items() if not agent.human]
        outages = sum(cause == "outage" for cause in self._failing.values())
        if not (
            len(self._failing) == len(seats)
            or (again and len(self._failing) > 1)
            or outages >= _OUTAGE_SEATS
            or (len(passes) > 1 and all(each.cause == "outage" for each in passes))
            or (turns[-1].unreachable and self._share_an_endpoint(seats))
        ):
            return None
        self.recover()
        return f"No seat can answer. {passes[-1].seat}: {passes[-1].reason}"

    def _share_an_endpoint(self, seats: Sequence[str]) -> bool:
        return len({self._cast.model_of(seat).endpoint for seat in seats}) == 1
