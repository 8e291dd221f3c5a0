"""One run of a bench: what to run, how it came out, and the engine that runs it here."""

import logging
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol

from folkmoot.bench.budget import BudgetAccount, Meter
from folkmoot.bench.protocols import found_here
from folkmoot.conversation import Conversation
from folkmoot.conversation.managed import ManagedConversation
from folkmoot.core.errors import InputError, StoreError
from folkmoot.core.events import End, Note
from folkmoot.core.tracebacks import describe
from folkmoot.scenario import restore
from folkmoot.store import RunStore
from folkmoot.store.workspaces import copy_workspace

_ROWS_OWN = ("seats", "outage", "no_answer", "no_result", "context", "record", "protocol")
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
    store: RunStore
    account: BudgetAccount
    cache: bool = False
    opened: Callable[[Conversation], None] = lambda _: None

    async def perform(self, job: Job) -> Ending:
        """To be awaited on the engine's loop."""
        meter = Meter(self.account)
        try:
            scenario = restore(found_here(job.scenario), job.folder)
            talk = ManagedConversation.of(
                scenario, self.store, job.run, seed=job.seed, cache=self.cache, wrap_model=meter
            )
            if job.workspace and not talk.workspace.exists():
                copy_workspace(Path(job.workspace), talk.workspace)
        except InputError as error:
            return Ending("lasting", str(error))
        self.opened(talk)
        end = None
        try:
            with talk:
                async with aclosing(talk.stream(tokens=False)) as events:
                    async for event in events:
                        if isinstance(event, Note) and event.warning:
                            logging.getLogger("folkmoot").warning("%s", event.text)
                        end = event if isinstance(event, End) else end
        except (InputError, StoreError) as error:
            if not end:
                return Ending("lasting", str(error))
        except Exception as error:
            if not end:
                return _stopped(meter) or _failed(meter, describe(error))
        assert end, "A run that is driven for all of its turns comes to an end."
        return _ending(talk, end, meter)


def _ending(talk: ManagedConversation, end: End, meter: Meter) -> Ending:
    if end.status == "finished":
        return Ending("done", end.reason)
    if stopped := _stopped(meter):
        return stopped
    # Only in rounds is the last thing said at a limit a result.
    in_rounds = getattr(talk.events[0], "protocol", "") == "rounds"
    if end.status == "limit" and (in_rounds or talk.has_own_result):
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
