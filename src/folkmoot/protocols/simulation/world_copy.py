"""The copy of the world that rules read and change, at a cost for what they touch alone."""

from collections.abc import Iterator
from typing import Any, Self

from folkmoot.core.arguments import checked_json
from folkmoot.core.merge_patch import difference, patched

KeyPath = tuple[str, ...]
Touched = dict[KeyPath, bool]
"""True where a value was set or removed, and False where a list was only handed out."""


class WatchedTable(dict[str, Any]):
    """A dict that notes which of its entries may have changed.

    A list can be changed without its knowledge, as `heapq` does, so reading one counts too.
    """

    def __init__(self, *given: Any, **named: Any) -> None:
        super().__init__(*given, **named)
        self._path: KeyPath = ()
        self._touched: Touched = {}
        self._lists: dict[str, None] = {}

    @classmethod
    def of(cls, recorded: dict[str, Any], path: KeyPath, touched: Touched) -> Self:
        table = cls()
        table._path, table._touched = path, touched
        for key, value in recorded.items():
            table.restore(key, value)
        return table

    def restore(self, key: str, value: Any) -> None:
        """Set an entry to a copy of `value`, or remove it for None, and take no note."""
        self._lists.pop(key, None)
        if isinstance(value, dict):
            value = self.of(value, (*self._path, key), self._touched)
        elif isinstance(value, list):
            value, self._lists[key] = _copied(value), None
        if value is None:
            super().pop(key, None)
        else:
            super().__setitem__(key, value)

    def __getitem__(self, key: str) -> Any:
        if key in self._lists:
            self._touched.setdefault((*self._path, key), False)
        return super().__getitem__(key)

    def get(self, key: str, default: Any = None, /) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def values(self) -> Any:
        self._lend_lists()
        return super().values()

    def items(self) -> Any:
        self._lend_lists()
        return super().items()

    def __iter__(self) -> Iterator[str]:
        # With this defined, `dict(table)`, `|` and `copy` read through `__getitem__`.
        return super().__iter__()

    def __setitem__(self, key: str, value: Any) -> None:
        super().__setitem__(key, value)
        self._note(key)

    def __delitem__(self, key: str) -> None:
        super().__delitem__(key)
        self._note(key)

    def setdefault(self, key: str, default: Any = None, /) -> Any:
        if key not in self:
            self[key] = default
        return self[key]

    def pop(self, key: str, /, *default: Any) -> Any:
        if key in self:
            self._note(key)
        return super().pop(key, *default)

    def popitem(self) -> tuple[str, Any]:
        key, value = super().popitem()
        self._note(key)
        return key, value

    def update(self, /, *given: Any, **named: Any) -> None:
        for key, value in dict(*given, **named).items():
            self[key] = value

    def __ior__(self, other: Any) -> Self:  # type: ignore[override,misc]
        self.update(other)
        return self

    def clear(self) -> None:
        super().clear()
        self._touched[self._path] = True

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy or a pickle is a plain dict."""
        return dict, (list(self.items()),)

    def _note(self, key: object) -> None:
        # JSON makes text of any other key, and it may then be one that the table already has.
        self._touched[(*self._path, key) if type(key) is str else self._path] = True

    def _lend_lists(self) -> None:
        for key in self._lists:
            self._touched.setdefault((*self._path, key), False)


class WorldCopy:
    """The world twice: as the log has it, and as the rules have left it."""

    def __init__(self, recorded: dict[str, Any]) -> None:
        self.recorded = recorded
        self._touched: Touched = {}
        self.state = WatchedTable.of(recorded, (), self._touched)

    def replace(self, state: dict[str, Any]) -> None:
        if state is not self.state:
            entries = dict(state)
            self.state.clear()
            self.state.update(entries)

    def changes(self) -> dict[str, Any]:
        """The patch from `recorded` to `state`."""
        patches = []
        for path in self._changed():
            before, after = _at(self.recorded, path), _at(self.state, path)
            after = checked_json(after, "the world's state")
            for key in reversed(path):
                before, after = {key: before}, {key: after}
            patches.append(difference(before, after))
        return _joined(patches)

    def revert(self) -> None:
        """Make `state` what is recorded again."""
        for path in self._changed():
            if not path:
                self.state = WatchedTable.of(self.recorded, (), self._touched)
            elif isinstance(table := _at(self.state, path[:-1]), WatchedTable):
                table.restore(path[-1], _at(self.recorded, path))
        self._touched.clear()

    def apply(self, patch: dict[str, Any]) -> None:
        """Change both. They must be alike, as they are after `revert`."""
        _apply(self.recorded, self.state, patch)
        self._touched.clear()

    def _changed(self) -> list[KeyPath]:
        """The outermost places at which the two may differ."""
        touched = self._touched
        return [
            path
            for path, written in touched.items()
            if not any(touched.get(path[:depth]) for depth in range(len(path)))
            and (written or _at(self.state, path) != _at(self.recorded, path))
        ]


def _at(value: Any, path: KeyPath) -> Any:
    for key in path:
        value = dict.get(value, key) if isinstance(value, dict) else None
    return value


def _apply(recorded: dict[str, Any], table: WatchedTable, patch: dict[str, Any]) -> None:
    for key, value in patch.items():
        if isinstance(value, dict) and isinstance(recorded.get(key), dict):
            _apply(recorded[key], table[key], value)
            continue
        if value is None:
            recorded.pop(key, None)
        else:
            recorded[key] = patched(None, value)
        table.restore(key, recorded.get(key))


def _joined(patches: list[dict[str, Any]]) -> dict[str, Any]:
    """One patch for several that change different places."""
    whole: dict[str, Any] = {}
    pending = [(whole, patch) for patch in patches]
    for into, patch in pending:
        for key, value in patch.items():
            if key in into:
                pending.append((into[key], value))
            else:
                into[key] = value
    return whole


def _copied(value: Any) -> Any:
    """Texts are shared with the original, so that comparing the two is quick."""
    if isinstance(value, list):
        flat = {list, dict}.isdisjoint(map(type, value))
        return value.copy() if flat else [_copied(each) for each in value]
    if isinstance(value, dict):
        return {key: _copied(each) for key, each in value.items()}
    return value
