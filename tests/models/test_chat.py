import asyncio
import json

import pytest
from fake_service import FakeService, Raw, Say, delta, events, failure, wire_server
from models.asking import SCHEMA, ask, both_ways, fault_of, request

from folkmoot.core.model import ModelFault, Request, Turn
from folkmoot.core.network import proxy_for
from folkmoot.core.usage import UNREPORTED, Usage
from folkmoot.models import ModelSpec, chat, close_connections, open_model
from folkmoot.models.chat_turns import SHORT_PROMPT

pytestmark = pytest.mark.usefixtures("isolated")


def whole(usage=None, finish="stop", **message):
    return Raw({"choices": [{"message": message, "finish_reason": finish}], "usage": usage})


async def test_only_what_was_set_is_sent(service):
    await ask(service.spec())
    assert service.requests == [
        {
            "model": "fake",
            "messages": [
                {"role": "system", "content": "Be brief."},
                {"role": "user", "content": "Hello?"},
            ],
        }
    ]
    assert "Authorization" not in service.seen[0].headers


@both_ways
async def test_it_agrees_with_the_openai_sdk(service, stream):
    import openai

    service.script = Say('你好 "world"\n🙂', finish="length")
    pieces = []
    settings = {"temperature": 0.5, "max_tokens": 9, "stop": ["x"]}
    reply = await ask(service.spec(), settings=settings, on_text=pieces.append if stream else None)
    ours = service.requests[0]
    async with openai.AsyncOpenAI(base_url=service.url, api_key="k") as sdk:
        given = {"model": "fake", "messages": ours["messages"], **settings}
        if stream:
            options = {"include_usage": True}
            async with sdk.chat.completions.stream(**given, stream_options=options) as theirs:
                await theirs.until_done()
                answer = theirs.current_completion_snapshot
        else:
            answer = await sdk.chat.completions.create(**given)
    assert service.requests[1] == ours
    assert reply.text == answer.choices[0].message.content
    assert reply.finish == answer.choices[0].finish_reason
    assert reply.usage.tokens == answer.usage.total_tokens
    assert "".join(pieces) == (reply.text if stream else "")


async def test_a_turn_is_encoded_once_and_survives_a_lone_surrogate(service):
    later = [Turn(role, ("c",)) for role in ("assistant", "user") * SHORT_PROMPT]
    asked = Request([Turn("user", ("a\ud83d", "b")), *later])
    model = open_model(service.spec())
    await model(asked)
    encoded = asked.turns[0].encoded
    await close_connections()
    await model(asked)
    assert encoded and asked.turns[0].encoded is encoded
    await model(short := Request([Turn("user", ("a",))]))
    assert not short.turns[0].encoded
    assert service.requests[1]["messages"][0]["content"] == "a\ufffd\n\nb"


async def test_headers_and_body_pass_through_but_cannot_lift_the_cap(service, isolated):
    isolated["TEAM"] = "blue"
    body = {"top_k": 3, "max_completion_tokens": 999, "temperature": 2}
    spec = service.spec(headers={"X-Team": "is ${TEAM}"}, body=body)
    await ask(spec, settings={"max_tokens": 5, "temperature": 0})
    sent = service.requests[0]
    assert service.seen[0].headers["X-Team"] == "is blue"
    assert (sent["top_k"], sent["max_tokens"], sent["temperature"]) == (3, 5, 0)
    assert "max_completion_tokens" not in sent
    del isolated["TEAM"]
    assert "needs TEAM" in str(await fault_of(spec))


@pytest.mark.parametrize(
    ("version", "path"),
    [
        (None, "/openai/v1/chat/completions"),
        ("2024-10-21", "/openai/deployments/mine/chat/completions?api-version=2024-10-21"),
    ],
)
async def test_azure_has_its_own_paths_and_header(service, isolated, version, path):
    isolated.update(AZURE_OPENAI_ENDPOINT=service.origin + "/", AZURE_OPENAI_API_KEY="k")
    await ask({"name": "azure:mine", "api_version": version, "price": {"input": 1, "output": 1}})
    assert (service.seen[0].path, service.seen[0].headers["api-key"]) == (path, "k")


async def test_a_login_and_query_in_the_address_are_sent_but_not_shown(service, isolated):
    isolated["WORD"] = "pass"
    spec = service.spec(base_url=service.url.replace("//", "//me:${WORD}@") + "?tenant=7")
    await ask(spec)
    assert service.seen[0].path == "/v1/chat/completions?tenant=7"
    assert service.seen[0].headers["Authorization"] == "Basic bWU6cGFzcw=="
    assert open_model(spec).endpoint == service.url


@pytest.mark.parametrize(
    ("options", "schema", "kind", "strict"),
    [
        ({"name": "openai:m"}, SCHEMA, "json_schema", True),
        ({"name": "openai:m"}, {**SCHEMA, "required": []}, "json_schema", None),
        ({"name": "openai:m"}, {**SCHEMA, "minProperties": 1}, "json_schema", None),
        ({"name": "ollama:m"}, SCHEMA, "json_schema", None),
        ({"name": "deepseek:m"}, SCHEMA, "json_object", None),
        ({"name": "fastchat:m"}, SCHEMA, None, None),
        ({"name": "vllm:m", "json": "none"}, SCHEMA, None, None),
    ],
)
async def test_a_typed_answer_is_asked_for_by_dialect(service, options, schema, kind, strict):
    await ask(service.spec(**options), schema=schema)
    sent = service.requests[0].get("response_format", {})
    assert (sent.get("type"), sent.get("json_schema", {}).get("strict")) == (kind, strict)


async def test_what_a_server_rejects_is_dropped_and_remembered(service):
    def picky(body):
        if "max_tokens" in body:
            return failure(400, message="Use 'max_completion_tokens' instead.")
        if body["messages"][0]["role"] == "system":
            return failure(400, message="System role not supported")
        for name in ("stream_options", "response_format"):
            if name in body:
                return Raw({"detail": [{"loc": ["body", name], "msg": "not permitted"}]}, 422)
        return "Fine."

    service.script = picky
    fields = {"schema": SCHEMA, "stream": True, "settings": {"max_tokens": 5}}
    assert (await ask(service.spec(retries=0), **fields)).text == "Fine."
    assert len(service.requests) == 6
    await ask(service.spec(retries=0), **fields)
    assert service.requests[6:] == service.requests[5:6]
    assert service.requests[6]["messages"] == [{"role": "user", "content": "Be brief.\n\nHello?"}]


async def test_one_bad_schema_does_not_turn_schemas_off(service):
    service.script = [failure(400, message="Invalid schema for response_format 'answer'"), "{}"]
    await ask(service.spec(), schema=SCHEMA)
    await ask(service.spec(), schema=SCHEMA)
    kinds = [body["response_format"]["type"] for body in service.requests]
    assert kinds == ["json_schema", "json_object", "json_schema"]


def byte_by_byte(raw):
    return Raw([bytes([byte]) for byte in b"".join(raw.body)])


ODD_STREAMS = {
    "empty choices and no delta": events(
        {"id": "", "choices": []}, {"choices": [{"index": 0}]}, delta("stop", content="Hi 🙂")
    ),
    "comments and no finish": events(b": wait\n\n", delta(content="Hi 🙂"), b":\n\n", "[DONE]"),
    "nulls": events({"created": None, **delta(content=None)}, delta("", content="Hi 🙂"), "[DONE]"),
    "a pair split in two": events(delta(content="Hi \ud83d"), delta("eos", content="\ude42")),
    "dropped after the finish": events(delta("stop", content="Hi 🙂"), then="drop"),
    "left open": events(delta(content="Hi 🙂"), "[DONE]", then="hang"),
    "a second choice": events(
        {"choices": [{"index": 1, "delta": {"content": "No"}}]}, delta("stop", content="Hi 🙂")
    ),
    "mark, CRLF and two lines": byte_by_byte(
        events(
            b'\xef\xbb\xbfevent: x\r\ndata:{"choices":\r\n',
            'data: [{"delta":{"content":"Hi 🙂"}}]}\r\n\r\ndata: [DONE]'.encode(),
        )
    ),
    "not a stream at all": whole(content=[{"type": "text", "text": "Hi 🙂"}]),
}


@pytest.mark.parametrize("name", ODD_STREAMS)
async def test_odd_streams_are_read(service, monkeypatch, name):
    monkeypatch.setattr(chat, "LINGER_SECONDS", 0.05)
    service.script, pieces = ODD_STREAMS[name], []
    reply = await ask(service.spec(retries=0), on_text=pieces.append)
    assert (reply.text, "".join(pieces), reply.finish) == ("Hi 🙂", "Hi 🙂", "stop")
    assert reply.usage == UNREPORTED


async def test_what_shares_an_event_with_text_is_not_lost(service):
    usage = {"prompt_tokens": 7, "completion_tokens": 3}
    service.script = events(
        delta(content="One ", reasoning="Hmm."),
        {**delta(content="two "), "usage": usage},
        delta("length", content="three"),
    )
    reply = await ask(service.spec(), on_text=[].append)
    assert (reply.text, reply.reasoning, reply.finish) == ("One two three", "Hmm.", "length")
    assert (reply.usage.input_tokens, reply.usage.output_tokens) == (7, 3)


@pytest.mark.parametrize(
    "event",
    [
        {**delta(content="Hi"), "error": {"message": "Broken."}},
        {**delta(content="Hi"), "error_code": 500},
        {**delta(content="Hi"), "object": "error"},
        {"choices": [{"delta": {"content": "Hi"}, "error": {"message": "Broken."}}]},
    ],
)
async def test_an_error_beside_text_is_a_fault(service, event):
    service.script = events(event, delta("stop"))
    with pytest.raises(ModelFault):
        await ask(service.spec(retries=0), on_text=[].append)


async def test_broken_text_in_a_reply_is_replaced(service):
    service.script = Raw(b'{"choices": [{"message": {"content": "a\\ud83db\xff"}}]}')
    assert (await ask(service.spec())).text == "a\ufffdb\ufffd"


@pytest.mark.parametrize(
    "fields",
    [
        {"reasoning_content": "Hmm."},
        {"reasoning": "Hmm.", "reasoning_details": [{"text": "Hmm."}]},
        {"reasoning_details": [{"text": "Hmm."}, {"data": "sealed"}]},
        {"content": [{"type": "thinking", "thinking": [{"text": "Hmm."}]}]},
    ],
)
async def test_reasoning_fields_stay_out_of_the_text(service, fields):
    service.script, pieces = events(delta(**fields), delta("stop", content="Yes.")), []
    reply = await ask(service.spec(), on_text=pieces.append)
    assert (reply.reasoning, reply.text, pieces) == ("Hmm.", "Yes.", ["Yes."])


@pytest.mark.parametrize(
    ("answer", "finish"),
    [
        (whole(finish="content_filter"), "filtered"),
        (whole(finish="sensitive", content="I"), "filtered"),
        (whole(refusal="I cannot."), "filtered"),
        (whole(finish="length", content="I"), "length"),
        (whole(finish=None, content="I"), "stop"),
    ],
)
async def test_finish_reasons(service, answer, finish):
    service.script = answer
    assert (await ask(service.spec())).finish == finish


@pytest.mark.parametrize(
    ("more", "counts"),
    [
        ({}, (100, 0, 10)),
        ({"prompt_tokens_details": None}, (100, 0, 10)),
        ({"prompt_tokens_details": {"cached_tokens": 60}}, (100, 60, 10)),
        ({"prompt_cache_hit_tokens": 60}, (100, 60, 10)),
        ({"cached_tokens": 600}, (100, 100, 10)),
        ({"total_tokens": 150}, (100, 0, 50)),
        ({"prompt_tokens": 0, "completion_tokens": 0}, (None, None, None)),
        ({"completion_tokens": "many"}, (None, None, None)),
    ],
)
async def test_forms_of_usage(service, more, counts):
    service.script = whole({"prompt_tokens": 100, "completion_tokens": 10, **more}, content="Hi")
    assert (await ask(service.spec())).usage == Usage(1, *counts, None)


async def test_running_totals_replace_each_other_wherever_they_sit(service):
    last = delta("stop", content="b")
    last["choices"][0]["usage"] = {"prompt_tokens": 7, "completion_tokens": 2}
    first = {**delta(content="a"), "usage": {"prompt_tokens": 7, "completion_tokens": 1}}
    service.script = events(first, last, {"choices": [], "usage": None}, "[DONE]")
    assert (await ask(service.spec(), stream=True)).usage.tokens == 9


@both_ways
async def test_seats_that_share_a_model_each_report_only_their_own_tokens(service, stream):
    service.script = Say("Hi.", usage=(80, 20))
    model = open_model(service.spec())
    for _ in range(2):
        replies = await asyncio.gather(*(model(request(seat=s, stream=stream)) for s in "ABC"))
        assert sum((reply.usage for reply in replies), Usage()).tokens == 300
    service.script = Say("Hi.", usage=None)
    assert (await model(request(stream=stream))).usage.tokens is None


async def test_a_listeners_exception_is_not_taken_for_a_fault(service):
    def listener(piece):
        raise BrokenPipeError

    with pytest.raises(BrokenPipeError):
        await ask(service.spec(), on_text=listener)


@both_ways
async def test_an_independent_strict_server_takes_our_requests(stream):
    with wire_server("--strict") as url:
        reply = await ask({"name": "vllm:wire", "base_url": url}, schema=SCHEMA, stream=stream)
        assert reply.usage.input_tokens == url.stats()["prompt_tokens"]
    assert json.loads(reply.text)["vote"] in ("yes", "no")


async def test_a_proxy_is_used_but_not_for_loopback_unless_asked(service, isolated):
    with FakeService("By proxy.") as proxy:
        isolated["http_proxy"] = proxy.origin
        assert (await ask(service.spec())).text == "Fine."
        isolated["no_proxy"] = "<-loopback>"
        assert (await ask(service.spec())).text == "By proxy."
        own = chat.ChatModel(ModelSpec(**service.spec()), key="mine", direct=True)
        assert (await own(request())).text == "Fine."
    assert service.seen[-1].headers["Authorization"] == "Bearer mine"


@pytest.mark.parametrize(
    ("url", "proxy"),
    [
        ("https://far.invalid/v1", "http://secure.invalid:1"),
        ("http://far.invalid/v1", "http://any.invalid:2"),
        ("https://a.near.invalid/v1", None),
        ("http://192.0.2.7:8000/v1", None),
        ("http://[::1]:8000/v1", None),
    ],
)
def test_the_choice_of_proxy(isolated, url, proxy):
    isolated.update(
        HTTPS_PROXY="secure.invalid:1",
        ALL_PROXY="http://any.invalid:2",
        NO_PROXY=".near.invalid, 192.0.2.0/24",
    )
    assert proxy_for(url) == proxy
