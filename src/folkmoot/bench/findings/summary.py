"""What the results show: the contents of summary.json."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

from folkmoot.bench.baselines import MATCHED
from folkmoot.bench.conditions import TEAM
from folkmoot.bench.findings.verdicts import Scores, Side, compare
from folkmoot.bench.folder import FORMAT
from folkmoot.bench.members import best_member
from folkmoot.bench.plan import BenchPlan, rates_of
from folkmoot.bench.results import ArmResult
from folkmoot.bench.runner import BenchRunner
from folkmoot.protocols.survey.intervals import score_interval
from folkmoot.report.text import counted

ByArm = dict[str, list[ArmResult]]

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
_LOOSE_MATCH = 0.2
_STEADY_TEMPERATURE = 0.3


def summarise(bench: BenchRunner) -> dict[str, Any]:
    plan, results = bench.plan, bench.results
    by_row, best = plan.options.data is not None, best_member(plan, results)
    planned: ByArm = {arm: [result for result in results if result.arm == arm] for arm in plan.arms}
    alone = {m.name: planned.get(arm) for m, arm in zip(plan.members, plan.solo_arms, strict=True)}
    members = {} if "solo" in plan.scenarios else {k: v for k, v in alone.items() if v is not None}
    of: ByArm = {}
    for arm, own in planned.items():
        if arm in plan.scenarios or arm not in plan.solo_arms or arm in ("solo", f"solo: {best}"):
            of[arm if arm in plan.scenarios else arm.partition(": ")[0]] = own
    arms = {arm: _arm(own, by_row=by_row) for arm, own in of.items()}
    _describe_baselines(plan, arms, members, best)
    unit = "row" if by_row else "replicate"
    summary = {
        "format": FORMAT,
        "bench": plan.id,
        "scenario": plan.options.scenario,
        "data": plan.options.data and str(plan.options.data),
        "scorer": plan.scorer and plan.scorer.name,
        "language": plan.language,
        "status": bench.stop,
        "unit": unit,
        "repeats": plan.options.repeats,
        "planned": len(plan.units),
        "finished": bench.finished,
        "arms": arms,
        "members": {name: _arm(own, by_row=by_row) for name, own in members.items()},
        "comparisons": _comparisons(of, arms, members, unit),
        "by": {name: _grouped(plan, of, name) for name in plan.options.by if by_row},
        "judge": {
            "tokens": sum(result.judge_tokens for result in results),
            "cost": _total(result.judge_cost for result in results),
        },
    }
    return summary | {"notes": [*_shortcomings(summary, plan), *_cautions(bench)]}


def stop_note(summary: Mapping[str, Any]) -> str:
    """The one of its notes which says that it stopped early, if it did."""
    stop = _STOPS.get(summary["status"])
    return next((note for note in summary["notes"] if stop and note.startswith(stop)), "")


def reference_arm(arms: Sequence[str]) -> str:
    return next((arm for arm in (TEAM, "control") if arm in arms), arms[0])


def _describe_baselines(plan: BenchPlan, arms: dict[str, Any], members: ByArm, best: str) -> None:
    for name in (arm for arm in arms if arm not in plan.scenarios):
        arm, team = arms[name], arms[TEAM]
        arm["model"] = best if name == "solo" else plan.best or best
        member = next(each for each in plan.members if each.name == arm["model"])
        by = "cost" if team["cost"] and arm["cost"] and rates_of(member) else "tokens"
        if name in MATCHED and team[by]:
            arm["match"], arm["matched_by"] = arm[by] / team[by], by
    if len(members) > 1 and arms["solo"]["score"] is not None:
        # The best of several is likely to have been a little lucky.
        scores = (Scores.of(own, by_row=bool(plan.options.data)).given for own in members.values())
        spans = [score_interval(each, len(members)) for each in scores]
        arms["solo"] |= {"low": max(s.low for s in spans), "high": max(s.high for s in spans)}


def _comparisons(of: ByArm, arms: dict[str, Any], members: ByArm, unit: str) -> list[Any]:
    def side(arm: str) -> Side:
        model = arms[arm].get("model")
        rivals = [own for own in members.values() if own is not of[arm]] if arm == "solo" else []
        scores = [Scores.of(own, by_row=unit == "row") for own in (of[arm], *rivals)]
        return Side(f"{arm} ({model})" if model else arm, scores)

    anchor = reference_arm(list(of))
    # The team is judged against each of the others, and a treatment against its control.
    pairs = [(anchor, arm) if anchor == TEAM else (arm, anchor) for arm in of if arm != anchor]
    count = len(pairs) + max(len(members) - 1, 0)
    return [
        {"arm": one, "against": other, **compare(side(one), side(other), count, unit)}
        for one, other in pairs
        if arms[one]["score"] is not None
    ]


def _grouped(plan: BenchPlan, of: ByArm, field: str) -> dict[str, Any]:
    """Each arm's score for each value of one of the rows' fields."""
    groups = defaultdict[str, ByArm](lambda: defaultdict(list))
    for arm, results in of.items():
        for result in results:
            groups[plan.data.rows[result.row - 1].group(field)][arm].append(result)
    return {
        value: {arm: _score(own, by_row=True) for arm, own in groups[value].items()}
        for value in sorted(groups)
    }


def _score(results: Sequence[ArmResult], *, by_row: bool) -> dict[str, Any]:
    scores = Scores.of(results, by_row=by_row).given
    score, low, high = score_interval(scores) if scores else (None, None, None)
    items = len({result.row for result in results}) if by_row else len(results)
    return {"items": items, "score": score, "low": low, "high": high}


def _arm(results: Sequence[ArmResult], *, by_row: bool) -> dict[str, Any]:
    statuses = Counter[str](result.status for result in results)
    turns = [turn for result in results for turn in result.turns]
    return _score(results, by_row=by_row) | {
        "tokens": sum(result.tokens for result in results),
        "estimated": any(result.estimated for result in results),
        "cost": _total(result.cost for result in results),
        "runs": len(results),
        "calls": sum(result.calls for result in results),
        **{status: statuses[status] for status in _TROUBLES},
        "gaps": sum(bool(result.gaps) for result in results),
        "turned_right": turns.count((False, True)) if turns else None,
        "turned_wrong": turns.count((True, False)) if turns else None,
        "seats": _changes(results),
        "rounds": _by_round(results),
    }


def _changes(results: Sequence[ArmResult]) -> dict[str, dict[str, int]]:
    found = defaultdict[str, Counter[str]](Counter)
    for seat, each in (pair for result in results for pair in (result.seats or {}).items()):
        found[seat]["answered"] += 1
        found[seat]["changed"] += each.changed
        found[seat]["turned_right"] += each.first < 1 == each.last
        found[seat]["turned_wrong"] += each.last < 1 == each.first
    return {seat: dict(counts) for seat, counts in found.items()}


def _by_round(results: Sequence[ArmResult]) -> list[float]:
    """A panel that stopped early keeps its answer, and one that had none scores nothing."""
    count = max((len(result.rounds) for result in results), default=0)
    rounds = [result.rounds or [result.score or 0.0] for result in results]
    return [fmean(each[min(number, len(each) - 1)] for each in rounds) for number in range(count)]


def _shortcomings(summary: Mapping[str, Any], plan: BenchPlan) -> Iterable[str]:
    if stop := _STOPS.get(summary["status"]):
        unit = "row repeat" if summary["data"] and summary["repeats"] > 1 else summary["unit"]
        yield (
            f"{stop}. The figures cover only what every arm finished: {summary['finished']:,} of "
            f"{counted(summary['planned'], unit)}, which may be the quicker ones."
        )
    unscored = "have all their answers missing" if plan.surveys else "are left out of the measures"
    effect = "count as wrong" if summary["scorer"] else unscored
    arms = summary["arms"].items()
    for key, what in _TROUBLES.items():
        if shares := [
            f"{arm[key]:,} of {arm['runs']:,} in {name}" for name, arm in arms if arm[key]
        ]:
            yield f"Runs that {what} {effect}: {'; '.join(shares)}."
    if lacking := [f"{arm['gaps']:,} of {arm['runs']:,} in {n}" for n, arm in arms if arm["gaps"]]:
        yield f"Runs that finished with gaps, such as a seat's lost turn: {'; '.join(lacking)}."
    for name, arm in arms:
        if abs(arm.get("match", 1) - 1) > _LOOSE_MATCH:
            share = f"{arm['match']:.0%} of the team's {arm['matched_by']}"
            yield f"{name} is a poor match: it used {share}."
    if any(arm["estimated"] for arm in summary["arms"].values()):
        yield "Some tokens and costs are estimates: the service gave none."


def _cautions(bench: BenchRunner) -> Iterable[str]:
    plan = bench.plan
    best = best_member(plan, bench.results)
    if plan.waiting_arms:
        yield f"{' and '.join(plan.waiting_arms)} must wait until the best member is known."
    elif plan.best and plan.best != best and bench.stop == "finished":
        yield f"The matched baselines ran on {plan.best}. Run the bench again for {best}."
    if bench.stop != "finished" and bench.budget.tokens:
        yield f"With the rows that are not finished, {bench.budget.tokens:,} tokens have been used."
    voter = next(each for each in plan.members if each.name == (plan.best or best))
    temperature = voter.keys.get("temperature")
    if (
        "vote" in plan.options.baselines
        and temperature is not None
        and temperature <= _STEADY_TEMPERATURE
    ):
        yield f"At the solver's temperature of {temperature:g}, the vote's samples differ little."
    varied = {arm: scenario.data for arm, scenario in plan.scenarios.items() if arm != TEAM}
    for (one, data), (other, same) in itertools.combinations(varied.items(), 2):
        if data == same:
            yield f'"{one}" and "{other}" ran the same scenario. --model replaces every model.'
    coded = [seat.name for s in plan.scenarios.values() for seat in s.keys.agents if seat.python]
    if coded and plan.options.baselines:
        yield f"The baselines did not hear from the Python seat {coded[0]}, which favours the team."
    if plan.scorer and plan.scorer.judged and not plan.options.judge:
        yield "The judge is the solver's own model. Name another with --judge."
    if failure := next((r for r in bench.results if r.status in ("failed", "unscored")), None):
        yield f"The first failure, in run {failure.judge_run or failure.run}: {failure.detail}"
    if any(result.provisional for result in bench.results):
        yield "Some runs met a service that was down. The same command tries them again."


def _total(costs: Iterable[float | None]) -> float | None:
    listed = list(costs)
    return None if None in listed else sum(cost or 0.0 for cost in listed)
