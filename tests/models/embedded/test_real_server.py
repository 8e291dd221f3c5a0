"""A real llama.cpp server, reached as a user's own would be, in both of its wire formats."""

import json

import pytest

from folkmoot.core.model import ModelFault, Request, Turn
from folkmoot.models import open_model

TURNS = [
    Turn("system", ("You teach geography.",)),
    Turn("user", ("Ada: Good morning.",)),
    Turn("assistant", ("Good morning.",)),
    Turn("user", ("What is the capital of France?",)),
]

streaming = pytest.mark.parametrize("streamed", [False, True])


@pytest.fixture(params=["llamacpp", "anthropic"])
def model(request, llama_server, monkeypatch):
    monkeypatch.setenv("SERVER_KEY", llama_server.key)
    path = "/v1" if request.param == "llamacpp" else ""
    return open_model(
        {
            "name": f"{request.param}:smollm2",
            "base_url": llama_server.address + path,
            "api_key_env": "SERVER_KEY",
            "retries": 0,
        }
    )


@streaming
async def test_it_answers_and_reports_its_usage(model, streamed):
    pieces = []
    settings = {"temperature": 0, "max_tokens": 10}
    await model(Request(TURNS, settings | {"max_tokens": 1}))
    reply = await model(Request(TURNS, settings, on_text=pieces.append if streamed else None))
    assert "Paris" in reply.text
    assert "".join(pieces) == (reply.text if streamed else "")
    assert 30 < reply.usage.cached_tokens < reply.usage.input_tokens < 60
    assert 1 < reply.usage.output_tokens <= 10


@streaming
async def test_a_cut_reply_is_kept_and_flagged(model, streamed):
    settings = {"temperature": 0, "max_tokens": 2}
    reply = await model(Request(TURNS, settings, on_text=print if streamed else None))
    assert reply.text and reply.finish == "length"


@streaming
async def test_an_overflow_names_the_window(model, streamed):
    turns = [Turn("user", ("word " * 600,))]
    with pytest.raises(ModelFault) as caught:
        await model(Request(turns, on_text=print if streamed else None))
    assert (caught.value.kind, caught.value.window) == ("overflow", 512)


async def test_a_wrong_key_is_lasting(model, monkeypatch):
    monkeypatch.setenv("SERVER_KEY", "not-the-right-one")
    with pytest.raises(ModelFault, match="SERVER_KEY") as caught:
        await model(Request(TURNS))
    assert caught.value.kind == "lasting"


@streaming
@pytest.mark.parametrize("model", ["llamacpp"], indirect=True)
async def test_chat_completions_enforces_a_schema(model, streamed):
    schema = {
        "type": "object",
        "properties": {"vote": {"enum": ["aye", "nay"]}},
        "required": ["vote"],
        "additionalProperties": False,
    }
    reply = await model(Request(TURNS, schema=schema, on_text=print if streamed else None))
    assert json.loads(reply.text) in ({"vote": "aye"}, {"vote": "nay"})
