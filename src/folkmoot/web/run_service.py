"""Starts, steers and stops runs. The store is the truth, and all of this can be lost."""

import asyncio
import logging
from collections import OrderedDict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from weakref import WeakValueDictionary

from folkmoot.conversation import Conversation
from folkmoot.core.errors import FilesChangedError, FolkmootError
from folkmoot.core.events import Question
from folkmoot.core.secrets import redact
from folkmoot.core.tracebacks import describe
from folkmoot.report.view import last_end
from folkmoot.web.active_run import Sitting
from folkmoot.web.errors import Refusal
from folkmoot.web.logs import Log, Logs
from folkmoot.web.schemas import Onward, Summary
from folkmoot.web.settings import Settings
from folkmoot.web.visibility import Sight, standing

MOST_IDLE = 8
"""Resting runs that stay open, so that a step need not rerun the whole protocol."""
_MOST_FAULTS = 256
_log = logging.getLogger("folkmoot")


class Usher:
    def __init__(self, settings: Settings, logs: Logs) -> None:
        self._settings, self._logs = settings, logs
        self.sittings: dict[str, Sitting] = {}
        self.closing = False
        self._idle: OrderedDict[str, Conversation] = OrderedDict()
        self._faults: OrderedDict[str, tuple[int, str]] = OrderedDict()
        """Why a run could not go on from this length, where its log does not say."""
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._bells: WeakValueDictionary[str, asyncio.Event] = WeakValueDictionary()
        self._tasks: set[asyncio.Task[None]] = set()
        self._promised = 0

    def bell(self, run: str) -> asyncio.Event:
        """Set at the next change that this server makes to the run."""
        return self._bells.setdefault(run, asyncio.Event())

    def sight(self, run: str, seat: str | None, *, player: bool) -> Sight:
        """Blocks."""
        return Sight(self._logs.read(run), seat, player=player)

    async def look(
        self, run: str, seat: str | None = None, *, player: bool = False
    ) -> tuple[Sight, Summary]:
        here = run in self.sittings or run in self._locks

        def read() -> tuple[Sight, Summary]:
            # Asked both before and after, or a run that is just ending or starting would look cut.
            live = self._logs.store.is_live(run)
            sight = self.sight(run, seat, player=player)
            ours = here or run in self.sittings or run in self._locks
            elsewhere = not ours and (live or self._logs.store.is_live(run))
            length, fault = self._faults.get(run, (0, ""))
            return sight, sight.summary(
                running=sitting or elsewhere or run in self.sittings,
                elsewhere=elsewhere,
                fault=fault if length == len(sight.log.events) else "",
            )

        sitting = run in self.sittings
        return await asyncio.to_thread(read)

    async def start(
        self, make: Callable[[], Conversation], turns: int | None, *, tokens: bool = True
    ) -> Sitting:
        """Returns once the run is in the store."""
        async with self._room():
            sitting = self._seat(await asyncio.to_thread(make), turns, tokens=tokens)
        if not await asyncio.to_thread(self._logs.store.length, sitting.talk.run_id):
            await sitting.begun.wait()
        if sitting.error:
            raise sitting.error
        return sitting

    async def resume(self, run: str, onward: Onward) -> None:
        async with self._turn(run):
            if run in self.sittings:
                raise Refusal(409, "The run is going. Pause it, and wait until it has paused.")
            await self._unfinished(run)
            async with self._room():
                self._seat(await self._open(run, onward), onward.max_turns)

    async def pause(self, run: str) -> None:
        async with self._turn(run):
            if sitting := await self._sitting(run):
                await sitting.pause()

    async def stop(self, run: str) -> None:
        async with self._turn(run):
            sitting = await self._sitting(run)
        if sitting:
            await sitting.stop()

    async def post(self, run: str, add: Callable[[Conversation], None]) -> None:
        async with self._turn(run):
            await self._unfinished(run)
            await self._change(run, add)

    async def answer(self, run: str, seat: str | None, number: int, text: str) -> bool:
        """Answer for anyone, or only for `seat`. False if the question has been answered."""
        try:
            return await self._answer(run, seat, number, text)
        except FilesChangedError:
            if seat is None:
                raise
            # Their names are not for a player to know.
            message = "The run's files have changed. Ask its owner to resume it."
            raise Refusal(409, message, FilesChangedError.code) from None

    async def _answer(self, run: str, seat: str | None, number: int, text: str) -> bool:
        async with self._turn(run):
            log = await asyncio.to_thread(self._logs.read, run)
            asked = log.events[number - 1] if 0 < number <= len(log.events) else None
            if not isinstance(asked, Question) or not (
                seat is None or seat in (asked.audience or ())
            ):
                raise Refusal(404, f"There is no question {number} for you to answer.")
            if asked not in log.questions:
                return False
            await self._unfinished(run)
            sitting = self.sittings.get(run)
            # A player's answer does not undo the owner's pause.
            if sitting or standing(last_end(log.events)) == "paused":
                await self._change(run, lambda talk: talk.answer(text, question=number))
                if sitting:
                    sitting.answered = True
                return True
            async with self._room():
                await self._change(run, lambda talk: talk.answer(text, question=number))
                self._seat(await self._open(run), None)
            return True

    async def close(self) -> None:
        """Record every run as interrupted, and end every stream."""
        self.closing = True
        await asyncio.gather(*(sitting.stop() for sitting in list(self.sittings.values())))
        for run in list(self._bells):
            self._ring(run)
        while self._idle:
            await asyncio.to_thread(self._idle.popitem()[1].close)

    def _turn(self, run: str) -> asyncio.Lock:
        return self._locks.setdefault(run, asyncio.Lock())

    def _ring(self, run: str) -> None:
        if bell := self._bells.pop(run, None):
            bell.set()

    @asynccontextmanager
    async def _room(self) -> AsyncIterator[None]:
        """Hold a place for one more run while it is being loaded."""
        if self.closing:
            raise Refusal(503, "The server is stopping.")
        if len(self.sittings) + self._promised >= (most := self._settings.caps.runs):
            raise Refusal(429, f"{most} runs are going, which is the limit. Try again soon.")
        self._promised += 1
        try:
            yield
        finally:
            self._promised -= 1

    async def _sitting(self, run: str) -> Sitting | None:
        if run not in self.sittings:
            await asyncio.to_thread(self._logs.read, run)
            await self._refuse_if_elsewhere(run)
        return self.sittings.get(run)

    async def _refuse_if_elsewhere(self, run: str) -> None:
        if run not in self.sittings and await asyncio.to_thread(self._logs.store.is_live, run):
            raise Refusal(409, "Another process is advancing this run. Steer it from there.")

    async def _unfinished(self, run: str) -> Log:
        log = await asyncio.to_thread(self._logs.read, run)
        if standing(last_end(log.events)) == "finished":
            raise Refusal(409, "The run has finished. Fork it to take it another way.")
        await self._refuse_if_elsewhere(run)
        return log

    async def _change(self, run: str, change: Callable[[Conversation], object]) -> None:
        sitting = self.sittings.get(run)
        talk = sitting.talk if sitting else await self._open(run)
        try:
            await asyncio.to_thread(change, talk)
        finally:
            self._ring(run)
            if not sitting:
                await self._rest(talk)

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
                run, store=store.path, model=model, limits=limits, accept_changes=accept
            )
            talk.check_files()
            return talk

        return await asyncio.to_thread(current)

    async def _rest(self, talk: Conversation) -> None:
        self._idle[talk.run_id] = talk
        if len(self._idle) > MOST_IDLE:
            await asyncio.to_thread(self._idle.popitem(last=False)[1].close)

    def _seat(self, talk: Conversation, turns: int | None, *, tokens: bool = True) -> Sitting:
        if self.closing:
            raise Refusal(503, "The server is stopping.")
        run = talk.run_id
        sitting = self.sittings[run] = Sitting(talk, lambda: self._ring(run))
        self._faults.pop(run, None)
        self._tasks.add(task := asyncio.create_task(self._conduct(sitting, turns, tokens)))
        task.add_done_callback(self._tasks.discard)
        self._ring(run)
        return sitting

    async def _conduct(self, sitting: Sitting, turns: int | None, tokens: bool) -> None:
        run = sitting.talk.run_id
        try:
            while run in self.sittings and self.sittings[run] is sitting:
                await sitting.stretch(turns, tokens=tokens)
                # In turn with the requests, so that no answer falls between the two.
                async with self._turn(run):
                    if not sitting.should_go_on:
                        await self._adjourn(sitting)
                turns = None
        finally:
            sitting.begun.set()
            sitting.over.set()
            self._ring(run)

    async def _adjourn(self, sitting: Sitting) -> None:
        talk, error = sitting.talk, sitting.error
        if error:
            reason = redact(str(error)) if isinstance(error, FolkmootError) else describe(error)
            _log.warning("Run %s cannot go on: %s", talk.run_id, reason)
            self._faults[talk.run_id] = len(talk.events), reason
            if len(self._faults) > _MOST_FAULTS:
                self._faults.popitem(last=False)
        del self.sittings[talk.run_id]
        if sitting.end and sitting.end.status not in ("finished", "failed") and not error:
            await self._rest(talk)
        else:
            await asyncio.to_thread(talk.close)
