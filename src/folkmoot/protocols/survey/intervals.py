"""Intervals for a share and for a mean. Each takes one value for each independent unit."""

import math
from collections.abc import Sequence
from functools import cache
from statistics import NormalDist, fmean, variance
from typing import NamedTuple

ALPHA = 0.05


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


def mean_interval(values: Sequence[float], comparisons: int = 1) -> Interval | None:
    """Student's interval, for measures with no fixed range. None for a single value."""
    if len(values) < 2:
        return None
    mean, error = fmean(values), math.sqrt(variance(values) / len(values))
    half = t_quantile(1 - ALPHA / comparisons / 2, len(values) - 1) * error
    return Interval(mean, mean - half, mean + half)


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
