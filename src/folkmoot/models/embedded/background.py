"""Slow, blocking work that many callers wait for, and that none of them is stuck with."""

import asyncio
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Generic, TypeVar

_T = TypeVar("_T")

Check = Callable[[], None]
"""Called between steps of the work. Raises Abandoned once nobody waits for the result."""


class Abandoned(Exception):
    """Every caller was cancelled."""


def in_daemon(work: Callable[[], _T]) -> Future[_T]:
    """Start `work` on a thread that, unlike an executor's, does not hold up the process's exit."""
    future: Future[_T] = Future()
    # A running future cannot be cancelled, so one waiter's cancellation leaves the others be.
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name="folkmoot-local-model", daemon=True).start()
    return future


@dataclass
class _Job(Generic[_T]):
    future: Future[_T] = field(init=False)
    waiters: int = 0
    abandoned: bool = False

    def check(self) -> None:
        if self.abandoned:
            raise Abandoned


class SharedWork(Generic[_T]):
    """Runs the work for a key once at a time, for callers on any thread or event loop."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._jobs: dict[Hashable, _Job[_T]] = {}

    async def join(self, key: Hashable, work: Callable[[Check], _T]) -> _T:
        """The result of the work in progress for `key`, or else of `work`."""
        with self._lock:
            if key not in self._jobs:
                started = self._jobs[key] = _Job()
                started.future = in_daemon(lambda: work(started.check))
            job = self._jobs[key]
            job.waiters += 1
        try:
            return await asyncio.wrap_future(job.future)
        finally:
            with self._lock:
                job.waiters -= 1
                if not job.waiters:
                    job.abandoned = True
                    del self._jobs[key]
