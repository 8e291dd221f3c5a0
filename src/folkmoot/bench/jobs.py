"""One run of a bench: what to run, how it came out, and the engine that runs it here."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol

from folkmoot.bench.budget import Meter, Teller
from folkmoot.bench.protocols import found_here
from folkmoot.conversation.assembly import Assembly, assemble, starting
from folkmoot.core.errors import InputError, StoreError
from folkmoot.core.events import Setup, Start
from folkmoot.core.tracebacks import describe
from folkmoot.engine.run import Run
from folkmoot.scenario import Scenario, restore
from folkmoot.store import SqliteStore
from folkmoot.store.workspaces import copy_workspace

_ROWS_OWN = ("seats", "outage", "no_answer", "no_result", "context", "record")
"""The causes of a failed run that another row need not share."""


@dataclass(frozen=True, slots=True)
class Job:
    run: str
    scenario: dict[str, Any]
    folder: str
    seed: int
    workspace: str | None = None
    """A folder that the run starts with a copy of."""


@dataclass(frozen=True, slots=True)
class Ending:
    kind: Literal["done", "failed", "outage", "budget", "lasting"]
    """After an `outage` the run is worth another try. The last two stop the bench."""
    reason: str = ""


class Engine(Protocol):
    async def perform(self, job: Job) -> Ending:
        """Take the run as far as it goes. Its events are then in the bench's store."""


@dataclass(frozen=True, slots=True)
class LocalEngine:
    store: SqliteStore
    teller: Teller
    cache: bool = False
    opened: Callable[[Run], None] = lambda _: None

    async def perform(self, job: Job) -> Ending:
        """To be awaited on the engine's loop."""
        meter = Meter(self.teller)
        try:
            scenario = restore(found_here(job.scenario), job.folder)
            assembly = assembled(scenario)
            assembly.cast.wrap_models(meter)
            run = self._open(job, scenario, assembly)
        except InputError as error:
            return Ending("lasting", str(error))
        self.opened(run)
        turns, spent = assembly.allowance
        try:
            await run.drive(turns, spent=spent)
        except StoreError as error:
            return Ending("lasting", str(error))
        except Exception as error:
            failed = run.end and run.end.status == "failed" and run.end.reason
            return _stopped(meter) or _failed(meter, failed or describe(error))
        finally:
            run.abandon()
        return _ending(run, meter)

    def _open(self, job: Job, scenario: Scenario, assembly: Assembly) -> Run:
        events = self.store.events(job.run)
        recorded = next((event for event in events[:1] if isinstance(event, Start)), None)
        start = starting(assembly, job.run, job.seed, recorded)
        plan = assembly.plan(self.store, None, cache=self.cache)
        if job.workspace and not (own := plan.workspace(start)).exists():
            copy_workspace(Path(job.workspace), own)
        setup = Setup(scenario=scenario.data, folder=str(scenario.folder))
        return Run(plan, start, events, [] if events else [start, setup], skipping=bool(events))


def assembled(scenario: Scenario) -> Assembly:
    """Each job has a seed and a workspace of its own, so the scenario's are left out."""
    with scenario.locating():
        options = {k: v for k, v in scenario.options().items() if k not in ("seed", "workspace")}
        return assemble(lambda: None, scheduler=None, **options)


def _ending(run: Run, meter: Meter) -> Ending:
    end = run.end
    assert end, "A run that is driven for all of its turns comes to an end."
    if end.status == "finished":
        return Ending("done", end.reason)
    if stopped := _stopped(meter):
        return stopped
    # Where a protocol has set no result, the one at a limit is merely the last thing said.
    held = run.root.stage.result
    if end.status == "limit" and (run.start.protocol == "rounds" or (held and held[0])):
        return Ending("done", end.reason)
    if end.status == "failed" and end.cause not in _ROWS_OWN:
        return Ending("lasting", end.reason)
    return Ending("outage", end.reason) if end.status == "waiting" else _failed(meter, end.reason)


def _stopped(meter: Meter) -> Ending | None:
    if meter.lasting:
        return Ending("lasting", meter.lasting)
    return Ending("budget") if meter.refused else None


def _failed(meter: Meter, reason: str) -> Ending:
    return Ending("outage" if meter.outage else "failed", reason)
