"""The files that a scenario draws on, besides its own."""

import ast
import glob
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from folkmoot.bench.scoring.programs import parsed
from folkmoot.scenario import Scenario
from folkmoot.scenario.references import located

_REFERENCE = re.compile(r"([^\n]*\.py) *: *\w+", re.IGNORECASE)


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


def readable_files(scenario: Scenario) -> set[Path]:
    """The documents, pictures and workspace files that seats are given."""
    files: set[Path] = set()
    for path, text in _texts(scenario.data):
        if {"documents", "images", "workspace"} & set(path):
            place = located(text, scenario.folder)
            matches = glob.glob(text, root_dir=scenario.folder, recursive=True)  # noqa: PTH207
            for found in [place, *(scenario.folder / match for match in matches)]:
                files.update(each.resolve() for each in [found, *found.rglob("*")])
    return set(filter(_is_file, files))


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
    tree = parsed(file.read_text(encoding="utf-8-sig", errors="replace"))
    for node in ast.walk(tree) if tree else ():
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module.partition(".")[0]


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except (OSError, ValueError):
        return False
