"""What a protocol asks of one seat."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from folkmoot.core.events import Audience, Message, Pass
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
    tools: bool | None = None
    final: bool = False
    situation: str = ""
    """Comes before the cue, and is in no later prompt."""
    actions: Sequence[dict[str, Any]] = ()
    unsigned: bool = False
    traceless: bool = False
    """Not even a cut that the question forces is kept."""
    side_job_of: str = ""
    """Set for a job that a model does for the seat and not as it: the operation that it serves."""

    @property
    def material(self) -> list[str]:
        """All that comes before the cue."""
        return [*self.exhibits, *filter(None, [self.situation])]

    @property
    def is_speech(self) -> bool:
        """Whether the answer's own words go on the record, so that they can be streamed."""
        return self.remember and not (self.shape or self.edit)

    @property
    def op(self) -> str:
        return self.side_job_of or ("ask" if self.remember else "consult")
