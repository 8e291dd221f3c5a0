"""A seat that decides what comes of the actions that code does not settle."""

import copy
import json
from typing import Any

from folkmoot.citations.labels import qualified
from folkmoot.core.codec import as_json, encode
from folkmoot.core.events import Message
from folkmoot.engine.floor import Floor
from folkmoot.protocols.simulation.scene import Scene
from folkmoot.protocols.simulation.world import BY_SEAT
from folkmoot.text.authorship import Framed, continued
from folkmoot.text.schemas import object_schema

_TEXT = {"type": "string"}
_VALUE = {"anyOf": [_TEXT, {"type": "number"}, {"type": "boolean"}]}
_RULING = object_schema(
    {
        "outcome": _TEXT,
        "changes": {"type": "array", "items": object_schema({"path": _TEXT, "value": _VALUE})},
        "over": {"type": "boolean"},
    },
    "outcome",
)


async def adjudicate(floor: Floor, scene: Scene, master: str, attempt: Message) -> None:
    """It rules from the state and this attempt alone, so it has nothing else to let slip."""

    def misfits(ruling: Message) -> str | None:
        trial = copy.copy(scene)
        trial.state = as_json(scene.state)
        paths = [repr(c["path"]) for c in ruling.data.get("changes", ()) if not _change(trial, **c)]
        return floor.prompt("master.unfit", paths=paths) if paths else None

    ruling = await floor.ask(
        master,
        floor.prompt("master.rule", name=attempt.speaker, attempt=continued(qualified(attempt))),
        schema=_RULING,
        remember=False,
        exhibits=[Framed(floor.prompt("master.state", state=continued(encode(scene.state))))],
        fresh=True,
        purpose="ruling",
        check=misfits,
        required=True,
    )
    if not ruling:
        await floor.note(f"{master} gave no ruling, so nothing came of the attempt.", warning=True)
        return
    for change in ruling.data.get("changes", ()):
        if not _change(scene, change["path"], change["value"]):
            await floor.note(
                f"{master}'s change to {change['path']!r} fits nothing, and was left out.",
                gap=(master, "dropped"),
            )
    if outcome := ruling.data["outcome"].strip():
        scene.tell(outcome, attempt.audience, master)
    if ruling.data.get("over"):
        scene.end(f"{master} ended the game.")


def _change(scene: Scene, path: str, value: Any) -> bool:
    """A value may be added to a table or replaced by one of its kind; the tables stay tables."""
    table, trail, key = scene.state, list[str](), path
    # Longest first, since a name may have a dot in it.
    while inner := max((k for k in table if key.startswith(f"{k}.")), key=len, default=None):
        if not isinstance(table[inner], dict):
            return False
        table, key = table[inner], key[len(inner) + 1 :]
        trail.append(inner)
    is_new = key not in table
    if is_new and (not trail or "." in key or (len(trail) == 1 and trail[0] in BY_SEAT)):
        return False
    like = 0 if trail[:1] == ["items"] and len(trail) == 2 else table.get(key)
    like = next(iter(table.values()), value) if like is None else like
    if isinstance(value, str) and not isinstance(like, str):
        try:
            value = as_json(json.loads(value))
        except (ValueError, TypeError, RecursionError):
            return False
    allowed = (trail or [key])[0] not in ("clock", "places", "groups", "hands")
    allowed &= trail != ["at"] or value in scene.state.get("places", ())
    if fits := allowed and _kind(value) is _kind(like) and not isinstance(like, dict):
        table[key] = value
    return fits


def _kind(value: Any) -> type:
    return float if type(value) is int else type(value)
