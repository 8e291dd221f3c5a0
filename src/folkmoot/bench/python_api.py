"""`folkmoot bench` and `folkmoot tune`, as functions."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from folkmoot.bench.findings.output_files import write_outputs
from folkmoot.bench.plan import BenchOptions, BenchPlan, make_plan
from folkmoot.bench.rescoring import as_it_was_run, require_same_tasks
from folkmoot.bench.runner import BenchRunner
from folkmoot.bench.running import (
    Manner,
    Work,
    carry_out,
    checked_budget,
    protect,
    require_no_fault,
)
from folkmoot.bench.tuning.candidates import plan_for
from folkmoot.bench.tuning.choosing import goal_of
from folkmoot.bench.tuning.tuned_files import SCENARIO, require_own, write_tuned
from folkmoot.runtime.loop import block_on
from folkmoot.scenario.overriding import settings_from

PathLike = str | os.PathLike[str]


def run_bench(
    scenario: PathLike,
    *,
    out: PathLike,
    data: PathLike | None = None,
    input: str | None = None,
    target: str | None = None,
    first_option: int | None = None,
    scorer: str | None = None,
    judge: str | None = None,
    baselines: Sequence[str] = (),
    by: Sequence[str] = (),
    limit: int | None = None,
    repeats: int = 1,
    vary: Sequence[str] = (),
    overrides: Mapping[str, Any] | None = None,
    model: str | None = None,
    seed: int | None = None,
    budget: Mapping[str, float] | None = None,
    cache: bool = False,
    overwrite: bool = False,
    rescore: bool = False,
    engine: str = "local",
    address: str | None = None,
) -> dict[str, Any]:
    """Run a bench, or go on with the one in `out`, and return what its summary.json holds.

    Args:
        scenario: A file, a folder holding one, or a bundled scenario's name.
        out, data, input, target, first_option, scorer, judge: As the flags of those names.
        baselines, by, limit, repeats, vary, model, seed, cache: Likewise.
        overwrite, rescore, engine, address: Likewise.
        overrides: As `--set`, such as `{"protocol.rounds": 2}`.
        budget: As `--budget`, such as `{"cost": 5}`.

    Raises:
        InputError: Before any call, for a mistake in the scenario, the data or these arguments.
        RunError: If a fault stopped the bench. The same call then goes on.
    """
    manner = Manner(
        engine=engine, address=address, cache=cache, overwrite=overwrite, rescore=rescore
    )
    options = BenchOptions(
        scenario=os.fspath(scenario),
        data=Path(data) if data else None,
        input=input,
        target=target,
        first_option=first_option,
        scorer=scorer,
        judge=judge,
        baselines=baselines,
        by=by,
        limit=limit,
        repeats=repeats,
        vary=vary,
        settings=settings_from(overrides or {}),
        model=model,
        seed=seed,
        budget=checked_budget(budget or {}),
    )
    plan = make_plan(as_it_was_run(options, Path(out)) if rescore else options)
    if rescore:
        require_same_tasks(plan, Path(out))
    protect(plan, Path(out), ())
    return _summary(plan, Path(out), manner, write_outputs)


def tune(
    scenario: PathLike,
    *,
    data: PathLike,
    out: PathLike,
    most_accurate: bool = False,
    max_cost: float | str | None = None,
    input: str | None = None,
    target: str | None = None,
    first_option: int | None = None,
    scorer: str | None = None,
    limit: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    seed: int | None = None,
    budget: Mapping[str, float] | None = None,
    cache: bool = False,
    overwrite: bool = False,
    engine: str = "local",
    address: str | None = None,
) -> dict[str, Any]:
    """Find a panel among a scenario's seats, write it to `out`, and return the summary.

    Args:
        scenario, data, out, input, target, first_option, scorer, limit: As for `run_bench`.
        overrides, seed, budget, cache, overwrite, engine, address: Likewise.
        most_accurate: Look for the most accurate panel, and not the cheapest that is as accurate.
        max_cost: The same within a cost: US dollars an answer, or a share such as `"60%"`.
    """
    manner = Manner(engine=engine, address=address, cache=cache, overwrite=overwrite)
    options = BenchOptions(
        scenario=os.fspath(scenario),
        data=Path(data),
        input=input,
        target=target,
        first_option=first_option,
        scorer=scorer,
        limit=limit,
        settings=settings_from(overrides or {}),
        seed=seed,
        budget=checked_budget(budget or {}),
    )
    plan = plan_for(options)
    goal = goal_of(plan, most_accurate, max_cost)
    protect(plan, Path(out), (), SCENARIO)
    require_own(Path(out))
    return _summary(plan, Path(out), manner, partial(write_tuned, goal=goal))


def _summary(
    plan: BenchPlan, out: Path, manner: Manner, write: Callable[[BenchRunner], dict[str, Any]]
) -> dict[str, Any]:
    def drive(_: BenchRunner, work: Work) -> None:
        block_on(work(lambda: None), "asyncio.to_thread(...)")

    bench, summary = carry_out(plan, out, manner, drive, write)
    require_no_fault(bench)
    return summary
