"""The command that measures a scenario."""

import logging
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, aclosing, contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from folkmoot.bench.budget import Budget
from folkmoot.bench.cluster import RayEngine, connected
from folkmoot.bench.findings.output_files import write_outputs
from folkmoot.bench.findings.tables import arms_table, measures_table, verdicts
from folkmoot.bench.folder import OWN_FILES, REPORT, Folder, claimed
from folkmoot.bench.jobs import LocalEngine
from folkmoot.bench.plan import BenchOptions, BenchPlan, make_plan
from folkmoot.bench.pricing import estimate_usage
from folkmoot.bench.runner import BenchRunner
from folkmoot.cli import flags
from folkmoot.cli.destinations import print_destinations
from folkmoot.cli.interrupts import run_to_interrupt
from folkmoot.cli.output_checks import protect_inputs, set_files
from folkmoot.cli.screen import PipeClosed, Screen
from folkmoot.cli.set_flag import settings_of
from folkmoot.core.errors import InputError, RunError, suggest
from folkmoot.core.events import Setup
from folkmoot.core.limits import Limits
from folkmoot.core.options import parse
from folkmoot.core.usage import Usage
from folkmoot.report.usage import dollars
from folkmoot.runtime.loop import on_engine
from folkmoot.scenario.inputs import python_files
from folkmoot.store import default_path, open_store

_BUDGETS = ("tokens", "cost", "seconds", "concurrency")
_ENGINES = ("local", "ray")
_BAR = 24
_QUIET_SECONDS = 10


def _option(name: str, metavar: str, help: str, **rules: Any) -> Any:
    return Option(name, metavar=metavar, help=help, **rules)


def bench(
    scenario: flags.Scenario,
    out: Annotated[Path | None, _option("--out", "DIR", "Where the results go.")] = None,
    data: Annotated[Path | None, _option("--data", "FILE", "Tasks, as JSONL or CSV.")] = None,
    input: Annotated[str | None, _option("--input", "FIELD", "The task's field.")] = None,
    target: Annotated[str | None, _option("--target", "FIELD", "The answer's field.")] = None,
    scorer: Annotated[
        str | None,
        _option(
            "--scorer",
            "SCORER",
            "number, choice, exact, code, coverage, rubric, pairwise, or file.py:function.",
        ),
    ] = None,
    judge: Annotated[str | None, _option("--judge", "MODEL", "For rubric and pairwise.")] = None,
    baselines: Annotated[
        list[str] | None, _option("--baselines", "NAMES", "Any of solo,revise,vote.")
    ] = None,
    limit: Annotated[int | None, _option("--limit", "N", "Only the first rows.", min=1)] = None,
    repeats: Annotated[int, _option("--repeats", "N", "Runs of each row or study.", min=1)] = 1,
    vary: Annotated[
        list[str] | None, _option("--vary", "KEY=A,B", "An arm for each value. Repeatable.")
    ] = None,
    changes: flags.Set = None,
    model: flags.Model = None,
    seed: flags.Seed = None,
    budget: Annotated[
        list[str] | None,
        _option(
            "--budget", "KEY=VALUE", "For the whole bench: tokens, cost, seconds, concurrency."
        ),
    ] = None,
    cache: flags.Cache = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Start again.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Price it, and run nothing.")] = False,
    engine: Annotated[str, _option("--engine", "ENGINE", "local or ray.")] = "local",
    address: Annotated[str | None, _option("--address", "HOST:PORT", "The Ray cluster.")] = None,
) -> int:
    cluster = _cluster(engine, address, cache=cache)
    named = [name.strip() for names in baselines or () for name in names.split(",")]
    options = BenchOptions(
        scenario=scenario,
        data=data,
        input=input,
        target=target,
        scorer=scorer,
        judge=judge,
        baselines=[*dict.fromkeys(filter(None, named))],
        vary=vary or (),
        settings=settings_of(changes),
        model=model,
        limit=limit,
        repeats=repeats,
        seed=seed,
        budget=_budget(budget),
    )
    if out is None and not dry_run:
        raise InputError("a bench needs a folder for its results. Add --out DIR.")
    plan = make_plan(options)
    print_destinations(plan.scenarios.values(), *filter(None, [judge]))
    if out is None or dry_run:
        return _price(plan)
    _protect_inputs(plan, out, changes)
    return _run_bench(plan, out, cluster, overwrite=overwrite, cache=cache)


def _protect_inputs(plan: BenchPlan, out: Path, changes: list[str] | None) -> None:
    options, scenarios = plan.options, plan.scenarios.values()
    setups = [Setup(scenario=each.data, folder=str(each.folder)) for each in scenarios]
    named = [Path(options.scenario), *filter(None, [options.data]), *set_files(changes)]
    scoring = python_files(options.scorer, Path.cwd())
    protect_inputs([out / name for name in OWN_FILES], setups, [*named, *scoring])


def _cluster(engine: str, address: str | None, *, cache: bool) -> str | None:
    if engine not in _ENGINES:
        raise InputError(f'there is no engine "{engine}". {suggest(engine, _ENGINES)}')
    if engine == "local" and address:
        raise InputError("--address names a Ray cluster. Add --engine ray.")
    if engine == "ray" and cache:
        raise InputError("Ray's workers cannot reach the cache. Leave out --cache.")
    return (address or "auto") if engine == "ray" else None


def _budget(items: list[str] | None) -> dict[str, Any]:
    given = {key: value for key, value in flags.limits_of(items).items() if value is not None}
    if other := next((key for key in given if key not in _BUDGETS), None):
        raise InputError(
            f'a bench\'s --budget takes {", ".join(_BUDGETS)}. Set "{other}" under `limits` in '
            "the scenario, where it holds for each run."
        )
    return {key: value for key, value in asdict(parse(Limits, given)).items() if key in given}


def _price(plan: BenchPlan) -> int:
    prices, output = estimate_usage(plan), Screen(sys.stdout)
    known = [usage for usage in prices.values() if usage]
    total = sum(known, Usage()) if len(known) == len(prices) else None
    table = [["Arm", "Calls", "Tokens", "Cost"]]
    for name, used in [*prices.items(), ("In all", total)]:
        figures = used and [f"{used.calls:,}", f"{used.tokens:,}", dollars(used.cost)]
        table.append([name, *(figures or ["unknown"] * 3)])
    output.line(f"{plan.runs:,} runs would take about:")
    output.table(table, numeric=(1, 2, 3))
    output.line("This is an estimate. Nothing was run.", "dim")
    return 0


def _run_bench(
    plan: BenchPlan, out: Path, cluster: str | None, *, overwrite: bool, cache: bool
) -> int:
    if not plan.may_measure:
        warning = "This will measure only usage. Add --data, --scorer, or a survey in the scenario."
        Screen(sys.stderr).line(warning, "yellow")
    with ExitStack() as stack:
        ray = stack.enter_context(connected(cluster)) if cluster else None
        stack.enter_context(claimed(out))
        folder, store = Folder(out, plan, overwrite=overwrite), open_store(default_path())
        bench = BenchRunner(replace(plan, id=folder.id), folder, store, Budget(plan.limits))

        async def run(show: Callable[[], None]) -> None:
            if ray is None:
                return await bench.run(LocalEngine(store, bench.budget, cache), show)
            async with aclosing(RayEngine(ray, store, bench.budget)) as engine:
                return await bench.run(engine, show)

        try:
            with _progress(bench) as show, _each_warning_once():
                run_to_interrupt(on_engine(run(show)))
        finally:
            summary = write_outputs(bench)
    if bench.finished or bench.stop != "failed":
        with suppress(PipeClosed):
            _print(summary, out)
    if bench.stop == "failed":
        raise RunError(f"{bench.reason}\nOnce that is mended, the same command goes on.")
    if bench.stop != "finished":
        more = " with a larger --budget" if bench.stop == "budget" else ""
        Screen(sys.stderr).line(f"To go on, give the same command{more}.")
    return 130 if bench.stop == "interrupted" else 0


def _print(summary: Mapping[str, Any], out: Path) -> None:
    output = Screen(sys.stdout)
    output.table(arms_table(summary), numeric=range(1, 6))
    if summary["measures"]:
        output.line()
        output.table(measures_table(summary), numeric=range(2, 5))
    output.line()
    for verdict in verdicts(summary):
        output.line(verdict["text"], "bold")
    for note in summary["notes"]:
        output.line(note, "yellow")
    if summary["data"] and len(summary["arms"]) == 1:
        output.line("To learn whether one agent does as well, add: --baselines solo,vote")
    output.line(f"Report: {out / REPORT}")


@contextmanager
def _progress(bench: BenchRunner) -> Iterator[Callable[[], None]]:
    """Redrawn in place on a terminal. In a log, a line now and then."""
    errors, total = Screen(sys.stderr), bench.plan.runs
    shown, when = "", -float("inf")

    def show(*, last: bool = False) -> None:
        nonlocal shown, when
        bar = ("#" * (_BAR * bench.ran // total)).ljust(_BAR, "-")
        line = f"[{bar}] {bench.ran:,}/{total:,} runs"
        line += f", {bench.budget.tokens:,} tokens" if bench.budget.tokens else ""
        with suppress(PipeClosed, OSError):
            if errors.is_terminal:
                print(f"\r{line}", end="\n" if last else "", file=sys.stderr, flush=True)
            elif line != shown and (last or time.monotonic() - when > _QUIET_SECONDS):
                errors.line(line)
                shown, when = line, time.monotonic()

    show()
    try:
        yield show
    finally:
        show(last=True)


@contextmanager
def _each_warning_once() -> Iterator[None]:
    """Every row would repeat a warning."""
    seen: set[str] = set()

    def is_news(record: logging.LogRecord) -> bool:
        text = record.getMessage()
        news = text not in seen
        seen.add(text)
        return news

    logger = logging.getLogger("folkmoot")
    logger.addFilter(is_news)
    try:
        yield
    finally:
        logger.removeFilter(is_news)
