"""From a config to a scenario's data, and from the names in that data to what they stand for."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from folkmoot.agentverse.config.section import Section
from folkmoot.agentverse.config.simulation_config import simulation
from folkmoot.agentverse.config.tasksolving_config import tasksolving
from folkmoot.agentverse.protocols import plugins
from folkmoot.agentverse.protocols.parts import language_in
from folkmoot.agentverse.protocols.simulation import Simulation
from folkmoot.agentverse.protocols.tasksolving import TaskSolving
from folkmoot.agentverse.protocols.wording import Words
from folkmoot.agentverse.tool_names import submit_task
from folkmoot.core.errors import InputError, inside, suggest
from folkmoot.core.limits import Limits
from folkmoot.core.options import parse

TOOLS = {"agentverse:submit_task": submit_task}
_IDLE = (
    *("name", "prompts", "tools", "max_turn", "max_inner_turns", "max_loop_rounds", "tool_config"),
    *("cnt_tool_agents", "cnt_critic_agents", "human_eval", "evaluation_dimensions"),
)
_PROTOCOLS: dict[str, type[Simulation | TaskSolving]] = {
    Simulation.kind: Simulation,
    TaskSolving.kind: TaskSolving,
}


class Translation(NamedTuple):
    data: dict[str, Any]
    differences: list[str]
    model_advice: list[str]


def translated(tree: Mapping[str, Any], folder: Path | None) -> Translation:
    """With no `folder`, no file is read and no Python is run. An error's path is the config's."""
    config = Section(tree)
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
        protocol = _parsed(data["protocol"])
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


def protocol_of(keys: Mapping[str, Any], folder: Path) -> Simulation | TaskSolving:
    protocol = _parsed(keys)
    parts = dict(protocol.parts)
    for seat, part in parts.items():
        if isinstance(name := part.output_parser, str) and ".py:" in name:
            with inside("parts", seat, "output_parser"):
                parts[seat] = replace(part, output_parser=plugins.loaded(name, folder))
    return replace(protocol, parts=parts)


def runs_code(keys: Mapping[str, Any]) -> bool:
    """The user's own, or a model's in the sandbox. Nothing is loaded to find out."""
    protocol = _parsed(keys)
    own = any(".py:" in str(part.output_parser) for part in protocol.parts.values())
    return own or protocol.runs_code


def _parsed(keys: Mapping[str, Any]) -> Simulation | TaskSolving:
    options = dict(keys)
    if (kind := options.pop("type")) not in _PROTOCOLS:
        raise InputError(f'there is no protocol "{kind}". {suggest(kind, _PROTOCOLS)}', "type")
    return parse(_PROTOCOLS[kind], options)
