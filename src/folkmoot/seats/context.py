"""All that a seat may touch while it answers."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from folkmoot.core.events import Answer, Message, Record, Start, ToolResult, Toolset
from folkmoot.core.model import Model
from folkmoot.core.recollections import Archive
from folkmoot.log.effects import Effects
from folkmoot.log.journal import Journal
from folkmoot.log.ledger import Ledger, prompt_budget
from folkmoot.seats.agent import Agent, settings_of
from folkmoot.seats.agent_state import AgentStates
from folkmoot.seats.ask import Ask
from folkmoot.seats.cast import Cast
from folkmoot.seats.history import History
from folkmoot.seats.prompt import PromptDraft
from folkmoot.seats.reply_cache import ReplyCache
from folkmoot.seats.toolsets import Toolsets
from folkmoot.seats.transcript import Transcript, TranscriptEntry, line_of
from folkmoot.text.templates import Wording


@dataclass(slots=True)
class SeatState:
    """What a run keeps of one seat from turn to turn, in whichever branch."""

    persona: str = ""
    """The role that a model wrote for it."""
    briefing: str = ""
    """What the person in it has been told, once that has been looked up."""
    copies: dict[str, Message] = field(default_factory=dict)
    """The messages that a Python agent has been handed, by key."""
    straggler: tuple[asyncio.Task[Any], dict[str, Any] | None] | None = None
    """A plain `reply` that an interrupt could not stop, and the agent's state from before it."""


@dataclass(slots=True)
class Views:
    """What the seats know in one branch of a protocol."""

    transcript: Transcript = field(default_factory=Transcript)
    histories: dict[str, History] = field(default_factory=dict)
    windows: dict[int, int] = field(default_factory=dict)
    """Context windows learnt from refusals, by the identity of the model."""

    def split(self) -> "Views":
        return Views(self.transcript.split(), self.histories.copy(), self.windows.copy())


@dataclass(frozen=True)
class Services:
    """The parts of a run that its seats use."""

    start: Start
    outermost: Start
    """In a team's talk, the start of the run that holds it. Otherwise the same as `start`."""
    within: tuple[str, ...]
    """The seats whose teams hold this talk, outermost first."""
    cast: Cast
    journal: Journal
    ledger: Ledger
    effects: Effects
    toolsets: Toolsets
    cache: ReplyCache | None
    archive: Callable[[], Archive]
    """Where long-term memories are kept."""
    main_transcript: Transcript
    """What has been said outside any branch that is still apart."""
    go_live: Callable[[], None]
    """Flush the log, and raise Suspension if no new call may start."""
    call_user: Callable[..., Awaitable[Any]]
    agent_states: AgentStates
    replaying: bool
    stops_in_outage: bool
    dated: bool
    """Whether every seat is told the date."""
    durable: bool
    convene: Callable[["TurnContext"], Awaitable[str]]
    """Holds a team's own talk, or goes on with it, and gives the result. Raises NoAnswer."""
    seats: defaultdict[str, SeatState] = field(default_factory=lambda: defaultdict(SeatState))
    locks: defaultdict[str, asyncio.Lock] = field(default_factory=lambda: defaultdict(asyncio.Lock))
    """For a job that several seats may want at once, by its key."""

    def context_for(self, views: Views, key: str, ask: Ask) -> "TurnContext":
        seat = ask.seat
        own = {"views": views, "key": key, "ask": ask, "attempt": Attempt()}
        own |= {"agent": self.cast.agents[seat], "words": self.cast.wording_of(seat)}
        own["stamp"] = {"key": key, "op": ask.op, "seat": seat, "audience": (seat,)}
        # A frozen dataclass's own constructor takes ten times as long.
        context = object.__new__(TurnContext)
        vars(context).update(vars(self), **own)
        return context


class Attempt:
    """What one try at a turn has made so far. A suspended turn starts again with a new draft."""

    draft: PromptDraft
    results: list[ToolResult]
    window: int | None = None
    """The model's context window, if a refusal has just taught it."""
    undo: tuple[dict[str, Any], int] | None = None
    """A Python agent's state before this turn, and the version that it may replace."""

    def begin(self, draft: PromptDraft) -> None:
        self.draft, self.results, self.window = draft, [], None


@dataclass(frozen=True, kw_only=True)
class TurnContext(Services):
    """One seat's turn, as the code that answers for it sees it."""

    views: Views
    key: str
    ask: Ask
    agent: Agent
    words: Wording
    stamp: dict[str, Any]
    """The fields of every private event of this turn."""
    attempt: Attempt

    @property
    def draft(self) -> PromptDraft:
        return self.attempt.draft

    @property
    def results(self) -> list[ToolResult]:
        """Those of the tools that it has called in this turn."""
        return self.attempt.results

    @property
    def verbatim(self) -> bool:
        return self.ask.verbatim or self.agent.verbatim

    @property
    def model(self) -> Model:
        return self.cast.model_of(self.ask.seat, self.ask.purpose if self.ask.side_job_of else "")

    @property
    def settings(self) -> dict[str, Any]:
        return {} if self.ask.side_job_of else settings_of(self.agent)

    @property
    def window(self) -> int | None:
        """The model's context window, as refusals have taught it or else as it is known."""
        model = self.model
        return self.attempt.window or self.views.windows.get(id(model)) or model.window

    @property
    def toolset(self) -> Toolset | None:
        return None if self.ask.fresh else self.toolsets.recorded(self.ask.seat)

    @property
    def needs_evidence(self) -> bool:
        required = self.ask.seat in self.cast.must_cite and not self.ask.verbatim
        return required and self.ask.remember and bool(self.toolset and self.toolset.citing)

    @property
    def sees_all_sources(self) -> bool:
        """Whether its prompt holds, whole, all that a search could find."""
        return bool(self.toolset and self.toolset.complete and self.draft.history.files)

    @property
    def picks_quotations(self) -> bool:
        """Whether it has lately failed to write a quotation, and had to pick one."""
        said = (entry.message for entry in self.entries(last=20))
        return any(each.speaker == self.ask.seat and "picked" in each.flags for each in said)

    def budget(self) -> int | None:
        """The most tokens for its prompt."""
        return prompt_budget(self.ledger.limits, self.window, self.settings.get("max_tokens"))

    def entries(self, since: int = 0, *, last: int = 0) -> list[TranscriptEntry]:
        """The seat's view, less what it is to hear only after it has answered."""
        entries, unheard = self.view(since, last), self.ask.unheard
        return [e for e in entries if e.message.key not in unheard] if unheard else entries

    def view(self, since: int, last: int = 0) -> list[TranscriptEntry]:
        """What the seat has said and heard, in its own language."""
        entries = [] if self.ask.fresh else self.views.transcript.view(self.ask.seat, since, last)
        return list(map(self._translated, entries)) if self.cast.multilingual else entries

    def rebuild(self, notes: str, entries: Iterable[TranscriptEntry]) -> None:
        """Start the history again from some notes and a part of the view."""
        self.draft.history.restart(notes)
        self.draft.history.read(entries)

    def record(self, key: str, name: str, value: Any) -> None:
        own = (self.ask.seat,)
        self.journal.add(Record(key=key, op=self.ask.op, audience=own, name=name, value=value))

    def translation_key(self, message: Message) -> str:
        return f"translation/{self.cast.language_of(self.ask.seat)}/{message.key}"

    def _translated(self, entry: TranscriptEntry) -> TranscriptEntry:
        """One that could not be translated is heard as it was."""
        message = entry.message
        if not (found := self.journal.find(self.translation_key(message), Answer)):
            return entry
        metadata = message.metadata | {"original": message.content}
        translated = replace(message, content=found.content, metadata=metadata)
        return entry._replace(message=translated, line=line_of(translated))
