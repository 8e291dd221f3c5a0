"""Finds how many calls at once an endpoint will take, and queues the rest."""

import asyncio
import math
import sys
from collections import deque
from collections.abc import Awaitable, Callable
from functools import cache
from time import monotonic
from typing import TypeVar

from folkmoot.core.model import ModelFault

_T = TypeVar("_T")

MOST_AT_ONCE = 512
DEFAULT_PAUSE = 0.25
LONGEST_RETRY_AFTER = 120.0
"""Told to wait longer than this, a call gives up: the run can be resumed later."""

_BURST = 4
"""Fewer strikes than this are never a burst."""
_FORGIVEN = 0.25
"""Strikes taken off by any other outcome, so that up to one 429 in five counts as noise."""
_PATIENCE_SECONDS = 65.0
"""Just over the minute that most rate limits are counted in."""


class Throttle:
    """A limit on calls in flight that starts open, and follows what the service admits.

    Halving on each 429 would bring a large run to a crawl on a service that fails at random.
    So stray 429s change nothing, and a burst sets the limit to the number of calls that the
    service has let in. From there it grows slowly until the burst is forgiven, and then fast.
    """

    def __init__(self) -> None:
        self.limit = self._ceiling = float(ceiling())
        self._flying = 0
        self._paused = 0
        self._strikes = 0.0
        self._answered_at = -math.inf
        self._queue: deque[asyncio.Future[None]] = deque()

    async def run(self, attempt: Callable[[], Awaitable[_T]]) -> _T:
        """Make one attempt when there is room for it, and learn from its outcome."""
        await self.enter()
        try:
            answer = await attempt()
        except ModelFault as fault:
            if fault.kind == "throttled":
                self._throttled(DEFAULT_PAUSE if fault.retry_after is None else fault.retry_after)
            else:
                self._forgive()
            raise
        else:
            self._answered()
            return answer
        finally:
            self.leave()

    async def enter(self) -> None:
        if not self._queue and self._has_room():
            self._flying += 1
            return
        turn = asyncio.get_running_loop().create_future()
        self._queue.append(turn)
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.leave()
            raise

    def leave(self) -> None:
        self._flying -= 1
        self._admit()

    def _answered(self) -> None:
        self._answered_at = monotonic()
        growth = _FORGIVEN / self.limit if self._strikes else 1
        self.limit = min(self._ceiling, self.limit + growth)
        self._forgive()

    def _forgive(self) -> None:
        self._strikes = max(0.0, self._strikes - _FORGIVEN)

    def _throttled(self, pause: float) -> None:
        others = self._flying - 1
        burst = max(_BURST, others * _FORGIVEN)
        self._strikes = min(self._strikes + 1, burst)
        if self._strikes < burst:
            return
        self.limit = max(1.0, min(self.limit, others))
        # Handed on at once, this place would run the whole queue into the same refusal. But where
        # nothing is answered any more, the queue should learn so quickly and not one by one.
        if pause <= LONGEST_RETRY_AFTER and monotonic() - self._answered_at < _PATIENCE_SECONDS:
            self._paused += 1
            asyncio.get_running_loop().call_later(pause, self._resume)

    def _resume(self) -> None:
        self._paused -= 1
        self._admit()

    def _has_room(self) -> bool:
        return self._flying + self._paused + 1 <= self.limit

    def _admit(self) -> None:
        while self._queue and self._has_room():
            turn = self._queue.popleft()
            if not turn.done():
                self._flying += 1
                turn.set_result(None)


@cache
def ceiling() -> int:
    """Each call holds a socket, and macOS allows a process only 256 files by default."""
    if sys.platform == "win32":
        return MOST_AT_ONCE
    import resource

    files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return MOST_AT_ONCE if files == resource.RLIM_INFINITY else min(MOST_AT_ONCE, files // 2)
