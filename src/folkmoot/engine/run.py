"""One run: its log, its protocol's task, and the stretches for which a caller drives it."""

import asyncio
import logging
from collections import deque
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from folkmoot.conversation.revisions import Revisions
from folkmoot.core.errors import InputError, RunError, StoreError
from folkmoot.core.events import End, Event, Message, Note, Post, Question, Response, Start
from folkmoot.core.recollections import Archive
from folkmoot.core.secrets import redact
from folkmoot.core.store import Store
from folkmoot.core.tracebacks import describe
from folkmoot.engine.branch_state import Conclusion, Place, Stage
from folkmoot.engine.endings import OnOutage, unearned
from folkmoot.engine.floor import Floor
from folkmoot.engine.health import Health
from folkmoot.engine.inbox import Posts
from folkmoot.engine.personas import write_personas
from folkmoot.engine.results import Gap, Gaps, Outcome, outcome_of
from folkmoot.log.journal import Journal, Mismatch
from folkmoot.log.ledger import Ledger, Limits
from folkmoot.log.prompt_index import PromptIndex
from folkmoot.runtime.admission import crowd_on
from folkmoot.runtime.loop import current_loop, engine_loop
from folkmoot.runtime.pace import Pace, Suspension
from folkmoot.seats.agent_state import States
from folkmoot.seats.cast import Cast
from folkmoot.seats.long_term_memory import keep_the_rest
from folkmoot.seats.reply_cache import ReplyCache
from folkmoot.seats.toolsets import Equipment
from folkmoot.seats.translation import Interpreter
from folkmoot.store.checkpoints import Checkpoints
from folkmoot.store.workspaces import Workspaces

Procedure = Callable[[Floor], Awaitable[Any]]
_log = logging.getLogger("folkmoot")
_GRACE = 5.0
"""Seconds that an interrupted run gives outside work to end."""


@dataclass(frozen=True, slots=True)
class Plan:
    """Everything about a run that is settled before it starts."""

    cast: Cast
    protocol: Procedure
    limits: Limits
    on_outage: OnOutage
    store: Store | None
    cache: bool
    workspace: Workspaces
    archive: Callable[[], Archive]


class Run:
    """All of its methods are called on the engine's loop."""

    def __init__(
        self,
        plan: Plan,
        start: Start,
        recorded: Sequence[Event] = (),
        preface: Sequence[Event] = (),
        *,
        skipping: bool = False,
        replaying: bool = False,
    ) -> None:
        self.plan, self.cast, self.start = plan, plan.cast, start
        self.skipping = skipping
        """Whether recorded turns are passed over, rather than handed to the caller again."""
        self.replaying = replaying
        self.pace = Pace()
        self.journal = Journal(start.run, recorded, plan.store, self._on_store_failure)
        self.prompts = PromptIndex(self.journal.events)
        self.ledger = Ledger(plan.limits, recorded, plan.cast.model_of)
        self.health = Health(self)
        self.gaps = Gaps(self.journal.events, plan.cast.names)
        self.cache = ReplyCache(plan.store, start.run) if plan.cache and plan.store else None
        self.slots = asyncio.Semaphore(plan.limits.concurrency)
        self.root = Place(Stage(self._publish))
        self.posts = Posts(self.journal, self.root.stage, matching=not skipping)
        self.messages: list[Message] = []
        self.unread: deque[Message] = deque()
        """Messages that `step` has yet to hand out."""
        self.equipment = Equipment(self)
        self.checkpoints = Checkpoints(self)
        self.interpreter = Interpreter(self) if plan.cast.multilingual else None
        self.effects: dict[str, asyncio.Task[Suspension | None]] = {}
        """Outside work that is running, by key."""
        self.shelved: dict[str, int] = {}
        """How far into the transcript each seat's long-term memory reaches."""
        self.measured: set[str] = set()
        self.personas: dict[str, str] = {}
        self.states = States(recorded)
        self.stragglers: dict[str, tuple[asyncio.Task[Any], dict[str, Any] | None]] = {}
        """Plain replies that an interrupt could not stop, with the state from before each."""
        self.copies: dict[str, dict[str, Message]] = {}
        """The messages that each Python agent has been handed, by key."""
        revision = getattr(plan.protocol, "revision", 1)
        self.revisions = Revisions(self, revision) if revision > start.revision else None
        self.home: asyncio.AbstractEventLoop | None = None
        self.streaming = self.stepping = False
        self.end = recorded[-1] if skipping and isinstance(recorded[-1], End) else None
        self.preface = list(preface)
        """Written before anything else that is new."""
        self._said = sum(isinstance(event, Message) and event.op != "post" for event in recorded)
        self._endings = [] if skipping else [e for e in recorded if isinstance(e, End)]
        self._warned = {event.text for event in recorded if isinstance(event, Note)}
        self._task: asyncio.Task[None] | None = None
        self._error: BaseException | None = None
        self._claims = 0
        self._closed = False

    @property
    def begun(self) -> bool:
        return self._task is not None

    @property
    def today(self) -> date:
        """The day that the run began, so that a resume or a replay sends the same prompts."""
        start = self.start
        return date.fromisoformat(start.date) if start.date else date.fromtimestamp(start.time)

    def said(self) -> list[Message]:
        """The stored messages that the caller has come to. Safe to call from any thread."""
        if self.skipping and not self.begun:
            return [event for event in self.journal.events if isinstance(event, Message)]
        if current_loop() is engine_loop():
            self.journal.flush()
        stored = self.journal.stored
        return [message for message in self.messages.copy() if message.seq <= stored]

    @property
    def finished(self) -> bool:
        return self._task is not None and self._task.done() and self._error is None

    async def drive(self, turns: int | None, *, spent: Suspension | None) -> None:
        """Go on until the run is quiet. `spent` is the ending for when the turns are used up."""
        if self._closed:
            raise RunError(
                "This conversation was closed. Open the run again, or reset(), to go on."
            )
        with self._claimed(), crowd_on(asyncio.get_running_loop()).holding(len(self.cast.names)):
            self._begin(turns)
            self.ledger.run_clock(True)
            deadline = self._set_deadline()
            try:
                await self.pace.quiet.wait()
            except asyncio.CancelledError:
                self.interrupt()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self.pace.quiet.wait(), _GRACE)
                raise
            finally:
                if deadline:
                    deadline.cancel()
                self.ledger.run_clock(False)
                self._conclude(spent)
        if isinstance(self._error, Mismatch) and not self.replaying:
            raise self._error.as_error(self.start.run)
        if isinstance(self._error, SystemExit | KeyboardInterrupt):
            # Raised again here, it would stop the loop that every conversation shares.
            raise RunError(f"The protocol raised {describe(self._error)}") from self._error
        if self._error:
            raise self._error

    def interrupt(self) -> None:
        self.pace.abort(Suspension("interrupted", "Interrupted."))

    def abandon(self) -> None:
        """Free the parked protocol. The log stays as it is."""
        self._closed = not self.finished
        self.interrupt()
        if self._task:
            self._task.cancel()

    def post(self, post: Post) -> None:
        post = replace(post, live=self._claims > 0)
        with self._claimed():
            self.posts.add(post, self.root.begun, rerun=asyncio.current_task() is self._task)
            if self.finished:
                self.posts.deliver(float("inf"))
                _log.warning("Run %s has finished, so no seat hears this message.", self.start.run)
            elif not self.root.busy:
                self.posts.deliver(self.root.begun + 1, matched_only=True)
            self._require_stored()

    def respond(self, question: Question, text: str) -> None:
        with self._claimed():
            asked = {name: getattr(question, name) for name in ("key", "op", "seat", "step")}
            self.journal.add(Response(**asked, audience=question.audience, text=text))
            self._require_stored()

    def set_limits(self, limits: Limits) -> None:
        self.ledger.limits = limits
        self.slots = asyncio.Semaphore(limits.concurrency)

    def go_live(self) -> None:
        """Raises Suspension unless new work may start. Nothing is paid for that cannot be kept."""
        if self.replaying:
            raise Suspension("limit", "The log ends here.")
        self.journal.flush()
        if self.pace.halted and (held := self.pace.suspension):
            raise Suspension(held.status, held.reason, held.cause)
        if (limit := self.ledger.limits.seconds) and self.ledger.seconds >= limit:
            raise self.ledger.out_of_time()

    def warn(self, text: str, gap: Gap | None = None) -> None:
        if text not in self._warned:
            self._warned.add(text)
            self.note(Note(text=text, warning=True, gap=gap))

    def note(self, note: Note) -> None:
        self.journal.add(note)
        if note.warning and not self.journal.listener:
            _log.warning("%s", note.text)

    def waits_out(self, cause: str) -> bool:
        """Whether a turn is given up, and not finished some other way, after such a failure."""
        return cause == "outage" and self.plan.on_outage == "stop"

    def role_of(self, seat: str) -> str:
        role = self.cast.agents[seat].role
        return role if isinstance(role, str) else self.personas.get(seat, "")

    def _begin(self, turns: int | None) -> None:
        self.gaps.open.clear()
        self.pace.resume(turns)
        if self._task and self._task.done():
            self.pace.quiet.set()
        elif self._task is None:
            self.pace.add_strands(1)
            self._task = self.pace.start_strand(self._conduct())

    async def _conduct(self) -> None:
        stage = self.root.stage
        try:
            self.posts.deliver(1)
            await crowd_on(asyncio.get_running_loop()).join()
            if self.revisions and not self.replaying and (end := self.revisions.ending):
                await self.revisions.restate(self.root)
                stage.result = Conclusion(end, end.reason, end.cause)
            else:
                await self._follow_protocol()
            if self.root.begun < self.journal.last_operation:
                raise Mismatch("the protocol now ends sooner than its log does")
            self.posts.deliver(float("inf"))
        except asyncio.CancelledError:
            self._error = RunError("The protocol was cancelled.")
            raise
        except BaseException as error:
            self._error = error
            self.pace.abort(_failure(error))
        finally:
            self.pace.quiet.set()

    async def _follow_protocol(self) -> None:
        floor, stage = Floor(self, self.root), self.root.stage
        await write_personas(floor, self)
        if (value := await self.plan.protocol(floor)) is not None:
            stage.result = (stage.result or Conclusion())._replace(value=value)
        outcome_of(self._conclusion.value, self.messages)
        if self.revisions:
            await self.revisions.close(self.root)

    def _publish(self, event: Event) -> None:
        new = not event.seq
        if new:
            self.journal.add(event)
        elif not self.skipping:
            self.journal.announce(event)
        if isinstance(event, Message):
            self.messages.append(event)
            if event.origin != "outside":
                self._said -= 1
                if self.stepping and (new or not self.skipping):
                    self.unread.append(event)
                    self.pace.wanted = False

    def _conclude(self, spent: Suspension | None) -> None:
        if isinstance(self._error, Mismatch):
            return
        try:
            if self.journal.flush() and not self.replaying:
                keep_the_rest(self)
        except StoreError as error:
            self.warn(f"Long-term memories were not saved. {error}")
        if not (stop := self._stop(spent)):
            self.end = None
            return
        self.end = end = self._ending(stop)
        last = self.journal.events[-1]
        # A program that is run again passes its earlier endings on the way, and adds none.
        behind = self._said > 0 or self.root.begun < self.journal.last_operation
        if stop is spent and (earlier := [e for e in self._endings if _same_ending(e, end)]):
            self._endings.remove(earlier[0])
            behind = True
        if isinstance(last, End) and _same_ending(last, end):
            self.journal.announce(last)
        elif behind and self.end.status != "failed":
            self.journal.announce(self.end)
        else:
            self.journal.add(self.end)
        if not self.journal.settle() and (fault := self.pace.suspension):
            self.end = self._ending(fault)
            self.journal.announce(self.end, regardless=True)

    @property
    def _conclusion(self) -> Conclusion:
        return self.root.stage.result or Conclusion()

    def _stop(self, spent: Suspension | None) -> Suspension | None:
        """Why the run is quiet. None between two steps."""
        value, reason, cause = self._conclusion
        used_up = self.pace.allowance < 1 and not self.unread
        stop = self.pace.suspension or (spent if used_up else None)
        if self._error:
            return _failure(self._error)
        if self.finished:
            stop = Suspension("finished", reason or "The protocol came to its end.", cause)
        last = self.journal.events[-1]
        # What the log already calls finished is not judged again.
        settled = isinstance(last, End) and last.status == "finished"
        if stop and stop.status == "finished" and not settled:
            return unearned(value, self.journal.events) or stop
        return stop

    def _ending(self, stop: Suspension) -> End:
        outcome = Outcome()
        # Whatever a failed run has so far must not pass for its result.
        if stop.status != "failed":
            with suppress(InputError):
                outcome = outcome_of(self._conclusion.value, self.messages)
        return End(
            status=stop.status,
            reason=stop.reason,
            cause=stop.cause,
            result=outcome.result,
            author=outcome.author,
            gaps=self.gaps.listed(outcome.gaps),
            usage=self.ledger.usage,
            seconds=round(self.ledger.seconds, 3),
        )

    def _set_deadline(self) -> asyncio.TimerHandle | None:
        """Past the time limit no call starts. Those in flight get a tenth more, being paid for."""
        if not (limit := self.ledger.limits.seconds) or self.replaying:
            return None
        wait = max(limit - self.ledger.seconds, 0) + max(limit / 10, 1)
        return asyncio.get_running_loop().call_later(
            wait, lambda: self.pace.abort(self.ledger.out_of_time())
        )

    @contextmanager
    def _claimed(self) -> Iterator[None]:
        store = self.plan.store
        if store and not self._claims:
            store.claim(self.start.run, self.journal.stored)
        self._claims += 1
        try:
            while self.preface:
                self.journal.add(self.preface.pop(0))
            yield
        finally:
            self._claims -= 1
            if store and not self._claims:
                self.journal.settle()
                # Were this to fail, the claim would still end with the process.
                with suppress(StoreError):
                    store.release(self.start.run)

    def _require_stored(self) -> None:
        if not self.journal.flush() and self.pace.suspension:
            raise StoreError(self.pace.suspension.reason)

    def _on_store_failure(self, error: StoreError) -> None:
        self.pace.suspension = None
        self.pace.abort(Suspension("failed", str(error), "store"))


def _failure(error: BaseException) -> Suspension:
    reason = str(error) if isinstance(error, RunError) else f"The protocol raised {describe(error)}"
    return Suspension("failed", redact(reason), "protocol")


def _same_ending(then: End, now: End) -> bool:
    """Never by its wording, which an upgrade may change. A failure with other words is news."""
    if then.status == now.status == "finished":
        return True
    alike = (then.status, then.cause) == (now.status, now.cause)
    return alike and (now.status != "failed" or then.reason == now.reason)
