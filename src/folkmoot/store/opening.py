"""Finds the store that a path or a URL names."""

import os
import threading
import weakref
from pathlib import Path
from typing import TypeAlias

from folkmoot.core.errors import InputError
from folkmoot.store.run_store import RunStore
from folkmoot.store.sqlite import SqliteStore
from folkmoot.store.urls import is_url

StoreLike: TypeAlias = str | os.PathLike[str] | RunStore
"""A SQLite file or its folder, a `postgresql://` URL, or a store that is open."""

_files: "weakref.WeakValueDictionary[tuple[int, str], SqliteStore]" = weakref.WeakValueDictionary()
_servers: dict[tuple[str, Path], RunStore] = {}
"""These stay open, or an application would connect anew for each request."""
_opening, _connecting = threading.Lock(), threading.Lock()


def default_path() -> Path:
    """Where the command line keeps its runs."""
    from platformdirs import user_data_path

    home = os.environ.get("FOLKMOOT_HOME")
    return (Path(home).expanduser() if home else user_data_path("folkmoot", False)) / "runs.db"


def open_store(where: StoreLike) -> RunStore:
    """The process's one connection to a store, which is created if it is missing."""
    if isinstance(where, RunStore):
        return where
    if is_url(where):
        store = _open_server(os.fspath(where), create=True)
        assert store
        return store
    file = Path(where).expanduser().absolute()
    with _opening:
        key = os.getpid(), str(file)
        kept = _files.get(key)
        if kept is None or not kept.is_current():
            kept = _files[key] = SqliteStore(file)
        return kept


def find_store(where: StoreLike) -> RunStore | None:
    """As `open_store`, but None if there is no store yet. Looking never creates one."""
    if isinstance(where, RunStore):
        return where
    if is_url(where):
        return _open_server(os.fspath(where), create=False)
    path = Path(os.path.expanduser(where))  # noqa: PTH111
    file = path / "runs.db" if path.is_dir() else path
    return open_store(file) if file.is_file() and file.stat().st_size else None


def _open_server(url: str, *, create: bool) -> RunStore | None:
    home = default_path().parent.resolve()
    if store := _servers.get((url, home)):
        return store
    try:
        from folkmoot.store.postgres.session import ServerAddress
        from folkmoot.store.postgres.store import NoTablesError, PostgresStore
    except ImportError:
        raise InputError(
            'a store in PostgreSQL needs psycopg. Install it: pip install "folkmoot[postgres]"'
        ) from None
    # A worker's first hundred requests may come at once, and must not each connect.
    with _connecting:
        try:
            if (url, home) not in _servers:
                _servers[url, home] = PostgresStore(ServerAddress(url), home, create=create)
        except NoTablesError:
            return None
    return _servers[url, home]


def _renew_locks() -> None:
    """A thread that held one at a fork is not there to release it."""
    global _opening, _connecting
    _opening, _connecting = threading.Lock(), threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_locks)
