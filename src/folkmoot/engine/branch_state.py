"""What one branch of a protocol knows, and how far it has come. The whole protocol is one too."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from folkmoot.core.events import Event, Message
from folkmoot.core.merge_patch import patched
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
    world: dict[str, Any] = field(default_factory=dict)
    """Replaced on a change, never edited, so that branches can share it."""
    patches: list[dict[str, Any]] = field(default_factory=list)
    conclusion: Conclusion | None = None
    begun: int = 0
    """How many operations it has begun."""
    busy: bool = False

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
        self.world = patched(self.world, patch)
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
