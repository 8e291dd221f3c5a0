"""One arm's result on one row: a line of results.jsonl, and how its tokens are counted."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from folkmoot.bench.scoring.scorers import Status
from folkmoot.core.events import Call, Event
from folkmoot.text.tokens import estimate


@dataclass(frozen=True, slots=True, kw_only=True)
class ArmResult:
    arm: str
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
    """The score of the first answer given, before any discussion or revision."""
    tokens: int
    estimated: bool = False
    """The service reported no usage for some call, or the cache answered it."""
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

    @property
    def key(self) -> tuple[int, int]:
        return self.row, self.repeat


def tokens_of(events: Iterable[Event]) -> int:
    """A reply from the cache counts as if it were new, so that no arm looks cheap by luck."""
    return sum(_tokens(event) for event in events if isinstance(event, Call))


def is_estimated(events: Iterable[Event]) -> bool:
    return any(isinstance(e, Call) and (e.reused or e.usage.tokens is None) for e in events)


def _tokens(call: Call) -> int:
    if not call.reused and call.usage.tokens is not None:
        return call.usage.tokens
    return (call.size or call.estimate) + estimate(call.text + call.reasoning)
