"""Writes a Chat Completions request in the form that a given server takes."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from folkmoot.core.codec import as_json
from folkmoot.core.model import ModelFault, Request, Turn
from folkmoot.models.faults import Complaint
from folkmoot.models.route import Route
from folkmoot.models.spec import JsonMode

_OBJECTIONS = (400, 404, 422, 500, 501)
_ABOUT_FORMAT = re.compile(
    r"(?i)response[_ ]?format|json[_ ]?(schema|object|mode)|structured[_ ]output|grammar|guided_"
    r"|output_(config|format)|schema (is|contains)|invalid schema"
)
_ABOUT_ONE_SCHEMA = re.compile(
    r"(?i)invalid (json )?schema|schema (is|contains|conversion)|grammar"
)
_NO_SYSTEM = re.compile(r"(?i)system (role|message)s? (is |are )?not supported")
_STRICT_KEYWORDS = {
    *("type", "title", "description", "enum", "const", "anyOf", "$ref", "$defs"),
    *("properties", "required", "additionalProperties", "items", "minItems", "maxItems"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "pattern"),
}


@dataclass(frozen=True, slots=True)
class Dialect:
    json: JsonMode
    strict: bool
    stream_usage: bool
    max_tokens_field: str
    system_role: bool = True

    @classmethod
    def expected(cls, route: Route, json_mode: JsonMode | None) -> "Dialect":
        provider, cap = route.provider, route.provider.max_tokens_field
        if cap == "max_completion_tokens" and not route.official:
            # Another server behind OpenAI's name may ignore the newer field without a word,
            # whereas one that wants it says so.
            cap = "max_tokens"
        return cls(json_mode or provider.json, provider.strict, provider.stream_usage, cap)

    def encode(self, request: Request, route: Route) -> bytes:
        fields: dict[str, Any] = {"model": route.model, **request.settings}
        if "max_tokens" in fields:
            fields[self.max_tokens_field] = fields.pop("max_tokens")
        if request.schema is not None and self.json != "none":
            fields["response_format"] = self._response_format(request.schema)
        if request.on_text:
            fields["stream"] = True
            if self.stream_usage:
                fields["stream_options"] = {"include_usage": True}
        # A call's own settings win, so that no extra field lifts the cap that a budget set.
        extra = dict(route.body)
        if "max_tokens" in request.settings:
            extra.pop("max_tokens", None)
            extra.pop("max_completion_tokens", None)
        fields |= {name: value for name, value in extra.items() if name not in request.settings}
        turns = request.turns if self.system_role else _without_system(request.turns)
        messages = b",".join([turn.encoded or _encode_turn(turn) for turn in turns])
        try:
            return b'%b,"messages":[%b]}' % (_encode(fields)[:-1], messages)
        except TypeError as error:
            message = f'The settings or "body" of {route.name} are not JSON: {error}.'
            raise ModelFault("lasting", message) from None

    def after(self, complaint: Complaint, request: Request) -> "Dialect":
        """A plainer dialect, if the complaint is about something that can be left out."""
        text = complaint.text
        if complaint.status not in _OBJECTIONS:
            return self
        if (
            request.on_text
            and self.stream_usage
            and re.search("stream_options|include_usage", text)
        ):
            return replace(self, stream_usage=False)
        if request.schema is not None and self.json != "none" and blames_format(complaint):
            return replace(self, json="object" if self.json == "schema" else "none")
        if "max_tokens" in request.settings and "max_completion_tokens" in text:
            older = self.max_tokens_field == "max_tokens"
            return replace(
                self, max_tokens_field="max_completion_tokens" if older else "max_tokens"
            )
        if _NO_SYSTEM.search(text):
            return replace(self, system_role=False)
        return self

    def _response_format(self, schema: Mapping[str, Any]) -> dict[str, Any]:
        if self.json == "object":
            return {"type": "json_object"}
        described: dict[str, Any] = {"name": "answer", "schema": schema}
        if self.strict and schema.get("type") == "object" and _is_strict(schema):
            described["strict"] = True
        return {"type": "json_schema", "json_schema": described}


def blames_format(complaint: Complaint) -> bool:
    return complaint.status in _OBJECTIONS and bool(_ABOUT_FORMAT.search(complaint.text))


def blames_one_schema(complaint: Complaint) -> bool:
    """The server takes schemas, only not this one."""
    return bool(_ABOUT_ONE_SCHEMA.search(complaint.text))


def _is_strict(schema: Any) -> bool:
    """Whether OpenAI's strict mode takes this schema as it stands."""
    if not isinstance(schema, Mapping) or not schema.keys() <= _STRICT_KEYWORDS:
        return False
    if "$ref" in schema:
        return len(schema) == 1
    kind = schema.get("type", ())
    kinds = [kind] if isinstance(kind, str) else kind
    properties = schema.get("properties", {})
    closed = schema.get("additionalProperties") is False
    if "object" in kinds and not (closed and set(schema.get("required", ())) == set(properties)):
        return False
    inner = [*properties.values(), *schema.get("$defs", {}).values(), *schema.get("anyOf", ())]
    if "array" in kinds:
        inner.append(schema.get("items"))
    return bool(kinds or "anyOf" in schema) and all(map(_is_strict, inner))


def _without_system(turns: Sequence[Turn]) -> Sequence[Turn]:
    if len(turns) < 2 or turns[0].role != "system":
        return turns
    return [Turn("user", turns[0].parts + turns[1].parts), *turns[2:]]


def _encode_turn(turn: Turn) -> bytes:
    turn.encoded = _encode({"role": turn.role, "content": turn.text})
    return turn.encoded


def _encode(value: object) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:
        return json.dumps(as_json(value)).encode()
