"""One run of a bench: what to run, how it came out, and the engine that runs it here."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol

from folkmoot.bench.budget import Meter, Teller
from folkmoot.bench.protocols import found_here
from folkmoot.conversation import Conversation
from folkmoot.core.errors import InputError, StoreError
from folkmoot.core.events import End, Start
from folkmoot.engine.tracebacks import describe
from folkmoot.scenario import restore
from folkmoot.store import SqliteStore
from folkmoot.store.workspaces import copy_workspace

_ROWS_OWN = ("No seat can answer", "the question alone take", "Mend that, then resume")
"""The engine's reasons for giving up on a run that another row need not share."""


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
    opened: Callable[[Conversation], None] = lambda _: None

    async def perform(self, job: Job) -> Ending:
        meter = Meter(self.teller)
        try:
            talk = self._open(job)
        except InputError as error:
            return Ending("lasting", str(error))
        talk._assembly.cast.wrap_models(meter)
        self.opened(talk)
        try:
            result = await talk.arun()
        except StoreError as error:
            return Ending("lasting", str(error))
        except Exception as error:
            ends = [e.reason for e in talk.events[-1:] if isinstance(e, End)]
            return _stopped(meter) or _failed(meter, ends[0] if ends else describe(error))
        finally:
            talk.close()
        if result.status == "finished":
            return Ending("done", result.reason)
        if stopped := _stopped(meter):
            return stopped
        if result.status == "limit" and _has_result(talk):
            return Ending("done", result.reason)
        if result.status == "failed" and not any(own in result.reason for own in _ROWS_OWN):
            return Ending("lasting", result.reason)
        meter.outage |= result.status == "waiting"
        return _failed(meter, result.reason)

    def _open(self, job: Job) -> Conversation:
        scenario, events = restore(found_here(job.scenario), job.folder), self.store.events(job.run)
        talk = Conversation._of(scenario, seed=job.seed, store=self.store.path, cache=self.cache)
        talk._attach(job.run, events, skipping=bool(events))
        if job.workspace and not talk.workspace.exists():
            copy_workspace(Path(job.workspace), talk.workspace)
        return talk


def _stopped(meter: Meter) -> Ending | None:
    if meter.lasting:
        return Ending("lasting", meter.lasting)
    return Ending("budget") if meter.refused else None


def _failed(meter: Meter, reason: str) -> Ending:
    return Ending("outage" if meter.outage else "failed", reason)


def _has_result(talk: Conversation) -> bool:
    """Where a protocol has set none, the result at a limit is merely the last thing said."""
    start, held = talk.events[0], talk._run.root.stage.result
    return (isinstance(start, Start) and start.protocol == "rounds") or bool(held and held[0])
