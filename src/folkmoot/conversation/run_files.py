"""Removes the files that Folkmoot keeps for one run alone."""

import os
import re
import shutil
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from folkmoot.core.codec import decode_event
from folkmoot.core.errors import StoreError
from folkmoot.core.events import Event, Setup, Start
from folkmoot.core.store_files import web_folder_of
from folkmoot.scenario.inputs import document_places
from folkmoot.store import RunStore
from folkmoot.store.players import revoke_players
from folkmoot.store.workspaces import Workspaces, delete_history
from folkmoot.tools.documents.cache import forget, index_folder

_UPLOAD = re.compile("[0-9a-f]{16}")


def remove_files(store: RunStore, events: Sequence[Event]) -> tuple[list[Path], list[str]]:
    """For a run whose log is deleted. Returns its folders, and what could not be removed.

    A part that cannot be removed does not spare the others.
    """
    run, troubles = events[0].run, list[str]()
    setups = [event for event in events if isinstance(event, Setup)]
    others = store.setups() if setups else []
    folders = [*_own_workspace(store, events[0], setups), *_own_uploads(store, setups, others)]
    for folder in folders:
        with _noting(troubles, f"its files in {folder}"):
            shutil.rmtree(folder)
    with _noting(troubles, "its files' earlier versions"):
        delete_history(run, store)
    with _noting(troubles, "its players' links"):
        # They would open a later run of the same name.
        revoke_players(web_folder_of(store.path), run)
    with _noting(troubles, f"its documents' passages in {index_folder()}"):
        _forget_documents(setups, others)
    return folders, troubles


@contextmanager
def _noting(troubles: list[str], what: str) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error, StoreError) as error:
        troubles.append(f"Not all of {what} could be removed: {error}. Delete them yourself.")


def _own_workspace(store: RunStore, start: Event, setups: Sequence[Setup]) -> list[Path]:
    """A folder that the user chose always stays."""
    assert isinstance(start, Start)
    folder = Workspaces(store, chosen=None)(start)
    chosen = (
        Path(setup.folder, os.path.expanduser(named)).resolve()  # noqa: PTH111
        for setup in setups
        if (named := setup.scenario.get("workspace"))
    )
    if folder.is_symlink() or not folder.is_dir():
        return []
    return [] if any(each.is_relative_to(folder.resolve()) for each in chosen) else [folder]


def _own_uploads(store: RunStore, setups: Sequence[Setup], others: Sequence[str]) -> list[Path]:
    names = set(_UPLOAD.findall(repr(setups))).difference(*map(_UPLOAD.findall, others))
    folders = (web_folder_of(store.path) / "uploads" / name for name in sorted(names))
    return [folder for folder in folders if folder.is_dir()]


def _forget_documents(setups: Sequence[Setup], others: Sequence[str]) -> None:
    if own := _places(setups):
        shared = _places(_readable(others))
        forget(index_folder(), lambda file: _within(file, own) and not _within(file, shared))


def _readable(setups: Iterable[str]) -> Iterator[Setup]:
    for line in setups:
        with suppress(ValueError):
            if isinstance(event := decode_event("setup", line), Setup):
                yield event


def _places(setups: Iterable[Setup]) -> set[Path]:
    """A team's documents are not in the run's scenario, but are among the files that it hashed."""
    places = set[Path]()
    for setup in setups:
        places.update(document_places(setup.scenario, Path(setup.folder)))
        places.update(Path(os.path.normpath(Path(setup.folder, n))) for n in setup.files or ())
    return places


def _within(file: Path, places: set[Path]) -> bool:
    return not places.isdisjoint([file, *file.parents])
