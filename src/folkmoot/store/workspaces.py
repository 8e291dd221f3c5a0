"""The folder in which a run's tools keep files."""

import shutil
import tempfile
from pathlib import Path
from urllib.parse import quote

from folkmoot.core.errors import StoreError
from folkmoot.core.events import Start
from folkmoot.core.files import make_private, make_private_folder
from folkmoot.store.sqlite import SqliteStore


def workspace_of(start: Start, *, store: SqliteStore | None, chosen: Path | None) -> Path:
    """The folder that the user chose belongs to the original run, and never to a fork."""
    if chosen and not start.parent:
        return chosen
    name = quote(start.run, safe="").replace(".", "%2E")
    if store:
        return store.path.with_name(f"{store.path.stem}-files") / name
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
        raise StoreError(f"Cannot copy the workspace {source} for the fork: {error}") from None
