"""Ctrl-C and SIGTERM, which mean the same thing here."""

import asyncio
import signal
import threading
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any

_SIGNALS = signal.SIGINT, signal.SIGTERM


@contextmanager
def on_interrupt(react: Callable[[], None]) -> Iterator[None]:
    settable = _SIGNALS if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, lambda *_: react()) for number in settable}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def raise_interrupt() -> None:
    raise KeyboardInterrupt


def run_to_interrupt(work: Coroutine[Any, Any, None]) -> bool:
    """Run `work`, and say whether an interrupt came. One cancels it, and a second gives up."""
    interrupted = False

    async def supervise() -> None:
        loop, task = asyncio.get_running_loop(), asyncio.create_task(work)

        def cancel() -> None:
            nonlocal interrupted
            if interrupted:
                raise KeyboardInterrupt
            interrupted = True
            loop.call_soon_threadsafe(task.cancel)

        with on_interrupt(cancel):
            # A signal that the system hands to another thread does not wake this one.
            while not task.done():
                await asyncio.wait([task], timeout=0.2)
        if not (interrupted and task.cancelled()):
            task.result()

    asyncio.run(supervise())
    return interrupted
