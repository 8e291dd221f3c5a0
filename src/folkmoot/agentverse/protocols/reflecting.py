"""The memory manipulators: a seat plans its day, or draws conclusions from what it remembers."""

import re
from typing import NamedTuple

from folkmoot.agentverse.protocols.labels import listed
from folkmoot.agentverse.protocols.memories import aside
from folkmoot.agentverse.protocols.troupe import SILENCE, Troupe
from folkmoot.text.schemas import object_schema

_MARK = {"type": "integer", "minimum": 1, "maximum": 10}
_RATING = object_schema({"importance": _MARK, "immediacy": _MARK})
_NO = re.compile(r"\W*(no|不需要|不用|否)(?:\W|$)", re.IGNORECASE)
_TERM = re.compile(r"[\u3400-\u9fff]|\w+")
_RECALLED = 10
# Importance fades slowly with each later memory, and immediacy fast.
_SLOW, _FAST = 0.99, 0.9


class _Rated(NamedTuple):
    line: str
    importance: int
    immediacy: int


class Mind:
    def __init__(self, troupe: Troupe, seat: str) -> None:
        self._troupe, self._seat, self._memory = troupe, seat, troupe.memories[seat]
        self._threshold = troupe.parts[seat].importance_threshold
        self._rated: list[_Rated] = []
        self._seen = self._importance = 0

    async def think(self, time: str) -> None:
        kind = self._troupe.parts[self._seat].memory_manipulator
        if kind == "plan":
            history = "\n".join(await self._memory.recall())
            plan = await self._ask("plan", time=time, history=history)
            if plan and not _NO.match(plan):
                self._memory.add(plan, self._seat)
        elif kind == "reflection":
            await self._rate()
            if self._importance >= self._threshold:
                self._importance, self._threshold = 0, self._threshold * 2
                await self._reflect()
            self._seen = len(self._memory.lines)

    async def _rate(self) -> None:
        troupe, seat = self._troupe, self._seat
        if not (new := [line for line in self._memory.lines[self._seen :] if line != SILENCE]):
            return
        cue = troupe.words("memory.rate", role=troupe.roles[seat], lines="\n".join(new))
        said = await troupe.floor.ask(seat, cue, schema=_RATING, remember=False, purpose="memory")
        marks = said.data if said else {"importance": 1, "immediacy": 1}
        self._rated += [_Rated(line, marks["importance"], marks["immediacy"]) for line in new]
        self._importance += marks["importance"]

    async def _reflect(self) -> None:
        recent = "\n".join(each.line for each in self._rated[-10 * _RECALLED :])
        asked = _terms(await self._ask("questions", history=recent))

        def weight(index: int) -> float:
            line, importance, immediacy = self._rated[index]
            age, own = len(self._rated) - index, _terms(line)
            likeness = (1 + len(own & asked)) / (1 + len(own | asked))
            return likeness * max(importance * _SLOW**age, immediacy * _FAST**age)

        best = sorted(sorted(range(len(self._rated)), key=weight)[-_RECALLED:])
        drawn = await self._ask("insights", history="\n".join(self._rated[at].line for at in best))
        for insight in [*filter(str.strip, listed(drawn) or drawn.splitlines())][:5]:
            self._memory.add(insight, self._seat)

    async def _ask(self, prompt: str, **values: str) -> str:
        troupe = self._troupe
        cue = troupe.words(f"memory.{prompt}", role=troupe.roles[self._seat], **values)
        return await aside(troupe.floor, self._seat, cue, "memory")


def _terms(text: str) -> set[str]:
    return set(_TERM.findall(text.casefold()))
