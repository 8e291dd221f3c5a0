"""The variants of a scenario that a study compares."""

import itertools
import json
import logging
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from folkmoot.core.errors import InputError
from folkmoot.scenario import Scenario
from folkmoot.scenario.overlay import Overlay, Setting
from folkmoot.scenario.overriding import with_overrides

TEAM = "team"
MOST_ARMS = 1000
_VALUE = re.compile(r"""(?:"(?:[^"\\]|\\.)*"|\[[^\]]*\]|\{[^}]*\}|[^,])+""")


def variants(
    source: str, vary: Sequence[str], model: str | None, settings: Sequence[Setting], *, own: bool
) -> dict[str, Scenario]:
    """Each condition with each combination of varied values; with `own`, the scenario first."""
    scenario = with_overrides(source, settings, model=model if settings else None)
    conditions = scenario.keys.conditions
    # The settings have been checked, and a condition may remove a seat that one of them names.
    shared = [setting._replace(optional=True) for setting in settings]
    shared += [Setting("conditions", None, each.origin) for each in settings[:1]]

    def arm(condition: Mapping[str, Any], model: Any) -> Scenario:
        if not settings:
            plain = scenario.overridden({"conditions": None})
            return with_overrides(plain, None, model=model, condition=condition)
        return with_overrides(source, shared, model=model, condition=condition)

    found = {TEAM: arm({}, model)} if own or not (conditions or vary) else {}
    values = [*map(_values, vary)]
    if (arms := math.prod(map(len, values)) * max(1, len(conditions))) > MOST_ARMS:
        raise InputError(
            f"the conditions and --vary come to {arms:,} arms, and the limit is {MOST_ARMS:,}. "
            "Vary fewer keys or values at once."
        )
    combinations = list(itertools.product(*values))
    _guard_differences(scenario, {key: value for _, key, value in combinations[0]})
    for (name, keys), picks in itertools.product((conditions or {"": {}}).items(), combinations):
        if label := ", ".join(filter(None, [name, *(shown for shown, _, _ in picks)])):
            if label in found:
                raise InputError(f'two arms are called "{label}". Rename or remove one.')
            try:
                changes = {key: value for _, key, value in picks}
                # As with --model, a varied model replaces the seats' own too.
                found[label] = arm(keys, changes.pop("model", model)).overridden(changes)
            except InputError as error:
                raise InputError(f"{'--vary' if picks else 'condition'} {label}: {error}") from None
    return found


def _guard_differences(scenario: Scenario, varied: Mapping[str, Any]) -> None:
    """A setting holds in every arm, so it could undo the very difference that is studied."""
    for setting in scenario.settings.values():
        if setting.key in varied:
            raise setting.fault("--vary has this key too. Leave one of them out.")
    for name, keys in scenario.keys.conditions.items() if scenario.settings else ():
        for place in Overlay(scenario.data, keys).changes.keys() & scenario.settings.keys():
            logging.getLogger("folkmoot").warning(
                '%s replaces what the condition "%s" sets.', scenario.settings[place].origin, name
            )


def _values(item: str) -> list[tuple[str, str, Any]]:
    key, _, listed = (part.strip() for part in item.partition("="))
    values = [value.strip() for value in _VALUE.findall(listed) if value.strip()]
    if not key or not values:
        raise InputError(f'--vary takes a key and values, as in protocol.rounds=1,2, not "{item}".')
    # A variable's value is text, in which 1.10 is not 1.1.
    as_text = key.startswith("vars.")
    return [(f"{key}={v}", key, v if as_text and v[0] != '"' else _typed(v)) for v in values]


def _typed(value: str) -> Any:
    try:
        return json.loads(value)
    except ValueError:
        return value
