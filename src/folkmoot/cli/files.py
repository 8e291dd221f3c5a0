"""The store that a command reads, and the files that it writes or removes."""

import os
import shutil
from pathlib import Path

from folkmoot.core.codec import valid_text
from folkmoot.core.errors import FolkmootError, InputError
from folkmoot.core.events import Setup, Start
from folkmoot.store import SqliteStore, default_path, open_store
from folkmoot.store.workspaces import delete_history, workspace_of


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


def delete_run(store: SqliteStore, run: str) -> Path | None:
    """Returns the workspace that went with it. A folder that the user chose always stays."""
    events = store.events(run)
    store.delete(run)
    if not events or not isinstance(start := events[0], Start):
        return None
    delete_history(run, store)
    folder = workspace_of(start, store=store, chosen=None)
    chosen = (
        Path(event.folder, os.path.expanduser(named)).resolve()  # noqa: PTH111
        for event in events
        if isinstance(event, Setup) and (named := event.scenario.get("workspace"))
    )
    if folder.is_symlink() or not folder.is_dir():
        return None
    if any(each.is_relative_to(folder.resolve()) for each in chosen):
        return None
    try:
        shutil.rmtree(folder)
    except OSError as error:
        raise FolkmootError(
            f"Run {run} is deleted, but not all of its files in {folder}: {error.strerror}."
        ) from None
    return folder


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


def create(file: Path, text: str) -> None:
    try:
        with file.open("x", encoding="utf-8") as created:
            created.write(text)
    except FileExistsError:
        raise InputError(f"{file} exists, and is left as it is. Name another file.") from None
    except OSError as error:
        raise InputError(f"{file} cannot be written: {error.strerror}.") from None
