"""Reads the part of the world's state that a path such as `feeds.{name}` names."""

from collections.abc import Mapping
from typing import Any

from folkmoot.core.errors import InputError, suggest

OWN_NAME = "{name}"


def value_at(state: Mapping[str, Any], path: str, seat: str) -> Any:
    """None if there is nothing there."""
    if path in state:
        return state[path]
    value: Any = state
    for step in path.split("."):
        value = value.get(seat if step == OWN_NAME else step) if isinstance(value, dict) else None
    return value


def require_start(state: Mapping[str, Any], path: str, *place: str | int) -> None:
    """A misspelt path would otherwise pass for an empty list."""
    if path not in state and (first := path.partition(".")[0]) not in (*state, OWN_NAME):
        hint = suggest(first, state) if state else ""
        raise InputError(
            f'the world has no "{first}". {hint} It may start empty, as in {{{first}: []}}.', *place
        )


def collection_at(state: Mapping[str, Any], path: str, seat: str) -> list[Any] | dict[str, Any]:
    found = value_at(state, path, seat)
    if found is None:
        require_start(state, path)
        return []
    if not isinstance(found, list | dict):
        raise InputError(f'"{path}" in the world must be a list or a mapping, not {found!r:.60}.')
    return found


def members(collection: list[Any] | dict[str, Any]) -> list[Any]:
    """A list's items, or a mapping's keys but for those whose value is false or 0."""
    if isinstance(collection, dict):
        return [key for key, value in collection.items() if value != 0]
    return collection


class MemberTest:
    """Whether a name is among the `members`, without going through a long list each time.

    It relies on a recorded list being replaced when it changes, and never edited.
    """

    def __init__(self) -> None:
        self._list: list[Any] = []
        self._names: set[str] = set()

    def __call__(self, collection: list[Any] | dict[str, Any], name: str) -> bool:
        if isinstance(collection, dict):
            return bool(collection.get(name, 0) != 0)
        if collection is not self._list:
            self._list, self._names = collection, set(map(str, collection))
        return name in self._names
