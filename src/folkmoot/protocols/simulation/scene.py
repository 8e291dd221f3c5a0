"""Scene and Action: what a simulation's rule functions are given."""

import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from folkmoot.core.arguments import checked_json, listed
from folkmoot.core.events import Message
from folkmoot.engine.floor import Floor


@dataclass(frozen=True, slots=True)
class Action:
    """One action that a seat attempts in a simulation. Plain speech is the action `speak`."""

    seat: str
    """The name of the seat that acts."""
    name: str
    """The action's name."""
    arguments: dict[str, Any] = field(default_factory=dict)
    """Its parameters' values, by name."""

    @property
    def text(self) -> str:
        """The argument `text`, or an empty string if there is none."""
        return str(self.arguments.get("text", ""))


class Scene:
    """The current state of a simulation, as a rule or referee function gets it.

    Rules are run again on a resume, so they should draw random numbers from `random`, and have no
    side effects outside the scene.
    """

    def __init__(self, floor: Floor, seats: Sequence[str]) -> None:
        self.round = 0
        """The number of the current round, from 1."""
        self.seats = tuple(seats)
        """The names of the seats that take turns."""
        self.traits: Mapping[str, Mapping[str, Any]] = {a.name: a.traits for a in floor.agents}
        """By seat: its persona's columns."""
        self.state: dict[str, Any] = {}
        """The world, as JSON. A referee changes it in place; the other rules only read it."""
        self.random: random.Random = floor.random
        """A random generator that follows the run's seed."""
        self._floor = floor
        self._told: list[tuple[str, list[str] | None, str | None]] = []
        self._measured: dict[str, dict[str, Any]] = {}

    @property
    def topic(self) -> str:
        """The conversation's topic."""
        return self._floor.topic

    @property
    def messages(self) -> list[Message]:
        """Everything said so far, whoever heard it."""
        return self._floor.messages

    def prompt(self, prompt: str, /, **values: object) -> str:
        """Fill in a built-in prompt, in the run's language.

        Args:
            prompt: The prompt's name, such as `world.time`.
            **values: The values of its placeholders.
        """
        return self._floor.prompt(prompt, **values)

    def tell(self, text: str, to: Iterable[str] | None = None, speaker: str | None = None) -> None:
        """Send the seats a message about what has happened. For a referee.

        Args:
            text: The message.
            to: The seats that hear it. By default, all.
            speaker: Whom it is from.
        """
        self._told.append((text, None if to is None else listed(to), speaker))

    def measure(self, seat: str, name: str, value: Any) -> None:
        """Record a value among this round's measures. For a referee.

        Args:
            seat: The seat that it is about.
            name: The measure's name.
            value: Any JSON value.
        """
        self._measured.setdefault(seat, {})[name] = value

    def end(self, reason: str) -> None:
        """End the run. For a referee.

        Args:
            reason: Why, as the run's result will give it.
        """
        self.state["over"] = reason


class LiveScene(Scene):
    """A Scene with the methods by which the simulator reads and records its changes."""

    def __init__(self, floor: Floor, seats: Sequence[str]) -> None:
        super().__init__(floor, seats)
        self._before: dict[str, Any] = {}

    def refresh(self) -> None:
        """Take in what the program, or another part of the protocol, has changed."""
        self.state, self._before = self._floor.state, self._floor.state

    async def commit(self) -> None:
        """Record what has been done to the scene."""
        state = checked_json(self.state, "the world's state")
        if patch := difference(self._before, state):
            await self._floor.update(patch)
        self._before = state
        told, self._told = self._told, []
        for text, audience, speaker in told:
            await self._floor.tell(text, audience=audience, speaker=speaker)

    def take_measures(self) -> dict[str, dict[str, Any]]:
        measured, self._measured = self._measured, {}
        return measured


def difference(before: Mapping[str, Any], after: Mapping[str, Any]) -> dict[str, Any]:
    """The merge patch from one state to the next."""
    patch: dict[str, Any] = {key: None for key in before if key not in after}
    for key, value in after.items():
        if isinstance(value, dict) and isinstance(before.get(key), dict):
            if inner := difference(before[key], value):
                patch[key] = inner
        elif value != before.get(key) or type(value) is not type(before.get(key)):
            patch[key] = value
    return patch
