"""The prompt for one turn: a seat's thread, and what it is asked now."""

from dataclasses import dataclass, field

from folkmoot.core.events import Cut
from folkmoot.core.model import Turn
from folkmoot.engine.cast import Cast
from folkmoot.engine.sizes import TURN_OVERHEAD, clip, condense, weigh, weigh_turns
from folkmoot.engine.stage import Ask
from folkmoot.engine.thread import Thread

_QUOTED_ROOM = 200
"""Tokens of a rejected answer that are shown back to its author."""


@dataclass(slots=True)
class Draft:
    cast: Cast
    ask: Ask
    thread: Thread
    aside: bool = False
    """The thread was made for this call alone, and cuts to it are not the seat's."""
    room: int | None = None
    """The budget of the last cut, which the cue and the exhibits must also fit."""
    instruction: str = ""
    """A Python agent's own addition. It is not kept in the thread."""
    corrections: list[Turn] = field(default_factory=list)

    def tail(self) -> list[str]:
        """What follows the lines that the seat has just heard."""
        ask, words = self.ask, self.cast.wording
        cue, exhibits = ask.cue, list(ask.exhibits)
        before = self._company()
        after = [words("typed.ask", schema=ask.shape.text)] if ask.shape else []
        if self.room is not None:
            free = int(self.room * 0.9) - weigh_turns(self.thread.turns[:1]) - weigh(before + after)
            mark, notice = words("cut.middle"), words("cut.exhibits")
            cue = clip(cue, max(free // 2 if exhibits else free * 9 // 10, 60), mark)
            share = (free - weigh([cue, notice])) * (9 if ask.fresh else 7) // 10
            if (shorter := condense(exhibits, share, mark)) != exhibits:
                exhibits = [notice, *shorter]
        return [*before, *exhibits, cue, *after]

    def prompt(self) -> tuple[list[Turn], int]:
        """The turns to send, and their estimated size."""
        return self.thread.prompt(self._asked(), self.corrections)

    def correct(self, answer: str, complaint: str) -> None:
        quoted = clip(answer, _QUOTED_ROOM, self.cast.wording("cut.middle")) or "..."
        self.corrections = [Turn("assistant", (quoted,)), Turn("user", (complaint,))]

    def plan_cut(self, room: int) -> int | None:
        """Fit the tail to `room`, and say how much history can stay beside it."""
        self.room = room
        beside = weigh(self._asked()) + weigh_turns(self.corrections) + TURN_OVERHEAD
        return self.thread.worth_keeping(room, beside)

    def apply(self, cut: Cut) -> None:
        if cut.room and cut.aside == self.aside:
            self.room = cut.room
            if cut.keep is not None:
                self.thread.cut(cut.keep, self.cast.wording)

    def _asked(self) -> list[str]:
        return [*self.tail(), self.instruction] if self.instruction else self.tail()

    def _company(self) -> list[str]:
        ask, words = self.ask, self.cast.wording
        if not ask.remember or ask.fresh or ask.audience == self.thread.told:
            return []
        if ask.audience is None:
            return [words("seat.public")]
        names = self.cast.company(ask.seat, ask.audience)
        return [words("seat.private", names=names) if names else words("seat.alone")]
