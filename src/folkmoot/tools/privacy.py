"""Gathers what a run must keep from its seats: their own documents, and the scenario's files."""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from folkmoot.core.events import Setup
from folkmoot.core.privacy import Privacy, steps_of
from folkmoot.core.tool import ToolError, Toolkit
from folkmoot.tools.documents.listing import list_files
from folkmoot.tools.documents.toolkit import Documents

_REFERENCE = re.compile(r"([^\n]{1,1000}\.py) *:[^\n]+", re.IGNORECASE)
_SCRIPTS = (".py", ".js", ".mjs", ".ts", ".sh")


def privacy_of(
    roles: Mapping[str, object],
    toolkits: Mapping[str, Sequence[Toolkit]],
    setups: Sequence[Setup],
    stores: Iterable[Path],
    workspaces: Iterable[Path],
) -> Privacy:
    """`roles` is by seat. It reads the disk, so call it in a thread."""
    kits = [(seat, k) for seat, own in toolkits.items() for k in own if isinstance(k, Documents)]
    private = {(seat, place) for seat, kit in kits for place in kit.private}
    links = set()
    for place in {place for _, place in private}:
        # A seat with too many files is told so when it opens them.
        with suppress(ToolError):
            found = (Path(file) for file in list_files([place]).files)
            links |= {(steps_of(f), place) for f in found if place.pattern or f.is_symlink()}
    named = [_at(s, s.scenario["workspace"]) for s in setups if s.scenario.get("workspace")]
    return Privacy(
        private=frozenset(private),
        shared=frozenset(place for _, kit in kits for place in kit.shared),
        links=frozenset(links),
        files=frozenset(steps_of(file) for setup in setups for file in _files_of(setup)),
        folders=frozenset(steps_of(setup.folder) for setup in setups),
        stores=frozenset(map(steps_of, stores)),
        names=tuple(roles),
        roles=frozenset(r.strip() for r in roles.values() if isinstance(r, str) and r.strip()),
        workspaces=frozenset([*workspaces, *named]),
    )


def _at(setup: Setup, written: str) -> Path:
    path = Path(written.strip().replace("\\", "/"))
    with suppress(RuntimeError):
        path = path.expanduser()
    return setup.folder / path


def _files_of(setup: Setup) -> set[Path]:
    """Those that it names, and the files beside them that its code imports, now or later."""
    waiting, files = [_at(setup, name) for name in _named(setup.scenario)], set()
    while waiting:
        with suppress(OSError, ValueError, SyntaxError, RecursionError):
            if (file := waiting.pop()) not in files and file.is_file():
                files.add(file)
                for name in _imports(file) if file.suffix == ".py" else ():
                    waiting += [file.parent / f"{name}.py", *(file.parent / name).rglob("*.py")]
    return files


def _named(value: Any, key: str = "") -> Iterator[str]:
    if isinstance(value, Mapping) and key == "personas":
        yield str(value.get("file", ""))
    elif isinstance(value, Mapping):
        for name, inner in value.items():
            # A condition's keys may be dotted.
            yield from _named(inner, str(name).rpartition(".")[2])
    elif isinstance(value, list):
        for item in value:
            yield from _named(item, key)
    elif isinstance(value, str):
        if key == "personas" or (key == "command" and value.endswith(_SCRIPTS)):
            yield value
        elif key not in ("topic", "role", "rules") and (found := _REFERENCE.fullmatch(value)):
            yield found[1]


def _imports(file: Path) -> Iterator[str]:
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(file.read_bytes())
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module.partition(".")[0]
