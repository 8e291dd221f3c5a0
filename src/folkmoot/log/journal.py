"""One run's log in memory: indexed by key, and written to the store before anyone is told."""

import asyncio
import logging
import os
import time
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import chain
from operator import attrgetter
from typing import Any, TypeVar

from folkmoot.core.errors import StoreError
from folkmoot.core.events import Call, Cut, Event, Message, Note, Recap, Reopen
from folkmoot.core.model import Turn
from folkmoot.core.store import Store
from folkmoot.core.suspension import Mismatch
from folkmoot.log.prompt_index import PromptIndex

_E = TypeVar("_E", bound=Event)
_stamp = object.__setattr__
_seq = attrgetter("seq")


class Journal:
    """A run's events. It numbers and stores them, and finds them by key.

    A key is the path of operation numbers from the root, such as `4.1.2` for the second
    operation of branch 1 of operation 4. A seat's turn adds its place in the round: `4.1.2#0`.
    """

    def __init__(
        self,
        run: str,
        recorded: Iterable[Event],
        store: Store | None,
        on_failure: Callable[[StoreError], None],
    ) -> None:
        self.run = run
        self.events: list[Event] = []
        """In a chat, only those that its latest recap needs."""
        self.recap: Recap | None = None
        self.last_operation = 0
        """The highest root operation that has a record."""
        self.listener: Callable[[Event], None] | None = None
        self.streaming = False
        """Whether the listener wants speech token by token."""
        self._store = store
        self._on_failure = on_failure
        self._by_key: dict[str, list[Event]] = {}
        self._operations: dict[str, str] = {}
        for event in recorded:
            self._index(event)
        self.stored = self.events[-1].seq if self.events else 0
        """The number of the last event that is in the store."""
        self._skipped = self.stored - len(self.events)
        self.prompts = PromptIndex(self.events, self.recap.fragments if self.recap else 0)
        self._warned = {event.text for event in self.events if isinstance(event, Note)}

    def next_seq(self) -> int:
        return len(self.events) + self._skipped + 1

    def before(self, seq: int) -> list[Event]:
        return self.events[: bisect_left(self.events, seq, key=_seq)]

    def after(self, seq: int) -> list[Event]:
        return self.events[bisect_right(self.events, seq, key=_seq) :]

    def since_recap(self) -> list[Event]:
        """The events that a chat's latest recap does not sum up. In any other run, all."""
        return self.after(self.recap.since - 1 if self.recap else 0)

    def pending(self) -> list[Event]:
        return self.events[self.stored - self._skipped :]

    def add(self, event: _E) -> _E:
        """Number a new event. It is stored, with its neighbours, before the loop next waits."""
        _stamp(event, "run", self.run)
        _stamp(event, "seq", self.next_seq())
        _stamp(event, "time", time.time())
        self._index(event)
        if not _due:
            asyncio.get_running_loop().call_soon(_flush_all)
        _due[self] = True
        return event

    def add_call(self, series: str, turns: Sequence[Turn], /, **fields: Any) -> Call:
        """Add a call. Its prompt is stored as what it adds to the last one of this `series`."""
        return self.add(Call(**self.prompts.describe(series, turns, self.next_seq()), **fields))

    def add_note(self, note: Note) -> None:
        """A warning that nobody is listening for also goes to Python's log."""
        self.add(note)
        if note.warning and not self.listener:
            logging.getLogger("folkmoot").warning("%s", note.text)

    def warn(self, text: str, gap: tuple[str, str] | None = None) -> None:
        """Add a warning, unless the run has had this one."""
        if text not in self._warned:
            self._warned.add(text)
            self.add_note(Note(text=text, warning=True, gap=gap))

    def flush(self) -> bool:
        """Store what is pending. On a failure it stays pending, for the next try."""
        if pending := self.pending():
            try:
                if self._store:
                    self._store.append(pending)
            except StoreError as error:
                self._on_failure(error)
                return False
            self._show(pending)
        return True

    def settle(self) -> bool:
        """Flush now, and not again later, when this process may no longer own the run."""
        if self in _due:
            _due[self] = False
        return self.flush()

    def announce(self, event: Event, *, regardless: bool = False) -> None:
        """Tell the listener of something that is not to be stored, after all that is."""
        if self.listener and (regardless or self.flush()):
            if not event.run:
                _stamp(event, "run", self.run)
                _stamp(event, "seq", self.stored)
                _stamp(event, "time", time.time())
            self.listener(event)

    def at(self, key: str) -> Sequence[Event]:
        return self._by_key.get(key, ())

    def find(self, key: str, kind: type[_E], step: int | None = None) -> _E | None:
        for event in self._by_key.get(key, ()):
            if isinstance(event, kind) and (step is None or getattr(event, "step", 0) == step):
                return event
        return None

    def expect(self, key: str, operation: str, seats: Sequence[str] = ()) -> None:
        """Check that the log, if it reaches this far, has the same operation and seats here."""
        if (recorded := self._operations.get(key)) is None:
            return
        if recorded != operation:
            raise Mismatch(f'at step {key} the log has "{recorded}", and now it is "{operation}"')
        if self.at(f"{key}#{len(seats)}"):
            raise Mismatch(f"at step {key} the log asks more seats than are asked now")
        for place, seat in enumerate(seats):
            for event in self.at(turn := f"{key}#{place}"):
                then = event.speaker if isinstance(event, Message) else getattr(event, "seat", seat)
                if then != seat:
                    raise Mismatch(f"at step {turn} the log has {then}, and now it is {seat}")

    def expect_no_gap(self, key: str, operation: str, seats: Sequence[str]) -> None:
        """Check that nothing new is done at a step that the log has gone past."""
        if operation in ("ready", "parallel") or int(key.partition(".")[0]) >= self.last_operation:
            return
        if key not in self._operations:
            raise Mismatch(f'at step {key} the log has nothing, and now it is "{operation}"')
        if seats and f"{key}#{len(seats) - 1}" not in self._by_key:
            raise Mismatch(f"at step {key} the log asks fewer seats than are asked now")

    def _show(self, stored: Sequence[Event]) -> None:
        self.stored += len(stored)
        if self.listener:
            for event in stored:
                self.listener(event)

    def _index(self, event: Event) -> None:
        self.events.append(event)
        if not event.key:
            if isinstance(event, Recap):
                self._start_from(event)
            return
        if isinstance(event, Reopen):
            held = self._by_key.get(event.key, ())
            self._by_key[event.key] = [
                kept for kept in held if isinstance(kept, Call | Cut) and kept.step < event.step
            ]
            return
        self._by_key.setdefault(event.key, []).append(event)
        path = event.key.partition("#")[0]
        if path[0].isdigit() and path not in self._operations:
            self._operations[path] = event.op
            while "." in path:
                path = path.rsplit(".", 2)[0]
                self._operations[path] = "parallel"
            self.last_operation = max(self.last_operation, int(path))

    def _start_from(self, recap: Recap) -> None:
        """The seats' tools are listed anew after it."""
        self.recap, self.last_operation = recap, max(self.last_operation, recap.operations)
        for key in [key for key in self._by_key if key.startswith("tools/")]:
            del self._by_key[key]


_due: dict[Journal, bool] = {}
"""The journals that have been added to in this turn of the loop, and whether each is still open."""
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_due.clear)


def _flush_all() -> None:
    """All the runs that share a store share one transaction."""
    groups: dict[int, list[Journal]] = {}
    for journal in filter(_due.get, _due):
        groups.setdefault(id(journal._store), []).append(journal)
    _due.clear()
    for journals in groups.values():
        if len(journals) > 1 and (store := journals[0]._store):
            pending = [journal.pending() for journal in journals]
            # After a failure each tries alone, so that one run's fault stops no other.
            with suppress(StoreError):
                store.append(list(chain.from_iterable(pending)))
                for journal, events in zip(journals, pending, strict=True):
                    journal._show(events)
        for journal in journals:
            journal.flush()
