"""The records that a run is made of. docs/events.md describes them for readers of the log."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, Literal, cast

from folkmoot.core.model import Image, Role, ToolCall, ToolSpec
from folkmoot.core.passages import Citation, Passage
from folkmoot.core.usage import Spent, Usage

if TYPE_CHECKING:
    from typing_extensions import TypeVar

    Value = TypeVar("Value", default=Any, covariant=True)
else:
    from typing import TypeVar

    Value = TypeVar("Value", covariant=True)

FORMAT = 1
"""The log's version. Adding a type, or a field with a default, does not change it."""

Status = Literal["finished", "limit", "waiting", "interrupted", "failed"]
QuestionKind = Literal["turn", "approval", "doubt"]
Audience = tuple[str, ...] | None


class _Unstored:
    """Room on an event for what is no field of it, and so never reaches the log."""

    __slots__ = ("_to_value",)


@dataclass(frozen=True, slots=True, kw_only=True)
class Event(_Unstored):
    """One entry in a run's log. Each type of event is a subclass."""

    type: str = ""
    """The kind of event, such as `message` or `tally`."""
    run: str = ""
    """The id of its run."""
    seq: int = 0
    """Its number in the log, from 1, in order of arrival."""
    time: float = field(default=0.0, compare=False, repr=False)
    """When it was recorded, in seconds since the Unix epoch."""
    key: str = field(default="", repr=False)
    """Its position in the protocol, which is the same on every rerun."""
    op: str = field(default="", repr=False)
    """The Floor operation that it belongs to, such as `tell`."""
    audience: Audience = ()
    """The seats that know of it. None is everyone."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Start(Event):
    """The first event of a run."""

    type: str = "start"
    audience: Audience = None
    topic: str
    agents: tuple[str, ...]
    format: int = FORMAT
    protocol: str = ""
    revision: int = 1
    language: str = "en"
    seed: int = 0
    parent: str | None = None
    """The run that this one was forked from."""
    date: str = field(default="", compare=False)
    """The day that it began, where it began, as in 2026-12-31."""
    named: bool = field(default=False, compare=False)
    """Whether the user chose its id. Such an id cannot be shortened to a prefix."""
    stances: dict[str, str] = field(default_factory=dict, compare=False)
    """In a debate, where they are public, what the first seats argue."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Setup(Event):
    """The scenario that the run holds. A resume or fork may add another, and the last counts."""

    type: str = "setup"
    scenario: dict[str, Any]
    folder: str
    """What the scenario's paths are relative to."""
    files: dict[str, str] | None = field(default=None, repr=False)
    """A digest of each code file, document and picture. None leaves an earlier setup's standing."""
    ignored: tuple[str, ...] = ()
    """With `files`: those that may change freely, such as the run's own outputs."""
    revision: int = 1
    """With `files`: that of the protocol in them."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Message(Event, Generic[Value]):
    """A message in the transcript, from a seat, the protocol or the user."""

    type: str = "message"
    audience: Audience = None
    speaker: str
    """The name of whoever said it."""
    content: str
    """Its text."""
    metadata: dict[str, Any] = field(default_factory=dict)
    """JSON values attached by a Python agent, the protocol or the user."""
    data: Any = None
    """The validated value of a typed answer, as JSON."""
    flags: tuple[str, ...] = ()
    """Any problems with it, such as `truncated` or `uncited`; see docs/events.md."""
    citations: tuple[Citation, ...] = ()
    """Its citations, each with the `source` label and the `status` of its check."""
    origin: Literal["seat", "protocol", "outside"] = "seat"
    """Whether a seat said it, the protocol added it, or it came from `add_message`."""

    def __bool__(self) -> Literal[True]:
        """Spelt out so that type checkers can tell it from a Pass."""
        return True

    @property
    def value(self) -> Value:
        """A typed answer as the Python type that was asked for. With no such type, `data`."""
        convert = type_of(self)
        return cast(Value, self.data if convert is None else convert(self.data))


def give_type(message: Message, convert: Callable[[Any], Any] | None) -> None:
    """Say how a message's `data` becomes its `value`."""
    object.__setattr__(message, "_to_value", convert)


def type_of(message: Message) -> Callable[[Any], Any] | None:
    return getattr(message, "_to_value", None)


@dataclass(frozen=True, slots=True, kw_only=True)
class Answer(Event):
    """A seat's answer to a question off the record."""

    type: str = "answer"
    seat: str
    content: str
    metadata: dict[str, Any] = field(default_factory=dict)
    data: Any = None
    flags: tuple[str, ...] = ()


PassCause = Literal[
    "empty",
    "capped",
    "unreadable",
    "refused",
    "outage",
    "exception",
    "dropped",
    "declined",
    "absent",
    "handed_off",
    "superseded",
]
BY_CHOICE = ("declined", "handed_off", "superseded")
"""The causes of a pass that leaves no gap in the result."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Pass(Event):
    """A turn in which a seat gave no usable answer. It is falsy, and no other seat reads it."""

    type: str = "pass"
    seat: str
    """The seat's name."""
    cause: PassCause
    """Why, as one word for programs."""
    reason: str
    """Why, as a sentence for people."""
    prose: str = ""
    """What it said in place of a typed answer."""
    to: str = ""
    """The seat that it handed off to, if that is the cause."""
    alias: str = field(default="", repr=False)
    """What reports call the seat, if the answer was to be unsigned."""

    def __bool__(self) -> Literal[False]:
        return False

    @property
    def content(self) -> str:
        """The empty string, so that any answer has a `content`."""
        return ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Call(Event):
    """One answered request to a model.

    Its prompt is the first `shared` turns of the call numbered `base`, then `turns`. A turn lists
    fragments by number; the run's fragments are all its calls' `fragments`, in order.
    """

    type: str = "call"
    seat: str
    step: int = 0
    """Which call of the seat's turn this is, from 0."""
    purpose: str
    model: str
    settings: dict[str, Any] = field(default_factory=dict)
    schema: dict[str, Any] | None = None
    tools: bool = False
    """The seat's recorded tools were sent."""
    base: int | None = None
    shared: int = 0
    turns: tuple[tuple[Role, tuple[int, ...]], ...] = ()
    extras: dict[int, int] = field(default_factory=dict)
    """For a place in `turns`, the fragment that holds its tool calls and images as JSON."""
    fragments: tuple[str, ...] = ()
    text: str = ""
    """The reply, raw."""
    reasoning: str = ""
    reasoning_tokens: int | None = None
    kept: int | None = None
    """How many characters of its words are within `max_tokens`, if they ran on past it."""
    calls: tuple[ToolCall, ...] = ()
    carry: str = field(default="", repr=False)
    finish: str = "stop"
    usage: Usage
    estimate: int
    """The prompt's size before calibration."""
    size: int | None
    """The prompt's size as the service counted it."""
    seconds: float = field(default=0.0, compare=False)
    reused: bool = False
    saved: Usage | None = None
    """For a reply from the cache, what it used when it was new."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Retry(Event):
    """A request failed, and is tried again or handed to a fallback."""

    type: str = "retry"
    seat: str
    model: str
    reason: str
    wait: float
    spent: Spent | None = None
    """For a stream that broke off, an estimate, which counts against the limits."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Cut(Event):
    """A seat's prompt was shortened before the call numbered `step` of its turn."""

    type: str = "cut"
    seat: str
    step: int
    room: int
    """The budget that it was cut for, in uncalibrated tokens; 0 if nothing had to go."""
    keep: int | None = None
    """How much of the seat's history stayed, in the same unit. None is all of it."""
    window: int | None = None
    """The model's window, when a refusal has just taught it."""
    model: str = ""
    aside: bool = False
    """The prompt was one that a Python agent put together, and not the seat's own."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Question(Event):
    """A person is asked to speak, to allow a tool call, or to say how cut-off work went."""

    type: str = "question"
    kind: QuestionKind = "turn"
    seat: str
    step: int
    cue: str
    schema: dict[str, Any] | None = None
    briefing: str = ""
    """All that a model in this seat is told first, such as its role. Empty if it is as before."""
    actions: tuple[dict[str, Any], ...] = ()
    """What the seat can do: each a `name`, a `description` and the schema of its `parameters`."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Response(Event):
    """What a person or a Python agent returned, raw."""

    type: str = "response"
    seat: str
    step: int
    text: str
    metadata: dict[str, Any] = field(default_factory=dict)
    state: dict[str, Any] | None = None
    """How a Python agent's state changed, if it did: the keys to `set`, `extend` and `drop`."""
    truncated: bool = False
    declined: bool = False
    to: str = ""
    """The seat that a Python agent handed off to."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Reopen(Event):
    """The operation under this key failed, and a resume starts it again."""

    type: str = "reopen"
    step: int = 0
    """The calls before this one still stand."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Post(Event):
    """A message from outside has arrived. It is delivered as a Message."""

    type: str = "post"
    speaker: str
    content: str
    metadata: dict[str, Any] = field(default_factory=dict)
    to: Audience = None
    before: int
    """The root operation that it is delivered before."""
    patch: dict[str, Any] | None = None
    """It is a change to the world instead, and is delivered as a Change."""
    live: bool = False
    """It came while the run was going."""
    request: str = ""
    """The key that it was sent with, by which a retry is known."""
    must_hear: bool = False
    """If no seat that hears it speaks again, they answer it at the end."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Intent(Event):
    """A tool or a recorded function is about to run."""

    type: str = "intent"
    name: str
    seat: str | None = None
    """The seat that calls it, if it is a tool."""
    arguments: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Toolset(Event):
    """A seat's tools, which are fixed from here on."""

    type: str = "toolset"
    seat: str
    tools: tuple[ToolSpec, ...]
    citing: tuple[str, ...] = ()
    """The ones that return passages."""
    dated: bool = False
    """One of them looks at the present-day world, so the seat is told the date."""
    files: tuple[str, ...] = ()
    """The keys of the files that it is given whole, in the order of their labels."""
    complete: bool = False
    """Its tools can find no passage but those in `files`."""


@dataclass(frozen=True, slots=True, kw_only=True)
class GivenFile(Event):
    """A short file that goes into prompts whole. It is stored once, for all who have it."""

    type: str = "file"
    passages: tuple[Passage, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class ToolResult(Event):
    """A tool call, and as much of its result as the seat was given."""

    type: str = "tool"
    seat: str
    id: str
    name: str
    arguments: str
    text: str
    passages: tuple[Passage, ...] = ()
    images: tuple[Image, ...] = field(default=(), repr=False)
    bookmark: tuple[str, int] | None = None
    """What a later call needs of this one, such as where a part of a long text ended."""
    error: bool = False
    files: bool = False
    """The workspace held files when it ended."""
    seconds: float = field(default=0.0, compare=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class Record(Event):
    """The result of a function that was run by `Floor.record`."""

    type: str = "record"
    name: str
    value: Any = None
    files: bool = False
    """The workspace held files when it ended."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Change(Event):
    """The world's state changed, by a JSON merge patch."""

    type: str = "change"
    patch: dict[str, Any]


@dataclass(frozen=True, slots=True, kw_only=True)
class Note(Event):
    """Something that the user should know and no seat reads, such as a fallback."""

    type: str = "note"
    text: str
    data: Any = None
    warning: bool = False
    """It tells of something that went wrong, and not of a routine decision."""
    gap: tuple[str, str] | None = None
    """A seat and a cause, if it tells of something that the result lacks."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Measure(Event):
    """Values taken from the seats after a round. Round 0 is before the first."""

    type: str = "measure"
    round: int
    values: dict[str, dict[str, Any]]
    """By seat, then by name. None is a missing answer."""
    traits: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The personas' columns, for the seats that no earlier measure has covered."""
    world: dict[str, Any] = field(default_factory=dict)
    """By name, the values that belong to no seat."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Tally(Event):
    """The result of a vote."""

    type: str = "tally"
    audience: Audience = None
    method: str
    """The voting method, such as `plurality`."""
    counts: dict[str, int | float]
    """Each option's votes, points, wins or mean score, depending on the method."""
    winner: str | None
    """The winning option, or None if there is none."""
    abstained: int
    """How many voters abstained or gave no ballot."""
    question: str = ""
    """What the voters were asked."""
    voters: int = 0
    """How many voters there were, including those who abstained."""
    outcome: Literal["won", "tie broken", "tied", "no quorum", "below threshold"] = "won"
    """How the vote came out."""
    tied: tuple[str, ...] = ()
    """The options that tied, if any did."""
    tie_rule: str = ""
    """The rule for a tie: `lot`, `first` or `none`."""
    rounds: tuple[dict[str, int | float], ...] = ()
    """The counts before each elimination of an instant runoff."""
    pairs: dict[str, dict[str, int]] | None = None
    """For Condorcet: how many voters put each option above each other one."""
    ballots: dict[str, Any] | None = None
    """Who voted for what, in an open vote."""
    reasons: dict[str, str] = field(default_factory=dict)
    """Why, by voter, in an open vote that asked."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Recap(Event):
    """Where a chat stood before the event numbered `since`, so that it opens from there."""

    type: str = "recap"
    since: int
    kept: tuple[int, ...]
    """The earlier events that still count, such as the latest messages."""
    date: str
    """The day that the seats are told it is."""
    topic: str
    seats: dict[str, dict[str, Any]]
    """By name, the seats from here on: each one's role, tools and hand-offs."""
    settings: dict[str, Any]
    """The protocol's keys."""
    changes: tuple[str, ...] = ()
    """How those differ from before, in sentences."""
    forgotten: int = 0
    """How many messages come before the kept ones."""
    operations: int = 0
    posts: int = 0
    fragments: int = 0
    spent: Spent = field(default_factory=Spent)
    world: dict[str, Any] = field(default_factory=dict)
    states: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Those of the Python agents."""
    notes: dict[str, Answer] = field(default_factory=dict)
    """Each seat's latest summary."""
    withheld: tuple[int, ...] = ()
    """The kept messages that a service refused, and that are in no prompt any more."""
    done: tuple[ToolResult, ...] = ()
    """What tools did for a request that has been started again. The seats are told."""
    doubts: tuple[Intent, ...] = ()
    """The tools that were cut off in it. A person says how they went."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Inner(Event):
    """An event of the talk that a team holds in order to answer for its seat."""

    type: str = "inner"
    seat: str
    event: dict[str, Any]
    """As JSON. Those under one key make a whole log, with numbers of its own."""
    spent: Spent | None = None
    """What it adds to the ledger, if it is a call."""


@dataclass(frozen=True, slots=True, kw_only=True)
class End(Event):
    """The run has stopped. If it is resumed, a later End replaces this one."""

    type: str = "end"
    audience: Audience = None
    status: Status
    reason: str
    result: Any
    usage: Usage
    cause: str = ""
    """The reason in a word, for programs, where the status leaves it open; see docs/events.md."""
    author: str | None = None
    """The seat whose words the result is."""
    gaps: list[dict[str, str]] = field(default_factory=list)
    """What the result lacks, each as a `seat` and a `cause`."""
    seconds: float = field(default=0.0, compare=False)
    """How long the run has been going, not counting the time between resumes."""
    turns_left: int | None = field(default=None, compare=False, repr=False)
    """While it waits for a person: how many of the turns that were asked for remain."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Speaking(Event):
    """A seat has been given the floor. Streamed, never stored."""

    type: str = "speaking"
    seat: str
    purpose: str
    final: bool = False
    """Its tokens will be the run's result, unless its call fails or is cut short."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Token(Event):
    """A piece of the speech that a seat is making. Streamed, never stored."""

    type: str = "token"
    seat: str
    text: str
    first: bool = False
    """It starts the speech, or starts it over: earlier tokens under this key are void."""


STORED: dict[str, type[Event]] = {
    kind.__dataclass_fields__["type"].default: kind  # type: ignore[misc]
    for kind in (
        *(Start, Setup, Message, Answer, Pass, Call, Retry, Cut, Question, Response),
        *(Reopen, Post, Intent, Toolset, ToolResult, Record, Change, Note, Measure, Tally, End),
        *(GivenFile, Recap, Inner),
    )
}
