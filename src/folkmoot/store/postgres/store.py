"""The log of every run in a PostgreSQL database, which many machines can share."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path
from typing import Any, Self

import msgspec
import psycopg

from folkmoot.core.codec import encode
from folkmoot.core.errors import RunBusyError, StoreError
from folkmoot.core.events import Event
from folkmoot.core.files import make_private_folder
from folkmoot.core.recollections import Recollection
from folkmoot.store.erasing import OWN_MEMORIES, OWN_REQUESTS
from folkmoot.store.postgres import layout
from folkmoot.store.postgres.appending import UNOWNED, EventRow, append_rows
from folkmoot.store.postgres.connection import PostgresConnection, ServerUnreachableError
from folkmoot.store.postgres.session import PostgresSession, ServerAddress
from folkmoot.store.run_store import RunStore, live_elsewhere, moved_on

RETURN_SECONDS = 1.0
"""After an outage, how long the owners of runs get to reconnect before their runs are taken."""


class NoTablesError(StoreError):
    """The database holds no store, and none was to be created."""


class PostgresStore(RunStore):
    """A claim is this connection's token in the run's row, and counts while the token is locked.

    So one session carries any number of claims, and the next session has them all back, except
    those that another process took in between.
    """

    def __init__(self, address: ServerAddress, home: Path, *, create: bool = True) -> None:
        self.name, self._address, self._home, self._create = address.name, address, home, create
        self.on_fork()
        self._connection = PostgresConnection(address, self)
        self._connection.run(lambda _: None, wait=False)
        self._create = True

    def on_fork(self) -> None:
        self._claimed: set[str] = set()
        self._unsent: dict[str, list[EventRow]] = {}
        """Events that an outage kept out. They were paid for, and go in when it is over."""
        self._sent_late: dict[str, tuple[int, int]] = {}
        """For those that did: the log's length as their conversation knows it, and as it is."""
        self._has_claimed = self._release_due = False
        """The latter: a run may name this connection as its owner, though it has been let go."""

    def on_connect(self, session: PostgresSession) -> None:
        if not (identity := layout.prepare(session, self.name, create=self._create)):
            raise NoTablesError(f"There is no store in {self.name}.")
        self.path = self._home / "postgresql" / identity / "runs"
        _mark(self.path)
        for run, rows in list(self._unsent.items()):
            try:
                append_rows(session, rows, [run], self._connection.token)
                self._sent_late[run] = rows[0].seq - 1, rows[-1].seq
            except (RunBusyError, psycopg.Error):
                # One run's refusal must not keep the others out. Its conversation has been told.
                if session.is_closed:
                    raise
            del self._unsent[run]
        if self._has_claimed:
            # A failover can undo a release, and this session's lock would revive that claim.
            owned = session.query("SELECT run FROM runs WHERE owner = ?1", self._connection.token)
            if runs := [run for (run,) in owned if run not in self._claimed]:
                session.change(_RELEASE, runs, self._connection.token)
        self._release_due = False

    def needs_session(self) -> bool:
        return bool(self._claimed or self._unsent or self._release_due)

    def another(self) -> Self:
        return type(self)(self._address, self._home)

    def append(self, events: Sequence[Event]) -> None:
        """They are committed when this returns."""
        rows = [EventRow(event.run, event.seq, event.type, encode(event)) for event in events]
        connection = self._connection
        with connection.lock:
            try:
                connection.run(lambda s: append_rows(s, rows, self._claimed, connection.token))
            except ServerUnreachableError:
                for run in self._claimed.intersection(row.run for row in rows):
                    self._unsent[run] = [row for row in rows if row.run == run]
                raise

    def claim(self, run: str, length: int) -> None:
        with self._connection.lock:
            if run in self._claimed:
                raise live_elsewhere(run)
            try:
                self._connection.run(lambda session: self._take(session, run, length))
            except ServerUnreachableError:
                self._release_due = True
                raise
            self._claimed.add(run)

    def release(self, run: str) -> None:
        """It does not wait for a server that has gone. The next session does what is left."""
        connection = self._connection
        with connection.lock:
            self._claimed.discard(run)
            try:
                connection.run(lambda s: s.change(_RELEASE, [run], connection.token), wait=False)
            except StoreError:
                self._release_due = True
                connection.drop()

    def is_live(self, run: str) -> bool:
        return run in self._claimed or bool(self._query(_LIVE, run))

    def delete(self, run: str) -> int:
        def erase(session: PostgresSession) -> int:
            self._await_owner(session, run)
            with session.transaction():
                found = session.query(f"SELECT {UNOWNED} FROM runs WHERE run = ?1 FOR UPDATE", run)
                if run in self._claimed or found == [(False,)]:
                    raise live_elsewhere(run)
                if not found:
                    return 0
                session.change(OWN_REQUESTS, run)
                memories = session.change(OWN_MEMORIES, run)
                for table in ("replies", "events", "runs"):
                    session.change(f"DELETE FROM {table} WHERE run = ?1", run)
            self._sent_late.pop(run, None)
            return memories

        return self._connection.run(erase)

    def scrub(self) -> None:
        """The server's files are its own: it reuses the space of deleted rows when it vacuums."""

    def forks(self, run: str) -> list[str]:
        forks = "SELECT run FROM events WHERE seq = 1 AND field(body, 'parent') = ?1 ORDER BY run"
        return [name for (name,) in self._query(forks, run)]

    def keep(self, key: str, reply: str) -> None:
        self._query(
            "INSERT INTO replies VALUES (?1, ?2, ?3)"
            " ON CONFLICT (key) DO UPDATE SET body = excluded.body, run = excluded.run",
            *(key, reply, _run_named_in(reply)),
        )

    def remember(self, name: str, memories: Sequence[Recollection]) -> None:
        if memories:
            self._query(_REMEMBER, name, *_columns([astuple(memory) for memory in memories]))

    def annotate(self, name: str, memories: Sequence[Recollection]) -> None:
        if rows := [(m.id, m.importance, m.embedder, m.vector) for m in memories]:
            self._query(_ANNOTATE, name, *_columns(rows))

    def _take(self, session: PostgresSession, run: str, length: int) -> None:
        self._has_claimed = True
        self._await_owner(session, run)
        known, actual = self._sent_late.get(run, (None, length))
        for held in (length, actual) if length == known else (length,):
            if session.change(_CLAIM if held else _CLAIM_NEW, run, self._connection.token, held):
                return
        raise live_elsewhere(run) if session.query(_LIVE, run) else moved_on(run)

    def _await_owner(self, session: PostgresSession, run: str) -> None:
        """A restart cuts everyone off, and an owner that is alive may hold a reply it paid for."""
        absent = f"SELECT 1 FROM runs WHERE run = ?1 AND owner <> ?2 AND {UNOWNED}"
        until, token = self._connection.connected_at + RETURN_SECONDS, self._connection.token
        while time.monotonic() < until and session.query(absent, run, token):
            time.sleep(0.05)

    def _query(self, statement: str, *values: object) -> list[Any]:
        return self._connection.run(lambda session: session.query(statement, *values))

    def _newest(self, limit: int, offset: int) -> list[str]:
        return [run for (run,) in self._query(_NEWEST, None if limit < 0 else limit, offset)]

    def _unnamed(self, prefix: str) -> list[str]:
        return [run for (run,) in self._query(_STARTING, prefix, f"{prefix}\U0010ffff")]

    def _damaged(self, how: str) -> StoreError:
        return layout.damaged(self.name, how)


class _Owned(msgspec.Struct):
    run: str


def _run_named_in(reply: str) -> str | None:
    try:
        return msgspec.json.decode(reply, type=_Owned).run
    except msgspec.DecodeError:
        return None


def _columns(rows: Sequence[tuple[object, ...]]) -> list[list[object]]:
    return [list(column) for column in zip(*rows, strict=True)]


def _mark(path: Path) -> None:
    """Workspaces and uploads are told from the user's own folders by a file that lies beside them.

    A machine with no folder to write to can still hold runs that keep no files.
    """
    with suppress(OSError):
        if not path.exists():
            make_private_folder(path.parent)
            path.touch(0o600)
            path.write_text("The folders beside this file belong to runs in PostgreSQL.\n")


_LIVE = f"SELECT 1 FROM runs WHERE run = ?1 AND NOT {UNOWNED}"
_CLAIM = f"UPDATE runs SET owner = ?2 WHERE run = ?1 AND length = ?3 AND {UNOWNED}"
_CLAIM_NEW = """
    INSERT INTO runs (run, owner, length) VALUES (?1, ?2, ?3) ON CONFLICT (run)
    DO UPDATE SET owner = excluded.owner WHERE runs.length = 0
    AND (runs.owner IS NULL OR pg_try_advisory_xact_lock_shared(runs.owner))
"""
_RELEASE = """
    WITH empty AS (DELETE FROM runs WHERE run = ANY (?1::text[]) AND owner = ?2 AND length = 0)
    UPDATE runs SET owner = NULL WHERE run = ANY (?1::text[]) AND owner = ?2 AND length > 0
"""
_NEWEST = "SELECT run FROM runs WHERE length > 0 ORDER BY touched DESC LIMIT ?1 OFFSET ?2"
_STARTING = """
    SELECT run FROM events WHERE run >= ?1 AND run < ?2 AND seq = 1
    AND field(body, 'named') IS DISTINCT FROM 'true' ORDER BY run
"""
_REMEMBER = """
    INSERT INTO memories (name, id, text, time, reflection, importance, embedder, vector, hearers)
    SELECT ?1, * FROM unnest(?2::text[], ?3::text[], ?4::float8[], ?5::boolean[], ?6::integer[],
        ?7::text[], ?8::bytea[], ?9::text[])
    ON CONFLICT DO NOTHING
"""
_ANNOTATE = """
    UPDATE memories SET importance = new.importance, embedder = new.embedder, vector = new.vector
    FROM unnest(?2::text[], ?3::integer[], ?4::text[], ?5::bytea[])
        AS new (id, importance, embedder, vector)
    WHERE name = ?1 AND memories.id = new.id
"""
