"""Compares two samples of respondents, who may be the same people, others, or partly the same."""

import math
from collections.abc import Hashable, Mapping
from statistics import fmean, variance
from typing import Any, NamedTuple

from folkmoot.protocols.survey.figures import Sample, alike, amount
from folkmoot.protocols.survey.intervals import ALPHA, t_quantile
from folkmoot.report.text import counted

Means = Mapping[Hashable, float]

_MOST_FREEDOM = 1000
"""Beyond this Student's t hardly changes, and only takes longer to work out."""


class Contrast(NamedTuple):
    difference: float
    low: float | None
    high: float | None
    verdict: str


def contrast(one: Means, other: Means, comparisons: int, *, is_share: bool) -> Contrast:
    """The difference of the means. It holds with the other `comparisons`, by Bonferroni's rule."""
    gap, level = fmean(one.values()) - fmean(other.values()), ALPHA / comparisons
    low = high = None
    if min(len(one), len(other)) > 1 and (spread := _spread(one, other, is_share=is_share)):
        centre, error, freedom = spread
        half = t_quantile(1 - level / 2, freedom) * error
        low, high = min(gap, centre - half), max(gap, centre + half)
        if is_share:
            low, high = max(low, -1.0), min(high, 1.0)
        apart = low > 0 or high < 0
    else:
        apart = min(len(one), len(other)) > 1 and not alike([gap, 0])
    shown = apart and _least_chance(one, other) <= level
    return Contrast(gap, low, high, ("higher" if gap > 0 else "lower") if shown else "inconclusive")


def compared(
    subject: str, arm: str, against: str, one: Sample, other: Sample, comparisons: int
) -> dict[str, Any]:
    """A comparison as summary.json has it. Its verdict is one that no missing answer could turn."""
    own, rival, pair = one.means(), other.means(), f"{arm} against {against}"
    pairs, missing = len(own.keys() & rival.keys()), one.missing + other.missing
    lacking = f"{one.missing:,} missing in {arm}, {other.missing:,} in {against}"
    found = {"arm": arm, "against": against, "pairs": pairs, "missing": missing}
    if not own or not rival:
        text = f"{subject}: {pair} has no verdict, as one of them has no answers ({lacking})."
        verdict = "withheld" if missing else "inconclusive"
        return found | dict.fromkeys(Contrast._fields) | {"verdict": verdict, "text": text}
    result = contrast(own, rival, comparisons, is_share=one.is_share)
    extremes = _extremes(one, other, comparisons) if missing else {result.verdict}
    basis = _basis(len(own), len(rival), pairs)
    figures = f"{_size(result, is_share=one.is_share)}; {basis}; "
    figures += lacking if missing else "none missing"
    if result.verdict == "inconclusive":
        text = f"{subject}: {pair} is inconclusive ({figures})."
        if _least_chance(own, rival) > ALPHA / comparisons:
            text += " So few respondents cannot show any difference."
        elif extremes != {"inconclusive"}:
            text += " The missing answers could hide a real difference."
    elif extremes != {result.verdict}:
        result = result._replace(verdict="withheld")
        text = (
            f"{subject}: {pair} has no verdict, as the missing answers could turn it ({figures})."
        )
    else:
        text = f"{subject}: {arm} is {result.verdict} than {against} ({figures})."
    return found | result._asdict() | {"text": text}


def _spread(one: Means, other: Means, *, is_share: bool) -> tuple[float, float, int] | None:
    """The difference, its standard error, and the degrees of freedom. None if nothing varies.

    Each respondent adds one term, whichever samples it is in. With the same people in both, that
    is the paired t-test, and with none in common it is Welch's.
    """
    sizes = [len(who) for who in _parts(one, other)]
    paired = sizes[0] >= sizes[1] + sizes[2]
    if is_share:
        # Imagined respondents keep rare answers from giving too narrow an interval: a gain and a
        # loss as Bonett and Price add them, or a yes and a no on each side as Agresti and Caffo do.
        first, second = object(), object()
        one = {**one, first: 1.0, second: 0.0}
        other = {**other, first if paired else object(): 0.0, second if paired else object(): 1.0}
    ours, theirs = _terms(one), _terms(other)
    squares = [
        math.fsum((ours.get(person, 0) - theirs.get(person, 0)) ** 2 for person in who)
        for who in _parts(one, other)
    ]
    for part, own, rival in () if paired else ((1, one, other), (2, other, one)):
        # A few who happen to agree do not show that their kind always does.
        if alike([*own.values()]):
            squares[part] += variance(rival.values()) / len(own)
    centre, total = fmean(one.values()) - fmean(other.values()), math.fsum(squares)
    if alike([centre, centre + math.sqrt(total)]):
        return None
    # Satterthwaite's rule.
    weights = (
        (square / total) ** 2 / max(size - 1, 1)
        for square, size in zip(squares, sizes, strict=True)
    )
    return centre, math.sqrt(total), max(1, min(int(1 / sum(weights) + 1e-6), _MOST_FREEDOM))


def _parts(one: Means, other: Means) -> tuple[set[Hashable], ...]:
    return one.keys() & other.keys(), one.keys() - other.keys(), other.keys() - one.keys()


def _terms(means: Means) -> dict[Hashable, float]:
    mean, scale = fmean(means.values()), math.sqrt(len(means) * (len(means) - 1))
    return {person: (value - mean) / scale for person, value in means.items()}


def _least_chance(one: Means, other: Means) -> float:
    """How often chance alone would give the most one-sided answers that so many can give."""
    both, ours, theirs = map(len, _parts(one, other))
    ways = math.lgamma(ours + theirs + 1) - math.lgamma(ours + 1) - math.lgamma(theirs + 1)
    return 2 * 0.5**both * math.exp(-ways)


def _extremes(one: Sample, other: Sample, comparisons: int) -> set[str]:
    """The verdicts had every missing answer favoured one side, and then the other.

    A number with no limit is taken to lie within those that were given.
    """
    given = [
        v for side in (one, other) for own in side.values.values() for v in own if v is not None
    ]
    least = min(given) if one.least is None else one.least
    most = max(given) if one.most is None else one.most
    return {
        contrast(one.means(ours), other.means(theirs), comparisons, is_share=one.is_share).verdict
        for ours, theirs in ((least, most), (most, least))
    }


def _size(result: Contrast, *, is_share: bool) -> str:
    gap, low, high = (
        "" if value is None else f"{value * 100:+.1f}" if is_share else amount(value)
        for value in (result.difference, result.low, result.high)
    )
    gap = f"{gap} points" if is_share else f"a difference of {gap}"
    return f"{gap}, from {low} to {high}" if low else f"{gap}, with no spread to give an interval"


def _basis(ours: int, theirs: int, pairs: int) -> str:
    if ours == theirs == pairs:
        return f"{counted(pairs, 'respondent')}, paired"
    return f"{ours:,} and {theirs:,} respondents, {f'{pairs:,} in both' if pairs else 'unpaired'}"
