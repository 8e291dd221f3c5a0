"""What the results show: the contents of summary.json."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

from folkmoot.bench.baselines import MATCHED
from folkmoot.bench.conditions import TEAM
from folkmoot.bench.findings.intervals import difference_interval, score_interval, units_needed
from folkmoot.bench.folder import FORMAT
from folkmoot.bench.results import ArmResult
from folkmoot.bench.runner import BenchRunner
from folkmoot.report.text import counted

_TROUBLES = {
    "failed": "failed",
    "unparsed": "held no readable answer",
    "unsupported": "needed something that the sandbox lacks, and may be right,",
    "unscored": "could not be scored",
}
_STOPS = {
    "budget": "The budget ran out",
    "interrupted": "The bench was interrupted",
    "failed": "A fault stopped the bench",
}
_NEGLIGIBLE = 0.02
_WORTH_FINDING = 0.05
_LOOSE_MATCH = 0.2
_STEADY_TEMPERATURE = 0.3


def summarise(bench: BenchRunner) -> dict[str, Any]:
    plan, results = bench.plan, bench.results
    by_row = plan.options.data is not None
    of = {arm: [result for result in results if result.arm == arm] for arm in plan.arms}
    scored = {arm: {r.key: r.score for r in of[arm] if r.score is not None} for arm in of}
    scores = {arm: clustered(own, by_row=by_row) for arm, own in scored.items()}
    arms = {arm: _arm(own, scores[arm], by_row=by_row) for arm, own in of.items()}
    for arm in MATCHED:
        if arm in arms and arms[TEAM]["tokens"]:
            arms[arm]["match"] = arms[arm]["tokens"] / arms[TEAM]["tokens"]
    unit, anchor = "row" if by_row else "replicate", reference_arm(plan.arms)
    # The team is judged against each of the others, and a treatment against its control.
    pairs = [(anchor, a) if anchor == TEAM else (a, anchor) for a in plan.arms if a != anchor]
    summary = {
        "format": FORMAT,
        "bench": plan.id,
        "scenario": plan.options.scenario,
        "data": plan.options.data and str(plan.options.data),
        "scorer": plan.scorer and plan.scorer.name,
        "status": bench.stop,
        "unit": unit,
        "repeats": plan.options.repeats,
        "planned": len(plan.units),
        "finished": bench.finished,
        "arms": arms,
        "comparisons": [
            compare(one, other, scores, len(pairs), unit) for one, other in pairs if scores[one]
        ],
        "judge": {
            "tokens": sum(result.judge_tokens for result in results),
            "cost": _total(result.judge_cost for result in results),
        },
    }
    return summary | {"notes": [*_shortcomings(summary), *_cautions(bench)]}


def reference_arm(arms: Sequence[str]) -> str:
    return next((arm for arm in (TEAM, "control") if arm in arms), arms[0])


def compare(
    one: str, other: str, scores: Mapping[str, Sequence[float]], comparisons: int, unit: str
) -> dict[str, Any]:
    differences = [a - b for a, b in zip(scores[one], scores[other], strict=True)]
    gap, low, high = difference_interval(differences, comparisons)
    span, more = f"{gap * 100:+.1f} points, from {low * 100:+.1f} to {high * 100:+.1f}", None
    if low > 0 or high < 0:
        verdict = "better" if low > 0 else "worse"
        text = f"{one} is {verdict} than {other} ({span})."
    elif not any([*scores[one], *scores[other]]):
        verdict, text = "inconclusive", f"{one} against {other} is inconclusive: neither scored."
    elif max(-low, high) <= _NEGLIGIBLE:
        verdict, text = "level", f"{one} and {other} are level to within two points ({span})."
    else:
        sought = abs(gap) if abs(gap) >= _NEGLIGIBLE else _WORTH_FINDING
        verdict, more = "inconclusive", units_needed(differences, sought, comparisons)
        text = (
            f"{one} against {other} is inconclusive ({span}): about {more:,} more {unit}s are "
            f"needed to show a gap of {sought * 100:.0f} points."
        )
    return {
        "arm": one,
        "against": other,
        "difference": gap,
        "low": low,
        "high": high,
        "verdict": verdict,
        "more_needed": more,
        "text": text,
    }


def clustered(values: Mapping[tuple[int, int], float], *, by_row: bool) -> list[float]:
    """One mean for each row. Its repeats are alike, and would overstate the evidence."""
    clusters: dict[int, list[float]] = defaultdict(list)
    for (row, repeat), value in values.items():
        clusters[row if by_row else repeat].append(value)
    return [fmean(cluster) for cluster in clusters.values()]


def _arm(results: Sequence[ArmResult], scores: Sequence[float], *, by_row: bool) -> dict[str, Any]:
    score, low, high = score_interval(scores) if scores else (None, None, None)
    statuses = Counter[str](result.status for result in results)
    turns = [(r.first_score == 1, r.score == 1) for r in results if r.first_score is not None]
    return {
        "items": len({result.row for result in results}) if by_row else len(results),
        "score": score,
        "low": low,
        "high": high,
        "tokens": sum(result.tokens for result in results),
        "estimated": any(result.estimated for result in results),
        "cost": _total(result.cost for result in results),
        "runs": len(results),
        "calls": sum(result.calls for result in results),
        **{status: statuses[status] for status in _TROUBLES},
        "turned_right": turns.count((False, True)) if turns else None,
        "turned_wrong": turns.count((True, False)) if turns else None,
    }


def _shortcomings(summary: Mapping[str, Any]) -> Iterable[str]:
    if stop := _STOPS.get(summary["status"]):
        unit = "row repeat" if summary["data"] and summary["repeats"] > 1 else summary["unit"]
        yield (
            f"{stop}. The figures cover only what every arm finished: {summary['finished']:,} of "
            f"{counted(summary['planned'], unit)}, which may be the quicker ones."
        )
    effect = "count as wrong" if summary["scorer"] else "are left out of the measures"
    arms = summary["arms"].items()
    for key, what in _TROUBLES.items():
        if shares := [
            f"{arm[key]:,} of {arm['runs']:,} in {name}" for name, arm in arms if arm[key]
        ]:
            yield f"Runs that {what} {effect}: {'; '.join(shares)}."
    for name, arm in arms:
        if abs(arm.get("match", 1) - 1) > _LOOSE_MATCH:
            yield f"{name} is a poor match: it used {arm['match']:.0%} of the team's tokens."
    if any(arm["estimated"] for arm in summary["arms"].values()):
        yield "Some token counts are estimates: the service gave none, or the cache answered."


def _cautions(bench: BenchRunner) -> Iterable[str]:
    plan = bench.plan
    temperature = plan.solver.keys.get("temperature")
    if "vote" in plan.arms and temperature is not None and temperature <= _STEADY_TEMPERATURE:
        yield f"At the solver's temperature of {temperature:g}, the vote's samples differ little."
    varied = {arm: scenario.data for arm, scenario in plan.scenarios.items() if arm != TEAM}
    for (one, data), (other, same) in itertools.combinations(varied.items(), 2):
        if data == same:
            yield f'"{one}" and "{other}" ran the same scenario. --model replaces every model.'
    coded = [seat.name for s in plan.scenarios.values() for seat in s.keys.agents if seat.python]
    if coded and any(arm not in plan.scenarios for arm in plan.arms):
        yield f"The baselines did not hear from the Python seat {coded[0]}, which favours the team."
    if plan.scorer and plan.scorer.judged and not plan.options.judge:
        yield "The judge is the solver's own model. Name another with --judge."
    if failure := next((r for r in bench.results if r.status in ("failed", "unscored")), None):
        yield f"The first failure, in run {failure.judge_run or failure.run}: {failure.detail}"
    if any(result.provisional for result in bench.results):
        yield "Some runs failed while the service was down. The same command tries them again."


def _total(costs: Iterable[float | None]) -> float | None:
    listed = list(costs)
    return None if None in listed else sum(cost or 0.0 for cost in listed)
