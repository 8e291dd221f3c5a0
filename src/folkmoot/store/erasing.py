"""Removes a run's rows from every table, and then its words from the store's files."""

import sqlite3

_OWN_REPLIES = """
    DELETE FROM replies WHERE CASE WHEN json_valid(body) THEN coalesce(
        json_extract(body, '$.run') = ?1,
        json_extract(body, '$.model', '$.text', '$.reasoning') IN (
            SELECT json_extract(body, '$.model', '$.text', '$.reasoning') FROM events
            WHERE run = ?1 AND type = 'call'))
    END
"""
"""A reply that does not name its run is known by its words."""

OWN_REQUESTS = """
    DELETE FROM replies WHERE key > 'request/' || ?1 || '/' AND key < 'request/' || ?1 || '0'
    AND substr(key, length('request/' || ?1 || '/') + 1) NOT LIKE '%/%'
"""
"""A key is `request/RUN/DIGEST`. One with a further slash belongs to a run such as `RUN/b`."""

OWN_MEMORIES = """
    DELETE FROM memories WHERE id > ?1 || '/' AND id < ?1 || '0' AND NOT EXISTS (
        SELECT 1 FROM events WHERE run > ?1 || '/' AND run < ?1 || '0' AND seq = 1
        AND id > run || '/' AND id < run || '0')
"""
"""A memory's id is its run's, a slash and more. The run `a` must leave those of the run `a/b`."""


def delete_rows(database: sqlite3.Connection, run: str) -> int:
    """Returns how many long-term memories went. Call it inside a transaction."""
    database.execute("PRAGMA secure_delete = ON")
    database.execute(_OWN_REPLIES, (run,))
    database.execute(OWN_REQUESTS, (run,))
    memories = database.execute(OWN_MEMORIES, (run,)).rowcount
    database.execute("DELETE FROM events WHERE run = ?", (run,))
    database.execute("DELETE FROM claims WHERE run = ?", (run,))
    return memories


def scrub(database: sqlite3.Connection) -> None:
    """Rewrite the file and empty its log: both keep old copies of rows that were moved."""
    try:
        database.execute("VACUUM")
    finally:
        busy, _, _ = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if busy:
        raise sqlite3.OperationalError("another program is reading it")
