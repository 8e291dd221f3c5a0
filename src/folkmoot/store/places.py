"""The files and folders that a store keeps beside itself, and who may read them."""

import stat
from pathlib import Path

from folkmoot.core.files import make_private

_SQLITES_MODE = 0o644


def log_of(store: Path) -> Path:
    """The write-ahead log, which holds the latest commits."""
    return store.with_name(f"{store.name}-wal")


def log_index_of(store: Path) -> Path:
    return store.with_name(f"{store.name}-shm")


def files_of(store: Path) -> list[Path]:
    """All that make up the database, whether or not they exist just now."""
    return [store, log_of(store), log_index_of(store)]


def web_folder_of(store: Path) -> Path:
    """Where the server keeps uploads and players' links."""
    return store.with_name(f"{store.name}-web")


def close_to_others(store: Path) -> None:
    """Make private a store that has SQLite's default mode. Any other mode was someone's choice."""
    if stat.S_IMODE(store.stat().st_mode) == _SQLITES_MODE:
        workspaces = store.with_name(f"{store.stem}-files")
        for path in (workspaces, web_folder_of(store), *reversed(files_of(store))):
            make_private(path)
