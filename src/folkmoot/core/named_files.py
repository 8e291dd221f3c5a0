"""The paths in a scenario's data: its code, documents, pictures, tables and folders."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

_REFERENCE = re.compile(r"([^{}\n\0]{1,1000}\.py) *: *[^\s{}]+", re.IGNORECASE)
_LOOSE_REFERENCE = re.compile(r"([^\n]{1,1000}\.py) *:[^\n]+", re.IGNORECASE)
_SCRIPTS = (".py", ".js", ".mjs", ".ts", ".sh")
_WORDS = {"topic", "role", "stance", "description", "rules", "prompts", "template", "cue"}
_UNUSED = {"personas", "traits", "state", "conditions", "env", "texts", "vars", "based_on"}

_Needed = Literal["code", "script", "documents", "images", "workspace", "place", "team"]
"""A `script` is a word in a server's command, and a `place` is used but not compared."""
_Mentioned = Literal["table", "plugin", "argument", "model"]
"""A `table` is copied into the run. The others may be no path at all."""


class Named(NamedTuple):
    """A path as a scenario has it, and what it is there for."""

    kind: _Needed | _Mentioned
    written: str

    def at(self, folder: Path) -> Path:
        return Path(os.path.normpath(located(self.written, folder)))

    def depends_on(self, folder: Path) -> bool:
        """Whether it would move with the scenario's folder."""
        return not located(self.written, Path()).is_absolute() or folder in self.at(folder).parents


def located(place: str, folder: Path) -> Path:
    """A path in a scenario, which may have been written on Windows."""
    # Path.expanduser raises for a user that does not exist; this leaves a file that is not found.
    return folder / os.path.expanduser(place.replace("\\", "/"))  # noqa: PTH111


def named_in(data: Mapping[str, Any]) -> list[Named]:
    """The paths that a run needs in order to go on."""
    return [each for each in dict.fromkeys(_named(data, ())) if each.kind in get_args(_Needed)]


def mentioned_in(data: Any, *kinds: _Needed | _Mentioned) -> set[Named]:
    """All the paths of these kinds, with those that only a condition names."""
    found = set(_named(data, ()))
    conditions = data.get("conditions") if isinstance(data, Mapping) else None
    for overrides in (conditions or {}).values():
        for dotted, value in (overrides or {}).items():
            for key in reversed(dotted.split(".")):
                value = value if key.isdecimal() else {key: value}
            found.update(_named(value, ()))
    return {each for each in found if each.kind in kinds}


def _named(value: Any, keys: tuple[str, ...]) -> Iterator[Named]:
    if isinstance(value, Mapping):
        if isinstance(words := value.get("command"), list) and "tools" in keys:
            yield Named("place", cwd := str(value.get("cwd") or "."))
            for word in map(str, words):
                yield Named(
                    "script" if word.endswith(_SCRIPTS) else "argument", str(Path(cwd, word))
                )
        if table := value.get("personas"):
            yield Named("table", str(table.get("file") if isinstance(table, Mapping) else table))
        for key, inner in value.items():
            # A protocol of the user's own may give any of these names another meaning.
            if key not in _UNUSED and (key not in _WORDS or keys[:1] == ("protocol",)):
                yield from _named(inner, (*keys, key))
    elif isinstance(value, list):
        for item in value:
            yield from _named(item, keys)
    elif isinstance(value, str) and value and "\0" not in value and (named := _path(value, keys)):
        yield named


def _path(text: str, keys: tuple[str, ...]) -> Named | None:
    if found := _REFERENCE.fullmatch(text):
        return Named("code", found[1].strip())
    if "documents" in keys and keys[0] != "protocol" and keys[-1] in ("documents", "paths"):
        return Named("documents", text)
    if keys == ("agents", "scenario"):
        return Named("team", text)
    if keys == ("images",):
        return Named("images", text)
    if keys == ("workspace",):
        return Named("workspace", text)
    if text.startswith("local:"):
        return Named("model", text.removeprefix("local:"))
    # AgentVerse registers a parser under any name, which may hold spaces.
    found = _LOOSE_REFERENCE.fullmatch(text)
    return Named("plugin", found[1].strip()) if found else None
