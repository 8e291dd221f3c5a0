"""A tool is a typed function. Documents, the web, MCP and the sandbox all arrive as tools."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

from folkmoot.core.embedder import Embedder
from folkmoot.core.errors import FolkmootError
from folkmoot.core.model import Image
from folkmoot.core.passages import Passage
from folkmoot.core.privacy import Privacy
from folkmoot.core.secrets import without_keys


@dataclass(frozen=True, slots=True)
class Output:
    text: str = ""
    passages: Sequence[Passage] = ()
    """Citable text, best first. The engine numbers it, and shows as much as fits."""
    images: Sequence[Image] = ()
    bookmark: tuple[str, int] | None = None
    """A name and a number for the log to keep, which a later call can look up."""

    def redacted(self) -> "Output":
        """Without the environment's credentials, as a model may read it and a log may keep it."""
        passages = [
            replace(each, text=without_keys(each.text), source=without_keys(each.source))
            for each in self.passages
        ]
        return replace(self, text=without_keys(self.text), passages=passages or ())


class ToolError(FolkmootError):
    """A call went wrong. The message goes back to the model, and holds no key or host path."""


@dataclass(frozen=True, slots=True)
class ToolContext:
    """What the engine lends to a tool for one call."""

    seat: str
    workspace: Callable[[], Path]
    """The run's own folder for files, made on first use."""
    call_user: Callable[..., Awaitable[Any]]
    """call_user(function, *arguments) runs the user's code, plain or async, where it belongs."""
    embedder: Embedder | None
    """Counted in the run's ledger. None if embeddings are switched off."""
    warn: Callable[[str], None]
    """Tells the user something, once a run. No seat reads it."""
    privacy: Callable[[], Privacy] = Privacy
    """Which files the run keeps from its seats. It may read the disk, so call it in a thread."""
    room: int = 10_000
    """The most tokens of the result that reach the model."""
    tokens: Callable[[str], int] = len
    """How much of that room a text takes."""
    bookmark: Callable[[str], int | None] = lambda name: None
    """The number that the run's latest result with this bookmark left."""
    lacks: Callable[[str], None] = lambda cause: None
    """Puts the seat, with this cause, among the gaps in the run's result."""


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    """Letters, digits, `_` and `-`; at most 64."""
    description: str
    parameters: Mapping[str, Any]
    """The JSON Schema of its arguments, an object."""
    run: Callable[[dict[str, Any], ToolContext], Awaitable[Output]]
    """Checks its own arguments. It is called on the engine's loop, and must not block it."""
    idempotent: bool = False
    """It may run again if the process died before its result was stored."""
    approval: bool = False
    """A person must allow each call."""
    timeout: float = 60
    cites: bool = False
    """It returns passages."""
    dated: bool = False
    """What it finds depends on the day, so its seat is told the date."""


class Toolkit(Protocol):
    """One entry in a seat's list of tools. Making one is cheap and touches nothing."""

    async def __call__(self, context: ToolContext) -> Sequence[Tool]:
        """Get ready (connect, index) and list the tools, or raise ToolError to say what to mend."""
