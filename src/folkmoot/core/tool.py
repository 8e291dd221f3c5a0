"""A tool is a typed function. Documents, the web, MCP and the sandbox all arrive as tools."""

import asyncio
from collections.abc import Awaitable, Callable, Container, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol, TypeVar, runtime_checkable

from folkmoot.core.embedder import Embedder
from folkmoot.core.errors import FolkmootError
from folkmoot.core.model import Image
from folkmoot.core.passages import Passage
from folkmoot.core.privacy import Privacy
from folkmoot.core.secrets import without_keys

_T = TypeVar("_T")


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


class OncePerRun:
    """Does a piece of work once for all who ask. Work that raised is done again for the next."""

    def __init__(self) -> None:
        self._done: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, asyncio.Lock] = {}

    async def __call__(self, key: Hashable, work: Callable[[], Awaitable[_T]]) -> _T:
        if key not in self._done:
            async with self._locks.setdefault(key, asyncio.Lock()):
                if key not in self._done:
                    self._done[key] = await work()
        result: _T = self._done[key]
        return result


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
    lacks: Callable[[str, Sequence[str]], None] = lambda cause, names: None
    """Puts the seat, with this cause, among the run's gaps, with sentences on what it lacks."""
    file_room: int = 0
    """The most tokens of files that the seat can be given whole."""
    once: OncePerRun = field(default_factory=OncePerRun)
    """Shared by all the run's seats."""
    application: Any = field(default=None, repr=False)
    """The conversation's `context`, which no model sees and no log holds."""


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
    files: Mapping[str, tuple[Passage, ...]] = field(default_factory=dict)
    """The short files that its seat is given whole, by path."""
    complete: bool = False
    """It can find nothing but what is in `files`."""


class Toolkit(Protocol):
    """One entry in a seat's list of tools. Making one is cheap and touches nothing."""

    async def __call__(self, context: ToolContext) -> Sequence[Tool]:
        """Get ready (connect, index) and list the tools, or raise ToolError to say what to mend."""


@runtime_checkable
class FileToolkit(Protocol):
    """A toolkit whose files are read before the run pays for anything."""

    async def read_files(self, context: ToolContext) -> Container[str]:
        """Warn of those that cannot be read, and give the paths of the rest. Raises ToolError."""
