"""How a scenario names an upload's files: who gets which, and by what path."""

import os
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from folkmoot.core.named_files import mentioned_in


def share_out(data: dict[str, Any], folder: Path, upload: Path, names: Sequence[str]) -> list[str]:
    """Name each of a run's files in `data`, so that later uploads do not reach it.

    Those that `data` does not mention are for everyone, and their names are returned. Its paths
    start from `folder`.
    """

    def covered(keys: Any, *, exactly: bool = False) -> set[str]:
        places = [p.at(folder) for p in mentioned_in(keys, "documents", "images", "table", "model")]
        return {name for place in places for name in _names_at(place, upload, names, exactly)}

    def listed(entry: Any, withheld: set[str]) -> list[Any]:
        if isinstance(entry, list):
            return [found for each in entry for found in listed(each, withheld)]
        if isinstance(entry, Mapping) and entry.get("paths"):
            paths = listed(entry["paths"], withheld)
            return [{**entry, "paths": paths}] if paths or entry.get("texts") else []
        found = _names_at(Path(entry), upload, names, False) if isinstance(entry, str) else []
        if not found or Path(entry).name in found:
            return [entry]
        return [str(upload / name) for name in found if name not in withheld]

    mentioned, named = covered(data), covered(data, exactly=True)
    shared = [name for name in names if name not in mentioned]
    # As anywhere, a folder or a pattern leaves out what is another seat's own.
    holders = [(data, named | covered({"agents": data["agents"]}))]
    for holder, withheld in (*holders, *((seat, named) for seat in data["agents"])):
        written = holder.get("documents") or []
        if (found := listed(written, withheld)) not in (written, [written]):
            holder["documents"] = found
    if shared:
        data["documents"] = [*as_list(data.get("documents")), *(str(upload / n) for n in shared)]
    return shared


def by_name(value: Any, upload: Path) -> Any:
    """The data with its paths in the upload as a visitor writes them."""
    if isinstance(value, Mapping):
        return {key: by_name(inner, upload) for key, inner in value.items()}
    if isinstance(value, list):
        return [by_name(inner, upload) for inner in value]
    if not isinstance(value, str):
        return value
    return "." if value == str(upload) else value.replace(f"{upload}{os.sep}", "")


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _names_at(place: Path, upload: Path, names: Sequence[str], exactly: bool) -> list[str]:
    if not place.is_relative_to(upload):
        return []
    if exactly:
        return [name for name in names if name == place.name]
    return [name for name in names if place == upload or fnmatchcase(name, place.name)]
