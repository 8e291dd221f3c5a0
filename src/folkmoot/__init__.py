"""Conversations among language-model agents: debates, meetings and votes."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from folkmoot.conversation import Conversation, Result
    from folkmoot.conversation.stored_runs import DeletedRun, StoredRun, delete_run, list_runs
    from folkmoot.core.errors import FolkmootError, InputError, RunError
    from folkmoot.core.events import Event, Message, Pass, Tally
    from folkmoot.core.model import Image
    from folkmoot.core.passages import Passage
    from folkmoot.core.usage import Usage
    from folkmoot.engine.floor import Floor
    from folkmoot.protocols import (
        Chat,
        CodeReview,
        Council,
        Debate,
        Meeting,
        Panel,
        Parliament,
        Questionnaire,
        Rounds,
        Team,
        Workflow,
    )
    from folkmoot.protocols.simulation.scene import Action, Scene
    from folkmoot.protocols.team import Work
    from folkmoot.seats.agent import Agent

__all__ = [
    "Action",
    "Agent",
    "Chat",
    "CodeReview",
    "Conversation",
    "Council",
    "Debate",
    "DeletedRun",
    "Event",
    "Floor",
    "FolkmootError",
    "Image",
    "InputError",
    "Meeting",
    "Message",
    "Panel",
    "Parliament",
    "Pass",
    "Passage",
    "Questionnaire",
    "Result",
    "Rounds",
    "RunError",
    "Scene",
    "StoredRun",
    "Tally",
    "Team",
    "Usage",
    "Work",
    "Workflow",
    "delete_run",
    "list_runs",
]

_HOMES = {
    "conversation": ("Conversation", "Result"),
    "conversation.stored_runs": ("DeletedRun", "StoredRun", "delete_run", "list_runs"),
    "core.errors": ("FolkmootError", "InputError", "RunError"),
    "core.events": ("Event", "Message", "Pass", "Tally"),
    "core.model": ("Image",),
    "core.passages": ("Passage",),
    "core.usage": ("Usage",),
    "seats.agent": ("Agent",),
    "engine.floor": ("Floor",),
    "protocols": (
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
    ),
    "protocols.simulation.scene": ("Action", "Scene"),
    "protocols.team": ("Work",),
}


def __dir__() -> list[str]:
    return [*__all__, *(name for name in globals() if name.startswith("__"))]


# Hidden from type checkers, which would otherwise let any misspelt name pass.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Import a name on first use, so that `folkmoot --help` does not wait for the engine."""
        for module, names in _HOMES.items():
            if name in names:
                value = globals()[name] = getattr(import_module(f"folkmoot.{module}"), name)
                return value
        raise AttributeError(f"module 'folkmoot' has no attribute {name!r}")
