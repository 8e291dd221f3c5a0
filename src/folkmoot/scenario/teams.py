"""The scenarios that fill a scenario's seats."""

from collections.abc import Iterator
from pathlib import Path

from folkmoot.core.errors import InputError, inside
from folkmoot.scenario.building import placed_scenario
from folkmoot.scenario.keys import Seat
from folkmoot.scenario.scenario import Scenario
from folkmoot.scenario.sources import load

DEEPEST = 3
"""How many teams may lie one within another."""


def check_depth(within: tuple[object, ...], file: Path | None) -> None:
    """Refuse one more team, from this file, `within` those others."""
    if file and file.resolve() in within:
        raise InputError(
            f"{file.name} names itself as a seat's scenario, directly or through others. "
            "Give that seat another one.",
            "scenario",
        )
    if len(within) > DEEPEST:
        raise InputError(f"teams nest at most {DEEPEST} deep. Flatten one of them.", "scenario")


def teams_of(scenario: Scenario) -> Iterator[tuple[Seat, Scenario]]:
    """Each seat that a scenario fills, and that scenario with the models that it will use."""
    for index, seat in enumerate(scenario.keys.agents):
        if seat.scenario:
            with scenario.locating(), inside("agents", index, "scenario"):
                team = load(placed_scenario(seat.scenario, scenario.folder))
            if model := scenario._model or seat.model:
                team = team.amended(model=model)
            elif scenario.keys.model and not team.keys.model:
                team = team.overridden({"model": scenario.data["model"]})
            yield seat, team


def with_teams(scenario: Scenario, within: tuple[object, ...] = ()) -> Iterator[Scenario]:
    """The scenario, and all that lie within it."""
    yield scenario
    within += (scenario.file and scenario.file.resolve(),)
    for _, team in teams_of(scenario):
        check_depth(within, team.file)
        yield from with_teams(team, within)
