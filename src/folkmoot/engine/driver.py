"""Moves a run on for its caller: by a step, by a stretch of turns, or as a stream."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

from folkmoot.core.errors import RunError, StoreError
from folkmoot.core.events import Event, Message, Post, Question, Response
from folkmoot.core.suspension import Suspension
from folkmoot.engine.protocol_task import Procedure, ProtocolTask
from folkmoot.engine.run import Mode, Run
from folkmoot.log.queries import LISTENING, SEND, has_finished, last_end
from folkmoot.runtime.loop import current_loop, engine_loop
from folkmoot.runtime.stream import Feed

Loop = asyncio.AbstractEventLoop | None
_SILENT_TURNS = 50
"""With three rounds more, the passes after which a step gives up waiting for a message."""
_GRACE = 5.0
"""Seconds that an interrupted run gives outside work to end."""
_inside: ContextVar[tuple["Driver", ...]] = ContextVar("folkmoot_inside", default=())


class Driver:
    """Holds the store's claim on a run while anything is added to it.

    Callers take turns, and a new one takes over from a stream whose reader has walked away.
    """

    def __init__(self, run: Run, protocol: Procedure) -> None:
        self.run, self.protocol = run, ProtocolTask(run, protocol)
        self.prepare: Callable[[], object] = lambda: None
        """Called before each caller's turn."""
        self.preface: list[Event] = []
        """Written before anything else that is new."""
        self.at_its_end = False
        """It is a fork from where the protocol asks nothing more of any seat."""
        self._unread: deque[Message] = deque()
        """Messages that `step` has yet to hand out."""
        self._turn = asyncio.Lock()
        self._stream: Feed | None = None
        self._told, self._claims, self._closed = run.journal.stored, 0, False

    @property
    def busy(self) -> bool:
        return self._turn.locked()

    def said(self) -> list[Message]:
        """The stored messages that the caller has come to. Safe to call from any thread."""
        run, journal = self.run, self.run.journal
        if run.mode is not Mode.PROGRAM and not self.protocol.task:
            return [event for event in journal.events if isinstance(event, Message)]
        if current_loop() is engine_loop():
            journal.flush()
        stored = journal.stored
        return [message for message in run.messages.copy() if message.seq <= stored]

    async def step(self, home: Loop) -> Message | None:
        run, unread = self.run, self._unread

        def take(message: Message) -> None:
            unread.append(message)
            run.pace.wanted = False

        async with self._driving(home):
            if not unread or unread[0].seq > run.journal.stored:
                run.on_speech = take
                turns = _SILENT_TURNS + 3 * len(run.cast.names)
                silence = Suspension("failed", f"Nothing was said in {turns:,} turns.", "seats")
                await self.drive(turns, silence)
            if unread and unread[0].seq <= run.journal.stored:
                return unread.popleft()
            if (end := self.protocol.end) and end.status == "failed":
                raise RunError(end.reason)
            return None

    async def stretch(
        self, home: Loop, turns: int | None, spent: Suspension, feed: Feed | None = None
    ) -> None:
        journal = self.run.journal
        async with self._driving(home):
            buffered = list(self._unread)
            self._unread.clear()
            if turns is not None:
                turns = max(0, turns - sum(message.origin == "seat" for message in buffered))
            if feed:
                self._stream = feed
                untold = (
                    event for event in journal.after(self._told) if event.seq <= journal.stored
                )
                for event in [*buffered, *untold]:
                    feed.put(event)

                async def brake() -> None:
                    journal.flush()
                    await feed.caught_up()

                self.run.pace.brake = brake
                journal.listener, journal.streaming = feed.put, feed.tokens
            await self.drive(turns, spent)

    async def drive(self, turns: int | None, spent: Suspension | None) -> None:
        """Go on until the run is quiet. `spent` is the ending for when the turns are used up."""
        if self._closed:
            raise RunError(
                "This conversation was closed. Open the run again, or reset(), to go on."
            )
        pace, ledger = self.run.pace, self.run.ledger
        with self.claimed():
            self.protocol.wake(turns)
            ledger.run_clock(True)
            deadline = self._set_deadline()
            try:
                await pace.quiet.wait()
            except asyncio.CancelledError:
                self._interrupt()
                with suppress(TimeoutError):
                    await asyncio.wait_for(pace.quiet.wait(), _GRACE)
                raise
            finally:
                if deadline:
                    deadline.cancel()
                ledger.run_clock(False)
                await self.protocol.conclude(None if self._unread else spent)
        self.protocol.raise_any_error()

    async def open_stream(
        self, work: Callable[[], Coroutine[Any, Any, object]], feed: Feed
    ) -> None:
        """`work` fills the feed, by way of `stretch`."""
        self.refuse_nesting()
        await self.close_stream()
        feed.work = asyncio.create_task(work())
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

    def post(self, post: Post) -> None:
        """Store a message or a change from outside, for the protocol's next operation."""
        run, post = self.run, replace(post, live=self.busy)
        post = replace(post, op=SEND) if self._is_follow_up(post) else post
        with self.claimed():
            run.inbox.add(post, run.root.begun, rerun=asyncio.current_task() is self.protocol.task)
            if not run.root.busy:
                run.inbox.deliver_matched()
            self._require_stored()

    def skip_to_the_end(self) -> None:
        """From now on the caller is not a program that is run again."""
        self.run.mode = Mode.RESUME
        self.run.inbox.stop_matching()

    def send(self, post: Post, *, stored: bool) -> None:
        """Store a message after all that the log holds, unless it is `stored` there already."""
        self.skip_to_the_end()
        if not stored:
            self.post(replace(post, op=SEND))
        elif not self.run.root.busy:
            self.run.inbox.deliver_matched()

    def respond(self, question: Question, text: str) -> None:
        with self.claimed():
            asked = {name: getattr(question, name) for name in ("key", "op", "seat", "step")}
            self.run.journal.add(Response(**asked, audience=question.audience, text=text))
            self._require_stored()

    def halt(self, stop: Suspension) -> None:
        """Record a stop of a run that waits for a person, so that their answer starts nothing."""
        end = last_end(self.run.journal.events)
        if end and end.status == "waiting" and end.cause not in LISTENING:
            why = {name: getattr(stop, name) for name in ("status", "reason", "cause")}
            with self.claimed():
                self.protocol.end = self.run.journal.add(replace(end, **why, turns_left=None))
                self._require_stored()

    async def stop(self) -> None:
        """Interrupt whoever is driving, and wait until they have stopped."""
        self.refuse_nesting()
        with suppress(Exception):
            await self.close_stream()
        if self.busy:
            self._interrupt()
            async with self._turn:
                pass

    def abandon(self) -> None:
        """Free the parked protocol. The log stays as it is."""
        self._closed = not self.protocol.finished
        self._interrupt()
        if self.protocol.task:
            self.protocol.task.cancel()

    def _is_follow_up(self, post: Post) -> bool:
        run = self.run
        at_rest = not post.live and (self.at_its_end or has_finished(run.journal.events))
        hearers = run.cast.names if post.to is None else post.to
        over = post.patch is None and (at_rest or self.protocol.returned)
        return over and not all(run.cast.agents[seat].human for seat in hearers)

    def _interrupt(self) -> None:
        self.run.pace.abort(Suspension("interrupted", "Interrupted."))

    def _set_deadline(self) -> asyncio.TimerHandle | None:
        """Past the time limit no call starts. Those in flight get a tenth more, being paid for."""
        ledger, pace = self.run.ledger, self.run.pace
        if not (limit := ledger.limits.seconds) or self.run.offline:
            return None
        wait = max(limit - ledger.seconds, 0) + max(limit / 10, 1)
        return asyncio.get_running_loop().call_later(wait, lambda: pace.abort(ledger.out_of_time()))

    def _require_stored(self) -> None:
        if not self.run.journal.flush() and self.run.pace.suspension:
            raise StoreError(self.run.pace.suspension.reason)

    def refuse_nesting(self) -> None:
        if self.busy and self in _inside.get():
            raise RunError("A conversation cannot be stepped, run or closed by its own seats.")

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Hold the store's claim. Raises RunBusyError if another has it, or has used it since."""
        store, journal = self.run.plan.store, self.run.journal
        if store and not self._claims:
            store.claim(journal.run, journal.stored)
        self._claims += 1
        try:
            while self.preface:
                journal.add(self.preface.pop(0))
            yield
        finally:
            self._claims -= 1
            if store and not self._claims:
                journal.settle()
                # Were this to fail, the claim would still end with the process.
                with suppress(StoreError):
                    store.release(journal.run)

    @asynccontextmanager
    async def _driving(self, home: Loop) -> AsyncIterator[None]:
        self.refuse_nesting()
        await self.close_stream()
        run = self.run
        async with self._turn:
            self.prepare()
            run.checkpoints.take_stock()
            run.pace.home = home
            outer = _inside.set((*_inside.get(), self))
            try:
                yield
                await run.checkpoints.ready()
            finally:
                _inside.reset(outer)
                run.journal.listener = run.pace.brake = run.on_speech = None
                run.journal.streaming, self._told = False, run.journal.stored
