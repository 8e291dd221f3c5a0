"""What a whole bench is likely to use, worked out with no call to a model."""

from dataclasses import replace
from statistics import fmean

from folkmoot.bench.baselines import MATCHED
from folkmoot.bench.conditions import TEAM
from folkmoot.bench.jobs import Job
from folkmoot.bench.plan import BenchPlan
from folkmoot.bench.rehearsal import rehearsed
from folkmoot.core.usage import UNREPORTED, Usage
from folkmoot.scenario import estimate, restore
from folkmoot.scenario.estimating import TYPICAL_REPLY

_SAMPLE = 8


def estimate_usage(plan: BenchPlan) -> dict[str, Usage | None]:
    """For each arm, and any judge. None where a user's own protocol could not be rehearsed."""
    sample = [*map(plan.unit, range(0, plan.size, -(-plan.size // _SAMPLE)))]
    prices = dict[str, Usage]()
    for arm in plan.scenarios:
        prices[arm] = _scaled([_one(plan.job(arm, unit)) for unit in sample], plan.size)
    for arm in plan.solo_arms if plan.options.baselines else ():
        prices[arm] = _scaled([_one(_once(plan.job(arm, unit))) for unit in sample], plan.size)
    if plan.options.baselines:
        # Which member is best is not yet known. In dollars the match is the same for any.
        team, alone = prices[TEAM], prices[plan.solo_arms[0]]
        used = (team.cost, alone.cost) if team.cost and alone.cost else (team.tokens, alone.tokens)
        times = max(1, used[0] / used[1]) if used[0] and used[1] else 1
        for arm in (each for each in plan.options.baselines if each in MATCHED):
            prices[arm] = UNREPORTED if team.tokens is None else _scaled([alone], times)
        if "solo" not in (*plan.options.baselines, *plan.arms):
            prices.pop("solo", None)
    if plan.scorer and plan.scorer.judged:
        pairwise = plan.scorer.name == "pairwise"
        answers = " word" * TYPICAL_REPLY * (1 + pairwise)
        jobs = [_once(plan.judging(TEAM, unit, ""), answers) for unit in sample]
        prices["(judge)"] = _scaled([*map(_one, jobs)], plan.runs * (1 + pairwise))
    return {name: None if usage.tokens is None else usage for name, usage in prices.items()}


def _once(job: Job, shown: str = "") -> Job:
    """The same seat with a single turn, which is something that can be estimated."""
    changes = {"protocol": {"rounds": 1}, "topic": job.scenario["topic"] + shown}
    return replace(job, scenario=job.scenario | changes)


def _one(job: Job) -> Usage:
    likely = estimate(restore(job.scenario, job.folder))
    used = Usage(likely.calls, likely.input_tokens, 0, likely.output_tokens, likely.cost)
    return rehearsed(job) if likely.unknown else used


def _scaled(sample: list[Usage], times: float) -> Usage:
    if any(usage.tokens is None for usage in sample):
        return UNREPORTED
    calls, read, written, cost = (
        times * fmean(getattr(usage, name) or 0 for usage in sample)
        for name in ("calls", "input_tokens", "output_tokens", "cost")
    )
    known = all(usage.cost is not None for usage in sample)
    return Usage(round(calls), round(read), 0, round(written), cost if known else None)
