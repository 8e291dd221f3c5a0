"""Lays dotted or nested changes over a scenario's data."""

import copy
from collections.abc import Mapping
from typing import Any

from folkmoot.core.errors import InputError, suggest
from folkmoot.core.options import Path

_SHORT_FOR = {
    **dict.fromkeys(("protocol", "memory", "visibility"), "type"),
    **dict.fromkeys(("model", "embeddings"), "name"),
}
"""`model: x` is short for `model: {name: x}`, and keeps that meaning when keys are added."""
_GONE = object()


class Overlay:
    def __init__(self, data: Mapping[str, Any], overrides: Mapping[Any, Any]) -> None:
        """Raises InputError, whose path is within `overrides`."""
        self.changes: dict[Path, Path] = {}
        """For each place that was changed, where the overrides say so."""
        if not isinstance(overrides, Mapping):
            raise InputError(f"overrides are a mapping of keys to values, not {overrides!r:.60}.")
        self.data: dict[str, Any] = _swept(self._merged(copy.deepcopy(data), overrides, (), ()))

    def source_of(self, path: Path) -> Path:
        """The place in the overrides that is likeliest to have caused a fault at `path`."""

        def shared(changed: Path) -> int:
            pairs = list(zip(changed, path, strict=False))
            return next((at for at, (a, b) in enumerate(pairs) if a != b), len(pairs))

        if not self.changes:
            return ()
        nearest = max(self.changes, key=shared)
        rest = path[len(nearest) :] if shared(nearest) == len(nearest) else ()
        return (*self.changes[nearest], *rest)

    def _merged(self, old: Any, new: Any, at: Path, written: Path) -> Any:
        if not isinstance(new, Mapping):
            self.changes[at] = written
            return _GONE if new is None else copy.deepcopy(new)
        old = _opened(old, at)
        for key, value in new.items():
            self._set(old, str(key), value, at, (*written, key))
        return old

    def _set(self, holder: Any, dotted: str, value: Any, at: Path, written: Path) -> None:
        step, rest = _first_step(holder, dotted, at, written)
        old, at = holder.get(step) if isinstance(holder, dict) else holder[step], (*at, step)
        if not rest:
            holder[step] = self._merged(old, value, at, written)
        elif value is not None or old is not None:
            holder[step] = _opened(old, at)
            self._set(holder[step], rest, value, at, written)


def _opened(value: Any, at: Path) -> Any:
    if isinstance(value, dict | list):
        return value
    key = _SHORT_FOR.get(str(at[-1]))
    return {key: value} if key and isinstance(value, str) else {}


def _first_step(holder: Any, dotted: str, at: Path, written: Path) -> tuple[str | int, str]:
    """The key or index that `dotted` begins with, and the rest. A name may hold dots itself."""
    if at == ("prompts",):
        return dotted, ""
    known: dict[str, str | int]
    if isinstance(holder, dict):
        known = {key: key for key in holder}
    else:
        named = [(each, n) for n, each in enumerate(holder) if isinstance(each, dict)]
        known = {str(each["name"]): n for each, n in named if "name" in each}
        known |= {str(n): n for n in range(len(holder)) if str(n) not in known}
    if fitting := [name for name in known if f"{dotted}.".startswith(f"{name}.")]:
        name = max(fitting, key=len)
        return known[name], dotted[len(name) + 1 :]
    first, _, rest = dotted.partition(".")
    if isinstance(holder, list):
        hint = suggest(first, known) if known else "It is empty, so give a whole list."
        raise InputError(f'"{at[-1]}" has no item "{first}". {hint}', *written)
    return first, rest


def _swept(value: Any) -> Any:
    """Removal comes last, so that every index means what it did in the file."""
    if isinstance(value, dict):
        return {key: _swept(inner) for key, inner in value.items() if inner is not _GONE}
    if isinstance(value, list):
        return [_swept(item) for item in value if item is not _GONE]
    return value
