"""Digests of the code, documents and pictures that a scenario names, to tell when they change."""

import hashlib
import os
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import platformdirs

from folkmoot.core.errors import FolkmootError
from folkmoot.core.memo_files import is_memo
from folkmoot.core.named_files import Named, named_in
from folkmoot.core.python_source import with_imports
from folkmoot.core.store_files import is_part_of
from folkmoot.scenario.sources import BUNDLED, document_of
from folkmoot.scenario.teams import DEEPEST
from folkmoot.tools.documents.listing import find_place, list_files

_WORTH_KEEPING = 5_000_000
"""Bytes read, after which the digests are saved for next time."""
_LARGEST_HASHED = 10**9
"""A larger file is known by its size. No seat gets one, and reading it would delay saying so."""
_SETTLED = 2 * 10**9
"""Nanoseconds after which another write is sure to give a file another time."""


def fingerprints(data: Mapping[str, Any], folder: Path, store: Path | None) -> dict[str, str]:
    """By each file's name. What comes with Folkmoot changes with upgrades, and is left out."""
    named, names = named_in(data), dict[str, str]()
    workspaces = [each.at(folder) for each in named if each.kind == "workspace"]
    for each in named:
        place, moves = each.at(folder), each.depends_on(folder) and folder != BUNDLED
        inside = [f"{own}{os.sep}" for own in workspaces if place in own.parents]
        unwanted = (f"{BUNDLED}{os.sep}", *(inside if each.kind == "documents" else ()))
        # Uploads lie among the store's own files.
        apart = None if store and is_part_of(str(place), store) else store
        for path in _files(each, place):
            if not path.startswith(unwanted) and not (apart and is_part_of(path, apart)):
                names[path] = name_of(path, folder) if moves else _printable(path)
    digests = _digests(names, folder)
    return dict(sorted((names[path], digest) for path, digest in digests.items()))


def name_of(path: str | Path, folder: Path) -> str:
    """What a file is called on the record, wherever the folder is moved."""
    path, within = str(path), f"{folder}{os.sep}"
    with suppress(ValueError):
        path = path[len(within) :] if path.startswith(within) else os.path.relpath(path, folder)
    return _printable(path)


def _printable(path: str) -> str:
    return path.replace(os.sep, "/").encode(errors="backslashreplace").decode()


def _files(named: Named, place: Path, depth: int = 0) -> Iterator[str]:
    if named.kind == "team":
        # The conversation says what is wrong with a team that is missing, or nested too deep.
        with suppress(FolkmootError):
            document, folder = document_of(place)
            yield str(folder / Path(document.name).name)
            for each in named_in(document.tree) if depth < DEEPEST else ():
                yield from _files(each, each.at(folder), depth + 1)
    elif named.kind in ("code", "script"):
        yield from map(str, with_imports(place))
    elif named.kind == "images":
        yield str(place)
    elif named.kind == "documents":
        # The run itself says what is wrong with a path that is missing, or holds too much.
        with suppress(FolkmootError):
            files = list_files([find_place(str(place))]).files
            yield from (path for path in files if not (place.is_dir() and is_memo(Path(path))))


def _digests(paths: Iterable[str], folder: Path) -> dict[str, str]:
    """A large collection is read once, and after that only the files that have been touched."""
    cache = platformdirs.user_cache_path("folkmoot", appauthor=False) / "fingerprints"
    cache /= hashlib.sha256(os.fsencode(folder)).hexdigest()[:32]
    try:
        known = msgspec.json.decode(cache.read_bytes(), type=dict[str, str])
    except (OSError, msgspec.DecodeError):
        known = {}
    digests, settled, read, now = {}, {}, 0, time.time_ns()
    for path in paths:
        with suppress(OSError):
            facts = os.stat(path)  # noqa: PTH116
            stamp = f"{facts.st_ino} {facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns}"
            if facts.st_size > _LARGEST_HASHED:
                digest: str | None = f"{facts.st_size} bytes"
            else:
                digest = known.get(stamp)
            if not digest:
                with open(path, "rb", buffering=0) as file:  # noqa: PTH123
                    digest = hashlib.file_digest(file, "sha256").hexdigest()[:16]
                read += max(facts.st_size, 4096)
            digests[path] = digest
            if facts.st_ino and max(facts.st_mtime_ns, facts.st_ctime_ns) < now - _SETTLED:
                settled[stamp] = digest
    if read > _WORTH_KEEPING and settled:
        with suppress(OSError):
            cache.parent.mkdir(0o700, parents=True, exist_ok=True)
            cache.write_bytes(msgspec.json.encode(settled))
    return digests
