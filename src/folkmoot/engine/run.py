"""One run: its log, its ledger, its seats' services, and the transcript so far."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from pathlib import Path
from typing import Any

from folkmoot.core.codec import as_json
from folkmoot.core.errors import StoreError
from folkmoot.core.events import Event, Inner, Message, Recap, Setup, Start
from folkmoot.core.limits import Limits
from folkmoot.core.privacy import Privacy
from folkmoot.core.recollections import Archive
from folkmoot.core.store import Store
from folkmoot.core.suspension import Suspension
from folkmoot.engine.branch_state import BranchState
from folkmoot.engine.endings import OnOutage
from folkmoot.engine.health import Health
from folkmoot.engine.inbox import Inbox
from folkmoot.engine.log_matcher import LogMatcher
from folkmoot.engine.results import Gaps
from folkmoot.log.effects import Effects
from folkmoot.log.journal import Journal
from folkmoot.log.ledger import Ledger
from folkmoot.log.team_books import InnerJournal, InnerLedger, OuterBooks
from folkmoot.runtime.pace import Pace
from folkmoot.seats.agent_state import AgentStates
from folkmoot.seats.cast import Cast
from folkmoot.seats.context import Services, TurnContext
from folkmoot.seats.reply_cache import ReplyCache
from folkmoot.seats.toolsets import Toolsets
from folkmoot.store.checkpoints import Checkpoints
from folkmoot.store.workspaces import Workspaces


class Mode(Enum):
    """How a run treats the events that its log already holds."""

    PROGRAM = auto()
    """A program is run, perhaps again: its calls match the log, and get the recorded turns."""
    RESUME = auto()
    """Recorded turns are passed over, and the run goes on from the end of the log."""
    TRIAL = auto()
    """As RESUME, but it stops at the end of the log, and stores nothing."""
    REPLAY = auto()
    """As TRIAL, and every prompt and recomputed value is compared with the log's."""


@dataclass(frozen=True, slots=True)
class RunPlan:
    """Everything about a run that is settled before it starts."""

    cast: Cast
    limits: Limits
    on_outage: OnOutage
    dated: bool
    store: Store | None
    cache: bool
    workspace: Workspaces
    archive: Callable[[], Archive]
    privacy: Callable[[Sequence[Setup]], Privacy]
    follow_up: Callable[[Any, Any, Message], Awaitable[Any]]
    """Answers a message that the protocol did not. It gets a Floor and the protocol's result."""
    convene: Callable[["Run", TurnContext], Awaitable[str]]
    """Holds the talk by which a team answers for its seat, and gives the result."""


class Run:
    """The parts of one run, put together. It is used only on the engine's loop."""

    def __init__(
        self,
        plan: RunPlan,
        start: Start,
        recorded: Sequence[Event],
        mode: Mode,
        within: "tuple[Run, Inner] | None" = None,
    ) -> None:
        """A team's talk is `within` a run, at an event's place, and has its books and files."""
        self.plan, self.cast, self.start, self.mode = plan, plan.cast, start, mode
        self.pace = pace = Pace()
        self.outer = outer = within[0] if within else None
        self.journal, self.ledger = journal, ledger = self._books(recorded, within)
        recap = journal.recap
        self.matcher = LogMatcher(journal)
        self.health = Health(plan.cast, pace)
        self.gaps = Gaps(journal.events, plan.cast.names)
        self.root = BranchState(self._publish)
        self.inbox = Inbox(journal, self.root, matching=mode is Mode.PROGRAM)
        self.messages: list[Message] = []
        """The transcript, as far as the protocol has come."""
        self.on_speech: Callable[[Message], None] | None = None
        """Is told of each message that the caller has not had, except those from outside."""
        self.measured: set[str] = set()
        """The seats whose traits a measure has recorded."""
        history = partial(plan.workspace.history, start)
        self.checkpoints: Checkpoints = (
            outer.checkpoints if outer else Checkpoints(history, journal.events, journal.next_seq)
        )
        live, call = self.go_live, pace.call_user
        cache = ReplyCache(plan.store, start.run) if plan.cache and plan.store else None
        recent = journal.since_recap()
        self.services: Services = Services(
            start=start,
            outermost=outer.services.outermost if outer else start,
            within=(*within[0].services.within, within[1].seat) if within else (),
            cast=plan.cast,
            journal=journal,
            ledger=ledger,
            effects=Effects(journal, pace, self.checkpoints, live),
            toolsets=Toolsets(
                plan.cast, journal, ledger, live, call, self.workspace, self._privacy
            ),
            cache=outer.services.cache if outer else cache,
            archive=outer.services.archive if outer else plan.archive,
            main_transcript=self.root.views.transcript,
            go_live=live,
            call_user=call,
            agent_states=AgentStates(recent, recap.states if recap else {}),
            replaying=mode is Mode.REPLAY,
            stops_in_outage=plan.on_outage == "stop",
            dated=plan.dated,
            durable=outer.services.durable if outer else plan.store is not None,
            convene=partial(plan.convene, self),
        )
        if recap:
            self._take_up(recap)

    @property
    def offline(self) -> bool:
        """Whether it only goes over its log."""
        return self.mode in (Mode.TRIAL, Mode.REPLAY)

    def go_live(self) -> None:
        """Flush the log, and raise Suspension if no new call may start."""
        if self.offline:
            raise Suspension("limit", "The log ends here.")
        if self.outer:
            self.outer.go_live()
        self.journal.flush()
        if self.pace.halted and (held := self.pace.suspension):
            raise Suspension(held.status, held.reason, held.cause)
        if (limit := self.ledger.limits.seconds) and self.ledger.seconds >= limit:
            raise self.ledger.out_of_time()

    def workspace(self) -> Path:
        return self.outer.workspace() if self.outer else self.plan.workspace(self.start)

    def _books(
        self, recorded: Sequence[Event], within: "tuple[Run, Inner] | None"
    ) -> tuple[Journal, Ledger]:
        run, limits, model_of = self.start.run, self.plan.limits, self.cast.model_of
        if within:
            outer = OuterBooks(within[0].journal, within[0].ledger, within[1])
            ledger = InnerLedger(limits, recorded, model_of, outer)
            return InnerJournal(run, recorded, ledger, outer), ledger
        journal = Journal(run, recorded, self.plan.store, self._on_store_failure)
        if recap := journal.recap:
            return journal, Ledger(limits, journal.since_recap(), model_of, recap.spent)
        return journal, Ledger(limits, recorded, model_of)

    def _take_up(self, recap: Recap) -> None:
        self.root.begun, self.root.world = recap.operations, recap.world
        for event in self.journal.before(recap.since):
            if isinstance(event, Message):
                (self.root.publish if event.seq in recap.withheld else self.root.say)(event)
        for seat in recap.states.keys() & self.cast.agents.keys():
            self.cast.agents[seat].state = as_json(recap.states[seat])

    def _publish(self, event: Event) -> None:
        news = not event.seq or self.mode is Mode.PROGRAM
        if not event.seq:
            self.journal.add(event)
        elif news:
            self.journal.announce(event)
        if isinstance(event, Message):
            self.messages.append(event)
            if event.origin == "seat":
                self.inbox.spoke(event.speaker)
            if news and self.on_speech and event.origin != "outside":
                self.on_speech(event)

    def _privacy(self) -> Privacy:
        own = self.plan.privacy([e for e in self.journal.events if isinstance(e, Setup)])
        return own.apart_from(self.outer.services.toolsets.privacy()) if self.outer else own

    def _on_store_failure(self, error: StoreError) -> None:
        self.pace.suspension = None
        self.pace.abort(Suspension("failed", str(error), "store"))
