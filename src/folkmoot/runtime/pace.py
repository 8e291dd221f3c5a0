"""Lets a protocol move only while someone is asking for turns.

A protocol is never unwound to pause it. It parks inside the Floor call that cannot go on, and so
it can neither notice a suspension nor catch one.
"""

import asyncio
import math
from collections.abc import Awaitable, Callable, Coroutine
from contextvars import Context, copy_context
from typing import Any, TypeVar

from folkmoot.core.events import Status
from folkmoot.core.suspension import Suspension
from folkmoot.runtime.caller_context import CallerContext
from folkmoot.runtime.loop import call_user

_T = TypeVar("_T")
_GRAVITY: list[Status] = ["finished", "waiting", "limit", "failed", "interrupted"]


class Pace:
    """A strand is a protocol, or one branch of it. The run is quiet when every strand is parked."""

    def __init__(self) -> None:
        self.allowance: float = 0
        """Turns that may still be taken."""
        self.wanted = False
        """False once a step has its message."""
        self.suspension: Suspension | None = None
        self.halted = False
        """Nothing new may start, in any strand."""
        self.brake: Callable[[], Awaitable[None]] | None = None
        """Waits until whoever reads the stream has caught up."""
        self.home: asyncio.AbstractEventLoop | None = None
        """The loop of the caller who is driving, if it has one."""
        self.quiet = asyncio.Event()
        self._awake = 0
        self._parked: list[asyncio.Future[None]] = []
        self._busy: set[asyncio.Task[Any]] = set()
        self._caller = Context()
        self._contexts: dict[asyncio.Task[Any] | None, CallerContext] = {}

    def resume(self, turns: int | None) -> None:
        self._caller = copy_context()
        self.allowance = math.inf if turns is None else turns
        self.wanted, self.halted, self.suspension = True, False, None
        self.wake()

    def wake(self) -> None:
        """Let every parked strand see whether it can go on."""
        parked, self._parked = self._parked, []
        self.add_strands(len(parked))
        for strand in parked:
            if not strand.done():
                strand.set_result(None)

    def start_strand(self, work: Coroutine[Any, Any, _T]) -> "asyncio.Task[_T]":
        """A task that may outlive its caller, and then runs in the context of the next."""
        own = CallerContext(self._caller, self._contexts.get(asyncio.current_task()))
        task = asyncio.create_task(work, context=own.context)
        self._contexts[task] = own
        task.add_done_callback(self._contexts.pop)
        return task

    async def call_user(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call the user's code: a plain function in a thread, a coroutine on the caller's loop."""
        return await call_user(function, *arguments, home=self.home)

    def follow_caller(self) -> None:
        """For a strand that has waited, since someone else may be driving by now."""
        if own := self._contexts.get(asyncio.current_task()):
            own.follow(self._caller)

    def add_strands(self, count: int) -> None:
        self._awake += count
        if self._awake:
            self.quiet.clear()
        else:
            self.quiet.set()

    async def park(self) -> None:
        strand = asyncio.get_running_loop().create_future()
        self._parked.append(strand)
        self.add_strands(-1)
        await strand
        self.follow_caller()

    async def gate(self) -> None:
        """Wait until another operation is wanted."""
        while True:
            if self.brake:
                await self.brake()
            if self.wanted and self.allowance > 0 and not self.halted:
                self.follow_caller()
                return
            await self.park()

    def suspend(self, suspension: Suspension) -> None:
        """Note why a strand stops. The gravest reason becomes the run's."""
        held = self.suspension
        if held is None or _GRAVITY.index(suspension.status) > _GRAVITY.index(held.status):
            self.suspension = suspension
        self.halted |= suspension.status in ("failed", "interrupted")

    def abort(self, suspension: Suspension) -> None:
        """Suspend, and give up the work that is in flight."""
        self.suspend(suspension)
        self.halted = True
        for task in self._busy:
            task.cancel()

    def launch(self, work: Coroutine[Any, Any, _T]) -> "asyncio.Task[_T]":
        """Start work that `abort` may cancel."""
        task = asyncio.create_task(work)
        self._busy.add(task)
        task.add_done_callback(self._busy.discard)
        return task
