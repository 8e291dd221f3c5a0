"""Finds, in a bench's folder, the options that mark its stored answers again."""

import json
from dataclasses import replace
from pathlib import Path

from folkmoot.bench.baselines import BASELINES
from folkmoot.bench.folder import SUMMARY, results_in
from folkmoot.bench.plan import BenchOptions, BenchPlan
from folkmoot.core.errors import InputError
from folkmoot.scenario.variables import topic_of


def as_it_was_run(options: BenchOptions, out: Path) -> BenchOptions:
    """The rows, repeats and baselines are the folder's, and so by default is all else."""
    try:
        summary = json.loads((out / SUMMARY).read_bytes())
        scenario, data, scorer = summary["scenario"], summary["data"], summary["scorer"]
    except (OSError, ValueError, KeyError, TypeError):
        scenario = None
    if not scenario or not (results := results_in(out)):
        raise InputError(f"{out} holds no results to rescore. Name the folder of an earlier bench.")
    kinds = {result.arm.partition(": ")[0] for result in results}
    return replace(
        options,
        scenario=options.scenario or scenario,
        data=options.data or (data and Path(data)),
        scorer=options.scorer or scorer,
        baselines=[name for name in BASELINES if name in kinds],
        limit=max(result.row for result in results) if options.data or data else None,
        repeats=max(result.repeat for result in results),
    )


def require_same_tasks(plan: BenchPlan, out: Path) -> None:
    """The data's targets may have been mended, but an answer to another task means nothing."""
    if plan.scorer is None:
        raise InputError("--rescore needs something to mark with. Add --scorer.")
    rows, arm = plan.data.rows, next(iter(plan.scenarios))
    asked = {result.row: result.input for result in results_in(out) if result.arm == arm}
    for number, task in asked.items():
        unit = plan.unit((number - 1) * plan.options.repeats) if number <= len(rows) else None
        if unit is None or topic_of(plan.job(arm, unit).scenario) != task:
            raise InputError(
                f"row {number} of the data is not the task that the answers in {out} are to. "
                "Rescore with the data that the bench was run on. Only its targets may differ."
            )
