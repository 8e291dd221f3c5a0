"""What one branch of a protocol knows, and how far it has come. The whole protocol is one too."""

from collections.abc import Callable, Sequence
from dataclasses import InitVar, dataclass, field
from typing import Any, NamedTuple

from folkmoot.core.events import Event, Message
from folkmoot.core.merge_patch import patched_by_all
from folkmoot.seats.context import Views


class Conclusion(NamedTuple):
    """What a protocol has set as its result, and why it ended."""

    value: Any = None
    reason: str = ""
    cause: str = ""


@dataclass(slots=True)
class BranchState:
    """The state behind one Floor. Entering it marks an operation as begun, and gives its key."""

    publish: Callable[[Event], None]
    """Puts a message or a tally in the log, in the transcript's order."""
    leading: Callable[[], bool] = lambda: True
    """False while an earlier branch is still going."""
    path: str = ""
    """What the keys of its operations start with."""
    views: Views = field(default_factory=Views)
    opening: InitVar[dict[str, Any] | None] = None
    """The world as the branch begins."""
    patches: list[dict[str, Any]] = field(default_factory=list)
    conclusion: Conclusion | None = None
    begun: int = 0
    """How many operations it has begun."""
    busy: bool = False
    _known: tuple[dict[str, Any], int] = field(init=False)
    """The world when it was last read, and how many of the patches that includes."""

    def __post_init__(self, opening: dict[str, Any] | None) -> None:
        self.world = opening or {}

    @property
    def world(self) -> dict[str, Any]:
        """Never edited, so that branches and other threads can share it.

        It is worked out when it is read, so that a change does not cost a copy of a large table.
        """
        world, count = self._known
        if later := self.patches[count:]:
            world = patched_by_all(world, later)
            self._known = world, count + len(later)
        return world

    @world.setter
    def world(self, world: dict[str, Any]) -> None:
        self._known = world, len(self.patches)

    @property
    def key(self) -> str:
        """The log key of its latest operation."""
        return f"{self.path}{self.begun}"

    def __enter__(self) -> str:
        self.busy = True
        return self.key

    def __exit__(self, *_: object) -> None:
        self.busy = False

    def change(self, patch: dict[str, Any]) -> None:
        self.patches.append(patch)

    def say(self, message: Message) -> None:
        """Publish a message that is no seat's turn, and let its audience hear it."""
        self.publish(message)
        self.views.transcript.add(message)

    def merge(self, branches: Sequence["BranchState"]) -> None:
        transcript = self.views.transcript
        shared = len(transcript.entries)
        for branch in branches:
            for entry in branch.views.transcript.entries[shared:]:
                transcript.add(entry.message, entry.cue)
            for patch in branch.patches:
                self.change(patch)
            self.views.windows |= branch.views.windows
            self.conclusion = branch.conclusion or self.conclusion
