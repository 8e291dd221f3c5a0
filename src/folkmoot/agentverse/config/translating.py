"""Translates an AgentVerse config into a scenario's data."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from folkmoot.agentverse.config.section import Section
from folkmoot.agentverse.config.simulation_config import simulation
from folkmoot.agentverse.config.tasksolving_config import tasksolving
from folkmoot.agentverse.protocols.parts import language_in
from folkmoot.agentverse.protocols.plugins import Importer
from folkmoot.agentverse.protocols.registry import parsed
from folkmoot.agentverse.protocols.wording import Words
from folkmoot.core.errors import InputError
from folkmoot.core.limits import Limits

_IDLE = (
    *("name", "prompts", "tools", "max_turn", "max_inner_turns", "max_loop_rounds", "tool_config"),
    *("cnt_tool_agents", "cnt_critic_agents", "human_eval", "evaluation_dimensions"),
)


class Translation(NamedTuple):
    data: dict[str, Any]
    differences: list[str]
    model_advice: list[str]


def translated(tree: Mapping[str, Any], folder: Path | None, importer: Importer) -> Translation:
    """With no `folder`, no file is read and no Python is run. An error's path is the config's."""
    config = Section(tree, importer)
    environment = config.child("environment")
    if not (agents := list(config.children("agents"))):
        raise config.error('"agents" is missing or empty. Add some.', "agents")
    kind = environment.text("env_type")
    solving = kind == "task-basic" or (
        kind in ("", "basic") and any(agent.text("agent_type") == "solver" for agent in agents)
    )
    data = (tasksolving if solving else simulation)(config, environment, folder)
    if limits := config.get("limits", Limits):
        given = {key: getattr(limits, key) for key in tree["limits"]}
        data["limits"] = data.get("limits", {}) | given
    # Any mapping at the top may be there to hold anchors.
    config.finish(*_IDLE, *(key for key, value in tree.items() if isinstance(value, Mapping)))
    try:
        protocol = parsed(data["protocol"])
    except InputError as error:
        raise InputError(str(error), "environment", *error.path[:1]) from None
    language = language_in(protocol.parts)
    if solving:
        # An assigned role renames a member, so the system message must not name it.
        data["prompts"] = {"seat.name": Words(language)("seat")}
    elif language != "en":
        data["language"] = language
    told = config.differences
    return Translation(data, [s for s in told if not told[s]], [s for s in told if told[s]])
