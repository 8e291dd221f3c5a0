"""The command that finds a panel which earns its cost."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from folkmoot.bench.folder import REPORT
from folkmoot.bench.plan import BenchOptions
from folkmoot.bench.running import Manner, carry_out, checked_budget, protect
from folkmoot.bench.tuning.candidates import plan_for
from folkmoot.bench.tuning.choosing import goal_of
from folkmoot.bench.tuning.tuned_files import (
    SCENARIO,
    agreement_table,
    panels_table,
    require_own,
    write_tuned,
)
from folkmoot.cli import bench_session as session
from folkmoot.cli import flags
from folkmoot.cli.bench_session import option
from folkmoot.cli.destinations import print_destinations
from folkmoot.cli.output_checks import set_files
from folkmoot.cli.resume_hint import command
from folkmoot.cli.screen import PipeClosed, Screen
from folkmoot.cli.set_flag import settings_of
from folkmoot.core.errors import InputError


def tune(
    scenario: flags.Scenario,
    data: session.Data = None,
    out: session.Out = None,
    most_accurate: Annotated[
        bool, Option("--most-accurate", help="Not the cheapest that is as accurate as the best.")
    ] = False,
    max_cost: Annotated[
        str | None,
        option(
            "--max-cost", "COST", "The most accurate within dollars an answer, or a share: 60%."
        ),
    ] = None,
    input: session.Input = None,
    target: session.Target = None,
    first_option: session.FirstOption = None,
    scorer: Annotated[str | None, option("--scorer", "SCORER", "number, choice or exact.")] = None,
    limit: session.Limit = None,
    changes: flags.Set = None,
    seed: flags.Seed = None,
    budget: session.WholeBudget = None,
    cache: flags.Cache = False,
    overwrite: session.Overwrite = False,
    dry_run: session.DryRun = False,
    engine: session.EngineName = "local",
    address: session.Address = None,
) -> int:
    manner = Manner(engine=engine, address=address, cache=cache, overwrite=overwrite)
    if data is None or (out is None and not dry_run):
        raise InputError("tune needs tasks with answers, and a folder. Add --data FILE --out DIR.")
    options = BenchOptions(
        scenario=scenario,
        data=data,
        input=input,
        target=target,
        first_option=first_option,
        scorer=scorer,
        limit=limit,
        settings=settings_of(changes),
        seed=seed,
        budget=checked_budget(flags.limits_of(budget)),
    )
    plan = plan_for(options)
    goal = goal_of(plan, most_accurate, max_cost)
    print_destinations(plan.scenarios.values())
    if out is None or dry_run:
        return session.print_price(plan)
    protect(plan, out, set_files(changes), SCENARIO)
    require_own(out)
    write = partial(write_tuned, goal=goal)
    runner, summary = carry_out(plan, out, manner, session.in_terminal, write)
    if runner.finished or runner.stop != "failed":
        with suppress(PipeClosed):
            _print(summary, out)
    return session.exit_status(runner)


def _print(summary: Mapping[str, Any], out: Path) -> None:
    output = Screen(sys.stdout)
    for table in (panels_table, agreement_table) if summary["verdict"] else ():
        output.table(table(summary), numeric=(1, 2, 3))
        output.line()
    output.line(summary["text"], "bold")
    for note in summary["notes"]:
        output.line(note, "yellow")
    if summary["verdict"]:
        output.line(f"Report: {out / REPORT}")
        output.line(f"Run it with: {command('run', str(out / SCENARIO), '--topic', 'QUESTION')}")
