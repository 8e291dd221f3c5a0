"""Finds a stored run's scenario folder after it, or the store, has been moved."""

import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from folkmoot.core.errors import HOW_TO_ACCEPT, FilesChangedError, InputError
from folkmoot.core.events import Setup
from folkmoot.core.named_files import Named, named_in
from folkmoot.core.store_files import web_folder_of
from folkmoot.scenario.fingerprints import fingerprints
from folkmoot.scenario.inputs import seat_names
from folkmoot.scenario.reading import read
from folkmoot.scenario.sources import BUNDLED, folder_now
from folkmoot.tools.documents.listing import find_place

_WORDS = ("topic", "role", "vars")


def relocated(setup: Setup, recorded: Setup | None, store: Path, given: Path | None) -> Setup:
    """`setup` with its paths as they are now. `recorded` is the one that has the fingerprints.

    A folder that is gone stays on the record unless it is plain where it has gone to.
    """
    setup = uploads_beside(setup, store)
    old = folder_now(setup.folder)
    if given:
        if not given.is_dir():
            raise InputError(f"there is no folder {given}. Name the one that holds the scenario.")
        return moved(setup, old, given.resolve())
    needed = [n for n in named_in(setup.scenario) if n.depends_on(old) and n.kind != "script"]
    files = [each for each in needed if each.kind in ("code", "documents", "images")]
    present = old.is_dir() and (not files or any(_exists(each, old) for each in files))
    if old == BUNDLED or not needed or present:
        return setup
    # The store may have been in the folder, or beside it, and moved with it.
    near = [Path.cwd(), *store.resolve().parents[:2]]
    for folder in (each for start in near for each in (start, start / old.name)):
        there = moved(setup, old, folder)
        if _is_the_same(there, recorded and moved(recorded, old, folder), store):
            return there
    return setup


def require_files(run: str, data: Mapping[str, Any], folder: Path) -> None:
    """Raise InputError if something that the scenario names is gone."""
    elsewhere = f"name the new place: folkmoot resume {run} --folder PATH (`folder=` in Python)"
    for each in named_in(data):
        if each.kind != "script" and each.depends_on(folder) and not folder.is_dir():
            raise FilesChangedError(
                f"Run {run} needs its scenario's folder, {folder}, which is gone. Put it back, or "
                f"{elsewhere}."
            )
        if each.kind in ("documents", "images") and not _exists(each, folder):
            raise FilesChangedError(
                f"Run {run} was made with other files: {each.written} (removed). Put it back, or "
                f"add {HOW_TO_ACCEPT} to go on without it. If {folder} has moved, {elsewhere}."
            )


def without_missing(setup: Setup) -> Setup:
    """Leaves out the documents and pictures that are gone from a folder that is still there."""
    folder = folder_now(setup.folder)
    named = (each for each in named_in(setup.scenario) if each.kind in ("documents", "images"))
    gone = {each.written for each in named if folder.is_dir() and not _exists(each, folder)}

    def left(entry: Any) -> Any:
        if isinstance(entry, list):
            return list(filter(None, map(left, entry)))
        if isinstance(entry, Mapping):
            paths = left(entry.get("paths")) or []
            return (
                {**entry, "paths": paths}
                if paths or entry.get("retriever") or entry.get("texts")
                else None
            )
        return None if entry in gone else entry

    def kept(keys: Mapping[str, Any]) -> dict[str, Any]:
        own = {key: left(keys[key]) for key in ("documents", "images") if key in keys}
        return {key: v for key, v in {**keys, **own}.items() if v or key not in own}

    agents = [
        kept(seat) if isinstance(seat, Mapping) else seat for seat in setup.scenario["agents"]
    ]
    return replace(setup, scenario=kept(setup.scenario) | {"agents": agents}) if gone else setup


def moved(setup: Setup, old: Path, new: Path) -> Setup:
    """Paths that were given in full, as `--set` gives them, move with the folder."""
    within = re.compile(rf"^(local:)?{re.escape(str(old))}(?=[/\\]|$)")
    changed = _with_paths(setup, lambda text: within.sub(lambda m: f"{m[1] or ''}{new}", text))
    return replace(changed, folder=str(new))


def uploads_beside(setup: Setup, store: Path) -> Setup:
    """The server's uploads lie beside the store, and move with it."""
    upload = re.compile(r"^[^\n]*-web(?=[/\\]uploads\b)")

    def now(text: str) -> str:
        found = upload.match(text) if "-web" in text else None
        if not found or not Path(found[0]).is_absolute() or os.path.exists(text):  # noqa: PTH110
            return text
        return f"{web_folder_of(store)}{text[found.end() :]}"

    return replace(_with_paths(setup, now), folder=now(setup.folder))


def _with_paths(setup: Setup, change: Callable[[str], str]) -> Setup:
    def changed(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {k: v if k in _WORDS else changed(v) for k, v in value.items()}
        if isinstance(value, list):
            return list(map(changed, value))
        return change(value) if isinstance(value, str) else value

    files = setup.files and {change(name): digest for name, digest in setup.files.items()}
    return replace(setup, scenario=changed(setup.scenario), files=files)


def _exists(named: Named, folder: Path) -> bool:
    with suppress(InputError):
        return bool(find_place(str(named.at(folder))))
    return False


def _is_the_same(setup: Setup, recorded: Setup | None, store: Path) -> bool:
    folder = Path(setup.folder)
    needed = (n for n in named_in(setup.scenario) if n.kind in ("code", "documents", "images"))
    if not folder.is_dir() or not all(_exists(each, folder) for each in needed):
        return False
    own = {
        name: digest
        for name, digest in ((recorded and recorded.files) or {}).items()
        if not Path(name).is_absolute()
    }
    if own:
        return own.items() <= fingerprints(setup.scenario, folder, store).items()
    return _holds(folder, setup.scenario)


def _holds(folder: Path, data: Mapping[str, Any]) -> bool:
    """Whether a scenario file here has these seats, and names the same paths."""
    for file in (each for end in ("yaml", "yml", "json") for each in folder.glob(f"*.{end}")):
        with suppress(InputError):
            tree = read(file, file.name).tree
            alike = isinstance(tree, Mapping) and seat_names(tree) == seat_names(data)
            if alike and set(named_in(tree)) == set(named_in(data)):
                return True
    return False
