"""Keeps the process quick while many seats are at work, in one run or in many."""

import asyncio
import gc
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

_CROWD = 50
_SELDOM = 50_000
_ABREAST = 8


class Crowd:
    def __init__(self) -> None:
        self._seats = 0
        self._usual: tuple[int, ...] = ()
        self._arrivals: deque[asyncio.Future[None]] = deque()

    @contextmanager
    def holding(self, seats: int) -> Iterator[None]:
        """At Python's usual pace, the garbage collector goes over a crowd's logs again and again.

        The setting is the whole process's, so it is put back afterwards.
        """
        self._seats += seats
        if self._seats >= _CROWD and not self._usual and 0 < gc.get_threshold()[0] < _SELDOM:
            self._usual = gc.get_threshold()
            gc.set_threshold(_SELDOM)
        try:
            yield
        finally:
            self._seats -= seats
            if self._usual and self._seats < _CROWD:
                usual, self._usual = self._usual, ()
                if gc.get_threshold()[0] == _SELDOM:
                    gc.set_threshold(usual[0])

    async def join(self) -> None:
        """Let runs that start together begin a few at a time.

        In lockstep all would compute and then all would wait. Spread out, they fill the waits.
        """
        loop = asyncio.get_running_loop()
        if not self._arrivals:
            loop.call_soon(self._admit)
        self._arrivals.append(arrival := loop.create_future())
        await arrival

    def _admit(self) -> None:
        for _ in range(min(_ABREAST, len(self._arrivals))):
            if not (arrival := self._arrivals.popleft()).done():
                arrival.set_result(None)
        if self._arrivals:
            asyncio.get_running_loop().call_soon(self._admit)


@cache
def crowd_on(loop: asyncio.AbstractEventLoop) -> Crowd:
    """A forked process has a new loop, and none of its parent's runs."""
    return Crowd()
