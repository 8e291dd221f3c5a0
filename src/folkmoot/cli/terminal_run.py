"""Runs a conversation in the terminal until it stops, and returns the exit status."""

import sys
import traceback
from collections.abc import Callable
from contextlib import aclosing, suppress
from functools import partial
from importlib import import_module

from folkmoot.cli.crowd_progress import CROWD, CrowdProgress
from folkmoot.cli.destinations import print_destinations
from folkmoot.cli.display_options import DisplayOptions
from folkmoot.cli.expectations import Gate
from folkmoot.cli.interrupts import on_interrupt, raise_interrupt, run_to_interrupt
from folkmoot.cli.live_transcript import LiveTranscript
from folkmoot.cli.output_checks import require_writable
from folkmoot.cli.resume_hint import command
from folkmoot.cli.run_summary import print_summary
from folkmoot.cli.screen import PipeClosed
from folkmoot.cli.telemetry import send_spans
from folkmoot.cli.transcript import TranscriptPrinter
from folkmoot.conversation import Conversation, scenario_of
from folkmoot.core.codec import encode
from folkmoot.core.events import STORED, End, Event, Message, Pass, Question, Setup, Start
from folkmoot.core.secrets import redact
from folkmoot.log.queries import LISTENING, briefing_of, with_later_seats
from folkmoot.report.blocks import RemarkBlock, block_of
from folkmoot.report.text import some_names
from folkmoot.report.view import View
from folkmoot.store import default_path

_ASIDES = {
    "turn": "your turn; an empty line passes",
    "approval": 'your decision; "yes" allows it',
    "doubt": "your decision",
}
_EXITS = {"finished": 0, "limit": 0, "failed": 1, "waiting": 3, "interrupted": 130}


class TerminalRun:
    def __init__(
        self, talk: Conversation, display: DisplayOptions, *, known: int = 0, copied: bool = False
    ) -> None:
        """The first `known` events were there before this command. A fork has `copied` them."""
        if scenario := scenario_of(talk):
            setup = Setup(scenario=scenario.data, folder=str(scenario.folder))
            require_writable(display.out, default_path(), events=[*talk.events, setup])
            with suppress(PipeClosed):
                print_destinations([scenario])
        self._talk, self._display = talk, display
        self._known, self._copied = known, copied
        self._taken = 0 if copied and display.json else known
        """The seq of the last stored event that has been dealt with."""
        self._allowance = display.max_turns
        self._end: End | None = None
        self._error: Exception | None = None
        self._chatting = False
        self._interactive = not display.json and sys.stdin is not None and sys.stdin.isatty()
        self._players = [agent.name for agent in talk.agents if agent.human and not display.json]
        self._crowd = len(talk.agents) > CROWD and not (self._players or display.verbose)
        self._live: LiveTranscript | CrowdProgress | None = None

    def run(self, gate: Gate | None = None) -> int:
        """Stream the run, asking people for their answers. Returns the exit status."""
        try:
            status = self._conduct()
        except PipeClosed:
            # Elsewhere a closed pipe is no failure, but a gate must not pass unchecked.
            if not gate:
                raise
            status = _EXITS["interrupted"]
        return gate.status(status, self._talk.events) if gate else status

    def _conduct(self) -> int:
        try:
            self._recall()
            interrupted = self._advance()
            while not interrupted and self._live and (turn := self._persons_turn(self._live)):
                try:
                    turn()
                except (EOFError, KeyboardInterrupt) as stop:
                    self._display.output.line()
                    interrupted = isinstance(stop, KeyboardInterrupt)
                    break
                interrupted = self._advance()
            end = self._end or self._unannounced_end()
            self._print_summary(end)
            return _EXITS["interrupted" if interrupted and end.status == "waiting" else end.status]
        except PipeClosed:
            return _EXITS[self._talk.status or "interrupted"]
        finally:
            send_spans(self._talk.events, self._known)

    def _recall(self) -> None:
        earlier = self._talk.events[: self._known]
        if self._display.json:
            self._catch_up()
        elif earlier:
            # A player needs to have heard the talk so far in order to take part in it.
            chat = self._interactive and getattr(earlier[0], "protocol", "") == "chat"
            shown = self._copied or chat or bool(self._players)
            self._begin(earlier[0]).recall(earlier, shown=shown)

    def _advance(self) -> bool:
        """Stream until the run stops. True if it was interrupted."""
        self._end = None
        interrupted = run_to_interrupt(self._follow())
        self._catch_up()
        if self._live:
            self._live.pause()
        return interrupted

    async def _follow(self) -> None:
        tokens = self._display.stream and not (self._display.json or self._crowd)
        try:
            async with aclosing(self._talk.stream(self._allowance, tokens=tokens)) as events:
                async for event in events:
                    self._take(event)
        except Exception as error:
            # What a protocol raises has become the run's end, which says it better.
            if isinstance(error, PipeClosed) or not (self._end and self._end.status == "failed"):
                raise
            self._error = error

    def _catch_up(self) -> None:
        for event in self._talk.events[self._taken :]:
            self._take(event)

    def _take(self, event: Event) -> None:
        display, stored = self._display, event.type in STORED
        if isinstance(event, End):
            self._end = event
        if stored:
            # An end may be told again, or be told though the store could not take it.
            if event.seq <= self._taken:
                return
            self._taken = event.seq
            self._spend(event)
        if not display.json:
            (self._live or self._begin(self._talk.events[0])).take(event)
            return
        if stored:
            display.output.json([encode(event)])
        block = display.verbose and event is not self._end and block_of(event, verbose=True)
        if isinstance(block, RemarkBlock):
            display.errors.line(block.text, "dim")

    def _spend(self, event: Event) -> None:
        """The allowance is this command's, however often a person's turn breaks the stream."""
        is_turn = isinstance(event, Message | Pass) and event.op == "ask"
        if self._allowance and is_turn and event.seq > self._known:
            self._allowance -= 1

    def _begin(self, start: Event) -> LiveTranscript | CrowdProgress:
        assert isinstance(start, Start)
        display = self._display
        transcript = TranscriptPrinter(
            display.output, View([with_later_seats(start, self._talk.events)])
        )
        if self._crowd:
            show = command("show", start.run, *display.store_flag)
            hint = f"A crowd's messages are only counted here. Read them with: {show} [--as SEAT]"
            self._live = CrowdProgress(transcript, hint)
        else:
            self._live = LiveTranscript(transcript, self._players, verbose=display.verbose)
        return self._live

    def _persons_turn(self, live: LiveTranscript | CrowdProgress) -> Callable[[], None] | None:
        """What to ask the person at the terminal, if the run is waiting for them."""
        if not (self._interactive and self._end):
            return None
        if self._end.status == "waiting" and (questions := self._talk.questions):
            return partial(self._ask, live, questions[0])
        return partial(self._chat, live) if self._end.cause in LISTENING else None

    def _ask(self, live: LiveTranscript | CrowdProgress, question: Question) -> None:
        self._put(live.transcript, question, _ASIDES[question.kind])
        self._talk.answer(_typed(), question=question.seq)
        live.typed(question)

    def _put(self, transcript: TranscriptPrinter, question: Question, aside: str) -> None:
        if question.kind == "turn":
            from folkmoot.conversation.seat_files import documents_of

            files = [each.path for each in documents_of(self._talk, question.seat)]
            told = [briefing_of(self._talk.events, question.seat)]
            told += [f"Your documents: {some_names(files)}"] if files else []
            transcript.brief(question.seat, "\n\n".join(told).strip())
        transcript.question(question, aside)

    def _chat(self, live: LiveTranscript | CrowdProgress) -> None:
        live.transcript.gap("question")
        if not self._chatting:
            self._display.output.line("Type a message. Ctrl-D leaves the chat.", "dim")
        self._chatting = True
        while not (text := _typed()).strip():
            pass
        self._talk.add_message(text)
        if isinstance(live, LiveTranscript):
            live.sent()

    def _unannounced_end(self) -> End:
        """An interrupt came before anything new had happened, so no end was added."""
        match self._talk.events[-1:]:
            case [End(status="interrupted") as end]:
                return end
        return End(status="interrupted", reason="", result=None, usage=self._talk.usage)

    def _print_summary(self, end: End) -> None:
        display, events = self._display, self._talk.events
        questions = self._talk.questions if end.status == "waiting" else []
        is_old = 0 < end.seq <= self._known and events[end.seq - 1] == end
        if display.json and is_old and not self._copied:
            display.output.json([encode(end)])
        if self._live:
            for question in () if self._interactive else questions:
                self._put(self._live.transcript, question, "is asked")
            # Until the run is over, its result may be something that the player has not heard.
            over = end.status == "finished" and not (self._chatting and not end.gaps)
            if over or (end.status == "limit" and not self._players):
                self._live.transcript.result(end)
            self._live.transcript.gap()
        if self._error and display.verbose:
            display.errors.line(redact("".join(traceback.format_exception(self._error))))
        print_summary(events, end, questions, display, self._talk.workspace)


def _typed() -> str:
    # Importing it is what gives input() its line editing. Windows has that without it.
    with suppress(ImportError):
        import_module("readline")
    with on_interrupt(raise_interrupt):
        return input("> ")
