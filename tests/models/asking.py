"""Short ways to put a request to a model."""

import pytest

from folkmoot.core.model import Image, ModelFault, Request, ToolSpec, Turn
from folkmoot.models import open_model

SCHEMA = {
    "type": "object",
    "properties": {"vote": {"type": "string", "enum": ["yes", "no"]}},
    "required": ["vote"],
    "additionalProperties": False,
}

both_ways = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


def request(text="Hello?", *, stream=False, **fields):
    if stream:
        fields.setdefault("on_text", lambda piece: None)
    return Request([Turn("system", ("Be brief.",)), Turn("user", (text,))], **fields)


async def ask(spec, text="Hello?", **fields):
    return await open_model(spec)(request(text, **fields))


async def fault_of(spec, **fields):
    with pytest.raises(ModelFault) as raised:
        await ask(spec, **fields)
    return raised.value


ADD = ToolSpec(
    "add",
    "Adds two numbers.",
    {
        "type": "object",
        "properties": {"a": {"type": "integer"}, "b": {"type": "integer"}},
        "required": ["a", "b"],
    },
)
DOT = Image("image/png", "iVBORw0KGgo=", "dot.png")


def answered(reply, *more, images=(), **fields):
    """The request that follows `reply`, with a result for each of its calls."""
    said = Turn("assistant", (reply.text,), reply.calls, carry=reply.carry)
    results = [Turn("tool", ("7",), answers=call.id, images=images) for call in reply.calls]
    return Request([*request().turns, said, *results, *more], tools=[ADD], **fields)
