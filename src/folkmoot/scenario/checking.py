"""From what a user wrote to the checked data that a run holds."""

from collections.abc import Mapping
from dataclasses import fields
from difflib import get_close_matches
from typing import Any

from folkmoot.core.conforming import Bare, conformed
from folkmoot.core.errors import InputError
from folkmoot.core.limits import Limits
from folkmoot.core.options import parse
from folkmoot.models import ModelSpec
from folkmoot.protocols import PROTOCOLS
from folkmoot.scenario import importing
from folkmoot.scenario.keys import Keys, Seat
from folkmoot.scenario.variables import as_value, filled_keys

MOST_SURVEYED_ROUNDS = 1_000_000
LARGEST_COUNT = 10**12
_COUNTS = ("rounds", "revisions", "discussion", "max_items", "max_turns", "max_turn")
_HOMES: dict[str, tuple[Any, ...]] = {
    'under "protocol"': tuple(PROTOCOLS.values()),
    'to a seat, under "agents"': (Seat,),
    'under "limits"': (Limits,),
    'under "model", beside its "name"': (ModelSpec,),
}


def checked(written: object) -> tuple[dict[str, Any], Keys]:
    if not isinstance(written, Mapping):
        raise InputError('a scenario is a mapping of keys to values, with "topic" and "agents".')
    if importing.recognises(written):
        written = importing.translated(written, None)[0]
    given = {key: value for key, value in written.items() if not _is_ignored(str(key))}
    if isinstance(conditions := given.get("conditions"), Mapping):
        given["conditions"] = {name: _as_typed(c) for name, c in conditions.items()}
    if isinstance(values := given.get("vars"), Mapping):
        given["vars"] = {k: as_value(v) if isinstance(v, bool) else v for k, v in values.items()}
    if isinstance(protocol := given.get("protocol"), Mapping):
        data = conformed(given | {"protocol": {}}, Keys) | {"protocol": _protocol(protocol)}
    else:
        data = conformed(given, Keys)
    if isinstance(conditions := data.get("conditions"), dict):
        # A control is often written as a bare name.
        data["conditions"] = {name: {} if c is None else c for name, c in conditions.items()}
    _refuse_misplaced(data)
    return data, filled_keys(parse(Keys, data))


def check_length(data: Mapping[str, Any]) -> None:
    """Refuse a bundled protocol of absurd length. A stored run is not held to this."""
    protocol = data.get("protocol")
    if not isinstance(protocol, Mapping) or ".py" in str(protocol.get("type")).lower():
        return
    for key in _COUNTS:
        surveyed = key == "rounds" and protocol.get("survey")
        most = MOST_SURVEYED_ROUNDS if surveyed else LARGEST_COUNT
        if isinstance(count := protocol.get(key), int | float) and count > most:
            which = f'"{key}" with a survey' if surveyed else f'"{key}"'
            raise InputError(f"the limit on {which} is {most:,}. Lower it.", "protocol", key)


def _as_typed(changes: Any, prefix: str = "") -> Any:
    """A condition's values for `vars` are text, so that `007` does not become 7."""
    if isinstance(changes, Mapping):
        return {key: _as_typed(value, f"{prefix}{key}.") for key, value in changes.items()}
    is_value = prefix.startswith("vars.") and isinstance(changes, Bare)
    return conformed(changes, str | None) if is_value else changes


def _is_ignored(key: str) -> bool:
    """`$schema` is for editors, and an `x-` key is somewhere to keep anchors."""
    return key == "$schema" or key.startswith("x-")


def _protocol(written: Mapping[str, Any]) -> Any:
    """Which keys want text depends on the protocol's type."""
    keys = [str(key) for key in written]
    if "type" not in keys and (near := get_close_matches("type", keys, n=1, cutoff=0.7)):
        raise InputError(f'unknown key "{near[0]}". Did you mean "type"?', "protocol", near[0])
    for key in keys if "type" not in keys else ():
        takers = [name for name, protocol in PROTOCOLS.items() if _has(protocol, key)]
        if takers and "rounds" not in takers:
            raise InputError(f'"{key}" needs "type: {" or ".join(takers)}".', "protocol", key)
    if not (kind := written.get("type", "rounds")):
        raise InputError('"type" is empty. Fill it in, or remove it.', "protocol", "type")
    return conformed(written, PROTOCOLS.get(str(kind), Any), ("protocol",))


def _refuse_misplaced(data: Mapping[str, Any]) -> None:
    # At the top, `name` is more likely meant as the scenario's title than as a seat's.
    for key in (key for key in data if key != "name" and not _has(Keys, key)):
        for home, kinds in _HOMES.items():
            if any(_has(kind, key) for kind in kinds):
                raise InputError(f'unknown key "{key}" at the top. It belongs {home}.', key)


def _has(kind: Any, key: str) -> bool:
    return any(field.name == key for field in fields(kind))
