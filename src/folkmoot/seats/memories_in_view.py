"""Which long-term memories a seat's prompt already holds."""

import re
import weakref
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from folkmoot.core.model import Turn
from folkmoot.seats.history import History
from folkmoot.text.authorship import labelled

if TYPE_CHECKING:
    from folkmoot.seats.memory_index import MemoryIndex

_RECALLED = re.compile(r"- (.*(?:\n>.*)*)")


class MemoriesInView:
    """Reads on from where it left off, and starts again only when the history has been cut."""

    def __init__(self) -> None:
        self._index: weakref.ref[MemoryIndex] | None = None
        self._last: Turn | None = None
        self._turns = 1
        self._digests: set[int] = set()
        self._marks = bytearray()

    def marks(self, index: "MemoryIndex", history: History) -> bytearray:
        """For each place in the index, whether the prompt has that memory."""
        turns = history.turns
        grown = len(turns) >= self._turns and turns[self._turns - 1] is self._last
        if not (grown and self._index and self._index() is index):
            self._index, self._turns, self._digests = weakref.ref(index), 1, set()
            self._marks = bytearray(len(index))
        self._marks.extend(each in self._digests for each in index.digests[len(self._marks) :])
        for turn in turns[self._turns :]:
            # A memory holds the seat's own words as others heard them.
            own = turn.role == "assistant"
            digests = {
                *map(hash, _texts([labelled(history.seat, turn.text)] if own else turn.parts))
            }
            self._digests |= digests
            _mark(self._marks, index, digests)
        self._turns, self._last = len(turns), turns[-1]
        marks = self._marks.copy()
        _mark(marks, index, map(hash, _texts(history.heard)))
        return marks

    def holds(self, place: int, shown: str) -> bool:
        """Whether a memory was recalled in this shortened form. From then on, `marks` has it."""
        held = self._marks[place] = hash(shown.rstrip()) in self._digests
        return held


def _texts(parts: Iterable[str]) -> Iterator[str]:
    for part in parts:
        yield part
        yield from map(str.rstrip, _RECALLED.findall(part))


def _mark(marks: bytearray, index: "MemoryIndex", digests: Iterable[int]) -> None:
    for digest in digests:
        if (place := index.latest.get(digest)) is not None:
            marks[place] = True
