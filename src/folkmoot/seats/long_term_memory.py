"""Memories that last across runs: kept as they are heard, and recalled before a seat speaks."""

from array import array
from collections.abc import Sequence
from dataclasses import replace

from folkmoot.core.errors import StoreError
from folkmoot.core.events import Answer, Call, Message, Record
from folkmoot.core.model import ModelFault
from folkmoot.core.recollections import Recollection
from folkmoot.core.suspension import Suspension
from folkmoot.seats.context import Services, TurnContext
from folkmoot.seats.memory import Memory
from folkmoot.seats.side_jobs import side_job
from folkmoot.text.authorship import continued, quoted
from folkmoot.text.schemas import Shape, object_schema
from folkmoot.text.tokens import clip
from folkmoot.text.words import words_of

_CONSIDERED = 2000
_RATED_AT_ONCE = 20
_ORDINARY, _INSIGHT = 5, 8
_REFLECT_AFTER = 80
"""The importance that must pile up between two reflections."""


class MemoryStore:
    """One seat's memories. A fork reads those from before its parent began, and writes apart."""

    def __init__(self, services: Services, name: str) -> None:
        self._services, self._name, self._archive = services, name, services.archive()
        self._own = f"{name}\n{services.start.run}" if services.start.parent else name

    def keep(self, seat: str) -> None:
        """Store what the seat has said and heard, up to any branches that are still apart."""
        services, transcript = self._services, self._services.main_transcript
        state = services.seats[seat]
        heard = [
            (m.seq, Recollection(f"{services.start.run}/{m.key}", line, m.time))
            for _, m, line, _ in transcript.view(seat, state.remembered or 0)
        ]
        inheriting = services.start.parent and state.remembered is None
        self.add(self._inherited(seat, heard) if inheriting else [memory for _, memory in heard])
        state.remembered = len(transcript.entries)

    def _inherited(self, seat: str, heard: list[tuple[int, Recollection]]) -> list[Recollection]:
        """A fork's memories, with the ratings and reflections that its log already has."""
        run, rated = self._services.start.run, dict[str, int]()
        for event in self._services.journal.events:
            if not isinstance(event, Answer) or event.seat != seat:
                continue
            if event.key.endswith("/reflection"):
                heard += [(event.seq, memory) for memory in _insights(run, event)]
            elif event.key.endswith("/importance") and event.data:
                ids = (i.replace(event.metadata["run"], run, 1) for i in event.metadata["ids"])
                rated |= dict(zip(ids, event.data["importance"], strict=False))
        heard.sort(key=lambda pair: pair[0])
        return [replace(m, importance=rated.get(m.id, m.importance)) for _, m in heard]

    def add(self, memories: Sequence[Recollection]) -> None:
        self._archive.remember(self._own, memories)

    def annotate(self, memories: Sequence[Recollection]) -> None:
        for name in {self._name, self._own}:
            self._archive.annotate(name, memories)

    def all(self) -> list[Recollection]:
        own = self._archive.memories(self._own, _CONSIDERED)
        if self._own == self._name:
            return own
        return self._archive.memories(self._name, _CONSIDERED, self._services.start.time) + own


def _insights(run: str, answer: Answer | Message) -> list[Recollection]:
    texts = answer.data["insights"] if answer.data else [answer.content]
    return [
        Recollection(f"{run}/{answer.key}/{number}", text, answer.time, True, _INSIGHT)
        for number, text in enumerate(texts)
    ]


def save_memories(services: Services) -> None:
    """Store what each seat has heard since it last spoke."""
    for seat, memory in services.cast.memories.items():
        if memory.long_term:
            MemoryStore(services, memory.long_term).keep(seat)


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
            store = MemoryStore(turn, self._memory.long_term or "")
            store.keep(turn.ask.seat)
            await self._rate(store)
            if self._memory.reflect:
                await self._reflect(store)
            turn.record(self._key, "recall", await self._recall(store))
        except StoreError as error:
            raise Suspension("failed", str(error), "store") from None

    def apply(self) -> None:
        turn = self._turn
        if (recalled := turn.journal.find(self._key, Record)) and recalled.value:
            listed = "\n".join(f"- {continued(text)}" for text in recalled.value)
            turn.draft.recalled = turn.words("memory.recalled", text=listed)

    async def _rate(self, store: MemoryStore) -> None:
        turn = self._turn
        unrated = [memory for memory in store.all() if memory.importance is None][-_RATED_AT_ONCE:]
        if not unrated:
            return
        points = {"type": "integer", "minimum": 1, "maximum": 10}
        scores = {
            "type": "array",
            "items": points,
            "minItems": len(unrated),
            "maxItems": len(unrated),
        }
        answer = await side_job(
            turn,
            f"{turn.key}/importance",
            turn.words("memory.rate", name=turn.ask.seat),
            [f"{number}. {continued(memory.text)}" for number, memory in enumerate(unrated, 1)],
            purpose="memory",
            shape=Shape(object_schema({"importance": scores})),
            metadata={"run": turn.start.run, "ids": [memory.id for memory in unrated]},
        )
        given = {}
        if answer and answer.data:
            given = dict(zip(answer.metadata["ids"], answer.data["importance"], strict=False))
        store.annotate([replace(m, importance=int(given.get(m.id, _ORDINARY))) for m in unrated])

    async def _reflect(self, store: MemoryStore) -> None:
        turn, memories = self._turn, store.all()
        last = max((at for at, memory in enumerate(memories) if memory.reflection), default=-1)
        recent = memories[last + 1 :]
        if sum(memory.importance or 0 for memory in recent) < _REFLECT_AFTER:
            return
        insights = {"type": "array", "items": {"type": "string"}, "minItems": 1, "maxItems": 3}
        answer = await side_job(
            turn,
            f"{turn.key}/reflection",
            turn.words("memory.reflect", name=turn.ask.seat),
            [quoted(memory.text) for memory in recent[-50:]],
            purpose="memory",
            shape=Shape(object_schema({"insights": insights})),
        )
        if answer:
            store.add(_insights(turn.start.run, answer))

    async def _recall(self, store: MemoryStore) -> list[str]:
        turn, history, mark = self._turn, self._turn.draft.history, self._turn.words("cut.middle")
        # A memory holds the seat's own words as others heard them.
        past = (continued(t.text) if t.role == "assistant" else t.text for t in history.turns)
        in_view = "\n".join([*past, *history.heard])
        own = f"{turn.ask.seat}: "
        memories = [
            memory
            for memory in {memory.text: memory for memory in store.all()}.values()
            if memory.text.removeprefix(own) not in in_view
            and continued(clip(memory.text, 150, mark)) not in in_view
        ]
        if not memories:
            return []
        situation = "\n".join([*history.heard[:-3:-1], turn.start.topic])
        relevance = await self._relevance(store, situation, memories)
        low, spread = min(relevance), max(relevance) - min(relevance) or 1

        def merit(at: int) -> float:
            recency = 0.99 ** (len(memories) - 1 - at)
            importance = (memories[at].importance or _ORDINARY) / 10
            return 1.5 * (relevance[at] - low) / spread + 0.5 * recency + importance

        best = sorted(range(len(memories)), key=merit)[-self._memory.recall :]
        return [clip(memories[at].text, 150, mark) for at in sorted(best)]

    async def _relevance(
        self, store: MemoryStore, situation: str, memories: Sequence[Recollection]
    ) -> list[float]:
        services = self._turn
        if embedder := services.toolsets.embedder(self._turn.ask.seat):
            import numpy

            new = [memory for memory in memories if memory.embedder != embedder.name]
            try:
                query, *vectors = (await embedder([situation, *(m.text for m in new)])).vectors
            except ModelFault as fault:
                services.journal.warn(
                    f"Memories are recalled by their words alone, with no embeddings. {fault}"
                )
            else:
                made = {m.id: array("f", v).tobytes() for m, v in zip(new, vectors, strict=True)}
                store.annotate([replace(m, embedder=embedder.name, vector=made[m.id]) for m in new])
                rows = [numpy.frombuffer(made.get(m.id, m.vector), "f") for m in memories]
                return [float(cosine) for cosine in numpy.stack(rows) @ numpy.asarray(query)]
        wanted = set(words_of(situation))
        held = [set(words_of(memory.text)) for memory in memories]
        return [len(wanted & words) / (len(words) + 1) ** 0.5 for words in held]
