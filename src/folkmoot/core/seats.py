"""Tells the seats that a model fills from those of people and of users' code."""

from typing import Any, TypeVar

_Method = TypeVar("_Method")
_model_replies: list[object] = []


def model_reply(method: _Method) -> _Method:
    """Mark `Agent.reply`, so that `is_model` can tell it from an override."""
    _model_replies.append(method)
    return method


def is_model(agent: Any) -> bool:
    """Whether a model alone fills an Agent's seat, with no person or user's code in between."""
    return not agent.human and getattr(agent.reply, "__func__", None) in _model_replies
