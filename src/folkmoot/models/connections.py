"""Connection pools, one set for each event loop, that close themselves."""

import asyncio
import atexit
import os
from collections.abc import AsyncGenerator, Awaitable, Callable, Hashable
from contextlib import suppress
from typing import Any, TypeVar

_T = TypeVar("_T")

CONNECT_SECONDS = 10.0


class _Pools:
    def __init__(self) -> None:
        self.process = os.getpid()
        self.open: dict[Hashable, tuple[Any, Callable[[Any], Awaitable[object]] | None]] = {}
        self.guard = self._guard()

    async def _guard(self) -> AsyncGenerator[None, None]:
        """A loop has no hook for its own end, but asyncio.run does finish its async generators."""
        try:
            yield
        finally:
            await self.close()

    async def close(self) -> None:
        while self.open:
            pool, close = self.open.popitem()[1]
            if close:
                await close(pool)


_pools: dict[asyncio.AbstractEventLoop, _Pools] = {}


async def pooled(
    key: Hashable, create: Callable[[], _T], close: Callable[[_T], Awaitable[object]] | None = None
) -> _T:
    """The running loop's one pool, or client of a pool, under `key`."""
    loop = asyncio.get_running_loop()
    if (pools := _pools.get(loop)) is None:
        for other in list(_pools):
            if other.is_closed() and (old := _pools.get(other)) and not old.open:
                _pools.pop(other, None)
        pools = _pools[loop] = _Pools()
        await anext(pools.guard)
    if key not in pools.open:
        pools.open[key] = create(), close
    pool: _T = pools.open[key][0]
    return pool


async def close_connections() -> None:
    """Close what the running loop has open. A later call opens new connections."""
    if pools := _pools.get(asyncio.get_running_loop()):
        await pools.close()


@atexit.register
def _close_all() -> None:
    for loop, pools in list(_pools.items()):
        if not pools.open or pools.process != os.getpid():
            continue
        # The process is ending: a pool that will not close is not worth a traceback.
        with suppress(Exception):
            if loop.is_running():
                asyncio.run_coroutine_threadsafe(pools.close(), loop).result(timeout=2)
            elif loop.is_closed():
                asyncio.run(pools.close())
            else:
                loop.run_until_complete(pools.close())
