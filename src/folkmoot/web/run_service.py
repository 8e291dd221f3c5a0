"""Starts, steers and stops runs. The store is the truth, and all of this can be lost."""

import asyncio
import logging
from collections import OrderedDict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from weakref import WeakValueDictionary

from folkmoot.conversation import Conversation, halt
from folkmoot.core.errors import FilesChangedError, FolkmootError
from folkmoot.core.events import Question
from folkmoot.core.secrets import redact
from folkmoot.core.tracebacks import describe
from folkmoot.log.queries import LISTENING, last_end, request_in
from folkmoot.web.active_run import ActiveRun
from folkmoot.web.errors import ApiError
from folkmoot.web.log_cache import LogCache
from folkmoot.web.schemas import Onward, Said, Summary
from folkmoot.web.settings import Settings
from folkmoot.web.visibility import EVERYTHING, Viewer, VisibleLog, run_status

MOST_IDLE = 8
"""Resting runs that stay open, so that a step need not rerun the whole protocol."""
_MOST_FAULTS = 256
_MOST_KEYS = 1000
_log = logging.getLogger("folkmoot")


class RunService:
    def __init__(self, settings: Settings, logs: LogCache) -> None:
        self._settings, self._logs = settings, logs
        self.active_runs: dict[str, ActiveRun] = {}
        self.closing = False
        self._idle: OrderedDict[str, Conversation] = OrderedDict()
        self._faults: OrderedDict[str, tuple[int, str]] = OrderedDict()
        """Why a run could not go on from this length, where its log does not say."""
        self._started: OrderedDict[str, str] = OrderedDict()
        """The run that each request's key has started."""
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._change_events: WeakValueDictionary[str, asyncio.Event] = WeakValueDictionary()
        self._tasks: set[asyncio.Task[None]] = set()
        self._reserved = 0

    def change_event(self, run: str) -> asyncio.Event:
        """Set at the next change that this server makes to the run."""
        return self._change_events.setdefault(run, asyncio.Event())

    async def read(self, run: str, viewer: Viewer = EVERYTHING) -> tuple[VisibleLog, Summary]:
        was_active = run in self.active_runs
        here = was_active or run in self._locks

        def summarise() -> tuple[VisibleLog, Summary]:
            # Asked both before and after, or a run that is just ending or starting would look cut.
            live = self._logs.store.is_live(run)
            visible = VisibleLog(self._logs.read(run), viewer)
            ours = here or run in self.active_runs or run in self._locks
            elsewhere = not ours and (live or self._logs.store.is_live(run))
            length, fault = self._faults.get(run, (0, ""))
            return visible, visible.summary(
                running=was_active or elsewhere or run in self.active_runs,
                elsewhere=elsewhere,
                fault=fault if length == len(visible.log.events) else "",
            )

        return await asyncio.to_thread(summarise)

    async def start(self, make: Callable[[], Conversation], turns: int | None) -> ActiveRun:
        """Returns once the run is in the store."""
        async with self._reserved_slot():
            active = self._activate(await asyncio.to_thread(make), turns)
        if not await asyncio.to_thread(self._logs.store.length, active.talk.run_id):
            await active.begun.wait()
        if active.error:
            raise active.error
        return active

    async def start_once(
        self, key: str | None, make: Callable[[], Conversation], turns: int | None
    ) -> str:
        """The id of the new run, or of the one that this key has started already."""
        if not key:
            return (await self.start(make, turns)).talk.run_id
        async with self._lock_of(f"start {key}"):
            if key not in self._started:
                self._started[key] = (await self.start(make, turns)).talk.run_id
                if len(self._started) > _MOST_KEYS:
                    self._started.popitem(last=False)
            return self._started[key]

    async def resume(self, run: str, changes: Onward) -> None:
        async with self._lock_of(run):
            if run in self.active_runs:
                raise ApiError(409, "The run is going. Pause it, and wait until it has paused.")
            await self._unfinished(run)
            async with self._reserved_slot():
                self._activate(await self._open(run, changes), changes.max_turns)

    async def pause(self, run: str) -> None:
        async with self._lock_of(run):
            if active := await self._active_here(run):
                await active.pause()
            else:
                await self._halt_if_waiting(run, paused=True)

    async def stop(self, run: str) -> None:
        async with self._lock_of(run):
            if not (active := await self._active_here(run)):
                await self._halt_if_waiting(run, paused=False)
        if active:
            await active.stop()

    async def post(self, run: str, add: Callable[[Conversation], None]) -> None:
        async with self._lock_of(run):
            await self._unfinished(run)
            await self._change(run, add)

    async def say(self, run: str, said: Said, *, follow_up: bool = False) -> None:
        """Add a message. A chat answers it unless it is paused, and so does a finished run."""
        async with self._lock_of(run):
            log = await asyncio.to_thread(self._logs.read, run)
            earlier = request_in(log.events, said.key) if said.key else None
            if earlier and earlier.content == said.content:
                return
            await (self._refuse_if_elsewhere if follow_up else self._unfinished)(run)
            end = last_end(log.events)
            status = run_status(end)
            if status == "finished" and {*VisibleLog(log).people} >= {
                *(said.audience or log.start.agents)
            }:
                raise ApiError(409, "Only people would hear it, and the run has finished.")
            listens = log.start.protocol == "chat" or bool(end and end.cause in LISTENING)
            answers = status == "finished" or (listens and status != "paused")
            await self._change_and_go_on(run, partial(add_message, said), rests=not answers)

    async def answer(self, run: str, seat: str | None, number: int, text: str) -> bool:
        """Answer for anyone, or only for `seat`. False if the question has been answered."""
        try:
            return await self._answer(run, seat, number, text)
        except FilesChangedError:
            if seat is None:
                raise
            # Their names are not for a player to know.
            message = "The run's files have changed. Ask its owner to resume it."
            raise ApiError(409, message, FilesChangedError.code) from None

    async def _answer(self, run: str, seat: str | None, number: int, text: str) -> bool:
        async with self._lock_of(run):
            log = await asyncio.to_thread(self._logs.read, run)
            asked = log.events[number - 1] if 0 < number <= len(log.events) else None
            if not isinstance(asked, Question) or not (
                seat is None or seat in (asked.audience or ())
            ):
                raise ApiError(404, f"There is no question {number} for you to answer.")
            if asked not in log.questions:
                return False
            await self._unfinished(run)
            # Only a run that waits for it goes on, and no further than its owner asked.
            end = last_end(log.events)
            await self._change_and_go_on(
                run,
                lambda talk: talk.answer(text, question=number),
                rests=run_status(end) != "waiting",
                turns=end.turns_left if end else None,
            )
            return True

    async def _change_and_go_on(
        self,
        run: str,
        change: Callable[[Conversation], object],
        *,
        rests: bool,
        turns: int | None = None,
    ) -> None:
        if (active := self.active_runs.get(run)) or rests:
            await self._change(run, change)
            if active:
                active.answered = True
            return
        async with self._reserved_slot():
            await self._change(run, change)
            self._activate(await self._open(run), turns)

    async def _halt_if_waiting(self, run: str, *, paused: bool) -> None:
        log = await asyncio.to_thread(self._logs.read, run)
        if log.setup and log.questions and run_status(last_end(log.events)) == "waiting":
            await self._change(run, partial(halt, paused=paused))

    async def close(self) -> None:
        """Record every run as interrupted, and end every stream."""
        self.closing = True
        await asyncio.gather(*(active.stop() for active in list(self.active_runs.values())))
        for run in list(self._change_events):
            self._notify(run)
        while self._idle:
            await asyncio.to_thread(self._idle.popitem()[1].close)

    def _lock_of(self, run: str) -> asyncio.Lock:
        return self._locks.setdefault(run, asyncio.Lock())

    def _notify(self, run: str) -> None:
        if changed := self._change_events.pop(run, None):
            changed.set()

    @asynccontextmanager
    async def _reserved_slot(self) -> AsyncIterator[None]:
        """Hold a place for one more run while it is being loaded."""
        if self.closing:
            raise ApiError(503, "The server is stopping.")
        if len(self.active_runs) + self._reserved >= (most := self._settings.caps.runs):
            raise ApiError(429, f"{most} runs are going, which is the limit. Try again soon.")
        self._reserved += 1
        try:
            yield
        finally:
            self._reserved -= 1

    async def _active_here(self, run: str) -> ActiveRun | None:
        if run not in self.active_runs:
            await asyncio.to_thread(self._logs.read, run)
            await self._refuse_if_elsewhere(run)
        return self.active_runs.get(run)

    async def _refuse_if_elsewhere(self, run: str) -> None:
        if run not in self.active_runs and await asyncio.to_thread(self._logs.store.is_live, run):
            raise ApiError(409, "Another process is advancing this run. Steer it from there.")

    async def _unfinished(self, run: str) -> None:
        log = await asyncio.to_thread(self._logs.read, run)
        if run_status(last_end(log.events)) == "finished":
            raise ApiError(409, "The run has finished. Fork it to take it another way.")
        await self._refuse_if_elsewhere(run)

    async def _change(self, run: str, change: Callable[[Conversation], object]) -> None:
        active = self.active_runs.get(run)
        talk = active.talk if active else await self._open(run)
        try:
            await asyncio.to_thread(change, talk)
        finally:
            self._notify(run)
            if not active:
                await self._keep_idle(talk)

    async def _open(self, run: str, changes: Onward | None = None) -> Conversation:
        kept, store = self._idle.pop(run, None), self._logs.store
        model, limits = (changes.model, changes.limits) if changes else (None, None)
        accept = bool(changes and changes.accept_changes)

        def current() -> Conversation:
            if kept and not (model or limits or accept) and len(kept.events) == store.length(run):
                # One that has lost its files is opened afresh, which may find them.
                with suppress(FilesChangedError):
                    kept.check_files()
                    return kept
            if kept:
                kept.close()
            # Only a whole id has a log, where `open` would also take a prefix.
            self._logs.read(run)
            talk = Conversation.open(
                run, store=self._settings.store, model=model, limits=limits, accept_changes=accept
            )
            talk.check_files()
            return talk

        return await asyncio.to_thread(current)

    async def _keep_idle(self, talk: Conversation) -> None:
        self._idle[talk.run_id] = talk
        if len(self._idle) > MOST_IDLE:
            await asyncio.to_thread(self._idle.popitem(last=False)[1].close)

    def _activate(self, talk: Conversation, turns: int | None) -> ActiveRun:
        if self.closing:
            raise ApiError(503, "The server is stopping.")
        run = talk.run_id
        active = self.active_runs[run] = ActiveRun(talk, lambda: self._notify(run))
        self._faults.pop(run, None)
        self._tasks.add(task := asyncio.create_task(self._advance(active, turns)))
        task.add_done_callback(self._tasks.discard)
        self._notify(run)
        return active

    async def _advance(self, active: ActiveRun, turns: int | None) -> None:
        run = active.talk.run_id
        try:
            while self.active_runs.get(run) is active:
                await active.advance(turns)
                # Under the requests' lock, so that no answer falls between the two.
                async with self._lock_of(run):
                    if not active.should_go_on:
                        await self._deactivate(active)
                turns = active.end.turns_left if active.end else None
        finally:
            active.begun.set()
            active.over.set()
            self._notify(run)

    async def _deactivate(self, active: ActiveRun) -> None:
        talk, error = active.talk, active.error
        if error:
            reason = redact(str(error)) if isinstance(error, FolkmootError) else describe(error)
            _log.warning("Run %s cannot go on: %s", talk.run_id, reason)
            self._faults[talk.run_id] = len(talk.events), reason
            if len(self._faults) > _MOST_FAULTS:
                self._faults.popitem(last=False)
        elif active.halted and not self.closing:
            # It may have come to a person's turn just before the owner's order.
            with suppress(FolkmootError):
                await asyncio.to_thread(halt, talk, paused=active.pausing)
        del self.active_runs[talk.run_id]
        if active.end and active.end.status not in ("finished", "failed") and not error:
            await self._keep_idle(talk)
        else:
            await asyncio.to_thread(talk.close)


def add_message(said: Said, talk: Conversation) -> None:
    given = said.model_dump(include={"audience", "metadata", "key"})
    talk.add_message(said.content, said.speaker, **given, must_hear=True)
