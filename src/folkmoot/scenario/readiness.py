"""What a scenario needs of this computer, as far as is known with no request."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from folkmoot import models, tools
from folkmoot.core.seats import is_model
from folkmoot.models.factory import chain
from folkmoot.scenario.scenario import Scenario
from folkmoot.scenario.teams import teams_of
from folkmoot.scenario.variables import likely_misspellings
from folkmoot.seats.agent import Agent


class Readiness(NamedTuple):
    models: list[str]
    """The names of those that fill its seats."""
    warnings: list[str]
    """What would stop a run, such as a missing key."""


def readiness(scenario: Scenario, agents: Sequence[Agent]) -> Readiness:
    """`agents` are the scenario's, since only they show which seats are Python."""
    default = scenario.options(code=False)["model"]
    used = (agent.model or default for agent in agents if agent.model or is_model(agent))
    specs = {repr(model): model for model in used if not callable(model)}.values()
    given: list[Any] = [agent.tools for agent in agents]
    lists = (each if isinstance(each, list | tuple) else [each] for each in given)
    entries = {repr(entry): entry for each in lists for entry in each if entry}.values()
    found = [
        scenario.topic_advice,
        likely_misspellings(scenario.data),
        *map(models.problems, specs),
        *map(tools.problems, entries),
    ]
    names = [chain(spec)[0].name for spec in specs]
    for _, team in teams_of(scenario):
        within = readiness(team, team.options(code=False)["agents"])
        names += within.models
        found.append(within.warnings)
    return Readiness(
        models=list(dict.fromkeys(names)),
        warnings=list(dict.fromkeys(text for texts in found for text in texts)),
    )
