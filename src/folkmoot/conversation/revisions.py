"""Lets a stored run go on under a newer revision of its protocol. No old revision is kept.

The log is followed for as long as it matches. From where it stops, the rest is carried over: what
was said stays in the transcript and the seats' views, and the protocol goes on under fresh keys.
A note marks the place, so that every later rerun does the same.
"""

import math
from collections import defaultdict, deque
from collections.abc import Sequence
from typing import TYPE_CHECKING

from folkmoot.core.events import (
    Audience,
    Call,
    Change,
    End,
    Event,
    Intent,
    Message,
    Note,
    Post,
    Question,
    Record,
    Reopen,
    Response,
    Setup,
    Tally,
)
from folkmoot.engine.branch_state import Ask, Place, Stage
from folkmoot.log.journal import Mismatch
from folkmoot.log.queries import open_questions
from folkmoot.seats.turn import SeatTurn

if TYPE_CHECKING:
    from folkmoot.engine.run import Run

_MARK = "revised/"
Step = Sequence[Ask] | Event
"""What an operation is about to ask, or to put on the record."""


class Revisions:
    def __init__(self, run: "Run", revision: int) -> None:
        self._run, self._revision = run, revision
        events = run.journal.events
        marks = (e for e in events if isinstance(e, Note) and e.key.startswith(_MARK))
        own = [mark.seq for mark in marks if mark.data["revision"] >= revision]
        self._older = [e for e in events[: min(own, default=len(events))] if e.key[:1].isdigit()]
        """The operations' events from before this revision first parted from the log."""
        paths = (path.split(".") for path in set(map(_operation_of, self._older)))
        self._held = {".".join(path[: end + 1]) for path in paths for end in range(len(path))}
        """Their keys, and those of the operations that they branch from."""
        self._met: set[str] = set()
        """The operations that the protocol has come to, or that have been carried over."""
        self._work: dict[str, deque[str]] = defaultdict(deque)
        """The keys of outside work that was carried over, by operation."""

    @property
    def ending(self) -> End | None:
        """The run's end, if it finished under an older revision and so has nothing left to do."""
        last = next((e for e in reversed(self._run.journal.events) if not _aside(e)), None)
        return last if isinstance(last, End) and last.status == "finished" else None

    async def restate(self, root: Place) -> None:
        """Go through a finished run's log in place of its protocol."""
        self._older = [event for event in self._run.journal.events if event.key[:1].isdigit()]
        await self._carry(root, world=True)
        root.begun = self._run.journal.last_operation

    async def align(self, place: Place, operation: str, seats: Sequence[str], step: Step) -> None:
        """Move `place` to the key that its latest operation should have. Raises Mismatch."""
        journal = self._run.journal
        while True:
            if not (mark := journal.find(_MARK + place.key, Note)):
                try:
                    journal.expect(place.key, operation, seats)
                    if self._may_part(place.key):
                        self._expect_the_same_matter(place.key, step)
                    break
                except Mismatch as difference:
                    if not self._may_part(place.key):
                        raise
                    mark = self._mark(place, str(difference))
            await self._carry(place, through=mark.data["through"])
            place.begun = mark.data["through"] + 1
            if place is self._run.root:
                self._run.posts.deliver(place.begun)
        self._met.add(place.key)

    async def close(self, place: Place) -> None:
        """A protocol or a branch has ended. Carry over whatever more its log holds."""
        if self._left(place):
            place.begun += 1
            mark = self._run.journal.find(_MARK + place.key, Note)
            if not mark and self._run.replaying:
                raise Mismatch("the protocol now ends sooner than its log does")
            mark = mark or self._mark(place, "the protocol now has fewer steps")
            await self._carry(place)
            place.begun = max(place.begun, mark.data["through"])

    def key_for_work(self, operation: str, key: str) -> str:
        """Outside work that the log holds is not done again under a new key."""
        return self._work[operation].popleft() if self._work[operation] else key

    def _expect_the_same_matter(self, key: str, step: Step) -> None:
        """Steps may have moved, so that one of the same kind is about something else."""
        if isinstance(step, Event):
            then = self._run.journal.find(key, type(step))
            same = then is None or _matter_of(then) == _matter_of(step)
        else:
            same = all(self._was_asked(f"{key}#{at}", ask) for at, ask in enumerate(step))
        if not same:
            raise Mismatch(f"at step {key} the log has another question, audience or change")

    def _was_asked(self, key: str, ask: Ask) -> bool:
        """A speech's cue may be reworded. An answer that code acts on is for its question alone."""
        run, said = self._run, self._run.journal.find(key, Message)
        if said and not ask.edit and _hearers(said.audience) != _hearers(ask.audience):
            return False
        if not run.journal.at(key) or (ask.remember and (ask.edit or not ask.shape)):
            return True
        if call := run.journal.find(key, Call, 0):
            asked = run.prompts.prompt_of(call)[-1].text
        else:
            asked = question.cue if (question := run.journal.find(key, Question, 0)) else ""
        return all(line in asked for line in ask.cue.replace(run.cast.topic_line, "").splitlines())

    def _may_part(self, key: str) -> bool:
        return key in self._held and not self._run.replaying

    def _mark(self, place: Place, difference: str) -> Note:
        journal = self._run.journal
        numbers = [_number(e, place) for e in journal.events if e.key[:1].isdigit()]
        note = Note(
            key=_MARK + place.key,
            warning=True,
            text=f"The protocol has changed since this run began: {difference}. What was said "
            f"stays, and the run goes on from there under revision {self._revision}.",
            data={"revision": self._revision, "through": max(filter(None, numbers))},
        )
        return journal.add(note)

    def _left(self, place: Place) -> list[Event]:
        return [e for e in self._older if _number(e, place) and _operation_of(e) not in self._met]

    async def _carry(self, place: Place, through: float = math.inf, *, world: bool = False) -> None:
        """Changes to the `world` are left out where the protocol will go on, and make its own."""
        by_key: dict[str, Event] = {}
        for event in self._left(place):
            if _number(event, place) <= through:
                self._met.add(_operation_of(event))
                by_key.setdefault(event.key.partition("/")[0], event)
        for key in sorted(by_key, key=_order):
            if place is self._run.root:
                self._run.posts.deliver(_order(key)[0])
            await self._restore(key, by_key[key], place.stage, world=world)

    async def _restore(self, key: str, first: Event, stage: Stage, *, world: bool) -> None:
        if "#" in key:
            await self._restore_turn(key, first, stage)
        elif isinstance(first, Message | Tally):
            stage.publish(first)
            if isinstance(first, Message):
                stage.transcript.add(first)
        elif isinstance(first, Intent | Record):
            self._work[first.op].append(key)
        elif isinstance(first, Change) and world:
            stage.change(first.patch)

    async def _restore_turn(self, key: str, first: Event, stage: Stage) -> None:
        run, journal = self._run, self._run.journal
        said = journal.find(key, Message)
        seat = said.speaker if said else getattr(first, "seat", None) or (first.audience or "")[0]
        # Unless the log says who was to hear an answer, nobody else does.
        audience = said.audience if said else (seat,)
        ask = Ask(seat, run.cast.plain_cue(seat), None, audience, remember=first.op == "ask")
        turn = SeatTurn(run, stage, key, ask)
        if turn.recorded is None and journal.find(key, Response):
            await turn.take()
        else:
            turn.restore()
        turn.publish()
        turn.settle()
        if turn.outcome is None:
            self._withdraw(key)

    def _withdraw(self, key: str) -> None:
        """Nobody is waiting any more for the answers to an open turn's questions."""
        journal = self._run.journal
        for question in open_questions(journal):
            if question.key.partition("/")[0] == key:
                journal.add(Reopen(key=question.key, op=question.op))


def _matter_of(event: Event) -> object:
    if isinstance(event, Tally):
        return event.question, event.method, set(event.counts)
    if isinstance(event, Message):
        return event.speaker, _hearers(event.audience)
    return event.patch if isinstance(event, Change) else None


def _hearers(audience: Audience) -> set[str] | None:
    return None if audience is None else set(audience)


def _aside(event: Event) -> bool:
    return isinstance(event, Post | Setup) or event.op == "post"


def _operation_of(event: Event) -> str:
    return event.key.partition("#")[0].partition("/")[0]


def _number(event: Event, place: Place) -> int:
    """Which of the place's operations the event belongs to; 0 if it is from elsewhere."""
    path = _operation_of(event)
    return int(path[len(place.path) :].partition(".")[0]) if path.startswith(place.path) else 0


def _order(key: str) -> list[int]:
    return [int(step) for step in key.replace("#", ".").split(".")]
