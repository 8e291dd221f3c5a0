"""JSON merge patches, by which a world's state changes."""

from collections.abc import Iterable, Mapping
from typing import Any


def patched(state: Any, patch: Any) -> Any:
    """RFC 7396: mappings merge, None deletes, and anything else replaces."""
    return patched_by_all(state, [patch])


def patched_by_all(state: Any, patches: Iterable[Any]) -> Any:
    """`state` after each patch in turn. It is left as it was, and no mapping is copied twice."""
    copies: dict[int, dict[str, Any]] = {}
    for patch in patches:
        state = _merged(state, patch, copies)
    return state


def _merged(state: Any, patch: Any, copies: dict[int, dict[str, Any]]) -> Any:
    if not isinstance(patch, dict):
        return patch
    if id(state) not in copies:
        state = dict(state) if isinstance(state, dict) else {}
        copies[id(state)] = state
    for key, value in patch.items():
        if value is None:
            state.pop(key, None)
        else:
            state[key] = _merged(state.get(key), value, copies)
    return state


def difference(before: Mapping[str, Any], after: Mapping[str, Any]) -> dict[str, Any]:
    """The merge patch from one state to the next."""
    patch: dict[str, Any] = {key: None for key in before if key not in after}
    for key, value in after.items():
        if isinstance(value, dict) and isinstance(before.get(key), dict):
            if inner := difference(before[key], value):
                patch[key] = inner
        elif value != before.get(key) or type(value) is not type(before.get(key)):
            patch[key] = value
    return patch
