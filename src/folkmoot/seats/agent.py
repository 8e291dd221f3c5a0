"""Agent, the class of a conversation's participants, and the checks of its arguments."""

import copy
import inspect
import re
from collections.abc import (
    AsyncIterator,
    Awaitable,
    Callable,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
)
from contextvars import ContextVar
from dataclasses import dataclass
from types import MethodType
from typing import Any, Literal, Protocol, get_args

from folkmoot.core.codec import as_json, valid_text
from folkmoot.core.errors import InputError, RunError, suggest
from folkmoot.core.events import Message
from folkmoot.core.model import Model
from folkmoot.core.seats import has_own_reply, model_reply
from folkmoot.runtime.loop import block_on, on_engine

LONGEST_NAME = 100
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_RANGES = {
    "temperature": (0, 2),
    "top_p": (0, 1),
    "presence_penalty": (-2, 2),
    "frequency_penalty": (-2, 2),
}

Reasoning = Literal["none", "low", "medium", "high"]


@dataclass(frozen=True, slots=True)
class HandOff:
    seat: str


@dataclass(frozen=True, slots=True)
class TeamSpec:
    """What fills a seat in place of a model: a scenario, or agents with a protocol."""

    scenario: Any
    agents: "tuple[Agent, ...]"
    protocol: Any


Said = str | Mapping[str, Any] | HandOff | None
Pieces = Iterator[str] | AsyncIterator[str]
ModelChoice = str | Mapping[str, Any] | Model


class Voice(Protocol):
    """The turn that an agent is in the middle of."""

    @property
    def cue(self) -> str: ...

    @property
    def schema(self) -> dict[str, Any] | None: ...

    async def generate(
        self, instruction: str, messages: Sequence[Message] | None, schema: Any
    ) -> Any: ...

    def openai_messages(self, messages: Sequence[Message]) -> list[dict[str, str]]: ...


current_voice: ContextVar[Voice] = ContextVar("folkmoot_voice")


class Agent:
    """A participant in a conversation. It fills one seat.

    A language model writes its replies, unless a person or a team fills the seat, or a subclass
    overrides `reply`.

    Args:
        name: What the seat is called: one line of at most 100 characters.
        role: The persona, addressed to the seat, or `{"generate": True}` to have a model write it.
        model: Its own model, in place of the conversation's: `provider:name`, a mapping or a Model.
        temperature: The sampling temperature, from 0 to 2.
        max_tokens: Cuts a reply after this many tokens. Reasoning gets room beyond it.
        max_words: Asks for speeches of at most this many words; in Chinese, characters.
        reasoning: How much a reasoning model should think before it replies.
        top_p: Nucleus sampling: the probability mass to sample from, from 0 to 1.
        presence_penalty: From -2 to 2. Above 0, discourages any token that has appeared.
        frequency_penalty: From -2 to 2. Above 0, discourages tokens that have appeared often.
        stop: Stop sequences: text at which the model stops writing.
        tools: What it can call: built-ins' names, functions, or mappings with `use`.
        documents: Files, folders or patterns that only this seat can search.
        evidence: With `required`, it searches before it speaks, and must cite what it finds.
        memory: What it keeps: `full`, `last`, `summary`, `facts`, a function, or a mapping.
        language: The language that it speaks, and hears the others in.
        traits: Facts about it, as JSON, that rules, templates and measures can use.
        template: Its own prompt, in place of the usual one.
        parser: Reads an action from its plain text: `labels`, or a function.
        stance: The position that it takes. In a debate, seats with one stance are one side.
        aliases: Other names that it answers to.
        handoffs: In a chat, the seats that it may give the floor to.
        scenario: A scenario's file or bundled name. Its seats confer, and their result is this
            seat's answer.
        agents: In place of a scenario, the team that confers.
        protocol: How those agents confer. By default they take turns for three rounds.
        human: A person fills the seat, and the run waits for their answers.
        verbatim: Its replies may hold lines in another seat's name, as a secretary's do.
        absent: It passes every turn, so that a run can go on without it.

    Raises:
        InputError: A name, the role or a sampling setting is not valid.
    """

    def __init__(
        self,
        name: str,
        role: str | Mapping[str, Any] = "",
        *,
        model: ModelChoice | None = None,
        temperature: float | None = None,
        max_tokens: int | None = None,
        max_words: int | None = None,
        reasoning: Reasoning | None = None,
        top_p: float | None = None,
        presence_penalty: float | None = None,
        frequency_penalty: float | None = None,
        stop: str | Sequence[str] | None = None,
        tools: Sequence[Any] = (),
        documents: Any = None,
        evidence: Literal["optional", "required"] = "optional",
        memory: Any = None,
        language: str | None = None,
        traits: Mapping[str, Any] | None = None,
        template: str | None = None,
        parser: str | Callable[[str], Any] | None = None,
        stance: str = "",
        aliases: Iterable[str] = (),
        handoffs: Iterable[str] = (),
        scenario: Any = None,
        agents: "Iterable[Agent] | None" = None,
        protocol: Any = None,
        human: bool = False,
        verbatim: bool = False,
        absent: bool = False,
    ) -> None:
        self.name = checked_name(name, "name")
        if not isinstance(role, str) and role != {"generate": True}:
            raise InputError(f"the role of {name} must be text, or {{generate: true}}.", "role")
        self.role = valid_text(role) if isinstance(role, str) else role
        self.model = model
        self.temperature = temperature
        self.max_tokens = max_tokens
        self.max_words = checked_count(max_words, "max_words")
        self.reasoning = reasoning
        self.top_p = top_p
        self.presence_penalty = presence_penalty
        self.frequency_penalty = frequency_penalty
        self.stop = stop
        self.tools = tools
        self.documents = documents
        self.evidence = checked_evidence(evidence)
        self.memory = memory
        self.language = None if language is None else checked_name(language, "language")
        try:
            self.traits: dict[str, Any] = as_json(dict(traits)) if traits else {}
        except (TypeError, ValueError) as error:
            raise InputError(f"traits are names with JSON values: {error}", "traits") from None
        self.template = template and valid_text(template)
        self.parser = parser
        self.stance = valid_text(stance)
        named = [aliases] if isinstance(aliases, str) else aliases
        self.aliases = tuple(checked_name(alias, "aliases") for alias in named)
        others = [handoffs] if isinstance(handoffs, str) else handoffs
        self.handoffs = tuple(dict.fromkeys(checked_name(seat, "handoffs") for seat in others))
        if scenario is not None and (agents is not None or protocol is not None):
            raise InputError(
                "a scenario has its own agents and protocol. Pass it alone.", "scenario"
            )
        if protocol is not None and agents is None:
            raise InputError(f"the protocol of {name} needs `agents` to conduct.", "protocol")
        alone = scenario is None and agents is None
        self._team = None if alone else TeamSpec(scenario, tuple(agents or ()), protocol)
        self.human = human
        self.verbatim = verbatim
        self.absent = absent
        self.state: dict[str, Any] = {}
        """A subclass's own memory, as JSON. It is recorded after each reply, and so resumes."""
        settings_of(self)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r})"

    @model_reply
    def reply(self, messages: Sequence[Message]) -> Said | Awaitable[Said] | Pieces:
        """Write this seat's reply. Override it, plain or async, to reply with your own code.

        Give it a parameter `context` to get the conversation's. Yield text to stream it.

        Args:
            messages: What this seat said and heard, oldest first.

        Returns:
            Text, a dict with `content` and `metadata`, or None to pass.
        """
        text: str = self.generate(messages=messages)
        return text

    def generate(
        self,
        instruction: str = "",
        *,
        messages: Sequence[Message] | None = None,
        schema: Any = None,
    ) -> Any:
        """Call this seat's model, from inside a plain `reply`.

        Args:
            instruction: What to ask the model.
            messages: The history to show it. By default, what the seat said and heard.
            schema: A JSON Schema or a Python type that the answer must fit.

        Returns:
            The model's text or, with `schema`, a JSON value.
        """
        work = self._voice().generate(instruction, messages, schema)
        return block_on(work, "self.agenerate()")

    async def agenerate(
        self,
        instruction: str = "",
        *,
        messages: Sequence[Message] | None = None,
        schema: Any = None,
    ) -> Any:
        """Call this seat's model, from inside an async `reply`.

        Args:
            instruction, messages, schema: As for `generate`.
        """
        return await on_engine(self._voice().generate(instruction, messages, schema))

    def openai_messages(self, messages: Sequence[Message]) -> list[dict[str, str]]:
        """Build this seat's prompt as Chat Completions messages, for your own client in `reply`.

        Args:
            messages: The history to put in the prompt.
        """
        return self._voice().openai_messages(messages)

    def hand_off(self, to: str) -> HandOff:
        """Return this from `reply` to give the floor to another seat.

        Args:
            to: One of this seat's `handoffs`.
        """
        if to not in self.handoffs:
            raise InputError(f'{self.name} cannot hand off to "{to}". Add that to its `handoffs`.')
        return HandOff(to)

    @property
    def cue(self) -> str:
        """What the protocol is asking of this seat. Read it inside `reply`."""
        return self._voice().cue

    @property
    def schema(self) -> dict[str, Any] | None:
        """The JSON Schema that the reply must fit, if there is one. Read it inside `reply`."""
        return self._voice().schema

    def _voice(self) -> Voice:
        if (voice := current_voice.get(None)) is None:
            raise RunError(f"It is not {self.name}'s turn. Use this only from inside `reply`.")
        return voice


def team_spec_of(agent: Agent) -> TeamSpec | None:
    return agent._team


def own_copy(agent: Agent) -> Agent:
    """An agent for one of many talks. It has a `state` of its own, and shares all else."""
    twin = copy.copy(agent)
    twin.state = copy.deepcopy(agent.state)
    if isinstance(agent.tools, list | tuple):
        twin.tools = [
            MethodType(tool.__func__, twin) if getattr(tool, "__self__", None) is agent else tool
            for tool in agent.tools
        ]
    return twin


def context_parameter(agent: Agent) -> inspect.Parameter | None:
    """The parameter by which a Python agent's `reply` asks for the conversation's `context`."""
    if agent.human or not has_own_reply(agent):
        return None
    after_messages = list(inspect.signature(agent.reply).parameters.values())[1:]
    return next((each for each in after_messages if each.name == "context"), None)


def checked_name(name: object, key: str) -> str:
    if not isinstance(name, str) or not name.strip():
        raise InputError(f"a name must be some text, not {name!r:.40}.", key)
    if len(name) > LONGEST_NAME or _CONTROL.search(name):
        raise InputError(
            f"the name {name!r:.40} must be one line of at most {LONGEST_NAME} characters.", key
        )
    return valid_text(name)


def checked_evidence(evidence: object) -> str:
    if evidence not in ("optional", "required"):
        raise InputError(f'evidence is "optional" or "required", not {evidence!r:.40}.', "evidence")
    return str(evidence)


def checked_count(count: object, key: str) -> int | None:
    if count is None or (isinstance(count, int) and count >= 1):
        return count
    raise InputError(f"{key} must be a whole number above 0, not {count!r}.", key)


def settings_of(agent: Agent) -> dict[str, Any]:
    """The sampling settings, checked. Only those that are set: many models refuse the rest."""
    settings: dict[str, Any] = {}
    for key, (low, high) in _RANGES.items():
        if (value := getattr(agent, key)) is not None:
            if not isinstance(value, int | float) or not low <= value <= high:
                raise InputError(
                    f"{key} must be a number from {low} to {high}, not {value!r}.", key
                )
            settings[key] = value
    if cap := checked_count(agent.max_tokens, "max_tokens"):
        settings["max_tokens"] = cap
    if (level := agent.reasoning) is not None:
        if level not in get_args(Reasoning):
            hint = suggest(str(level), get_args(Reasoning))
            raise InputError(f"reasoning cannot be {level!r:.40}. {hint}", "reasoning")
        settings["reasoning"] = level
    if agent.stop:
        settings["stop"] = [agent.stop] if isinstance(agent.stop, str) else list(agent.stop)
    return settings
