"""Holds each operation of a rerun protocol against what its log has at that step."""

from collections.abc import Sequence

from folkmoot.core.codec import encode
from folkmoot.core.events import Event
from folkmoot.core.suspension import Mismatch
from folkmoot.engine.branch_state import BranchState
from folkmoot.log.journal import Journal
from folkmoot.seats.ask import Ask

Step = Sequence[Ask] | Event
"""What an operation is about to ask, or to put on the record."""

_RECOMPUTED = {
    "change": ("change to the world", ("patch",)),
    "tally": ("tally", ("winner", "counts", "abstained", "outcome", "method")),
    "message": ("message", ("content", "speaker", "audience", "data", "metadata")),
}
"""What a protocol works out for itself, and a resume takes from the log."""


class LogMatcher:
    """Refuses any difference. A subclass lets a run go on under a newer revision."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    async def align(self, branch: BranchState, op: str, seats: Sequence[str], step: Step) -> None:
        """Raise Mismatch unless the branch's latest operation fits the log."""
        self._journal.expect(branch.key, op, seats)
        self._journal.expect_no_gap(branch.key, op, seats)

    async def restate(self, root: BranchState) -> bool:
        """Whether the log has stood in for the whole protocol, which then need not run."""
        return False

    async def close(self, branch: BranchState) -> None:
        """Called when a protocol or a branch has ended."""

    def key_for_work(self, op: str, key: str) -> str:
        """The key under which outside work is recorded."""
        return key

    def compare(self, key: str, rebuilt: Event) -> None:
        """For a replay: raise Mismatch if a change, a tally or a told message has changed."""
        if (recorded := self._journal.find(key, type(rebuilt))) is None:
            return
        name, fields = _RECOMPUTED.get(recorded.type, ("", ()))
        for field in fields:
            label = "" if field in ("content", "patch") else f"{field}: "
            then, now = getattr(recorded, field), getattr(rebuilt, field)
            # No model sees metadata, and a message may have been stored before it had any.
            if then or field != "metadata":
                require_same(f"the {name} at event {recorded.seq}", then, now, label)


def require_same(where: str, then: object, now: object, label: str = "") -> None:
    if then != now:
        texts = [label + (v if isinstance(v, str) else encode(v)) for v in (then, now)]
        raise Mismatch.between(where, *texts if texts[0] != texts[1] else map(repr, (then, now)))
