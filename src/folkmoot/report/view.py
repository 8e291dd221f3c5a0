"""A stored run as its owner reads it, or as one seat knew it."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from folkmoot.core.codec import encode
from folkmoot.core.errors import InputError, suggest
from folkmoot.core.events import (
    Answer,
    Call,
    End,
    Event,
    Message,
    Pass,
    Question,
    Start,
    ToolResult,
    Toolset,
)
from folkmoot.core.model import ToolSpec, Turn
from folkmoot.core.usage import Usage
from folkmoot.log.prompt_index import PromptIndex
from folkmoot.log.queries import known_to, last_end, open_questions, with_later_seats
from folkmoot.memo.rewording import holds_rewording, is_reworded
from folkmoot.report.block_translation import in_language
from folkmoot.report.blocks import REWORDED, Block, block_in_view
from folkmoot.report.caveats import caveats
from folkmoot.report.language import joined, phrase, translated
from folkmoot.report.sources import Sources, turn_of
from folkmoot.report.text import as_text
from folkmoot.report.usage import total_usage

_STATUSES = {
    "finished": "Finished",
    "limit": "Stopped by a limit",
    "waiting": "Waiting",
    "interrupted": "Interrupted",
    "failed": "Failed",
}
COLOURS = 8
"""How many colours each medium has for speakers."""


class CallDetails(NamedTuple):
    call: Call
    turns: list[Turn]
    tools: tuple[ToolSpec, ...]


class View:
    def __init__(
        self, log: Sequence[Event], seat: str | None = None, language: str | None = None
    ) -> None:
        if not log or not isinstance(start := log[0], Start):
            raise InputError("a report needs a run's whole log, from its start event on.")
        start = with_later_seats(start, log)
        if seat is not None and seat not in start.agents:
            raise InputError(f'there is no seat "{seat}". {suggest(seat, start.agents)}')
        self.start, self.seat, self._log = start, seat, log
        self.language = language or start.language
        """Of the words that Folkmoot adds."""
        self.events = list(log if seat is None else known_to(seat, log))
        ends = (event for event in reversed(self.events) if isinstance(event, End))
        self.sources = Sources()
        """It has only this view's tool results, so a seat's view has no other seat's passage."""
        self._results = self.sources.take(self.events)
        self.end = next(ends) if last_end(log) else None
        """None if the run is under way, or was killed."""

    @property
    def usage(self) -> Usage:
        return total_usage(self.events)

    @property
    def questions(self) -> list[Question]:
        """What people have been asked and have not answered."""
        waiting = open_questions(self._log)
        return [question for question in waiting if self.seat in (None, question.seat)]

    @property
    def result(self) -> str:
        return "" if self.end is None or self.end.result is None else as_text(self.end.result)

    @property
    def caveats(self) -> list[str]:
        return [translated(line, self.language) for line in caveats(self.end)] if self.end else []

    @property
    def ending(self) -> str:
        return translated(ending_in_words(self.end), self.language)

    @property
    def result_title(self) -> str:
        """It does not let a seat be taken for the author of what the user wrote in its name."""
        if self.end is None:
            return ""
        titles = [result_title(self.end)]
        reworded = [e for e in self.events if isinstance(e, Message) and is_reworded(e)]
        if holds_rewording(self.result, self.end.author or "", reworded):
            titles.append(REWORDED)
        return joined((translated(each, self.language) for each in titles), self.language, ", ")

    @property
    def facts(self) -> list[str]:
        start = self.start
        facts = [f"Run {start.run}", start.protocol, f"seed {start.seed}", local_time(start.time)]
        facts += [f"forked from {start.parent}"] if start.parent else []
        facts += [f"as {self.seat} knew it"] if self.seat else []
        return [phrase(fact, self.language) for fact in facts if fact]

    @cached_property
    def ordered(self) -> list[Event]:
        """The events as a reader wants them: a turn's tool calls in order, just before its end."""
        work: dict[str, list[ToolResult]] = {}
        for result in self._results:
            work.setdefault(turn_of(result), []).append(result)
        ended = {e.key for e in self.events if isinstance(e, Message | Answer | Pass)}
        ordered: list[Event] = []
        for event in self.events:
            if not isinstance(event, ToolResult):
                if isinstance(event, Message | Answer | Pass):
                    ordered += work.pop(event.key, ())
                ordered.append(event)
            elif turn_of(event) not in ended:
                ordered += work.pop(turn_of(event), ())
        return ordered

    def blocks(self, *, verbose: bool = False) -> Iterator[tuple[Event, Block]]:
        for event in self.ordered:
            block = block_in_view(event, self.seat, self.sources, verbose=verbose)
            if block and event is not self.end:
                yield event, in_language(block, self.language)

    def lines(self, stored: Sequence[str]) -> list[str]:
        """The view's part of the log's stored lines, so that unknown fields are kept."""
        return [
            stored[event.seq - 1] if event is self._log[event.seq - 1] else encode(event)
            for event in self.events
        ]

    def exchanges(self, seq: int) -> list[CallDetails]:
        """The call numbered `seq` with its prompt, or the calls of the turn that `seq` is from."""
        if not 1 <= seq <= len(self._log):
            raise InputError(f"run {self.start.run} has events 1 to {len(self._log)}, not {seq}.")
        event, calls = self._log[seq - 1], [e for e in self.events if isinstance(e, Call)]
        if isinstance(event, Call):
            behind = [call for call in calls if call.seq == seq]
        else:
            key = turn_of(event) if isinstance(event, ToolResult) else event.key
            behind = [call for call in calls if key and call.key == key and call.seq < seq]
        if not behind:
            whose = f" of {self.seat}'s" if self.seat else ""
            raise InputError(
                f"no model call{whose} lies behind event {seq}. "
                "Give the number of a call, or of a message that a model wrote."
            )
        prompts = PromptIndex(self._log)
        tools = {e.seat: e.tools for e in self.events if isinstance(e, Toolset)}
        return [
            CallDetails(
                call, prompts.prompt_of(call), tools.get(call.seat, ()) if call.tools else ()
            )
            for call in behind
        ]


def ending_in_words(end: End | None) -> str:
    if end is None:
        return "No end is recorded: the run is still going, or was killed."
    if end.cause in ("max_turns", "pause"):
        status = "Paused"
    elif end.status == "limit" and end.cause:
        return end.reason
    else:
        status = _STATUSES[end.status]
    return end.reason if end.reason.startswith(status) else f"{status}. {end.reason}".strip()


def result_title(end: End) -> str:
    title = "Result" if end.status == "finished" else "Result so far"
    return f"{title}, by {end.author}" if end.author else title


def local_time(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds):%Y-%m-%d %H:%M}"


class Colours(dict[str, int]):
    """Seats have theirs by place, so that it is the same in every view. Others get the next."""

    def __init__(self, seats: Sequence[str]) -> None:
        super().__init__((seat, place % COLOURS) for place, seat in enumerate(seats))

    def __missing__(self, speaker: str) -> int:
        return self.setdefault(speaker, len(self) % COLOURS)
