"""The log of every run in one SQLite file, which many processes can share."""

import os
import sqlite3
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import astuple, dataclass
from itertools import chain
from pathlib import Path
from typing import Any, cast

from folkmoot.core.codec import decode_event, encode
from folkmoot.core.errors import InputError, StoreError
from folkmoot.core.events import FORMAT, End, Event, Start
from folkmoot.core.recollections import Recollection
from folkmoot.core.store_files import log_of
from folkmoot.store import erasing
from folkmoot.store.layout import connect, connect_to_read, is_read_only
from folkmoot.store.presence import Presence, is_present
from folkmoot.store.run_ids import abbreviates
from folkmoot.store.syncing import Syncer


@dataclass(frozen=True, slots=True)
class RunSummary:
    start: Start
    end: End | None
    """The last one, unless the run has moved on since."""
    messages: int
    live: bool

    @property
    def status(self) -> str:
        return "running" if self.live else self.end.status if self.end else "interrupted"


def default_path() -> Path:
    """Where the command line keeps its runs."""
    from platformdirs import user_data_path

    home = os.environ.get("FOLKMOOT_HOME")
    return (Path(home).expanduser() if home else user_data_path("folkmoot", False)) / "runs.db"


_open: "weakref.WeakValueDictionary[tuple[int, str], SqliteStore]" = weakref.WeakValueDictionary()
_opening = threading.Lock()


def open_store(path: str | os.PathLike[str]) -> "SqliteStore":
    """The process's one connection to the store at `path`, which is created if it is missing."""
    file = Path(path).expanduser().absolute()
    with _opening:
        key = os.getpid(), str(file)
        store = _open.get(key)
        if store is None or not store.is_current():
            store = _open[key] = SqliteStore(file)
        return store


class SqliteStore:
    def __init__(self, path: Path) -> None:
        self.path = (path / "runs.db" if path.is_dir() else path).resolve()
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
            else:
                self._database = connect(self.path)
                self._cleanup.callback(self._database.close)
                self._cleanup.callback(self._syncer.finish)
            self._identity = self.path.stat().st_ino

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

    def lines(self, run: str) -> list[str]:
        """A run's events as stored, with any fields that a later version added."""
        return [body for _, _, body in self._rows(run)]

    def events(self, run: str) -> list[Event]:
        """A run's log, empty if there is no such run."""
        events = []
        for expected, (seq, kind, body) in enumerate(self._rows(run), 1):
            if seq != expected:
                raise self._damaged(f"event {expected} of run {run} is missing")
            events.append(self._decode(kind, body))
        if events and not isinstance(events[0], Start):
            raise self._damaged(f"run {run} has no start")
        if events and (version := cast(Start, events[0]).format) > FORMAT:
            raise StoreError(
                f"Run {run} was written by a newer Folkmoot (format {version}; this one reads up "
                f"to {FORMAT}). It was left untouched. Upgrade Folkmoot to open it."
            )
        return events

    def setups(self) -> list[str]:
        """Every run's `setup` events, as stored."""
        return [
            str(body) for (body,) in self._query("SELECT body FROM events WHERE type = 'setup'")
        ]

    def events_after(self, run: str, seq: int) -> list[Event]:
        """What has been added to a log since its first `seq` events were read."""
        later = "SELECT type, body FROM events WHERE run = ? AND seq > ? ORDER BY seq"
        return [self._decode(kind, body) for kind, body in self._query(later, run, seq)]

    def find(self, run: str) -> str:
        """The id that `run` stands for: itself, else `last`, else the start of one that we made."""
        if self.length(run):
            return run
        if run == "last":
            latest = self._query("SELECT run FROM events ORDER BY rowid DESC LIMIT 1")
            names = [str(name) for (name,) in latest]
        else:
            names = [name for (name,) in self._query(_STARTING, run) if abbreviates(run, name)][:6]
        if not names:
            raise InputError(f'There is no run "{run}" in {self.path}. `folkmoot runs` lists them.')
        if len(names) > 1:
            raise InputError(
                f'"{run}" fits several runs ({", ".join(names)}). Give more of the id.'
            )
        return names[0]

    def summaries(self, limit: int = -1, offset: int = 0, holding: str = "") -> list[RunSummary]:
        """The runs whose topic or messages hold some text, the one most recently added to first."""
        newest = (
            f"SELECT run FROM events WHERE ?3 = '' OR run IN ({_HOLDING})"
            " GROUP BY run ORDER BY max(rowid) DESC LIMIT ?1 OFFSET ?2"
        )
        return [self._summary(str(run)) for (run,) in self._query(newest, limit, offset, holding)]

    def forks(self, run: str) -> list[str]:
        return [str(name) for (name,) in self._query(_FORKS, run)]

    def delete(self, run: str) -> int:
        """Remove a run with its cached replies and long-term memories, and count the latter."""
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
                    raise StoreError(
                        f"Run {run} was changed by another conversation since this one opened it. "
                        "Open it again to go on from where it is now."
                    )
                if self._presence is None:
                    self._presence = Presence(self.path)
                    self._cleanup.callback(self._presence.leave)
                database.execute("REPLACE INTO claims VALUES (?, ?)", (run, self._presence.token))
            self._claimed.add(run)

    def release(self, run: str) -> None:
        self._claimed.discard(run)
        self._query("DELETE FROM claims WHERE run = ?", run)

    def recall(self, key: str) -> str | None:
        found = self._query("SELECT body FROM replies WHERE key = ?", key)
        return str(found[0][0]) if found else None

    def keep(self, key: str, reply: str) -> None:
        with self._writing() as database:
            database.execute("REPLACE INTO replies VALUES (?, ?)", (key, reply))

    def remember(self, name: str, memories: Sequence[Recollection]) -> None:
        if rows := [(name, *astuple(memory)) for memory in memories]:
            with self._writing() as database:
                database.executemany(
                    "INSERT OR IGNORE INTO memories VALUES (?,?,?,?,?,?,?,?)", rows
                )

    def annotate(self, name: str, memories: Sequence[Recollection]) -> None:
        with self._writing() as database:
            database.executemany(
                "UPDATE memories SET importance = ?, embedder = ?, vector = ?"
                " WHERE name = ? AND id = ?",
                [(m.importance, m.embedder, m.vector, name, m.id) for m in memories],
            )

    def memories(self, name: str, limit: int, before: float | None = None) -> list[Recollection]:
        rows = self._query(
            "SELECT id, text, time, reflection, importance, embedder, vector FROM memories"
            " WHERE name = ? AND time < coalesce(?, 1e99) ORDER BY rowid DESC LIMIT ?",
            *(name, before, limit),
        )
        return [Recollection(*row) for row in reversed(rows)]

    def _summary(self, run: str) -> RunSummary:
        kinds = [kind for (kind,) in self._query(_KINDS, run)]
        worked = len(kinds)
        start, last = (self._decode(*self._query(_ONE, run, seq)[0]) for seq in (1, worked))
        while worked > 1 and (last.type in _IDLE or last.op == "post") and last.op != "send":
            worked -= 1
            last = self._decode(*self._query(_ONE, run, worked)[0])
        if not isinstance(start, Start):
            raise self._damaged(f"run {run} has no start")
        end = last if isinstance(last, End) else None
        return RunSummary(start, end, kinds.count("message"), self.is_live(run))

    def is_live(self, run: str) -> bool:
        if run in self._claimed:
            return True
        ours = self._presence.token if self._presence else None
        owners = self._query("SELECT owner FROM claims WHERE run = ?", run)
        return any(owner != ours and is_present(self.path, str(owner)) for (owner,) in owners)

    def _refuse_if_live(self, run: str) -> None:
        if self.is_live(run):
            raise StoreError(
                f"Run {run} is already running in another process or conversation. "
                "Wait for it or stop it, then try again."
            )

    def length(self, run: str) -> int:
        return int(self._query("SELECT max(seq) FROM events WHERE run = ?", run)[0][0] or 0)

    def _rows(self, run: str) -> list[tuple[int, str, str]]:
        return self._query("SELECT seq, type, body FROM events WHERE run = ? ORDER BY seq", run)

    def _decode(self, kind: str, body: str) -> Event:
        try:
            return decode_event(kind, body)
        except (ValueError, TypeError) as error:
            raise self._damaged(f"an event of type {kind} cannot be read: {error}") from None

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
_IN_ONE_STATEMENT = 8
"""One statement is a transaction by itself, and cheaper than a BEGIN and a COMMIT."""
_KINDS = "SELECT type FROM events WHERE run = ? ORDER BY seq"
_ONE = "SELECT type, body FROM events WHERE run = ? AND seq = ?"
_STARTING = (
    "SELECT run FROM events WHERE run >= ?1 AND run < ?1 || char(1114111) AND seq = 1"
    " AND json_extract(body, '$.named') IS NOT 1"
)
_FORKS = (
    "SELECT run FROM events WHERE CASE WHEN seq = 1 AND json_valid(body)"
    " THEN json_extract(body, '$.parent') = ? END"
)
_HOLDING = (
    "SELECT run FROM events WHERE type IN ('start', 'message') AND instr(lower(coalesce("
    "json_extract(body, '$.content'), json_extract(body, '$.topic'))), lower(?3))"
)
_IDLE = ("setup", "post")
