"""A conversation written as a YAML or JSON file."""

from folkmoot.scenario.editor_schema import json_schema
from folkmoot.scenario.estimating import Estimate, estimate
from folkmoot.scenario.scenario import Scenario
from folkmoot.scenario.sources import BundledScenario, bundled, from_data, load, restore, starter

__all__ = [
    "BundledScenario",
    "Estimate",
    "Scenario",
    "bundled",
    "estimate",
    "from_data",
    "json_schema",
    "load",
    "restore",
    "starter",
]
