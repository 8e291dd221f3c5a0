"""A scenario's seats as candidates: each alone as an arm, and some together as a panel."""

from collections.abc import Mapping, Sequence
from typing import Any

from folkmoot.answers.comparing import COMPARABLE
from folkmoot.bench.plan import BenchOptions, BenchPlan, make_plan
from folkmoot.core.errors import InputError
from folkmoot.models.factory import default_name
from folkmoot.scenario import Scenario, restore
from folkmoot.scenario.overriding import with_overrides

MOST_CANDIDATES = 50
FEWEST_ROWS = 4
_NOT_KEPT = ("agents", "protocol", "conditions", "based_on", "model", "description")
Entry = dict[str, Any]


def plan_for(options: BenchOptions) -> BenchPlan:
    """Each candidate is a panel of one, so that it is asked just as it later will be."""
    scenario = with_overrides(options.scenario, options.settings)
    shared = {key: value for key, value in scenario.data.items() if key not in _NOT_KEPT}
    arms = {
        seat["name"]: restore(shared | {"agents": [seat], "protocol": "panel"}, scenario.folder)
        for seat in _seats(scenario)
    }
    plan = make_plan(options, arms)
    if not plan.scorer or plan.scorer.name not in COMPARABLE:
        raise InputError(
            f"a panel counts answers, so tune needs one of the scorers {', '.join(COMPARABLE)}, "
            "and data with targets. Name them with --scorer and --target."
        )
    if plan.size < FEWEST_ROWS:
        raise InputError(
            f"tune needs rows to choose on and rows to test on, and has {plan.size}. Give it "
            "some hundreds."
        )
    return plan


def panel_of(
    plan: BenchPlan, stages: Sequence[Sequence[str]], weights: Mapping[str, float]
) -> Entry:
    seats = [plan.scenarios[name].data["agents"][0] for stage in stages for name in stage]
    protocol: Entry = {"type": "panel"}
    protocol |= {"stages": [list(stage) for stage in stages]} if len(stages) > 1 else {}
    protocol |= {"weights": dict(weights)} if weights else {}
    return plan.first.data | {"agents": seats, "protocol": protocol}


def _seats(scenario: Scenario) -> list[Entry]:
    """Each names its model, so that the tuned scenario does not depend on FOLKMOOT_MODEL."""
    if (count := sum(seat.size for seat in scenario.keys.agents)) > MOST_CANDIDATES:
        raise InputError(f"tune takes at most {MOST_CANDIDATES} candidates, not {count:,}.")
    agents, seats = iter(scenario.options(code=False)["agents"]), []
    for entry, keys in zip(scenario.data["agents"], scenario.keys.agents, strict=True):
        model = entry.get("model") or scenario.data.get("model") or default_name()
        for agent in (next(agents) for _ in range(keys.size)):
            seat = {k: v for k, v in entry.items() if k not in ("count", "personas")}
            if keys.count or keys.personas:
                seat |= {key: getattr(agent, key) for key in ("role", "stance") if key in seat}
            seats.append(seat | {"name": agent.name} | ({"model": model} if model else {}))
    if len({seat["name"] for seat in seats}) < len(seats):
        raise InputError("two candidates have one name. Give each its own.")
    return seats
