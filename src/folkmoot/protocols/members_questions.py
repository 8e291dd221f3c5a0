"""The questions that a meeting's members put to one another."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from folkmoot.core.events import Message
from folkmoot.core.seats import is_model
from folkmoot.engine.floor import Floor
from folkmoot.protocols.discussion import Discussion
from folkmoot.text.schemas import object_schema


class MembersQuestions:
    """Whom a member asks is a typed answer. The question and its answer are ordinary speeches."""

    def __init__(self, floor: Floor, talk: Discussion, members: Sequence[str]) -> None:
        self._floor, self._talk = floor, talk
        agents = {agent.name: agent for agent in floor.agents}
        self._present = [name for name in members if not agents[name].absent]
        self._consulted = {n for n in self._present if is_model(agents[n]) or agents[n].human}
        self._asked = Counter[str]()

    async def hear(self, item: str, speeches: Sequence[Message], most: int) -> int:
        """Let those who have just spoken ask one question each. Returns how many had the floor."""
        floor, talk = self._floor, self._talk
        if not most or talk.ended or len(self._present) < 2:
            return 0
        wishes = await self._wishes(item, speeches)
        # Otherwise the first seats would have every question of the meeting.
        askers = sorted(wishes, key=lambda seat: self._asked[seat])
        for asker in askers[:most]:
            if not talk.ended:
                await self._exchange(asker, wishes[asker])
        if left_out := askers[most:]:
            await floor.note(f"No questions were left on this item for {', '.join(left_out)}.")
        return len(askers[:most])

    async def _wishes(self, item: str, speeches: Sequence[Message]) -> dict[str, str]:
        """For each member that has a question, whom it is for."""
        floor, nobody = self._floor, self._floor.prompt("nobody")

        def schema(seat: str) -> dict[str, Any]:
            others = [name for name in self._present if name not in (seat, nobody)]
            return object_schema({"call_on": {"type": "string", "enum": [nobody, *others]}})

        answers = await floor.ask_all(
            [speech.speaker for speech in speeches if speech.speaker in self._consulted],
            floor.prompt("meeting.whom", item=item, nobody=nobody),
            schema=schema,
            remember=False,
            purpose="request",
        )
        chosen = {answer.speaker: answer.data for answer in answers if answer}
        wishes = {}
        for speech in speeches:
            # A program names the member in its metadata, and is not called again for it.
            seat, wanted = (
                speech.speaker,
                chosen.get(speech.speaker, speech.metadata).get("call_on"),
            )
            if not wanted or wanted == nobody:
                continue
            if wanted != seat and wanted in self._present:
                wishes[seat] = wanted
            else:
                await floor.note(
                    f"{seat} called on {wanted!r:.60}, which is no other member who is present. "
                    'Put such a member\'s name in "call_on".',
                    warning=True,
                )
        return wishes

    async def _exchange(self, asker: str, asked: str) -> None:
        talk, words = self._talk, self._floor.prompt
        self._asked[asker] += 1
        question = await talk.speak(asker, words("meeting.question", name=asker, other=asked))
        if question and not talk.ended:
            await talk.speak(asked, words("meeting.reply", name=asked, other=asker))
