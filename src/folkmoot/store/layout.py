"""The database's tables, and the steps that bring an older file up to date."""

import os
import shutil
import sqlite3
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from folkmoot.core.errors import StoreError
from folkmoot.core.files import make_private_file, make_private_folder
from folkmoot.core.store_files import close_to_others, log_index_of, log_of
from folkmoot.store.run_store import newer_layout

APPLICATION_ID = 0x464B4D54
BUSY_SECONDS = 30

MIGRATIONS: list[tuple[str, ...]] = [
    (
        "CREATE TABLE events (run TEXT NOT NULL, seq INTEGER NOT NULL, type TEXT NOT NULL,"
        " body TEXT NOT NULL, PRIMARY KEY (run, seq))",
        "CREATE TABLE claims (run TEXT PRIMARY KEY, owner TEXT NOT NULL) WITHOUT ROWID",
        "CREATE TABLE replies (key TEXT PRIMARY KEY, body TEXT NOT NULL)",
        "CREATE TABLE memories (name TEXT NOT NULL, id TEXT NOT NULL, text TEXT NOT NULL,"
        " time REAL NOT NULL, reflection INTEGER NOT NULL, importance INTEGER,"
        " embedder TEXT NOT NULL, vector BLOB NOT NULL, PRIMARY KEY (name, id))",
        f"PRAGMA application_id = {APPLICATION_ID}",
    ),
    (
        "ALTER TABLE memories ADD COLUMN hearers TEXT NOT NULL DEFAULT ''",
        "CREATE INDEX memories_in_order ON memories (name)",
    ),
]
"""Entry N takes a file from version N to N + 1. Released entries never change."""


def connect(path: Path) -> sqlite3.Connection:
    """Open a store, creating or migrating it. A file that is not ours is never written to."""
    make_private_folder(path.parent)
    # SQLite gives its other files the mode of this one.
    make_private_file(path)
    database = sqlite3.connect(
        path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
    )
    try:
        behind = _version(database, path) < len(MIGRATIONS)
        close_to_others(path)
        _use_wal(database)
        # In WAL mode a commit then survives the death of the process without waiting for the disk.
        database.execute("PRAGMA synchronous = NORMAL")
        if behind:
            _migrate(database, path)
    except BaseException:
        database.close()
        raise
    return database


def is_read_only(path: Path) -> bool:
    return path.is_file() and not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK))


def connect_to_read(path: Path, cleanup: ExitStack) -> sqlite3.Connection:
    """Open a store that cannot be written to, and create nothing beside it."""
    if not log_of(path).exists():
        address = f"{path.as_uri()}?mode=ro&immutable=1"
    elif log_index_of(path).exists():
        address = f"{path.as_uri()}?mode=ro"
    else:
        # The log holds the latest events, and SQLite reads it only where it can build an index.
        copy = Path(cleanup.enter_context(tempfile.TemporaryDirectory()), path.name)
        shutil.copyfile(path, copy)
        shutil.copyfile(log_of(path), log_of(copy))
        address = f"{copy.as_uri()}?mode=ro"
    database = sqlite3.connect(
        address, uri=True, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
    )
    cleanup.enter_context(closing(database))
    _version(database, path)
    return database


def memories_in(database: sqlite3.Connection, path: Path) -> str:
    """What to read memories from, in a file that cannot be brought up to date."""
    if _version(database, path) == 1:
        return "(SELECT rowid AS rowid, *, '' AS hearers FROM memories)"
    return "memories"


def _version(database: sqlite3.Connection, path: Path) -> int:
    owner, version, tables = database.execute(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if owner != APPLICATION_ID and (owner or tables):
        raise StoreError(f"{path} is another program's database. Name a different file.")
    if version > len(MIGRATIONS):
        raise newer_layout(path, version, len(MIGRATIONS))
    return int(version)


def _use_wal(database: sqlite3.Connection) -> None:
    # SQLite does not wait for the lock that this switch needs, as it does for other locks.
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            database.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _migrate(database: sqlite3.Connection, path: Path) -> None:
    with database:
        database.execute("BEGIN IMMEDIATE")
        # Read again under the lock: another process may just have done the work.
        for statements in MIGRATIONS[_version(database, path) :]:
            for statement in statements:
                database.execute(statement)
        database.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
