"""A seat's prompt: its view, laid out so that it only ever grows at the end."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from folkmoot.core.events import Audience, Message
from folkmoot.core.model import Role, Turn
from folkmoot.engine.sizes import TURN_OVERHEAD, Gauge, clip, estimate, weigh, weigh_turns
from folkmoot.engine.view import Entry
from folkmoot.engine.wording import Wording


@dataclass(slots=True)
class Thread:
    """A turn works on a copy, which replaces the original only if the turn is completed."""

    seat: str
    turns: list[Turn]
    """The system turn, then whole exchanges."""
    weight: int
    company: Audience
    """Who hears the seat, according to the system turn."""
    told: Audience
    """Who hears it, according to the latest word."""
    heard: list[str] = field(default_factory=list)
    """Lines that go into the next user turn."""
    position: int = 0
    """How far into the transcript it has read."""
    last_said: Message | None = None
    gauge: Gauge = field(default_factory=Gauge)

    @classmethod
    def opening(cls, seat: str, system: str, company: Audience) -> "Thread":
        turns = [Turn("system", (system,))]
        return cls(seat, turns, weigh_turns(turns), company, company)

    def copy(self) -> "Thread":
        return replace(self, turns=self.turns.copy(), heard=self.heard.copy())

    def read(self, entries: Iterable[Entry]) -> None:
        for _, message, line, cue in entries:
            if message.speaker != self.seat or message.origin != "seat":
                self.heard.append(line)
            elif message is not self.last_said:
                # Said in a parallel branch or from a fresh view, so not through this thread.
                self.exchange((cue,), message)

    def exchange(self, cue: Sequence[str], message: Message) -> None:
        """Settle what was heard and the cue as a user turn, and `message` as the answer."""
        pair = Turn("user", (*self.heard, *cue)), Turn("assistant", (message.content,))
        self.turns += pair
        self.weight += weigh_turns(pair)
        self.heard, self.last_said = [], message

    def prompt(self, cue: Sequence[str], then: Sequence[Turn]) -> tuple[list[Turn], int]:
        """The turns to send, and their estimated size."""
        fresh = [Turn("user", (*self.heard, *cue)), *then]
        return self.turns + fresh, self.weight + weigh_turns(fresh)

    def worth_keeping(self, room: int, beside: int) -> int | None:
        """How much history a cut should leave, with `beside` more tokens in the prompt.

        Cutting to half makes cuts rare, and each one costs a provider's whole cache. What the seat
        has not yet seen is worth more, and may take nearly all the room.
        """
        system, unseen = weigh_turns(self.turns[:1]), weigh(self.heard)
        if self.weight + unseen + beside <= room:
            return None
        most = int(room * 0.95) - system - beside
        wanted = max(room // 2 - system - beside, room // 4, unseen + 20 + len(self.heard))
        return max(0, min(most, wanted))

    def cut(self, keep: int, wording: Wording) -> None:
        """Drop the oldest history, down to `keep` tokens."""
        notice = wording("cut.history")
        past: list[tuple[Role, str]] = [
            *((turn.role, part) for turn in self.turns[1:] for part in turn.parts),
            *(("user", line) for line in self.heard),
        ]
        kept: list[tuple[Role, str]] = []
        left = keep - estimate(notice)
        for role, part in reversed(past):
            size = estimate(part) + 2 * TURN_OVERHEAD * (role == "assistant")
            if size > left:
                # Half of a long message says more than none of it.
                if left > max(keep // 4, 20):
                    kept.append((role, clip(part, left - 2 * TURN_OVERHEAD, wording("cut.middle"))))
                break
            kept.append((role, part))
            left -= size
        kept.append(("user", notice))
        turns = [
            Turn(role, tuple(part for _, part in parts))
            for role, parts in groupby(reversed(kept), key=lambda pair: pair[0])
        ]
        self.heard = list(turns.pop().parts) if turns[-1].role == "user" else []
        self.turns = [self.turns[0], *turns]
        self.weight = weigh_turns(self.turns)
        if self.told != self.company:
            self.told = _UNTOLD


_UNTOLD: Audience = ("",)
"""Equals no real audience: the word on who is listening may have been cut, and is given again."""
