"""Measures speech without a model: its length, and whether it has been said before."""

import re
from collections import defaultdict, deque
from itertools import pairwise
from typing import NamedTuple

from folkmoot.core.events import Message, Pass
from folkmoot.engine.words import words_of

_NUMBER = re.compile(r"\d+")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|[。！？\n]")
_THANKS = re.compile(r"\b(?:thanks?|welcome|pleasure|goodbye|bye|cheers)\b|谢|客 气|再 见")
_COURTESY = (
    "thanks thank you you're you’re are welcome my pleasure goodbye bye cheers too again very so "
    "much most a lot for your help all everyone and no the is mine "
    "感谢 不用客气 再见 你们 您 大家 各位 也 非常 多 的帮助 太了"
)
_ALIKE = 0.85
_REMEMBERED = 4


class Print(NamedTuple):
    """Enough of a text to recognise it again."""

    pairs: frozenset[tuple[str, str]]
    numbers: list[str]

    @classmethod
    def of(cls, text: str, words: list[str]) -> "Print":
        edged = ["", *(words or [text.strip()]), ""]
        return cls(frozenset(pairwise(edged)), _NUMBER.findall(text))

    def matches(self, other: "Print", alike: float = _ALIKE) -> bool:
        # The same sentence with another number is a new bid, price or count.
        shared = len(self.pairs & other.pairs)
        union = len(self.pairs) + len(other.pairs) - shared
        return shared >= alike * union and self.numbers == other.numbers


class Staleness:
    """Counts the turns in a row that added nothing."""

    def __init__(self, names: list[str]) -> None:
        self.streak = 0
        self._courtesy = frozenset(words_of(" ".join([_COURTESY, *names])))
        self._said: dict[str, deque[Print]] = defaultdict(lambda: deque(maxlen=_REMEMBERED))

    def observe(self, answer: Message | Pass) -> None:
        if isinstance(answer, Pass):
            self.streak += answer.cause in ("empty", "declined")
            return
        words = words_of(answer.content)
        said, earlier = Print.of(answer.content, words), self._said[answer.speaker]
        thanks = self._courtesy.issuperset(words) and _THANKS.search(" ".join(words))
        self.streak = self.streak + 1 if thanks or any(map(said.matches, earlier)) else 0
        earlier.append(said)


def points_of(text: str) -> list[tuple[str, Print]]:
    """The sentences that are long enough to make a point."""
    sentences = ((sentence, words_of(sentence)) for sentence in _SENTENCE_END.split(text))
    return [(s.strip(), Print.of(s, words)) for s, words in sentences if len(words) >= 6]
