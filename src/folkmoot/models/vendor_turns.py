"""Turns to pydantic-ai's messages, and the calls in its responses back again."""

import base64
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter
from pydantic_ai import messages

from folkmoot.core.codec import valid_text
from folkmoot.core.model import ModelFault, Request, ToolCall, Turn
from folkmoot.models import signed_reasoning
from folkmoot.models.calls import identified, invented_id, sendable_arguments
from folkmoot.models.route import Route

_Part = messages.ThinkingPart | messages.TextPart | messages.ToolCallPart

_PARTS = TypeAdapter(list[_Part])
_SAFE_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")
_RANDOM_ID = "pyd_ai_"
"""How the ids begin that pydantic-ai draws for a service that gives none."""


def history(turns: Sequence[Turn], route: Route) -> Iterator[messages.ModelMessage]:
    waiting: list[messages.ModelRequestPart] = []
    calls: dict[str, ToolCall] = {}
    used: set[str] = set()
    for place, turn in enumerate(turns):
        if turn.role == "system":
            waiting.append(messages.SystemPromptPart(valid_text(turn.text)))
        elif turn.role == "user":
            waiting.append(messages.UserPromptPart(_content(turn)))
        elif turn.role == "tool":
            if (call := calls.get(turn.answers)) is None:
                raise ModelFault("refused", "The prompt holds a tool's result without its call.")
            waiting.append(messages.ToolReturnPart(call.name, _content(turn), call.id))
        else:
            yield messages.ModelRequest(waiting)
            waiting = []
            calls = {call.id: _sendable(call, place, used) for call in turn.calls}
            yield _response(turn, calls, route)
    yield messages.ModelRequest(waiting)


def calls_in(
    response: messages.ModelResponse, request: Request, route: Route
) -> tuple[tuple[ToolCall, ...], str]:
    """The response's calls, and their carry."""
    parts = [part for part in response.parts if isinstance(part, _Part)]
    places = [at for at, part in enumerate(parts) if isinstance(part, messages.ToolCallPart)]
    if not (places and request.tools and request.may_call):
        return (), ""
    calls = identified((_call(p) for p in parts if isinstance(p, messages.ToolCallPart)), request)
    if not any(isinstance(p, messages.ThinkingPart) or p.id or p.provider_details for p in parts):
        return calls, ""
    # Signatures sit on any kind of part and cover their order, so all of the parts are kept.
    dumped = _PARTS.dump_python(parts, mode="json", exclude_none=True)
    for at, call in zip(places, calls, strict=True):
        dumped[at] |= {"tool_call_id": call.id, "args": None}
    origin = {
        "model_name": response.model_name,
        "provider_name": response.provider_name,
        "canonical_system": response.canonical_system,
    }
    return calls, signed_reasoning.pack(route, {"origin": origin, "parts": dumped})


def _call(part: messages.ToolCallPart) -> ToolCall:
    given = "" if part.tool_call_id.startswith(_RANDOM_ID) else part.tool_call_id
    written = part.args if isinstance(part.args, str) else part.args_as_json_str()
    return ToolCall(given, part.tool_name, written)


def _sendable(call: ToolCall, place: int, used: set[str]) -> ToolCall:
    """Anthropic wants ids of few characters, unique in the whole prompt, whoever made them."""
    fit = call.id not in used and _SAFE_ID.fullmatch(call.id)
    call_id = call.id if fit else invented_id(place, call.id)
    used.add(call_id)
    return ToolCall(call_id, valid_text(call.name), sendable_arguments(call))


def _content(turn: Turn) -> Any:
    text = valid_text(turn.text)
    if not turn.images:
        return text
    images = [
        messages.BinaryContent(base64.b64decode(image.data), media_type=image.media_type)
        for image in turn.images
    ]
    return [text, *images] if text else images


def _response(turn: Turn, calls: dict[str, ToolCall], route: Route) -> messages.ModelResponse:
    """What the turn says, in the frame of the parts that it was made from if those fit."""
    kept, origin = _kept(turn, route)
    text, unplaced = valid_text(turn.text), dict(calls)
    said = "".join(part.content for part in kept if isinstance(part, messages.TextPart))
    unchanged = said.strip() == text.strip()
    parts: list[_Part] = []
    for part in kept:
        if isinstance(part, messages.ToolCallPart):
            if call := unplaced.pop(part.tool_call_id, None):
                parts.append(replace(part, tool_call_id=call.id, args=call.arguments))
        elif unchanged or isinstance(part, messages.ThinkingPart):
            parts.append(part)
    if text.strip() and not unchanged:
        calling = (at for at, part in enumerate(parts) if isinstance(part, messages.ToolCallPart))
        parts.insert(next(calling, len(parts)), messages.TextPart(text))
    parts += [messages.ToolCallPart(c.name, c.arguments, c.id) for c in unplaced.values()]
    return messages.ModelResponse(parts, **origin)


def _kept(turn: Turn, route: Route) -> tuple[list[_Part], dict[str, Any]]:
    if packed := signed_reasoning.unpack(route, turn.carry):
        try:
            return _PARTS.validate_python(packed["parts"]), packed["origin"]
        except ValueError:
            # Another version of pydantic-ai wrote it. The turn can go without, as after a cut.
            pass
    return [], {}
