"""One arm's result on one row: a line of results.jsonl."""

from dataclasses import dataclass
from typing import Any

from folkmoot.bench.scorers import Status


@dataclass(frozen=True, slots=True, kw_only=True)
class Result:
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
