"""Seats that answer blind and at once. A single question is a round of one."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial

from folkmoot.core.events import Message, Pass
from folkmoot.core.suspension import Suspension
from folkmoot.engine.branch_state import BranchState
from folkmoot.engine.endings import Quorum, Required
from folkmoot.engine.run import Mode, Run
from folkmoot.seats.ask import Ask
from folkmoot.seats.turn import SeatTurn

_FEW = 32


class Round:
    """Answers are stored as they arrive, published in seat order, and heard once all are in."""

    def __init__(
        self, run: Run, branch: BranchState, key: str, asks: Sequence[Ask], required: Required
    ) -> None:
        self._run, self._branch = run, branch
        context = partial(run.services.context_for, branch.views)
        self._turns = [SeatTurn(context(f"{key}#{n}", ask)) for n, ask in enumerate(asks)]
        recorded = [turn.recorded for turn in self._turns]
        absent = sum(turn.agent.absent for turn in self._turns)
        self._quorum = Quorum.of(required, recorded, absent, run.plan.on_outage)
        self._published = 0
        self._someone_answered = self._blind = False

    async def conduct(self) -> list[Message | Pass]:
        await self._advance()
        while self._published < len(self._turns):
            await self._run.pace.park()
            await self._advance()
        for turn in self._turns:
            turn.settle()
        return [turn.outcome for turn in self._turns if turn.outcome is not None]

    async def _advance(self) -> None:
        pace, first = self._run.pace, self._published
        granted = self._grant()
        end = first + len(granted)
        # A person can read the log, so nothing of the round enters it until they have answered.
        people = [turn for turn in self._turns[first:] if turn.agent.human and granted]
        for person in people:
            await _finished(self._start(person))
        self._blind = any(person.outcome is None for person in people)
        tasks = [None if turn.agent.human else self._start(turn) for turn in granted]
        for turn, task in zip(granted, tasks, strict=True):
            await _finished(task)
            if turn.outcome is not None and not turn.failed:
                self._someone_answered = True
                if not (turn.agent.human or turn.agent.absent):
                    self._run.health.recover()
            if not self._blind:
                self._publish(end, passes=self._someone_answered and not self._quorum.needed)
        if self._published < end:
            if not self._blind:
                await self._judge(granted, end)
            for turn in self._turns[self._published : end]:
                if turn.lost is not None and turn.lost.cause == "outage":
                    turn.reopen()
        pace.allowance += sum(map(self._counts, granted[self._published - first :]))

    async def _judge(self, granted: Sequence[SeatTurn], end: int) -> None:
        """Let the seats that gave nothing pass, or else stop the run with their turns open."""
        run, quorum = self._run, self._quorum
        lost = {turn: turn.lost for turn in granted if turn.lost is not None}
        outcomes = [turn.outcome for turn in self._turns]
        if not quorum.needed:
            stuck = {turn: failure for turn, failure in lost.items() if quorum.stops_at(failure)}
        elif quorum.met_by(outcomes):
            stuck = {}
        elif not quorum.within_reach(outcomes):
            stuck = lost
        elif run.pace.suspension:
            return
        else:
            # The caller has asked for only a part of the round.
            stuck = {turn: failure for turn, failure in lost.items() if failure.cause == "outage"}
        if stuck:
            self._stop(stuck, quorum.stop(list(stuck.values()), len(self._turns)))
        elif self._someone_answered or not all(turn.failed for turn in granted):
            self._publish(end, passes=True)
        elif reason := await run.health.give_up(granted):
            self._stop(lost, Suspension("failed", reason, "seats"))
        else:
            self._publish(end, passes=True)

    def _stop(self, failures: Mapping[SeatTurn, Pass], suspension: Suspension) -> None:
        for turn, failure in failures.items():
            self._run.gaps.open.add((failure.seat, failure.cause))
            turn.reopen()
        self._run.pace.suspend(suspension)

    def _grant(self) -> list[SeatTurn]:
        """The turns that the caller's allowance and the limits leave room for."""
        pace, granted = self._run.pace, []
        for turn in self._turns[self._published :]:
            if self._counts(turn) and (pace.allowance < 1 or self._must_yield()):
                break
            try:
                if turn.ask.remember:
                    self._run.ledger.take_turn(turn.context.key)
            except Suspension as limit:
                pace.suspend(limit)
                break
            pace.allowance -= self._counts(turn)
            granted.append(turn)
        return granted

    def _must_yield(self) -> bool:
        """The last few turns go to branches in their order, and not to whichever is quickest."""
        run = self._run
        return not self._branch.leading() and min(run.pace.allowance, run.ledger.turns_left) < _FEW

    def _counts(self, turn: SeatTurn) -> bool:
        return turn.ask.remember and (turn.recorded is None or self._run.mode is Mode.PROGRAM)

    def _start(self, turn: SeatTurn) -> "asyncio.Task[None] | None":
        if turn.outcome is not None:
            return None
        if turn.recorded is None:
            return self._run.pace.launch(self._take(turn))
        if self._run.mode is Mode.REPLAY:
            return self._run.pace.launch(turn.verify())
        turn.restore()
        return None

    async def _take(self, turn: SeatTurn) -> None:
        if suspension := await turn.take():
            self._run.pace.suspend(suspension)
        elif turn.outcome and len(self._turns) == 1 and not _cancellations():
            # With nobody to wait for, the message is stored in the same transaction as its call.
            self._publish(1, passes=False)
        elif (lost := turn.lost) is not None and self._quorum.stops_at(lost) and not self._blind:
            # At once, so that the rest of a crowd does not queue for a service that is down.
            self._stop({turn: lost}, self._quorum.stop([lost], len(self._turns)))

    def _publish(self, end: int, *, passes: bool) -> None:
        """A failure becomes a pass only once it is clear that the run can go on without it."""
        while self._published < end:
            turn = self._turns[self._published]
            lost = turn.lost
            held = lost is not None and (not passes or self._quorum.stops_at(lost))
            if held or turn.outcome is None:
                return
            turn.publish(self._branch.publish)
            self._published += 1


async def _finished(task: "asyncio.Task[None] | None") -> None:
    """An aborted turn is simply left without an outcome."""
    if task:
        before = _cancellations()
        with suppress(asyncio.CancelledError):
            await task
        # It was the waiter that was cancelled, whatever the turn made of that.
        if _cancellations() > before:
            raise asyncio.CancelledError


def _cancellations() -> int:
    task = asyncio.current_task()
    return task.cancelling() if task else 0
