"""Runs the branches of `Floor.parallel`, and keeps the transcript in their order."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any

from folkmoot.core.events import Event
from folkmoot.engine.branch_state import BranchState
from folkmoot.runtime.pace import Pace

Branch = Callable[[BranchState], Awaitable[Any]]


class Branches:
    """A branch's calls are stored at once. Its messages wait until earlier branches have ended."""

    def __init__(self, parent: BranchState, count: int, pace: Pace) -> None:
        self._parent, self._pace = parent, pace
        self._held: list[list[Event]] = [[] for _ in range(count)]
        self._ended = [False] * count
        self._head = 0
        self._states = [
            BranchState(
                partial(self._publish, index),
                partial(self._leads, index),
                f"{parent.key}.{index}.",
                parent.views.split(),
                parent.world,
            )
            for index in range(count)
        ]

    async def run(self, branches: Sequence[Branch]) -> list[Any]:
        self._pace.add_strands(len(branches) - 1)
        strands = [self._strand(index, branch) for index, branch in enumerate(branches)]
        # All of them finish before an error is raised, so that timing cannot change what was said.
        outcomes = await asyncio.gather(*map(self._pace.start_strand, strands))
        self._pace.follow_caller()
        self._parent.merge(self._states)
        for _, error in outcomes:
            if error:
                raise error
        return [value for value, _ in outcomes]

    async def _strand(self, index: int, branch: Branch) -> tuple[Any, Exception | None]:
        outcome: tuple[Any, Exception | None]
        try:
            outcome = await branch(self._states[index]), None
        except Exception as error:
            outcome = None, error
        self._ended[index] = True
        if index == self._head:
            self._pace.wake()
        while self._head < len(self._ended):
            for event in self._held[self._head]:
                self._parent.publish(event)
            self._held[self._head].clear()
            if not self._ended[self._head]:
                # The last branch to end hands its strand back to the parent instead.
                self._pace.add_strands(-1)
                break
            self._head += 1
        return outcome

    def _leads(self, index: int) -> bool:
        return index == self._head and self._parent.leading()

    def _publish(self, index: int, event: Event) -> None:
        if index == self._head:
            self._parent.publish(event)
        else:
            self._held[index].append(event)
