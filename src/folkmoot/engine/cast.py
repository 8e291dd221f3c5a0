"""The seats of a conversation, their models, and what each is told at the outset."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from folkmoot.core.errors import InputError, suggest
from folkmoot.core.events import Audience
from folkmoot.core.model import Model
from folkmoot.engine.agent import Agent
from folkmoot.engine.names import fold
from folkmoot.engine.wording import NAMED, Wording
from folkmoot.models import ModelSpec, open_model

MOST_SEATS = 200_000


class Cast:
    def __init__(
        self, agents: Sequence[Agent], model: Any, rules: Sequence[str], wording: Wording
    ) -> None:
        self.agents = _by_name(agents)
        self.names = tuple(self.agents)
        self.aliases = {alias: agent.name for agent in agents for alias in agent.aliases}
        self.labels = {name.strip().casefold() for name in (*self.names, *self.aliases)}
        """Every way that a line could be put in a seat's mouth."""
        self.wording = wording
        listed = "\n".join(f"- {rule}" for rule in rules)
        self._rules = wording("seat.rules", rules=listed) if rules else ""
        self._default = model
        self._opened: dict[str, Model] = {}
        self._models: dict[str, Model] = {}
        # A misspelt provider should stop the conversation now, not in the middle.
        if model is not None:
            self._open(model, "model")
        for index, agent in enumerate(agents):
            if agent.model is not None:
                self._models[agent.name] = self._open(agent.model, "agents", index, "model")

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

    def model_of(self, seat: str) -> Model:
        if seat not in self._models:
            self._models[seat] = self._open(self._default, "model")
        return self._models[seat]

    def choice_of(self, seat: str) -> Any:
        """The model as the user gave it."""
        chosen = self.agents[seat].model
        return self._default if chosen is None else chosen

    def company(self, seat: str, audience: Audience) -> str:
        everyone = self.names if audience is None else audience
        others = list(islice((name for name in everyone if name != seat), NAMED))
        return self.wording.names(others, len(everyone) - 1)

    def system(self, seat: str, role: str, audience: Audience) -> str:
        agent, company = self.agents[seat], self.company(seat, audience)
        return self.wording(
            "system",
            name=seat,
            role=role.strip(),
            stance=agent.stance and self.wording("seat.stance", stance=agent.stance),
            company=company and self.wording("seat.company", names=company),
            rules=self._rules,
        )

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
            try:
                self._opened[key] = open_model(choice)
            except InputError as error:
                raise error.under(*path) from None
        return self._opened[key]


def _by_name(agents: Sequence[Agent]) -> dict[str, Agent]:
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
