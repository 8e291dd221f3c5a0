"""A seat's prompt: its view, laid out so that it only ever grows at the end."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from folkmoot.core.events import Audience, Message
from folkmoot.core.model import Image, Role, Turn
from folkmoot.core.passages import Passage
from folkmoot.seats.seat_template import SeatTemplate
from folkmoot.seats.transcript import TranscriptEntry, line_of
from folkmoot.text.authorship import quoted
from folkmoot.text.templates import Wording
from folkmoot.text.tokens import (
    IMAGE_SIZE,
    TURN_OVERHEAD,
    Gauge,
    clip,
    estimate,
    weigh,
    weigh_turns,
)


@dataclass
class History:
    """One seat's chat history. A turn works on a copy, which is kept only if the turn completes."""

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
    images: tuple[Image, ...] = ()
    """The topic's. They go with whichever user turn is first."""
    traffic: frozenset[int] = frozenset()
    """The places in `turns` of tool calls and results."""
    sources: dict[str, Passage] = field(default_factory=dict)
    """The passages that it has been given, by label. Shared with copies, so never edited."""
    files: tuple[str, ...] = ()
    """The parts of the system turn that hold the files which it was given whole."""
    template: SeatTemplate | None = None
    """The seat's own template, which makes its whole history one user turn."""
    notes: str = ""
    folded: int = 0
    """How far into the transcript the notes reach."""

    @classmethod
    def opening(
        cls, seat: str, system: Sequence[str], company: Audience, images: tuple[Image, ...] = ()
    ) -> "History":
        turns = [Turn("system", tuple(system))]
        return cls(seat, turns, weigh_turns(turns), company, company, images=images)

    @property
    def fixed(self) -> int:
        """The size of what no cut removes."""
        own = weigh(self.template.pieces) if self.template else 0
        return weigh_turns(self.turns[:1]) + IMAGE_SIZE * len(self.images) + own

    def copy(self) -> "History":
        # Not dataclasses.replace, which takes ten times as long.
        twin = object.__new__(History)
        vars(twin).update(vars(self), turns=self.turns.copy(), heard=self.heard.copy())
        return twin

    def read(self, entries: Iterable[TranscriptEntry]) -> None:
        for _, message, line, cue in entries:
            if message.speaker != self.seat or message.origin != "seat":
                self.heard.append(line)
            elif message is not self.last_said:
                # Said in a parallel branch or from a fresh view, so not through this history.
                self.exchange((cue,), message)

    def exchange(
        self, cue: Sequence[str], message: Message, work: Sequence[Turn] = (), words: str = ""
    ) -> None:
        """Settle what was heard and the cue as a user turn, and `message` as the answer."""
        if self.template:
            self.heard.append(line_of(message))
            self.last_said = message
            return
        asked = joined([self.user_turn(cue), *work])
        if len(asked) > 1:
            self.traffic |= set(range(len(self.turns) + 1, len(self.turns) + len(asked)))
        self.extend(asked, weigh_turns(asked), message, words)

    def extend(self, asked: list[Turn], weight: int, message: Message, words: str) -> None:
        """Settle turns that hold all that was heard, and `message`, in these words, after them."""
        text = words or message.content
        self.turns += (*asked, Turn("assistant", (text,)))
        self.weight += weight + estimate(text) + TURN_OVERHEAD
        self.heard, self.last_said = [], message

    def user_turn(self, cue: Sequence[str], images: tuple[Image, ...] = ()) -> Turn:
        parts = self.template.fill(self.heard, cue) if self.template else (*self.heard, *cue)
        return Turn("user", parts, images=self.images * (len(self.turns) == 1) + images)

    def holds(self, text: str) -> bool:
        """Whether `text` is one of the prompt's fragments."""
        return text in self.heard or any(text in turn.parts for turn in self.turns)

    def restart(self, notes: str) -> None:
        """Forget all the history, and keep `notes` in its place."""
        self._replace([], [notes] if notes else [])
        self.last_said = None

    def make_room(self, room: int, wording: Wording) -> None:
        """Give up the files if the window has turned out too small for them and a talk too."""
        if self.files and self.fixed > room * 2 // 3:
            parts = list(self.turns[0].parts)
            at = parts.index(self.files[0])
            parts[at : at + len(self.files)] = [wording("cut.files")]
            self.turns[0], self.files = Turn("system", tuple(parts)), ()
            self.weight = weigh_turns(self.turns)

    def worth_keeping(self, room: int, beside: int) -> int | None:
        """How much history a cut should leave, with `beside` more tokens in the prompt.

        Cutting to half makes cuts rare, and each one costs a provider's whole cache. What the seat
        has not yet seen is worth more, and may take nearly all the room.
        """
        system, unseen = self.fixed, weigh(self.heard)
        if max(self.weight, system) + unseen + beside <= room:
            return None
        most = int(room * 0.95) - system - beside
        wanted = max(room // 2 - system - beside, room // 4, unseen + 20 + len(self.heard))
        return max(0, min(most, wanted))

    def cut(self, keep: int, wording: Wording) -> None:
        """Drop all tool traffic, calls and results together, then the oldest history."""
        notice = wording("cut.history")
        if self.notes:
            notes = clip(self.notes, keep // 2, wording("cut.middle"))
            notice = f"{wording('memory.notes', text=quoted(notes))}\n\n{notice}"
        spoken = [turn for at, turn in enumerate(self.turns) if at and at not in self.traffic]
        past: list[tuple[Role, str]] = [
            *((turn.role, part) for turn in spoken for part in turn.parts),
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
        heard = list(turns.pop().parts) if turns[-1].role == "user" else []
        if turns:
            turns[0].images = self.images
        self._replace(turns, heard)

    def _replace(self, exchanges: list[Turn], heard: list[str]) -> None:
        self.turns, self.heard, self.traffic = [self.turns[0], *exchanges], heard, frozenset()
        self.weight = weigh_turns(self.turns)
        if self.told != self.company:
            self.told = _UNTOLD


def joined(turns: Sequence[Turn]) -> list[Turn]:
    """Neighbouring user turns become one, since many services insist that roles alternate."""
    kept = [turns[0]]
    for turn in turns[1:]:
        if turn.role == kept[-1].role == "user":
            last = kept.pop()
            turn = Turn("user", last.parts + turn.parts, images=last.images + turn.images)
        kept.append(turn)
    return kept


_UNTOLD: Audience = ("",)
"""Equals no real audience: the word on who is listening may have been cut, and is given again."""
