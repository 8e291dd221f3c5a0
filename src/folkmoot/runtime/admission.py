"""Lets runs that start together begin a few at a time.

In lockstep all would compute and then all would wait. Spread out, they fill each other's waits.
"""

import asyncio
from collections import deque
from functools import cache

_ABREAST = 8


async def admission() -> None:
    """Wait until this run may begin."""
    loop = asyncio.get_running_loop()
    if not (queue := _queue_on(loop)):
        loop.call_soon(_admit, queue)
    queue.append(arrival := loop.create_future())
    await arrival


def _admit(queue: deque[asyncio.Future[None]]) -> None:
    for _ in range(min(_ABREAST, len(queue))):
        if not (arrival := queue.popleft()).done():
            arrival.set_result(None)
    if queue:
        asyncio.get_running_loop().call_soon(_admit, queue)


@cache
def _queue_on(loop: asyncio.AbstractEventLoop) -> deque[asyncio.Future[None]]:
    """A forked process has a new loop, and none of its parent's runs."""
    return deque()
