"""The task in which a protocol runs, and the `end` that is written whenever it stops."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from folkmoot.core.errors import InputError, RunError, StoreError
from folkmoot.core.events import End, Message, Note
from folkmoot.core.secrets import redact
from folkmoot.core.suspension import Mismatch, Suspension
from folkmoot.core.tracebacks import describe
from folkmoot.engine.branch_state import Conclusion
from folkmoot.engine.endings import unearned
from folkmoot.engine.floor import Floor
from folkmoot.engine.personas import write_personas
from folkmoot.engine.results import RunResult, result_of
from folkmoot.engine.run import Mode, Run
from folkmoot.log.queries import SEND
from folkmoot.runtime.admission import admission
from folkmoot.seats.long_term_memory import save_memories

Procedure = Callable[[Floor], Awaitable[Any]]


class ProtocolTask:
    """Runs the protocol once. Between its caller's requests it stays parked inside a Floor call."""

    def __init__(self, run: Run, protocol: Procedure) -> None:
        self.task: asyncio.Task[None] | None = None
        self._run, self._protocol = run, protocol
        self._error: BaseException | None = None
        self.returned = False
        """Whether the protocol has come to its end. Only follow-ups come after that."""
        self._followed_up = False
        events, again = run.journal.events, run.mode is Mode.PROGRAM
        self.end = events[-1] if not again and isinstance(events[-1], End) else None
        """Where the run stands, or None between two steps."""
        self._earlier_ends = [event for event in events if isinstance(event, End) and again]
        said = (e.seq for e in reversed(events) if isinstance(e, Message) and e.op != "post")
        self._last_recorded = next(said, 0)

    @property
    def finished(self) -> bool:
        return self.task is not None and self.task.done() and self._error is None

    @property
    def value(self) -> Any:
        """The result as the protocol gave it, where that is more than its JSON."""
        given, result = self._conclusion.value, self.end and self.end.result
        if result is None or given is None or isinstance(given, End):
            return result
        if isinstance(given, Message):
            return result if given.data is None else given.value
        return given

    def wake(self, turns: int | None) -> None:
        """Let the protocol take up to so many turns, starting it if need be."""
        pace = self._run.pace
        self._run.gaps.open.clear()
        pace.resume(turns)
        if self.task is None or (self.finished and self._run.inbox.unanswered):
            pace.add_strands(0 if self.task else 1)
            self.task = pace.start_strand(self._conduct())
        elif self.task.done():
            pace.quiet.set()

    async def conclude(self, spent: Suspension | None) -> None:
        """Record why the run is quiet. `spent` is the ending, if its turns are used up."""
        run, journal = self._run, self._run.journal
        if isinstance(self._error, Mismatch):
            return
        try:
            if journal.flush() and not run.offline:
                save_memories(run.services)
        except StoreError as error:
            journal.warn(f"Long-term memories were not saved. {error}")
        if not (stop := self._stop(spent)):
            self.end = None
            return
        self.end = end = self._ending(stop)
        if stop.status == "waiting" and spent and spent.cause == "max_turns":
            self.end = end = replace(end, turns_left=int(run.pace.allowance))
        # A program that is run again passes its earlier endings on the way, and adds none.
        behind = self._is_behind()
        if stop is spent and (earlier := [e for e in self._earlier_ends if _same_ending(e, end)]):
            self._earlier_ends.remove(earlier[0])
            behind = True
        if isinstance(last := journal.events[-1], End) and _same_ending(last, end):
            journal.announce(last)
        elif behind and end.status != "failed":
            journal.announce(end)
        else:
            journal.add(end)
        try:
            # Runs that end together share one transaction, and one wait for the disk.
            await asyncio.sleep(0)
        finally:
            if not journal.settle() and (fault := run.pace.suspension):
                self.end = self._ending(fault)
                journal.announce(self.end, regardless=True)

    def raise_any_error(self) -> None:
        if isinstance(self._error, Mismatch) and not self._run.offline:
            raise self._error.as_error(self._run.start.run)
        if isinstance(self._error, SystemExit | KeyboardInterrupt):
            # Raised again here, it would stop the loop that every conversation shares.
            raise RunError(f"The protocol raised {describe(self._error)}") from self._error
        if self._error:
            raise self._error

    async def _conduct(self) -> None:
        run, root = self._run, self._run.root
        try:
            if not self.returned:
                await self._hold()
                self.returned = True
            whole = run.inbox.deliver_to_finished()
            while run.inbox.unheard and not unearned(self._conclusion.value, run.journal.events):
                await self._reply_late()
                whole = run.inbox.deliver_to_finished()
            while run.inbox.unanswered and self._stands():
                await self._follow_up()
                whole = run.inbox.deliver_to_finished()
            if whole and root.begun < run.journal.last_operation:
                raise Mismatch("the protocol now ends sooner than its log does")
            if whole:
                run.inbox.deliver(math.inf)
        except asyncio.CancelledError:
            self._error = RunError("The protocol was cancelled.")
            raise
        except BaseException as error:
            self._error = error
            run.pace.abort(_failure(error))
        finally:
            run.pace.quiet.set()

    async def _hold(self) -> None:
        run, root = self._run, self._run.root
        run.inbox.deliver(1)
        await admission()
        if not await run.matcher.restate(root):
            floor = Floor(run, root)
            await write_personas(floor, run)
            if (value := await self._protocol(floor)) is not None:
                root.conclusion = self._conclusion._replace(value=value)
            result_of(self._conclusion.value, run.messages)
            await run.matcher.close(root)

    def _stands(self) -> bool:
        """Whether the protocol has earned its finish. If so, that is put on the record."""
        journal = self._run.journal
        if any(isinstance(event, End) and event.status == "finished" for event in journal.events):
            return True
        if unearned(self._conclusion.value, journal.events):
            return False
        journal.add(self._ending(self._finish))
        # A log that ended there, after a crash, would have nothing left to resume.
        journal.add(Note(op=SEND, text="A follow-up is still to be answered."))
        return True

    async def _reply_late(self) -> None:
        """Have the seats answer a message that came after their last turns. The result stays."""
        run, value = self._run, self._conclusion.value
        if value is None:
            value = next((said for said in reversed(run.messages) if said.origin == "seat"), "")
        run.root.conclusion = self._conclusion._replace(value=value)
        result = result_of(value, run.messages).value
        await run.plan.follow_up(Floor(run, run.root), result, run.inbox.unheard.pop())

    async def _follow_up(self) -> None:
        run = self._run
        earlier = None if self._followed_up else result_of(self._conclusion.value, run.messages)
        self._followed_up, question = True, run.inbox.take_question()
        run.root.conclusion = Conclusion("")
        answer = await run.plan.follow_up(Floor(run, run.root), earlier and earlier.value, question)
        run.root.conclusion = Conclusion(answer, "The follow-up was answered.", "follow_up")

    @property
    def _finish(self) -> Suspension:
        _, reason, cause = self._conclusion
        return Suspension("finished", reason or "The protocol came to its end.", cause)

    @property
    def _conclusion(self) -> Conclusion:
        return self._run.root.conclusion or Conclusion()

    def _is_behind(self) -> bool:
        """Whether the log reaches further than the protocol has come."""
        run = self._run
        reached = next((said.seq for said in reversed(run.messages) if said.op != "post"), 0)
        return reached < self._last_recorded or run.root.begun < run.journal.last_operation

    def _stop(self, spent: Suspension | None) -> Suspension | None:
        if self._error:
            return _failure(self._error)
        pace, events = self._run.pace, self._run.journal.events
        stop = pace.suspension or (spent if pace.allowance < 1 else None)
        if self.finished:
            stop = self._finish
        # What the log already calls finished is not judged again.
        settled = isinstance(last := events[-1], End) and last.status == "finished"
        if stop and stop.status == "finished" and not settled:
            return unearned(self._conclusion.value, events) or stop
        return stop

    def _ending(self, stop: Suspension) -> End:
        run, result = self._run, RunResult()
        # Whatever a failed run has so far must not pass for its result.
        if stop.status != "failed":
            with suppress(InputError):
                result = result_of(self._conclusion.value, run.messages)
        return End(
            status=stop.status,
            reason=stop.reason,
            cause=stop.cause,
            result=result.value,
            author=result.author,
            gaps=run.gaps.listed(result.gaps),
            usage=run.ledger.usage,
            seconds=round(run.ledger.seconds, 3),
        )


def _failure(error: BaseException) -> Suspension:
    reason = str(error) if isinstance(error, RunError) else f"The protocol raised {describe(error)}"
    return Suspension("failed", redact(reason), "protocol")


def _same_ending(then: End, now: End) -> bool:
    """Never by its wording, which an upgrade may change. A failure with other words is news."""
    if then.status == now.status == "finished":
        return True
    alike = (then.status, then.cause, then.turns_left) == (now.status, now.cause, now.turns_left)
    return alike and (now.status != "failed" or then.reason == now.reason)
