"""One long-term memory as a run has it: what goes in, and what its seats may read."""

import asyncio
import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from folkmoot.core.events import Answer, Message
from folkmoot.core.recollections import EVERYONE, Archive, Recollection
from folkmoot.log.journal import Journal
from folkmoot.seats.context import Services
from folkmoot.seats.memories_in_view import MemoriesInView
from folkmoot.seats.transcript import TranscriptEntry

if TYPE_CHECKING:
    from folkmoot.seats.memory_index import MemoryIndex

MOST_INDEXED, MOST_INDEXES = 200_000, 1024
"""How many memories, and indexes, of one store stay in this process. The one in use always does."""
_READ_AT_ONCE = 500
_INSIGHT = 8

_open: "WeakKeyDictionary[Journal, dict[str, MemoryStore]]" = WeakKeyDictionary()
_indexes: "WeakKeyDictionary[Archive, dict[object, MemoryIndex]]" = WeakKeyDictionary()
"""The one used last comes last. They outlive a run, since a chat may be opened for each message."""


class StaleIndexError(Exception):
    """A memory has been deleted since it was indexed. The next index will be a new one."""


class MemoryStore:
    """The memories under one name, for the seats that hold it.

    A private memory names the holders who heard it, and is read only if those include all of
    today's. A fork reads the memories from before its parent began, and writes apart.
    """

    def __init__(self, services: Services, name: str) -> None:
        run, agents = services.outermost, services.cast.agents
        self.seats = seats = services.cast.holders[name]
        self.keeper = next((seat for seat in seats if not agents[seat].absent), seats[0])
        """The seat whose model rates and reflects for all, whichever of them asks first."""
        self.lock = asyncio.Lock()
        self.views: defaultdict[str, MemoriesInView] = defaultdict(MemoriesInView)
        self._archive, self._run, self._team = services.archive(), run, services.within
        self._own = f"{name}\n{run.run}" if run.parent else name
        self._names = [*dict.fromkeys([name, self._own])]
        self._called = tuple(
            frozenset(map(self._in_full, (seat, *agents[seat].aliases))) for seat in seats
        )
        self.hearers = self._listed(seats)
        """What a private memory is marked with."""
        self._kept: int | None = None
        """How far into the transcript it reaches."""
        self._key: object = None
        """That of its index, once that has been checked against the store."""

    @classmethod
    def of(cls, services: Services, name: str) -> "MemoryStore":
        stores = _open.setdefault(services.journal, {})
        if name not in stores:
            stores[name] = cls(services, name)
        return stores[name]

    def keep(self, services: Services) -> None:
        """Store what all its seats have said or heard, up to any branches that are still apart."""
        transcript = services.main_transcript
        heard = [
            (entry.message.seq, self._memory_of(services, entry))
            for entry in transcript.view(self.seats[0], self._kept or 0)
            if entry.message.audience is None or set(entry.message.audience).issuperset(self.seats)
        ]
        inheriting = self._run.parent and self._kept is None
        self.add(self._inherited(services, heard) if inheriting else [each for _, each in heard])
        self._kept = len(transcript.entries)

    def add(self, memories: Sequence[Recollection]) -> None:
        self._archive.remember(self._own, memories)

    def annotate(self, index: "MemoryIndex", memories: dict[int, Recollection]) -> None:
        """Store the importance and vectors of the memories at these places."""
        for name in self._names if memories else ():
            self._archive.annotate(name, [*memories.values()])
        for place, memory in memories.items():
            index.annotate(place, memory)

    async def index(self, embedder: str) -> "MemoryIndex":
        """The index of all that its seats may read, brought up to date. Other runs go on meanwhile.

        Raises StaleIndexError.
        """
        from folkmoot.seats.memory_index import MemoryIndex

        indexes = _indexes.setdefault(self._archive, {})
        key = (*self._names, self._run.parent and self._run.time, self._called, embedder)
        known = indexes.pop(key, None)
        index = indexes[key] = MemoryIndex(embedder) if known is None else known
        checked, self._key = known is None or self._key == key, key
        while self._read_on(index):
            await asyncio.sleep(0)
        if not checked and index.rows_read != self._archive.memory_count(self._own):
            raise self._out_of_date()
        held = sum(map(len, indexes.values()))
        while len(indexes) > 1 and (held > MOST_INDEXED or len(indexes) > MOST_INDEXES):
            held -= len(indexes.pop(next(iter(indexes))))
        return index

    def read(self, index: "MemoryIndex", places: Sequence[int]) -> dict[int, Recollection]:
        """The memories at these places, as the store has them now. Raises StaleIndexError."""
        ids = [index.ids[place] for place in places]
        found = {m.id: m for name in self._names for m in self._archive.memories_by_id(name, ids)}
        memories = {}
        for place in places:
            memory = found.get(index.ids[place])
            if not (
                memory and hash(memory.text) == index.digests[place] and self._may_read(memory)
            ):
                raise self._out_of_date()
            # Another run may have rated or embedded it.
            index.annotate(place, memory)
            memories[place] = memory
        return memories

    def _read_on(self, index: "MemoryIndex") -> bool:
        """Index some more of the store's memories. False once there are no more."""
        # What a fork inherits never grows, and is done with when its own name has been begun.
        name = self._own if self._own in index.last_read else self._names[0]
        start, own = index.last_read.get(name) or None, name == self._own
        rows = self._archive.memories(name, _READ_AT_ONCE, None if own else self._run.time, start)
        if start and not rows:
            raise self._out_of_date()
        new = rows[1:] if start else rows
        for memory in filter(self._may_read, new):
            index.add(memory)
        index.rows_read += len(new) if own else 0
        index.last_read[name] = rows[-1].id if rows else ""
        if len(rows) < _READ_AT_ONCE:
            index.last_read.setdefault(self._own, "")
            return not own
        return True

    def _out_of_date(self) -> StaleIndexError:
        _indexes[self._archive].pop(self._key, None)
        return StaleIndexError()

    def _may_read(self, memory: Recollection) -> bool:
        if memory.hearers in (EVERYONE, self.hearers):
            return True
        if not memory.hearers:
            # It is from a time when a name was one seat's, and it may be that seat's secret.
            return len(self.seats) == 1 and not self._team
        hearers = set(json.loads(memory.hearers))
        return not any(hearers.isdisjoint(names) for names in self._called)

    def _memory_of(self, services: Services, entry: TranscriptEntry) -> Recollection:
        message, place = entry.message, f"{services.start.run}/{entry.message.key}"
        if self._team and message.origin == "outside":
            # A team is told all that its seat has heard, over again at each of its turns.
            told = f"{self.hearers}{entry.line}".encode()
            place = f"{self._run.run}/told#{hashlib.sha256(told).hexdigest()[:32]}"
        # What is open within a team is a secret outside it.
        public = message.audience is None and not self._team
        return Recollection(
            place, entry.line, message.time, hearers=EVERYONE if public else self.hearers
        )

    def _inherited(
        self, services: Services, heard: list[tuple[int, Recollection]]
    ) -> list[Recollection]:
        """A fork's memories, with the ratings and reflections that its log already has."""
        run, rated, seats = services.start.run, dict[str, int](), set(self.seats)
        for event in services.journal.events:
            if not isinstance(event, Answer) or event.seat not in seats:
                continue
            if event.key.endswith("/reflection"):
                # The fork may share a memory that its parent did not.
                hearers = event.metadata.get("hearers") or self._listed([event.seat])
                drawn = filter(self._may_read, insights(run, event, hearers))
                heard += [(event.seq, memory) for memory in drawn]
            elif event.key.endswith("/importance") and event.data:
                ids = (i.replace(event.metadata["run"], run, 1) for i in event.metadata["ids"])
                rated |= dict(zip(ids, map(int, event.data["importance"]), strict=False))
        heard.sort(key=lambda pair: pair[0])
        return [replace(m, importance=rated.get(m.id, m.importance)) for _, m in heard]

    def _in_full(self, seat: str) -> str:
        """A team's seat is not the seat of the same name outside it, or in another team."""
        return "\n".join([*self._team, seat])

    def _listed(self, seats: Sequence[str]) -> str:
        return json.dumps(sorted(map(self._in_full, seats)), ensure_ascii=False)


def insights(run: str, answer: Answer | Message, hearers: str) -> list[Recollection]:
    """The memories that a reflection comes to."""
    texts = answer.data["insights"] if answer.data else [answer.content]
    return [
        Recollection(f"{run}/{answer.key}/{n}", text, answer.time, True, _INSIGHT, hearers=hearers)
        for n, text in enumerate(texts)
    ]
