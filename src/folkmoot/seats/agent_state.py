"""Python agents' `state`, recorded as changes so that a growing state does not fill the store."""

import math
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping
from typing import Any

from folkmoot.core.codec import as_json
from folkmoot.core.events import Event, Response
from folkmoot.seats.agent import Agent

State = dict[str, Any]


class AgentStates:
    """Each change is made against the seat's previous one in the log, whatever its branch."""

    def __init__(self, recorded: Iterable[Event], earlier: Mapping[str, State]) -> None:
        """`earlier` holds the states from before the recorded events."""
        self._ahead: dict[str, deque[Response]] = defaultdict(deque)
        self._state: dict[str, State] = defaultdict(dict, earlier)
        self._seq: dict[str, int] = defaultdict(int)
        for event in recorded:
            if isinstance(event, Response) and event.state is not None:
                self._ahead[event.seat].append(event)

    def latest(self) -> dict[str, State]:
        return {seat: self._at(seat, math.inf) for seat in [*self._state, *self._ahead]}

    def version(self, seat: str) -> int:
        return self._seq[seat]

    def restore(self, agent: Agent, response: Response) -> None:
        """Branches are gone over in any order, so an earlier state never replaces a later one."""
        if response.state is not None and response.seq > self._seq[agent.name]:
            agent.state = as_json(self._at(agent.name, response.seq))
            self.note(response)

    def note(self, response: Response) -> None:
        """Take a response that has just been recorded, with a `change`, as the seat's latest."""
        self._seq[response.seat] = response.seq

    def change(self, seat: str, state: State) -> dict[str, Any]:
        """What the seat's next Response should hold, for it to have this state."""
        before = self._at(seat, math.inf)
        change: dict[str, Any] = {"set": {}, "extend": {}, "drop": [*before.keys() - state.keys()]}
        for key, value in state.items():
            old = before.get(key)
            if key in before and old == value:
                continue
            alike = isinstance(old, list | str) and type(old) is type(value)
            if alike and old and value[: len(old)] == old:
                change["extend"][key] = value[len(old) :]
            else:
                change["set"][key] = value
        self._state[seat] = state
        return change

    def _at(self, seat: str, seq: float) -> State:
        ahead, state = self._ahead[seat], self._state[seat]
        while ahead and ahead[0].seq <= seq:
            change = ahead.popleft().state or {}
            grown = {key: state[key] + more for key, more in change["extend"].items()}
            state = (
                {k: v for k, v in state.items() if k not in change["drop"]} | change["set"] | grown
            )
        self._state[seat] = state
        return state
