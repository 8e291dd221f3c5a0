"""Gives out a round's turns where no moderator does, and heeds what Python agents ask for."""

from collections import OrderedDict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from folkmoot.core.arguments import listed
from folkmoot.core.events import Message
from folkmoot.engine.floor import Floor
from folkmoot.protocols.simulation.simulator import Simulator
from folkmoot.text.authorship import one_line
from folkmoot.text.names import read_option

ALL_DONE = "Every seat said that it was done."


class TurnTaking:
    """A seat that is `done` has no more turns until another calls on it."""

    def __init__(self, floor: Floor, talk: Simulator) -> None:
        self._floor, self._talk = floor, talk
        self._aliases = {alias: a.name for a in floor.agents for alias in (a.name, *a.aliases)}
        self._done: set[str] = set()
        self._wanted = ""
        self._cues: dict[str, str] = {}

    async def one_by_one(self, seats: Sequence[str], *, last: bool) -> None:
        """A seat that is called on goes next, and can have one more turn in this way.

        With `last`, whatever is said last here will be the run's result.
        """
        pending = OrderedDict.fromkeys(seat for seat in seats if seat not in self._done)
        spare = set(seats)
        while pending and not self._talk.ended:
            seat, self._wanted = self._wanted, ""
            if seat in pending:
                del pending[seat]
            elif seat in spare:
                spare.remove(seat)
            else:
                seat, _ = pending.popitem(last=False)
            await self._speak([seat], final=last and not pending)

    async def in_batches(self, batches: Iterable[Any]) -> None:
        """The order has the say on who goes next."""
        for batch in batches:
            await self._speak([seat for seat in listed(batch) if seat not in self._done])
            if self._talk.ended:
                break
        self._wanted = ""

    async def _speak(self, seats: Sequence[str], *, final: bool = False) -> None:
        talk = self._talk
        cues = {seat: self._cues.pop(seat, None) for seat in seats}
        answers = await talk.speak_all(seats, cues, final=final)
        said = [answer for answer in answers if answer and answer.metadata]
        self._done.update(speech.speaker for speech in said if speech.metadata.get("done"))
        for speech in said:
            self._heed(speech, speech.metadata)
        if self._done >= talk.scene.players:
            talk.ended = talk.ended or ALL_DONE

    def _heed(self, speech: Message, wishes: Mapping[str, Any]) -> None:
        if not (name := str(wishes.get("call_on") or "")):
            return
        heard, players = speech.audience or self._talk.scene.seats, self._talk.scene.players
        wanted = read_option(name, heard, self._aliases) or ""
        if wanted == speech.speaker or wanted not in players:
            return
        self._wanted = wanted
        self._done.discard(wanted)
        if question := one_line(str(wishes.get("question") or "")):
            self._cues[wanted] = self._floor.prompt(
                "moderator.relay", name=wanted, asker=speech.speaker, question=question
            )
