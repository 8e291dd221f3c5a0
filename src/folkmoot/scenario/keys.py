"""The keys of a scenario file. Each is checked, published and passed on from this one listing."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from annotated_types import Ge, Le, MinLen

from folkmoot.core.errors import InputError, inside
from folkmoot.core.limits import Limits
from folkmoot.core.marks import Inherited, Safe, SafePath, Unsafe
from folkmoot.core.options import Count, Options, Path, Text
from folkmoot.engine.endings import OnOutage
from folkmoot.models import ModelSpec
from folkmoot.seats.agent import Reasoning
from folkmoot.seats.cast import MOST_SEATS
from folkmoot.seats.memory import Memory
from folkmoot.tools.documents import DocumentOptions
from folkmoot.tools.options import ToolOptions

MOST_NUMBERED = 200_000_000
"""Characters that filling in `{n}` may make."""

NO_TOPIC = "${topic}"
"""The topic of a scenario that is given one for each run."""

Penalty = Annotated[float, Ge(-2), Le(2)]


@dataclass(frozen=True, kw_only=True)
class Generated(Options):
    """A role that a model writes."""

    generate: Safe[Literal[True]]
    """Have the seat's model write its persona from its name, its stance and the topic."""


@dataclass(frozen=True)
class Documents(DocumentOptions):
    """Documents that a seat can search, and how they are split."""

    paths: Text | list[Text] = field(default_factory=list)  # type: ignore[assignment]
    """Files, folders, or patterns such as `reports/**/*.pdf`."""


@dataclass(frozen=True, kw_only=True)
class Population(Options):
    """A table of personas as a run holds it, so that the file may change."""

    file: Safe[Text] = "personas"
    """Where the rows came from."""
    rows: Safe[Annotated[list[dict[str, str]], MinLen(1)]]
    """One for each seat, by column."""
    lines: Safe[list[int]] = field(default_factory=list)
    """The header's line in the file, and then each row's."""

    def place(self, row: int) -> str:
        """For an error about a row, from 0. The header is row -1."""
        return f"{self.file}:{self.lines[row + 1] if row + 1 < len(self.lines) else row + 2}"


# Where a type allows a function, a file may name one as `file.py:function`.
Function = Callable[..., Any]
Tool = Text | ToolOptions | Function
Corpus = Text | Documents | Function
Evidence = Literal["optional", "required"]


@dataclass(frozen=True, kw_only=True)
class Seat(Options):
    """One seat, or many. Every key but `count`, `personas` and `python` is an Agent's argument."""

    name: Safe[str] = ""
    """What the seat is called. Any one line will do. With `personas`, by default `{name}`."""
    role: Safe[str | Generated] = ""
    """The persona, addressed to the seat, or `{generate: true}`."""
    stance: Safe[str] = ""
    """The position that it takes. In a debate, seats with one stance are one side."""
    aliases: Safe[Text | list[Text]] = field(default_factory=list)
    """Other names that it answers to."""
    model: Safe[Inherited[Text | ModelSpec | None]] = None
    """Its own model, in place of the scenario's."""
    temperature: Safe[Inherited[Annotated[float, Ge(0), Le(2)] | None]] = None
    """Low for steady replies, high for varied ones."""
    max_tokens: Safe[Inherited[Count | None]] = None
    """Cuts a reply's words after this many tokens. Reasoning gets room beyond it."""
    max_words: Safe[Inherited[Count | None]] = None
    """Asks for speeches of at most this many words; in Chinese, characters. Nothing is cut."""
    reasoning: Safe[Inherited[Reasoning | None]] = None
    """How much a model that can think first should: none, low, medium or high."""
    top_p: Safe[Inherited[Annotated[float, Ge(0), Le(1)] | None]] = None
    """Sample only from the likeliest tokens that together have this probability."""
    presence_penalty: Safe[Inherited[Penalty | None]] = None
    """Above 0, discourages any token that has appeared."""
    frequency_penalty: Safe[Inherited[Penalty | None]] = None
    """Above 0, discourages a token the more often it has appeared."""
    stop: Safe[Inherited[Text | list[Text] | None]] = None
    """Text at which the model stops writing."""
    tools: Safe[Inherited[list[Tool] | Tool]] = field(default_factory=list)
    """What it can call: a built-in's name, `file.py:function`, or a mapping with `use`."""
    documents: Safe[Inherited[list[Corpus] | Corpus | None]] = None
    """Files, folders or patterns that only this seat can search."""
    evidence: Safe[Inherited[Evidence]] = "optional"
    """With `required`, it searches before it speaks, and is asked again if it cites nothing."""
    memory: Safe[Text | Memory | Function | None] = None
    """`full`, `last`, `summary`, `facts`, `file.py:function`, or a mapping with `type`."""
    language: Safe[Text | None] = None
    """The language that it speaks, and hears the others in."""
    traits: Safe[dict[str, Any]] = field(default_factory=dict)
    """Facts about it that rules, templates and measures can use."""
    template: Safe[Text | None] = None
    """Its own prompt, in place of the usual one."""
    parser: Safe[Text | Function | None] = None
    """Reads an action from its plain text: `labels`, or `file.py:function`."""
    handoffs: Safe[Text | list[Text]] = field(default_factory=list)
    """In a chat, the seats that it may give the floor to."""
    scenario: Annotated[Text | None, Unsafe("another scenario as a seat")] = None
    """A scenario's file or bundled name. Its seats confer, and their result is the answer."""
    human: Safe[bool] = False
    """A person fills the seat."""
    verbatim: Safe[bool] = False
    """Its replies may hold lines in another seat's name, as a secretary's do."""
    absent: Safe[bool] = False
    """It passes every turn, so that a run can go on without it."""
    count: Safe[Annotated[int, Ge(0)] | None] = None
    """Make this many seats. `{n}` in the name, role, stance and aliases counts from 1."""
    personas: SafePath[Text | Population | None] = None
    """A CSV file with a row for each seat. `{column}` is filled in as `{n}` is."""
    python: Annotated[Inherited[Text | None], Unsafe("Python code")] = None
    """`file.py:name` of an Agent subclass, or of a function from the messages to a reply."""

    def __post_init__(self) -> None:
        if self.human and self.python:
            raise InputError('a seat cannot have both "human" and "python". Remove one.', "python")
        if not self.name and not self.personas:
            raise InputError('the key "name" is missing or empty. Add it.', "name")
        if isinstance(people := self.personas, Population) and self.size > len(people.rows):
            raise InputError(
                f'"count" is {self.size:,}, but {people.file} has {len(people.rows):,} rows.',
                "count",
            )

    @property
    def size(self) -> int:
        """How many seats it makes."""
        if self.count is not None:
            return self.count
        return len(self.personas.rows) if isinstance(self.personas, Population) else 1

    def fillable(self) -> Iterator[tuple[str, str]]:
        """The texts that placeholders may stand in, each with its key."""
        yield from (("name", self.name), ("stance", self.stance))
        if isinstance(self.role, str):
            yield "role", self.role
        for alias in [self.aliases] if isinstance(self.aliases, str) else self.aliases:
            yield "aliases", alias
        if isinstance(self.memory, Memory) and self.memory.long_term:
            yield "memory", self.memory.long_term


@dataclass(frozen=True, kw_only=True)
class Keys(Options):
    """A conversation among language-model agents."""

    topic: Safe[Text]
    """What the conversation is about."""
    agents: Safe[Annotated[list[Seat], MinLen(1)]]
    """The seats, in their speaking order."""
    description: Safe[str] = ""
    """A line for people. No seat reads it."""
    vars: Safe[dict[str, str | None]] = field(default_factory=dict)
    """Defaults for `${name}` in the topic, roles, rules and cues. Null makes a value required."""
    based_on: Safe[Text | None] = None
    """The bundled scenario that this is a copy of. Unedited parts then follow a new topic."""
    language: Safe[Literal["en", "zh"] | None] = None
    """The language of the prompts that Folkmoot adds. By default, the topic's."""
    model: Safe[Inherited[Text | ModelSpec | None]] = None
    """The model of every seat that names none. By default FOLKMOOT_MODEL, or else `local`."""
    protocol: Safe[Text | dict[str, Any] | None] = None
    """The procedure: a name, or a mapping with its `type` and keys. By default, three rounds."""
    rules: Safe[Inherited[str | list[str]]] = field(default_factory=list)
    """Instructions for every seat."""
    prompts: Safe[Inherited[dict[str, Text]]] = field(default_factory=dict)
    """Your own wording for built-in prompts, by name, such as `debate.open`."""
    documents: Safe[Inherited[list[Corpus] | Corpus | None]] = None
    """Files, folders or patterns that every seat can search."""
    evidence: Safe[Inherited[Evidence]] = "optional"
    """With `required`, every seat that can search does so before it speaks, and must cite."""
    embeddings: Safe[Inherited[Text | ModelSpec | Literal[False] | None]] = None
    """The model for search and recall, or `none` for keywords alone. By default, `local`."""
    images: SafePath[Inherited[Text | list[Text]]] = field(default_factory=list)
    """Pictures that go with the topic."""
    workspace: Annotated[Text | None, Unsafe("a workspace of its choosing")] = None
    """The folder for the tools' files. By default, each run has its own."""
    conditions: Safe[dict[Text, dict[str, Any]]] = field(default_factory=dict)
    """Named variants for `bench`, each a mapping of the keys that it changes. `run` uses none."""
    limits: Safe[Limits | None] = None
    """Where the run stops."""
    on_outage: Safe[Inherited[OnOutage]] = "stop"
    """When a model cannot be reached: `stop` the run with the turn open, or let the seat `pass`."""
    seed: Safe[Annotated[int, Ge(-(2**63)), Le(2**63 - 1)] | None] = None
    """Fixes every shuffle and lot, and the sampling of models that take a seed."""

    def __post_init__(self) -> None:
        self._check_counts()
        for path, value in self._secret_holders():
            if isinstance(value, ModelSpec | ToolOptions):
                with inside(*path):
                    value.refuse_secrets()

    def _check_counts(self) -> None:
        seats = size = 0
        for index, seat in enumerate(self.agents):
            count, place = seat.size, ("agents", index, "count")
            seats += count
            if seats > MOST_SEATS:
                raise InputError(
                    f"that makes {seats:,} seats, and the limit is {MOST_SEATS:,}.", *place
                )
            if count <= 1:
                continue
            if "{n}" not in seat.name and not seat.personas:
                raise InputError(
                    f'with "count", the name needs {{n}} to tell the seats apart, as in '
                    f'"{seat.name:.40} {{n}}".',
                    *place[:2],
                    "name",
                )
            mark = "{" if seat.personas else "{n}"
            size += count * sum(len(text) for _, text in seat.fillable() if mark in text)
            if size > MOST_NUMBERED:
                raise InputError(
                    f"filling in {{n}} makes more than {MOST_NUMBERED // 10**6} MB of text, which "
                    'is the limit. Move what the seats share to "rules".',
                    *place,
                )

    def _secret_holders(self) -> Iterator[tuple[Path, object]]:
        yield ("model",), self.model
        yield ("embeddings",), self.embeddings
        for index, seat in enumerate(self.agents):
            yield ("agents", index, "model"), seat.model
            if isinstance(seat.memory, Memory):
                yield ("agents", index, "memory", "model"), seat.memory.model
            yield ("agents", index, "tools"), seat.tools
            for at, tool in enumerate(seat.tools if isinstance(seat.tools, list) else ()):
                yield ("agents", index, "tools", at), tool
