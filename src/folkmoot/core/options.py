"""Turns the mappings that users write into dataclasses, with errors a person can act on."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, TypeVar, cast

from annotated_types import Ge, Gt, MinLen

from folkmoot.core.errors import InputError, suggest

if TYPE_CHECKING:
    from pydantic import TypeAdapter
    from pydantic_core import ErrorDetails

_T = TypeVar("_T")
Path = tuple[str | int, ...]

Count = Annotated[int, Ge(1)]
Amount = Annotated[float, Gt(0)]
Text = Annotated[str, MinLen(1)]
_BUILDING = threading.RLock()


class Options:
    """A dataclass that `parse` can fill. Its attribute docstrings describe the keys to editors."""

    __pydantic_config__: ClassVar[Any] = {
        "extra": "forbid",
        "coerce_numbers_to_str": True,
        "allow_inf_nan": False,
        "use_attribute_docstrings": True,
        "revalidate_instances": "always",
    }


def parse(kind: type[_T], data: object, *path: str | int) -> _T:
    """Check `data`, a mapping or an instance, against `kind`. An error's path starts at `path`."""
    from pydantic import ValidationError

    try:
        value: _T = _adapter(cast(Any, kind)).validate_python(data)
    except ValidationError as invalid:
        raise _explain(kind, data, invalid.errors()).under(*path) from None
    return value


def json_schema(kind: Any) -> dict[str, Any]:
    """The JSON Schema of a Python type."""
    return _adapter(kind).json_schema()


def from_json(kind: Any, text: str) -> Any:
    """JSON as a value of a Python type. Raises ValueError, in words for whoever wrote the JSON."""
    from pydantic import ValidationError

    try:
        return _adapter(kind).validate_json(text)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise ValueError(f"{where}: {first['msg']:.200}".removeprefix(": ")) from None


@cache
def _adapter(kind: Any) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter

    # It parses source for the docstrings, which Python 3.11 cannot do in two threads at once.
    with _BUILDING:
        return TypeAdapter(kind)


_UNKNOWN = ("unexpected_keyword_argument", "extra_forbidden")
_WANTED = {
    "string_type": "text",
    "list_type": "a list",
    "tuple_type": "a list",
    "sequence_str": "a list",
    "is_instance_of": "a list",
    "dict_type": "a mapping of keys to values",
    "dataclass_type": "a mapping of keys to values",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "int_from_float": "a whole number",
    "float_type": "a number",
    "float_parsing": "a number",
    "callable_type": "a function",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
}


def _explain(kind: type, data: object, errors: "Sequence[ErrorDetails]") -> InputError:
    """Every branch of a union complains; the one that got furthest is what the user meant."""
    placed = [(_place(data, error), error) for error in errors]
    path, error = max(placed, key=lambda pair: _relevance(*pair))
    context, given = error.get("ctx", {}), error["input"]
    if isinstance(raised := context.get("error"), InputError):
        return raised.under(*path)
    name = next((f'"{step}"' for step in reversed(path) if isinstance(step, str)), "the value")
    if path and isinstance(path[-1], int):
        name = f"item {path[-1] + 1} of {name}"
    if error["type"] in _UNKNOWN:
        hint = suggest(str(path[-1]), _keys_at(kind, path[:-1]))
        return InputError(f"unknown key {name}. {hint}", *path)
    if error["type"] == "missing":
        return InputError(f"the key {name} is missing. Add it.", *path)
    shown = "empty" if given is None else f"{given!r:.60}"
    if error["type"] == "literal_error":
        choices = context["expected"].split("'")[1::2]
        hint = suggest(str(given), choices) if choices else f"Use {context['expected']}."
        return InputError(f"{name} cannot be {shown}. {hint}", *path)
    if error["type"] in _WANTED:
        wanted = {_WANTED[e["type"]]: None for p, e in placed if p == path and e["type"] in _WANTED}
        return InputError(f"{name} must be {' or '.join(wanted)}, not {shown}.", *path)
    if error["type"] in ("string_too_short", "too_short") and not given:
        return InputError(f"{name} is empty. Fill it in.", *path)
    rule = error["msg"].removeprefix("Input ").removeprefix("Value error, ")
    return InputError(f"{name} is {shown}, but {rule[0].lower()}{rule[1:]}.", *path)


def _relevance(path: Path, error: "ErrorDetails") -> tuple[bool, int, bool]:
    return error["type"] in _UNKNOWN, len(path), error["type"] not in _WANTED


def _place(data: Any, error: "ErrorDetails") -> Path:
    """The error's location without pydantic's labels for the branches of a union."""
    path: list[str | int] = []
    for step in error["loc"]:
        indexed = isinstance(data, list | tuple) and isinstance(step, int)
        if indexed or (isinstance(data, Mapping) and step in data):
            data = data[step]
        elif isinstance(data, Options) and hasattr(data, str(step)):
            data = getattr(data, str(step))
        else:
            continue
        path.append(step)
    if error["type"] == "missing":
        path.append(error["loc"][-1])
    return tuple(path)


def _keys_at(kind: type, path: Path) -> list[str]:
    root = json_schema(kind)

    def branches(schema: Any) -> Iterator[dict[str, Any]]:
        if not isinstance(schema, dict):
            return
        if "$ref" in schema:
            schema = root["$defs"][schema["$ref"].rpartition("/")[2]]
        yield schema
        for option in schema.get("anyOf", ()):
            yield from branches(option)

    def inside(schema: dict[str, Any], step: str | int) -> Any:
        if isinstance(step, int):
            return schema.get("items")
        return schema.get("properties", {}).get(step, schema.get("additionalProperties"))

    here = list(branches(root))
    for step in path:
        here = [branch for schema in here for branch in branches(inside(schema, step))]
    return [key for schema in here for key in schema.get("properties", ())]
