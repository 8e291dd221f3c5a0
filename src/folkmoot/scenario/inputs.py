"""The files that a scenario draws on, besides its own, found without running its code."""

import glob
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any

from folkmoot.core.errors import InputError
from folkmoot.core.named_files import Named, mentioned_in
from folkmoot.core.python_source import with_imports
from folkmoot.scenario import importing
from folkmoot.scenario.reading import read

_WILDCARD = re.compile(r"[*?[]")
_SMALL = 100_000


def python_files(data: Any, folder: Path) -> set[Path]:
    """Those named as `file.py:name`, and the files beside them that they import."""
    named = (each.at(folder) for each in mentioned_in(data, "code"))
    return {file for each in named for file in with_imports(each, whole_packages=True)}


def readable_files(data: Any, folder: Path) -> set[Path]:
    """The files that seats are given: documents, pictures and the workspace."""
    return _files_in(mentioned_in(data, "documents", "images", "workspace"), folder)


def input_files(data: Mapping[str, Any], folder: Path) -> Iterator[Path]:
    """Its code, documents, pictures, tables of personas, model files and tool servers."""
    yield from python_files(data, folder)
    yield from _files_in(mentioned_in(data, "documents", "images"), folder)
    for each in mentioned_in(data, "table", "script", "argument", "model"):
        yield each.at(folder)


def _files_in(places: set[Named], folder: Path) -> set[Path]:
    files: set[Path] = set()
    for place in places:
        matches = glob.glob(place.written, root_dir=folder, recursive=True)  # noqa: PTH207
        for found in [place.at(folder), *(folder / match for match in matches)]:
            with suppress(OSError, ValueError):
                files.update(each.resolve() for each in [found, *found.rglob("*")])
    return set(filter(os.path.isfile, files))


def document_places(data: Any, folder: Path) -> Iterator[Path]:
    """The files and folders that its documents are in, or were. A pattern gives where it starts."""
    for each in mentioned_in(data, "documents"):
        place = each.at(folder.absolute())
        yield [*takewhile(_is_literal, reversed((place, *place.parents)))][-1]


def _is_literal(path: Path) -> bool:
    return not _WILDCARD.search(path.name) or os.path.exists(path)  # noqa: PTH110


def is_source_of(file: Path, data: Mapping[str, Any]) -> bool:
    """Whether `file` reads as the scenario that `data` came from, edited since or not.

    A run stores its scenario and not the file's name, so the file is known by what it says.
    """
    try:
        if file.stat().st_size > _SMALL and file.resolve().suffix not in (".yaml", ".yml", ".json"):
            return False
        tree = read(file, file.name).tree
    except (InputError, OSError):
        return False
    if not isinstance(tree, Mapping) or not isinstance(tree.get("agents"), list):
        return False
    same_seats = set(seat_names(tree)) & set(seat_names(data))
    return bool(same_seats) or tree.get("topic") == data.get("topic") or importing.recognises(tree)


def seat_names(data: Mapping[str, Any]) -> list[str]:
    """The names in `agents`, for data that has not been checked."""
    seats = data.get("agents")
    listed = seats if isinstance(seats, list) else []
    return [str(seat.get("name", "") if isinstance(seat, Mapping) else seat) for seat in listed]
