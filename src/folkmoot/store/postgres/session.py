"""One session with a PostgreSQL server, and the lock by which others know that it is alive."""

import os
import re
import socket
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from folkmoot.core.errors import StoreError
from folkmoot.store.urls import SECRET_PARAMETER, malformed, without_password

SCHEMA = "folkmoot"
STATEMENT_SECONDS = 60

_CLIENT_DEFAULTS = {
    "application_name": "folkmoot",
    "connect_timeout": "10",
    "keepalives_idle": "5",
    "keepalives_interval": "3",
    "keepalives_count": "3",
    "tcp_user_timeout": "15000",
}
_SERVER_SETTINGS = {
    "search_path": SCHEMA,
    "default_transaction_isolation": "read committed",
    "standard_conforming_strings": "on",
    "extra_float_digits": "3",
    "statement_timeout": f"{STATEMENT_SECONDS}s",
    "lock_timeout": "30s",
    "idle_session_timeout": "0",
    "idle_in_transaction_session_timeout": "25s",
    # Longer than the client's, so that a client that is alive is back before its claims end.
    "tcp_keepalives_idle": "10",
    "tcp_keepalives_interval": "5",
    "tcp_keepalives_count": "3",
    "tcp_user_timeout": "25000",
}
_CONFIGURE = """
    SELECT set_config(name, wanted, false) FROM unnest(?1::text[], ?2::text[]) AS s (name, wanted)
    WHERE current_setting(name, true) IS NOT NULL
"""
_END_EARLIER_SESSION = """
    SELECT pg_terminate_backend(pid) FROM pg_locks
    WHERE locktype = 'advisory' AND mode = 'ExclusiveLock' AND objsubid = 1
    AND (classid::bigint << 32 | objid::bigint) = ?1 AND pid <> pg_backend_pid()
"""
_POOL_PROBES = 5


class ServerAddress:
    """A checked URL. Only `name` is ever shown."""

    def __init__(self, url: str) -> None:
        self.name = without_password(url)
        try:
            given = {key: str(value) for key, value in conninfo_to_dict(url).items()}
        except (psycopg.Error, ValueError):
            # libpq's message quotes the URL.
            raise malformed() from None
        shown = " ".join(text for key, text in given.items() if not SECRET_PARAMETER.search(key))
        if (
            not url.isprintable()
            or not re.fullmatch(r"[\d,]*", given.get("port", ""))
            or ":" in given.get("user", "")
            or re.search(r"(?i)(passw\w*|pwd)\s*=", shown)
        ):
            raise malformed()
        self._parameters: dict[str, Any] = _CLIENT_DEFAULTS | given | {"client_encoding": "UTF8"}

    def connect(self) -> psycopg.Connection[Any]:
        return psycopg.connect(
            autocommit=True, cursor_factory=psycopg.RawCursor, **self._parameters
        )


class PostgresSession:
    """Its methods raise psycopg's errors."""

    def __init__(self, address: ServerAddress) -> None:
        self._address, self._database = address, address.connect()
        self._socket = socket.fromfd(self._database.fileno(), socket.AF_INET, socket.SOCK_STREAM)
        self._socket.setblocking(False)
        self.close = weakref.finalize(self, _close, self._database, self._socket)
        self.close.atexit = False

    def begin(self, token: int) -> None:
        """Take the lock `token`, which the server frees however the session ends."""
        self._refuse_shared_session()
        self.query(_CONFIGURE, [*_SERVER_SETTINGS], [*_SERVER_SETTINGS.values()])
        # The server may not know yet that it was lost. Once it has ended, so has its last commit.
        self.query(_END_EARLIER_SESSION, token)
        self.query("SELECT pg_advisory_lock(?1::bigint)", token)

    def query(self, statement: str, *values: object) -> list[Any]:
        """The rows, if any. Placeholders are `?1`, `?2` and so on."""
        cursor = self._execute(statement, values)
        return [tuple(map(_unescaped, row)) for row in cursor] if cursor.description else []

    def change(self, statement: str, *values: object) -> int:
        """How many rows it changed."""
        return self._execute(statement, values).rowcount

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._database.transaction():
            yield

    @property
    def is_closed(self) -> bool:
        return self._database.closed

    def is_quiet(self) -> bool:
        """An idle session hears nothing, until the server or the system says that it is over."""
        try:
            self._socket.recv(1, socket.MSG_PEEK)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    def cut(self) -> None:
        """From another thread, make a statement that gets no answer fail."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def disown(self) -> None:
        """After a fork: neither end the parent's session, nor keep it alive once it has died."""
        with suppress(psycopg.Error), open(os.devnull, "rb") as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), self._database.fileno(), inheritable=False)
        self.close()

    def _execute(self, statement: str, values: tuple[object, ...]) -> psycopg.Cursor[Any]:
        return self._database.execute(statement.replace("?", "$"), [*map(escaped, values)])

    def _refuse_shared_session(self) -> None:
        """A pooler that lends one session to many clients would give them each other's claims."""
        ours = _backend_of(self._database)
        if ours == self._database.info.backend_pid:
            return
        with self._address.connect() as other:
            for _ in range(_POOL_PROBES):
                if _backend_of(other) == ours or _backend_of(self._database) != ours:
                    raise StoreError(
                        f"{self._address.name} is a pooler that shares sessions among clients, as "
                        "PgBouncer does in transaction mode. A run's claim needs a session of its "
                        "own. Connect to the server itself, or use session mode."
                    )


def escaped(value: object) -> object:
    """PostgreSQL's text cannot hold NUL. JSON has neither character, and so is stored as it is."""
    if isinstance(value, list):
        return list(map(escaped, value))
    if isinstance(value, str):
        return value.replace("\1", "\1\2").replace("\0", "\1\3")
    return value


def _unescaped(value: object) -> object:
    if isinstance(value, str) and "\1" in value:
        return value.replace("\1\3", "\0").replace("\1\2", "\1")
    return value


def _backend_of(database: psycopg.Connection[Any]) -> int:
    return int(database.execute("SELECT pg_backend_pid()", prepare=False).fetchall()[0][0])


def _close(database: psycopg.Connection[Any], copy: socket.socket) -> None:
    database.close()
    copy.close()
