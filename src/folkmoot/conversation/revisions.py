"""Lets a stored run go on under a newer revision of its protocol. No old revision is kept.

The log is followed for as long as it matches. From where it stops, the rest is carried over: what
was said stays in the transcript and the seats' views, and the protocol goes on under fresh keys.
A note marks the place, so that every later rerun does the same.
"""

import math
from collections import defaultdict, deque
from collections.abc import Sequence

from folkmoot.core.events import (
    Audience,
    Call,
    Change,
    Event,
    Intent,
    Message,
    Note,
    Question,
    Record,
    Reopen,
    Response,
    Tally,
)
from folkmoot.core.suspension import Mismatch
from folkmoot.engine.branch_state import BranchState, Conclusion
from folkmoot.engine.log_matcher import LogMatcher, Step
from folkmoot.engine.run import Mode, Run
from folkmoot.log.queries import before_follow_ups, last_end, open_questions
from folkmoot.seats.ask import Ask
from folkmoot.seats.turn import SeatTurn

_MARK = "revised/"


class Revisions(LogMatcher):
    def __init__(self, run: Run, revision: int) -> None:
        super().__init__(run.journal)
        self._replaying = run.mode is Mode.REPLAY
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

    async def restate(self, root: BranchState) -> bool:
        """A run that finished under an older revision has nothing left to do but show its log."""
        events = before_follow_ups(self._journal.events)
        last = last_end(events)
        if self._replaying or not (last and last.status == "finished"):
            return False
        self._older = [event for event in events if event.key[:1].isdigit()]
        await self._carry(root, world=True)
        root.begun = max((_number(event, root) for event in self._older), default=0)
        root.conclusion = Conclusion(last, last.reason, last.cause)
        return True

    async def align(self, branch: BranchState, op: str, seats: Sequence[str], step: Step) -> None:
        """Move `branch` to the key that its latest operation should have. Raises Mismatch."""
        journal = self._journal
        while True:
            if not (mark := journal.find(_MARK + branch.key, Note)):
                try:
                    journal.expect(branch.key, op, seats)
                    if self._may_part(branch.key):
                        self._expect_the_same_matter(branch.key, step)
                    break
                except Mismatch as difference:
                    if not self._may_part(branch.key):
                        raise
                    mark = self._mark(branch, str(difference))
            await self._carry(branch, through=mark.data["through"])
            branch.begun = mark.data["through"] + 1
            if branch is self._run.root:
                self._run.inbox.deliver(branch.begun)
        self._met.add(branch.key)

    async def close(self, branch: BranchState) -> None:
        """A protocol or a branch has ended. Carry over whatever more its log holds."""
        if self._left(branch):
            branch.begun += 1
            mark = self._journal.find(_MARK + branch.key, Note)
            if not mark and self._replaying:
                raise Mismatch("the protocol now ends sooner than its log does")
            mark = mark or self._mark(branch, "the protocol now has fewer steps")
            await self._carry(branch)
            branch.begun = max(branch.begun, mark.data["through"])

    def key_for_work(self, op: str, key: str) -> str:
        """Outside work that the log holds is not done again under a new key."""
        return self._work[op].popleft() if self._work[op] else key

    def _expect_the_same_matter(self, key: str, step: Step) -> None:
        """Steps may have moved, so that one of the same kind is about something else."""
        if isinstance(step, Event):
            then = self._journal.find(key, type(step))
            same = then is None or _matter_of(then) == _matter_of(step)
        else:
            same = all(self._was_asked(f"{key}#{at}", ask) for at, ask in enumerate(step))
        if not same:
            raise Mismatch(f"at step {key} the log has another question, audience or change")

    def _was_asked(self, key: str, ask: Ask) -> bool:
        """A speech's cue may be reworded. An answer that code acts on is for its question alone."""
        run, said = self._run, self._journal.find(key, Message)
        if said and not ask.edit and _hearers(said.audience) != _hearers(ask.audience):
            return False
        if not run.journal.at(key) or (ask.remember and (ask.edit or not ask.shape)):
            return True
        if call := run.journal.find(key, Call, 0):
            asked = run.journal.prompts.prompt_of(call)[-1].text
        else:
            asked = question.cue if (question := run.journal.find(key, Question, 0)) else ""
        return all(line in asked for line in ask.cue.replace(run.cast.topic_line, "").splitlines())

    def _may_part(self, key: str) -> bool:
        return key in self._held and not self._replaying

    def _mark(self, branch: BranchState, difference: str) -> Note:
        journal = self._journal
        numbers = [_number(e, branch) for e in journal.events if e.key[:1].isdigit()]
        note = Note(
            key=_MARK + branch.key,
            warning=True,
            text=f"The protocol has changed since this run began: {difference}. What was said "
            f"stays, and the run goes on from there under revision {self._revision}.",
            data={"revision": self._revision, "through": max(filter(None, numbers))},
        )
        return journal.add(note)

    def _left(self, branch: BranchState) -> list[Event]:
        return [e for e in self._older if _number(e, branch) and _operation_of(e) not in self._met]

    async def _carry(
        self, branch: BranchState, through: float = math.inf, *, world: bool = False
    ) -> None:
        """Changes to the `world` are left out where the protocol will go on, and make its own."""
        by_key: dict[str, Event] = {}
        for event in self._left(branch):
            if _number(event, branch) <= through:
                self._met.add(_operation_of(event))
                by_key.setdefault(event.key.partition("/")[0], event)
        for key in sorted(by_key, key=_order):
            if branch is self._run.root:
                self._run.inbox.deliver(_order(key)[0])
            await self._restore(key, by_key[key], branch, world=world)

    async def _restore(self, key: str, first: Event, branch: BranchState, *, world: bool) -> None:
        if "#" in key:
            await self._restore_turn(key, first, branch)
        elif isinstance(first, Message):
            branch.say(first)
        elif isinstance(first, Tally):
            branch.publish(first)
        elif isinstance(first, Intent | Record):
            self._work[first.op].append(key)
        elif isinstance(first, Change) and world:
            branch.change(first.patch)

    async def _restore_turn(self, key: str, first: Event, branch: BranchState) -> None:
        run, journal = self._run, self._journal
        said = journal.find(key, Message)
        seat = said.speaker if said else getattr(first, "seat", None) or (first.audience or "")[0]
        # Unless the log says who was to hear an answer, nobody else does.
        audience = said.audience if said else (seat,)
        ask = Ask(seat, run.cast.plain_cue(seat), None, audience, remember=first.op == "ask")
        turn = SeatTurn(run.services.context_for(branch.views, key, ask))
        if turn.recorded is None and journal.find(key, Response):
            if suspension := await turn.take():
                run.pace.suspend(suspension)
        else:
            turn.restore()
        turn.publish(branch.publish)
        turn.settle()
        if turn.outcome is None:
            self._withdraw(key)

    def _withdraw(self, key: str) -> None:
        """Nobody is waiting any more for the answers to an open turn's questions."""
        journal = self._journal
        for question in open_questions(journal.events):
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


def _operation_of(event: Event) -> str:
    return event.key.partition("#")[0].partition("/")[0]


def _number(event: Event, branch: BranchState) -> int:
    """Which of the branch's operations the event belongs to; 0 if it is from elsewhere."""
    path = _operation_of(event)
    return int(path[len(branch.path) :].partition(".")[0]) if path.startswith(branch.path) else 0


def _order(key: str) -> list[int]:
    return [int(step) for step in key.replace("#", ".").split(".")]
