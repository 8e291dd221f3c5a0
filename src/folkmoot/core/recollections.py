"""Long-term memories, and what the engine needs of the place that keeps them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

EVERYONE = "*"


@dataclass(frozen=True, slots=True)
class Recollection:
    id: str
    """The run and key of what it was made from, so that storing it twice stores it once."""
    text: str
    time: float
    reflection: bool = False
    importance: int | None = None
    """From 1 to 10, once a model has rated it."""
    embedder: str = ""
    vector: bytes = b""
    """32-bit floats, from `embedder`."""
    hearers: str = ""
    """Who may recall it: EVERYONE, or a JSON list of seats. Empty if the store never knew."""


class Archive(Protocol):
    """Every method may raise StoreError."""

    def remember(self, name: str, memories: Sequence[Recollection]) -> None:
        """Add the ones that are new."""

    def annotate(self, name: str, memories: Sequence[Recollection]) -> None:
        """Store the importance and vectors of these."""

    def memories(
        self, name: str, limit: int, before: float | None = None, start: str | None = None
    ) -> list[Recollection]:
        """The oldest ones, or those from the id `start` on, itself first. None if that has gone."""

    def memories_by_id(self, name: str, ids: Sequence[str]) -> list[Recollection]:
        """Those of them that are there, in any order."""

    def memory_count(self, name: str) -> int: ...
