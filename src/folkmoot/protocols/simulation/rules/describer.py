"""What a seat is told of its situation before its turn."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from folkmoot.protocols.rule_lookup import rule
from folkmoot.protocols.simulation.scene import LiveScene, Scene
from folkmoot.text.authorship import continued
from folkmoot.text.names import fold

_PLACEHOLDER = re.compile(r"\{([^{}\n]+)\}")


def own_world(scene: LiveScene, seat: str) -> str:
    """The time, its place and company, and its own items and score: never another seat's."""
    state, lines = scene.recorded, []
    if "time" in state:
        lines.append(scene.prompt("world.time", time=state["time"]))
    if place := state.get("at", {}).get(seat):
        here = scene.occupancy.of(place)
        here.remove(seat)
        about = state["places"].get(place, "") if isinstance(state.get("places"), dict) else ""
        lines.append(scene.prompt("world.place", place=place, about=about))
        lines.append(
            scene.prompt("world.company", names=here) if here else scene.prompt("world.alone")
        )
    if "items" in state:
        lines.append(scene.prompt("world.items", items=holdings(scene, seat)))
    if seat in state.get("scores", {}):
        lines.append(scene.prompt("world.score", score=state["scores"][seat]))
    return "\n".join(lines)


def holdings(scene: Scene, seat: str) -> str:
    held = [
        f"{item} ×{count}" for item, count in scene.state["items"].get(seat, {}).items() if count
    ]
    return ", ".join(held) or scene.prompt("world.nothing")


def describer_from(choice: Any) -> Callable[[LiveScene, str], str]:
    if isinstance(choice, str) and (
        _PLACEHOLDER.search(choice) or not choice.isascii() or " " in choice
    ):
        return _Template(choice)
    found: Callable[[LiveScene, str], str] = rule(choice, _BUILT_IN, "describer")
    return found


class _Template:
    """A name in braces is looked up among the seat's traits, then in the world's state."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._seats = self._folded = frozenset[str]()

    def __call__(self, scene: LiveScene, seat: str) -> str:
        if not self._seats:
            self._seats, self._folded = frozenset(scene.traits), frozenset(map(fold, scene.traits))
        known = {"name": seat, "round": scene.round, **scene.traits[seat]}

        def value(slot: re.Match[str]) -> str:
            if slot[1] == "world":
                return own_world(scene, seat)
            found = self._own(known.get(slot[1], scene.recorded.get(slot[1], slot[0])), seat)
            if not isinstance(found, Mapping):
                return _in_words(found)
            return continued(", ".join(f"{key}: {each}" for key, each in found.items()))

        return _PLACEHOLDER.sub(value, self._text)

    def _own(self, value: Any, seat: str) -> Any:
        """A table of the seats shows each its own entry, at any depth and in any letter case."""
        if isinstance(value, list):
            return [self._own(each, seat) for each in value]
        if not isinstance(value, Mapping):
            return value
        name = fold(seat)
        # With exact names, a crowd's table is not searched for each seat that it lacks.
        if seat in value or any(key in self._seats for key in value):
            return _as_text(value.get(seat, value.get(name, "")))
        if not any(fold(str(key)) in self._folded for key in value):
            return {key: self._own(each, seat) for key, each in value.items()}
        return _as_text(next((own for key, own in value.items() if fold(str(key)) == name), ""))


def _as_text(entry: Any) -> Any:
    """A seat's own entry is shown whole, whichever seats it names."""
    return str(entry) if isinstance(entry, Mapping) else entry


def _in_words(value: Any) -> str:
    return continued(", ".join(map(str, value)) if isinstance(value, list) else str(value))


_BUILT_IN = {"world": own_world, "none": lambda scene, seat: ""}
