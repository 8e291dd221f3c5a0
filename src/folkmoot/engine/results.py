"""A run's result, and the gaps in it."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from folkmoot.core.codec import as_json, encode
from folkmoot.core.errors import InputError
from folkmoot.core.events import BY_CHOICE, Answer, End, Event, Message, Note, Pass

Gap = tuple[str, str]
"""A seat, and the cause."""


class RunResult(NamedTuple):
    value: Any = None
    author: str | None = None
    gaps: Sequence[Gap] = ()
    """What is wrong with the result's own words."""


def result_of(value: Any, messages: Sequence[Message]) -> RunResult:
    """What a protocol's value amounts to. With none, the result is the last thing said."""
    if value is None:
        value = next((said for said in reversed(messages) if said.origin == "seat"), None)
    if isinstance(value, Pass):
        return RunResult()
    if isinstance(value, End):
        return RunResult(value.result, value.author, [(g["seat"], g["cause"]) for g in value.gaps])
    if isinstance(value, Message):
        result = value.content if value.data is None else value.data
        return RunResult(result, value.speaker, _flaws([value]))
    try:
        result = as_json(value)
    except TypeError as error:
        raise InputError(
            f"a protocol's result must be a Message, text, JSON, a dataclass or a pydantic model: "
            f"{error}"
        ) from None
    # A protocol may give a message's words as its result, alone or among others.
    cut, text = (said for said in messages if "truncated" in said.flags), encode(result)
    return RunResult(result, None, _flaws(m for m in cut if encode(m.content)[1:-1] in text))


def _flaws(sources: Iterable[Message]) -> list[Gap]:
    flaws = ("truncated", "unreadable")
    return [(said.speaker, flag) for said in sources for flag in said.flags if flag in flaws]


def _gap_in(event: Event) -> Gap | None:
    if isinstance(event, Pass) and event.cause not in BY_CHOICE:
        return event.alias or event.seat, event.cause
    if isinstance(event, Message | Answer) and "shortened" in event.flags:
        return event.speaker if isinstance(event, Message) else event.seat, "shortened"
    return event.gap if isinstance(event, Note) else None


class Gaps:
    """The seats whose part in the run fell short, kept up to date with a log."""

    def __init__(self, events: Sequence[Event], seats: Sequence[str]) -> None:
        self._events, self._seats, self._read = events, seats, 0
        self._lost: set[Gap] = set()
        self._standing: set[Gap] = set()
        """Those that belong to no one turn, such as a document that cannot be read."""
        self.open: set[Gap] = set()
        """The failures that have just stopped the run. Their turns are not lost."""

    def listed(self, more: Iterable[Gap]) -> list[dict[str, str]]:
        """In the order of the seats, since the order of failures is up to timing."""
        for event in self._events[self._read :]:
            if gap := _gap_in(event):
                (self._lost if event.key[:1].isdigit() else self._standing).add(gap)
            elif isinstance(event, End) and event.cause == "answered":
                # Each of a chat's answers is a result of its own.
                self._lost.clear()
        self._read = len(self._events)
        if not (gaps := {*self._lost, *self._standing, *self.open, *more}):
            return []
        places = {seat: place for place, seat in enumerate(self._seats)}
        ordered = sorted(gaps, key=lambda gap: (places.get(gap[0], -1), gap))
        return [{"seat": seat, "cause": cause} for seat, cause in ordered]
