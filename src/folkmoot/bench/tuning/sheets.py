"""The candidates' results as arrays, parted into rows to choose on and rows to hold out."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from folkmoot.answers.agreement import answer_in, merged
from folkmoot.bench.plan import BenchPlan
from folkmoot.bench.results import ArmResult
from folkmoot.bench.tuning.designs import NO_ANSWER, Sheet

_CHOSEN_ON = 0.4
"""The test needs more rows than the search does."""


class PartedSheets(NamedTuple):
    first: Sheet
    held_out: Sheet
    tokens: Sheet
    """The held-out part again, with tokens as its costs."""
    priced: bool
    """Costs are in dollars. Otherwise they are in tokens."""
    held_out_rows: list[int]


def parts_of(plan: BenchPlan, results: Sequence[ArmResult]) -> PartedSheets | None:
    """None if too few rows are finished. `results` has each row's arms in the plan's order."""
    width = len(plan.scenarios)
    rows = [results[at : at + width] for at in range(0, len(results), width)]
    rows = [row for row in rows if not any(result.provisional for result in row)]
    # A task that is there twice must not be in both parts.
    tasks = sorted({row[0].input for row in rows}, key=lambda task: _lot(plan.seed, task))
    if len(tasks) < 2:
        return None
    chosen = set(tasks[: max(1, round(len(tasks) * _CHOSEN_ON))])
    costs = [[result.cost for result in row] for row in rows]
    priced = not any(None in row for row in costs) and any(map(any, costs))
    answers = np.array([_numbered(plan, row) for row in rows])
    scores = np.array([[result.score or 0.0 for result in row] for row in rows])
    # A reply in which the panel finds no answer cannot win its count.
    scores[answers == NO_ANSWER] = 0
    tokens = Sheet(answers, scores, np.array([[float(r.tokens) for r in row] for row in rows]))
    sheet = Sheet(answers, scores, np.array(costs)) if priced else tokens
    first = [at for at, row in enumerate(rows) if row[0].input in chosen]
    rest = [at for at, row in enumerate(rows) if row[0].input not in chosen]
    return PartedSheets(
        sheet[first], sheet[rest], tokens[rest], priced, [rows[at][0].row for at in rest]
    )


def _numbered(plan: BenchPlan, results: Sequence[ArmResult]) -> list[int]:
    assert plan.scorer
    kind, options = plan.scorer.name, plan.data.rows[results[0].row - 1].options
    answers = merged([answer_in(each.response or "", kind, options) for each in results], kind)
    distinct = list(dict.fromkeys(filter(None, answers)))
    return [distinct.index(answer) if answer else NO_ANSWER for answer in answers]


def _lot(seed: int, task: str) -> bytes:
    return hashlib.sha256(f"{seed}/{task}".encode()).digest()
