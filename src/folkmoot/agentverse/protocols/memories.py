"""What each seat remembers, worked out from the messages that it was an audience of."""

from folkmoot.agentverse.protocols.parts import Keeping
from folkmoot.agentverse.protocols.wording import Words, filled
from folkmoot.citations.labels import qualified
from folkmoot.core.events import Message
from folkmoot.engine.floor import Floor
from folkmoot.text.authorship import continued, one_line

_ROOM = 16_000
"""Characters of history beyond which `has_summary` folds the older half."""
_CODERS = ("code_writer", "code_tester", "code_reviewer")


class SeatHistory:
    def __init__(self, floor: Floor, seat: str, keeping: Keeping, words: Words) -> None:
        self._floor, self._seat, self._keeping, self._words = floor, seat, keeping, words
        self.lines: list[str] = []
        self._summary = ""

    def add(self, text: str, sender: str = "") -> None:
        if self._keeping.memory_type != "sde_team":
            self.lines.append(f"[{one_line(sender)}]: {continued(text)}" if sender else text)
        elif sender == _CODERS[0]:
            self.lines = [text]
        elif sender in _CODERS:
            self.lines.append(text)

    def hear(self, message: Message) -> None:
        if message.origin == "outside" and self._keeping.memory_type == "sde_team":
            self.lines.append(message.content)
        elif self._seat not in message.metadata.get("forgotten_by", ()):
            self.add(qualified(message), message.metadata.get("label", message.speaker))

    def clear(self) -> None:
        self.lines, self._summary = [], ""

    async def recall(self, last: int = 0) -> list[str]:
        """The lines for a prompt. A summary is brought up to date only when it is needed."""
        keeping = self._keeping
        if keeping.memory_type == "summary":
            values = {"summary": self._summary, "new_lines": "\n".join(self.lines)}
            await self._fold(len(self.lines), filled(keeping.prompt_template, values))
            return [*filter(None, [self._summary]), *self.lines]
        if not keeping.has_summary:
            return self.lines[-last:]
        if sum(map(len, self.lines)) > _ROOM:
            older, words = len(self.lines) // 2, keeping.max_summary_tlength * 3 // 4
            lines = "\n".join(self.lines[:older])
            cue = self._words("memory.fold", summary=self._summary, lines=lines, words=words)
            await self._fold(older, cue)
        earlier = self._summary and self._words("memory.earlier", summary=self._summary)
        return [*filter(None, [earlier]), *self.lines]

    async def _fold(self, count: int, cue: str) -> None:
        """If the model gives no summary, the lines stay."""
        if count and (summary := await aside(self._floor, self._seat, cue, "summary")):
            self._summary, self.lines = summary, self.lines[count:]


async def aside(floor: Floor, seat: str, cue: str, purpose: str) -> str:
    said = await floor.ask(seat, cue, remember=False, verbatim=True, purpose=purpose)
    return said.content
