"""The user's own objects as they were before the run, for a reset, a fork or a replay."""

import copy
from collections.abc import Sequence
from typing import Any

from folkmoot.engine.agent import Agent


class Pristine:
    def __init__(self, agents: Sequence[Agent], scheduler: Any) -> None:
        self._agents, self._scheduler = agents, scheduler
        self._states = [copy.deepcopy(agent.state) if agent.state else {} for agent in agents]
        self._unused = self._copied(scheduler)

    def restore(self) -> None:
        for agent, state in zip(self._agents, self._states, strict=True):
            agent.state = copy.deepcopy(state)
        if hasattr(self._scheduler, "get_next_agent") and hasattr(self._scheduler, "__dict__"):
            vars(self._scheduler).update(vars(self._copied(self._unused)))

    def copies(self, model: Any) -> dict[str, Any]:
        """Agents and a scheduler for another conversation, on `model` if one is given."""
        agents = [copy.copy(agent) for agent in self._agents]
        for agent, state in zip(agents, self._states, strict=True):
            agent.state = copy.deepcopy(state)
            agent.model = agent.model if model is None else model
        return {"agents": agents, "scheduler": self._copied(self._unused)}

    def _copied(self, scheduler: Any) -> Any:
        """A scheduler's own state is copied, and the seats that it may hold are not."""
        try:
            return scheduler and copy.deepcopy(scheduler, {id(a): a for a in self._agents})
        except Exception:
            return copy.copy(scheduler)
