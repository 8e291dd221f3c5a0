"""Tells whether the process that claimed a run is still alive.

Each writer holds one locked file beside the store. The system frees that lock however the process
dies, so a killed run can be resumed at once, with no lease to wait out.
"""

import os
import secrets
import stat
import sys
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout


class Presence:
    def __init__(self, store: Path) -> None:
        self.token = secrets.token_hex(8)
        self._process = os.getpid()
        self._file = _lock_file(store, self.token)
        self._lock = FileLock(
            self._file, mode=stat.S_IMODE(store.stat().st_mode), thread_local=False
        )
        self._lock.acquire(timeout=0)

    def leave(self) -> None:
        if self._process == os.getpid():
            self._lock.release()
            _remove(self._file)


def is_present(store: Path, token: str) -> bool:
    if not token.isalnum() or not (file := _lock_file(store, token)).exists():
        return False
    try:
        with FileLock(file, timeout=0):
            pass
    except Timeout:
        return True
    except OSError:
        return _is_locked(file)
    _remove(file)
    return False


def _is_locked(file: Path) -> bool:
    """The same test for a file that cannot be written to, as FileLock needs."""
    if sys.platform == "win32":
        return False
    import fcntl

    try:
        with file.open("rb") as stream:
            fcntl.flock(stream, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return not isinstance(error, FileNotFoundError)
    return False


def _lock_file(store: Path, token: str) -> Path:
    return store.with_name(f"{store.name}-writer-{token}")


def _remove(file: Path) -> None:
    with suppress(OSError):
        file.unlink()
