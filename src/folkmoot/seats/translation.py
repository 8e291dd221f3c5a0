"""Lets a seat hear the others in its own language. Each message is translated once a language."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from folkmoot.core.events import Answer, Message, Pass
from folkmoot.seats.transcript import Entry, line_of
from folkmoot.text.templates import language_of

if TYPE_CHECKING:
    from folkmoot.engine.run import Run
    from folkmoot.seats.turn import SeatTurn


class Interpreter:
    def __init__(self, run: "Run") -> None:
        self._run = run
        self._at_work: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._listeners: dict[str, list[str]] = defaultdict(list)
        for name, agent in run.cast.agents.items():
            if not agent.human:
                self._listeners[run.cast.language_of(name)].append(name)

    async def prepare(self, turn: "SeatTurn", entries: Sequence[Entry]) -> None:
        language = self._run.cast.language_of(turn.ask.seat)
        foreign = [entry.message for entry in entries if self._language(entry.message) != language]
        outcomes = await asyncio.gather(
            *(self._translate(turn, message, language) for message in foreign),
            return_exceptions=True,
        )
        for outcome in outcomes:
            if isinstance(outcome, BaseException):
                raise outcome

    def heard(self, seat: str, entry: Entry) -> Entry:
        """The entry as `seat` hears it. One that could not be translated is heard as it was."""
        message, language = entry.message, self._run.cast.language_of(seat)
        if not (found := self._run.journal.find(_key(message, language), Answer)):
            return entry
        metadata = message.metadata | {"original": message.content}
        translated = replace(message, content=found.content, metadata=metadata)
        return entry._replace(message=translated, line=line_of(translated))

    def _language(self, message: Message) -> str:
        cast = self._run.cast
        if message.origin == "seat":
            return cast.language_of(message.speaker)
        return (
            language_of(message.content) if message.origin == "outside" else cast.wording.language
        )

    async def _translate(self, turn: "SeatTurn", message: Message, language: str) -> None:
        key = _key(message, language)
        async with self._at_work[key]:
            if any(isinstance(event, Answer | Pass) for event in self._run.journal.at(key)):
                return
            # The first seat that may hear it, and not whichever asks first, which is up to timing.
            hearers = (s for s in self._listeners[language] if s in (message.audience or (s,)))
            cue = turn.words("translate", language=turn.words.language_name(language))
            await turn.errand(
                key, cue, [message.content], purpose="translation", seat=next(hearers)
            )


def _key(message: Message, language: str) -> str:
    return f"translation/{language}/{message.key}"
