"""Compares two arms row by row, and gives no verdict that their missing answers could turn."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from folkmoot.bench.findings.intervals import difference_interval, units_needed
from folkmoot.bench.results import ArmResult
from folkmoot.protocols.survey.intervals import Interval

_NEGLIGIBLE = 0.02
_WORTH_FINDING = 0.05


class Scores(NamedTuple):
    """An arm's score for each unit, and the least and most that it might have been."""

    given: list[float]
    least: list[float]
    most: list[float]
    doubtful: int
    """How many runs failed, had gaps, or gave nothing that could be scored."""

    @classmethod
    def of(cls, results: Sequence[ArmResult], *, by_row: bool) -> "Scores":
        scored = [result for result in results if result.score is not None]

        def each(value: Callable[[ArmResult], float | None]) -> list[float]:
            return clustered({r.key: value(r) or 0.0 for r in scored}, by_row=by_row)

        return cls(
            each(lambda result: result.score),
            each(lambda result: 0 if result.gaps else result.score),
            each(lambda result: 1 if _in_doubt(result) else result.score),
            sum(map(_in_doubt, scored)),
        )


class Side(NamedTuple):
    name: str
    scores: Sequence[Scores]
    """Several if it is the best of some members, with the one that did best first."""


def compare(one: Side, other: Side, comparisons: int, unit: str) -> dict[str, Any]:
    own, rivals = one.scores[0], other.scores
    differences = _less(own.given, rivals[0].given)
    gap, low, high = span = against_best(own.given, [r.given for r in rivals], comparisons)
    verdict, more = _verdict(span), None
    if not any(own.given) and not any(score for each in rivals for score in each.given):
        verdict = "inconclusive"
    extremes = (
        _verdict(against_best(own.least, [each.most for each in rivals], comparisons)),
        _verdict(against_best(own.most, [each.least for each in rivals], comparisons)),
    )
    figures = f"{gap * 100:+.1f} points, from {low * 100:+.1f} to {high * 100:+.1f}"
    pair = f"{one.name} against {other.name}"
    if verdict != "inconclusive" and set(extremes) != {verdict}:
        doubts = {
            one.name: own.doubtful,
            other.name: rivals[0].doubtful,
            "the other members": sum(each.doubtful for each in rivals[1:]),
        }
        counts = ", ".join(f"{count:,} in {name}" for name, count in doubts.items() if count)
        verdict = "withheld"
        text = (
            f"{pair} has no verdict: runs that failed, had gaps or gave no answer could turn it "
            f"({counts}). Mend those first."
        )
    elif verdict in ("better", "worse"):
        text = f"{one.name} is {verdict} than {other.name} ({figures})."
    elif verdict == "level":
        text = f"{one.name} and {other.name} are level to within two points ({figures})."
    elif not any([*own.given, *rivals[0].given]):
        text = f"{pair} is inconclusive: neither scored."
    else:
        sought = abs(gap) if abs(gap) >= _NEGLIGIBLE else _WORTH_FINDING
        more = units_needed(differences, sought, comparisons)
        text = (
            f"{pair} is inconclusive ({figures}): about {more:,} more {unit}s are needed to show "
            f"a gap of {sought * 100:.0f} points."
        )
    if verdict == "inconclusive" and {"better", "worse"} & set(extremes):
        text += " Runs that failed, had gaps or gave no answer could hide a real one."
    found = {"difference": gap, "low": low, "high": high, "verdict": verdict}
    return found | {"more_needed": more, "text": text}


def clustered(values: Mapping[tuple[int, int], float], *, by_row: bool) -> list[float]:
    """One mean for each row. Its repeats are alike, and would overstate the evidence."""
    clusters: dict[int, list[float]] = defaultdict(list)
    for (row, repeat), value in values.items():
        clusters[row if by_row else repeat].append(value)
    return [fmean(cluster) for cluster in clusters.values()]


def against_best(own: list[float], rivals: Sequence[list[float]], comparisons: float) -> Interval:
    """It holds whichever rival is truly the best, and not only for the one that seemed so."""
    each = (difference_interval(_less(own, rival), comparisons) for rival in rivals)
    return Interval(*map(min, zip(*each, strict=True)))


def _verdict(span: Interval) -> str:
    if span.low > 0 or span.high < 0:
        return "better" if span.low > 0 else "worse"
    return "level" if max(-span.low, span.high) <= _NEGLIGIBLE else "inconclusive"


def _less(one: Sequence[float], other: Sequence[float]) -> list[float]:
    return [a - b for a, b in zip(one, other, strict=True)]


def _in_doubt(result: ArmResult) -> bool:
    return result.status != "ok" or bool(result.gaps)
