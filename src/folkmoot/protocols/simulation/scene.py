"""Scene and Action: what a simulation's rule functions are given."""

import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from folkmoot.core.arguments import checked_json, listed
from folkmoot.core.errors import InputError, suggest
from folkmoot.core.events import Message
from folkmoot.engine.floor import Floor
from folkmoot.protocols.simulation.occupancy import Occupancy
from folkmoot.protocols.simulation.world_copy import WorldCopy

REWIRED = "rewired"
"""The key of the state that holds the links which were made or cut in the run."""


@dataclass(frozen=True, slots=True)
class Action:
    """One action that a seat attempts in a simulation. Plain speech is the action `speak`."""

    seat: str
    """The name of the seat that acts."""
    name: str
    """The action's name."""
    arguments: dict[str, Any] = field(default_factory=dict)
    """Its parameters' values, by name."""
    metadata: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """For a referee: the metadata that a Python agent gave its reply."""

    @property
    def text(self) -> str:
        """The argument `text`, or an empty string if there is none."""
        return str(self.arguments.get("text", ""))


class HearingRule(Protocol):
    def hearers(self, seat: str) -> Sequence[str] | None: ...

    def require_network(self) -> None: ...


class ChoiceSource(Protocol):
    def choices(self, seat: str, action: str, parameter: str) -> Sequence[Any]: ...


class Scene:
    """The current state of a simulation, as a rule or referee function gets it.

    Rules are run again on a resume, so they should draw random numbers from `random`, and have no
    side effects outside the scene.
    """

    _earshot: HearingRule
    _actions: ChoiceSource

    def __init__(self, floor: Floor, seats: Sequence[str]) -> None:
        self.round = 0
        """The number of the current round, from 1."""
        self.rounds: int | None = None
        """How many rounds the run has, or None if they go on without end."""
        self.phase = ""
        """The name of the current phase, if the rounds have phases."""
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
        self._measured_world: dict[str, Any] = {}
        self._messages: list[Message] = []
        self._result: Any = None

    @property
    def topic(self) -> str:
        """The conversation's topic."""
        return self._floor.topic

    @property
    def messages(self) -> list[Message]:
        """Everything said so far, whoever heard it."""
        self._messages += self._floor.messages_since(len(self._messages))
        return self._messages.copy()

    def prompt(self, prompt: str, /, **values: object) -> str:
        """Fill in a built-in prompt, in the run's language.

        Args:
            prompt: The prompt's name, such as `world.time`.
            **values: The values of its placeholders.
        """
        return self._floor.prompt(prompt, **values)

    def quote(self, text: str) -> str:
        """Mark a seat's words, so that in a description they cannot pass for Folkmoot's own.

        Args:
            text: The words. Put what this returns at the start of a line.
        """
        return self._floor.quote(text)

    def choices(self, seat: str, action: str, parameter: str) -> list[Any]:
        """What a seat can choose in this turn, for a parameter under an action's `choices`.

        Args:
            seat: The seat's name.
            action: The action's name.
            parameter: The parameter's name.
        """
        return list(self._actions.choices(self._known(seat), action, parameter))

    def hearers(self, seat: str) -> list[str]:
        """The other seats that are within earshot of a seat, such as its neighbours in a network.

        Args:
            seat: The seat's name.
        """
        circle = self._earshot.hearers(self._known(seat))
        everyone = self.seats if circle is None else dict.fromkeys(circle)
        return [other for other in everyone if other != seat]

    def link(self, one: str, other: str) -> None:
        """Let two seats of a network hear each other from now on. For a referee.

        Args:
            one, other: Their names.
        """
        self._rewire(one, other, linked=True)

    def unlink(self, one: str, other: str) -> None:
        """Cut the link between two seats of a network. For a referee.

        Args:
            one, other: Their names.
        """
        self._rewire(one, other, linked=False)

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

        A round has one value of each name, the last. Give each phase's a name of its own.

        Args:
            seat: The seat that it is about.
            name: The measure's name.
            value: Any JSON value.
        """
        self._measured.setdefault(seat, {})[name] = checked_json(value, "a measure")

    def measure_world(self, name: str, value: Any) -> None:
        """Record a value that belongs to no seat among this round's measures. For a referee.

        Args:
            name: The measure's name.
            value: Any JSON value.
        """
        self._measured_world[name] = checked_json(value, "a measure")

    def set_result(self, result: Any) -> None:
        """Set the run's result, in place of the last message. For a referee.

        Args:
            result: Text, or any JSON value. It stands if a limit stops the run.
        """
        self._result = checked_json(result, "the result")
        self._floor.set_result(self._result)

    def end(self, reason: str) -> None:
        """End the run. For a referee.

        Args:
            reason: Why, as the run's result will give it.
        """
        self.state["over"] = reason

    def _known(self, seat: str) -> str:
        if seat not in self.traits:
            raise InputError(f'there is no seat "{seat}". {suggest(str(seat), self.seats)}')
        return seat

    def _rewire(self, one: str, other: str, *, linked: bool) -> None:
        self._earshot.require_network()
        for seat, hearer in ((one, other), (other, one)):
            links = self.state.setdefault(REWIRED, {}).setdefault(self._known(seat), {})
            links[self._known(hearer)] = linked


class LiveScene(Scene):
    """A Scene with the methods by which the simulator reads and records its changes."""

    def __init__(self, floor: Floor, seats: Sequence[str]) -> None:
        super().__init__(floor, seats)
        self.players = frozenset(seats)
        self.versions = Counter[str]()
        """How often each key of the state has changed."""
        self._updates = len(floor.updates_since(0))
        self._world = WorldCopy(floor.state)
        self.state = self._world.state
        self.occupancy = Occupancy(seats, self._whereabouts)

    @property
    def recorded(self) -> Mapping[str, Any]:
        """The state as it was last committed or refreshed. Quicker to read, and never changed."""
        return self._world.recorded

    @property
    def result(self) -> Any:
        return self._result

    def consult(self, earshot: HearingRule, actions: ChoiceSource) -> None:
        self._earshot, self._actions = earshot, actions

    def refresh(self) -> None:
        """Take in what the program has changed, and undo what no referee did."""
        patches = self._floor.updates_since(self._updates)
        self._updates += len(patches)
        self._take_in(patches)

    async def commit(self) -> None:
        """Record what has been done to the scene."""
        self._world.replace(self.state)
        self.state = self._world.state
        patch = self._world.changes()
        self._take_in([patch])
        if patch:
            await self._floor.update(patch)
            # Unless the program's own changes came before it, it need not be taken in again.
            if not self._floor.updates_since(self._updates + 1):
                self._updates += 1
        told, self._told = self._told, []
        for text, audience, speaker in told:
            await self._floor.tell(text, audience=audience, speaker=speaker)

    def take_measures(self) -> tuple[dict[str, dict[str, Any]], dict[str, Any]]:
        """The seats', and the world's."""
        taken = self._measured, self._measured_world
        self._measured, self._measured_world = {}, {}
        return taken

    @property
    def _whereabouts(self) -> Mapping[str, Any]:
        return at if isinstance(at := self.recorded.get("at"), dict) else {}

    def _take_in(self, patches: Sequence[dict[str, Any]]) -> None:
        self._world.revert()
        for patch in patches:
            self._world.apply(patch)
            self.versions.update(patch.keys())
            if isinstance(moves := patch.get("at", {}), dict):
                self.occupancy.follow(moves, self._whereabouts)
            else:
                self.occupancy = Occupancy(self.seats, self._whereabouts)
        self.state = self._world.state
