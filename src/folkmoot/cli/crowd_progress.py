"""A crowd's run as counts, since nobody can read its messages as they come."""

import time
from collections import Counter
from collections.abc import Iterable

from folkmoot.cli.transcript import TranscriptPrinter
from folkmoot.core.events import (
    Answer,
    Call,
    Event,
    Measure,
    Message,
    Note,
    Pass,
    Question,
    Retry,
    Setup,
    Tally,
)
from folkmoot.core.usage import Usage
from folkmoot.report.blocks import Block, block_of
from folkmoot.report.text import counted

CROWD = 30
"""The most seats whose messages are shown as they come."""

_REDRAW, _NEW_LINE = 0.1, 10.0
"""Seconds between updates on a terminal, and in a pipe."""
_MOST_WARNINGS = 10


class CrowdProgress:
    def __init__(self, transcript: TranscriptPrinter, hint: str) -> None:
        self.transcript, self._screen = transcript, transcript.screen
        self._round: int | None = None
        self._spoken: set[str] = set()
        self._counts = Counter[str]()
        self._usage = Usage()
        self._warned: set[str] = set()
        self._drawn, self._news, self._quiet = time.monotonic(), False, False
        self._screen.line(hint, "dim")
        transcript.gap()

    def recall(self, events: Iterable[Event], *, shown: bool) -> None:
        """Take in what was stored before this command."""
        self._quiet = not shown
        for event in events:
            self.take(event)
        self._quiet, self._news = False, self._news and shown

    def take(self, event: Event) -> None:
        match event:
            case Setup() if self._round is None and _all_speak_each_round(event):
                self._round = 1
            case Message(origin="seat"):
                self._turn(event.speaker, "answered")
            case Pass():
                if event.op == "ask":
                    self._turn(event.seat, "passed")
                self._warn(event.cause, event)
            case Answer():
                self._count("off the record")
            case Retry():
                self._count("retried")
            case Call():
                self._usage += event.usage
            case Note(warning=True):
                self._warn(event.text, event)
            case Measure() | Tally() | Message(audience=None):
                self._draw(block_of(event))
        wait = _REDRAW if self._screen.is_terminal else _NEW_LINE
        if self._news and not self._quiet and time.monotonic() - self._drawn >= wait:
            # On a terminal the line will be erased, so it has yet to be left for good.
            self._drawn, self._news = time.monotonic(), self._screen.is_terminal
            self._screen.status(self._words())

    def typed(self, question: Question) -> None:
        """Nobody's answer is shown, so there is nothing to leave out."""

    def pause(self) -> None:
        """Leave the counts on the screen."""
        if self._news and not self._quiet:
            self._screen.line(self._words())
        self._news, self._drawn = False, time.monotonic()

    def _turn(self, seat: str, outcome: str) -> None:
        if self._round and seat in self._spoken:
            self.pause()
            self._round += 1
            self._spoken.clear()
        if not self._spoken:
            self._counts.clear()
        self._spoken.add(seat)
        self._count(outcome)

    def _count(self, what: str) -> None:
        self._counts[what] += 1
        self._news = True

    def _words(self) -> str:
        counts = {"answered": 0, "passed": 0} | self._counts
        told = ", ".join(f"{number:,} {what}" for what, number in counts.items())
        used = self._usage.tokens
        tokens = "tokens unknown" if used is None else counted(used, "token")
        if not self._spoken:
            return f"Before the first turn: {self._counts['off the record']:,} asked; {tokens}"
        return f"{f'Round {self._round}' if self._round else 'So far'}: {told}; {tokens} in all"

    def _warn(self, kind: str, event: Event) -> None:
        """One fault may strike every seat, so only the first of a kind is shown."""
        if kind not in self._warned and len(self._warned) < _MOST_WARNINGS:
            self._warned.add(kind)
            if (block := block_of(event)) and not self._quiet:
                self.transcript.draw(block, spaced=False)

    def _draw(self, block: Block | None) -> None:
        if block and not self._quiet:
            self.pause()
            self.transcript.draw(block, spaced=False)


def _all_speak_each_round(setup: Setup) -> bool:
    """The log does not mark rounds, but here a seat's next turn tells that a new one has begun."""
    given = setup.scenario.get("protocol") or "rounds"
    keys = given if isinstance(given, dict) else {"type": given}
    return (
        keys.get("type", "rounds") == "rounds"
        and keys.get("order", "sequential") in ("sequential", "random", "concurrent")
        and not keys.keys() & {"sample", "interludes"}
    )
