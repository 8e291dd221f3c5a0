"""The seats of a conversation, and the models, tools and memories that they have."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

from folkmoot.core.embedder import Embedder
from folkmoot.core.errors import InputError, inside, suggest
from folkmoot.core.events import Audience
from folkmoot.core.model import Image, Model
from folkmoot.core.seats import is_model
from folkmoot.core.tool import Toolkit
from folkmoot.models import ModelSpec, open_embedder, open_model
from folkmoot.seats.agent import Agent, context_parameter
from folkmoot.seats.hand_off import HandOffToolkit
from folkmoot.seats.memory import Memory, memory_from
from folkmoot.text.names import Aliases, fold
from folkmoot.text.templates import NAMED, Wording, language_code

MOST_SEATS = 200_000


@dataclass(frozen=True, slots=True)
class Shared:
    """What applies to every seat."""

    wording: Wording
    model: Any = None
    rules: Sequence[str] = ()
    images: tuple[Image, ...] = ()
    evidence: bool = False
    embeddings: Any = None
    toolkits: Mapping[str, Sequence[Toolkit]] = field(default_factory=dict)
    """For each seat that has any."""
    application: Any = field(default=None, repr=False)
    """The conversation's `context`."""
    teams: Mapping[str, "Cast"] = field(default_factory=dict)
    """For each seat that a team fills, that team's seats."""
    tracked: bool = False
    """Whether the protocol follows how the seats' views change."""


class Cast:
    """The seats by name, each with its model, language, memory and tools."""

    def __init__(self, agents: Sequence[Agent], shared: Shared) -> None:
        self.agents = by_name(agents)
        self.names = tuple(self.agents)
        self.aliases = Aliases({alias: a.name for a in agents for alias in (a.name, *a.aliases)})
        """Every name of every seat."""
        self.labels = {name.strip().casefold() for name in self.aliases}
        """Every way that a line could be put in a seat's mouth."""
        self.wording, self.images = shared.wording, shared.images
        self.toolkits = dict(shared.toolkits)
        self.application, self.teams = shared.application, shared.teams
        self.wrap: Callable[[Model], Model] | None = None
        self.rules = "\n".join(f"- {rule}" for rule in shared.rules)
        self.must_cite = {a.name for a in agents if shared.evidence or a.evidence == "required"}
        self.memories: dict[str, Memory] = {}
        self.holders: dict[str, list[str]] = {}
        """For each name of a long-term memory, the seats that share it."""
        self._shared = shared
        self._cues: dict[str, str] = {}
        self._opened: dict[str, Model] = {}
        self._models: dict[str, Model] = {}
        self._memory_models: dict[str, Model] = {}
        # A misspelt provider should stop the conversation now, not in the middle.
        if shared.model is not None:
            self._open(shared.model, "model")
        if shared.embeddings is not None:
            _ = self.embedder
        for index, agent in enumerate(agents):
            with inside("agents", index):
                self._seat(agent)

    @cached_property
    def embedder(self) -> Embedder | None:
        choice = self._shared.embeddings
        if choice is False or choice == "none":
            return None
        with inside("embeddings"):
            embedder: Embedder = choice if callable(choice) else open_embedder(choice)
        return embedder

    @cached_property
    def multilingual(self) -> bool:
        return any(self.language_of(name) != self.wording.language for name in self.names)

    @cached_property
    def listeners(self) -> dict[str, list[str]]:
        """For each language, the seats that need speech translated into it."""
        found = defaultdict(list)
        for name, agent in self.agents.items():
            if not agent.human:
                found[self.language_of(name)].append(name)
        return found

    @cached_property
    def topic_line(self) -> str:
        """How a cue restates the topic, for those who have no system message to find it in."""
        return self.wording("seat.topic")

    def name_of(self, seat: "str | Agent") -> str:
        name = seat.name if isinstance(seat, Agent) else seat
        if not isinstance(name, str) or name not in self.agents:
            raise InputError(f'there is no seat "{name}". {suggest(str(name), self.names)}')
        return name

    def audience(self, seats: "Iterable[str | Agent] | None", speaker: str = "") -> Audience:
        """A speaker always hears itself."""
        if seats is None:
            return None
        named = [seats] if isinstance(seats, str | Agent) else seats
        return tuple(dict.fromkeys([*map(self.name_of, named), *([speaker] if speaker else [])]))

    def model_of(self, seat: str, purpose: str = "") -> Model:
        if purpose in ("summary", "memory") and seat in self._memory_models:
            return self._memory_models[seat]
        if seat not in self._models:
            self._models[seat] = self._open(self._shared.model, "model")
        return self._models[seat]

    def wrap_models(self, wrap: Callable[[Model], Model]) -> None:
        """Put every model behind `wrap`, before the run begins."""
        self.wrap = wrap
        for seat in self.names:
            self.model_of(seat)
        wrapped: dict[int, Model] = {}
        for models in (self._opened, self._models, self._memory_models):
            for key, model in models.items():
                if id(model) not in wrapped:
                    wrapped[id(model)] = wrap(model)
                models[key] = wrapped[id(model)]

    def options_of(self, model: Model) -> str:
        """What tells this model from another of the same name."""
        return next((choice for choice, opened in self._opened.items() if opened is model), "")

    def language_of(self, seat: str) -> str:
        own = self.agents[seat].language
        return language_code(own) if own else self.wording.language

    def wording_of(self, seat: str) -> Wording:
        own = self.agents[seat].language
        return self.wording.speaking(language_code(own)) if own else self.wording

    def plain_cue(self, seat: str) -> str:
        """What a seat is told when the protocol only gives it the floor."""
        if seat not in self._cues:
            self._cues[seat] = self.wording_of(seat)("turn", name=seat)
        return self._cues[seat]

    def company(self, seat: str, audience: Audience) -> str:
        everyone = self.names if audience is None else audience
        others = list(islice((name for name in everyone if name != seat), NAMED))
        return self.wording_of(seat).names(others, len(everyone) - 1)

    def stance_of(self, seat: str) -> str:
        """Its stance, for a prompt. That is never rewritten, so it must stay true after a move."""
        stance = self.agents[seat].stance
        if stance and self._shared.tracked:
            return self.wording_of(seat)("track.at_first", stance=stance)
        return stance

    def system(self, seat: str, role: str, audience: Audience) -> list[str]:
        tracked = self._shared.tracked
        words, stance = self.wording_of(seat), self.stance_of(seat)
        company = self.company(seat, audience)
        return words.paragraphs(
            "system",
            name=seat,
            role=role.strip(),
            stance=stance and words("track.stance" if tracked else "seat.stance", stance=stance),
            company=company and words("seat.company", names=company),
            rules=self.rules and words("seat.rules", rules=self.rules),
        )

    def _seat(self, agent: Agent) -> None:
        if team := self.teams.get(agent.name):
            speaker = next((name for name, a in team.agents.items() if is_model(a)), team.names[0])
            self._models[agent.name] = team.model_of(speaker)
        elif agent.model is not None:
            self._models[agent.name] = self._open(agent.model, "model")
        if agent.handoffs:
            self._let_hand_off(agent)
        asked = context_parameter(agent)
        if asked and asked.default is asked.empty and self.application is None:
            raise InputError(
                f"{agent.name}'s `reply` asks for `context`, and the conversation has none. Pass "
                "context= to it, or give that parameter a default."
            )
        if agent.memory is not None and not agent.human:
            with inside("memory"):
                memory = self.memories[agent.name] = memory_from(agent.memory)
                if memory.long_term:
                    self.holders.setdefault(memory.long_term, []).append(agent.name)
                if memory.model is not None:
                    self._memory_models[agent.name] = self._open(memory.model, "model")

    def _let_hand_off(self, agent: Agent) -> None:
        with inside("handoffs"):
            if agent.name in map(self.name_of, agent.handoffs):
                raise InputError(f"{agent.name} cannot hand off to itself. Name other seats.")
        if present := [seat for seat in agent.handoffs if not self.agents[seat].absent]:
            toolkit = HandOffToolkit(present, self.aliases, self.wording_of(agent.name))
            self.toolkits[agent.name] = [*self.toolkits.get(agent.name, ()), toolkit]

    def _open(self, choice: Any, *path: str | int) -> Model:
        if callable(choice) and hasattr(choice, "endpoint"):
            model: Model = choice
            return model
        if choice is not None and not isinstance(choice, str | Mapping | ModelSpec):
            raise InputError(
                f'a model is a name such as "ollama:qwen3", or a mapping, not {choice!r:.60}.',
                *path,
            )
        if (key := repr(choice)) not in self._opened:
            with inside(*path):
                self._opened[key] = open_model(choice)
        return self._opened[key]


def by_name(agents: Sequence[Agent]) -> dict[str, Agent]:
    if not 1 <= len(agents) <= MOST_SEATS:
        raise InputError(f"there must be 1 to {MOST_SEATS:,} seats, not {len(agents):,}.", "agents")
    owners: dict[str, int] = {}
    for index, agent in enumerate(agents):
        if not isinstance(agent, Agent):
            raise InputError(f"{agent!r:.60} is not an Agent.", "agents", index)
        if not hasattr(agent, "aliases"):
            kind = type(agent).__name__
            raise InputError(f"{kind}.__init__ must call super().__init__(name, role).")
        for name in (agent.name, *agent.aliases):
            # Models cannot be relied on to tell "Ann" from "ann".
            if owners.setdefault(fold(name) or name, index) != index:
                raise InputError(
                    f'two seats are called "{name}". Give each its own name.',
                    "agents",
                    index,
                    "name",
                )
    return {agent.name: agent for agent in agents}
