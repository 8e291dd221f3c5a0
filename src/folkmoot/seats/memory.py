"""A seat's memory, as a scenario file or a caller writes it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from folkmoot.core.errors import InputError, suggest
from folkmoot.core.marks import Safe, Unsafe
from folkmoot.core.options import Count, Options, Text, parse
from folkmoot.models import ModelSpec

_KINDS = ("full", "last", "summary", "facts")


@dataclass(frozen=True, kw_only=True)
class Memory(Options):
    """What a seat keeps of this run, and what it carries to others."""

    type: Safe[Text | Callable[..., Any]] = "full"
    """`full`, the `last` messages, a running `summary`, `facts`, or your own `file.py:function`."""
    messages: Safe[Count] = 20
    """How many messages `last` keeps, or how many pile up before a summary or facts are made."""
    model: Safe[Text | ModelSpec | Callable[..., Any] | None] = None
    """The model that summarises, rates and reflects. By default, the seat's own."""
    long_term: Annotated[Text | None, Unsafe("long-term memory")] = None
    """A name under which the seat's memories last from run to run. Seats may share one."""
    recall: Safe[Count] = 3
    """How many long-term memories are recalled before the seat speaks."""
    reflect: Safe[bool] = False
    """Now and then, draw conclusions from the long-term memories and keep those too."""

    def __post_init__(self) -> None:
        # A scenario is checked before its loader turns `file.py:function` into the function.
        if isinstance(self.type, str) and self.type not in _KINDS and ":" not in self.type:
            raise InputError(
                f'there is no memory "{self.type}". {suggest(self.type, _KINDS)}', "type"
            )
        if self.reflect and not self.long_term:
            raise InputError(
                '"reflect" works on long-term memory. Add "long_term: NAME".', "reflect"
            )


def memory_from(choice: Any) -> Memory:
    memory = parse(Memory, choice if isinstance(choice, Mapping | Memory) else {"type": choice})
    if isinstance(memory.type, str) and memory.type not in _KINDS:
        raise InputError("in Python, pass the memory's function itself.", "type")
    return memory
