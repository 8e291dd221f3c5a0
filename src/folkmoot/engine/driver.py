"""The three ways to move a run on: a step, a stretch of turns, and a stream."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from contextvars import ContextVar

from folkmoot.core.errors import RunError
from folkmoot.core.events import Message
from folkmoot.engine.run import Run
from folkmoot.runtime.pace import Suspension
from folkmoot.runtime.stream import Feed

Loop = asyncio.AbstractEventLoop | None
_SILENT_TURNS = 50
"""With three rounds more, the passes after which a step gives up waiting for a message."""
_inside: ContextVar[tuple["Driver", ...]] = ContextVar("folkmoot_inside", default=())


class Driver:
    """Callers take turns, and a new one takes over from a stream whose reader has walked away."""

    def __init__(self, run: Run, prepare: Callable[[], object] = lambda: None) -> None:
        """`prepare` is called before each caller's turn."""
        self.run, self._prepare = run, prepare
        self._turn = asyncio.Lock()
        self._stream: Feed | None = None
        self._told = run.journal.stored

    @property
    def busy(self) -> bool:
        return self._turn.locked()

    async def step(self, home: Loop) -> Message | None:
        run = self.run
        async with self._driving(home):
            if not run.unread or run.unread[0].seq > run.journal.stored:
                run.stepping = True
                turns = _SILENT_TURNS + 3 * len(run.cast.names)
                silence = Suspension("failed", f"Nothing was said in {turns:,} turns.", "seats")
                await run.drive(turns, spent=silence)
            if run.unread and run.unread[0].seq <= run.journal.stored:
                return run.unread.popleft()
            if run.end and run.end.status == "failed":
                raise RunError(run.end.reason)
            return None

    async def stretch(
        self, home: Loop, turns: int | None, spent: Suspension, feed: Feed | None = None
    ) -> None:
        run = self.run
        async with self._driving(home):
            buffered = list(run.unread)
            run.unread.clear()
            if turns is not None:
                turns = max(0, turns - sum(message.origin == "seat" for message in buffered))
            if feed:
                for event in [*buffered, *run.journal.events[self._told : run.journal.stored]]:
                    feed.put(event)

                async def brake() -> None:
                    run.journal.flush()
                    await feed.caught_up()

                run.journal.listener, run.pace.brake, run.streaming = feed.put, brake, feed.tokens
            await run.drive(turns, spent=spent)

    async def open_stream(
        self, home: Loop, turns: int | None, spent: Suspension, feed: Feed
    ) -> None:
        self._refuse_nesting()
        await self.close_stream()
        feed.work = asyncio.create_task(self.stretch(home, turns, spent, feed))
        feed.work.add_done_callback(lambda _: feed.close())
        self._stream = feed

    async def close_stream(self, feed: Feed | None = None) -> None:
        """Stop the stream, if it is still going, and raise what it raised."""
        feed = feed or self._stream
        if feed and feed.work and feed.work is not asyncio.current_task():
            if self._stream is feed:
                self._stream = None
            feed.work.cancel()
            feed.close()
            await asyncio.wait([feed.work])
            with suppress(asyncio.CancelledError):
                feed.work.result()

    async def stop(self) -> None:
        """Interrupt whoever is driving, and wait until they have stopped."""
        self._refuse_nesting()
        with suppress(Exception):
            await self.close_stream()
        if self.busy:
            self.run.interrupt()
            async with self._turn:
                pass

    def _refuse_nesting(self) -> None:
        if self.busy and self in _inside.get():
            raise RunError("A conversation cannot be stepped, run or closed by its own seats.")

    @asynccontextmanager
    async def _driving(self, home: Loop) -> AsyncIterator[None]:
        self._refuse_nesting()
        await self.close_stream()
        run = self.run
        async with self._turn:
            self._prepare()
            run.checkpoints.take_stock()
            run.home = home
            outer = _inside.set((*_inside.get(), self))
            try:
                yield
                await run.checkpoints.ready()
            finally:
                _inside.reset(outer)
                run.journal.listener = run.pace.brake = None
                run.streaming = run.stepping = False
                self._told = run.journal.stored
