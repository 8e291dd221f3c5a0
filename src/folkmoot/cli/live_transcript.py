"""The transcript of a run that is under way."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from folkmoot.citations.labels import settled
from folkmoot.cli.paragraph import Paragraph
from folkmoot.cli.transcript import TranscriptPrinter
from folkmoot.core.events import (
    Answer,
    Call,
    End,
    Event,
    GivenFile,
    Message,
    Note,
    Pass,
    Question,
    Recap,
    Response,
    Retry,
    Token,
    ToolResult,
    Toolset,
)
from folkmoot.report.blocks import Block, RemarkBlock, SpeechBlock, aside_for, block_of, tool_use
from folkmoot.report.sources import Sources, turn_of
from folkmoot.text.reply_markup import calls_in

_LONG_WAIT = 3.0
"""Seconds of silence before a retry that deserve a word."""


@dataclass(slots=True)
class _OpenSpeech:
    """The speech that is being streamed."""

    key: str
    seat: str
    paragraph: Paragraph
    text: str = ""
    held: str = ""
    """What may be the start of a label, which is shown with its owner once it is whole."""


class LiveTranscript:
    """Only the speech that comes next in the transcript is streamed, so its order is the log's."""

    def __init__(
        self, transcript: TranscriptPrinter, players: Collection[str], *, verbose: bool
    ) -> None:
        """`players` are the seats of the person at the terminal, who sees only what they hear."""
        self.transcript, self._players, self._verbose = transcript, frozenset(players), verbose
        self._arrived: _OpenSpeech | None = None
        """The latest speech whose request was answered in full."""
        self._open: _OpenSpeech | None = None
        self._early: dict[str, list[Token]] = defaultdict(list)
        self._settled: set[str] = set()
        self._delayed: list[Block] = []
        """What arrived in the middle of the open speech."""
        self._asked: set[str] = set()
        self._withheld: list[Event] = []
        """The answers of a blind round, until the player has given theirs."""
        self._typed: set[str] = set()
        self._echoes = 0
        self._sources = Sources()
        self._asked_for: dict[str, int] = {}
        """How many tools the latest reply of each turn has called."""
        self._results: dict[str, list[ToolResult]] = defaultdict(list)
        """Held until a reply's are all in, as labels follow the order of the calls."""

    def recall(self, events: Iterable[Event], *, shown: bool) -> None:
        """Take in what was stored before this command."""
        for event in events:
            if shown:
                self.take(event)
            else:
                self._track(event)
                self._tools_done(event)

    def take(self, event: Event) -> None:
        self._track(event)
        for result in filter(self._audible, self._tools_done(event)):
            self._draw(tool_use(result, self._sources))
        speaking = self._open and self._open.key == event.key
        if speaking and isinstance(event, Call):
            self._arrived = self._open
            if calls_in(event):
                self._void("not kept; calling a tool")
        if isinstance(event, Response):
            self._release()
        elif isinstance(event, Token):
            self._token(event)
        elif isinstance(event, Retry):
            self._retry(event)
        elif isinstance(event, Message | Pass):
            self._outcome(event)
        elif not isinstance(event, Answer | End):
            self._show(event)

    def typed(self, question: Question) -> None:
        """The answer to this question is on the screen already."""
        self._typed.add(question.key)

    def sent(self) -> None:
        """The next message from outside is on the screen already."""
        self._echoes += 1

    def pause(self) -> None:
        """The run has stopped, so whatever is half said will not be finished."""
        self._early.clear()
        self._void("not kept")

    def _track(self, event: Event) -> None:
        if isinstance(event, Message | Pass):
            self._settled.add(event.key)
        elif isinstance(event, Question) and event.seat in self._players:
            self._asked.add(event.key)
        elif isinstance(event, Response):
            self._asked.discard(event.key)

    def _tools_done(self, event: Event) -> list[ToolResult]:
        """The results of a reply's tool calls, if this event shows that they are all in."""
        if isinstance(event, GivenFile | Toolset | Recap):
            return self._sources.take([event])
        key = event.key
        if isinstance(event, ToolResult):
            self._results[key := turn_of(event)].append(event)
            if len(self._results[key]) < self._asked_for.get(key, 1):
                return []
        elif not isinstance(event, Call | Message | Answer | Pass):
            return []
        self._asked_for.pop(key, None)
        if isinstance(event, Call) and (calls := calls_in(event)):
            self._asked_for[key] = len(calls)
        return self._sources.take(self._results.pop(key, ()))

    def _token(self, token: Token) -> None:
        if not self._audible(token) or self._blind(token):
            return
        if token.first:
            self._discard(token.key, "asked again")
        if self._open and self._open.key == token.key:
            self._stream(self._open, token.text)
        else:
            self._early[token.key].append(token)
            self._promote(token.key)

    def _promote(self, key: str) -> None:
        """Start to stream the speech under `key`, if nothing can come before it any more."""
        path, _, place = key.partition("#")
        later_branch = any(branch != "0" for branch in path.split(".")[1::2])
        behind = place not in ("", "0") and f"{path}#{int(place) - 1}" not in self._settled
        if self._open or later_branch or behind or not (tokens := self._early.pop(key, None)):
            return
        seat = tokens[0].seat
        paragraph = self.transcript.begin_speech(seat, aside_for(seat, tokens[0].audience))
        self._open = _OpenSpeech(key, seat, paragraph)
        self._stream(self._open, "".join(token.text for token in tokens))

    def _stream(self, speech: _OpenSpeech, text: str) -> None:
        text = text if speech.text else text.lstrip()
        if self._sources.has_any(speech.seat):
            seats = self.transcript.seats
            text, speech.held = settled(speech.text, speech.held + text, speech.seat, seats)
        speech.text += text
        speech.paragraph.write(text)

    def _retry(self, retry: Retry) -> None:
        whole = self._open is self._arrived
        self._discard(retry.key, "asked again" if whole else "the request failed")
        if self._verbose and self._audible(retry):
            self._show(retry)
        elif retry.wait >= _LONG_WAIT:
            notice = f"Trying again in {retry.wait:.0f} s. {retry.reason}"
            self._draw(RemarkBlock(notice, "detail"))

    def _outcome(self, event: Message | Pass) -> None:
        self._early.pop(event.key, None)
        speech = self._open
        if self._echoes and isinstance(event, Message) and event.origin == "outside":
            self._echoes -= 1
        elif (
            speech and speech.key == event.key and isinstance(block := block_of(event), SpeechBlock)
        ):
            self._complete(speech, block)
        else:
            if speech and speech.key == event.key:
                self._void("not kept")
            if self._blind(event):
                self._withheld.append(event)
            elif event.key not in self._typed or isinstance(event, Pass):
                self._show(event)
        path, _, place = event.key.partition("#")
        if place:
            self._promote(f"{path}#{int(place) + 1}")

    def _complete(self, speech: _OpenSpeech, stored: SpeechBlock) -> None:
        if stored.text.startswith(speech.text) or stored.text == speech.text.rstrip():
            speech.paragraph.close(stored.text[len(speech.text) :])
            self.transcript.end_speech(stored)
            self._close()
        else:
            self._delayed.insert(0, stored)
            self._void("recorded as follows")

    def _discard(self, key: str, why: str) -> None:
        self._early.pop(key, None)
        if self._open and self._open.key == key:
            self._void(f"not kept; {why}")

    def _void(self, why: str) -> None:
        if self._open:
            self._open.paragraph.close()
            self.transcript.mark(why, "dim")
            self._close()

    def _close(self) -> None:
        self._open, delayed, self._delayed = None, self._delayed, []
        for block in delayed:
            self.transcript.draw(block)

    def _release(self) -> None:
        withheld, self._withheld = self._withheld, []
        for event in withheld:
            if self._blind(event):
                self._withheld.append(event)
            else:
                self._show(event)

    def _show(self, event: Event) -> None:
        if self._audible(event) and (block := block_of(event, verbose=self._verbose)):
            self._draw(block)

    def _draw(self, block: Block) -> None:
        if self._open:
            self._delayed.append(block)
        else:
            self.transcript.draw(block)

    def _audible(self, event: Event) -> bool:
        # A warning with no key is the engine's, and is about the set-up and not the talk.
        if isinstance(event, Note) and not event.key:
            return True
        hearers = event.audience
        return not self._players or hearers is None or not self._players.isdisjoint(hearers)

    def _blind(self, event: Event) -> bool:
        round_ = event.key.partition("#")[0]
        return any(key.partition("#")[0] == round_ for key in self._asked)
