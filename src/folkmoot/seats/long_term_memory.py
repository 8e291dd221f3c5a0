"""A turn's work on long-term memory: rating, reflecting, and recalling before the seat speaks."""

from array import array
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from folkmoot.core.errors import StoreError
from folkmoot.core.events import Call, Message, Record
from folkmoot.core.model import ModelFault
from folkmoot.core.recollections import EVERYONE
from folkmoot.core.suspension import Suspension
from folkmoot.seats.context import Services, TurnContext
from folkmoot.seats.memory import Memory
from folkmoot.seats.memory_store import MemoryStore, StaleIndexError, insights
from folkmoot.seats.side_jobs import side_job
from folkmoot.text.authorship import continued, quoted
from folkmoot.text.schemas import Shape, object_schema
from folkmoot.text.tokens import clip

if TYPE_CHECKING:
    from folkmoot.seats.memory_index import MemoryIndex, Places

EMBEDDED_AT_ONCE = 2000
_RATED_AT_ONCE = 20
_REFLECTED_ON = 50
_REFLECT_AFTER = 80
"""The importance that must pile up between two reflections."""
_SHOWN = 150
"""The tokens of a memory that are recalled."""


def save_memories(services: Services) -> None:
    """Store what has been heard since each memory's seats last spoke."""
    for name in services.cast.holders:
        MemoryStore.of(services, name).keep(services)


class LongTerm:
    """The store changes between runs, so only the recorded recall ever reaches a prompt."""

    def __init__(self, turn: TurnContext, memory: Memory) -> None:
        self._turn, self._memory, self._key = turn, memory, f"{turn.key}/recall"

    async def prepare(self) -> None:
        turn, journal = self._turn, self._turn.journal
        if journal.find(self._key, Record) or journal.find(turn.key, Call):
            return
        turn.go_live()
        try:
            store, recalled = MemoryStore.of(turn, self._memory.long_term or ""), None
            while recalled is None:
                with suppress(StaleIndexError):
                    recalled = await _Recall(turn, self._memory, store).make()
            turn.record(self._key, "recall", recalled)
        except StoreError as error:
            raise Suspension("failed", str(error), "store") from None

    def apply(self) -> None:
        turn = self._turn
        if (recalled := turn.journal.find(self._key, Record)) and recalled.value:
            listed = "\n".join(f"- {continued(text)}" for text in recalled.value)
            turn.draft.recalled = turn.words("memory.recalled", text=listed)


class _Recall:
    """One attempt to bring a memory up to date, and to recall from it."""

    def __init__(self, turn: TurnContext, memory: Memory, store: MemoryStore) -> None:
        self._turn, self._memory, self._store = turn, memory, store
        self._view = store.views[turn.ask.seat]
        self._embedder = turn.toolsets.embedder(turn.ask.seat)
        self._situation = "\n".join([*turn.draft.history.heard[:-3:-1], turn.start.topic])

    async def make(self) -> list[str]:
        store, meaning = self._store, None
        embedder = self._embedder.name if self._embedder else ""
        # Seats that share a memory may speak at once, and each job is to be done once.
        async with store.lock:
            store.keep(self._turn)
            await self._rate(index := await store.index(embedder))
            if self._memory.reflect and await self._reflect(index):
                index = await store.index(embedder)
            places = self._candidates(index)
            if self._embedder and (new := index.without_vectors(places)):
                meaning = await self._embed(index, new[-EMBEDDED_AT_ONCE:])
        if len(places) and meaning is None:
            meaning = await self._embed(index, [])
        return self._best(index, places, meaning)

    async def _rate(self, index: "MemoryIndex") -> None:
        from folkmoot.seats.memory_index import ORDINARY

        latest = self._store.read(index, index.latest_unrated(_RATED_AT_ONCE))
        unrated = {place: memory for place, memory in latest.items() if memory.importance is None}
        if not unrated:
            return
        points, count = {"type": "integer", "minimum": 1, "maximum": 10}, len(unrated)
        answer = await self._job(
            "importance",
            "memory.rate",
            [f"{n}. {continued(memory.text)}" for n, memory in enumerate(unrated.values(), 1)],
            {
                "importance": {
                    "type": "array",
                    "items": points,
                    "minItems": count,
                    "maxItems": count,
                }
            },
            {"run": self._turn.start.run, "ids": [memory.id for memory in unrated.values()]},
        )
        given = {memory.id: ORDINARY for memory in unrated.values()}
        if answer and answer.data:
            # After a resume, the recorded answer may be about others.
            given = dict(zip(answer.metadata["ids"], answer.data["importance"], strict=False))
        rated = {
            place: replace(memory, importance=int(given[memory.id]))
            for place, memory in unrated.items()
            if memory.id in given
        }
        self._store.annotate(index, rated)

    async def _reflect(self, index: "MemoryIndex") -> bool:
        """True if that added memories."""
        store = self._store
        # A conclusion would give away what the seat is to hear only after it has answered.
        if self._turn.ask.unheard or index.importance_since_reflection() < _REFLECT_AFTER:
            return False
        recent = store.read(index, range(index.unreflected, len(index))[-_REFLECTED_ON:]).values()
        public = all(memory.hearers == EVERYONE for memory in recent)
        texts = {"type": "array", "items": {"type": "string"}, "minItems": 1, "maxItems": 3}
        answer = await self._job(
            "reflection",
            "memory.reflect",
            [quoted(memory.text) for memory in recent],
            {"insights": texts},
            {"hearers": EVERYONE if public else store.hearers},
        )
        if answer:
            hearers = answer.metadata.get("hearers", store.hearers)
            store.add(insights(self._turn.start.run, answer, hearers))
        return bool(answer)

    async def _job(
        self,
        name: str,
        prompt: str,
        exhibits: Sequence[str],
        fields: dict[str, Any],
        metadata: dict[str, Any],
    ) -> Message | None:
        turn, store = self._turn, self._store
        words = turn.cast.wording_of(store.keeper)
        return await side_job(
            turn,
            f"{turn.key}/{name}",
            words(prompt, name=words.names(store.seats)),
            exhibits,
            purpose="memory",
            shape=Shape(object_schema(fields)),
            metadata=metadata,
            seat=store.keeper,
        )

    def _candidates(self, index: "MemoryIndex") -> "Places":
        """The memories that the seat's prompt lacks, and that it may have now."""
        turn = self._turn
        hidden = self._view.marks(index, turn.draft.history)
        if unheard := turn.ask.unheard:
            # Others who share the memory may have drawn conclusions from those messages.
            held = (
                e for e in turn.views.transcript.view(turn.ask.seat) if e.message.key in unheard
            )
            places = (index.latest.get(hash(entry.line), len(index)) for entry in held)
            first = min(places, default=len(index))
            hidden[first:] = b"\1" * (len(index) - first)
        return index.candidates(hidden)

    async def _embed(self, index: "MemoryIndex", places: Sequence[int]) -> Sequence[float] | None:
        """Give these memories their vectors, and return that of the situation."""
        if not (embedder := self._embedder):
            return None
        read = self._store.read(index, places)
        new = {at: memory for at, memory in read.items() if memory.embedder != embedder.name}
        try:
            embedded = await embedder([self._situation, *(m.text for m in new.values())])
        except ModelFault as fault:
            self._embedder = None
            self._turn.journal.warn(
                f"Memories are recalled by their words alone, with no embeddings. {fault}"
            )
            return None
        meaning, *vectors = embedded.vectors
        for place, vector in zip(new, vectors, strict=True):
            made = array("f", vector).tobytes()
            new[place] = replace(new[place], embedder=embedder.name, vector=made)
        self._store.annotate(index, new)
        return meaning

    def _best(
        self, index: "MemoryIndex", places: "Places", meaning: Sequence[float] | None
    ) -> list[str]:
        most, mark = self._memory.recall, self._turn.words("cut.middle")
        chosen, taken = dict[int, str](), 0
        # Only its text shows that a long memory is in the prompt, shortened. That is found once.
        while len(chosen) < most and taken < len(places):
            shortlist = index.shortlist(places, self._situation, meaning, 2 * (taken + most))
            for place, memory in self._store.read(index, shortlist).items():
                shown = clip(memory.text, _SHOWN, mark)
                if len(chosen) < most and not self._view.holds(place, continued(shown)):
                    chosen[place] = shown
            taken = len(shortlist)
        return [chosen[place] for place in sorted(chosen)]
