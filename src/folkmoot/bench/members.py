"""Which of a team's models is its best, and what a baseline's results are therefore called."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from folkmoot.bench.baselines import BASELINES
from folkmoot.bench.plan import BenchPlan
from folkmoot.bench.results import ArmResult

_SUPERSEDED = "without the team's tools"


def best_member(plan: BenchPlan, results: Sequence[ArmResult]) -> str:
    """The one with the highest score alone. Of equals, the cheapest."""
    scores, costs, arms = (
        defaultdict[str, float](float),
        defaultdict[str, float](float),
        plan.solo_arms,
    )
    for result in (each for each in results if each.arm in arms):
        scores[result.member] += result.score or 0
        costs[result.member] += result.cost or 0
    names = [member.name for member in plan.members]
    return min(names, key=lambda name: (-round(scores[name], 9), round(costs[name], 9)))


def best_is_known(plan: BenchPlan, results: Sequence[ArmResult]) -> bool:
    """Whether it stays the best, however the rows that met an outage come out next time."""
    best = best_member(plan, results)
    hopeful = [replace(r, score=1.0) if r.provisional and r.member != best else r for r in results]
    return best_member(plan, hopeful) == best


def as_published(result: ArmResult, best: str) -> ArmResult:
    """The best member's arms go by their plain names."""
    return replace(result, arm=result.arm.removesuffix(f": {best}")) if result.member else result


def as_planned(plan: BenchPlan, result: ArmResult) -> ArmResult:
    """A stored result, under its arm as the plan calls it."""
    if result.arm not in BASELINES or result.arm in plan.scenarios:
        return result
    # A line that names no member is the solver's, with only what its own seat had.
    solver = plan.members[0]
    member = result.member or (_SUPERSEDED if solver.borrows else solver.name)
    plain = len(plan.members) == 1 and member != _SUPERSEDED
    return replace(result, arm=result.arm if plain else f"{result.arm}: {member}", member=member)
