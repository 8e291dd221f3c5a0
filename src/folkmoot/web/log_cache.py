"""A cache of runs' logs, kept up with the store. Every method blocks."""

import threading
from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import dataclass, field

from folkmoot.core.events import Event, Question, Setup, Start
from folkmoot.core.usage import Usage
from folkmoot.log.queries import open_questions, with_later_seats
from folkmoot.report.usage import total_usage
from folkmoot.store import RunStore
from folkmoot.web.errors import ApiError

MOST_EVENTS = 200_000
MOST_LOGS = 32


@dataclass(frozen=True, slots=True)
class LogSnapshot:
    """A log as it was at one moment."""

    start: Start
    events: list[Event]
    setup: Setup | None = None
    usage: Usage = field(default_factory=Usage)
    messages: int = 0
    questions: tuple[Question, ...] = ()
    """The open ones."""
    briefings: Mapping[str, str] = field(default_factory=dict)
    """What each person was last told of their seat."""

    def extended(self, added: list[Event]) -> "LogSnapshot":
        asked = (event for event in added if isinstance(event, Question))
        return LogSnapshot(
            with_later_seats(self.start, added),
            self.events + added,
            next((event for event in reversed(added) if isinstance(event, Setup)), self.setup),
            self.usage + total_usage(added),
            self.messages + sum(event.type == "message" for event in added),
            tuple(open_questions([*self.questions, *added])),
            {**self.briefings, **{e.seat: e.briefing for e in asked if e.briefing}},
        )


class LogCache:
    def __init__(self, store: RunStore) -> None:
        # Not the engine's connection, where a long read would hold up every run's writes.
        self.store = store.another()
        self._kept: OrderedDict[str, LogSnapshot] = OrderedDict()
        self._lock = threading.Lock()

    def read(self, run: str) -> LogSnapshot:
        with self._lock:
            kept = self._kept.pop(run, None)
            log = (kept and self._caught_up(kept)) or self._whole(run)
            while self._kept and self._is_full(len(log.events)):
                self._kept.popitem(last=False)
            self._kept[run] = log
            return log

    def _whole(self, run: str) -> LogSnapshot:
        if not (events := self.store.events(run)):
            raise ApiError(404, f'There is no run "{run:.80}".')
        assert isinstance(events[0], Start)
        return LogSnapshot(events[0], []).extended(events)

    def _caught_up(self, log: LogSnapshot) -> LogSnapshot | None:
        """None if the run was deleted. Another may have its id, as after `bench --overwrite`."""
        tail = self.store.events_after(log.start.run, len(log.events) - 1)
        if not tail or tail[0].time != log.events[-1].time:
            return None
        return log.extended(tail[1:]) if tail[1:] else log

    def _is_full(self, more: int) -> bool:
        held = sum(len(log.events) for log in self._kept.values())
        return len(self._kept) >= MOST_LOGS or held + more > MOST_EVENTS
