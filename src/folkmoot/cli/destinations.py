"""Says, before any call is made, which `.env` and which addresses a command will use."""

import sys
from collections.abc import Iterable
from typing import Any

from folkmoot.cli.screen import Screen
from folkmoot.models.destinations import destinations
from folkmoot.scenario import Scenario
from folkmoot.scenario.teams import with_teams
from folkmoot.seats.memory import Memory


def print_destinations(scenarios: Iterable[Scenario], *others: str | None) -> None:
    """`others` are models beside the scenarios' own. None is the default model."""
    models, embedders = list[Any](others), list[Any]()
    for keys in (each.keys for scenario in scenarios for each in with_teams(scenario)):
        for seat in keys.agents:
            if not (seat.human or seat.scenario):
                models.append(seat.model or keys.model)
            if isinstance(seat.memory, Memory) and seat.memory.model:
                models.append(seat.memory.model)
        # Seats that the protocol adds use the shared model.
        models += [keys.model] if keys.model else []
        embedders += [keys.embeddings] if keys.embeddings else []
    errors = Screen(sys.stderr)
    for line in destinations({repr(model): model for model in models}.values(), embedders):
        errors.line(line, "dim")
