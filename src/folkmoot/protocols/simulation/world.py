"""The parts of a world that code looks after: places, items, scores, hands and the clock."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from folkmoot.core.arguments import checked_json
from folkmoot.core.codec import as_json
from folkmoot.core.errors import InputError, suggest
from folkmoot.protocols.simulation.rules.describer import holdings
from folkmoot.protocols.simulation.scene import Action, LiveScene, Scene
from folkmoot.text.names import read_option

EVERYONE = "*"
_TIME = re.compile(r"([01]?\d|2[0-3]):([0-5]\d)")
BY_SEAT = ("at", "items", "scores")


def opening_state(world: Mapping[str, Any], seats: Sequence[str]) -> dict[str, Any]:
    """The declared world, checked, with an entry for every seat in its tables."""
    state: dict[str, Any] = checked_json(dict(world), "the world")
    _refuse_null(state)
    places = state.get("places", [])
    if not isinstance(places, list | dict) or not all(isinstance(p, str) for p in places):
        raise InputError('"places" is a list of names, or names with descriptions.', "places")
    if places:
        state.setdefault("at", {})
    defaults: dict[str, Any] = {"at": next(iter(places), None), "items": {}, "scores": 0}
    for key in BY_SEAT:
        if key in state:
            state[key] = _for_everyone(state[key], seats, defaults[key], key)
    for seat, place in state.get("at", {}).items():
        if not isinstance(place, str) or place not in places:
            hint = suggest(str(place), places) if places else 'List the "places".'
            raise InputError(f'there is no place "{place}". {hint}', "at", seat)
    for seat, held in state.get("items", {}).items():
        if not isinstance(held, dict) or not all(isinstance(n, int | float) for n in held.values()):
            raise InputError(
                "a seat's items are names with counts, as in {apple: 3}.", "items", seat
            )
    if "clock" in state:
        state["time"] = _time(state["clock"], 0)
    return state


def _refuse_null(table: Mapping[str, Any], *path: str) -> None:
    for key, value in table.items():
        if value is None:
            raise InputError('in the world, null removes a key. Use "", 0 or false.', *path, key)
        if isinstance(value, dict):
            _refuse_null(value, *path, key)


def _for_everyone(table: Any, seats: Sequence[str], default: Any, key: str) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise InputError(f'"{key}" maps seats\' names, or "*" for the rest, to values.', key)
    known = {*seats, EVERYONE}
    for name in table:
        if name not in known:
            raise InputError(f'there is no seat "{name}". {suggest(name, seats)}', key, name)
    return {seat: as_json(table.get(seat, table.get(EVERYONE, default))) for seat in seats}


def tick(scene: Scene) -> None:
    if "clock" in scene.state:
        scene.state["time"] = _time(scene.state["clock"], scene.round - 1)


def _time(clock: Any, rounds: int) -> str:
    start = _TIME.fullmatch(str(clock.get("start"))) if isinstance(clock, dict) else None
    if not start or not isinstance(step := clock.get("minutes"), int):
        raise InputError('a clock is written as {start: "08:00", minutes: 30}.', "clock")
    day, minute = divmod(int(start[1]) * 60 + int(start[2]) + step * rounds, 24 * 60)
    return f"{minute // 60:02}:{minute % 60:02}" + (f" (+{day})" if day else "")


def possible(scene: LiveScene, action: Action, reach: Sequence[str] | None) -> tuple[Action, str]:
    """A built-in action with its names spelt as the world has them, and what forbids it."""
    given, held = dict(action.arguments), scene.recorded.get("items", {}).get(action.seat, {})
    known: dict[str, list[str]] = {}
    if action.name in ("whisper", "give"):
        to = given["to"]
        if to == action.seat or to not in (scene.players if reach is None else reach):
            known["to"] = [s for s in (scene.seats if reach is None else reach) if s != action.seat]
    if action.name == "move" and given["place"] not in (places := scene.recorded.get("places", ())):
        known["place"] = list(places)
    if action.name == "give":
        known["item"] = list(held)
    for key, names in known.items():
        everyone = {seat: seat for seat in scene.seats} if key == "to" else {}
        if (name := read_option(given[key], names, everyone)) is None:
            choices = names or scene.prompt("world.nothing" if key == "item" else "nobody")
            return action, scene.prompt(f"action.no_{key}", name=given[key], names=choices)
        given[key] = name
    if action.name == "give" and given["count"] > held[given["item"]]:
        return action, scene.prompt("action.too_few", items=holdings(scene, action.seat))
    return replace(action, arguments=given), ""


def carry_out(scene: Scene, action: Action) -> None:
    state, seat, given = scene.state, action.seat, action.arguments
    if action.name == "move":
        state.setdefault("at", {})[seat] = given["place"]
    elif action.name == "give":
        state["items"][seat][given["item"]] -= given["count"]
        theirs = state["items"].setdefault(given["to"], {})
        theirs[given["item"]] = theirs.get(given["item"], 0) + given["count"]
    if action.name == "raise_hand" or seat in state.get("hands", ()):
        rest = [other for other in state.get("hands", ()) if other != seat]
        state["hands"] = [*rest, seat] if action.name == "raise_hand" else rest
