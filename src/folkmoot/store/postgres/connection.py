"""A connection to PostgreSQL that comes back by itself when it is lost."""

import atexit
import math
import os
import secrets
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol, TypeVar

import psycopg
from psycopg import errors

from folkmoot.core.errors import StoreError
from folkmoot.store.postgres.session import (
    SCHEMA,
    STATEMENT_SECONDS,
    PostgresSession,
    ServerAddress,
)

OUTAGE_SECONDS = 30.0
"""How long work waits for a server that has gone. Then it fails at once, until that is back."""
ANSWER_SECONDS = STATEMENT_SECONDS + 5.0
"""The server itself ends a statement sooner, so this much silence is a dead connection."""
_PAUSE = 0.1
_T = TypeVar("_T")


class ServerUnreachableError(StoreError):
    """The server has gone. What was last sent to it may or may not have been committed."""


class SessionUser(Protocol):
    def on_connect(self, session: PostgresSession) -> None:
        """Called before any other work on a new session."""

    def on_fork(self) -> None:
        """Called in a child process, which has none of its parent's claims."""

    def needs_session(self) -> bool:
        """Whether to reconnect without waiting for more work."""


class PostgresConnection:
    """Threads take turns on its one session. Each new session takes the same lock, `token`."""

    def __init__(self, address: ServerAddress, user: SessionUser) -> None:
        # Weakly, so that a store that is let go ends its session at once.
        self._address, self._user = address, weakref.ref(user)
        self._start_afresh()
        _connections.add(self)

    def _start_afresh(self) -> None:
        self.token = secrets.randbits(63)
        self.lock = threading.RLock()
        self.connected_at = self._failed_at = self._next_try = self._give_up_at = -math.inf
        self._answer_by = math.inf
        self._session: PostgresSession | None = None
        self._cause = ""
        self._watcher: threading.Thread | None = None
        self._mender: threading.Thread | None = None

    def run(self, work: Callable[[PostgresSession], _T], *, wait: bool = True) -> _T:
        """Do `work`, and again if the connection is lost. It must be safe to do twice."""
        with self.lock:
            while True:
                if (began := time.monotonic()) >= self._next_try:
                    had_session = self._session is not None
                    try:
                        return self._attempt(work)
                    except psycopg.Error as error:
                        self._note_loss(error, began, had_session=had_session)
                if not wait or time.monotonic() >= self._give_up_at:
                    raise ServerUnreachableError(
                        f"Cannot reach the store {self._address.name}: {self._cause}. "
                        f"{_advice(self._cause)}"
                    )
                time.sleep(_PAUSE)

    def drop(self) -> None:
        with self.lock:
            session, self._session = self._session, None
            if session:
                session.close()

    def _attempt(self, work: Callable[[PostgresSession], _T]) -> _T:
        try:
            session = self._session or self._connect()
            self._answer_by = time.monotonic() + ANSWER_SECONDS
            result = work(session)
        except psycopg.Error as error:
            if self._session is None or self._session.is_closed:
                raise
            if isinstance(error, errors.ReadOnlySqlTransaction):
                # After a failover, the same name may lead to the new primary.
                self.drop()
            raise self._refusal(error) from None
        except UnicodeEncodeError:
            raise StoreError("The store takes only valid Unicode. Mend the id or text.") from None
        finally:
            self._answer_by = math.inf
        self._failed_at = -math.inf
        return result

    def _connect(self) -> PostgresSession:
        session = self._session = PostgresSession(self._address)
        try:
            self._answer_by = time.monotonic() + ANSWER_SECONDS
            if self._watcher is None:
                self._watcher = _start(_watch, weakref.ref(self))
            session.begin(self.token)
            if user := self._user():
                user.on_connect(session)
        except BaseException as error:
            refused = isinstance(error, psycopg.Error) and not session.is_closed
            self.drop()
            if refused and isinstance(error, psycopg.Error):
                raise self._refusal(error) from None
            raise
        self.connected_at = time.monotonic()
        return session

    def _note_loss(self, error: psycopg.Error, began: float, *, had_session: bool) -> None:
        self.drop()
        now, self._cause = time.monotonic(), _first_line(error)
        if began - self._failed_at > OUTAGE_SECONDS:
            self._give_up_at = now + OUTAGE_SECONDS
        self._failed_at = now
        # Hundreds of runs must not each wait out a timeout of their own.
        self._next_try = now if had_session or now - began < _PAUSE else now + min(now - began, 5)

    def _refusal(self, error: psycopg.Error) -> StoreError:
        advice = "See the server's log, and try again once that is mended."
        if isinstance(error, errors.InsufficientPrivilege):
            advice = f"Give the user CREATE on the database, or make it own the schema {SCHEMA}."
        elif isinstance(error, errors.DuplicateTable):
            advice = f"The schema {SCHEMA} holds another program's tables. Name another database."
        elif isinstance(error, errors.ReadOnlySqlTransaction):
            advice = "Connect to the primary server, as a user who may write."
        return StoreError(
            f"Cannot use the store {self._address.name}: {_first_line(error)}. {advice}"
        )

    def _look(self) -> None:
        session = self._session
        if session and time.monotonic() > self._answer_by:
            session.cut()
        mending = self._mender is not None and self._mender.is_alive()
        user = self._user()
        if not mending and user and user.needs_session() and self.lock.acquire(blocking=False):
            try:
                lost = self._session is None or not self._session.is_quiet()
            finally:
                self.lock.release()
            if lost:
                # On a thread of its own, since this one must be free to cut it short.
                self._mender = _start(self._mend)

    def _mend(self) -> None:
        try:
            self.run(lambda session: session.query("SELECT 1"), wait=False)
        except StoreError:
            time.sleep(2 * _PAUSE)

    def _after_fork(self) -> None:
        if self._session:
            self._session.disown()
        self._start_afresh()
        if user := self._user():
            user.on_fork()


def _watch(reference: "weakref.ref[PostgresConnection]") -> None:
    while connection := reference():
        connection._look()
        del connection
        time.sleep(_PAUSE)


def _start(function: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=function, args=arguments, name="folkmoot-store", daemon=True)
    # No thread can start while the interpreter exits.
    with suppress(RuntimeError):
        thread.start()
    return thread


def _first_line(error: psycopg.Error) -> str:
    """The later ones may quote a row."""
    return " ".join(str(error).partition("\n")[0].split()).rstrip(".")


def _advice(cause: str) -> str:
    if "password" in cause:
        return "Give the right password in the URL, in PGPASSWORD or in ~/.pgpass."
    if "database" in cause and "does not exist" in cause:
        return "Create the database first, as with `createdb`."
    return "Check the URL, and that the server is running and lets this user in. Then try again."


def _after_fork() -> None:
    for connection in list(_connections):
        connection._after_fork()


def _close_all() -> None:
    for connection in list(_connections):
        if connection.lock.acquire(blocking=False):
            connection.drop()
            connection.lock.release()


_connections: "weakref.WeakSet[PostgresConnection]" = weakref.WeakSet()
atexit.register(_close_all)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
