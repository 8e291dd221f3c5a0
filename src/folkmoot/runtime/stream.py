"""Carries a run's events to one reader, and holds the run back until the reader has caught up."""

import asyncio
import threading
from contextlib import suppress

from folkmoot.core.events import Event


class Feed:
    """`take` is called on the reader's loop, and everything else on the engine's."""

    def __init__(self, *, tokens: bool) -> None:
        self.tokens = tokens
        self.work: asyncio.Task[object] | None = None
        """What fills the feed."""
        self._lock = threading.Lock()
        self._events: list[Event] = []
        self._idle: list[asyncio.Future[None]] = []
        """The reader, while it has nothing to read."""
        self._held: list[asyncio.Future[None]] = []
        """The strands that wait for the reader."""
        self._closed = False

    def put(self, event: Event) -> None:
        with self._lock:
            self._events.append(event)
            _wake(self._idle)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            _wake(self._idle)
            _wake(self._held)

    async def take(self) -> list[Event]:
        """The next events, or none at the end. Asking shows that the last ones were dealt with."""
        while True:
            with self._lock:
                if self._events or self._closed:
                    events, self._events = self._events, []
                    return events
                self._idle.append(arrival := asyncio.get_running_loop().create_future())
                _wake(self._held)
            await arrival

    async def caught_up(self) -> None:
        with self._lock:
            if self._idle or self._closed:
                return
            self._held.append(release := asyncio.get_running_loop().create_future())
        await release


def _wake(sleepers: list[asyncio.Future[None]]) -> None:
    while sleepers:
        sleeper = sleepers.pop(0)
        # A reader may have walked away, and closed its loop.
        with suppress(RuntimeError):
            sleeper.get_loop().call_soon_threadsafe(_resolve, sleeper)


def _resolve(sleeper: asyncio.Future[None]) -> None:
    if not sleeper.done():
        sleeper.set_result(None)
