"""The store that a command reads, and the files that it writes."""

import os
from pathlib import Path

from folkmoot.core.codec import valid_text
from folkmoot.core.errors import FolkmootError, InputError
from folkmoot.core.files import write_whole
from folkmoot.store import RunStore, default_path, find_store
from folkmoot.store.urls import is_url, shown


def existing_store(given: str | None) -> RunStore | None:
    """None if nothing has been run yet. Looking never creates a store."""
    if (store := find_store(chosen_store(given))) or given is None:
        return store
    raise InputError(f"there is no store at {shown(given)}. Give the one that `store=` named.")


def chosen_store(given: str | None) -> str | Path:
    """What `--store` names, or else the default."""
    if given is None:
        return default_path()
    if not given.strip():
        # As from a variable that is not set. The default store would be the wrong one.
        raise InputError("--store is empty. Give a file or a postgresql:// URL, or leave it out.")
    return given


def store_file(given: str | None) -> Path:
    """The file that a command's output must not overwrite. It need not exist yet."""
    if is_url(where := chosen_store(given)):
        return default_path()
    path = Path(os.path.expanduser(where))  # noqa: PTH111
    return path / "runs.db" if path.is_dir() else path


def find_run(run: str, given: str | None) -> tuple[RunStore, str]:
    if (store := existing_store(given)) is None:
        raise InputError(
            f'there is no run "{run}": {default_path().parent} holds none yet. '
            "Start one with: folkmoot run debate"
        )
    return store, store.find(valid_text(run))


def save(file: Path, contents: str | bytes) -> None:
    try:
        write_whole(file, contents.encode() if isinstance(contents, str) else contents)
    except OSError as error:
        raise FolkmootError(
            f"{file} cannot be written, and is left as it was: {error.strerror}."
        ) from None


def create(file: Path, text: str) -> None:
    try:
        file.touch(exist_ok=False)
        try:
            write_whole(file, text.encode())
        except BaseException:
            file.unlink()
            raise
    except FileExistsError:
        raise InputError(f"{file} exists, and is left as it is. Name another file.") from None
    except OSError as error:
        raise InputError(f"{file} cannot be written: {error.strerror}.") from None
