"""Checks on values that a user's code hands over."""

from collections.abc import Iterable
from typing import Any

from folkmoot.core.codec import as_json
from folkmoot.core.errors import InputError


def listed(items: Any) -> list[Any]:
    """Several things, or one name or seat, as a list."""
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]


def checked_json(value: Any, what: str) -> Any:
    try:
        return as_json(value)
    except TypeError as error:
        raise InputError(f"{what} must hold only JSON values: {error}") from None
