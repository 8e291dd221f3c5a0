"""What `bench` and `tune` share: flags, the estimate, the progress bar and the exit status."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from folkmoot.bench.plan import BenchPlan
from folkmoot.bench.pricing import estimate_usage
from folkmoot.bench.runner import BenchRunner
from folkmoot.bench.running import Work, require_no_fault
from folkmoot.cli.interrupts import run_to_interrupt
from folkmoot.cli.screen import PipeClosed, Screen
from folkmoot.core.usage import Usage
from folkmoot.report.usage import dollars
from folkmoot.runtime.loop import on_engine

_BAR = 24
_QUIET_SECONDS = 10


def option(name: str, metavar: str, help: str, **rules: Any) -> Any:
    return Option(name, metavar=metavar, help=help, **rules)


Out = Annotated[Path | None, option("--out", "DIR", "Where the results go.")]
Data = Annotated[Path | None, option("--data", "FILE", "Tasks, as JSONL, CSV or Parquet.")]
Input = Annotated[str | None, option("--input", "FIELD", "The task's field.")]
Target = Annotated[str | None, option("--target", "FIELD", "The answer's field.")]
FirstOption = Annotated[
    int | None, option("--first-option", "N", "0 or 1, if targets are the options' positions.")
]
Limit = Annotated[int | None, option("--limit", "N", "Only the first rows.", min=1)]
WholeBudget = Annotated[
    list[str] | None,
    option("--budget", "KEY=VALUE", "For all the runs: tokens, cost, seconds, concurrency."),
]
Overwrite = Annotated[bool, Option("--overwrite", help="Start again.")]
DryRun = Annotated[bool, Option("--dry-run", help="Price it, and call no model.")]
EngineName = Annotated[str, option("--engine", "ENGINE", "local or ray.")]
Address = Annotated[str | None, option("--address", "HOST:PORT", "The Ray cluster.")]


def print_price(plan: BenchPlan) -> int:
    prices, output = estimate_usage(plan), Screen(sys.stdout)
    known = [usage for usage in prices.values() if usage]
    total = sum(known, Usage()) if len(known) == len(prices) else None
    table = [["Arm", "Calls", "Tokens", "Cost"]]
    for name, used in [*prices.items(), ("In all", total)]:
        figures = used and [f"{used.calls:,}", f"{used.tokens:,}", dollars(used.cost)]
        table.append([name, *(figures or ["unknown"] * 3)])
    output.line(f"{plan.runs:,} runs would take about:")
    output.table(table, numeric=(1, 2, 3))
    if total is None:
        output.line("A protocol of your own did not get to its end on stand-in replies.", "yellow")
    output.line("This is an estimate. Nothing was run.", "dim")
    return 0


def in_terminal(bench: BenchRunner, work: Work) -> None:
    with _progress(bench) as show:
        run_to_interrupt(on_engine(work(show)))


def exit_status(bench: BenchRunner) -> int:
    require_no_fault(bench)
    if bench.stop != "finished":
        more = " with a larger --budget" if bench.stop == "budget" else ""
        Screen(sys.stderr).line(f"To go on, give the same command{more}.")
    return 130 if bench.stop == "interrupted" else 0


@contextmanager
def _progress(bench: BenchRunner) -> Iterator[Callable[[], None]]:
    """Redrawn in place on a terminal. In a log, a line now and then."""
    errors, total = Screen(sys.stderr), bench.plan.runs
    shown, when = "", -float("inf")

    def show(*, last: bool = False) -> None:
        nonlocal shown, when
        bar = ("#" * min(_BAR * bench.ran // total, _BAR)).ljust(_BAR, "-")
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
