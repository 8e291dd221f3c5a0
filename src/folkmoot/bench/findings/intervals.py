"""Interval estimates. Each takes one value for each independent unit: a row, or a run."""

import math
from collections.abc import Sequence
from functools import cache
from statistics import NormalDist, fmean, variance
from typing import NamedTuple

ALPHA = 0.05
_POWER = 0.8


class Interval(NamedTuple):
    value: float
    low: float
    high: float


def score_interval(scores: Sequence[float], among: int = 1) -> Interval:
    """Wilson's interval. Scores between 0 and 1 vary less than coin tosses, and count as more.

    It holds together with the others that it is `among`.
    """
    n, mean, level = len(scores), fmean(scores), 1 - ALPHA / among / 2
    size, z = float(n), NormalDist().inv_cdf(level)
    if n > 1 and any(0 < score < 1 for score in scores):
        # One imagined coin toss keeps a few like scores from passing for certainty.
        toss = mean * (1 - mean)
        size = n * toss * (n + 1) / (variance(scores) * (n - 1) + toss)
        z = t_quantile(level, n - 1)
    centre = (mean + z * z / (2 * size)) / (1 + z * z / size)
    half = z * math.sqrt(mean * (1 - mean) / size + (z / (2 * size)) ** 2) / (1 + z * z / size)
    return Interval(mean, max(0.0, min(mean, centre - half)), min(1.0, max(mean, centre + half)))


def difference_interval(differences: Sequence[float], comparisons: float = 1) -> Interval:
    """For paired scores. It holds for all the `comparisons` together, by Bonferroni's rule."""
    n, mean = len(differences), fmean(differences)
    if n < 2:
        return Interval(mean, -1.0, 1.0)
    centre, spread = _padded(differences)
    half = t_quantile(1 - ALPHA / comparisons / 2, n - 1) * spread / math.sqrt(n + 2)
    return Interval(mean, max(-1.0, min(mean, centre - half)), min(1.0, max(mean, centre + half)))


def units_needed(differences: Sequence[float], gap: float, comparisons: int = 1) -> int:
    """How many more would show a true difference of `gap` four times in five."""
    z = NormalDist().inv_cdf(1 - ALPHA / comparisons / 2) + NormalDist().inv_cdf(_POWER)
    n = len(differences)
    more = max(math.ceil((z * _padded(differences)[1] / gap) ** 2) - n, 8 - n, n // 4, 1)
    step = 10 ** max(0, len(str(more)) - 2)
    return int(math.ceil(more / step) * step)


def mean_interval(values: Sequence[float], comparisons: int = 1) -> Interval | None:
    """Student's interval, for measures with no fixed range. None for a single value."""
    if len(values) < 2:
        return None
    mean, error = fmean(values), math.sqrt(variance(values) / len(values))
    half = t_quantile(1 - ALPHA / comparisons / 2, len(values) - 1) * error
    return Interval(mean, mean - half, mean + half)


def _padded(differences: Sequence[float]) -> tuple[float, float]:
    """The mean and spread with one more win and one more loss, as Bonett and Price add them.

    Without these, arms that seldom disagree would get an interval that is far too narrow.
    """
    widest = max(map(abs, differences)) or 1.0
    padded = [*differences, widest, -widest]
    centre = fmean(padded)
    return centre, math.sqrt(fmean((each - centre) ** 2 for each in padded))


@cache
def t_quantile(probability: float, freedom: int) -> float:
    """The one thing wanted of scipy, which is too large to require for it. Tested against it."""
    low, high = 0.0, math.pi / 2
    for _ in range(60):
        angle = (low + high) / 2
        inside = _within(angle, freedom) < 2 * probability - 1
        low, high = (angle, high) if inside else (low, angle)
    return math.sqrt(freedom) * math.tan(low)


def _within(angle: float, freedom: int) -> float:
    """P(|T| < t) where tan(angle) = t / sqrt(freedom): a finite series for whole `freedom`."""
    odd, cosine = freedom % 2, math.cos(angle)
    term, total = cosine if odd else 1.0, 0.0
    for power in range(odd, freedom - 1, 2):
        total += term
        term *= cosine * cosine * (power + 1) / (power + 2)
    return (angle + math.sin(angle) * total) * 2 / math.pi if odd else math.sin(angle) * total
