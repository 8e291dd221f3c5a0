"""One mapping of a config, read key by key, so that an error has a line and no key goes unseen."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from folkmoot.agentverse.protocols.plugins import Importer
from folkmoot.core.conforming import conformed
from folkmoot.core.errors import InputError, suggest
from folkmoot.core.options import Path, parse


@dataclass
class Section:
    given: Mapping[str, Any]
    importer: Importer
    path: Path = ()
    differences: dict[str, bool] = field(default_factory=dict)
    """Of the whole config, each once, and whether it holds only for the config's own models."""
    _read: set[str] = field(default_factory=set)

    def get(self, key: str, kind: Any, default: Any = None) -> Any:
        self._read.add(key)
        if (value := conformed(self.given.get(key), kind, (*self.path, key))) is None:
            return default
        holder: Any = dict[str, kind]
        return parse(holder, {key: value}, *self.path)[key]

    def text(self, key: str, default: str = "") -> str:
        self._read.add(key)
        if isinstance(self.given.get(key), Mapping):
            raise self.error(f'"{key}" must be text. Put text that starts with {{ in quotes.', key)
        text: str = self.get(key, str, default)
        return text

    def choice(self, key: str, known: Sequence[str], what: str = "") -> str:
        """The first is the default."""
        if (name := self.text(key).strip() or known[0]) not in known:
            raise self.error(
                f'the {what or key} "{name}" is unsupported. {suggest(name, known)}', key
            )
        return name

    def picked(self, **kinds: Any) -> dict[str, Any]:
        """Those of these keys that are set."""
        found = {key: self.get(key, kind) for key, kind in kinds.items()}
        return {key: value for key, value in found.items() if value is not None}

    def has(self, key: str) -> bool:
        value = self.given.get(key)
        return bool(value) and value not in ("~", "null", "Null", "NULL")

    def child(self, key: str, short: str = "") -> "Section":
        """With `short`, text stands for a mapping with that one key."""
        self._read.add(key)
        return self._section(self.given[key] if self.has(key) else {}, short, key)

    def children(self, key: str, short: str = "") -> Iterator["Section"]:
        self._read.add(key)
        if not isinstance(items := self.given[key] if self.has(key) else [], list):
            raise self.error(f'"{key}" must be a list. Start each item with "- ".', key)
        return (self._section(item, short, key, index) for index, item in enumerate(items))

    def differ(self, sentence: str, *, of_model: bool = False) -> None:
        self.differences[sentence] = of_model

    def error(self, message: str, *path: str | int) -> InputError:
        return InputError(message, *self.path, *path)

    def finish(self, *idle: str) -> None:
        """Warn of each key that has not been read, unless it is known to do nothing."""
        place = next(
            (f' under "{step}"' for step in reversed(self.path) if isinstance(step, str)), ""
        )
        for key in self.given:
            if key not in self._read and key not in idle:
                self.differ(f'The key "{key:.60}"{place} has no effect, and is left out.')

    def _section(self, value: Any, short: str, *path: str | int) -> "Section":
        if short and isinstance(value, str):
            value = {short: value}
        if isinstance(value, Mapping):
            return Section(value, self.importer, (*self.path, *path), self.differences)
        last = path[-1]
        what = f'item {last + 1} of "{path[0]}"' if isinstance(last, int) else f'"{last}"'
        if value in ("...", "…"):
            raise self.error(f'{what} is only "...". Write it out, or remove it.', *path)
        raise self.error(f"{what} must be a mapping of keys to values, not {value!r:.40}.", *path)
