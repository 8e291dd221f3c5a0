"""One arm's result on one row: a line of results.jsonl, and how its tokens are counted."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from folkmoot.bench.scoring.scorers import Status
from folkmoot.core.events import Call, Event
from folkmoot.core.usage import UNREPORTED, Usage
from folkmoot.log.inner_logs import calls_in
from folkmoot.text.tokens import estimate


@dataclass(frozen=True, slots=True)
class SeatAnswers:
    """The scores of a seat's first answer and of its last."""

    first: float
    last: float
    changed: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class ArmResult:
    arm: str
    member: str = ""
    """For a baseline, its model."""
    row: int
    repeat: int
    run: str
    status: Status
    score: float | None
    """None in a study that has no scorer."""
    answer: str | None = None
    """What the extractor found in the response."""
    target: Any = None
    first_score: float | None = None
    """The score of the first answer of the result's author, if it gave several."""
    seats: dict[str, SeatAnswers] | None = None
    """For each seat that answered more than once."""
    rounds: list[float] = field(default_factory=list)
    """For a panel, the score of its count after each round."""
    gaps: list[dict[str, str]] = field(default_factory=list)
    tokens: int
    estimated: bool = False
    """The service reported no usage for some call."""
    calls: int
    cost: float | None
    detail: str = ""
    provisional: bool = False
    """The service was failing, so the next `bench` command tries the row again."""
    judge_run: str | None = None
    judge_tokens: int = 0
    judge_cost: float | None = 0.0
    input: str = ""
    response: str | None = None
    fields: dict[str, Any] = field(default_factory=dict)
    """The row's own."""

    @property
    def key(self) -> tuple[int, int]:
        return self.row, self.repeat

    @property
    def turns(self) -> list[tuple[bool, bool]]:
        """Whether each seat that answered more than once was right at first, and at last."""
        if self.seats is None and self.first_score is not None:
            return [(self.first_score == 1, self.score == 1)]
        return [(each.first == 1, each.last == 1) for each in (self.seats or {}).values()]


def tokens_of(events: Iterable[Event]) -> int:
    """A reply from the cache counts as if it were new, so that no arm looks cheap by luck."""
    return sum(map(_tokens, calls_in(events)))


def cost_of(
    events: Iterable[Event], price: Callable[[str, int, int], float | None]
) -> float | None:
    """As for tokens. `price` takes a model's name, and the tokens in and out."""
    total = 0.0
    for call in calls_in(events):
        if (cost := _as_new(call).cost) is None:
            cost = price(
                call.model, call.size or call.estimate, estimate(call.text + call.reasoning)
            )
        if cost is None:
            return None
        total += cost
    return total


def is_estimated(events: Iterable[Event]) -> bool:
    return any(_as_new(call).tokens is None for call in calls_in(events))


def _as_new(call: Call) -> Usage:
    return (call.saved or UNREPORTED) if call.reused else call.usage


def _tokens(call: Call) -> int:
    if (tokens := _as_new(call).tokens) is not None:
        return tokens
    return (call.size or call.estimate) + estimate(call.text + call.reasoning)
