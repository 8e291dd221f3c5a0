"""What every client does to tool calls, on their way in and on their way back."""

import hashlib
from collections.abc import Iterable
from typing import Any

import msgspec

from folkmoot.core.codec import valid_text
from folkmoot.core.model import Request, ToolCall

_ID_LENGTH = 9
"""Mistral's chat templates take exactly this many letters and digits, and others take any."""


def identified(calls: Iterable[ToolCall], request: Request) -> tuple[ToolCall, ...]:
    """The calls, each with an id of its own and with arguments that are not blank."""
    done: dict[str, ToolCall] = {}
    for place, call in enumerate(calls):
        name, arguments = valid_text(call.name), valid_text(call.arguments)
        given = valid_text(call.id)
        if not given or given in done:
            given = invented_id(request.seed, len(request.turns), place, name, arguments)
        done[given] = ToolCall(given, name, arguments if arguments.strip() else "{}")
    return tuple(done.values())


def invented_id(*facts: object) -> str:
    """Not random, so that the same seed and replies give the same log."""
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:_ID_LENGTH]


def sendable_arguments(call: ToolCall) -> str:
    """Servers parse the calls in a history, and refuse it whole if one is not a JSON object.

    The model still gets to see what it wrote, beside the error that answers it.
    """
    written = valid_text(call.arguments)
    try:
        msgspec.json.decode(written, type=dict[str, Any])
    except (msgspec.MsgspecError, RecursionError):
        wrapped = {"invalid_json": written} if written.strip() else {}
        return msgspec.json.encode(wrapped).decode()
    return written
