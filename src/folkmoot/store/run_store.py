"""What every store does, whichever database holds its runs."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from sys import maxsize
from typing import Any, Self

from folkmoot.core.codec import decode_event
from folkmoot.core.errors import InputError, RunBusyError, StoreError
from folkmoot.core.events import FORMAT, End, Event, Start
from folkmoot.core.recollections import Recollection
from folkmoot.store.run_ids import abbreviates
from folkmoot.store.searching import SEARCHED, Match, SearchQuery

_IDLE = ("setup", "post", "recap")
"""Events that may follow an end without the run having moved on."""
_AT_ONCE = 500
"""How many values one statement lists."""

_MEMORY = "id, text, time, reflection, importance, embedder, vector, hearers"


@dataclass(frozen=True, slots=True)
class RunSummary:
    start: Start
    end: End | None
    """The last one, unless the run has moved on since."""
    messages: int
    live: bool
    matches: Sequence[Match] = ()
    """Where a search found its words."""

    @property
    def status(self) -> str:
        return "running" if self.live else self.end.status if self.end else "interrupted"


class RunStore(ABC):
    """The logs of many runs, with their cached replies and long-term memories.

    Threads may share one. Every method blocks, and may raise StoreError. The SQL here is what
    both databases understand.
    """

    path: Path
    """The local path beside which the store's files live: workspaces, and the server's uploads."""
    name: str
    """What to call the store in a message. It holds no password."""
    _memories = "memories"
    """What to read memories from."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"

    @abstractmethod
    def another(self) -> Self:
        """The same store on a connection of its own, where a long read holds up no run."""

    @abstractmethod
    def append(self, events: Sequence[Event]) -> None:
        """Store all of them, or none."""

    @abstractmethod
    def claim(self, run: str, length: int) -> None:
        """Become the only writer of a run, whose log must still hold `length` events.

        Raises:
            RunBusyError: If the run is live elsewhere, or its log has moved on.
        """

    @abstractmethod
    def release(self, run: str) -> None: ...

    @abstractmethod
    def is_live(self, run: str) -> bool:
        """Whether any process has a claim on the run."""

    @abstractmethod
    def delete(self, run: str) -> int:
        """Remove a run with its cached replies, requests and long-term memories.

        Returns how many memories went.
        """

    @abstractmethod
    def scrub(self) -> None:
        """Clear what has been deleted from the database's files, as far as it allows."""

    @abstractmethod
    def forks(self, run: str) -> list[str]: ...

    @abstractmethod
    def keep(self, key: str, reply: str) -> None:
        """An entry goes with the run that its JSON names as `run`, or its key as `request/RUN/`."""

    @abstractmethod
    def remember(self, name: str, memories: Sequence[Recollection]) -> None: ...

    @abstractmethod
    def annotate(self, name: str, memories: Sequence[Recollection]) -> None: ...

    @abstractmethod
    def _query(self, statement: str, *values: object) -> list[Any]:
        """The rows of one statement, whose placeholders are `?1`, `?2` and so on."""

    @abstractmethod
    def _newest(self, limit: int, offset: int) -> list[str]:
        """The ids for `summaries`. A negative limit is none."""

    @abstractmethod
    def _unnamed(self, prefix: str) -> list[str]:
        """The ids that start so, of the runs that no user named."""

    @abstractmethod
    def _damaged(self, how: str) -> StoreError: ...

    def length(self, run: str) -> int:
        return int(self._query("SELECT max(seq) FROM events WHERE run = ?1", run)[0][0] or 0)

    def lines(self, run: str) -> list[str]:
        """A run's events as stored, with any fields that a later version added."""
        return [body for _, _, body in self._rows(run)]

    def events(self, run: str) -> list[Event]:
        """A run's log, empty if there is no such run."""
        events = []
        for expected, (seq, kind, body) in enumerate(self._rows(run), 1):
            if seq != expected:
                raise self._damaged(f"event {expected} of run {run} is missing")
            events.append(self._decode(kind, body))
        if events:
            self._require_readable(run, events[0])
        return events

    def events_after(self, run: str, seq: int) -> list[Event]:
        """What has been added to a log since its first `seq` events were read."""
        return [self._decode(kind, body) for _, kind, body in self._rows(run, seq)]

    def events_at(self, run: str, seqs: Iterable[int]) -> list[Event]:
        """The events with these numbers, once each and in the log's order. All must be there."""
        wanted = set(seqs)
        numbers, found = sorted({1, *wanted}), dict[int, Event]()
        chosen = "SELECT seq, type, body FROM events WHERE run = ?1 AND seq"
        for seq, kind, body in sorted(self._query_among(chosen, run, numbers)):
            found[seq] = self._decode(kind, body)
            if seq == 1:
                self._require_readable(run, found[seq])
        if missing := wanted - found.keys():
            raise StoreError(
                f"Run {run} has no event {min(missing)} in {self.name}. It may just have been "
                "deleted. Open it again."
            )
        return [found[seq] for seq in sorted(wanted)]

    def events_of(self, run: str, kind: str) -> list[Event]:
        """A run's events of one type."""
        chosen = "SELECT body FROM events WHERE run = ?1 AND type = ?2 ORDER BY seq"
        return [self._decode(kind, body) for (body,) in self._query(chosen, run, kind)]

    def latest(self, run: str, kind: str) -> Event | None:
        """The run's newest event of this type, looked for from the end of the log."""
        newest = "SELECT body FROM events WHERE run = ?1 AND type = ?2 ORDER BY seq DESC LIMIT 1"
        found = self._query(newest, run, kind)
        return self._decode(kind, found[0][0]) if found else None

    def setups(self) -> list[str]:
        """Every run's `setup` events, as stored."""
        return [body for (body,) in self._query("SELECT body FROM events WHERE type = 'setup'")]

    def find(self, run: str) -> str:
        """The id that `run` stands for: itself, else `last`, else the start of one that we made."""
        if self.length(run):
            return run
        if run == "last":
            names = self._last()
        else:
            names = [name for name in self._unnamed(run) if abbreviates(run, name)][:6]
        if not names:
            raise InputError(f'There is no run "{run}" in {self.name}. `folkmoot runs` lists them.')
        if len(names) > 1:
            raise InputError(
                f'"{run}" fits several runs ({", ".join(names)}). Give more of the id.'
            )
        return names[0]

    def summaries(self, limit: int = -1, offset: int = 0, search: str = "") -> list[RunSummary]:
        """The runs, the one most recently added to first.

        With `search`, those that have each of its words in their id, topic or messages.
        """
        if not (query := SearchQuery(search)).terms:
            return list(filter(None, map(self.summary, self._newest(limit, offset))))
        found = (each for run in self._newest(-1, 0) if (each := self._searched(run, query)))
        return list(islice(found, offset, None if limit < 0 else min(offset + limit, maxsize)))

    def summary(self, run: str) -> RunSummary | None:
        """None if the run has been deleted since it was listed."""
        counts = "SELECT max(seq), count(*) FILTER (WHERE type = 'message') FROM events"
        ((worked, messages),) = self._query(f"{counts} WHERE run = ?1", run)
        start, last = self._one(run, 1), self._one(run, worked or 1)
        while last and worked > 1 and _is_idle(last):
            worked -= 1
            last = self._one(run, worked)
        if not isinstance(start, Start):
            if start is None and not self.length(run):
                return None
            raise self._damaged(f"run {run} has no start")
        end = last if isinstance(last, End) else None
        return RunSummary(start, end, messages, self.is_live(run))

    def recall(self, key: str) -> str | None:
        found = self._query("SELECT body FROM replies WHERE key = ?1", key)
        return str(found[0][0]) if found else None

    def memories(
        self, name: str, limit: int, before: float | None = None, start: str | None = None
    ) -> list[Recollection]:
        chosen = f"SELECT {_MEMORY} FROM {self._memories} WHERE name = ?1 AND time < ?2"
        values: list[object] = [name, 1e99 if before is None else before, limit]
        if start is not None:
            # Not a row's number, which SQLite changes when it rewrites the file.
            chosen += " AND rowid >= (SELECT rowid FROM memories WHERE name = ?1 AND id = ?4)"
            values.append(start)
        rows = self._query(f"{chosen} ORDER BY rowid LIMIT ?3", *values)
        return [Recollection(*row) for row in rows]

    def memories_by_id(self, name: str, ids: Sequence[str]) -> list[Recollection]:
        chosen = f"SELECT {_MEMORY} FROM {self._memories} WHERE name = ?1 AND id"
        return [Recollection(*row) for row in self._query_among(chosen, name, ids)]

    def memory_count(self, name: str) -> int:
        return int(self._query("SELECT count(*) FROM memories WHERE name = ?1", name)[0][0])

    def _query_among(self, statement: str, first: str, listed: Sequence[object]) -> list[Any]:
        """The rows of a statement that ends in a column, where that has a `listed` value."""
        rows = []
        for at in range(0, len(listed), _AT_ONCE):
            some = listed[at : at + _AT_ONCE]
            places = ", ".join(f"?{place}" for place in range(2, len(some) + 2))
            rows += self._query(f"{statement} IN ({places})", first, *some)
        return rows

    def _last(self) -> list[str]:
        return self._newest(1, 0)

    def _searched(self, run: str, query: SearchQuery) -> RunSummary | None:
        chosen = "SELECT seq, type, body FROM events WHERE run = ?1 AND type"
        rows = sorted(self._query_among(chosen, run, ("start", *SEARCHED)))
        events = [self._decode(kind, body) for _, kind, body in rows]
        matches = query.matches(events)
        topic = "".join(event.topic for event in events[:1] if isinstance(event, Start))
        # Any word of a-f would be found in the middle of some id.
        named = {term for term in query.terms if run.casefold().startswith(term)}
        if query.terms.difference(named, query.terms_in(topic), *(m.terms for m in matches)):
            return None
        summary = self.summary(run)
        return summary and replace(summary, matches=query.best(matches))

    def _one(self, run: str, seq: int) -> Event | None:
        found = self._query("SELECT type, body FROM events WHERE run = ?1 AND seq = ?2", run, seq)
        return self._decode(*found[0]) if found else None

    def _rows(self, run: str, after: int = 0) -> list[tuple[int, str, str]]:
        later = "SELECT seq, type, body FROM events WHERE run = ?1 AND seq > ?2 ORDER BY seq"
        return self._query(later, run, after)

    def _decode(self, kind: str, body: str) -> Event:
        try:
            return decode_event(kind, body)
        except (ValueError, TypeError) as error:
            raise self._damaged(f"an event of type {kind} cannot be read: {error}") from None

    def _require_readable(self, run: str, first: Event) -> None:
        if not isinstance(first, Start):
            raise self._damaged(f"run {run} has no start")
        if first.format > FORMAT:
            raise StoreError(
                f"Run {run} was written by a newer Folkmoot (format {first.format}; this one reads "
                f"up to {FORMAT}). It was left untouched. Upgrade Folkmoot to open it."
            )


def _is_idle(event: Event) -> bool:
    return (event.type in _IDLE or event.op == "post") and event.op != "send"


def live_elsewhere(run: str) -> RunBusyError:
    return RunBusyError(
        f"Run {run} is already running in another process or conversation. "
        "Wait for it or stop it, then try again."
    )


def moved_on(run: str) -> RunBusyError:
    return RunBusyError(
        f"Run {run} was changed by another conversation since this one opened it. "
        "Open it again to go on from where it is now."
    )


def newer_layout(name: object, version: int, known: int) -> StoreError:
    return StoreError(
        f"{name} was written by a newer Folkmoot (store version {version}; this one reads up "
        f"to {known}). It was left untouched. Upgrade Folkmoot to open it."
    )
