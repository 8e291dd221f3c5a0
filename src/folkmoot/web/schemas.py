"""The API's request and response models. Their names and fields are OpenAPI's, and stay."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from folkmoot.core.passages import Citation, Passage
from folkmoot.core.usage import Usage
from folkmoot.scenario import Estimate

RunStatus = Literal["running", "paused", "waiting", "limit", "interrupted", "failed", "finished"]
Turns = Annotated[int, Field(ge=0)]
LONGEST_NAME = 200
LONGEST_START_KEY = 200


class ApiModel(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class Fault(ApiModel):
    message: str
    type: str
    code: str
    param: str | None = None
    line: int | None = None
    """In the scenario's text."""


class Failure(ApiModel):
    """The body of every error, in the form that OpenAI's clients read."""

    error: Fault


class Session(ApiModel):
    version: str
    role: Literal["owner", "player"]
    run: str | None = None
    """The one run that a player may see."""
    seat: str | None = None
    model: str | None = None
    """What `serve --model` gave."""
    largest_file: int
    """The most bytes in one uploaded file."""


class Entry(ApiModel):
    name: str
    """A bundled name, or a file's path within the served folder."""
    source: Literal["bundled", "own"]
    language: str
    description: str
    topic: str
    protocol: str
    seats: list[str]
    """As written, so one name may stand for many."""
    needs_person: bool
    """It has a person's seat, or a tool that must be approved."""


class Written(Entry):
    text: str


class Changes(ApiModel):
    model: str | dict[str, Any] | None = None
    """Replaces every model."""
    limits: dict[str, int | float | None] | None = None
    """Added to the scenario's own. Null removes one."""


class Draft(Changes):
    scenario: str | None = None
    """A name from /api/scenarios. With `text`, the scenario that the text was edited from."""
    text: str | None = None
    """YAML or JSON."""
    run: str | None = None
    """With `text`, the run that the text was edited from."""
    question: str | None = None
    """In place of a scenario: a council decides it, as with `folkmoot decide`."""
    options: list[str] | None = None
    """With `question`. By default the chair draws them up."""
    upload: str | None = None
    """The folder of the text's paths. Every seat can search the files that it does not name."""
    topic: str | None = None
    vars: dict[str, str] | None = None
    """Values for the names that the scenario declares under `vars`."""
    seats: list[dict[str, Any]] | None = None
    """Replaces `agents`."""
    seed: int | None = None


class Launch(Draft):
    max_turns: Turns | None = None
    """Pause after this many turns."""
    key: Annotated[str, Field(max_length=LONGEST_START_KEY)] | None = None
    """A second request with the same key starts nothing, and gives the first one's run."""


class Problem(ApiModel):
    message: str
    line: int | None = None
    path: list[str | int] = []
    """The keys and indexes that lead to the bad value."""


class Download(ApiModel):
    model: str
    """Its name on Hugging Face."""
    size: int
    for_search: bool
    """It indexes documents, and is needed only if a seat searches them."""


class Check(ApiModel):
    errors: list[Problem]
    """Empty if it can be run."""
    scenario: dict[str, Any] | None = None
    """The checked keys, with the overrides. Null if they could not be read."""
    estimate: Estimate | None = None
    models: list[str] = []
    """Those that would fill its seats."""
    warnings: list[str] = []
    """What would stop a run on this computer, such as a missing key."""
    written: dict[str, Any] | None = None
    """The keys of `text` or `question` alone, fitted to the topic, for editing."""
    unreadable: list[str] = []
    """The uploaded documents that have no text to give."""
    downloads: list[Download] = []
    """The local models that it would fetch first."""


class Edit(ApiModel):
    text: str = ""
    keys: dict[str, Any]


class Text(ApiModel):
    text: str


class Saving(ApiModel):
    name: Annotated[str, Field(min_length=1, max_length=LONGEST_NAME)]
    draft: Draft


class Saved(ApiModel):
    id: str
    name: str
    time: float
    files: list[str]


class UploadedFile(ApiModel):
    name: str
    size: int
    readable: bool
    """As a document."""
    problem: str
    """Why it cannot be read, or only in part."""


class Upload(ApiModel):
    id: str
    files: list[UploadedFile]


class Asked(ApiModel):
    seq: int
    """The number to answer it by."""
    seat: str
    kind: Literal["turn", "approval", "doubt"]
    """A seat's turn; a tool call, allowed by `yes`; or cut-off work, run again by `retry`."""
    cue: str
    answer_schema: dict[str, Any] | None = None
    """The JSON Schema that the answer must fit, if any."""
    options: list[str] | None = None
    """Where the answer is one of a few words."""
    briefing: str = ""
    """All that a model in this seat is told first: the rules, its role and its stance."""
    actions: list[dict[str, Any]] = []
    """Each has a `name`, a `description`, and the JSON Schema of its `parameters`."""


class Excerpt(ApiModel):
    seq: int
    speaker: str
    parts: tuple[str, str, str]
    """The text before, of and after the first word that was found."""


class Found(ApiModel):
    total: int
    """How many messages have the words."""
    excerpts: list[Excerpt]


class _Run(ApiModel):
    run: str
    time: float
    topic: str
    protocol: str
    parent: str | None
    status: RunStatus
    messages: int
    usage: Usage | None


class Listed(_Run):
    found: Found | None = None
    """With `q`: the first few messages that have its words."""


class Summary(_Run):
    agents: list[str]
    people: list[str]
    """The seats that people fill. A seat's view names only itself."""
    language: str
    reason: str
    cause: str
    """As in the `end` event."""
    gaps: list[dict[str, str]]
    """What the result lacks, as in the `end` event."""
    result: Any
    result_html: str
    author: str | None
    questions: list[Asked]
    """The open ones."""
    seq: int
    """How far the log can be read."""
    steerable: bool
    """False for a player, for a Python program's run, and while another process advances it."""
    limits: dict[str, Any]


class Told(BaseModel):
    """An event as docs/events.md describes it. A message also has `html`, and some a `block`."""

    model_config = ConfigDict(extra="allow")

    run: str
    seq: int
    type: str


class Page(ApiModel):
    events: list[Told]
    after: int
    """Pass it as `after` to read on."""
    more: bool


class Onward(Changes):
    max_turns: Turns | None = None
    """Pause after this many more turns."""
    accept_changes: bool = False
    """Go on though the run's code, documents or pictures have changed. A note records it."""


class Said(ApiModel):
    content: str
    speaker: str = "user"
    audience: list[str] | None = None
    metadata: dict[str, Any] | None = None
    key: str | None = None
    """The request's own id. Sent again with it, the message counts once."""


class Update(ApiModel):
    patch: dict[str, Any]
    """A JSON merge patch to the world."""


class Reply(ApiModel):
    text: str
    """An empty one passes."""


class Receipt(ApiModel):
    accepted: bool
    """False if the question had been answered already. That answer stands."""


class Invitation(ApiModel):
    seat: str


class Player(ApiModel):
    seat: str
    token: str
    link: str


class Branch(Onward):
    at: int
    """The last event to keep."""
    content: str | None = None
    """New words for the message numbered `at`."""
    say: Said | None = None
    """A message to add."""


class PromptTurn(ApiModel):
    role: str
    content: str
    calls: list[dict[str, str]]
    images: int


class Exchange(ApiModel):
    call: Told
    prompt: list[PromptTurn]
    tools: list[dict[str, Any]]


class Cited(ApiModel):
    citation: Citation
    passage: Passage | None
    """Null if the speaker was never shown it, and in the view of another seat."""
    parts: tuple[str, str, str] | None
    """The passage's text before, within and after the quotation."""


class Bench(ApiModel):
    name: str
    """Its folder within the served one."""
    time: float
    kind: Literal["bench", "survey", "tune"]
    scorer: str | None = None
    arms: dict[str, Any]
    """For `tune`, the chosen panel and the best single seat."""
    report: str | None
    """The address of its report."""
    files: dict[str, str]
    """The address of each of its files."""
    status: str = "finished"
    """Or why it stopped short."""
    planned: int | None = None
    finished: int | None = None
    verdicts: list[str]
    notes: list[str]
    measures: list[dict[str, Any]]


class SeatFile(ApiModel):
    name: str
    kind: Literal["document", "picture"]


class MemoPage(ApiModel):
    html: str
