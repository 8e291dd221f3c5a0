"""The public object: agents, a protocol and a log, put together."""

from folkmoot.conversation.conversation import Conversation, Result, scenario_of

__all__ = ["Conversation", "Result", "scenario_of"]
