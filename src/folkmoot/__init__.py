"""Conversations among language-model agents: debates, meetings and votes."""

from folkmoot.conversation import Conversation, Result
from folkmoot.core.errors import FolkmootError, InputError, RunError
from folkmoot.core.events import Event, Message, Pass, Tally
from folkmoot.core.model import Image
from folkmoot.core.passages import Passage
from folkmoot.core.usage import Usage
from folkmoot.engine.agent import Agent
from folkmoot.engine.floor import Floor
from folkmoot.protocols import Debate, Meeting, Parliament, Rounds, Team, Workflow
from folkmoot.protocols.scene import Action, Scene

__all__ = [
    "Action",
    "Agent",
    "Conversation",
    "Debate",
    "Event",
    "Floor",
    "FolkmootError",
    "Image",
    "InputError",
    "Meeting",
    "Message",
    "Parliament",
    "Pass",
    "Passage",
    "Result",
    "Rounds",
    "RunError",
    "Scene",
    "Tally",
    "Team",
    "Usage",
    "Workflow",
]
