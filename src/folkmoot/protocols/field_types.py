"""The short way to declare typed fields: a list of choices, a type's name, or a JSON Schema."""

from collections.abc import Mapping
from typing import Any

from folkmoot.core.errors import InputError, inside, suggest
from folkmoot.text.schemas import Shape

_TYPES: dict[str, dict[str, Any]] = {
    "text": {"type": "string", "minLength": 1, "maxLength": 200},
    "speech": {"type": "string", "minLength": 1},
    "number": {"type": "number"},
    "count": {"type": "integer", "minimum": 0},
    "share": {"type": "number", "minimum": 0, "maximum": 1},
    "boolean": {"type": "boolean"},
}


def field_schemas(fields: Mapping[str, Any], *path: str | int) -> dict[str, Any]:
    return {name: field_schema(kind, *path, name) for name, kind in fields.items()}


def field_schema(kind: Any, *path: str | int) -> dict[str, Any]:
    if isinstance(kind, str) and kind in _TYPES:
        return _TYPES[kind]
    if isinstance(kind, list | tuple) and kind:
        if all(type(choice) is int for choice in kind):
            return {"type": "integer", "enum": list(kind)}
        return {"type": "string", "enum": [str(choice) for choice in kind]}
    if not isinstance(kind, Mapping):
        hint = suggest(str(kind), _TYPES)
        raise InputError(
            f'"{path[-1]}" needs a list of choices, a JSON Schema or a type. {hint}', *path
        )
    require_schema(kind, *path)
    return dict(kind)


def require_schema(schema: Mapping[str, Any] | None, *path: str | int) -> None:
    with inside(*path):
        if schema is not None:
            Shape(schema)
