"""Finds the store that a path or a URL names."""

import os
import threading
import weakref
from pathlib import Path
from typing import TypeAlias

from folkmoot.store.run_store import RunStore
from folkmoot.store.sqlite import SqliteStore

StoreLike: TypeAlias = str | os.PathLike[str] | RunStore
"""A SQLite file or its folder, a `postgresql://` URL, or a store that is open."""

_files: "weakref.WeakValueDictionary[tuple[int, str], RunStore]" = weakref.WeakValueDictionary()
_opening = threading.Lock()


def default_path() -> Path:
    """Where the command line keeps its runs."""
    from platformdirs import user_data_path

    home = os.environ.get("FOLKMOOT_HOME")
    return (Path(home).expanduser() if home else user_data_path("folkmoot", False)) / "runs.db"


def open_store(where: StoreLike) -> RunStore:
    """The process's one connection to a store, which is created if it is missing."""
    if isinstance(where, RunStore):
        return where
    file = Path(where).expanduser().absolute()
    with _opening:
        key = os.getpid(), str(file)
        store = _files.get(key)
        if store is None or not store.is_current():
            store = _files[key] = SqliteStore(file)
        return store
