"""Notes how the workspace has changed after each piece of outside work, for forks."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from functools import cached_property

from folkmoot.core.events import Event, Inner, Intent, Record, ToolResult
from folkmoot.store.file_history import Checkpoint, FileHistory


class Checkpoints:
    """Ties the workspace's versions to a run's `events`. The history is opened on first use."""

    def __init__(
        self,
        open_history: Callable[[], FileHistory],
        events: Sequence[Event],
        next_seq: Callable[[], int],
    ) -> None:
        self._open_history, self._events, self._next_seq = open_history, events, next_seq
        self._running: dict[str, str] = {}
        """What each piece of work that is under way was asked to do, by key."""
        self._lock = asyncio.Lock()
        self._survey: asyncio.Task[None] | None = None
        self._surveys = 0
        self._stocktaking: asyncio.Task[None] | None = None
        self._begun = self._given_up = False

    @cached_property
    def history(self) -> FileHistory:
        return self._open_history()

    @property
    def has_files(self) -> bool:
        return self._given_up or bool(self.history.latest)

    def take_stock(self) -> None:
        """Begin to note what has changed while the run lay still."""
        self._begun = True
        if self._watching:
            self._stocktaking = asyncio.create_task(self.take(found=self._next_seq()))

    async def ready(self) -> None:
        """Wait until the files may be changed."""
        if not self._begun:
            self.take_stock()
        if self._stocktaking:
            await asyncio.shield(self._stocktaking)

    @asynccontextmanager
    async def around(self, intent: Intent) -> AsyncIterator[None]:
        """What the block changes belongs to the event that is added straight after it."""
        await self.ready()
        # The talks of a run's teams share its workspace, and have the same keys.
        key = f"{intent.run}/{intent.key}".removeprefix(f"{self._events[0].run}/")
        self._running[key] = f"{intent.name} {intent.arguments}"
        try:
            yield
            await self.take(key)
        finally:
            del self._running[key]

    async def take(self, key: str = "", *, found: int = 0) -> None:
        """Note the changes so far as those of the next event, which ends the work under `key`.

        Or as changes that were `found` before the event of that number.
        """
        history, asked = self.history, self._surveys
        if not self._watching:
            return
        async with self._lock:
            try:
                # One look serves all who were waiting when it began. A thread cannot be cancelled.
                if self._survey and not self._survey.done():
                    await asyncio.shield(self._survey)
                if self._surveys == asked:
                    self._surveys += 1
                    self._survey = asyncio.create_task(asyncio.to_thread(history.survey))
                    await asyncio.shield(self._survey)
                self._commit(key, found=found)
            except OSError:
                self._give_up()

    @property
    def _watching(self) -> bool:
        return not self._given_up and (bool(self.history.latest) or self.history.workspace.is_dir())

    def _commit(self, key: str, *, found: int) -> None:
        history, events = self.history, self._events
        if self._given_up or not history.pending:
            return
        own = self._running.get(key, "")
        others = {other: asked for other, asked in self._running.items() if other != key}
        changes, beside = [], set[str]()
        for name, version in history.pending.items():
            # Of the calls that run at once, a file is taken to be the work of one that names it.
            naming = [other for other, asked in others.items() if name in asked]
            if name in own or not naming:
                changes.append((os.fsencode(name), version))
                beside.update(naming if name in own else others)
        seq = found or self._next_seq()
        if not history.checkpoints:
            if not found:
                history.commit(Checkpoint(0, []))
            elif not any(isinstance(event, Record | ToolResult | Inner) for event in events):
                # No work has been done, so these are the files that the run began with.
                seq = 0
        history.commit(Checkpoint(seq, changes, bool(found), sorted(beside)))

    def _give_up(self) -> None:
        """The run goes on. A fork from here on says that its files are not known exactly."""
        self._given_up = True
        with suppress(OSError):
            self.history.commit(Checkpoint(self._next_seq(), [], gap=True))
