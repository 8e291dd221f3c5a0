"""Intervals for paired scores. Each takes one value for each independent unit: a row or a run."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean

from folkmoot.protocols.survey.intervals import ALPHA, Interval, t_quantile

_POWER = 0.8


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


def _padded(differences: Sequence[float]) -> tuple[float, float]:
    """The mean and spread with one more win and one more loss, as Bonett and Price add them.

    Without these, arms that seldom disagree would get an interval that is far too narrow.
    """
    widest = max(map(abs, differences)) or 1.0
    padded = [*differences, widest, -widest]
    centre = fmean(padded)
    return centre, math.sqrt(fmean((each - centre) ** 2 for each in padded))
