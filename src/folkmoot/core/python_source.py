"""Reads Python source without running it: its syntax tree, and the local files that it imports."""

import ast
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path


def parsed(source: str | bytes) -> ast.Module | None:
    """The syntax tree, or None if this is not Python."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def with_imports(file: Path, *, whole_packages: bool = False) -> dict[Path, bytes]:
    """The source of the file and of each local module that it needs, however indirectly.

    `whole_packages` adds the rest of each package, which the code may import as it runs.
    """
    sources, waiting = dict[Path, bytes](), [file]
    while waiting:
        with suppress(OSError, ValueError):
            if (each := waiting.pop()) not in sources and each.is_file():
                sources[each] = each.read_bytes()
                for level, module in _imports(sources[each]):
                    if level <= len(each.parents):
                        start = each.parents[level - 1] if level else file.parent
                        waiting += _files_of(module, start, whole_packages)
    return sources


def _files_of(module: str, folder: Path, whole: bool) -> Iterator[Path]:
    for name in filter(None, module.split(".")):
        yield folder / f"{name}.py"
        if not (folder := folder / name).is_dir():
            return
        if whole:
            yield from folder.rglob("*.py")
            return
        yield folder / "__init__.py"


@lru_cache(maxsize=1000)
def _imports(source: bytes) -> list[tuple[int, str]]:
    """Each dotted name that may be a module, with its number of leading dots."""
    if (tree := parsed(source)) is None:
        return []
    found = []
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                found += [(0, alias.name) for alias in names]
            case ast.ImportFrom(module, names, level):
                found += [(level, f"{module or ''}.{alias.name}") for alias in names]
            case ast.Call(
                ast.Name("import_module") | ast.Attribute(_, "import_module"),
                [ast.Constant(str(name)), *_],
            ):
                found.append((0, name))
    return list(dict.fromkeys(found))
