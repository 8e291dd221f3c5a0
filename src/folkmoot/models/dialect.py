"""Writes a Chat Completions request in the form that a given server takes."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from folkmoot.core.model import ModelFault, Request, ToolSpec, Turn
from folkmoot.models.chat_turns import Echo, encode, encode_turns
from folkmoot.models.faults import ErrorReply
from folkmoot.models.route import Route
from folkmoot.models.spec import JsonMode

_OBJECTIONS = (400, 404, 422, 500, 501)
_ABOUT_FORMAT = re.compile(
    r"(?i)response[_ ]?format|json[_ ]?(schema|object|mode)|structured[_ ]output|grammar|guided_"
    r"|output_(config|format)|response[_ ]mime[_ ]type|schema (is|contains)|invalid schema"
)
_ABOUT_ONE_SCHEMA = re.compile(
    r"(?i)invalid (json )?schema|schema (is|contains|conversion)|grammar"
)
_ABOUT_CHOICE = re.compile(r"(?i)tool[_ ]?choice")
_NO_ECHO = re.compile(
    r"(?i)not (permitted|allowed|supported)|unsupported|unknown|unrecognized|extra_forbidden"
    r"|additional propert|remove"
)
_NO_SYSTEM = re.compile(r"(?i)system (role|message)s? (is |are )?not supported")
_STRICT_KEYWORDS = {
    *("type", "title", "description", "enum", "const", "anyOf", "$ref", "$defs"),
    *("properties", "required", "additionalProperties", "items", "minItems", "maxItems"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "pattern"),
}


class Dialect(NamedTuple):
    json: JsonMode
    strict: bool
    stream_usage: bool
    max_tokens_field: str
    echo: Echo
    system_role: bool = True
    tool_choice: bool = True
    """It obeys `tool_choice: none`. Otherwise the only way to ask for words is to send no tools."""
    tools_with_format: bool = True

    @classmethod
    def expected(cls, route: Route, json_mode: JsonMode | None) -> "Dialect":
        provider, cap = route.provider, route.provider.max_tokens_field
        if cap == "max_completion_tokens" and not route.official:
            # Another server behind OpenAI's name may ignore the newer field without a word,
            # whereas one that wants it says so.
            cap = "max_tokens"
        return cls(
            json_mode or provider.json,
            provider.strict,
            provider.stream_usage,
            cap,
            Echo(filler=provider.reasoning_filler, every_turn=provider.reasoning_every_turn),
            tool_choice=provider.tool_choice,
            tools_with_format=provider.tools_with_format,
        )

    def encode(self, request: Request, route: Route) -> bytes:
        fields: dict[str, Any] = {"model": route.model, **request.settings}
        if "max_tokens" in fields:
            fields[self.max_tokens_field] = fields.pop("max_tokens")
        level = fields.pop("reasoning", None)
        if self._sends_tools(request):
            fields["tools"] = [_definition(tool) for tool in request.tools]
            if not request.may_call:
                fields["tool_choice"] = "none"
        if request.schema is not None and self._sends_format(request):
            fields["response_format"] = self._response_format(request.schema)
        if request.on_text:
            fields["stream"] = True
            if self.stream_usage:
                fields["stream_options"] = {"include_usage": True}
        if route.body:
            fields |= _extra_fields(route.body, fields, request.settings)
        if level:
            form = route.provider.reasoning_off if level == "none" else route.provider.reasoning_on
            fields = _with_reasoning(fields, form, level)
        turns = request.turns if self.system_role else _without_system(request.turns)
        messages = encode_turns(turns, route, self.echo, with_tools="tools" in fields)
        try:
            messages[0] = b'%b,"messages":[%b' % (encode(fields)[:-1], messages[0])
        except TypeError as error:
            message = f'The settings or "body" of {route.name} are not JSON: {error}.'
            raise ModelFault("lasting", message) from None
        # A long prompt is copied only once.
        messages[-1] += b"]}"
        return b",".join(messages)

    def after(self, complaint: ErrorReply, request: Request) -> "Dialect":
        """A plainer dialect, if the complaint is about something that can be left out."""
        text = complaint.text
        if complaint.status not in _OBJECTIONS:
            return self
        if (
            request.on_text
            and self.stream_usage
            and re.search("stream_options|include_usage", text)
        ):
            return self._replace(stream_usage=False)
        if self._sends_format(request) and blames_format(complaint):
            if self._sends_tools(request):
                # Few servers say that it is the pair that they object to.
                return self._replace(tools_with_format=False)
            return self._replace(json="object" if self.json == "schema" else "none")
        if self._sends_tools(request) and not request.may_call and _ABOUT_CHOICE.search(text):
            return self._replace(tool_choice=False)
        uses_tools = request.tools or any(turn.calls for turn in request.turns)
        if uses_tools and (echo := self._echo_after(text)):
            return self._replace(echo=echo)
        if "max_tokens" in request.settings and "max_completion_tokens" in text:
            older = self.max_tokens_field == "max_tokens"
            return self._replace(
                max_tokens_field="max_completion_tokens" if older else "max_tokens"
            )
        if _NO_SYSTEM.search(text):
            return self._replace(system_role=False)
        return self

    def _echo_after(self, text: str) -> Echo | None:
        if re.search(r"(?i)thought[_ ]?signature", text):
            return self.echo._replace(signed=True)
        if re.search(r"\breasoning(_content|_details|['\"`\\])", text) and _NO_ECHO.search(text):
            return self.echo._replace(own=False, filler=None)
        if "reasoning_content" in text:
            # If a filler with each call was not enough, the plain turns want one too.
            every_turn = self.echo.every_turn or self.echo.filler is not None
            return self.echo._replace(filler=" ", every_turn=every_turn)
        return None

    def _sends_tools(self, request: Request) -> bool:
        if not request.tools or request.may_call:
            return bool(request.tools)
        # Where only one of the two can go, a shape is worth more than tools that may not be used.
        return self.tool_choice and (self.tools_with_format or not self._sends_format(request))

    def _sends_format(self, request: Request) -> bool:
        if request.schema is None or self.json == "none":
            return False
        return self.tools_with_format or not (request.tools and request.may_call)

    def _response_format(self, schema: Mapping[str, Any]) -> dict[str, Any]:
        if self.json == "object":
            return {"type": "json_object"}
        described: dict[str, Any] = {"name": "answer", "schema": schema}
        if self.strict and schema.get("type") == "object" and _is_strict(schema):
            described["strict"] = True
        return {"type": "json_schema", "json_schema": described}


def blames_format(complaint: ErrorReply) -> bool:
    return complaint.status in _OBJECTIONS and bool(_ABOUT_FORMAT.search(complaint.text))


def blames_one_schema(complaint: ErrorReply) -> bool:
    """The server takes schemas, only not this one."""
    return bool(_ABOUT_ONE_SCHEMA.search(complaint.text))


def _extra_fields(
    body: Mapping[str, Any], fields: Mapping[str, Any], settings: Mapping[str, Any]
) -> dict[str, Any]:
    # A call's own settings win, so that no extra field lifts the cap that a budget set.
    barred = set(settings)
    if "max_tokens" in settings:
        barred.add("max_completion_tokens")
    if "tools" not in fields and "tools" not in body:
        # Without tools, OpenAI refuses these.
        barred |= {"parallel_tool_calls", "tool_choice"}
    elif "tool_choice" in fields:
        barred.add("tool_choice")
    return {name: value for name, value in body.items() if name not in barred}


def _with_reasoning(fields: Any, form: Mapping[str, Any], level: str) -> dict[str, Any]:
    """`fields` with the provider's form for `level` laid over them, table by table."""
    merged = dict(fields) if isinstance(fields, dict) else {}
    for name, value in form.items():
        if isinstance(value, dict):
            merged[name] = _with_reasoning(merged.get(name), value, level)
        else:
            merged[name] = level if value == "{level}" else value
    return merged


def _definition(tool: ToolSpec) -> dict[str, Any]:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}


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
    return [Turn("user", turns[0].parts + turns[1].parts, images=turns[1].images), *turns[2:]]
