"""The store that a command reads, and the files that it writes."""

import os
from pathlib import Path

from folkmoot.core.codec import valid_text
from folkmoot.core.errors import FolkmootError, InputError
from folkmoot.core.files import write_whole
from folkmoot.store import RunStore, default_path, open_store


def existing_store(given: str | None) -> RunStore | None:
    """None if nothing has been run yet. Looking never creates a store."""
    path = Path(os.path.expanduser(given)) if given else default_path()  # noqa: PTH111
    file = path / "runs.db" if path.is_dir() else path
    if file.is_file() and file.stat().st_size:
        return open_store(file)
    if given:
        raise InputError(f"there is no store at {given}. Give the file that `store=` named.")
    return None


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
