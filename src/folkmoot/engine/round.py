"""Seats that answer blind and at once. A single question is a round of one."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from folkmoot.core.events import Message, Pass
from folkmoot.engine.pace import Suspension
from folkmoot.engine.stage import Ask, Stage
from folkmoot.engine.turn import SeatTurn

if TYPE_CHECKING:
    from folkmoot.engine.run import Run

_FEW = 32


class Round:
    """Answers are stored as they arrive, published in seat order, and heard once all are in."""

    def __init__(self, run: "Run", stage: Stage, key: str, asks: Sequence[Ask]) -> None:
        self._run, self._stage = run, stage
        self._turns = [SeatTurn(run, stage, f"{key}#{i}", ask) for i, ask in enumerate(asks)]
        self._published = 0
        self._someone_answered = False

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
        # A person can read the log, so nothing of the round enters it until they have answered.
        people = [turn for turn in self._turns[first:] if turn.agent.human and granted]
        for person in people:
            await _finished(self._start(person))
        blind = any(person.outcome is None for person in people)
        tasks = [None if turn.agent.human else self._start(turn) for turn in granted]
        for turn, task in zip(granted, tasks, strict=True):
            await _finished(task)
            if turn.outcome is not None and not turn.failed:
                self._someone_answered = True
                if not turn.agent.human:
                    self._run.health.recover()
            if not blind:
                self._publish(first + len(granted), failures=self._someone_answered)
        if (
            granted
            and not (blind or self._someone_answered)
            and all(turn.failed for turn in granted)
        ):
            if reason := await self._run.health.give_up(granted):
                for turn in granted:
                    turn.reopen()
                pace.suspend(Suspension("failed", reason, "seats"))
            else:
                self._publish(first + len(granted), failures=True)
        pace.allowance += sum(map(self._counts, granted[self._published - first :]))

    def _grant(self) -> list[SeatTurn]:
        """The turns that the caller's allowance and the limits leave room for."""
        pace, granted = self._run.pace, []
        for turn in self._turns[self._published :]:
            if self._counts(turn) and (pace.allowance < 1 or self._must_yield()):
                break
            try:
                if turn.ask.remember:
                    self._run.ledger.take_turn(turn.key)
            except Suspension as limit:
                pace.suspend(limit)
                break
            pace.allowance -= self._counts(turn)
            granted.append(turn)
        return granted

    def _must_yield(self) -> bool:
        """The last few turns go to branches in their order, and not to whichever is quickest."""
        run = self._run
        return not self._stage.leading() and min(run.pace.allowance, run.ledger.turns_left) < _FEW

    def _counts(self, turn: SeatTurn) -> bool:
        return turn.ask.remember and not (self._run.skipping and turn.recorded is not None)

    def _start(self, turn: SeatTurn) -> "asyncio.Task[None] | None":
        if turn.outcome is not None:
            return None
        if turn.recorded is None:
            return self._run.pace.launch(self._take(turn))
        if self._run.replaying:
            return self._run.pace.launch(turn.verify())
        turn.restore()
        return None

    async def _take(self, turn: SeatTurn) -> None:
        await turn.take()
        if turn.outcome and len(self._turns) == 1 and not _cancellations():
            # With nobody to wait for, the message is stored in the same transaction as its call.
            self._publish(1, failures=False)

    def _publish(self, end: int, *, failures: bool) -> None:
        """A failure becomes a pass only once it is clear that the run can go on without it."""
        while self._published < end:
            turn = self._turns[self._published]
            if turn.outcome is None or (turn.failed and not failures):
                return
            turn.publish()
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
