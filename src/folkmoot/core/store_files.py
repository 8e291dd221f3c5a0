"""The files and folders that a store keeps beside itself, and who may read them."""

import os
import stat
from functools import lru_cache
from pathlib import Path

from folkmoot.core.files import make_private

BACKUPS = ".folkmoot-backups"
"""The folder in a workspace for the user's files that a seat has written over."""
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


def workspaces_of(store: Path) -> Path:
    """The folder that holds each run's own workspace."""
    return store.with_name(f"{store.stem}-files")


def is_part_of(path: str, store: Path) -> bool:
    """Whether this is one of a store's own files or folders, or lies in one."""
    return f"{path}{os.sep}".startswith(_prefixes(store))


@lru_cache
def _prefixes(store: Path) -> tuple[str, ...]:
    return f"{store}{os.sep}", f"{store}-", f"{workspaces_of(store)}{os.sep}"


def close_to_others(store: Path) -> None:
    """Make private a store that has SQLite's default mode. Any other mode was someone's choice."""
    if stat.S_IMODE(store.stat().st_mode) == _SQLITES_MODE:
        for path in (workspaces_of(store), web_folder_of(store), *reversed(files_of(store))):
            make_private(path)
