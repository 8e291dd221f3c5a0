"""What a scenario needs of this computer, as far as is known with no request.

`folkmoot check` uses it too, so it imports nothing of the `web` extra.
"""

from typing import Any, NamedTuple

from folkmoot import models, tools
from folkmoot.conversation import Conversation
from folkmoot.engine.agent import is_model
from folkmoot.models.opening import chain
from folkmoot.scenario import Scenario


class Readiness(NamedTuple):
    models: list[str]
    """The names of those that fill its seats."""
    warnings: list[str]
    """What would stop a run, such as a missing key."""


def readiness(scenario: Scenario, talk: Conversation) -> Readiness:
    """`talk` is the scenario put together, since only that shows which seats are Python."""
    default = scenario.options(code=False)["model"]
    used = (agent.model or default for agent in talk.agents if agent.model or is_model(agent))
    specs = {repr(model): model for model in used if not callable(model)}.values()
    given: list[Any] = [agent.tools for agent in talk.agents]
    lists = (each if isinstance(each, list | tuple) else [each] for each in given)
    entries = {repr(entry): entry for each in lists for entry in each if entry}.values()
    found = [*map(models.problems, specs), *map(tools.problems, entries)]
    return Readiness(
        models=list(dict.fromkeys(chain(spec)[0].name for spec in specs)),
        warnings=list(dict.fromkeys(text for texts in found for text in texts)),
    )
