"""Tool calls, signed reasoning and images in the vendors' own wire formats."""

import base64
import json
from dataclasses import replace

import pytest
from fake_service import FakeService, Raw, events
from models.asking import ADD, DOT, SCHEMA, answered, ask, both_ways, request
from models.thinking_service import named

from folkmoot.core.model import Reply, ToolCall, Turn
from folkmoot.models import open_model

pytest.importorskip("pydantic_ai")
pytestmark = [
    pytest.mark.usefixtures("isolated"),
    pytest.mark.filterwarnings("ignore:Model .* is deprecated"),
]

SIGNATURE = base64.b64encode(b"signed by the model").decode()
ARGUMENTS = {"a": 3, "b": 4}


def anthropic(streamed):
    thought = {"type": "thinking", "thinking": "Hmm.", "signature": SIGNATURE}
    use = {"type": "tool_use", "id": "toolu_1", "name": "add", "input": ARGUMENTS}
    usage = {"input_tokens": 9, "output_tokens": 5}
    message = {"id": "m", "type": "message", "role": "assistant", "model": "c", "usage": usage}
    if not streamed:
        return {**message, "content": [thought, use], "stop_reason": "tool_use"}
    pieces = [{"type": "input_json_delta", "partial_json": p} for p in ('{"a": 3,', '"b": 4}')]
    signed = {"type": "signature_delta", "signature": SIGNATURE}
    return named(
        {"type": "message_start", "message": {**message, "content": []}},
        {"type": "content_block_start", "index": 0, "content_block": {**thought, "signature": ""}},
        {"type": "content_block_delta", "index": 0, "delta": signed},
        {"type": "content_block_stop", "index": 0},
        {"type": "content_block_start", "index": 1, "content_block": {**use, "input": {}}},
        *({"type": "content_block_delta", "index": 1, "delta": piece} for piece in pieces),
        {"type": "content_block_stop", "index": 1},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": usage},
        {"type": "message_stop"},
    )


def responses(streamed):
    thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": SIGNATURE}
    use = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "add"}
    output = [thought, {**use, "arguments": json.dumps(ARGUMENTS)}]
    head = {"id": "r", "object": "response", "created_at": 1, "model": "gpt-5.5"}
    whole = {**head, "status": "completed", "output": output}
    if not streamed:
        return whole
    return named(
        {"type": "response.created", "response": {**head, "status": "in_progress", "output": []}},
        *(
            {"type": f"response.output_item.{stage}", "output_index": index, "item": item}
            for index, item in enumerate(output)
            for stage in ("added", "done")
        ),
        {"type": "response.completed", "response": whole},
    )


def gemini(streamed):
    use = {"functionCall": {"name": "add", "args": ARGUMENTS}, "thoughtSignature": SIGNATURE}
    whole = {"candidates": [{"content": {"role": "model", "parts": [use]}, "finishReason": "STOP"}]}
    return events(whole).body if streamed else whole


WIRES = {
    "anthropic:claude-sonnet-4-5": anthropic,
    "openai-responses:gpt-5.5": responses,
    "gemini:gemini-3-pro-preview": gemini,
}
CLAUDE, _, GEMINI = WIRES


@pytest.fixture(params=WIRES)
def vendor(request):
    wire = WIRES[request.param]

    def answer(body):
        streamed = body.get("stream") or "streamGenerate" in service.seen[-1].path
        return events(*wire(True)) if streamed else Raw(wire(False))

    with FakeService(answer) as service:
        base_url = service.origin if wire is gemini else service.url
        service.given = {"name": request.param, "base_url": base_url, "retries": 0}
        yield service


@both_ways
async def test_a_call_comes_back_signed_to_its_maker_alone(vendor, stream):
    model = open_model(vendor.given)
    reply = await model(request(tools=[ADD], stream=stream))
    [call] = reply.calls
    assert (call.name, json.loads(call.arguments), reply.finish) == ("add", ARGUMENTS, "stop")
    assert (await model(request(tools=[ADD], stream=stream))).calls == reply.calls
    await model(answered(reply))
    await model(answered(replace(reply, text="Let me add.")))
    await model(answered(replace(reply, carry="")))
    await open_model(vendor.given | {"name": vendor.given["name"] + "-other"})(answered(reply))
    sent = [json.dumps(body) for body in vendor.requests[2:]]
    assert [SIGNATURE in body for body in sent] == [True, True, False, False]
    assert all(body.count(call.id) == 2 and ADD.description in body for body in sent)
    assert "Let me add." in sent[1]


async def test_asked_for_words_it_still_sees_the_tools(vendor):
    reply = await ask(vendor.given, tools=[ADD], may_call=False)
    sent = json.dumps(vendor.requests[0])
    assert ADD.description in sent and '"none"' in sent.lower()
    assert (reply.calls, reply.carry) == ((), "")


async def test_images_and_a_user_turn_follow_a_result(vendor):
    reply = Reply("", "m", calls=(ToolCall("c", "add", "{"),))
    after = Turn("user", ("And this?",), images=(DOT,))
    await open_model(vendor.given)(answered(reply, after, images=(DOT,)))
    sent = json.dumps(vendor.requests[0])
    assert sent.count(DOT.data) == 2 and "invalid_json" in sent and "And this?" in sent


@pytest.mark.parametrize("vendor", [CLAUDE], indirect=True)
async def test_another_models_ids_are_made_fit_for_anthropic(vendor):
    calls = ToolCall("functions.add:0", "add", "{}"), ToolCall("same", "add", "{}")
    once = answered(Reply("", "m", calls=calls))
    await open_model(vendor.given)(replace(once, turns=[*once.turns, *once.turns[2:]]))
    blocks = [block for message in vendor.requests[0]["messages"] for block in message["content"]]
    ids = [block["id"] for block in blocks if block["type"] == "tool_use"]
    assert ids == [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
    assert len(set(ids)) == 4 and all(each.isalnum() for each in ids)


@pytest.mark.parametrize("vendor", [GEMINI], indirect=True)
async def test_gemini_gets_its_stand_in_for_a_missing_signature(vendor):
    await open_model(vendor.given)(answered(Reply("", "m", calls=(ToolCall("c", "add", "{}"),))))
    assert vendor.requests[0]["contents"][1]["parts"][0]["thoughtSignature"]


@pytest.mark.parametrize("vendor", [GEMINI], indirect=True)
async def test_a_model_that_takes_tools_or_a_shape_gets_the_tools(vendor):
    older = vendor.given | {"name": "gemini:gemini-2.5-pro"}
    assert (await ask(older, tools=[ADD], schema=SCHEMA)).calls
    await ask(older, schema=SCHEMA)
    assert ['["yes", "no"]' in json.dumps(body) for body in vendor.requests] == [False, True]
