"""Finds the Python that a scenario names as `file.py:name`."""

import hashlib
import importlib.util
import os
import sys
import threading
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from folkmoot.core.errors import InputError, inside, suggest
from folkmoot.core.named_files import located
from folkmoot.core.python_source import with_imports

_lock = threading.RLock()
_loaded: dict[Path, tuple[dict[Path, bytes], ModuleType]] = {}
"""Each named file's module, with the sources that it and its local imports then had."""
_sources: dict[Path, bytes] = {}
_folders: list[str] = []
"""Those added to sys.path, the latest first."""


def is_reference(text: str) -> bool:
    return ":" in text or text.endswith(".py")


def resolve(reference: object, folder: Path, *path: str | int) -> Callable[..., Any]:
    """What `reference` names. An error has `path`."""
    # The last colon, since a Windows path has one of its own.
    file, _, name = str(reference).rpartition(":")
    file, name = file.strip(), name.strip()
    with inside(*path):
        if not file.lower().endswith(".py") or not name.isidentifier() or "\0" in file:
            raise InputError(f"{reference!r:.80} must have the form file.py:name.")
        module = module_of(file, folder)
        if not hasattr(module, name):
            offered = [k for k, v in vars(module).items() if callable(v) and k[0] != "_"]
            hint = suggest(name, offered) if offered else "Define it there."
            raise InputError(f'{file} has no "{name}". {hint}')
        if not callable(found := getattr(module, name)):
            raise InputError(f'"{name}" in {file} is not a function or a class.')
    function: Callable[..., Any] = found
    return function


def module_of(file: str, folder: Path, scope: Mapping[str, Any] | None = None) -> ModuleType:
    """`scope` holds names that the module has before its first line runs."""
    with _lock:
        return _module(located(file, folder), file, scope or {})


def _module(file: Path, shown: str, scope: Mapping[str, Any]) -> ModuleType:
    try:
        source, file = file.read_bytes(), file.resolve()
    except FileNotFoundError:
        beside = sorted(other.name for other in file.parent.glob("*.py"))
        hint = suggest(file.name, beside) if beside else "Paths are relative to the scenario file."
        raise InputError(f"there is no file {file}. {hint}") from None
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from None
    sources = with_imports(file)
    if file in _loaded and _loaded[file][0] == sources:
        return _loaded[file][1]
    _forget_if_edited(sources)
    _open_folder(file.parent)
    name = _name_for(file)
    # A sibling may have imported it already.
    module = None if file in _loaded else sys.modules.get(name)
    _loaded[file] = sources, module or _execute(name, file, source, shown, scope)
    return _loaded[file][1]


def _forget_if_edited(sources: dict[Path, bytes]) -> None:
    """A server outlives an edit, and `import` alone would go on giving the old module."""
    edited = {file for file, source in sources.items() if _sources.get(file, source) != source}
    _sources.update(sources)
    if not edited or edited == {next(iter(sources))}:
        return
    for file in edited:
        # Compiled code is matched to its source only by size, and by time to the second.
        with suppress(OSError):
            Path(importlib.util.cache_from_source(str(file))).unlink()
    files = {str(file) for file in sources}
    for name, module in list(sys.modules.items()):
        if name != "__main__" and getattr(module, "__dict__", {}).get("__file__") in files:
            del sys.modules[name]


def _execute(
    name: str, file: Path, source: bytes, shown: str, scope: Mapping[str, Any]
) -> ModuleType:
    spec = ModuleSpec(name, SourceFileLoader(name, str(file)), origin=str(file))
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    vars(module).update(scope, __file__=str(file))
    try:
        exec(compile(source, file, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        sys.modules.pop(name, None)
        if isinstance(error, SyntaxError) and error.filename == str(file):
            raise InputError(
                f"{shown} has a syntax error on line {error.lineno}: {error.msg}."
            ) from None
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f" on line {frame.lineno}" for frame in frames if frame.filename == str(file)]
        raise InputError(
            f"importing {shown} raised {type(error).__name__}{''.join(lines[-1:])}: {error}"
        ) from None
    return module


def _name_for(file: Path) -> str:
    """Its own name if `import` would find it by that, so that siblings share one copy."""
    if file.stem in sys.modules:
        origin = getattr(sys.modules[file.stem], "__file__", None)
    else:
        spec = importlib.util.find_spec(file.stem) if file.stem.isidentifier() else None
        origin = spec.origin if spec else None
    if origin and Path(origin).resolve() == file:
        return file.stem
    return f"folkmoot_scenario_{hashlib.sha256(os.fsencode(file)).hexdigest()[:12]}"


def _open_folder(folder: Path) -> None:
    """Let its files import one another, ahead of other scenarios' files of the same names.

    It goes last on sys.path, so that a file called `secrets.py` cannot hide the real module.
    """
    here, others = str(folder), [other for other in _folders if other != str(folder)]
    for name, module in list(sys.modules.items()) if others else ():
        top, origin = name.partition(".")[0], getattr(module, "__dict__", {}).get("__file__")
        roots = tuple(f"{other}{os.sep}{top}{end}" for other in others for end in (".py", os.sep))
        if str(origin).startswith(roots) and any((folder / n).exists() for n in (top, f"{top}.py")):
            del sys.modules[name]
    own = [entry for entry in sys.path if entry not in _folders]
    _folders[:] = others if here in own else [here, *others]
    sys.path[:] = [*own, *_folders]
    importlib.invalidate_caches()
