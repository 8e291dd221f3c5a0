"""The keys of a scenario file. Each is checked, published and passed on from this one listing."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from annotated_types import Ge, Le, MinLen

from folkmoot.core.errors import InputError
from folkmoot.core.options import Count, Options, Path, Text
from folkmoot.engine.cast import MOST_SEATS
from folkmoot.engine.ledger import Limits
from folkmoot.models import ModelSpec

MOST_NUMBERED = 200_000_000
"""Characters that filling in `{n}` may make."""

Penalty = Annotated[float, Ge(-2), Le(2)]


@dataclass(frozen=True, kw_only=True)
class Generated(Options):
    """A role that a model writes."""

    generate: Literal[True]
    """Have the seat's model write its persona from its name, its stance and the topic."""


@dataclass(frozen=True, kw_only=True)
class Seat(Options):
    """One seat, or with `count` many. Every key but `count` and `python` is an Agent's argument."""

    name: Text
    """What the seat is called. Any one line will do."""
    role: str | Generated = ""
    """The persona, addressed to the seat, or `{generate: true}`."""
    stance: str = ""
    """The position that it takes. In a debate, seats with one stance are one side."""
    aliases: Text | list[Text] = field(default_factory=list)
    """Other names that it answers to."""
    model: Text | ModelSpec | None = None
    """Its own model, in place of the scenario's."""
    temperature: Annotated[float, Ge(0), Le(2)] | None = None
    """Low for steady replies, high for varied ones."""
    max_tokens: Count | None = None
    """The longest reply."""
    top_p: Annotated[float, Ge(0), Le(1)] | None = None
    """Sample only from the likeliest tokens that together have this probability."""
    presence_penalty: Penalty | None = None
    """Above 0, discourages any token that has appeared."""
    frequency_penalty: Penalty | None = None
    """Above 0, discourages a token the more often it has appeared."""
    stop: Text | list[Text] | None = None
    """Text at which the model stops writing."""
    human: bool = False
    """A person fills the seat."""
    verbatim: bool = False
    """Keep its replies whole, even where they hold lines in another seat's name."""
    count: Count | None = None
    """Make this many seats. `{n}` in the name, role, stance and aliases counts from 1."""
    python: Text | None = None
    """`file.py:name` of an Agent subclass, or of a function from the messages to a reply."""

    def __post_init__(self) -> None:
        if self.human and self.python:
            raise InputError('a seat cannot have both "human" and "python". Remove one.', "python")


@dataclass(frozen=True, kw_only=True)
class Keys(Options):
    """A conversation among language-model agents."""

    topic: Text
    """What the conversation is about."""
    agents: Annotated[list[Seat], MinLen(1)]
    """The seats, in their speaking order."""
    description: str = ""
    """A line for people. No seat reads it."""
    language: Literal["en", "zh"] | None = None
    """The language of the prompts that Folkmoot adds. By default, the topic's."""
    model: Text | ModelSpec | None = None
    """The model of every seat that names none. By default FOLKMOOT_MODEL, or else `local`."""
    protocol: Text | dict[str, Any] | None = None
    """The procedure: a name, or a mapping with its `type` and keys. By default, three rounds."""
    rules: str | list[str] = field(default_factory=list)
    """Instructions for every seat."""
    prompts: dict[str, Text] = field(default_factory=dict)
    """Your own wording for built-in prompts, by name, such as `debate.open`."""
    limits: Limits | None = None
    """Where the run stops."""
    seed: Annotated[int, Ge(-(2**63)), Le(2**63 - 1)] | None = None
    """Fixes every shuffle and lot, and the sampling of models that take a seed."""

    def __post_init__(self) -> None:
        self._check_counts()
        for path, model in self._models():
            try:
                model.refuse_secrets()
            except InputError as error:
                raise error.under(*path) from None

    def _check_counts(self) -> None:
        seats = size = 0
        for index, seat in enumerate(self.agents):
            count, place = seat.count or 1, ("agents", index, "count")
            seats += count
            if seats > MOST_SEATS:
                raise InputError(
                    f"that makes {seats:,} seats, and the limit is {MOST_SEATS:,}.", *place
                )
            if count == 1:
                continue
            if "{n}" not in seat.name:
                raise InputError(
                    f'with "count", the name needs {{n}} to tell the seats apart, as in '
                    f'"{seat.name:.40} {{n}}".',
                    *place[:2],
                    "name",
                )
            texts = (seat.name, str(seat.role), seat.stance, *seat.aliases)
            size += count * sum(len(text) for text in texts if "{n}" in text)
            if size > MOST_NUMBERED:
                raise InputError(
                    f"filling in {{n}} makes more than {MOST_NUMBERED // 10**6} MB of text, which "
                    'is the limit. Move what the seats share to "rules".',
                    *place,
                )

    def _models(self) -> Iterator[tuple[Path, ModelSpec]]:
        if isinstance(self.model, ModelSpec):
            yield ("model",), self.model
        for index, seat in enumerate(self.agents):
            if isinstance(seat.model, ModelSpec):
                yield ("agents", index, "model"), seat.model
