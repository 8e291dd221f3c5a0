"""What a seat keeps of a run. Whatever the kind, it is made from the seat's own view."""

from collections.abc import Callable, Sequence
from typing import Any

from folkmoot.core.codec import valid_text
from folkmoot.core.events import Answer, Call, Message, Record
from folkmoot.core.tracebacks import describe
from folkmoot.seats.context import TurnContext
from folkmoot.seats.memory import Memory
from folkmoot.seats.outcomes import NoAnswer
from folkmoot.seats.side_jobs import side_job
from folkmoot.seats.transcript import TranscriptEntry
from folkmoot.text.authorship import quoted
from folkmoot.text.schemas import Shape, object_schema
from folkmoot.text.templates import Wording
from folkmoot.text.tokens import weigh

_LIST = {"type": "array", "items": {"type": "string"}}


class ShortTerm:
    """Shapes a turn's history: `prepare` does any work and records it, and `apply` reads that."""

    def __init__(self, turn: TurnContext, memory: Memory) -> None:
        self._turn, self._memory, self._key = turn, memory, f"{turn.key}/memory"

    async def prepare(self) -> None:
        journal, kind = self._turn.journal, self._memory.type
        # Once the turn has made a call, its prompt must stay as that call saw it.
        if journal.find(self._turn.key, Call) or journal.find(self._key, Record):
            return
        if callable(kind):
            await self._ask_user(kind)
        elif (
            kind in ("summary", "facts") and not self._turn.ask.traceless and (older := self._due())
        ):
            await self._fold(older)

    def apply(self) -> None:
        turn = self._turn
        if self._memory.type == "last":
            turn.rebuild("", turn.entries(last=self._memory.messages))
        elif chosen := turn.journal.find(self._key, Record):
            kept = set(chosen.value["keys"])
            notes = chosen.value["text"] and quoted(chosen.value["text"])
            turn.rebuild(notes, [e for e in turn.entries() if e.message.key in kept])
        elif folded := turn.journal.find(self._key, Answer) or self._carried():
            upto, text = folded.metadata["upto"], _notes(folded, turn.words)
            turn.rebuild(turn.words("memory.notes", text=quoted(text)), turn.entries(upto))
            turn.draft.history.folded, turn.draft.history.notes = upto, text

    def _carried(self) -> Answer | None:
        """The summary that a chat's recap holds, for the seat's first turn after it."""
        turn, recap = self._turn, self._turn.journal.recap
        first = turn.ask.seat not in turn.views.histories
        return recap.notes.get(turn.ask.seat) if recap and first else None

    def _due(self) -> Sequence[TranscriptEntry]:
        """The entries to fold into the notes. Folding many at once keeps the prompt's cache."""
        turn, history = self._turn, self._turn.draft.history
        entries, budget = turn.entries(history.folded), turn.budget()
        room = history.gauge.room(budget) if budget else float("inf")
        if len(entries) < self._memory.messages and turn.draft.prompt()[1] < room * 0.85:
            return ()
        kept = max(1, self._memory.messages // 4)
        while kept > 1 and weigh(entry.line for entry in entries[-kept:]) > room / 4:
            kept -= 1
        return entries[:-kept]

    async def _fold(self, older: Sequence[TranscriptEntry]) -> None:
        turn, facts = self._turn, self._memory.type == "facts"
        notes = turn.draft.history.notes
        await side_job(
            turn,
            self._key,
            turn.words(f"memory.{self._memory.type}", name=turn.ask.seat),
            [
                *([turn.words("memory.notes", text=quoted(notes))] if notes else []),
                *(e.line for e in older),
            ],
            purpose="summary",
            shape=Shape(object_schema({"facts": _LIST, "commitments": _LIST})) if facts else None,
            metadata={"upto": older[-1].position + 1},
        )

    async def _ask_user(self, function: Callable[..., Any]) -> None:
        turn = self._turn
        turn.go_live()
        try:
            kept = await turn.call_user(function, [entry.message for entry in turn.entries()])
            items = [kept] if isinstance(kept, str) else list(kept)
            if not all(isinstance(item, str | Message) for item in items):
                raise TypeError("it must return text, or a list of messages and texts")
        except Exception as error:
            raise NoAnswer("exception", f"Its memory failed: {describe(error)}") from error
        value = {
            "text": valid_text("\n".join(item for item in items if isinstance(item, str))),
            "keys": [item.key for item in items if isinstance(item, Message)],
        }
        turn.record(self._key, "memory", value)


def _notes(answer: Answer, words: Wording) -> str:
    if not isinstance(answer.data, dict):
        return answer.content
    return "\n".join(words(f"memory.{k[:-1]}", text=t) for k, v in answer.data.items() for t in v)
