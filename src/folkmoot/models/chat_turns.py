"""Writes a prompt's turns as Chat Completions messages."""

import json
from collections.abc import Iterator, Sequence
from itertools import takewhile
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec

from folkmoot.core.codec import as_json
from folkmoot.core.model import Image, Turn
from folkmoot.models import signed_reasoning
from folkmoot.models.calls import sendable_arguments
from folkmoot.models.route import Route

SHORT_PROMPT = 12
"""Turns. So few are quick to encode again, and a crowd's copies would double its memory."""
_encoded = attrgetter("encoded")
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}


class Echo(NamedTuple):
    """What a server wants back with the calls in a history."""

    own: bool = True
    """It takes the reasoning that it sent."""
    filler: str | None = None
    """The `reasoning_content` to send where there is none."""
    signed: bool = False
    """Calls need a thought signature, or Gemini's stand-in for one."""
    every_turn: bool = False
    """In a request with tools, assistant turns without calls need the filler too."""


def encode_turns(
    turns: Sequence[Turn], route: Route, echo: Echo, *, with_tools: bool
) -> list[bytes]:
    """Only plain text is kept in `Turn.encoded`, since only that is the same for every model."""
    filler = echo.filler if with_tools and echo.every_turn else None
    messages = list(takewhile(bool, map(_encoded, turns))) if filler is None else []
    # A tool message holds text alone, so its images wait for the next user message.
    waiting: list[dict[str, Any]] = []
    for turn in turns[len(messages) :]:
        if not (turn.calls or turn.images or waiting):
            encoded = turn.encoded or _plain(turn)
            turn.encoded = encoded if len(turns) > SHORT_PROMPT else turn.encoded
            messages.append(encoded if filler is None else _filled(turn, filler))
        elif turn.role == "tool":
            messages.append(_plain(turn))
            waiting += _shown(turn.images, turn.answers)
        elif turn.role == "user":
            words = [{"type": "text", "text": turn.text}] if turn.text else []
            messages.append(_user([*waiting, *words, *_shown(turn.images)]))
            waiting = []
        else:
            if waiting:
                messages.append(_user(waiting))
                waiting = []
            messages.append(_calling(turn, route, echo) if turn.calls else _filled(turn, filler))
    if waiting:
        messages.append(_user(waiting))
    return messages


def encode(value: object) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:
        return json.dumps(as_json(value)).encode()


def _plain(turn: Turn) -> bytes:
    message = {"role": turn.role, "content": turn.text}
    if turn.role == "tool":
        message["tool_call_id"] = turn.answers
    return encode(message)


def _filled(turn: Turn, filler: str | None) -> bytes:
    plain = turn.encoded or _plain(turn)
    if filler is None or turn.role != "assistant":
        return plain
    return b'%b,"reasoning_content":%b}' % (plain[:-1], encode(filler))


def _user(content: list[dict[str, Any]]) -> bytes:
    return encode({"role": "user", "content": content})


def _shown(images: Sequence[Image], call: str = "") -> Iterator[dict[str, Any]]:
    for image in images:
        if call:
            # The call's id ties the image to its result, in whatever language the prompt is.
            yield {"type": "text", "text": f"[{call}] {image.name}".strip()}
        url = f"data:{image.media_type};base64,{image.data}"
        yield {"type": "image_url", "image_url": {"url": url}}


def _calling(turn: Turn, route: Route, echo: Echo) -> bytes:
    kept = signed_reasoning.unpack(route, turn.carry) or {}
    extras = kept.get("extras", {})
    calls: list[dict[str, Any]] = []
    for call in turn.calls:
        function = {"name": call.name, "arguments": sendable_arguments(call)}
        calls.append({"id": call.id, "type": "function", "function": function})
        if call.id in extras:
            calls[-1]["extra_content"] = extras[call.id]
    if echo.signed:
        # Gemini signs the first call of a reply, and checks no other.
        calls[0].setdefault("extra_content", _UNSIGNED)
    message = {"role": "assistant", "content": turn.text or None, "tool_calls": calls}
    if echo.own:
        message |= kept.get("fields", {})
    if echo.filler is not None:
        message.setdefault("reasoning_content", echo.filler)
    return encode(message)
