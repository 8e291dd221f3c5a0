"""The tables in PostgreSQL, and the steps that bring older ones up to date."""

import secrets

from folkmoot.core.errors import StoreError
from folkmoot.store.layout import APPLICATION_ID
from folkmoot.store.postgres.session import SCHEMA, PostgresSession
from folkmoot.store.run_store import newer_layout

MIGRATIONS: list[tuple[str, ...]] = [
    (
        "CREATE TABLE folkmoot_store (id text NOT NULL, version integer NOT NULL)",
        "CREATE SEQUENCE touches",
        # Ids are compared byte by byte, as in SQLite, so that a range of them is a prefix.
        'CREATE TABLE runs (run text COLLATE "C" PRIMARY KEY, length integer NOT NULL DEFAULT 0,'
        " touched bigint NOT NULL DEFAULT 0, owner bigint)",
        'CREATE TABLE events (run text COLLATE "C", seq integer, type text COLLATE "C" NOT NULL,'
        " body text NOT NULL, PRIMARY KEY (run, seq))",
        'CREATE TABLE replies (key text COLLATE "C" PRIMARY KEY, body text NOT NULL,'
        ' run text COLLATE "C")',
        'CREATE TABLE memories (name text COLLATE "C", id text COLLATE "C", text text NOT NULL,'
        " time double precision NOT NULL, reflection boolean NOT NULL, importance integer,"
        " embedder text NOT NULL, vector bytea NOT NULL,"
        " rowid bigint GENERATED ALWAYS AS IDENTITY, PRIMARY KEY (name, id))",
        # PostgreSQL reads no field of JSON that has a NUL in it, so that is escaped as in any text.
        r"""CREATE FUNCTION field(body text, name text) RETURNS text LANGUAGE sql IMMUTABLE AS
        $$ SELECT replace(replace(replace(body, '\\', '\u005c'), '\u0001', '\u0001\u0002'),
            '\u0000', '\u0001\u0003')::json ->> name $$""",
        "CREATE INDEX events_by_type ON events (run, type, seq)",
        "CREATE INDEX forks ON events (field(body, 'parent')) WHERE seq = 1",
        "CREATE INDEX replies_by_run ON replies (run)",
        "CREATE INDEX memories_by_id ON memories (id)",
        "CREATE INDEX memories_in_order ON memories (name, rowid)",
    ),
    ("ALTER TABLE memories ADD COLUMN hearers text NOT NULL DEFAULT ''",),
]
"""Entry N takes a database from version N to N + 1. Released entries never change."""

_EXISTS = """
    SELECT FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE nspname = ?1 AND relname = 'folkmoot_store'
"""


def prepare(session: PostgresSession, name: str, *, create: bool) -> str | None:
    """Create or migrate the tables. Returns the store's id, or None if there is to be none."""
    identity, version = _read(session, name)
    if version == len(MIGRATIONS) or not (version or create):
        return identity
    ((encoding,),) = session.query("SELECT current_setting('server_encoding')")
    if encoding not in ("UTF8", "SQL_ASCII"):
        raise StoreError(
            f"The database {name} has the encoding {encoding}, which cannot hold every text. "
            "Name one that was created with ENCODING 'UTF8'."
        )
    with session.transaction():
        session.query("SELECT pg_advisory_xact_lock(?1::integer, 0)", APPLICATION_ID)
        # Read again under the lock: another process may just have done the work.
        identity, version = _read(session, name)
        # IF NOT EXISTS would need a right that the owner of a ready schema may lack.
        if not session.change("SELECT FROM pg_namespace WHERE nspname = ?1", SCHEMA):
            session.change(f"CREATE SCHEMA {SCHEMA}")
        for statements in MIGRATIONS[version:]:
            for statement in statements:
                session.change(statement)
        identity = identity or secrets.token_hex(6)
        session.change("DELETE FROM folkmoot_store")
        session.change("INSERT INTO folkmoot_store VALUES (?1, ?2)", identity, len(MIGRATIONS))
    return identity


def _read(session: PostgresSession, name: str) -> tuple[str | None, int]:
    if not session.change(_EXISTS, SCHEMA):
        return None, 0
    rows = session.query(f"SELECT id, version FROM {SCHEMA}.folkmoot_store")
    # The id names a folder.
    if len(rows) != 1 or not rows[0][0].isalnum():
        raise damaged(name, "its table folkmoot_store has been changed")
    identity, version = rows[0]
    if version > len(MIGRATIONS):
        raise newer_layout(name, version, len(MIGRATIONS))
    return identity, version


def damaged(name: str, how: str) -> StoreError:
    return StoreError(
        f"The store {name} is damaged ({how}). It was left untouched. Restore the schema {SCHEMA} "
        "from a backup, or name another database."
    )
