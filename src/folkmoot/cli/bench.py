"""The command that measures a scenario."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from folkmoot.bench.findings.output_files import write_outputs
from folkmoot.bench.findings.tables import arms_table, details, measure_tables, verdicts
from folkmoot.bench.folder import REPORT
from folkmoot.bench.plan import BenchOptions, make_plan
from folkmoot.bench.rescoring import as_it_was_run, require_same_tasks
from folkmoot.bench.running import Manner, carry_out, checked_budget, protect
from folkmoot.cli import bench_session as session
from folkmoot.cli import flags
from folkmoot.cli.bench_session import option
from folkmoot.cli.destinations import print_destinations
from folkmoot.cli.output_checks import set_files
from folkmoot.cli.screen import PipeClosed, Screen
from folkmoot.cli.set_flag import settings_of
from folkmoot.core.errors import InputError


def bench(
    scenario: Annotated[
        str, Argument(metavar="SCENARIO", help="A file, a folder or a bundled name.")
    ] = "",
    out: session.Out = None,
    data: session.Data = None,
    input: session.Input = None,
    target: session.Target = None,
    first_option: session.FirstOption = None,
    scorer: Annotated[
        str | None,
        option(
            "--scorer",
            "SCORER",
            "number, choice, exact, code, coverage, rubric, pairwise, or file.py:function.",
        ),
    ] = None,
    judge: Annotated[str | None, option("--judge", "MODEL", "For rubric and pairwise.")] = None,
    baselines: Annotated[
        list[str] | None, option("--baselines", "NAMES", "Any of solo,revise,vote.")
    ] = None,
    by: Annotated[
        list[str] | None,
        option("--by", "FIELD", "Also split by this field, or persona column. Repeatable."),
    ] = None,
    limit: session.Limit = None,
    repeats: Annotated[int, option("--repeats", "N", "Runs of each row or study.", min=1)] = 1,
    vary: Annotated[
        list[str] | None, option("--vary", "KEY=A,B", "An arm for each value. Repeatable.")
    ] = None,
    changes: flags.Set = None,
    model: flags.Model = None,
    seed: flags.Seed = None,
    budget: session.WholeBudget = None,
    cache: flags.Cache = False,
    overwrite: session.Overwrite = False,
    rescore: Annotated[
        bool, Option("--rescore", help="Mark the folder's answers again, calling no seat.")
    ] = False,
    dry_run: session.DryRun = False,
    engine: session.EngineName = "local",
    address: session.Address = None,
) -> int:
    manner = Manner(
        engine=engine, address=address, cache=cache, overwrite=overwrite, rescore=rescore
    )
    options = BenchOptions(
        scenario=scenario,
        data=data,
        input=input,
        target=target,
        first_option=first_option,
        scorer=scorer,
        judge=judge,
        baselines=baselines or (),
        by=by or (),
        vary=vary or (),
        settings=settings_of(changes),
        model=model,
        limit=limit,
        repeats=repeats,
        seed=seed,
        budget=checked_budget(flags.limits_of(budget)),
    )
    if not (scenario or rescore):
        raise InputError("a bench needs a SCENARIO. Name a file, or a bundled one such as maths.")
    if out is None and (rescore or not dry_run):
        raise InputError("a bench needs a folder for its results. Add --out DIR.")
    if rescore and dry_run:
        raise InputError("--rescore calls no seat, so there is nothing for --dry-run to price.")
    plan = make_plan(as_it_was_run(options, out) if rescore and out else options)
    print_destinations(plan.scenarios.values(), *filter(None, [judge]))
    if out is None or dry_run:
        return session.print_price(plan)
    if rescore:
        require_same_tasks(plan, out)
    protect(plan, out, set_files(changes))
    if not plan.may_measure:
        warning = "This will measure only usage. Add --data, --scorer, or a survey in the scenario."
        Screen(sys.stderr).line(warning, "yellow")
    runner, summary = carry_out(plan, out, manner, session.in_terminal, write_outputs)
    if runner.finished or runner.stop != "failed":
        with suppress(PipeClosed):
            _print(summary, out)
    return session.exit_status(runner)


def _print(summary: Mapping[str, Any], out: Path) -> None:
    output = Screen(sys.stdout)
    output.table(arms_table(summary), numeric=range(1, 6))
    for heading, rows in details(summary):
        output.line(f"\n{heading}", "dim")
        output.table(rows, numeric=range(1, len(rows[0])))
    for table in measure_tables(summary):
        output.line(f"\n{table.heading}", "dim")
        output.table(table.rows, numeric=range(2, 6))
        telling = [each for each in table.verdicts if each["verdict"] != "inconclusive"]
        for verdict in telling:
            output.line(verdict["text"])
        if rest := len(table.verdicts) - len(telling):
            output.line(f"Inconclusive within these groups: {rest:,} of {len(table.verdicts):,}.")
    output.line()
    for verdict in verdicts(summary):
        output.line(verdict["text"], "bold")
    for note in summary["notes"]:
        output.line(note, "yellow")
    if summary["data"] and len(summary["arms"]) == 1:
        output.line("To learn whether one agent does as well, add: --baselines solo,vote")
    output.line(f"Report: {out / REPORT}")
