"""Tells whether the process that claimed a run is still alive.

Each writer holds one locked file beside the store. The system frees that lock however the process
dies, so a killed run can be resumed at once, with no lease to wait out.
"""

import os
import secrets
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout


class Presence:
    def __init__(self, store: Path) -> None:
        self.token = secrets.token_hex(8)
        self._process = os.getpid()
        self._file = _lock_file(store, self.token)
        self._lock = FileLock(self._file, thread_local=False)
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
    _remove(file)
    return False


def _lock_file(store: Path, token: str) -> Path:
    return store.with_name(f"{store.name}-writer-{token}")


def _remove(file: Path) -> None:
    with suppress(OSError):
        file.unlink()
