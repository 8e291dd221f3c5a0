"""Runs jobs on another machine. The store and the budget stay with the command that sent them."""

import asyncio
import itertools
import os
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from folkmoot.bench.budget import SPENT, Claim
from folkmoot.bench.jobs import Ending, Job, LocalEngine
from folkmoot.conversation import Conversation
from folkmoot.core.events import Event
from folkmoot.core.suspension import Suspension
from folkmoot.core.tracebacks import describe
from folkmoot.core.usage import Usage
from folkmoot.runtime.loop import on_engine
from folkmoot.store import open_store

_PATIENCE = 0.2
"""Seconds after which new events are sent, though there is nothing else to say."""


@dataclass
class Mail:
    """What has happened on a worker since it was last asked."""

    events: list[Event] = field(default_factory=list)
    claims: dict[int, Claim] = field(default_factory=dict)
    bills: dict[int, list[Usage]] = field(default_factory=dict)
    endings: dict[str, Ending] = field(default_factory=dict)


def settle(future: asyncio.Future[Any] | None, result: object) -> None:
    """Give the result to whoever still waits for it."""
    if future and not future.done():
        future.set_result(result)


class Worker:
    """It only ever answers, so the command needs no address that a worker could reach."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="folkmoot-worker-")
        self._store = open_store(Path(self._folder.name) / "runs.db")
        self._mail, self._news = Mail(), asyncio.Event()
        self._tickets = itertools.count()
        self._waiting: dict[int, asyncio.Future[bool]] = {}
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._runs: dict[str, tuple[Conversation, int]] = {}
        """Each with how many of its events have been sent."""

    async def start(self, job: Job, events: Sequence[Event], variables: Mapping[str, str]) -> None:
        for name, value in variables.items():
            os.environ.setdefault(name, value)

        async def begin() -> None:
            self._tasks[job.run] = asyncio.create_task(self._perform(job, events))

        await on_engine(begin())

    async def collect(self) -> Mail:
        return await on_engine(self._collect())

    async def answer(self, ticket: int, granted: bool) -> None:
        async def tell() -> None:
            settle(self._waiting.get(ticket), granted)

        await on_engine(tell())

    async def close(self) -> Mail:
        """Interrupt every run, and hand over what they have recorded."""

        async def wind_down() -> Mail:
            tasks = list(self._tasks.values())
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            with suppress(OSError):
                self._folder.cleanup()
            self._news.set()
            return await self._collect()

        return await on_engine(wind_down())

    @asynccontextmanager
    async def admitted(self, claim: Claim) -> AsyncIterator[list[Usage]]:
        ticket, bill = next(self._tickets), list[Usage]()
        self._waiting[ticket] = asyncio.get_running_loop().create_future()
        self._mail.claims[ticket] = claim
        self._news.set()
        try:
            if not await self._waiting[ticket]:
                raise Suspension("limit", SPENT)
            yield bill
        finally:
            del self._waiting[ticket]
            self._mail.bills[ticket] = bill
            self._news.set()

    async def _perform(self, job: Job, events: Sequence[Event]) -> None:
        def opened(talk: Conversation) -> None:
            self._runs[job.run] = talk, len(events)

        try:
            self._store.delete(job.run)
            self._store.append(events)
            ending = await LocalEngine(self._store, self, opened=opened).perform(job)
        except Exception as error:
            ending = Ending("lasting", f"A worker failed with {describe(error)}")
        finally:
            self._gather()
            self._runs.pop(job.run, None)
            del self._tasks[job.run]
        self._mail.endings[job.run] = ending
        self._news.set()

    async def _collect(self) -> Mail:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._news.wait(), _PATIENCE)
        self._news.clear()
        self._gather()
        mail, self._mail = self._mail, Mail()
        return mail

    def _gather(self) -> None:
        for name, (talk, sent) in self._runs.items():
            events = talk.events
            self._mail.events += events[sent:]
            self._runs[name] = talk, len(events)
