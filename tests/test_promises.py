"""Python names and scenario keys as released. promises.json may grow, and may lose nothing."""

import inspect
import json
from dataclasses import fields, is_dataclass
from pathlib import Path

import pytest

import folkmoot
from folkmoot import testing
from folkmoot.agentverse.protocols import parts, simulation, tasksolving
from folkmoot.core.events import STORED
from folkmoot.scenario import json_schema

PROMISED = json.loads(Path(__file__).with_name("promises.json").read_text(encoding="utf-8"))
CALLED = ("Agent", "Conversation", "Floor", "Scene")
"""The other exports are records, whose fields are promised."""
ON_WORK = (
    "floor round members solver critics roles answer text execution advice kept cue solve review"
)


def signature_of(function):
    """Those that can be given by place, in order, and then the rest. `?` marks a default."""
    named = [
        (each.kind, each.name + "?" * (each.default is not each.empty))
        for each in inspect.signature(function).parameters.values()
        if each.name != "self" and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    ]
    keyword = inspect.Parameter.KEYWORD_ONLY
    return " ".join(f"*{name}" if kind == keyword else name for kind, name in named)


def fields_of(kind):
    return " ".join(f"*{field.name}?" for field in fields(kind))


def offered():
    found = {name: signature_of(getattr(testing, name)) for name in testing.__all__}
    for name in folkmoot.__all__:
        kind = getattr(folkmoot, name)
        found[name] = fields_of(kind) if is_dataclass(kind) else ""
        for member, value in inspect.getmembers(kind) if name in CALLED else ():
            if not member.startswith("_"):
                found[f"{name}.{member}"] = signature_of(value) if callable(value) else ""
    for name in ("Agent", "Conversation", "Action", "Passage", "Image"):
        found[name] = signature_of(getattr(folkmoot, name))
    # Its other members serve the built-in stages, and are not in the manual.
    work = {*dir(folkmoot.Work), *(field.name for field in fields(folkmoot.Work))}
    found["Work"] = " ".join(f"*{name}?" for name in ON_WORK.split() if name in work)
    found |= {f"event {name}": fields_of(kind) for name, kind in STORED.items()}
    imported = parts.Part, parts.Keeping, simulation.Simulation, tasksolving.TaskSolving
    found |= {f"converted {kind.__name__}": fields_of(kind) for kind in imported}
    schema = json_schema()
    for name, mapping in {"scenario": schema, **schema["$defs"]}.items():
        needed = mapping.get("required", ())
        keys = (f"*{key}{'?' * (key not in needed)}" for key in mapping["properties"])
        found[f"keys of {name}"] = " ".join(keys)
    return found


def keeps(then, now):
    old, new = then.split(), now.split()
    placed = [name for name in old if not name.startswith("*")]
    added = [name for name in new if name not in old]
    return set(old) <= set(new) and new[: len(placed)] == placed and all("?" in n for n in added)


def test_every_promise_is_kept_and_every_name_is_promised():
    now = offered()
    assert [name for name, then in PROMISED.items() if not keeps(then, now.get(name, "-"))] == []
    new = {name: value for name, value in now.items() if PROMISED.get(name) != value}
    assert not new, f"Put these in tests/promises.json:\n{json.dumps(new, indent=0)}"


@pytest.mark.parametrize("now", ["a *c?", "b? a *c?", "a b? *d?", "a b *c?", "a b? *c? *d"])
def test_a_lost_moved_or_newly_required_parameter_is_a_break(now):
    assert keeps("a b? *c?", "a b? e? *c? *d?")
    assert not keeps("a b? *c?", now)
