"""Marks on the type of a scenario's key, as in `rounds: Safe[int]`. They change no value.

A scenario that is sent over HTTP may hold only the keys that are marked as safe.
"""

from dataclasses import dataclass, fields
from enum import Enum, auto
from typing import Annotated, Any, TypeVar, get_type_hints

_T = TypeVar("_T")


class KeyMark(Enum):
    SAFE = auto()
    NAME = auto()
    PATH = auto()
    TEMPLATE = auto()
    INHERITED = auto()


Safe = Annotated[_T, KeyMark.SAFE]
"""Allowed over HTTP. If the type allows a function, only a built-in's name is. If it is a
dataclass, its fields need marks of their own."""
SafeName = Annotated[_T, KeyMark.NAME]
"""Allowed over HTTP, as a bare word that no installed package claims."""
SafePath = Annotated[_T, KeyMark.PATH]
"""Allowed over HTTP, for files within the upload."""
SafeTemplate = Annotated[_T, KeyMark.TEMPLATE]
"""Allowed over HTTP, as any text that names no code."""
Inherited = Annotated[_T, KeyMark.INHERITED]
"""A bench's baselines take this key from the scenario under test."""


@dataclass(frozen=True)
class Unsafe:
    """Refused over HTTP as `what`, unless its value is one of those `allowed`."""

    what: str
    allowed: tuple[str, ...] = ()


def marks_of(kind: Any) -> dict[str, tuple[object, ...]]:
    """Each field of a dataclass, with its marks."""
    hints = get_type_hints(kind, include_extras=True)
    return {key.name: getattr(hints[key.name], "__metadata__", ()) for key in fields(kind)}
