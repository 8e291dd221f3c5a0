"""Who is in earshot of whom."""

import itertools
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_args

from annotated_types import Ge, Le, Len

from folkmoot.core.errors import InputError, suggest
from folkmoot.core.marks import Safe, SafeName
from folkmoot.core.options import Count, Options, Text
from folkmoot.protocols.interface import require_seats
from folkmoot.protocols.rule_lookup import rule
from folkmoot.protocols.simulation.scene import REWIRED, LiveScene
from folkmoot.seats.agent import Agent

Circles = Mapping[str, Sequence[str]]
"""For a seat, those that hear it. A seat that is left out is heard by everyone."""

Kind = Literal["all", "oneself", "groups", "rooms", "ring", "small-world", "network"]
_KEYS = {
    "groups": ("size", "groups", "by"),
    "ring": ("neighbours",),
    "small-world": ("neighbours", "rewire"),
    "network": ("edges",),
}
_NETWORKS = ("oneself", "ring", "small-world", "network")


@dataclass(frozen=True, kw_only=True)
class Visibility(Options):
    """Who hears whom."""

    type: SafeName[Kind] = "all"
    """Everyone; nobody; one's group; those in the same place; or one's neighbours in a network."""
    size: Safe[Count | None] = None
    """For `groups`: seats to a group, taken in their listed order."""
    groups: Safe[Sequence[Sequence[Text]]] = ()
    """For `groups`: the groups by name. A seat that is in none speaks to everyone."""
    by: Safe[Text | None] = None
    """For `groups`: the persona column whose values make the groups."""
    neighbours: Safe[Count | None] = None
    """For `ring` and `small-world`: links to each side. By default, 2."""
    rewire: Safe[Annotated[float, Ge(0), Le(1)] | None] = None
    """For `small-world`: the share of links that go to a random seat instead. By default, 0.1."""
    edges: Safe[Sequence[Annotated[list[Text], Len(2, 2)]]] = ()
    """For `network`: pairs of seats that hear each other."""

    def check(self, agents: Sequence[Agent]) -> None:
        given = [
            key
            for keys in _KEYS.values()
            for key in keys
            if getattr(self, key) not in (None, (), [])
        ]
        for key in given:
            if key not in _KEYS.get(self.type, ()):
                owner = next(kind for kind, keys in _KEYS.items() if key in keys)
                raise InputError(f'"{key}" needs "type: {owner}". Add that, or remove it.', key)
        if self.type == "groups" and len(given) > 1:
            raise InputError('groups take one of "size", "groups" and "by". Keep one.')
        if self.type == "network" and not given:
            raise InputError('a network needs "edges", such as [[Ann, Bo], [Bo, Cy]].')
        require_seats(agents, itertools.chain.from_iterable(self.groups), "groups")
        require_seats(agents, itertools.chain.from_iterable(self.edges), "edges")
        if self.by and not any(self.by in agent.traits for agent in agents):
            raise InputError(f'no seat has a column or trait "{self.by}". Check its name.', "by")

    def fixed(
        self, seats: Sequence[str], traits: Mapping[str, Any], chance: random.Random
    ) -> Circles:
        """The part that the world's state does not decide."""
        if self.type == "oneself":
            return {seat: [seat] for seat in seats}
        if self.type == "network":
            return _linked(seats, self.edges)
        if self.type in ("ring", "small-world"):
            rewire = 0 if self.type == "ring" else 0.1 if self.rewire is None else self.rewire
            return _linked(seats, _ring(seats, self.neighbours or 2, rewire, chance))
        if by := self.by:
            return _grouped(_sorted_by(seats, lambda seat: traits[seat].get(by)))
        if self.size:
            return _grouped(seats[at : at + self.size] for at in range(0, len(seats), self.size))
        return _grouped(self.groups)


_PLAIN = {kind: Visibility(type=kind) for kind in get_args(Kind)}


def visibility_from(choice: Any) -> Visibility | Callable[..., Any]:
    found: Visibility | Callable[..., Any] = rule(choice, _PLAIN, "visibility")
    return found


class Earshot:
    def __init__(self, choice: Any, scene: LiveScene, chance: random.Random) -> None:
        self._rule, self._scene = visibility_from(choice), scene
        self._fixed: Circles = {}
        self._formed: tuple[int, Circles] | None = None
        """The groups that the state has, and its version when they were read."""
        if isinstance(self._rule, Visibility):
            self._fixed = self._rule.fixed(scene.seats, scene.traits, chance)

    def of(self, seats: Sequence[str]) -> Circles:
        """Who hears each of these seats, as the world now stands."""
        shared: dict[str, Sequence[str]] = {}
        circles = {seat: self.hearers(seat, shared) for seat in seats}
        return {seat: circle for seat, circle in circles.items() if circle is not None}

    def hearers(
        self, seat: str, rooms: dict[str, Sequence[str]] | None = None
    ) -> Sequence[str] | None:
        """None is everyone. `rooms` keeps each room's list for the other seats in it."""
        scene, chosen = self._scene, self._rule
        if not isinstance(chosen, Visibility):
            circle = chosen(scene, seat)
            return None if circle is None else list(circle)
        if chosen.type == "rooms":
            return self._room_of(seat, {} if rooms is None else rooms)
        if chosen.type == "groups" and "groups" in scene.recorded:
            version = scene.versions["groups"]
            if self._formed is None or self._formed[0] != version:
                self._formed = version, _grouped(_groups_in(scene))
            return self._formed[1].get(seat)
        if chosen.type in _NETWORKS and (changes := _rewired(scene, seat)):
            links = dict.fromkeys(self._fixed.get(seat, ()), True) | changes
            return [other for other, linked in links.items() if linked or other == seat]
        return self._fixed.get(seat)

    def require_network(self) -> None:
        if not isinstance(self._rule, Visibility) or self._rule.type not in _NETWORKS:
            raise InputError(
                'links can be made and cut only in a network. Set "visibility" to ring, '
                "small-world or network, or to oneself to start with no links."
            )

    def _room_of(self, seat: str, rooms: dict[str, Sequence[str]]) -> Sequence[str] | None:
        scene = self._scene
        if seat not in scene.players:
            return None
        if (place := str(scene.recorded.get("at", {}).get(seat))) not in rooms:
            rooms[place] = [each for each in scene.occupancy.of(place) if each in scene.players]
        return rooms[place]


def _rewired(scene: LiveScene, seat: str) -> dict[str, Any]:
    table = scene.state.get(REWIRED, {})
    changes = table.get(seat, {}) if isinstance(table, dict) else None
    if not isinstance(changes, dict) or not all(name in scene.traits for name in changes):
        raise InputError(
            f'"{REWIRED}" in the world must hold seats\' names, as {{Ann: {{Bo: true}}}}.'
        )
    return changes


def _groups_in(scene: LiveScene) -> list[list[str]]:
    """Checked with care: a seat that is in no group speaks to everyone."""
    given = scene.recorded["groups"]
    groups = list(given.values()) if isinstance(given, dict) else given
    if not isinstance(groups, list) or not all(isinstance(group, list) for group in groups):
        raise InputError('"groups" in the world must hold lists of names, as [[Ann, Bo], [Cy]].')
    for name in itertools.chain.from_iterable(groups):
        if not isinstance(name, str) or name not in scene.traits:
            raise InputError(
                f'"groups" in the world has "{name}". {suggest(str(name), scene.seats)}'
            )
    return groups


def _sorted_by(seats: Sequence[str], label: Callable[[str], Any]) -> Iterable[list[str]]:
    groups = defaultdict(list)
    for seat in seats:
        groups[str(label(seat))].append(seat)
    return groups.values()


def _grouped(groups: Iterable[Sequence[str]]) -> Circles:
    circles: dict[str, Sequence[str]] = {}
    for group in groups:
        for seat in group:
            circles[seat] = [*circles[seat], *group] if seat in circles else group
    return circles


def _linked(seats: Sequence[str], edges: Iterable[Sequence[str]]) -> Circles:
    circles = {seat: [seat] for seat in seats}
    for one, other in edges:
        circles.setdefault(one, []).append(other)
        circles.setdefault(other, []).append(one)
    return circles


def _ring(
    seats: Sequence[str], reach: int, rewire: float, chance: random.Random
) -> list[list[str]]:
    """Watts and Strogatz: a ring lattice, some of whose links are moved to a random seat."""
    count, reach = len(seats), min(reach, len(seats) // 2)
    pairs = [(at, (at + step) % count) for step in range(1, reach + 1) for at in range(count)]
    links = {frozenset(pair): pair for pair in pairs}
    for link, (start, _) in list(links.items()):
        moved = start, chance.randrange(count)
        if chance.random() < rewire and moved[1] != start and frozenset(moved) not in links:
            del links[link]
            links[frozenset(moved)] = moved
    return [[seats[one], seats[other]] for one, other in links.values()]
