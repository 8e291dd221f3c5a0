"""Attaches a conversation's parts to a run's log: a new one, a stored one, or a fork's."""

import asyncio
import weakref
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from folkmoot.conversation.assembly import Assembly, assemble, starting
from folkmoot.conversation.replay import first_difference, misfit, replayable
from folkmoot.conversation.resuming import changed_since_start, review, warning
from folkmoot.core.errors import FilesChangedError, InputError
from folkmoot.core.events import Event, Message, Note, Post, Start
from folkmoot.engine.driver import Driver
from folkmoot.engine.run import Mode, Run
from folkmoot.log.fork import appended
from folkmoot.log.inner_logs import flattened
from folkmoot.log.prompt_index import PromptIndex
from folkmoot.log.queries import from_recap
from folkmoot.runtime.loop import at_once, block_on, engine_loop
from folkmoot.seats.snapshots import Snapshot
from folkmoot.store import RunStore
from folkmoot.store.fork_files import fork_files

if TYPE_CHECKING:
    from folkmoot.conversation.provenance import Provenance


class LogBinding:
    driver: Driver
    release: Callable[[], object]
    """Frees the parked protocol. It is also called when nothing refers to this any more."""
    waits_its_turn = False
    """Whether a message waits while another is being answered, as in a chat."""

    def __init__(
        self,
        assembly: Assembly,
        snapshot: Snapshot,
        store: RunStore | None,
        workspace: Path | None,
        *,
        seed: int | None,
        cache: bool,
    ) -> None:
        self.assembly, self.snapshot, self.store = assembly, snapshot, store
        self.workspace, self.cache = workspace, cache
        self._seed = 0 if seed is None and cache else seed
        self.provenance: Provenance | None = None
        """None unless the conversation came from a scenario."""
        self.accepting = False
        """Whether the user has accepted changes to the run's files."""
        self.sending = asyncio.Lock()
        self._refusal = ""
        self._earlier: Sequence[Event] = []
        """The first part of a chat's log, as far as it has been read."""

    @property
    def run(self) -> Run:
        return self.driver.run

    @property
    def recent(self) -> list[Event]:
        """The stored events that the run goes on from. In a chat, that is not all of them."""
        return self.run.journal.before(self.run.journal.stored + 1)

    @property
    def events(self) -> list[Event]:
        recent, recap = self.recent, self.run.journal.recap
        if not recap or len(recent) == recent[-1].seq:
            return recent
        if self.store and len(self._earlier) < recap.since - 1:
            self._earlier = self.store.events(self.run.start.run)
        return [*self._earlier[: recap.since - 1], *(e for e in recent if e.seq >= recap.since)]

    def said(self) -> Callable[[], list[Message]]:
        """Gives the transcript as it is now. Only then is a long chat's start read."""
        latest, recap = self.driver.said(), self.run.journal.recap
        if not (recap and recap.forgotten):
            return lambda: latest
        store, run, earlier, count = self.store, self.run.start.run, self._earlier, recap.forgotten

        def whole() -> list[Message]:
            events = store.events_of(run, "message") if store else earlier
            return [event for event in events if isinstance(event, Message)][:count] + latest

        return whole

    def attach(
        self,
        run_id: str,
        events: Sequence[Event],
        mode: Mode = Mode.PROGRAM,
        *,
        named: bool = False,
    ) -> None:
        """A run whose files have changed can still be read, and is refused only by `onward`."""
        start = starting(self.assembly, run_id, self._seed, _start_of(events) if events else None)
        start = start if events else replace(start, named=named)
        if not events or len(events) == events[-1].seq:
            self._earlier = events
        events = from_recap(events)
        self.driver = driver = self.assembly.open(
            start, events, mode, store=self.store, workspace=self.workspace, cache=self.cache
        )
        driver.prepare, driver.preface = self.snapshot.keep, [] if events else [start]
        self.release, self._refusal = weakref.finalize(self, _abandon, driver), ""
        try:
            driver.preface += self._review(events, driver.run)
        except InputError as refusal:
            self._refusal = str(refusal)

    def onward(self) -> Driver:
        """The driver, for whatever adds to the log."""
        if self._refusal:
            raise FilesChangedError(self._refusal)
        return self.driver

    async def ready(self) -> Driver:
        """The driver, for whatever takes turns."""
        return self.onward()

    def post(self, post: Post) -> None:
        self.onward().post(post)

    def supersede(self, post: Post) -> bool:
        """Store a message in the place of an open turn, where it takes that place."""
        return False

    def check_files(self) -> None:
        run, now = self.onward().run, self.provenance and self.provenance.again()
        review(
            now,
            self.assembly.protocol,
            [*self.recent, *self.driver.preface],
            run,
            accept=self.waits_its_turn,
        )

    def set_limits(self, merged: Mapping[str, Any], given: Mapping[str, Any]) -> None:
        self.assembly = self.assembly.limited(merged)
        at_once(lambda: self.run.ledger.set_limits(self.assembly.limits))
        if held := self.provenance:
            held.scenario = held.scenario.amended(limits=given)
            log = [*self.recent, *self.driver.preface]
            self.driver.preface += held.setup(log, self.assembly.protocol)

    def fork_from(self, parent: "LogBinding", events: Sequence[Event], at: int) -> None:
        """Take up `events`, a copy of the parent's log up to `at`, and the files that it had."""
        events = appended(events, self._review(events, parent.run))
        history = self.run.plan.workspace.history(_start_of(events))
        doubts = fork_files(parent.run.checkpoints.history, history, flattened(parent.events), at)
        events = appended(events, [warning(doubt) for doubt in doubts])
        self.attach(events[0].run, events, Mode.RESUME)
        self.run.checkpoints.history = history
        if self.store:
            self.store.append(events)

    def replay(self, original: "LogBinding") -> str | None:
        """Rerun this twin's protocol against the original's log."""
        log, difference = original.events, None
        for part in replayable(log):
            self.driver = self.assembly.open(original.run.start, part, Mode.REPLAY)
            if len(part) < len(log):
                self.run.journal.prompts = PromptIndex(log)
            work = first_difference(self.driver, endless=self.assembly.allowance[0] is not None)
            if difference := block_on(work, "asyncio.to_thread(talk.replay)"):
                break
        changed = changed_since_start(self.provenance, original.run)
        return " ".join(filter(None, (difference, changed))) or None

    def require_fit(self, events: Sequence[Event]) -> None:
        """Raise InputError unless the scenario, as it has been changed, can go on from the log."""
        from folkmoot.scenario.overlay import fault_with

        assert self.provenance
        scenario, then, now = self.provenance.scenario, _start_of(events), self.run.start
        chosen = ["seed"] if ("seed",) in scenario.settings and self._seed is not None else []
        for key in ("topic", "agents", "protocol", *chosen) if scenario.settings else ():
            if (was := getattr(then, key)) != getattr(now, key):
                raise fault_with(
                    scenario.settings,
                    f"the run began with the {key} {was!r:.80}, and a resume or fork cannot change "
                    "that. Leave it out, or start a new run with it.",
                )
        options = {k: v for k, v in scenario.options().items() if k not in ("seed", "workspace")}
        options["context"] = self.assembly.cast.application
        unlimited = assemble(lambda: None, scheduler=None, **options).limited(None)
        if cause := block_on(
            misfit(unlimited.open(then, events, Mode.TRIAL)), "asyncio.to_thread(...)"
        ):
            raise fault_with(scenario.settings, cause) if scenario.settings else InputError(cause)

    def _review(self, events: Sequence[Event], owner: Run) -> list[Event]:
        """What must go on the record first. Changed code is tried before any of it is stored."""
        protocol, accept = self.assembly.protocol, self.accepting
        added = review(self.provenance, protocol, events, owner, accept=accept)
        if accept and self.provenance and any(isinstance(event, Note) for event in added):
            self.require_fit(events)
        return added


def _start_of(events: Sequence[Event]) -> Start:
    start = events[0]
    assert isinstance(start, Start), "Every log begins with its start."
    return start


def _abandon(driver: Driver) -> None:
    if driver.protocol.task:
        engine_loop().call_soon_threadsafe(driver.abandon)
