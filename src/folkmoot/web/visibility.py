"""What one visitor may see of a run. Every route that a player can reach reads through this."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from folkmoot.core.errors import InputError, suggest
from folkmoot.core.events import Call, End, Event, Inner, Message, Question
from folkmoot.core.usage import Usage
from folkmoot.log.queries import known_to, last_end
from folkmoot.report.language import translated
from folkmoot.report.questions import options_of
from folkmoot.report.usage import total_usage
from folkmoot.web.event_json import result_html
from folkmoot.web.log_cache import LogSnapshot
from folkmoot.web.schemas import Asked, RunStatus, Summary


class Viewer(NamedTuple):
    seat: str | None = None
    """None for all that the owner may see."""
    player: str | None = None
    """The id of a player's link."""
    language: str | None = None


EVERYTHING = Viewer()


class VisibleLog:
    def __init__(self, log: LogSnapshot, viewer: Viewer = EVERYTHING) -> None:
        seat = viewer.seat
        if seat is not None and seat not in log.start.agents:
            raise InputError(f'there is no seat "{seat:.80}". {suggest(seat, log.start.agents)}')
        self.log, self.viewer, self.seat, self._player = log, viewer, seat, viewer.player
        self.language = viewer.language or log.start.language
        # By audience, since a question for the operator is addressed to "user", as a seat may be.
        self.questions = [q for q in log.questions if seat is None or seat in (q.audience or ())]
        self._awaited = [] if seat is None else [question.key for question in self.questions]
        """Where this seat's answer is wanted. People are asked before anyone else in a round."""

    @cached_property
    def last_seq(self) -> int:
        """How many events can be read: all, unless a blind round is waiting for this seat."""
        if not self._awaited:
            return len(self.log.events)
        said = (event for event in self.log.events if isinstance(event, Message))
        unheard = (message.seq - 1 for message in said if self._is_blind_to(message))
        return next(unheard, len(self.log.events))

    @property
    def readable(self) -> list[Event]:
        """The log up to `last_seq`, for a report, which takes the seat's part of it."""
        return [self._start(), *self.log.events[1 : self.last_seq]]

    @property
    def people(self) -> list[str]:
        return [name for name in _people(self.log) if self.seat in (None, name)]

    def events(self, after: int = 0) -> Iterator[Event]:
        events = self.log.events[after : self.last_seq]
        for event in events if self.seat is None else known_to(self.seat, events):
            if isinstance(event, End) and self.seat is not None:
                yield replace(event, usage=self._usage(self.log.events[: event.seq]))
            else:
                yield self._start() if event.seq == 1 else event

    def hears(self, speech: Event) -> bool:
        if self.seat is None:
            return True
        in_earshot = speech.audience is None or self.seat in speech.audience
        return in_earshot and not self._is_blind_to(speech)

    def summary(self, *, running: bool, elsewhere: bool, fault: str = "") -> Summary:
        log, own = self.log, self.seat is None
        end = None if running else last_end(log.events)
        keys = log.setup.scenario if log.setup else {}
        result = end.result if end and own else None
        return Summary(
            **{name: getattr(log.start, name) for name in _FROM_START},
            agents=list(log.start.agents),
            people=self.people,
            status="running" if running else "failed" if fault else run_status(end),
            reason=translated(fault or (end.reason if end else ""), self.language) if own else "",
            cause=end.cause if end and own and not fault else "",
            gaps=end.gaps if end and own else [],
            result=result,
            result_html=result_html(result),
            author=end.author if end and own else None,
            usage=log.usage if own else self._usage(log.events),
            messages=log.messages if own else sum(e.type == "message" for e in self.events()),
            questions=list(map(self._asked, self.questions)),
            seq=self.last_seq,
            steerable=bool(log.setup) and not (self._player or elsewhere),
            limits=keys.get("limits") or {} if own else {},
        )

    def _asked(self, question: Question) -> Asked:
        (options, several), kind = options_of(question), question.kind
        return Asked(
            seq=question.seq,
            seat=question.seat,
            kind=kind,
            cue=question.cue if kind == "turn" else translated(question.cue, self.language),
            answer_schema=question.schema,
            options=["yes", "no"] if kind == "approval" else None if several else options,
            briefing=self.log.briefings.get(question.seat, "") if kind == "turn" else "",
            actions=list(question.actions),
        )

    def _start(self) -> Event:
        # The seed would give away every shuffle and lot.
        return replace(self.log.start, seed=0) if self._player else self.log.start

    def _usage(self, events: Iterable[Event]) -> Usage:
        """The run's totals would tell how much was said out of this seat's hearing."""
        return total_usage(e for e in events if isinstance(e, Call | Inner) and e.seat == self.seat)

    def _is_blind_to(self, said: Event) -> bool:
        speaker = getattr(said, "speaker", None) or getattr(said, "seat", None)
        return speaker != self.seat and any(_at_once(said.key, key) for key in self._awaited)


_FROM_START = ("run", "time", "topic", "protocol", "parent", "language")


def _at_once(key: str, other: str) -> bool:
    """Whether two places are in one round, or in different branches of one `parallel`."""
    pairs = zip(*(each.partition("#")[0].split(".") for each in (key, other)), strict=False)
    parting = next((depth for depth, (a, b) in enumerate(pairs) if a != b), None)
    return parting is None or parting % 2 == 1


def run_status(end: End | None) -> RunStatus:
    if end is None:
        return "interrupted"
    if end.cause == "answered":
        return "waiting"
    return "paused" if end.cause in ("pause", "max_turns") else end.status


def _people(log: LogSnapshot) -> Iterator[str]:
    place = 0
    for seat in log.setup.scenario["agents"] if log.setup else ():
        rows = len((seat.get("personas") or {}).get("rows", ())) or 1
        size = rows if seat.get("count") is None else seat["count"]
        yield from log.start.agents[place : place + size] if seat.get("human") else ()
        place += size
