"""What a program may use, and what became of it."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["ok", "error", "timeout", "memory", "output", "unsupported"]

FLOOD = 1_000_000
"""A program that prints this many characters beyond what is kept is stopped."""


@dataclass(frozen=True, slots=True)
class Allowance:
    seconds: float
    megabytes: int
    characters: int


@dataclass(frozen=True, slots=True)
class Outcome:
    status: Status
    """`unsupported`: the sandbox lacks an import or a feature, so the code may well be right."""
    output: str = ""
    """What it printed, on either stream."""
    value: str | None = None
    """The repr of its last line's value. None if there is none, or the line was not reached."""
    error: str = ""
    """The traceback."""
    cut: bool = False
    """It printed more than `output` holds."""


class Printout:
    """Keeps the start of what a program prints, and counts the rest."""

    def __init__(self, room: int) -> None:
        self._room = room
        self._pieces: list[str] = []

    def add(self, text: str) -> None:
        if self._room > 0:
            self._pieces.append(text[: self._room])
        self._room -= len(text)

    @property
    def flooded(self) -> bool:
        return self._room < -FLOOD

    def outcome(self, status: Status, value: str | None = None, error: str = "") -> Outcome:
        if self.flooded:
            status, value, error = "output", None, ""
        return Outcome(status, "".join(self._pieces), value, error, cut=self._room < 0)
