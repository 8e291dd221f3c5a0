"""The protocols and the tool that `agentverse:` names stand for in a scenario."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from folkmoot.agentverse.protocols import plugins
from folkmoot.agentverse.protocols.simulation import Simulation
from folkmoot.agentverse.protocols.tasksolving import TaskSolving
from folkmoot.agentverse.tool_names import submit_task
from folkmoot.core.errors import InputError, inside, suggest
from folkmoot.core.options import parse

TOOLS = {"agentverse:submit_task": submit_task}
_PROTOCOLS: dict[str, type[Simulation | TaskSolving]] = {
    Simulation.kind: Simulation,
    TaskSolving.kind: TaskSolving,
}


def protocol_of(
    keys: Mapping[str, Any], folder: Path, importer: plugins.Importer
) -> Simulation | TaskSolving:
    protocol = parsed(keys)
    parts = dict(protocol.parts)
    for seat, part in parts.items():
        if isinstance(name := part.output_parser, str) and ".py:" in name:
            with inside("parts", seat, "output_parser"):
                parts[seat] = replace(part, output_parser=plugins.loaded(name, folder, importer))
    return replace(protocol, parts=parts)


def runs_code(keys: Mapping[str, Any]) -> bool:
    """The user's own, or a model's in the sandbox. Nothing is loaded to find out."""
    protocol = parsed(keys)
    own = any(".py:" in str(part.output_parser) for part in protocol.parts.values())
    return own or protocol.runs_code


def parsed(keys: Mapping[str, Any]) -> Simulation | TaskSolving:
    options = dict(keys)
    if (kind := options.pop("type")) not in _PROTOCOLS:
        raise InputError(f'there is no protocol "{kind}". {suggest(kind, _PROTOCOLS)}', "type")
    return parse(_PROTOCOLS[kind], options)
