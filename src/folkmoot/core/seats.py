"""Tells the seats that a model fills from those of people and of users' code."""

from typing import Any, TypeVar

_Method = TypeVar("_Method")
_model_replies: list[object] = []


def model_reply(method: _Method) -> _Method:
    """Mark `Agent.reply`, so that `is_model` can tell it from an override."""
    _model_replies.append(method)
    return method


def is_model(agent: Any) -> bool:
    """Whether a model alone fills an Agent's seat, with no person, team or user's code between."""
    return not (agent.human or is_team(agent) or has_own_reply(agent))


def is_team(agent: Any) -> bool:
    return agent._team is not None


def has_own_reply(agent: Any) -> bool:
    return getattr(agent.reply, "__func__", None) not in _model_replies
