"""The panels that can be made of some candidates, and what each would have answered."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Counts = NDArray[np.int64]
NO_ANSWER = -1
MOST_SEARCHED = 8
"""Of more candidates, the search keeps those that are best for their cost."""
_LARGEST_STAGE = 3


@dataclass(frozen=True, slots=True)
class Sheet:
    """The candidates' answers. Each array has a line for each row, and a column for each seat."""

    answers: Counts
    """Within a row, answers that are the same have one number."""
    scores: Floats
    costs: Floats

    def __getitem__(self, rows: Sequence[int]) -> "Sheet":
        return Sheet(self.answers[rows], self.scores[rows], self.costs[rows])

    @property
    def seats(self) -> range:
        return range(self.answers.shape[1])


class Design(NamedTuple):
    stages: tuple[tuple[int, ...], ...]
    """One or two. Within each, the seat that wins a tie is first."""
    weights: tuple[float, ...] = ()
    """For every candidate, or empty if they are equal."""

    @property
    def members(self) -> list[int]:
        return [seat for stage in self.stages for seat in stage]


class Played(NamedTuple):
    """What a panel would have done on each row."""

    scores: Floats
    costs: Floats
    agreed: Counts
    asked: Counts


def alone(seat: int) -> Design:
    return Design(((seat,),))


def play(design: Design, sheet: Sheet) -> Played:
    """The same count as the `panel` protocol's, for all rows at once."""
    first, order = [*design.stages[0]], [seat for stage in design.stages[::-1] for seat in stage]
    opening, given = sheet.answers[:, first], sheet.answers[:, order]
    settled = (opening == opening[:, :1]).all(axis=1) & (opening[:, 0] != NO_ANSWER)
    alike = (given[:, :, None] == given[:, None, :]) & (given != NO_ANSWER)[:, :, None]
    weights = np.array([design.weights[seat] if design.weights else 1.0 for seat in order])
    rows, place = np.arange(len(given)), (alike @ weights).round(9).argmax(axis=1)
    return Played(
        sheet.scores[rows, np.where(settled, first[0], np.array(order)[place])],
        np.where(settled, sheet.costs[:, first].sum(axis=1), sheet.costs[:, order].sum(axis=1)),
        np.where(settled, len(first), alike[rows, place].sum(axis=1)),
        np.where(settled, len(first), len(order)),
    )


def designs(sheet: Sheet) -> Iterator[Design]:
    """Every seat alone, every vote of three or more, and every two stages of up to three each."""
    accuracy = sheet.scores.mean(axis=0)
    seats = sorted(_shortlist(sheet), key=lambda seat: -accuracy[seat])
    weightings = dict.fromkeys([(), _weights(sheet)])
    yield from map(alone, sheet.seats)
    for size in range(3, len(seats) + 1):
        yield from (Design((vote,), w) for vote in combinations(seats, size) for w in weightings)
    for first in _groups(seats, 2):
        for second in _groups([seat for seat in seats if seat not in first], 1):
            yield from (Design((first, second), weights) for weights in weightings)


def _groups(seats: Sequence[int], fewest: int) -> Iterator[tuple[int, ...]]:
    for size in range(fewest, _LARGEST_STAGE + 1):
        yield from combinations(seats, size)


def _weights(sheet: Sheet) -> tuple[float, ...]:
    """The log odds of being right, against one wrong answer of several, which is best for seats
    that err independently."""
    rows, right = len(sheet.scores), sheet.scores.sum(axis=0)
    wrong_answers = max(1, int(sheet.answers.max()))
    odds = wrong_answers * (right + 1) / (rows - right + 1)
    weights = tuple(round(max(math.log(each), 0.1), 2) for each in odds)
    return weights if len(set(weights)) > 1 else ()


def _shortlist(sheet: Sheet) -> list[int]:
    accuracy, cost = sheet.scores.mean(axis=0), sheet.costs.mean(axis=0)

    def merit(seat: int) -> tuple[int, float]:
        return int(((accuracy > accuracy[seat]) & (cost <= cost[seat])).sum()), -accuracy[seat]

    return sorted(sheet.seats, key=merit)[:MOST_SEARCHED]
