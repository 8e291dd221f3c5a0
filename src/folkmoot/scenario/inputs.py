"""The files that a scenario draws on, besides its own, found without running its code."""

import ast
import glob
import os
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any

from folkmoot.core.errors import InputError
from folkmoot.scenario import importing
from folkmoot.scenario.reading import read
from folkmoot.scenario.references import located

_REFERENCE = re.compile(r"([^\n]*\.py) *: *\w+", re.IGNORECASE)
_WILDCARD = re.compile(r"[*?[]")
_SMALL = 100_000


def python_files(data: Any, folder: Path) -> set[Path]:
    """Those named as `file.py:name`, and the files beside them that they import."""
    references = filter(None, (_REFERENCE.fullmatch(text) for _, text in _texts(data)))
    waiting = [located(found[1].strip(), folder) for found in references]
    files: set[Path] = set()
    while waiting:
        if (file := waiting.pop()) not in files and _is_file(file):
            files.add(file)
            for name in _imports(file):
                waiting += [file.parent / f"{name}.py", *(file.parent / name).rglob("*.py")]
    return files


def readable_files(
    data: Any, folder: Path, keys: Iterable[str] = ("documents", "images", "workspace")
) -> set[Path]:
    """The files that seats are given under these keys."""
    files: set[Path] = set()
    for path, text in _texts(data):
        if set(keys) & set(path):
            matches = glob.glob(text, root_dir=folder, recursive=True)  # noqa: PTH207
            for found in [located(text, folder), *(folder / match for match in matches)]:
                # A description stands among the paths, and may be too long to be one.
                with suppress(OSError, ValueError):
                    files.update(each.resolve() for each in [found, *found.rglob("*")])
    return set(filter(_is_file, files))


def input_files(data: Mapping[str, Any], folder: Path) -> Iterator[Path]:
    """Its code, documents, pictures, tables of personas, model files and tool servers."""
    yield from python_files(data, folder)
    yield from readable_files(data, folder, ("documents", "images"))
    for seat in data.get("agents", ()):
        if isinstance(table := seat.get("personas"), Mapping):
            yield located(table.get("file", ""), folder)
    for path, text in _texts(data):
        if "command" in path or text.startswith("local:"):
            yield located(text.removeprefix("local:"), folder)


def document_places(data: Any, folder: Path) -> Iterator[Path]:
    """The files and folders that its documents are in, or were. A pattern gives where it starts."""
    for path, text in _texts(data):
        if "documents" in path and path[-1] in ("documents", "paths"):
            place = Path(os.path.abspath(located(text, folder)))  # noqa: PTH100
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
    same_seats = _names(tree) & _names(data)
    return bool(same_seats) or tree.get("topic") == data.get("topic") or importing.recognises(tree)


def _names(data: Mapping[str, Any]) -> set[str]:
    return {str(s.get("name") if isinstance(s, Mapping) else s) for s in data.get("agents", ())}


def _texts(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item, path)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key not in ("personas", "traits", "state"):
                yield from _texts(item, (*path, key))


def _imports(file: Path) -> Iterable[str]:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(file.read_text(encoding="utf-8-sig", errors="replace"))
    except (OSError, SyntaxError, ValueError, RecursionError, MemoryError):
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module.partition(".")[0]


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except (OSError, ValueError):
        return False
