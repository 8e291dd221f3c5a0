"""The bundled protocols. Each is written on the public Floor alone, as a user's own would be."""

from collections.abc import Mapping
from typing import Any

from folkmoot.core.errors import InputError, suggest
from folkmoot.core.options import parse
from folkmoot.protocols.chat import Chat
from folkmoot.protocols.code_review import CodeReview
from folkmoot.protocols.council import Council
from folkmoot.protocols.debate import Debate
from folkmoot.protocols.interface import BundledProtocol
from folkmoot.protocols.meeting import Meeting
from folkmoot.protocols.panel import Panel
from folkmoot.protocols.parliament import Parliament
from folkmoot.protocols.sequel import Sequel
from folkmoot.protocols.simulation.rounds import Rounds
from folkmoot.protocols.survey import Questionnaire
from folkmoot.protocols.team import Team
from folkmoot.protocols.workflow import Workflow

__all__ = [
    "PROTOCOLS",
    "BundledProtocol",
    "Chat",
    "CodeReview",
    "Council",
    "Debate",
    "Meeting",
    "Panel",
    "Parliament",
    "Questionnaire",
    "Rounds",
    "Team",
    "Workflow",
]

PROTOCOLS: dict[str, type[BundledProtocol]] = {
    protocol.kind: protocol
    for protocol in (
        Rounds,
        Debate,
        Meeting,
        Parliament,
        Council,
        Panel,
        Questionnaire,
        Team,
        Workflow,
        CodeReview,
        Chat,
        Sequel,
    )
}


def protocol_from(choice: Any) -> Any:
    """A checked protocol from its name, a scenario's mapping, an instance or a function."""
    if isinstance(choice, type) and issubclass(choice, BundledProtocol):
        choice = choice.kind
    if isinstance(choice, BundledProtocol):
        return parse(type(choice), choice)
    if callable(choice):
        return choice
    if not isinstance(choice, str | Mapping):
        raise InputError(
            f"a protocol is a name, a mapping or an async function, not {choice!r:.60}."
        )
    options = {"type": choice} if isinstance(choice, str) else dict(choice)
    kind = str(options.pop("type", "rounds"))
    if kind not in PROTOCOLS:
        raise InputError(f'there is no protocol "{kind}". {suggest(kind, PROTOCOLS)}', "type")
    return parse(PROTOCOLS[kind], options)
