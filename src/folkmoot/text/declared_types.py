"""Decodes the values that a model sent as strings, where a JSON Schema declares another type."""

import json
import math
from collections.abc import Mapping
from typing import Any

Schema = Mapping[str, Any]

_KINDS = {
    dict: "object",
    list: "array",
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    type(None): "null",
}
# Chat templates print arguments with Jinja, so models learn Python's spellings too.
_CONSTANTS = {"True": "true", "False": "false", "None": "null"}
_MOST_ENCODINGS = 3


def as_declared(value: Any, schema: Any, root: Schema | None = None) -> Any:
    """`value`, with "[1]" as [1] wherever a list is due, and "3" as 3 wherever a number is.

    A string stays as it is if the schema allows one, or if it does not hold the declared type.
    `root` is the schema that a `$ref` points into.
    """
    root = schema if root is None else root
    options = _alternatives(schema, root, set())
    if isinstance(value, str):
        value = _decoded(value, {kind for option in options for kind in _kinds(option)})
    if isinstance(value, dict):
        objects = [option for option in options if "object" in _kinds(option)]
        return {key: as_declared(item, _field(objects, key), root) for key, item in value.items()}
    if isinstance(value, list):
        arrays = [option for option in options if "array" in _kinds(option)]
        return [as_declared(item, _item(arrays, at), root) for at, item in enumerate(value)]
    return value


def _decoded(text: str, kinds: set[str]) -> Any:
    if "string" in kinds or not kinds:
        return text
    value: Any = text
    for _ in range(_MOST_ENCODINGS):
        if isinstance(value, str):
            try:
                value = json.loads(_CONSTANTS.get(value.strip(), value), strict=False)
            except (ValueError, RecursionError):
                return text
    if isinstance(value, float):
        if not math.isfinite(value):
            return text
        value = int(value) if value.is_integer() and "number" not in kinds else value
    kind = _KINDS[type(value)]
    return value if kind in kinds or (kind == "integer" and "number" in kinds) else text


def _alternatives(schema: Any, root: Schema, followed: set[str]) -> list[Schema]:
    """The plain schemas that a value may follow, with unions and references opened."""
    if not isinstance(schema, Mapping):
        return [{}] if schema else []
    if "type" in schema:
        return [schema]
    if isinstance(reference := schema.get("$ref"), str):
        if reference in followed:
            return []
        followed.add(reference)
        target: Any = root
        for step in reference.split("/")[1:]:
            target = target.get(step, {}) if isinstance(target, Mapping) else {}
        return _alternatives(target, root, followed)
    for union in ("anyOf", "oneOf", "allOf"):
        if isinstance(parts := schema.get(union), list | tuple) and "properties" not in schema:
            return [found for part in parts for found in _alternatives(part, root, followed)]
    return [schema]


def _kinds(schema: Schema) -> list[str]:
    if declared := schema.get("type"):
        return list(map(str, declared)) if isinstance(declared, list | tuple) else [str(declared)]
    if isinstance(values := [schema["const"]] if "const" in schema else schema.get("enum"), list):
        return [_KINDS.get(type(value), "string") for value in values]
    if "properties" in schema:
        return ["object"]
    return ["array"] if "items" in schema else list(_KINDS.values())


def _field(objects: list[Schema], key: str) -> Schema:
    listed = (option.get("properties") for option in objects)
    named = [fields[key] for fields in listed if isinstance(fields, Mapping) and key in fields]
    return {"anyOf": named or [option.get("additionalProperties", {}) for option in objects]}


def _item(arrays: list[Schema], at: int) -> Schema:
    found = []
    for option in arrays:
        leading = option.get("prefixItems")
        placed = isinstance(leading, list) and leading[at : at + 1]
        found += placed or [option.get("items", {})]
    return {"anyOf": found}
