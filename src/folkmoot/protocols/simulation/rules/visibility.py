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
from folkmoot.protocols.simulation.scene import Scene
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
    def __init__(self, choice: Any, scene: Scene, chance: random.Random) -> None:
        self._rule, self._scene = visibility_from(choice), scene
        self._fixed: Circles = {}
        if isinstance(self._rule, Visibility):
            self._fixed = self._rule.fixed(scene.seats, scene.traits, chance)

    def of(self, seats: Sequence[str]) -> Circles:
        """Who hears each of these seats, as the world now stands."""
        scene, chosen = self._scene, self._rule
        if not isinstance(chosen, Visibility):
            circles = {seat: chosen(scene, seat) for seat in seats}
            return {seat: list(circle) for seat, circle in circles.items() if circle is not None}
        if chosen.type == "rooms":
            return _grouped(_sorted_by(scene.seats, scene.state.get("at", {}).get))
        if chosen.type == "groups" and "groups" in scene.state:
            return _grouped(_groups_in(scene))
        return self._fixed


def _groups_in(scene: Scene) -> list[list[str]]:
    """Checked with care: a seat that is in no group speaks to everyone."""
    given = scene.state["groups"]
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
