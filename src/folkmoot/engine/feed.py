"""Carries a run's events to one reader, and holds the run back until the reader has caught up."""

import asyncio

from folkmoot.core.events import Event


class Feed:
    def __init__(self, *, tokens: bool) -> None:
        self.tokens = tokens
        self.work: asyncio.Task[None] | None = None
        """What fills the feed."""
        self._waiting: list[Event] = []
        self._arrived, self._drained = asyncio.Event(), asyncio.Event()
        self._closed = False

    def put(self, event: Event) -> None:
        self._waiting.append(event)
        self._arrived.set()
        if not self._closed:
            self._drained.clear()

    def close(self) -> None:
        self._closed = True
        self._arrived.set()
        self._drained.set()

    async def take(self) -> list[Event]:
        """The next events, or none at the end. Asking shows that the last ones were dealt with."""
        while not self._waiting and not self._closed:
            self._drained.set()
            self._arrived.clear()
            await self._arrived.wait()
        events, self._waiting = self._waiting, []
        return events

    async def caught_up(self) -> None:
        await self._drained.wait()
