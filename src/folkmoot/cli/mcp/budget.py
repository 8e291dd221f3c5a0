"""What one call of a tool may spend."""

from collections.abc import Mapping
from typing import Any

from folkmoot.scenario import Scenario

DEFAULT_BUDGET = {"tokens": 500_000, "seconds": 1800}
_CALLERS_KEYS = {
    "tokens": ("integer", "Input and output tokens of all model calls together."),
    "cost": ("number", "US dollars. The models' prices must be known."),
    "seconds": ("number", "Running time."),
    "turns": ("integer", "Turns on the record."),
}


class CallBudget:
    """The flags' limits, then the scenario's own, then the defaults. A flag of None lifts one."""

    def __init__(self, flags: Mapping[str, float | None]) -> None:
        self._flags = flags

    def applied_to(self, scenario: Scenario) -> Scenario:
        return scenario.amended(limits=DEFAULT_BUDGET | _limits_of(scenario) | dict(self._flags))


def budget_schema(scenario: Scenario) -> dict[str, Any]:
    """The scenario's limits are the most that a caller can ask for."""
    most = _limits_of(scenario)
    keys = {
        key: {"type": kind, "description": meaning, "exclusiveMinimum": 0}
        | ({"maximum": most[key]} if key in most else {})
        for key, (kind, meaning) in _CALLERS_KEYS.items()
    }
    return {
        "type": "object",
        "description": "Lower limits for this call. A run that reaches one stops unfinished.",
        "properties": keys,
        "additionalProperties": False,
    }


def _limits_of(scenario: Scenario) -> dict[str, Any]:
    written = scenario.data.get("limits") or {}
    return {key: value for key, value in written.items() if value is not None}
