"""The journal and the ledger of a team's own talk, which write through to those of its run."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import TypeVar

from folkmoot.core.events import Call, Event, Inner, Note, Retry
from folkmoot.core.limits import Limits
from folkmoot.core.model import Model
from folkmoot.log.inner_logs import wrapped
from folkmoot.log.journal import Journal
from folkmoot.log.ledger import Ledger, Priced

_E = TypeVar("_E", bound=Event)


@dataclass(frozen=True, slots=True)
class OuterBooks:
    journal: Journal
    ledger: Ledger
    place: Inner
    """An empty event, with the key and the audience that all of this talk's have."""


class InnerLedger(Ledger):
    """A call must fit the run's limits, and any that the team's own scenario sets."""

    def __init__(
        self,
        limits: Limits,
        recorded: Sequence[Event],
        model_of: Callable[[str], Model],
        outer: OuterBooks,
    ) -> None:
        self._outer = outer.ledger
        super().__init__(limits, recorded, model_of)
        self.slots, self.whose = outer.ledger.slots, f" in the scenario of {outer.place.seat}"

    @property
    def metered(self) -> bool:
        return super().metered or self._outer.metered

    @property
    def priced(self) -> bool:
        return super().priced or self._outer.priced

    def learn(self, model: Priced, predicted: int, size: int | None) -> None:
        super().learn(model, predicted, size)
        self._outer.learn(model, predicted, size)

    @asynccontextmanager
    async def reserved(
        self, model: Priced, prompt: int, cap: int, *, flexible: bool, least: int = 0
    ) -> AsyncIterator[int]:
        async with (
            super().reserved(model, prompt, cap, flexible=flexible, least=least) as own,
            self._outer.reserved(model, prompt, own, flexible=flexible, least=least) as fitting,
        ):
            yield fitting


class InnerJournal(Journal):
    """Each event goes into the run's log as it is added, and each call into the run's ledger."""

    def __init__(
        self, run: str, recorded: Sequence[Event], ledger: Ledger, outer: OuterBooks
    ) -> None:
        super().__init__(run, recorded, None, lambda _: None)
        self._ledger, self._outer = ledger, outer

    def add(self, event: _E) -> _E:
        super().add(event)
        spent = event.spent if isinstance(event, Inner | Retry) else None
        spent = self._ledger.charge_for(event) if isinstance(event, Call) else spent
        self._outer.journal.add(wrapped(event, self._outer.place, spent))
        if spent:
            self._outer.ledger.add(spent)
        return event

    def add_note(self, note: Note) -> None:
        """A warning is the run's too."""
        self.add(note)
        if note.warning:
            self._outer.journal.warn(f"Within {self._outer.place.seat}: {note.text}")

    def flush(self) -> bool:
        return self._outer.journal.flush() and super().flush()
