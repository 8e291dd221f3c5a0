"""An index of long-term memories, which ranks them all without reading any from the store.

It is derived from the store, and kept in this process alone. It holds hashes, and no words.
"""

import math
import re
from array import array
from collections.abc import Sequence
from typing import Any

import numpy
from numpy.typing import NDArray

from folkmoot.core.recollections import Recollection
from folkmoot.tools.documents.terms import terms_of

ORDINARY = 5
"""The importance of a memory that has no rating."""

Places = NDArray[numpy.intp]
_Scores = NDArray[numpy.floating[Any]]
_TERM = re.compile(r"\w+")
_FADED = 2000
"""After so many later memories, recency is too small to count."""
_RECENCY = 0.5 * 0.99 ** numpy.arange(_FADED)[::-1]


class MemoryIndex:
    """A memory is known by its place, which counts from the oldest."""

    def __init__(self, embedder: str) -> None:
        self.embedder = embedder
        """Whose vectors it takes."""
        self.ids: list[str] = []
        self.digests = array("q")
        """The hash of each one's text."""
        self.latest: dict[int, int] = {}
        """For each of those, the last place that has it."""
        self.unrated: list[int] = []
        self.unreflected = 0
        """The place after the last reflection."""
        self.last_read: dict[str, str] = {}
        """For each name in the store, the id that has been read up to."""
        self.rows_read = 0
        self._repeated, self._importance, self._embedded = bytearray(), bytearray(), bytearray()
        self._lengths = array("f")
        self._postings: dict[int, array[int]] = {}
        self._vectors = numpy.zeros((0, 0), "f")

    def __len__(self) -> int:
        return len(self.ids)

    def add(self, memory: Recollection) -> None:
        place, digest, terms = len(self), hash(memory.text), _terms(memory.text)
        if (earlier := self.latest.get(digest)) is not None:
            self._repeated[earlier] = True
        self.latest[digest] = place
        self.ids.append(memory.id)
        self.digests.append(digest)
        self._lengths.append(math.sqrt(len(terms) + 1))
        for flags in (self._repeated, self._importance, self._embedded):
            flags.append(0)
        for term in terms:
            if term not in self._postings:
                self._postings[term] = array("i")
            self._postings[term].append(place)
        if memory.importance is None:
            self.unrated.append(place)
        if memory.reflection:
            self.unreflected = place + 1
        self.annotate(place, memory)

    def annotate(self, place: int, memory: Recollection) -> None:
        """Take in its importance and its vector, if it has them."""
        if memory.importance is not None:
            self._importance[place] = memory.importance
        if memory.vector and memory.embedder == self.embedder:
            vector = numpy.frombuffer(memory.vector, "f")
            if place >= len(self._vectors):
                grown = numpy.zeros((len(self) * 3 // 2, len(vector)), "f")
                if len(self._vectors):
                    grown[: len(self._vectors)] = self._vectors
                self._vectors = grown
            self._vectors[place], self._embedded[place] = vector, True

    def latest_unrated(self, most: int) -> list[int]:
        found: list[int] = []
        while self.unrated and len(found) < most:
            if not self._importance[place := self.unrated.pop()]:
                found.append(place)
        found.reverse()
        self.unrated += found
        return found

    def importance_since_reflection(self) -> int:
        return int(_numbers(self._importance[self.unreflected :]).sum())

    def candidates(self, hidden: bytearray) -> Places:
        """All but the `hidden`, and those that a later memory repeats."""
        return numpy.flatnonzero((_numbers(hidden) | _numbers(self._repeated)) == 0)

    def without_vectors(self, places: Places) -> list[int]:
        lacking: list[int] = places[_numbers(self._embedded)[places] == 0].tolist()
        return lacking

    def shortlist(
        self, places: Places, situation: str, meaning: Sequence[float] | None, most: int
    ) -> list[int]:
        """The best of `places` by relevance, importance and recency, the best first."""
        importance = _numbers(self._importance)[places]
        merit = 1.5 * self._relevance(places, situation, meaning)
        merit += numpy.where(importance, importance, ORDINARY) / 10
        merit[-_FADED:] += _RECENCY[-len(places) :]
        best = numpy.argpartition(merit, -min(most, len(places)))[-most:]
        ranked: list[int] = places[best[numpy.argsort(-merit[best])]].tolist()
        return ranked

    def _relevance(
        self, places: Places, situation: str, meaning: Sequence[float] | None
    ) -> _Scores:
        """By meaning where there is a vector, and by words where there is none."""
        embedded = _numbers(self._embedded)[places] != 0
        if meaning is None or not embedded.any():
            return _scaled(self._overlap(situation)[places])
        relevance = numpy.zeros(len(places))
        if not embedded.all():
            relevance = _scaled(self._overlap(situation)[places])
        known = places[embedded]
        # Not `@`, whose threads spin for longer than this takes.
        cosines = numpy.einsum("ij,j", self._vectors[: known[-1] + 1], numpy.asarray(meaning, "f"))
        relevance[embedded] = _scaled(cosines[known])
        return relevance

    def _overlap(self, situation: str) -> _Scores:
        """Shared words. A rare one counts for more, or many common ones would bury it."""
        scores = numpy.zeros(len(self))
        for term in _terms(situation):
            if postings := self._postings.get(term):
                rarity = math.log(1 + (len(self) - len(postings) + 0.5) / (len(postings) + 0.5))
                scores[numpy.array(postings, numpy.intp)] += rarity
        scores /= numpy.array(self._lengths)
        return scores


def _terms(text: str) -> list[int]:
    """In the text's order, so that sums come out the same in every process."""
    return [*map(hash, dict.fromkeys(_TERM.findall(terms_of(text))))]


def _numbers(flags: bytearray) -> NDArray[numpy.uint8]:
    """A copy, since a bytearray cannot grow while an array looks into it."""
    return numpy.frombuffer(bytes(flags), numpy.uint8)


def _scaled(scores: _Scores) -> NDArray[numpy.float64]:
    low = scores.min()
    return numpy.asarray((scores - low) / (scores.max() - low or 1), float)
