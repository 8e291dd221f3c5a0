"""The folder in which a run's tools keep files."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from folkmoot.core.errors import StoreError
from folkmoot.core.events import Start
from folkmoot.core.files import make_private, make_private_folder
from folkmoot.core.store_files import workspaces_of
from folkmoot.store.file_history import FileHistory
from folkmoot.store.run_store import RunStore


@dataclass(frozen=True, slots=True)
class Workspaces:
    """Says where a conversation's runs keep their files, and those files' earlier versions."""

    store: RunStore | None
    chosen: Path | None

    def __call__(self, start: Start) -> Path:
        """The folder that the user chose belongs to the original run, and never to a fork."""
        if self.chosen and not start.parent:
            return self.chosen
        return _own_folder(start.run, self.store)

    def history(self, start: Start) -> FileHistory:
        own = _own_folder(start.run, self.store)
        return FileHistory(
            self(start),
            _history_of(own),
            users_own=self(start) != own,
            store=self.store.path if self.store else None,
        )


def delete_history(run: str, store: RunStore) -> None:
    """Remove the earlier versions of a run's files. They are there whatever its folder."""
    folder = _history_of(_own_folder(run, store))
    try:
        if folder.is_dir():
            shutil.rmtree(folder)
    except OSError as error:
        raise StoreError(f"Cannot delete the run's files in {folder}: {error.strerror}.") from None


def _history_of(own: Path) -> Path:
    return own.with_name(f"{own.name}.history")


def _own_folder(run: str, store: RunStore | None) -> Path:
    name = quote(run, safe="").replace(".", "%2E")
    if store:
        return workspaces_of(store.path) / name
    return Path(tempfile.gettempdir()) / f"folkmoot-{name}"


def copy_workspace(source: Path, target: Path) -> None:
    try:
        if source.is_dir():
            # The target lies inside the source when the store is kept in the workspace.
            skip = shutil.ignore_patterns(target.name)
            make_private_folder(target)
            shutil.copytree(source, target, symlinks=True, ignore=skip, dirs_exist_ok=True)
            make_private(target)
    except OSError as error:
        raise StoreError(f"Cannot copy the workspace {source}: {error}") from None
