"""Takes a plan through its folder, here or on Ray. The command line and Python both do this."""

import logging
from collections.abc import Callable, Coroutine, Iterable, Iterator, Mapping
from contextlib import ExitStack, aclosing, contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from folkmoot.bench.budget import Budget
from folkmoot.bench.cluster import RayEngine, connected
from folkmoot.bench.folder import OWN_FILES, Folder, claimed
from folkmoot.bench.jobs import LocalEngine
from folkmoot.bench.plan import BenchPlan
from folkmoot.bench.runner import BenchRunner
from folkmoot.core.errors import InputError, RunError, suggest
from folkmoot.core.events import Setup
from folkmoot.core.limits import Limits
from folkmoot.core.options import parse
from folkmoot.scenario.input_protection import protect_inputs
from folkmoot.scenario.inputs import python_files
from folkmoot.store import default_path, open_store

_BUDGETS = ("tokens", "cost", "seconds", "concurrency")
_ENGINES = ("local", "ray")

Work = Callable[[Callable[[], None]], Coroutine[Any, Any, None]]
"""Runs on the engine's loop, and calls its argument whenever there is progress to show."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Manner:
    """How a plan is carried out. None of it changes a result."""

    engine: str = "local"
    address: str | None = None
    cache: bool = False
    overwrite: bool = False
    rescore: bool = False

    def __post_init__(self) -> None:
        if self.engine not in _ENGINES:
            raise InputError(
                f'there is no engine "{self.engine}". {suggest(self.engine, _ENGINES)}'
            )
        if self.engine == "local" and self.address:
            raise InputError("--address names a Ray cluster. Add --engine ray.")
        if self.engine == "ray" and self.cache:
            raise InputError("Ray's workers cannot reach the cache. Leave out --cache.")
        if self.rescore and self.overwrite:
            raise InputError("--overwrite would delete what --rescore marks. Leave one out.")


def checked_budget(limits: Mapping[str, Any]) -> dict[str, Any]:
    given = {key: value for key, value in limits.items() if value is not None}
    if other := next((key for key in given if key not in _BUDGETS), None):
        raise InputError(
            f'a bench\'s --budget takes {", ".join(_BUDGETS)}. Set "{other}" under `limits` in '
            "the scenario, where it holds for each run."
        )
    return {key: value for key, value in asdict(parse(Limits, given)).items() if key in given}


def protect(plan: BenchPlan, out: Path, read: Iterable[Path], *more: str) -> None:
    """Refuse a folder in which its own files, or `more`, would overwrite an input or one `read`."""
    options, scenarios = plan.options, plan.scenarios.values()
    setups = [Setup(scenario=each.data, folder=str(each.folder)) for each in scenarios]
    named = [Path(options.scenario), *filter(None, [options.data]), *read]
    scoring = python_files(options.scorer, Path.cwd())
    protect_inputs([out / name for name in OWN_FILES], setups, [*named, *scoring])
    # A tuned scenario reads like the one that it came from, so only its path can tell.
    protect_inputs([out / name for name in more], (), [*named, *(named[0] / n for n in more)])


def carry_out(
    plan: BenchPlan,
    out: Path,
    manner: Manner,
    drive: Callable[[BenchRunner, Work], object],
    write: Callable[[BenchRunner], dict[str, Any]],
) -> tuple[BenchRunner, dict[str, Any]]:
    """`write` makes the folder's files from whatever was finished, and gives the summary."""
    with ExitStack() as stack:
        on_ray = manner.engine == "ray"
        ray = stack.enter_context(connected(manner.address or "auto")) if on_ray else None
        stack.enter_context(claimed(out))
        folder = Folder(out, plan, overwrite=manner.overwrite, rescoring=manner.rescore)
        store = open_store(default_path())
        bench = BenchRunner(replace(plan, id=folder.id), folder, store, Budget(plan.limits))
        job = bench.rescore if manner.rescore else bench.run

        async def work(show: Callable[[], None]) -> None:
            if ray is None:
                return await job(LocalEngine(store, bench.budget, manner.cache), show)
            async with aclosing(RayEngine(ray, store, bench.budget)) as engine:
                return await job(engine, show)

        try:
            with _each_warning_once():
                drive(bench, work)
        finally:
            summary = write(bench) if folder.rescored or not manner.rescore else {}
    if manner.rescore and not folder.rescored:
        why = bench.reason or f"It was stopped ({bench.stop})."
        raise RunError(f"{out} is not rescored, and is left as it was. {why}")
    return bench, summary


def require_no_fault(bench: BenchRunner) -> None:
    if bench.stop == "failed":
        raise RunError(f"{bench.reason}\nOnce that is mended, the same command goes on.")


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
