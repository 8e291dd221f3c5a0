"""The prompt for one turn: a seat's history, and what it is asked now."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from folkmoot.core.codec import encode
from folkmoot.core.events import Cut, Message
from folkmoot.core.model import ToolSpec, Turn
from folkmoot.seats.ask import Ask
from folkmoot.seats.cast import Cast
from folkmoot.seats.history import History, joined
from folkmoot.text.authorship import quoted
from folkmoot.text.templates import Wording
from folkmoot.text.tokens import TURN_OVERHEAD, clip, condense, estimate, weigh, weigh_turns

_QUOTED_ROOM = 200
"""Tokens of a rejected answer that are shown back to its author."""


@dataclass(frozen=True, slots=True)
class Query:
    """What one call adds to the turn's prompt, and no later call sees."""

    words: str = ""
    schema: dict[str, Any] | None = None
    """Asks for a choice, of a tool or a quotation, in place of the turn's answer."""
    tools: Sequence[ToolSpec] = ()
    may_call: bool = True
    purpose: str = "tool choice"
    """What the ledger lists a call with a `schema` under."""


PLAIN = Query()


@dataclass(slots=True)
class PromptDraft:
    """The prompt of one turn while it is made: the history, the cue, tool calls and re-asks."""

    cast: Cast
    words: Wording
    ask: Ask
    history: History
    work: list[Turn] = field(default_factory=list)
    """The turn's tool calls and their results."""
    recalled: str = ""
    aside: bool = False
    """The history was made for this call alone, and cuts to it are not the seat's."""
    room: int | None = None
    """The budget of the last cut, which the cue, the exhibits and the results must also fit."""
    instruction: str = ""
    """A Python agent's own addition. It is not kept in the history."""
    corrections: list[Turn] = field(default_factory=list)
    corrected_at: int = 0
    """How much of the work came before the corrections."""
    query: Query = PLAIN
    shortened: bool = False
    """The seat has been shown only a part of the exhibits."""
    _sent: tuple[list[Turn], int] | None = field(default=None, init=False)
    """What the last prompt added to the history, with its size, if that can be kept as it is."""

    @property
    def cue(self) -> str:
        """The cue, less a line that restates a topic which the system message has."""
        cue, topic = self.ask.cue, self.cast.topic_line
        if topic in cue and topic in self.history.turns[0].parts:
            return f"\n{cue}".replace(f"\n{topic}\n", "\n", 1).strip()
        return cue

    def tail(self, *, lasting: bool = False) -> list[str]:
        """What follows the lines that the seat has just heard, or the `lasting` part of that."""
        ask, words = self.ask, self.words
        cue, exhibits = self.cue, [*filter(None, [self.recalled]), *self._lost(), *ask.exhibits]
        exhibits += [ask.situation] if ask.situation and not lasting else []
        before = self.company()
        after = [words("typed.ask", schema=ask.shape.text)] if ask.shape else []
        if self.room is not None:
            free = int(self.room * 0.9) - self.history.fixed - weigh(before + after)
            free -= weigh_turns(self.shown_work())
            mark, notice = words("cut.middle"), words("cut.exhibits")
            cue = clip(cue, max(free // 2 if exhibits else free * 9 // 10, 60), mark)
            share = (free - weigh([cue, notice])) * (9 if ask.fresh else 7) // 10
            if (shorter := condense(exhibits, share, mark)) != exhibits:
                self.shortened = not ask.side_job_of and any(
                    each not in shorter for each in (*ask.exhibits, ask.situation) if each
                )
                exhibits = [notice, *shorter]
        return [*before, *exhibits, cue, *after]

    def shown_work(self) -> list[Turn]:
        if self.room is None or not self.work:
            return self.work
        room, mark = (self.room - self.history.fixed) * 2 // 3, self.words("cut.middle")
        # Signed reasoning is void after a cut.
        work = [replace(turn, carry="") for turn in self.work]
        if weigh_turns(work) <= room:
            return work
        # Calls cannot be shortened and stay valid, so calls and results become one plain text.
        told = ["\n".join([*(f"{c.name} {c.arguments}" for c in t.calls), *t.parts]) for t in work]
        return [Turn("user", tuple(condense(list(map(quoted, told)), room * 3 // 4, mark)))]

    def prompt(self) -> tuple[list[Turn], int]:
        """The turns to send, and their estimated size."""
        history, fresh = self.history, self._after_history()
        fresh[0] = history.user_turn(fresh[0].parts, fresh[0].images)
        weight = weigh_turns(fresh)
        passing = self.work or self.corrections or self.instruction or self.query.words
        self._sent = None if passing or history.template else (fresh, weight)
        return history.turns + fresh, history.weight + weight + self._tools_size

    def settle(self, message: Message, words: str) -> None:
        """Put the question and its answer in the history, which keeps what is already encoded."""
        if self._sent and not (self.work or self.ask.situation):
            self.history.extend(*self._sent, message, words)
        else:
            self.history.exchange(self.tail(lasting=True), message, self.shown_work(), words)
        self.history.told = self.ask.audience

    def correct(self, answer: str | None, complaint: str) -> None:
        """Ask again. With no `answer` to show, the complaint is added to the cue."""
        if answer is None:
            self.corrections = [Turn("user", (complaint,))]
            self.corrected_at = len(self.work)
            return
        quoted = clip(answer, _QUOTED_ROOM, self.words("cut.middle")) or "..."
        self.follow(quoted, complaint, *([] if self.ask.shape else [self.words("seat.again")]))

    def follow(self, answer: str, *question: str) -> None:
        """Go on from an answer with another question."""
        self.corrections = [Turn("assistant", (answer,)), Turn("user", question)]
        self.corrected_at = len(self.work)

    def plan_cut(self, room: int) -> int | None:
        """Fit the tail to `room`, and say how much history can stay beside it."""
        self.history.make_room(room, self.words)
        self.room = room
        beside = weigh_turns(self._after_history()) + TURN_OVERHEAD + self._tools_size
        return self.history.worth_keeping(room, beside)

    def apply(self, cut: Cut) -> None:
        if cut.room and cut.aside == self.aside:
            self.room, self._sent = cut.room, None
            self.history.make_room(cut.room, self.words)
            if cut.keep is not None:
                self.history.cut(cut.keep, self.words)

    @property
    def _tools_size(self) -> int:
        return estimate(encode(self.query.tools)) if self.query.tools else 0

    def _lost(self) -> list[str]:
        # A cut in this turn is planned around all of them, since it may take any.
        cut = self.room is not None
        return [line for line in self.ask.reminders if cut or not self.history.holds(line)]

    def _after_history(self) -> list[Turn]:
        asked = Turn("user", (*self.tail(), *filter(None, [self.instruction])))
        if not (self.work or self.corrections or self.query.words):
            return [asked]
        work, split = self.shown_work(), self.corrected_at
        extra = [Turn("user", (self.query.words,))] if self.query.words else []
        return joined([asked, *work[:split], *self.corrections, *work[split:], *extra])

    def company(self) -> list[str]:
        """A line on who hears the seat now, if that has changed."""
        ask, words = self.ask, self.words
        if not ask.remember or ask.fresh or ask.audience == self.history.told:
            return []
        if ask.audience is None:
            return [words("seat.public")]
        names = self.cast.company(ask.seat, ask.audience)
        return [words("seat.private", names=names) if names else words("seat.alone")]
