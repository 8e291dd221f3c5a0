"""The variants of a scenario that a study compares."""

import itertools
import json
import re
from collections.abc import Sequence
from typing import Any

from folkmoot.core.errors import InputError
from folkmoot.scenario import Scenario

TEAM = "team"
_VALUE = re.compile(r"""(?:"(?:[^"\\]|\\.)*"|\[[^\]]*\]|\{[^}]*\}|[^,])+""")


def variants(
    scenario: Scenario, vary: Sequence[str], model: str | None, *, own: bool
) -> dict[str, Scenario]:
    """Each condition with each combination of varied values; with `own`, the scenario first."""
    plain = scenario.overridden({"conditions": None})
    named = {name: plain.overridden(keys) for name, keys in scenario.keys.conditions.items()}
    found = {TEAM: plain.amended(model=model)} if own or not (named or vary) else {}
    combinations = list(itertools.product(*map(_values, vary)))
    for (name, each), picks in itertools.product((named or {"": plain}).items(), combinations):
        if label := ", ".join(filter(None, [name, *(shown for shown, _, _ in picks)])):
            if label in found:
                raise InputError(f'two arms are called "{label}". Rename or remove one.')
            try:
                changes = {key: value for _, key, value in picks}
                # As with --model, a varied model replaces the seats' own too.
                found[label] = each.amended(model=changes.pop("model", model)).overridden(changes)
            except InputError as error:
                raise InputError(f"--vary {label}: {error}") from None
    return found


def _values(item: str) -> list[tuple[str, str, Any]]:
    key, _, listed = (part.strip() for part in item.partition("="))
    values = [value.strip() for value in _VALUE.findall(listed) if value.strip()]
    if not key or not values:
        raise InputError(f'--vary takes a key and values, as in protocol.rounds=1,2, not "{item}".')
    return [(f"{key}={value}", key, _typed(value)) for value in values]


def _typed(value: str) -> Any:
    try:
        return json.loads(value)
    except ValueError:
        return value
