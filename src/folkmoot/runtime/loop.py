"""The one background loop that every conversation runs on, and the ways on and off it.

With a single loop, connections, rate limits and the store are shared by the whole process, and a
conversation outlives any loop that its caller starts and closes.
"""

import asyncio
import atexit
import contextvars
import inspect
import os
import threading
from collections.abc import Callable, Coroutine
from concurrent import futures
from contextlib import suppress
from typing import Any, Generic, TypeVar

from folkmoot.core.errors import RunError

_T = TypeVar("_T")
_PATIENCE = 10.0
"""Seconds that an interrupted caller waits for the run to record where it stopped."""

_loop: asyncio.AbstractEventLoop | None = None
_process = 0
_starting = threading.Lock()


def engine_loop() -> asyncio.AbstractEventLoop:
    global _loop, _process
    with _starting:
        # A forked child inherits the loop but not its thread.
        if _loop is None or _process != os.getpid():
            _loop, _process = asyncio.new_event_loop(), os.getpid()
            threading.Thread(target=_loop.run_forever, name="folkmoot", daemon=True).start()
            atexit.register(_wind_down)
        return _loop


def current_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


class _Submission(Generic[_T]):
    """A coroutine sent to the engine's loop. Its future ends only when the work really has."""

    def __init__(self, work: Coroutine[Any, Any, _T]) -> None:
        self.outcome: futures.Future[_T] = futures.Future()
        self.outcome.set_running_or_notify_cancel()
        self._loop = engine_loop()
        self._loop.call_soon_threadsafe(self._start, work)

    def cancel(self) -> None:
        self._loop.call_soon_threadsafe(lambda: self._task.cancel())

    def _start(self, work: Coroutine[Any, Any, _T]) -> None:
        self._task = self._loop.create_task(work)
        self._task.add_done_callback(self._finish)

    def _finish(self, task: "asyncio.Task[_T]") -> None:
        if task.cancelled():
            self.outcome.set_exception(asyncio.CancelledError())
        elif (error := task.exception()) is not None:
            self.outcome.set_exception(error)
        else:
            self.outcome.set_result(task.result())


def block_on(work: Coroutine[Any, Any, _T], instead: str) -> _T:
    """Run `work` on the engine's loop and wait. `instead` names the call's async form."""
    if current_loop() is engine_loop():
        work.close()
        raise RunError(f"This call would block the loop that it waits for. Use `await {instead}`.")
    submission = _Submission(work)
    try:
        # Windows delivers Ctrl-C only between waits.
        while not futures.wait([submission.outcome], 0.2).done:
            pass
    except BaseException:
        submission.cancel()
        futures.wait([submission.outcome], _PATIENCE)
        raise
    return submission.outcome.result()


async def on_engine(work: Coroutine[Any, Any, _T]) -> _T:
    """Run `work` on the engine's loop, from any loop."""
    if current_loop() is engine_loop():
        return await work
    submission = _Submission(work)
    outcome = asyncio.wrap_future(submission.outcome)
    try:
        await asyncio.wait([outcome])
    except asyncio.CancelledError:
        submission.cancel()
        outcome.add_done_callback(lambda done: done.cancelled() or done.exception())
        await asyncio.wait([outcome], timeout=_PATIENCE)
        raise
    return outcome.result()


def at_once(function: Callable[[], _T]) -> _T:
    """Call a quick function on the engine's thread, from any thread."""
    if current_loop() is engine_loop():
        return function()

    async def call() -> _T:
        return function()

    return block_on(call(), "")


async def call_user(
    function: Callable[..., Any], *arguments: Any, home: asyncio.AbstractEventLoop | None
) -> Any:
    """Call the user's code without stalling the engine.

    A plain function gets a thread. A coroutine runs on `home`, the loop that the user awaited the
    run from, because the clients and queues that it uses belong there.
    """
    if inspect.iscoroutinefunction(function):
        value = function(*arguments)
    else:
        value = await _in_thread(function, arguments)
    if not inspect.isawaitable(value):
        return value

    async def finish() -> Any:
        return await _without_exit(value)

    if home is None or home is engine_loop():
        return await finish()
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(finish(), home))


async def _without_exit(value: Any) -> Any:
    # These two would stop the loop, and with it every conversation.
    try:
        return await value
    except (SystemExit, KeyboardInterrupt) as stop:
        raise RuntimeError(f"it raised {stop!r}") from stop
    except asyncio.CancelledError as stop:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        raise RuntimeError("something that it awaited was cancelled") from stop


def _in_thread(function: Callable[..., Any], arguments: tuple[Any, ...]) -> "asyncio.Future[Any]":
    # Not an executor: its threads are few, and a stuck one would keep the process from exiting.
    outcome: futures.Future[Any] = futures.Future()
    outcome.set_running_or_notify_cancel()

    def work() -> None:
        try:
            outcome.set_result(function(*arguments))
        except (SystemExit, KeyboardInterrupt, StopIteration) as stop:
            outcome.set_exception(RuntimeError(f"it raised {stop!r}"))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True).start()
    return asyncio.wrap_future(outcome)


def _wind_down() -> None:
    async def close() -> None:
        from folkmoot.models import close_connections

        for task in asyncio.all_tasks() - {asyncio.current_task()}:
            task.cancel()
        await close_connections()
        await asyncio.sleep(0)

    if _process == os.getpid():
        with suppress(Exception):
            _Submission(close()).outcome.result(2)
