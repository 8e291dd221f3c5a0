"""What `serve --model` replaces: the default, and the models in a file, but none that is sent."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any

from folkmoot.scenario import Scenario
from folkmoot.scenario.checking import checked


def without_models(data: dict[str, Any]) -> dict[str, Any]:
    """A file's keys as they are offered for editing, so that any model in a draft was typed."""
    bare = deepcopy(data)
    for holder in _holders(bare):
        holder.pop("model", None)
    return bare


def by_default_on(model: str, scenario: Scenario) -> Scenario:
    served = scenario.amended(model=model)
    if not any(holder.get("model") for holder in _holders(scenario.data)):
        return served
    data = deepcopy(served.data)
    for written, holder in zip(_holders(scenario.data), _holders(data), strict=True):
        holder |= {"model": written["model"]} if written.get("model") else {}
    return replace(served, data=data, keys=checked(data)[1])


def _holders(data: Mapping[str, Any]) -> list[Any]:
    """Every place that can name a chat model."""
    seats = data["agents"]
    memories = (seat.get("memory") for seat in seats)
    return [data, *seats, *(each for each in memories if isinstance(each, dict))]
