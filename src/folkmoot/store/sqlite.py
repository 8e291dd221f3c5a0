"""The log of every run in one SQLite file, which many processes can share."""

import sqlite3
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import astuple
from itertools import chain
from pathlib import Path
from typing import Any, Self

from folkmoot.core.codec import encode
from folkmoot.core.errors import StoreError
from folkmoot.core.events import End, Event
from folkmoot.core.recollections import Recollection
from folkmoot.core.store_files import log_of
from folkmoot.store import erasing
from folkmoot.store.layout import connect, connect_to_read, is_read_only, memories_in
from folkmoot.store.presence import Presence, is_present
from folkmoot.store.run_store import RunStore, live_elsewhere, moved_on
from folkmoot.store.syncing import Syncer


class SqliteStore(RunStore):
    def __init__(self, path: Path) -> None:
        self.path = (path / "runs.db" if path.is_dir() else path).resolve()
        self.name = str(self.path)
        self._lock = threading.RLock()
        self._presence: Presence | None = None
        self._claimed: set[str] = set()
        self._cleanup = ExitStack()
        self._syncer = Syncer(log_of(self.path))
        self._read_only = False
        weakref.finalize(self, self._cleanup.close)
        with self._guarded():
            self._read_only = is_read_only(self.path)
            if self._read_only:
                self._database = connect_to_read(self.path, self._cleanup)
                self._memories = memories_in(self._database, self.path)
            else:
                self._database = connect(self.path)
                self._cleanup.callback(self._database.close)
                self._cleanup.callback(self._syncer.finish)
            self._identity = self.path.stat().st_ino

    def another(self) -> Self:
        return type(self)(self.path)

    def is_current(self) -> bool:
        """False once the file has been deleted or replaced, or if it may be out of date."""
        try:
            return self.path.stat().st_ino == self._identity and not self._read_only
        except OSError:
            return False

    def append(self, events: Sequence[Event]) -> None:
        """An `end` is on the disk when this returns, and any other event a second later."""
        rows = [(event.run, event.seq, event.type, encode(event)) for event in events]
        if 0 < len(rows) <= _IN_ONE_STATEMENT:
            self._query(_INSERT + ", (?, ?, ?, ?)" * (len(rows) - 1), *chain.from_iterable(rows))
            self._syncer.soon()
        else:
            with self._writing() as database:
                database.executemany(_INSERT, rows)
        if End in map(type, events):
            self._syncer.now()

    def forks(self, run: str) -> list[str]:
        return [str(name) for (name,) in self._query(_FORKS, run)]

    def delete(self, run: str) -> int:
        with self._writing() as database:
            self._refuse_if_live(run)
            return erasing.delete_rows(database, run) if self.length(run) else 0

    def scrub(self) -> None:
        """Leave no trace in the store's files of what has been deleted."""
        try:
            with self._lock:
                erasing.scrub(self._database)
        except sqlite3.Error as error:
            raise StoreError(
                f"Traces of its words may remain in {self.path} ({error}). Once that is mended, "
                "deleting any run clears them."
            ) from None

    def claim(self, run: str, length: int) -> None:
        with self._lock:
            with self._writing() as database:
                self._refuse_if_live(run)
                if self.length(run) != length:
                    raise moved_on(run)
                if self._presence is None:
                    self._presence = Presence(self.path)
                    self._cleanup.callback(self._presence.leave)
                database.execute("REPLACE INTO claims VALUES (?, ?)", (run, self._presence.token))
            self._claimed.add(run)

    def release(self, run: str) -> None:
        self._claimed.discard(run)
        self._query("DELETE FROM claims WHERE run = ?", run)

    def keep(self, key: str, reply: str) -> None:
        with self._writing() as database:
            database.execute("REPLACE INTO replies VALUES (?, ?)", (key, reply))

    def remember(self, name: str, memories: Sequence[Recollection]) -> None:
        if rows := [(name, *astuple(memory)) for memory in memories]:
            with self._writing() as database:
                database.executemany(_REMEMBER, rows)

    def annotate(self, name: str, memories: Sequence[Recollection]) -> None:
        with self._writing() as database:
            database.executemany(
                "UPDATE memories SET importance = ?, embedder = ?, vector = ?"
                " WHERE name = ? AND id = ?",
                [(m.importance, m.embedder, m.vector, name, m.id) for m in memories],
            )

    def is_live(self, run: str) -> bool:
        if run in self._claimed:
            return True
        ours = self._presence.token if self._presence else None
        owners = self._query("SELECT owner FROM claims WHERE run = ?", run)
        return any(owner != ours and is_present(self.path, str(owner)) for (owner,) in owners)

    def _refuse_if_live(self, run: str) -> None:
        if self.is_live(run):
            raise live_elsewhere(run)

    def _last(self) -> list[str]:
        return [run for (run,) in self._query("SELECT run FROM events ORDER BY rowid DESC LIMIT 1")]

    def _newest(self, limit: int, offset: int) -> list[str]:
        newest = "SELECT run FROM events GROUP BY run ORDER BY max(rowid) DESC LIMIT ?1 OFFSET ?2"
        return [run for (run,) in self._query(newest, limit, offset)]

    def _unnamed(self, prefix: str) -> list[str]:
        return [run for (run,) in self._query(_STARTING, prefix)]

    def _query(self, statement: str, *values: object) -> list[Any]:
        try:
            with self._lock:
                return self._database.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            raise self._trouble(error) from None

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._guarded(), self._database as database:
            database.execute("BEGIN IMMEDIATE")
            yield database
        self._syncer.soon()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (sqlite3.Error, OSError) as error:
            raise self._trouble(error) from None

    def _trouble(self, error: Exception) -> StoreError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in _DAMAGE:
            return self._damaged(str(error))
        if self._read_only and code == sqlite3.SQLITE_READONLY:
            return StoreError(
                f"Cannot use the store {self.path} for this: it or its folder is read-only. "
                "Make both writable, or work on a copy."
            )
        return StoreError(
            f"Cannot use the store {self.path}: {error}. Check that its disk has free space "
            "and that you may write to its folder, then try again."
        )

    def _damaged(self, how: str) -> StoreError:
        return StoreError(
            f"The store {self.path} is damaged or is not a Folkmoot store ({how}). It was left "
            "untouched. Restore it from a backup, or move it aside to start a new one."
        )


_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
_INSERT = "INSERT INTO events VALUES (?, ?, ?, ?)"
_REMEMBER = "INSERT OR IGNORE INTO memories VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
_IN_ONE_STATEMENT = 8
"""One statement is a transaction by itself, and cheaper than a BEGIN and a COMMIT."""
_STARTING = (
    "SELECT run FROM events WHERE run >= ?1 AND run < ?1 || char(1114111) AND seq = 1"
    " AND json_extract(body, '$.named') IS NOT 1"
)
_FORKS = (
    "SELECT run FROM events WHERE CASE WHEN seq = 1 AND json_valid(body)"
    " THEN json_extract(body, '$.parent') = ? END"
)
