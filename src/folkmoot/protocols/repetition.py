"""Detects repeated speeches and stalled talks, without a model."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise, takewhile
from typing import NamedTuple

from folkmoot.core.events import Message, Pass
from folkmoot.text.words import words_of

_POINT = re.compile(
    r"\d+|n['’]t\b|\b(?:yes|no|not|never|cannot|against|(?:dis)?agree|approve|accept|reject|refuse"
    r"|support|oppose|guilty|innocent|true|false)\b|[不没否]|反对|拒绝|赞成|同意|支持"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|[。！？\n]")
_THANKS = re.compile(r"\b(?:thanks?|welcome|pleasure|goodbye|bye|cheers)\b|谢|客 气|再 见")
_MAYBE_THANKS = re.compile("thank|welcome|pleasure|bye|cheers|谢|客|再")
"""Found in every text that has `_THANKS` among its words, with no need to split it."""
_COURTESY = (
    "thanks thank you you're you’re are welcome my pleasure goodbye bye cheers too again very so "
    "much most a lot for your help all everyone and no the is mine "
    "感谢 不用客气 再见 你们 您 大家 各位 也 非常 多 的帮助 太了"
)
_ALIKE = 0.85
_REMEMBERED = 4


class Fingerprint(NamedTuple):
    """A text's word pairs and key words, by which a near-duplicate is recognised."""

    pairs: frozenset[tuple[str, str]]
    points: list[str]
    """Its numbers, and its words for yes and no."""

    @classmethod
    def of(cls, text: str, words: list[str]) -> "Fingerprint":
        edged = ["", *(words or [text.strip()]), ""]
        return cls(frozenset(pairwise(edged)), _POINT.findall(text.casefold()))

    def matches(self, other: "Fingerprint", alike: float = _ALIKE) -> bool:
        # The same sentence with another number is a new bid, and with a denial a change of mind.
        shared = len(self.pairs & other.pairs)
        union = len(self.pairs) + len(other.pairs) - shared
        return shared >= alike * union and self.points == other.points


class _Speech:
    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def words(self) -> list[str]:
        return words_of(self.text)

    @cached_property
    def fingerprint(self) -> Fingerprint:
        return Fingerprint.of(self.text, self.words)


class StallDetector:
    """Notices when many turns in a row have added nothing.

    Speeches are compared only when there are enough for a stall, and the latest first: one that is
    new clears all before it unread.
    """

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._streak = 0
        self._unread: list[tuple[_Speech, list[_Speech]] | None] = []
        """Each speech with its speaker's last few, or None for a silence."""
        self._said: dict[str, list[_Speech]] = {}

    def observe(self, answer: Message | Pass) -> None:
        if isinstance(answer, Message):
            said, earlier = _Speech(answer.content), self._said.get(answer.speaker, [])
            self._unread.append((said, earlier))
            if not earlier and not _MAYBE_THANKS.search(answer.content.casefold()):
                self.reset()
            self._said[answer.speaker] = [*earlier[1 - _REMEMBERED :], said]
        elif answer.cause in ("empty", "declined"):
            self._unread.append(None)

    def reset(self) -> None:
        self._streak, self._unread = 0, []

    def reaches(self, turns: int) -> bool:
        if self._streak + len(self._unread) >= turns:
            stale = len(list(takewhile(self._is_stale, reversed(self._unread))))
            self._streak = stale + self._streak * (stale == len(self._unread))
            self._unread = []
        return self._streak >= turns

    @cached_property
    def _courtesy(self) -> frozenset[str]:
        return frozenset(words_of(" ".join([_COURTESY, *self._names])))

    def _is_stale(self, turn: tuple[_Speech, list[_Speech]] | None) -> bool:
        if turn is None:
            return True
        said, earlier = turn
        if _THANKS.search(" ".join(said.words)) and self._courtesy.issuperset(said.words):
            return True
        return any(said.fingerprint.matches(other.fingerprint) for other in earlier)


def points_of(text: str) -> list[tuple[str, Fingerprint]]:
    """The sentences that are long enough to make a point."""
    sentences = ((sentence, words_of(sentence)) for sentence in _SENTENCE_END.split(text))
    return [(s.strip(), Fingerprint.of(s, words)) for s, words in sentences if len(words) >= 6]
