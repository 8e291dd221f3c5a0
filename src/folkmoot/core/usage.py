"""What calls cost."""

from dataclasses import dataclass
from typing import TypeVar

_Number = TypeVar("_Number", int, float)


@dataclass(frozen=True, slots=True)
class Usage:
    """The token counts and cost of model calls. None is unknown, and makes any sum unknown."""

    calls: int = 0
    """The number of model calls."""
    input_tokens: int | None = 0
    """Prompt tokens, including the cached ones."""
    cached_tokens: int | None = 0
    """Prompt tokens that the provider read from its cache."""
    output_tokens: int | None = 0
    """Tokens that the model generated."""
    cost: float | None = 0.0
    """The cost in US dollars."""

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.calls + other.calls,
            _sum(self.input_tokens, other.input_tokens),
            _sum(self.cached_tokens, other.cached_tokens),
            _sum(self.output_tokens, other.output_tokens),
            _sum(self.cost, other.cost),
        )

    @property
    def tokens(self) -> int | None:
        """Input and output tokens together."""
        return _sum(self.input_tokens, self.output_tokens)


UNREPORTED = Usage(1, None, None, None, None)
"""One call whose service said nothing of its usage."""


def _sum(left: _Number | None, right: _Number | None) -> _Number | None:
    return None if left is None or right is None else left + right


@dataclass(frozen=True, slots=True)
class Spent:
    """What counts against a run's limits."""

    usage: Usage = Usage()
    tokens: int = 0
    """Unlike `usage`, this and `cost` fill in estimates for what a service did not report."""
    cost: float = 0.0
    turns: int = 0
    seconds: float = 0.0
