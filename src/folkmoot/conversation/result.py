"""What `Conversation.run` returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from folkmoot.core.events import End, Message, Status
from folkmoot.core.usage import Usage


@dataclass(frozen=True, slots=True)
class Result:
    """How a run stands when it stops, and what it has produced."""

    messages: list[Message]
    """Everything said so far, oldest first."""
    result: Any
    """Text, or JSON where a shape was declared. It is partial unless the run has finished."""
    status: Status
    """`finished`, `limit`, `waiting`, `interrupted` or `failed`."""
    reason: str
    """Why the run stopped, in a sentence."""
    usage: Usage
    """The calls, tokens and cost of the whole run."""
    author: str | None
    """The seat whose words the result is, if it is one seat's."""
    run_id: str
    """The run's id in the store."""
    gaps: list[dict[str, str]] = field(default_factory=list)
    """What the result lacks, each as a `seat` and a `cause`. Empty if nothing is missing."""
    value: Any = field(default=None, repr=False, compare=False)
    """The object that the protocol returned, or its message's `value`. Otherwise, `result`."""


class _ResultOfLongChat(Result):
    """Its messages are read from the store when they are first asked for."""

    __slots__ = ("_read",)

    def __getattr__(self, name: str) -> Any:
        if name != "messages":
            raise AttributeError(name)
        object.__setattr__(self, name, self._read())
        return self.messages


def result_at(
    run: str, end: End, value: Any, said: Callable[[], list[Message]], *, lazy: bool
) -> Result:
    ending = end.result, end.status, end.reason, end.usage, end.author, run, end.gaps, value
    if not lazy:
        return Result(said(), *ending)
    result = _ResultOfLongChat([], *ending)
    object.__delattr__(result, "messages")
    object.__setattr__(result, "_read", said)
    return result
