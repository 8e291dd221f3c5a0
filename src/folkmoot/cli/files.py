"""The store that a command reads, and the file that it writes."""

import os
from pathlib import Path

from folkmoot.core.codec import valid_text
from folkmoot.core.errors import FolkmootError, InputError
from folkmoot.store import SqliteStore, default_path, open_store


def existing_store(given: Path | None) -> SqliteStore | None:
    """None if nothing has been run yet. Looking never creates a store."""
    path = Path(os.path.expanduser(given)) if given else default_path()  # noqa: PTH111
    file = path / "runs.db" if path.is_dir() else path
    if file.is_file() and file.stat().st_size:
        return open_store(file)
    if given:
        raise InputError(f"there is no store at {given}. Give the file that `store=` named.")
    return None


def find_run(run: str, given: Path | None) -> tuple[SqliteStore, str]:
    if (store := existing_store(given)) is None:
        raise InputError(
            f'there is no run "{run}": {default_path().parent} holds none yet. '
            "Start one with: folkmoot run debate"
        )
    return store, store.find(valid_text(run))


def require_writable(file: Path | None, store: Path) -> None:
    """Checked beforehand, so that a typing mistake does not cost a run."""
    if file is None:
        return
    if file.is_dir() or not file.parent.is_dir():
        why = "it is a folder" if file.is_dir() else f"there is no folder {file.parent}"
        raise InputError(f"--out cannot write {file}: {why}.")
    if file.resolve() == store.resolve():
        raise InputError(f"--out would overwrite the store, {file}. Name another file.")
    if not os.access(file if file.exists() else file.parent, os.W_OK):
        raise InputError(f"--out cannot write {file}: you lack the permission.")


def save(file: Path, text: str) -> None:
    try:
        file.write_bytes(text.encode())
    except OSError as error:
        raise FolkmootError(f"{file} cannot be written: {error.strerror}.") from None
