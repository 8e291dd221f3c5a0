"""Adds events to runs in one statement, which is safe to send twice and needs each run's claim."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from folkmoot.core.codec import encode
from folkmoot.store.postgres.session import PostgresSession, escaped
from folkmoot.store.run_store import moved_on

UNOWNED = "(owner IS NULL OR pg_try_advisory_xact_lock_shared(owner))"
"""True of a run unless another session, which is alive, has claimed it."""

_APPEND = f"""
    WITH batch AS (
        SELECT (value ->> 0) COLLATE "C" AS run, (value ->> 1)::integer AS seq,
            value ->> 2 AS type, value ->> 3 AS body, ordinality AS place
        FROM jsonb_array_elements(?1::jsonb) WITH ORDINALITY
    ), spans AS (
        SELECT run, min(seq) AS first, max(seq) AS last, max(place) AS place FROM batch GROUP BY run
    ), allowed AS MATERIALIZED (
        SELECT run, last, place FROM runs JOIN spans USING (run)
        WHERE run = ANY (?2::text[]) AND length = first - 1
        AND CASE WHEN run = ANY (?3::text[]) THEN owner = ?4 ELSE {UNOWNED} END
        ORDER BY run FOR UPDATE OF runs
    ), stamped AS (
        SELECT run, last, nextval('touches') AS touch FROM allowed
        WHERE (SELECT count(*) FROM allowed) = cardinality(?2::text[]) ORDER BY place
    ), moved AS (
        UPDATE runs SET length = last, touched = touch FROM stamped
        WHERE runs.run = stamped.run AND runs.run = ANY (?2::text[]) RETURNING 1
    )
    INSERT INTO events SELECT run, seq, type, body FROM batch WHERE EXISTS (SELECT FROM moved)
"""
"""A claim changes hands in the row that this locks, so no event can follow a takeover."""
_CREATE = "INSERT INTO runs (run) SELECT unnest(?1::text[]) ON CONFLICT DO NOTHING"
_STORED = """
    SELECT run, seq, type, body FROM events
    JOIN unnest(?1::text[], ?2::integer[]) AS asked (run, seq) USING (run, seq)
"""
_TAKEN = "SELECT run, length, owner FROM runs WHERE run = ANY (?1::text[])"


class EventRow(NamedTuple):
    run: str
    seq: int
    type: str
    body: str


def append_rows(
    session: PostgresSession, rows: Sequence[EventRow], claimed: Collection[str], token: int
) -> None:
    """All of them or none. A run that is not `claimed`, such as a new fork, must have no owner."""
    while rows:
        runs = list(dict.fromkeys(row.run for row in rows))
        if new := sorted({row.run for row in rows if row.seq == 1 and row.run not in claimed}):
            session.change(_CREATE, new)
        batch = encode([(escaped(row.run), *row[1:]) for row in rows])
        if session.change(_APPEND, batch, runs, [run for run in runs if run in claimed], token):
            return
        # An earlier try may have been committed, and only its acknowledgement lost.
        stored = set(session.query(_STORED, [r.run for r in rows], [r.seq for r in rows]))
        if stored.isdisjoint(rows):
            raise moved_on(_refused(session, rows, token))
        rows = [row for row in rows if row not in stored]


def _refused(session: PostgresSession, rows: Sequence[EventRow], token: int) -> str:
    """The run to name in the error."""
    expected = {row.run: (row.run, row.seq - 1, token) for row in reversed(rows)}
    found = set(session.query(_TAKEN, [*expected]))
    return next((run for run, state in expected.items() if state not in found), rows[0].run)
