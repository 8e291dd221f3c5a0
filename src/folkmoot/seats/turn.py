"""One seat's turn, whether a model, Python code or a person takes it, or the log already has it."""

from collections.abc import Awaitable, Callable
from contextlib import nullcontext, suppress

from folkmoot.core.codec import encode
from folkmoot.core.events import (
    Call,
    Message,
    Pass,
    Question,
    Reopen,
    Response,
    Speaking,
    give_type,
)
from folkmoot.core.seats import is_model, is_team
from folkmoot.core.suspension import Mismatch, Suspension
from folkmoot.seats import human_seat, model_seat, python_seat, team_seat
from folkmoot.seats.context import TurnContext
from folkmoot.seats.earlier_work import earlier_work, settle_doubts
from folkmoot.seats.hand_off import HAND_OFF
from folkmoot.seats.long_term_memory import LongTerm
from folkmoot.seats.model_call import restore_calls
from folkmoot.seats.outcomes import NoAnswer, add_off_the_record, recorded_outcome
from folkmoot.seats.prompt import PromptDraft
from folkmoot.seats.replies import edited
from folkmoot.seats.short_term_memory import ShortTerm
from folkmoot.seats.system_prompt import new_history
from folkmoot.seats.tool_runner import recorded_results
from folkmoot.seats.transcript import TranscriptEntry
from folkmoot.seats.translation import translate_for
from folkmoot.text.reply_cleaning import without_reasoning

_NO_FAULT = ("unreadable", "dropped", "declined", "absent", "handed_off")


class SeatTurn:
    """Takes a turn through its steps: `take` or `restore`, then `publish`, then `settle`.

    Until it settles it changes only its own draft, so a suspended turn can be taken again.
    """

    def __init__(self, context: TurnContext) -> None:
        self.context, self.ask, self.agent = context, context.ask, context.agent
        self.recorded = recorded_outcome(context)
        self.outcome: Message | Pass | None = None
        self.unreachable = False
        """It failed since no connection to its model could be made."""
        self._held: list[TranscriptEntry] = []
        """What the seat is to hear only after it has answered."""
        self._memories: list[ShortTerm | LongTerm] = []
        if (memory := context.cast.memories.get(self.ask.seat)) and not self.ask.fresh:
            self._memories.append(ShortTerm(context, memory))
            if memory.long_term and self.ask.remember:
                self._memories.append(LongTerm(context, memory))

    @property
    def lost(self) -> Pass | None:
        """The pass that it has just come to, which is not final until it is published."""
        passed = self.outcome
        return passed if isinstance(passed, Pass) and not passed.seq else None

    @property
    def failed(self) -> bool:
        """Whether it has just passed for a fault, as opposed to by choice or by bad form."""
        return self.lost is not None and self.lost.cause not in _NO_FAULT

    async def take(self) -> Suspension | None:
        """Find the outcome, or else return what kept it from being found."""
        context = self.context
        self._begin()
        try:
            # A team's own seats hold the slots, and would wait for ever for their team's.
            async with nullcontext() if is_team(self.agent) else context.ledger.slots:
                self.outcome = edited(context, await self._answer())
        except NoAnswer as failure:
            self.outcome, self.unreachable = failure.as_pass(context), failure.unreachable
        except Suspension as suspension:
            return suspension
        finally:
            if not self.outcome and not context.journal.find(context.key, Response):
                python_seat.undo_state(context)
        return None

    def restore(self) -> None:
        """Take the outcome from the log, and leave the seat as the turn left it."""
        self._begin()
        restore_calls(self.context)
        python_seat.restore_state(self.context)
        self.outcome = self.recorded

    async def verify(self) -> None:
        """For a replay: make a model's prompts again, and compare them with the log's."""
        if is_model(self.agent) or is_team(self.agent):
            self._begin()
            try:
                with suppress(NoAnswer):
                    await self._answerer(self.context)
            except Suspension:
                if self.recorded:
                    seat = self.ask.seat
                    raise Mismatch(f"{seat} would now make a call that it did not") from None
        self.restore()

    def reopen(self) -> None:
        """Give up this outcome, so that a resume asks again. Tools that have run stay run."""
        context, journal = self.context, self.context.journal
        # Nothing was wrong with the calls before an outage, so they all stand.
        if self.lost is None or self.lost.cause != "outage":
            calls = (event for event in journal.at(context.key) if isinstance(event, Call))
            kept = [call.step + 1 for call in calls if recorded_results(context, call.step)]
            journal.add(Reopen(key=context.key, op=self.ask.op, step=max(kept, default=0)))
        self.outcome = None
        python_seat.undo_state(context)

    def publish(self, say: Callable[[Message], None]) -> None:
        """Put the outcome in the log. `say` does that for a speech, in the transcript's order."""
        outcome, ask = self.outcome, self.ask
        if isinstance(outcome, Message):
            if not (ask.remember or outcome.seq):
                self.outcome = outcome = add_off_the_record(self.context, outcome)
            if ask.shape:
                give_type(outcome, ask.shape.value_of)
            if ask.remember:
                say(outcome)
        elif isinstance(outcome, Pass) and not outcome.seq:
            self.context.journal.add(outcome)

    def settle(self) -> None:
        """Let the others hear it. Called once the whole round has answered."""
        context, ask = self.context, self.ask
        draft, views = context.draft, context.views
        if isinstance(self.outcome, Message) and ask.remember:
            views.transcript.add(self.outcome, draft.cue)
            draft.settle(self.outcome, self._own_words(self.outcome) if ask.edit else "")
        elif isinstance(passed := self.outcome, Pass) and self._has_work_to_keep(passed):
            # It must not forget what its tools have done.
            told = context.words("chat.handed" if passed.to else "chat.cut_short", name=passed.to)
            draft.settle(Message(speaker=ask.seat, content=told), "")
        if ask.unheard:
            draft.history.read(self._held)
        if not ask.fresh and not ask.traceless:
            views.histories[ask.seat] = draft.history
        if context.attempt.window:
            views.windows[id(context.model)] = context.attempt.window

    def _begin(self) -> None:
        """Start a new draft, from the seat's history and what it has heard since."""
        context, ask = self.context, self.ask
        kept = None if ask.fresh else context.views.histories.get(ask.seat)
        history = kept.copy() if kept else new_history(context)
        if not (kept or ask.fresh) and (recap := context.journal.recap) and recap.forgotten:
            history.heard.append(context.words("cut.history"))
        history.read(context.entries(history.position))
        if not (kept or ask.fresh):
            history.heard += earlier_work(context)
        if ask.unheard:
            self._held = [e for e in context.view(history.position) if e.message.key in ask.unheard]
        history.position = len(context.views.transcript.entries)
        context.attempt.begin(PromptDraft(context.cast, context.words, ask, history))
        for memory in self._memories:
            memory.apply()

    async def _answer(self) -> Message:
        context, journal = self.context, self.context.journal
        if self.agent.absent:
            context.go_live()
            if journal.find(context.key, Question):
                journal.add(Reopen(key=context.key, op=self.ask.op))
            raise NoAnswer("absent", "It is set to be absent.")
        if journal.recap and journal.recap.doubts:
            settle_doubts(context)
        if self.agent.human:
            return human_seat.answer(context)
        if context.cast.toolkits and not journal.at(context.key):
            await context.toolsets.read_files()
        if not self.ask.fresh:
            await self._prepare()
        if journal.listener:
            final = self.ask.final and self._stands_as_written()
            journal.announce(Speaking(**context.stamp, purpose=self.ask.purpose, final=final))
        return await self._answerer(context)

    @property
    def _answerer(self) -> Callable[[TurnContext], Awaitable[Message]]:
        if is_model(self.agent):
            return model_seat.answer
        return team_seat.answer if is_team(self.agent) else python_seat.answer

    def _stands_as_written(self) -> bool:
        """Whether no cap, check or tool is set that could cut or replace the first reply."""
        ask, agent = self.ask, self.agent
        tools = self.context.toolset or self.context.cast.toolkits.get(ask.seat)
        return is_model(agent) and not (ask.check or ask.max_words or agent.max_tokens or tools)

    async def _prepare(self) -> None:
        """Record what the prompt depends on. Each piece changes the draft for the next."""
        context, seat = self.context, self.ask.seat
        if context.cast.toolkits.get(seat) and not context.toolset:
            await context.toolsets.list_for(seat, with_files=seat not in context.views.histories)
            self._begin()
        if await context.toolsets.lacks_sources(seat):
            lack = f"{seat} must give evidence, but has no documents or search to find it in."
            context.journal.warn(lack, (seat, "no_sources"))
        if context.cast.multilingual:
            await translate_for(context)
            self._begin()
        for memory in self._memories:
            await memory.prepare()
            self._begin()

    def _has_work_to_keep(self, passed: Pass) -> bool:
        unfinished = passed.cause in ("handed_off", "superseded")
        worked = any(result.name != HAND_OFF for result in self.context.results)
        return unfinished and worked and self.ask.remember

    def _own_words(self, said: Message) -> str:
        """An edited answer is remembered in the form it was asked for, to keep to that form."""
        if said.data is None:
            return ""
        if self.ask.shape:
            return encode(said.data)
        calls = [e for e in self.context.journal.at(self.context.key) if isinstance(e, Call)]
        return without_reasoning(calls[-1].text) if calls else ""
