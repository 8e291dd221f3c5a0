"""The public object: agents, a protocol and a log, put together."""

from folkmoot.conversation.conversation import Conversation, halt, scenario_of
from folkmoot.conversation.result import Result

__all__ = ["Conversation", "Result", "halt", "scenario_of"]
