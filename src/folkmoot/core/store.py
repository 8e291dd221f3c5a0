"""What the engine needs of a durable store."""

from collections.abc import Sequence
from typing import Protocol

from folkmoot.core.events import Event


class Store(Protocol):
    """Every method may raise StoreError."""

    def append(self, events: Sequence[Event]) -> None:
        """Store all of them, or none."""

    def claim(self, run: str, length: int) -> None:
        """Become the only writer of a run, whose log must still hold `length` events."""

    def release(self, run: str) -> None: ...

    def recall(self, key: str) -> str | None:
        """A cached reply."""

    def keep(self, key: str, reply: str) -> None: ...
