"""Typed answers: read tolerantly, then checked strictly."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import islice
from typing import Any

from folkmoot.core.codec import as_json, encode
from folkmoot.core.errors import InputError
from folkmoot.core.model import BRIEF_TEXT
from folkmoot.core.options import from_json, json_schema
from folkmoot.text.declared_types import as_declared
from folkmoot.text.names import fold, read_option
from folkmoot.text.refusals import is_only_mentioned

_WRAPPER = "answer"
REASON = {"type": "string", "x-optional": True}
"""A field that a model is required to write, so that it comes in its place, and whose absence
does not spoil the answer."""
_TRUTH = dict.fromkeys(("true", "yes", "是", "是的"), True)
_TRUTH |= dict.fromkeys(("false", "no", "否", "不是"), False)


class Unreadable(Exception):
    """Says what is wrong with an answer, in words that its author can act on."""


class Shape:
    """A JSON Schema, or a Python type that pydantic can describe."""

    def __init__(self, schema: Any) -> None:
        try:
            given = as_json(schema) if isinstance(schema, Mapping) else json_schema(schema)
        except (TypeError, RuntimeError) as error:
            raise InputError(
                f"{schema!r:.80} is not a JSON Schema or a usable type: {error}"
            ) from None
        self.kind = None if isinstance(schema, Mapping) else schema
        """The Python type, if it was given as one."""
        # Services take only objects, so anything else travels inside one.
        self._wrapped = given.get("type", "object" if "properties" in given else None) != "object"
        if self._wrapped:
            shared = {"$defs": given.pop("$defs")} if "$defs" in given else {}
            given = object_schema({_WRAPPER: given}) | shared
        self.schema: dict[str, Any] = given
        """What is asked for. It can be stricter than what is accepted."""
        self._needed, self.text = given, encode(given)
        if '"x-' not in self.text:
            self._validator = _validator(self.text)
            return
        self.schema, self._needed = _asked_and_needed(given)
        self.text, self._validator = encode(self.schema), _validator(encode(self._needed))

    def read(self, text: str, aliases: Mapping[str, str]) -> Any:
        """The value in `text`. Raises Unreadable."""
        problem, fitting = None, list[Any]()
        for candidate in self._candidates(text):
            try:
                value = as_json(self._mend(candidate, self._needed, aliases))
                if error := next(self._validator.iter_errors(value), None):
                    value = as_declared(value, self.schema)
                    value = as_json(self._mend(value, self._needed, aliases))
                    error = next(self._validator.iter_errors(value), None)
            except (TypeError, RecursionError):
                continue
            if error is None:
                fitting.append(value)
                continue
            where = ".".join(map(str, error.absolute_path))
            problem = problem or f"{where}: {error.message:.200}".removeprefix(": ")
        if any(value != fitting[0] for value in fitting):
            # One may be an example, a draft or another seat's answer, and nothing says which.
            raise Unreadable("it holds more than one answer")
        if fitting:
            data = fitting[0][_WRAPPER] if self._wrapped else fitting[0]
            try:
                # A type's own validators may ask for more than its schema can say.
                self.value_of(data)
            except ValueError as error:
                raise Unreadable(str(error)) from None
            return data
        raise Unreadable(problem or "it holds no complete JSON object of your own")

    def value_of(self, data: Any) -> Any:
        """What was read, as the Python type."""
        return data if self.kind is None or data is None else from_json(self.kind, encode(data))

    def salvage(self, text: str, aliases: Mapping[str, str]) -> dict[str, Any]:
        """The fields that are right in an answer that is not, and None for the rest."""
        found, shared = {}, {"$defs": self.schema.get("$defs", {})}
        for key, kind in self.schema.get("properties", {}).items():
            try:
                alone = Shape(object_schema({key: kind}) | shared)
                found[key] = alone.read(text if "{" in text else _line(key, text), aliases)[key]
            except Unreadable:
                found[key] = None
        return found

    def _candidates(self, text: str) -> Iterator[Any]:
        for value, start, end in islice(_placed_objects(text), 20):
            if not is_only_mentioned(text, start, end):
                yield value
        required = self._needed.get("required", [])
        if len(required) != 1:
            return
        # With one thing to say, a model or a person often says just that thing.
        (key,) = required
        wanted = self._resolved(self.schema.get("properties", {}).get(key, {}))
        bare = re.sub(r"\A```\w*|```\Z", "", text.strip()).strip()
        try:
            value = json.loads(bare)
            if self._wrapped or not isinstance(value, dict):
                yield {key: value}
        except (ValueError, RecursionError):
            if "{" in bare:
                return
            if "enum" in wanted or wanted.get("type") == "boolean":
                yield {key: bare}
            elif "enum" in self._resolved(wanted.get("items", {})):
                yield {key: [item for item in re.split(r"\s*[,，、>\n]\s*", bare) if item]}

    def _mend(self, value: Any, schema: Any, aliases: Mapping[str, str]) -> Any:
        """Put right what is wrong in form only."""
        schema = self._resolved(schema)
        if isinstance(value, dict) and "properties" in schema:
            known, closed = schema["properties"], schema.get("additionalProperties") is False
            spellings = {fold(key): key for key in known}
            value = {k if k in known else spellings.get(fold(k), k): v for k, v in value.items()}
            return {
                key: self._mend(item, known.get(key, {}), aliases)
                for key, item in value.items()
                if (key in known or not closed) and not _left_blank(key, item, schema)
            }
        if isinstance(value, list):
            return [self._mend(item, schema.get("items", {}), aliases) for item in value]
        if isinstance(value, str):
            return _mend_text(value, schema, aliases)
        return value

    def _resolved(self, schema: Any) -> dict[str, Any]:
        if not isinstance(schema, dict):
            return {}
        if len(real := [s for s in schema.get("anyOf", ()) if s != {"type": "null"}]) == 1:
            return self._resolved(real[0])
        name = str(schema.get("$ref", "")).removeprefix("#/$defs/")
        found: dict[str, Any] = self.schema.get("$defs", {}).get(name, schema)
        return found


def object_schema(properties: Mapping[str, Any], *required: str) -> dict[str, Any]:
    """A closed object. With no `required` named, every property is."""
    return {
        "type": "object",
        "properties": dict(properties),
        "required": list(required or properties),
        "additionalProperties": False,
    }


def preferring(field: Mapping[str, Any], **keywords: Any) -> dict[str, Any]:
    """A field with limits that a model is held to where it can be, and that others judge."""
    return {**field, "x-preferred": keywords}


def _asked_and_needed(schema: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Takes the marks of `REASON` and `preferring` out of an object's fields."""
    if not isinstance(fields := schema.get("properties"), dict):
        return schema, schema
    asked, needed, required = dict(fields), dict(fields), schema.get("required", [])
    for key, kind in fields.items():
        if kind == REASON:
            asked[key] = needed[key] = BRIEF_TEXT
            required = [name for name in required if name != key]
        elif isinstance(kind, dict) and "x-preferred" in kind:
            needed[key] = plain = dict(kind)
            preferred = plain.pop("x-preferred")
            asked[key] = plain | preferred
    return schema | {"properties": asked}, schema | {"properties": needed, "required": required}


def _left_blank(key: str, value: Any, schema: dict[str, Any]) -> bool:
    """Models write null for an optional field that they mean to leave out."""
    kind = schema["properties"].get(key, {})
    never_null = isinstance(kind, dict) and isinstance(kind.get("type"), str)
    return value is None and never_null and key not in schema.get("required", ())


def _line(key: str, text: str) -> str:
    """As JSON, the lines that answer in the form `key: value`."""
    split = (re.split("[:：]", line, maxsplit=1) for line in text.splitlines())
    given = [
        pair[1] for pair in split if len(pair) == 2 and fold(pair[0].lstrip("- ")) == fold(key)
    ]
    return "\n".join(encode({key: value.strip(" *")}) for value in given) or "{}"


def _mend_text(text: str, schema: dict[str, Any], aliases: Mapping[str, str]) -> Any:
    if "enum" in schema and all(isinstance(option, str) for option in schema["enum"]):
        return read_option(text, schema["enum"], aliases) or text
    if schema.get("type") == "boolean":
        return _TRUTH.get(fold(text).strip(" .!。“”\"'"), text)
    if schema.get("type") in ("number", "integer"):
        try:
            number = float(text)
        except ValueError:
            return text
        if math.isfinite(number):
            return int(number) if number.is_integer() else number
    return text


def objects_in(text: str) -> Iterator[Any]:
    return (value for value, _, _ in _placed_objects(text))


def _placed_objects(text: str) -> Iterator[tuple[Any, int, int]]:
    decoder, end = json.JSONDecoder(strict=False), 0
    for opening in islice(re.finditer(r"\{", text), 200):
        if opening.start() >= end:
            try:
                value, end = decoder.raw_decode(text, opening.start())
            except (ValueError, RecursionError):
                continue
            yield value, opening.start(), end


@lru_cache(maxsize=512)
def _validator(text: str) -> Any:
    from jsonschema import Draft202012Validator, SchemaError
    from referencing import Registry

    schema = json.loads(text)
    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        raise InputError(f"this is not a valid JSON Schema: {error.message:.200}") from None
    if re.search(r'"\$(?:dynamicR|r)ef":"[^#]', text):
        raise InputError('a "$ref" may only point inside its own schema, as in "#/$defs/Name".')
    # An empty registry keeps a `$ref` from being fetched over the network.
    return Draft202012Validator(schema, registry=Registry())
