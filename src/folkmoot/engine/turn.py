"""One seat's turn, whether a model, a program or a person takes it, or the log already has it."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from folkmoot.core.codec import as_json, valid_text
from folkmoot.core.events import (
    Answer,
    Call,
    Cut,
    Message,
    Pass,
    Question,
    Reopen,
    Response,
    Speaking,
)
from folkmoot.engine.agent import is_model
from folkmoot.engine.answers import TYPED_ATTEMPTS, NoAnswer, checked, from_model, interpret
from folkmoot.engine.caller import Caller
from folkmoot.engine.draft import Draft
from folkmoot.engine.journal import Mismatch
from folkmoot.engine.pace import Suspension
from folkmoot.engine.program import Program
from folkmoot.engine.stage import Ask, Stage
from folkmoot.engine.thread import Thread

if TYPE_CHECKING:
    from folkmoot.engine.run import Run


class SeatTurn:
    """An attempt changes only the turn's own draft, so a suspended one can be made again."""

    draft: Draft

    def __init__(self, run: "Run", stage: Stage, key: str, ask: Ask) -> None:
        self.run, self.stage, self.key, self.ask = run, stage, key, ask
        self.agent = run.cast.agents[ask.seat]
        self.verbatim = ask.verbatim or self.agent.verbatim
        self.stamp: dict[str, Any] = {
            "key": key,
            "op": ask.op,
            "seat": ask.seat,
            "audience": (ask.seat,),
        }
        """The fields of every private event of this turn."""
        self.outcome: Message | Pass | None = None
        self.unreachable = False
        self.state_before: dict[str, Any] | None = None
        self._learnt: int | None = None
        self.recorded = self._recorded()

    @property
    def window(self) -> int | None:
        """The window that refusals have taught."""
        if self._learnt or not self.stage.windows:
            return self._learnt
        return self.stage.windows.get(id(self.run.cast.model_of(self.ask.seat)))

    @property
    def failed(self) -> bool:
        """Whether it has just passed for a fault, as opposed to by choice or by bad form."""
        passed = self.outcome if isinstance(self.outcome, Pass) else None
        fresh = passed is not None and not passed.seq and passed.cause != "unreadable"
        return fresh and not self.agent.human

    def restore(self) -> None:
        """Take the outcome from the log, and leave the seat as the turn left it."""
        self._begin()
        for event in self.run.journal.at(self.key):
            if isinstance(event, Cut):
                self.apply(event, self.draft)
            elif isinstance(event, Call):
                self.calibrate(event)
            elif isinstance(event, Response):
                self._restore_state(event)
        self.outcome = self.recorded

    async def take(self) -> None:
        """Find the outcome, unless the run is suspended first."""
        self._begin()
        try:
            async with self.run.slots:
                self.outcome = await self._answer()
        except NoAnswer as failure:
            self.unreachable = failure.unreachable
            reason = valid_text(str(failure))
            self.outcome = Pass(
                **self.stamp, cause=failure.cause, reason=reason, prose=failure.prose
            )
        except Suspension as suspension:
            self.run.pace.suspend(suspension)
        finally:
            if not self.outcome and not self.run.journal.find(self.key, Response):
                self._undo_state()

    async def verify(self) -> None:
        """For a replay: make a model's prompts again, and compare them with the log's."""
        if is_model(self.agent):
            self._begin()
            try:
                await from_model(self, Caller(self), self.draft)
            except NoAnswer:
                pass
            except Suspension:
                if self.recorded:
                    raise Mismatch(
                        f"{self.ask.seat} would now make a call that it did not"
                    ) from None
        self.restore()

    def reopen(self) -> None:
        """Give up this outcome, so that a resume asks again."""
        self.run.journal.add(Reopen(key=self.key, op=self.ask.op))
        self.outcome = None
        self._undo_state()

    def publish(self) -> None:
        outcome = self.outcome
        if isinstance(outcome, Message) and self.ask.remember:
            self.stage.publish(outcome)
        elif isinstance(outcome, Message) and not outcome.seq:
            answer = Answer(
                **self.stamp,
                content=outcome.content,
                metadata=outcome.metadata,
                data=outcome.data,
                flags=outcome.flags,
            )
            self.outcome = _as_message(self.run.journal.add(answer))
        elif isinstance(outcome, Pass) and not outcome.seq:
            self.run.journal.add(outcome)

    def settle(self) -> None:
        """Let the others hear it. Called once the whole round has answered."""
        thread, ask = self.draft.thread, self.ask
        if isinstance(self.outcome, Message) and ask.remember:
            self.stage.transcript.add(self.outcome, ask.cue)
            thread.exchange(self.draft.tail(), self.outcome)
            thread.told = ask.audience
        if not ask.fresh:
            self.stage.threads[ask.seat] = thread
        if self._learnt:
            self.stage.windows[id(self.run.cast.model_of(ask.seat))] = self._learnt

    def opening(self) -> Thread:
        """A thread with nothing in it but the system turn."""
        ask = self.ask
        company = (ask.seat,) if ask.fresh else ask.audience if ask.remember else None
        system = self.run.cast.system(ask.seat, self.run.role_of(ask.seat), company)
        return Thread.opening(ask.seat, system, company)

    def apply(self, cut: Cut, draft: Draft) -> None:
        # A resume may have changed the model, and the new one's window is not yet known.
        if cut.window and cut.model == self.run.cast.model_of(self.ask.seat).name:
            self._learnt = cut.window
        draft.apply(cut)
        if not cut.aside:
            self.draft.room = draft.room

    def calibrate(self, call: Call) -> None:
        thread = self.draft.thread
        thread.gauge = thread.gauge.after(call.estimate, call.size)

    def _begin(self) -> None:
        ask, transcript = self.ask, self.stage.transcript
        kept = None if ask.fresh else self.stage.threads.get(ask.seat)
        thread = kept.copy() if kept else self.opening()
        if not ask.fresh:
            thread.read(transcript.view(ask.seat, thread.position))
            thread.position = len(transcript.entries)
        self.draft = Draft(self.run.cast, ask, thread)
        self._learnt = None

    async def _answer(self) -> Message:
        if self.agent.human:
            return self._from_person()
        if self.run.journal.listener:
            self.run.journal.announce(Speaking(**self.stamp, purpose=self.ask.purpose))
        if is_model(self.agent):
            return await from_model(self, Caller(self), self.draft)
        if response := self.run.journal.find(self.key, Response):
            self._restore_state(response)
        else:
            response = await Program(self).respond()
            self.run.state_seq[self.ask.seat] = response.seq
        return self._read(response)

    def _from_person(self) -> Message:
        journal, ask, step = self.run.journal, self.ask, 0
        parts = [*ask.exhibits, ask.cue]
        while response := journal.find(self.key, Response, step):
            try:
                if not response.text.strip():
                    raise NoAnswer("empty", "They chose to pass.")
                return self._read(response)
            except NoAnswer as failure:
                step += 1
                if failure.cause != "unreadable" or step == TYPED_ATTEMPTS:
                    raise
                parts = [str(failure), ask.cue]
        if not journal.find(self.key, Question, step):
            self.run.go_live()
            schema = ask.shape.schema if ask.shape else None
            journal.add(Question(**self.stamp, step=step, cue="\n\n".join(parts), schema=schema))
        raise Suspension("waiting", f"Waiting for {ask.seat} to answer.")

    def _read(self, response: Response) -> Message:
        flags = ("truncated",) * response.truncated
        message = interpret(self, self.ask, response.text, response.metadata, *flags)
        return checked(self.ask, message)[0]

    def _restore_state(self, response: Response) -> None:
        # Branches are replayed in any order, and the latest state must win.
        if response.state is not None and response.seq > self.run.state_seq.get(self.ask.seat, 0):
            self.run.state_seq[self.ask.seat] = response.seq
            self.agent.state = as_json(response.state)

    def _undo_state(self) -> None:
        if self.state_before is not None and self.state_before != self.agent.state:
            self.agent.state = self.state_before
        self.state_before = None

    def _recorded(self) -> Message | Pass | None:
        outcome = None
        for event in self.run.journal.at(self.key):
            seat = event.speaker if isinstance(event, Message) else getattr(event, "seat", None)
            if seat not in (None, self.ask.seat):
                raise Mismatch(
                    f"at step {self.key} the log has {seat}, and now it is {self.ask.seat}"
                )
            if isinstance(event, Message | Pass | Answer):
                outcome = _as_message(event) if isinstance(event, Answer) else event
        return outcome


def _as_message(answer: Answer) -> Message:
    said = Message(speaker=answer.seat, content=answer.content, audience=answer.audience)
    carried = ("run", "seq", "time", "key", "op", "metadata", "data", "flags")
    return replace(said, **{name: getattr(answer, name) for name in carried})
