"""One seat's turn, whether a model, a program or a person takes it, or the log already has it."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from folkmoot.core.codec import encode, valid_text
from folkmoot.core.events import (
    Answer,
    Call,
    Cut,
    Event,
    Message,
    Pass,
    Question,
    Record,
    Reopen,
    Response,
    Speaking,
    ToolResult,
    Toolset,
)
from folkmoot.core.model import Model
from folkmoot.engine.branch_state import Ask, Stage
from folkmoot.log.journal import Mismatch
from folkmoot.log.ledger import prompt_budget
from folkmoot.runtime.pace import Suspension
from folkmoot.seats.agent import is_model, settings_of
from folkmoot.seats.human_seat import from_person
from folkmoot.seats.long_term_memory import LongTerm
from folkmoot.seats.model_call import Caller
from folkmoot.seats.model_seat import NoAnswer, edited, from_model, interpret
from folkmoot.seats.prompt import Draft
from folkmoot.seats.python_seat import Program
from folkmoot.seats.reasoning import thinking_of
from folkmoot.seats.short_term_memory import ShortTerm
from folkmoot.seats.system_prompt import opening_thread
from folkmoot.seats.tool_prompts import lay_out
from folkmoot.seats.tool_runner import recorded_results
from folkmoot.seats.transcript import Entry
from folkmoot.text.reply_cleaning import without_reasoning
from folkmoot.text.schemas import Shape

if TYPE_CHECKING:
    from folkmoot.engine.run import Run


class SeatTurn:
    """An attempt changes only the turn's own draft, so a suspended one can be made again."""

    draft: Draft

    def __init__(self, run: "Run", stage: Stage, key: str, ask: Ask) -> None:
        self.run, self.stage, self.key, self.ask = run, stage, key, ask
        self.agent, self.words = run.cast.agents[ask.seat], run.cast.wording_of(ask.seat)
        self.verbatim = ask.verbatim or self.agent.verbatim
        seat = ask.seat
        self.stamp: dict[str, Any] = {"key": key, "op": ask.op, "seat": seat, "audience": (seat,)}
        """The fields of every private event of this turn."""
        self.outcome: Message | Pass | None = None
        self.unreachable = False
        self.undo: tuple[dict[str, Any], int] | None = None
        """A Python agent's state before this turn, and the version that it may replace."""
        self.results: list[ToolResult] = []
        self.recorded = self._recorded()
        self._learnt: int | None = None
        self._held: list[Entry] = []
        """What the seat is to hear only after it has answered."""
        self._memories: list[ShortTerm | LongTerm] = []
        if (memory := run.cast.memories.get(ask.seat)) and not ask.fresh:
            self._memories.append(ShortTerm(self, memory))
            self._memories += [LongTerm(self, memory)] * bool(memory.long_term and ask.remember)

    @property
    def model(self) -> Model:
        return self.run.cast.model_of(self.ask.seat, self.ask.purpose if self.ask.errand else "")

    @property
    def settings(self) -> dict[str, Any]:
        return {} if self.ask.errand else settings_of(self.agent)

    @property
    def window(self) -> int | None:
        """The model's window, as refusals have taught it or else as it is known."""
        model = self.model
        return self._learnt or self.stage.windows.get(id(model)) or model.window

    def budget(self) -> int | None:
        return prompt_budget(self.run.ledger.limits, self.window, self.settings.get("max_tokens"))

    @property
    def toolset(self) -> Toolset | None:
        return None if self.ask.fresh else self.run.equipment.recorded(self.ask.seat)

    @property
    def needs_evidence(self) -> bool:
        required = self.ask.seat in self.run.cast.must_cite and not self.ask.verbatim
        return required and self.ask.remember and bool(self.toolset and self.toolset.citing)

    @property
    def picks_quotations(self) -> bool:
        """It has lately failed to write one, and had to pick it."""
        said = (entry.message for entry in self.entries(last=20))
        return any(each.speaker == self.ask.seat and "picked" in each.flags for each in said)

    @property
    def lost(self) -> Pass | None:
        """The pass that it has just come to, which is not final until it is published."""
        passed = self.outcome
        return passed if isinstance(passed, Pass) and not passed.seq else None

    @property
    def failed(self) -> bool:
        """Whether it has just passed for a fault, as opposed to by choice or by bad form."""
        return self.lost is not None and self.lost.cause not in _NO_FAULT

    def restore(self) -> None:
        """Take the outcome from the log, and leave the seat as the turn left it."""
        self._begin()
        self._go_over_the_log()
        self.outcome = self.recorded

    async def take(self) -> None:
        """Find the outcome, unless the run is suspended first."""
        self._begin()
        try:
            async with self.run.slots:
                await self._answer()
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
                with suppress(NoAnswer):
                    await from_model(self, Caller(self), self.draft)
            except Suspension:
                if self.recorded:
                    raise Mismatch(
                        f"{self.ask.seat} would now make a call that it did not"
                    ) from None
        self.restore()

    async def errand(
        self,
        key: str,
        cue: str,
        exhibits: Sequence[str],
        *,
        purpose: str,
        shape: Shape | None = None,
        metadata: dict[str, Any] | None = None,
        seat: str = "",
    ) -> Message | None:
        """A job that a model does for the seat and not as it, such as a summary."""
        seat = seat or self.ask.seat
        ask = Ask(seat, cue, shape, (seat,), False, exhibits, fresh=True, verbatim=True)
        ask = replace(ask, purpose=purpose, lenient=True, errand=self.ask.op)
        job = SeatTurn(self.run, self.stage, key, ask)
        if job.recorded is not None:
            return job.recorded or None
        job._begin()
        await job._answer()
        if (lost := job.lost) is not None and self.run.waits_out(lost.cause):
            raise NoAnswer(lost.cause, lost.reason)
        if job.outcome:
            job.outcome = replace(job.outcome, metadata=metadata or {})
        elif job.outcome is not None:
            reason = f"The {purpose} could not be made, and its turn goes on. {job.outcome.reason}"
            job.outcome = replace(job.outcome, reason=reason)
        job.publish()
        return job.outcome or None

    def record(self, key: str, name: str, value: Any) -> None:
        private = Record(key=key, op=self.ask.op, audience=(self.ask.seat,), name=name, value=value)
        self.run.journal.add(private)

    def reopen(self) -> None:
        """Give up this outcome, so that a resume asks again. Tools that have run stay run."""
        # Nothing was wrong with the calls before an outage, so they all stand.
        if self.lost is None or self.lost.cause != "outage":
            calls = (event for event in self.run.journal.at(self.key) if isinstance(event, Call))
            kept = [call.step + 1 for call in calls if recorded_results(self, call.step)]
            self.run.journal.add(Reopen(key=self.key, op=self.ask.op, step=max(kept, default=0)))
        self.outcome = None
        self._undo_state()

    def publish(self) -> None:
        outcome = self.outcome
        if isinstance(outcome, Message) and self.ask.remember:
            self.stage.publish(outcome)
        elif isinstance(outcome, Message) and not outcome.seq:
            said = {name: getattr(outcome, name) for name in _SAID}
            self.outcome = _as_message(self.run.journal.add(Answer(**self.stamp, **said)))
        elif isinstance(outcome, Pass) and not outcome.seq:
            self.run.journal.add(outcome)

    def settle(self) -> None:
        """Let the others hear it. Called once the whole round has answered."""
        thread, ask = self.draft.thread, self.ask
        if isinstance(self.outcome, Message) and ask.remember:
            self.stage.transcript.add(self.outcome, self.draft.cue)
            self.draft.settle(self.outcome, self._own_words() if ask.edit else "")
        if ask.unheard:
            thread.read(self._held)
        if not ask.fresh and not ask.traceless:
            self.stage.threads[ask.seat] = thread
        if self._learnt:
            self.stage.windows[id(self.model)] = self._learnt

    def entries(self, since: int = 0, *, last: int = 0) -> list[Entry]:
        """The seat's view, in its own language."""
        entries, unheard = self._view(since, last), self.ask.unheard
        return [e for e in entries if e.message.key not in unheard] if unheard else entries

    def _view(self, since: int, last: int = 0) -> list[Entry]:
        seat, interpreter = self.ask.seat, self.run.interpreter
        entries = [] if self.ask.fresh else self.stage.transcript.view(seat, since, last)
        return [interpreter.heard(seat, entry) for entry in entries] if interpreter else entries

    def rebuild(self, notes: str, entries: Iterable[Entry]) -> None:
        """Start the thread again from some notes and a part of the view."""
        self.draft.thread.restart(notes)
        self.draft.thread.read(entries)

    def apply(self, cut: Cut, draft: Draft) -> None:
        # A resume may have changed the model, and the new one's window is not yet known.
        if cut.window and cut.model == self.model.name:
            self._learnt = cut.window
        draft.apply(cut)
        if not cut.aside:
            self.draft.room = draft.room

    def calibrate(self, call: Call) -> None:
        thread = self.draft.thread
        thread.gauge = thread.gauge.after(call.estimate, call.size)

    def recall_thinking(self, events: Iterable[Event]) -> list[Call]:
        """So that a resume does not pay to learn it again. Gives the calls that were starved."""
        starved = []
        for call in (event for event in events if isinstance(event, Call)):
            thought = call.reasoning or call.reasoning_tokens or call.purpose == "reasoning"
            if (thought or "</think>" in call.text) and call.model == self.model.name:
                level, cap = map(self.settings.get, ("reasoning", "max_tokens"))
                same_level = call.settings.get("reasoning") == level
                if same_level and thinking_of(self.model, level).observe(call, cap):
                    starved.append(call)
        return starved

    def take_in(self, call: Call, results: Sequence[ToolResult]) -> None:
        thread = self.draft.thread
        thread.sources = thread.sources.copy()
        self.draft.work += lay_out(call, results, thread.sources, self.model, self.words)
        self.results += results

    def _own_words(self) -> str:
        """An edited answer is remembered in the form it was asked for, to keep to that form."""
        said = self.outcome
        if not isinstance(said, Message) or said.data is None:
            return ""
        if self.ask.shape:
            return encode(said.data)
        calls = [event for event in self.run.journal.at(self.key) if isinstance(event, Call)]
        return without_reasoning(calls[-1].text) if calls else ""

    def _begin(self) -> None:
        kept = None if self.ask.fresh else self.stage.threads.get(self.ask.seat)
        thread = kept.copy() if kept else opening_thread(self)
        thread.read(self.entries(thread.position))
        if unheard := self.ask.unheard:
            self._held = [e for e in self._view(thread.position) if e.message.key in unheard]
        thread.position = len(self.stage.transcript.entries)
        self.draft = Draft(self.run.cast, self.words, self.ask, thread)
        self._learnt, self.results = None, []
        for memory in self._memories:
            memory.apply()

    async def _prepare(self) -> None:
        """Record what the prompt depends on. Each piece changes the draft for the next."""
        run, seat = self.run, self.ask.seat
        if run.cast.toolkits.get(seat) and not self.toolset:
            await run.equipment.list_for(seat)
            self._begin()
        if await run.equipment.lacks_sources(seat):
            lack = f"{seat} must give evidence, but has no documents or search to find it in."
            run.warn(lack, (seat, "no_sources"))
        if run.interpreter:
            kept = self.stage.threads.get(seat)
            await run.interpreter.prepare(
                self, self.stage.transcript.view(seat, kept.position if kept else 0)
            )
            self._begin()
        for memory in self._memories:
            await memory.prepare()
            self._begin()

    async def _answer(self) -> None:
        try:
            if self.agent.absent and not self.ask.errand:
                self._excuse()
            message = from_person(self) if self.agent.human else await self._work_it_out()
            self.outcome = edited(self.run.cast, self.ask, message)
        except NoAnswer as failure:
            self.unreachable = failure.unreachable
            reason = valid_text(str(failure))
            self.outcome = Pass(
                **self.stamp, cause=failure.cause, reason=reason, prose=failure.prose
            )

    def _excuse(self) -> None:
        self.run.go_live()
        if self.run.journal.find(self.key, Question):
            self.run.journal.add(Reopen(key=self.key, op=self.ask.op))
        raise NoAnswer("absent", "It is set to be absent.")

    async def _work_it_out(self) -> Message:
        if not self.ask.fresh:
            await self._prepare()
        if self.run.journal.listener:
            self.run.journal.announce(Speaking(**self.stamp, purpose=self.ask.purpose))
        if self.ask.errand or is_model(self.agent):
            return await from_model(self, Caller(self), self.draft)
        if response := self.run.journal.find(self.key, Response):
            self._go_over_the_log()
        else:
            response = await Program(self).respond()
        if response.declined:
            raise NoAnswer("declined", "It chose to pass.")
        text, metadata = response.text, response.metadata
        return interpret(self, self.ask, text, metadata, truncated=response.truncated)[0]

    def _go_over_the_log(self) -> None:
        self.recall_thinking(self.run.journal.at(self.key))
        for event in self.run.journal.at(self.key):
            if isinstance(event, Cut):
                self.apply(event, self.draft)
            elif isinstance(event, Call):
                self.calibrate(event)
                if results := recorded_results(self, event.step):
                    self.take_in(event, results)
            elif isinstance(event, Response):
                self.run.states.restore(self.agent, event)

    def _undo_state(self) -> None:
        if self.undo:
            (state, version), self.undo = self.undo, None
            # Unless a turn in another branch has recorded a state since.
            if version == self.run.states.version(self.ask.seat) and state != self.agent.state:
                self.agent.state = state

    def _recorded(self) -> Message | Pass | None:
        outcome = None
        for event in self.run.journal.at(self.key):
            if isinstance(event, Message | Pass | Answer):
                outcome = _as_message(event) if isinstance(event, Answer) else event
        return outcome


_NO_FAULT = ("unreadable", "dropped", "declined", "absent")
_SAID = ("content", "metadata", "data", "flags")


def _as_message(answer: Answer) -> Message:
    carried = ("run", "seq", "time", "key", "op", "audience", *_SAID)
    return Message(speaker=answer.seat, **{name: getattr(answer, name) for name in carried})
