"""Tool calls, reasoning that must come back, and images, over Chat Completions."""

import json
from dataclasses import replace

import pytest
from fake_service import Raw, Say, delta, events, failure, wire_server
from models.asking import ADD, DOT, SCHEMA, answered, ask, both_ways, fault_of, request

from folkmoot.core.model import Reply, ToolCall, Turn
from folkmoot.models import open_model

pytestmark = pytest.mark.usefixtures("isolated")

CALLING = Say(calls=[("add", {"a": 3, "b": 4})])
FOREIGN = Reply("", "m", calls=(ToolCall("c1", "add", "{}"), ToolCall("c2", "add", "{}")))


def piece(name=None, arguments=None, **fields):
    return delta(tool_calls=[{**fields, "function": {"name": name, "arguments": arguments}}])


@pytest.mark.parametrize(
    ("spec", "tools", "images"),
    [
        ("openai:m", True, True),
        ("anthropic:m", True, True),
        ("deepseek:m", True, False),
        ("fastchat:m", False, False),
        ("local", True, False),
        ("local:tiny", False, False),
        ("local:a.gguf", False, False),
        (None, False, False),
        ({"name": "local:a.gguf", "tools": True}, True, False),
        ({"name": "vllm:m", "tools": False, "images": True}, False, True),
        ({"name": "openai:m", "fallback": ["ollama:m"]}, True, False),
        ({"name": "openai:m", "fallback": ["local:tiny"]}, False, False),
    ],
)
def test_what_a_model_takes(spec, tools, images):
    model = open_model(spec)
    assert (model.takes_tools, model.takes_images) == (tools, images)


@both_ways
async def test_a_round_of_calls_on_a_strict_server_agrees_with_the_openai_sdk(stream, tmp_path):
    import openai

    log = tmp_path / "log.jsonl"
    with wire_server("--strict", "--call-tools", "--log", log) as url:
        model = open_model({"name": "m", "base_url": url, "retries": 0})
        reply = await model(request(tools=[ADD], stream=stream))
        final = await model(answered(reply))
        after = Turn("user", ("Go on.",))
        shown = await model(answered(reply, after, images=(DOT,), may_call=False))
        ours = [json.loads(line)["request"] for line in log.read_text().splitlines()]
        async with openai.AsyncOpenAI(base_url=url, api_key="k") as sdk:
            given = {"model": "m", "messages": ours[0]["messages"], "tools": ours[0]["tools"]}
            theirs = (await sdk.chat.completions.create(**given)).choices[0].message
    assert ours[1]["messages"][2] == theirs.to_dict()
    assert final.text and shown.text and not final.calls


@both_ways
async def test_several_calls_and_words(service, stream):
    service.script = Say("Adding.", calls=[("add", {"a": "三"}), ("add", "{broken")])
    reply = await ask(service.spec(), tools=[ADD], stream=stream)
    assert (reply.text, reply.finish, reply.carry) == ("Adding.", "stop", "")
    assert [call.arguments for call in reply.calls] == ['{"a": "\\u4e09"}', "{broken"]


@pytest.mark.parametrize(
    "chunks",
    [
        pytest.param(
            [
                piece("f", "", index=0, id="a"),
                piece("f", '{"n"', index=1, id="b"),
                piece(None, '{"n": 1}', index=0),
                piece("", ": 2}", index=1, id=""),
            ],
            id="interleaved",
        ),
        pytest.param([piece("f", '{"n": 1}', id=""), piece("f", '{"n": 2}', id="")], id="no-ids"),
        pytest.param(
            [piece("f", '{"n"', id="a"), piece("f", '{"n": 2}', id="b"), piece("", ": 1}", id="a")],
            id="by-id",
        ),
        pytest.param(
            [piece("f", '{"n": 1}', index=0, id="a"), piece("f", '{"n": 2}', index=0, id="b")],
            id="one-index",
        ),
        pytest.param(
            [piece("f", {"n": 1}, index=0, id="a"), piece("f", {"n": 2}, index=1, id="a")],
            id="one-id-and-objects",
        ),
        pytest.param(
            [piece("f", '{"n"'), piece("f", ": 1}"), piece("f", '{"n"'), piece(None, ": 2}")],
            id="repeated-names",
        ),
    ],
)
async def test_odd_streams_of_calls(service, chunks):
    service.script = events(*chunks, delta("stop"), "[DONE]")
    first, again = [await ask(service.spec(), tools=[ADD], stream=True) for _ in range(2)]
    assert [(c.name, c.arguments) for c in first.calls] == [("f", '{"n": 1}'), ("f", '{"n": 2}')]
    assert len({call.id for call in first.calls} - {""}) == 2
    assert first.calls == again.calls


async def test_a_name_in_pieces_blank_arguments_and_the_older_form(service):
    older = {"choices": [{"message": {"function_call": {"name": "add", "arguments": ""}}}]}
    service.script = [events(piece("a", index=0), piece("dd", index=0), "[DONE]"), Raw(older)]
    for _ in range(2):
        [call] = (await ask(service.spec(), tools=[ADD])).calls
        assert (call.name, call.arguments) == ("add", "{}")


@pytest.mark.parametrize(
    "script", [events(piece("add", '{"a"', index=0)), events(delta("stop", tool_calls=[7]))]
)
async def test_half_a_call_or_a_malformed_one_is_a_passing_fault(service, script):
    service.script = script
    assert (await fault_of(service.spec(retries=0), tools=[ADD], stream=True)).kind == "passing"


@pytest.mark.parametrize("written", ['{"a": ', "[1]", "", '{"a": NaN}', "\ud83d"])
async def test_a_history_holds_only_objects_as_arguments(service, written):
    reply = Reply("", "m", calls=(ToolCall("c", "add", written),))
    await open_model(service.spec())(answered(reply))
    [call] = service.requests[0]["messages"][2]["tool_calls"]
    expected = {"invalid_json": written.replace("\ud83d", "\ufffd")} if written else {}
    assert json.loads(call["function"]["arguments"]) == expected


async def test_tool_choice_goes_only_with_tools(service):
    spec = service.spec(body={"tool_choice": "auto", "parallel_tool_calls": False})
    await ask(spec, may_call=False)
    await ask(spec, tools=[ADD], may_call=False)
    assert service.requests[0].keys() == {"model", "messages"}
    assert service.requests[1]["tool_choice"] == "none"


@pytest.mark.parametrize("objection", [CALLING, failure(400, message="Bad tool_choice.")])
async def test_a_server_that_will_not_hold_back_calls_gets_no_tools(service, objection):
    service.script = lambda body: objection if "tools" in body else "Words."
    replies = [await ask(service.spec(), tools=[ADD], may_call=False) for _ in range(2)]
    assert (replies[0].calls, replies[1].text) == ((), "Words.")
    assert sum("tools" in body for body in service.requests) == 1


async def test_a_server_that_takes_tools_or_a_format_gets_one_at_a_time(service):
    pair = {"tools", "response_format"}
    refusal = failure(400, message="json mode cannot be combined with tool/function calling")
    service.script = lambda body: refusal if pair <= body.keys() else "{}"
    for fields in ({"tools": [ADD]}, {"tools": [ADD]}, {"tools": [ADD], "may_call": False}, {}):
        await ask(service.spec(), schema=SCHEMA, **fields)
    sent = [body.keys() & pair for body in service.requests]
    assert sent == [pair, {"tools"}, {"tools"}, {"response_format"}, {"response_format"}]
    assert service.requests[-1]["response_format"]["type"] == "json_schema"


@pytest.mark.parametrize(
    ("chunks", "fields"),
    [
        (
            [delta(reasoning_content="Hm"), delta(reasoning_content="m.")],
            {"reasoning_content": "Hmm."},
        ),
        ([delta(reasoning="Hmm.")], {"reasoning": "Hmm."}),
        (
            [
                delta(reasoning="Hm", reasoning_details=[{"type": "t", "text": "Hm"}]),
                delta(reasoning_details=[{"type": "t", "text": "m.", "signature": "s"}]),
                delta(reasoning_details=[{"type": "e", "data": "x"}, {"type": "e", "data": "y"}]),
            ],
            {
                "reasoning_details": [
                    {"type": "t", "text": "Hmm.", "signature": "s"},
                    {"type": "e", "data": "x"},
                    {"type": "e", "data": "y"},
                ]
            },
        ),
    ],
)
async def test_reasoning_goes_back_to_its_maker_alone(service, chunks, fields):
    extra = {"google": {"thought_signature": "signed"}}
    service.script = events(*chunks, piece("add", "{}", extra_content=extra), "[DONE]")
    following = answered(await ask(service.spec(), tools=[ADD], stream=True))
    for name in ("fake", "other", "fake"):
        await open_model(service.spec(name))(following)
    own, other, again = (body["messages"][2] for body in service.requests[1:])
    assert own == again
    assert own["tool_calls"][0].pop("extra_content") == extra
    assert own == other | fields and not other.keys() & fields


@pytest.mark.parametrize(("provider", "filler"), [("deepseek", ""), ("moonshot", " ")])
async def test_missing_reasoning_gets_the_providers_filler(service, provider, filler):
    following = answered(replace(FOREIGN, carry="damaged"))
    await open_model(service.spec(name=f"{provider}:m"))(following)
    await open_model(service.spec())(following)
    said = [body["messages"][2].get("reasoning_content") for body in service.requests]
    assert said == [filler, None]


@pytest.mark.parametrize(
    ("message", "wanted"),
    [
        ("The reasoning_content in the thinking mode must be passed back", "reasoning_content"),
        ("Function call is missing a thought_signature", "skip_thought_signature_validator"),
    ],
)
async def test_a_gateway_that_asks_for_a_filler_gets_it_from_then_on(service, message, wanted):
    service.script = lambda body: "Yes." if wanted in str(body) else failure(400, message=message)
    for _ in range(2):
        await open_model(service.spec())(answered(FOREIGN))
    assert [str(body).count(wanted) for body in service.requests] == [0, 1, 1]


def with_a_plain_turn():
    return answered(FOREIGN, Turn("assistant", ("Seven.",)), Turn("user", ("Go on.",)))


def fillers(body):
    return [message.get("reasoning_content") for message in body["messages"]]


async def test_deepseek_with_tools_gets_reasoning_on_plain_turns_and_no_one_else_does(service):
    asked = with_a_plain_turn()
    for provider in ("moonshot", "deepseek", "deepseek", "compatible"):
        await open_model(service.spec(name=f"{provider}:m"))(asked)
    await open_model(service.spec(name="deepseek:m"))(replace(asked, tools=()))
    assert [fillers(body)[-2] for body in service.requests] == [None, "", "", None, None]
    assert fillers(service.requests[1]) == [None, None, "", None, None, "", None]


async def test_a_gateway_that_wants_reasoning_on_plain_turns_gets_it(service):
    refusal = failure(400, message="The reasoning_content in the thinking mode must be passed back")
    service.script = lambda body: "Yes." if fillers(body)[-2] else refusal
    for _ in range(2):
        await open_model(service.spec())(with_a_plain_turn())
    assert [fillers(body)[-2] for body in service.requests] == [None, None, " ", " "]


@pytest.mark.parametrize("provider", ["vllm", "llamacpp"])
@pytest.mark.parametrize(
    ("fields", "sent"),
    [
        ({"may_call": False}, set()),
        ({"may_call": False, "schema": SCHEMA}, {"response_format"}),
        ({"schema": SCHEMA}, {"tools"}),
    ],
)
async def test_a_grammar_server_gets_tools_only_when_they_can_be_called(
    service, provider, fields, sent
):
    await ask(service.spec(name=f"{provider}:m"), tools=[ADD], **fields)
    assert service.requests[0].keys() - {"model", "messages"} == sent


async def test_ollama_gets_callable_tools_without_the_schema(service):
    await ask(service.spec(name="ollama:m"), tools=[ADD], schema=SCHEMA)
    assert service.requests[0].keys() == {"model", "messages", "tools"}


async def test_a_refused_reasoning_setting_does_not_stop_reasoning_going_back(service):
    refusal = failure(400, message="Unknown parameter: 'reasoning'.")
    thinking = replace(CALLING, reasoning="Hmm.")
    service.script = lambda body: refusal if "reasoning" in body else thinking
    model = open_model(service.spec(name="openrouter:m"))
    await model(answered(await model(request(tools=[ADD])), settings={"reasoning": "low"}))
    assert "Hmm." in str(service.requests[-1])


async def test_a_server_that_refuses_its_own_reasoning_is_spared_it(service):
    refusal = failure(400, message="property 'reasoning_content' is unsupported")
    thinking = replace(CALLING, reasoning="Hmm.")
    service.script = lambda body: refusal if "Hmm." in str(body) else thinking
    model = open_model(service.spec())
    assert (await model(answered(await model(request(tools=[ADD]))))).calls
    assert len(service.requests) == 3


@pytest.mark.parametrize(
    ("status", "message", "kind", "advice"),
    [
        (
            400,
            "Function tools with reasoning_effort are not supported for it in /v1/chat/completions",
            "lasting",
            "openai-responses:fake",
        ),
        (400, "library/gemma:2b does not support tools", "lasting", "tools: false"),
        (400, '"auto" tool choice requires --enable-auto-tool-choice', "lasting", "tools: false"),
        (500, "tools param requires --jinja flag", "lasting", "tools: false"),
        (404, "No endpoints found that support tool use.", "lasting", "tools: false"),
        (400, "image_url is only supported by certain models.", "lasting", "images: false"),
        (400, "unknown variant `image_url`, expected `text`", "lasting", "images: false"),
        (500, "image input is not supported - hint: mmproj", "lasting", "images: false"),
        (400, "You uploaded an unsupported image.", "refused", "images: false"),
    ],
)
async def test_what_a_model_lacks_is_named_with_its_cure(service, status, message, kind, advice):
    service.script = failure(status, message=message)
    fault = await fault_of(service.spec(), tools=[ADD])
    assert (fault.kind, len(service.requests)) == (kind, 1)
    assert advice in str(fault)


@pytest.mark.parametrize(
    ("more", "roles", "last_words"),
    [
        ([], ["user"], []),
        ([Turn("user", ("Go on.",))], ["user"], ["Go on."]),
        ([Turn("assistant", ("Red.",)), Turn("user", ("Oh.",))], ["user", "assistant", "user"], []),
    ],
)
async def test_a_tools_images_follow_all_of_the_results(service, more, roles, last_words):
    await open_model(service.spec())(answered(FOREIGN, *more, images=(DOT,)))
    messages = service.requests[0]["messages"][3:]
    assert [message["role"] for message in messages] == ["tool", "tool", *roles]
    url = f"data:image/png;base64,{DOT.data}"
    shown = [part.get("text") or part["image_url"]["url"] for part in messages[2]["content"]]
    assert shown == ["[c1] dot.png", url, "[c2] dot.png", url, *last_words]
    assert all(b"image" not in (turn.encoded or b"") for turn in more)


async def test_a_users_image_survives_the_loss_of_the_system_role(service):
    service.script = [failure(400, message="System role not supported"), "Red."]
    turns = [Turn("system", ("Be brief.",)), Turn("user", ("Look.",), images=(DOT,))]
    await open_model(service.spec())(replace(request(), turns=turns))
    [message] = service.requests[1]["messages"]
    assert [part["type"] for part in message["content"]] == ["text", "image_url"]
