"""What one Floor knows: the talk so far, each seat's prompt, and the state of the world."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from folkmoot.core.events import Audience, Event, Message, Pass
from folkmoot.seats.history import Thread
from folkmoot.seats.transcript import Transcript
from folkmoot.text.schemas import Shape


@dataclass(slots=True)
class Ask:
    """What one seat is asked. `Floor.ask` explains the fields."""

    seat: str
    cue: str
    shape: Shape | None = None
    audience: Audience = None
    remember: bool = True
    exhibits: Sequence[str] = ()
    fresh: bool = False
    verbatim: bool = False
    purpose: str = "speech"
    check: Callable[[Message], str | None] | None = None
    lenient: bool = False
    edit: Callable[[Message], Message | Pass | None] | None = None
    max_words: int | None = None
    reminders: Sequence[str] = ()
    """Lines of the transcript that the seat must have before it, even if a cut has taken them."""
    unheard: frozenset[str] = frozenset()
    """The keys of messages that the seat hears only after it has answered."""
    traceless: bool = False
    """Not even a cut that the question forces is kept."""
    errand: str = ""
    """Set for a job that a model does for the seat and not as it: the operation that it serves."""

    @property
    def op(self) -> str:
        return self.errand or ("ask" if self.remember else "consult")


class Conclusion(NamedTuple):
    """What a protocol has set as its result, and why it ended."""

    value: Any = None
    reason: str = ""
    cause: str = ""


@dataclass(slots=True)
class Stage:
    publish: Callable[[Event], None]
    """Puts a message or a tally in the log, in the transcript's order."""
    leading: Callable[[], bool] = lambda: True
    """False while an earlier branch is still going."""
    transcript: Transcript = field(default_factory=Transcript)
    threads: dict[str, Thread] = field(default_factory=dict)
    windows: dict[int, int] = field(default_factory=dict)
    """Windows learnt from refusals, by the identity of the model."""
    state: dict[str, Any] = field(default_factory=dict)
    """Replaced on a change, never edited, so that branches can share it."""
    patches: list[dict[str, Any]] = field(default_factory=list)
    result: Conclusion | None = None

    def change(self, patch: dict[str, Any]) -> None:
        self.state = patched(self.state, patch)
        self.patches.append(patch)

    def split(self, publish: Callable[[Event], None], leading: Callable[[], bool]) -> "Stage":
        copies = self.transcript.split(), self.threads.copy(), self.windows.copy()
        return Stage(publish, leading, *copies, self.state)

    def merge(self, branches: Sequence["Stage"]) -> None:
        shared = len(self.transcript.entries)
        for branch in branches:
            for entry in branch.transcript.entries[shared:]:
                self.transcript.add(entry.message, entry.cue)
            for patch in branch.patches:
                self.change(patch)
            self.windows |= branch.windows
            self.result = branch.result or self.result


@dataclass(slots=True)
class Place:
    """How far a Floor has come."""

    stage: Stage
    path: str = ""
    begun: int = 0
    busy: bool = False

    @property
    def key(self) -> str:
        """That of the latest operation."""
        return f"{self.path}{self.begun}"

    def __enter__(self) -> str:
        self.busy = True
        return self.key

    def __exit__(self, *_: object) -> None:
        self.busy = False


def patched(state: Any, patch: Any) -> Any:
    """RFC 7396: mappings merge, None deletes, and anything else replaces."""
    if not isinstance(patch, dict):
        return patch
    merged = dict(state) if isinstance(state, dict) else {}
    for key, value in patch.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = patched(merged.get(key), value)
    return merged
