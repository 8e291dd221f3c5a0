"""Where each arm sits in the report's plot of score against cost."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

LEFT, RIGHT, TOP, BOTTOM = 52, 690, 22, 284


class ArmPoint(NamedTuple):
    name: str
    x: float
    y: float
    low: float
    high: float


class Chart(NamedTuple):
    points: list[ArmPoint]
    across: list[tuple[float, str]]
    up: list[tuple[float, str]]
    caption: str


def chart_of(arms: Mapping[str, Mapping[str, Any]], *, zoomed: bool = False) -> Chart | None:
    """If `zoomed`, the scores' axis covers only the tenths that hold an interval."""
    if not all(arm["score"] is not None for arm in arms.values()):
        return None
    priced = all(arm["cost"] and not arm["estimated"] for arm in arms.values())
    costs = {name: arm["cost" if priced else "tokens"] / arm["runs"] for name, arm in arms.items()}
    step = _round_step(max(costs.values()) * 1.1 / 5 or 1)
    steps = max(1, math.ceil(max(costs.values()) * 1.1 / step))

    least = math.floor(min(arm["low"] for arm in arms.values()) * 10) if zoomed else 0
    most = (
        max(math.ceil(max(arm["high"] for arm in arms.values()) * 10), least + 1) if zoomed else 10
    )

    def across(cost: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * cost / (step * steps), 1)

    def up(score: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * (score * 10 - least) / (most - least), 1)

    # Matched arms cost the same by design, and their intervals would hide one another.
    places, last = {}, -math.inf
    for name in sorted(costs, key=costs.__getitem__):
        last = places[name] = max(across(costs[name]), 0 if zoomed else last + 12)
    points = [
        ArmPoint(name, places[name], up(arm["score"]), up(arm["low"]), up(arm["high"]))
        for name, arm in arms.items()
    ]
    ticks = [
        (across(n * step), f"{'$' if priced else ''}{n * step:,.10g}") for n in range(steps + 1)
    ]
    marks = [(up(n / 100), f"{n}%") for n in range(least * 10, most * 10 + 1, 10 if zoomed else 25)]
    return Chart(points, ticks, marks, f"{'US dollars' if priced else 'Tokens'} for one run")


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * times for times in (1, 2, 5, 10) if power * times >= least)
