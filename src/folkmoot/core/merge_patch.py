"""JSON merge patches, by which a world's state changes."""

from typing import Any


def patched(state: Any, patch: Any) -> Any:
    """RFC 7396: mappings merge, None deletes, and anything else replaces."""
    if not isinstance(patch, dict):
        return patch
    merged = dict(state) if isinstance(state, dict) else {}
    for key, value in patch.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = patched(merged.get(key), value)
    return merged
