"""What `Conversation.run` returns."""

from dataclasses import dataclass, field
from typing import Any

from folkmoot.core.events import Message, Status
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
