"""The paths in a scenario's data: its code, documents, pictures and folders."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from folkmoot.scenario.references import located

_REFERENCE = re.compile(r"([^{}\n\0]{1,1000}\.py) *: *[^\s{}]+", re.IGNORECASE)
_SCRIPTS = (".py", ".js", ".mjs", ".ts", ".sh")
_WORDS = {"topic", "role", "stance", "description", "rules", "prompts", "template", "cue"}
_UNUSED = {"personas", "traits", "state", "conditions", "env"}


class Named(NamedTuple):
    kind: Literal["code", "script", "documents", "images", "workspace", "place"]
    """A `script` is a word in a server's command, and a `place` is used but not compared."""
    written: str

    def at(self, folder: Path) -> Path:
        return Path(os.path.normpath(located(self.written, folder)))

    def depends_on(self, folder: Path) -> bool:
        """Whether it would move with the scenario's folder."""
        return not located(self.written, Path()).is_absolute() or folder in self.at(folder).parents


def named_in(data: Mapping[str, Any]) -> list[Named]:
    return list(dict.fromkeys(_named(data, ())))


def _named(value: Any, keys: tuple[str, ...]) -> Iterator[Named]:
    if isinstance(value, Mapping):
        if isinstance(words := value.get("command"), list) and "tools" in keys:
            yield Named("place", cwd := str(value.get("cwd") or "."))
            scripts = (word for word in map(str, words) if word.endswith(_SCRIPTS))
            yield from (Named("script", str(Path(cwd, script))) for script in scripts)
        for key, inner in value.items():
            # A protocol of the user's own may give any of these names another meaning.
            if key not in _UNUSED and (key not in _WORDS or keys[:1] == ("protocol",)):
                yield from _named(inner, (*keys, key))
    elif isinstance(value, list):
        for item in value:
            yield from _named(item, keys)
    elif isinstance(value, str) and value and "\0" not in value:
        if found := _REFERENCE.fullmatch(value):
            yield Named("code", found[1].strip())
        elif keys[0] != "protocol" and "documents" in keys and keys[-1] in ("documents", "paths"):
            yield Named("documents", value)
        elif keys == ("images",):
            yield Named("images", value)
        elif keys == ("workspace",):
            yield Named("workspace", value)
