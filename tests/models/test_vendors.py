"""The vendors' own wire formats, served from loopback and read by their real SDKs."""

import json

import pytest
from fake_service import FakeService, Raw, Say, events
from models.asking import SCHEMA, ask, both_ways, fault_of
from models.thinking_service import named

pytest.importorskip("pydantic_ai")
pytestmark = [
    pytest.mark.usefixtures("isolated"),
    pytest.mark.filterwarnings("ignore:Model .* is deprecated"),
]


def anthropic(streamed):
    usage = {"input_tokens": 30, "cache_read_input_tokens": 60, "cache_creation_input_tokens": 10}
    message = {"id": "m", "type": "message", "role": "assistant", "model": "claude-sonnet-4-5"}
    thought = {"type": "thinking", "thinking": "Hmm.", "signature": "s"}
    if not streamed:
        content = [thought, {"type": "text", "text": "Hi there."}]
        usage["output_tokens"] = 5
        return {**message, "content": content, "stop_reason": "max_tokens", "usage": usage}
    start = {**message, "content": [], "usage": {**usage, "output_tokens": 1}}
    return named(
        {"type": "message_start", "message": start},
        {"type": "content_block_start", "index": 0, "content_block": thought},
        {"type": "content_block_stop", "index": 0},
        {"type": "content_block_start", "index": 1, "content_block": {"type": "text", "text": ""}},
        *(
            {"type": "content_block_delta", "index": 1, "delta": {"type": "text_delta", "text": t}}
            for t in ("Hi ", "there.")
        ),
        {
            "type": "message_delta",
            "delta": {"stop_reason": "max_tokens"},
            "usage": {"output_tokens": 5},
        },
        {"type": "message_stop"},
    )


def responses(streamed):
    head = {"id": "r", "object": "response", "created_at": 1, "model": "gpt-4o", "output": []}
    thought = {
        "type": "reasoning",
        "id": "t",
        "summary": [{"type": "summary_text", "text": "Hmm."}],
    }
    text = {"type": "output_text", "text": "Hi there.", "annotations": []}
    said = {"type": "message", "id": "m", "role": "assistant", "content": [text]}
    whole = {
        **head,
        "status": "incomplete",
        "incomplete_details": {"reason": "max_output_tokens"},
        "output": [thought, said],
        "usage": {
            "input_tokens": 100,
            "input_tokens_details": {"cached_tokens": 60},
            "output_tokens": 5,
            "output_tokens_details": {"reasoning_tokens": 1},
            "total_tokens": 105,
        },
    }
    if not streamed:
        return whole
    summary = {"item_id": "t", "output_index": 0, "summary_index": 0, "part": thought["summary"][0]}
    place = {"item_id": "m", "output_index": 1, "content_index": 0}
    return named(
        {"type": "response.created", "response": {**head, "status": "in_progress"}},
        {"type": "response.reasoning_summary_part.added", **summary},
        *({"type": "response.output_text.delta", "delta": t, **place} for t in ("Hi ", "there.")),
        {"type": "response.incomplete", "response": whole},
    )


def gemini(streamed):
    def chunk(*parts, **more):
        usage = {
            "promptTokenCount": 100,
            "cachedContentTokenCount": 60,
            "candidatesTokenCount": 4,
            "thoughtsTokenCount": 1,
        }
        candidate = {"content": {"role": "model", "parts": parts}, **more}
        return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": "gemini-2.5-pro"}

    thought = {"text": "Hmm.", "thought": True}
    if not streamed:
        return chunk(thought, {"text": "Hi there."}, finishReason="MAX_TOKENS")
    last = chunk({"text": "there."}, finishReason="MAX_TOKENS")
    return events(chunk(thought), chunk({"text": "Hi "}), last).body


VENDORS = {
    "anthropic:claude-sonnet-4-5": (anthropic, "/v1/messages", "ANTHROPIC_API_KEY"),
    "openai-responses:gpt-4o": (responses, "/v1/responses", "OPENAI_API_KEY"),
    "gemini:gemini-2.5-pro": (gemini, "/v1beta/models/gemini-2.5-pro:", "GEMINI_API_KEY"),
}
CLAUDE = next(iter(VENDORS))


class Vendor(FakeService):
    def __init__(self, name):
        super().__init__(self.answer)
        self.name = name
        self.wire, self.path, self.variable = VENDORS[name]

    def answer(self, body):
        if body.get("stream") or "streamGenerate" in self.seen[-1].path:
            return events(*self.wire(True))
        return Raw(self.wire(False))

    def spec(self, **options):
        base_url = self.origin if self.wire is gemini else self.url
        return {"name": self.name, "base_url": base_url, "retries": 0, **options}


@pytest.fixture(params=VENDORS)
def vendor(request):
    with Vendor(request.param) as running:
        yield running


@pytest.fixture
def claude():
    with Vendor(CLAUDE) as running:
        yield running


@both_ways
async def test_a_reply_and_its_usage(vendor, stream):
    pieces = []
    on_text = pieces.append if stream else None
    reply = await ask(vendor.spec(), settings={"max_tokens": 77}, on_text=on_text)
    assert (reply.text, reply.reasoning, reply.finish) == ("Hi there.", "Hmm.", "length")
    assert pieces == (["Hi ", "there."] if stream else [])
    usage = reply.usage
    assert (usage.input_tokens, usage.cached_tokens, usage.output_tokens) == (100, 60, 5)
    assert usage.cost > 0
    assert vendor.seen[0].path.startswith(vendor.path)
    assert all(part in json.dumps(vendor.requests[0]) for part in ("Be brief.", "Hello?", "77"))


async def test_key_headers_body_and_schema_are_sent(vendor, isolated):
    isolated["MY_KEY"] = "the-key"
    spec = vendor.spec(api_key_env="MY_KEY", headers={"X-Team": "blue"}, body={"extra": 1})
    await ask(spec, schema=SCHEMA)
    sent = vendor.seen[0]
    assert any(value.endswith("the-key") for value in sent.headers.values())
    assert (sent.headers["X-Team"], sent.body["extra"]) == ("blue", 1)
    assert '["yes", "no"]' in json.dumps(sent.body)


async def test_the_providers_key_is_not_sent_to_another_host(vendor, isolated):
    isolated.update({vendor.variable: "private", "ANTHROPIC_AUTH_TOKEN": "private"})
    await ask(vendor.spec())
    assert "private" not in str(vendor.seen[0])


@both_ways
@pytest.mark.parametrize(
    ("status", "message", "kind"),
    [
        (429, "Slow down.", "throttled"),
        (529, "Overloaded.", "passing"),
        (401, "the-key is wrong.", "lasting"),
        (400, "Your credit balance is too low.", "lasting"),
        (400, "prompt is too long: 900 tokens > 800 maximum", "overflow"),
        (307, "Moved.", "lasting"),
    ],
)
async def test_faults_have_the_same_kinds_and_one_attempt(
    vendor, isolated, stream, status, message, kind
):
    isolated["MY_KEY"] = "the-key"
    headers = {"Retry-After": "7", "Location": f"{vendor.url}/elsewhere"}
    vendor.script = Raw({"error": {"message": message, "code": status}}, status, headers)
    fault = await fault_of(vendor.spec(api_key_env="MY_KEY"), stream=stream)
    assert (fault.kind, len(vendor.seen)) == (kind, 1)
    assert (fault.window, fault.retry_after) == ((800, None) if kind == "overflow" else (None, 7))
    assert "the-key" not in str(fault)


@pytest.mark.parametrize("then", ["end", "drop", "hang"])
async def test_a_stream_that_stops_early_is_a_passing_fault(vendor, then):
    await ask(vendor.spec())
    vendor.script = events(*vendor.wire(True)[:-2], then=then)
    assert (await fault_of(vendor.spec(timeout=0.2), stream=True)).kind == "passing"


async def test_a_stopped_server_is_unreachable(vendor, dead_url):
    assert (await fault_of(vendor.spec(base_url=dead_url))).kind == "unreachable"


async def test_a_query_in_the_address_is_sent(vendor):
    await ask(vendor.spec(base_url=vendor.spec()["base_url"] + "?tenant=7"))
    assert "tenant=7" in vendor.seen[0].path


@pytest.mark.filterwarnings("error:Sampling")
async def test_a_temperature_selects_the_version_of_anthropics_api_that_has_one(claude):
    reply = await ask(claude.spec(), settings={"temperature": 0.3})
    await ask(claude.spec())
    assert claude.requests[0]["temperature"] == 0.3
    versions = [seen.headers["anthropic-version"] for seen in claude.seen]
    assert versions[0] == "2023-06-01" != versions[1]
    assert not reply.notes


@pytest.mark.filterwarnings("error:Sampling")
@pytest.mark.parametrize(
    ("vendor", "options", "dropped"),
    [
        (CLAUDE, {"name": "anthropic:claude-opus-4-7"}, "temperature"),
        (CLAUDE, {"headers": {"Anthropic-Version": "2026-10-21"}}, "temperature"),
        (CLAUDE, {}, "top_p"),
        (CLAUDE, {}, "seed"),
        ("openai-responses:gpt-4o", {"name": "openai-responses:gpt-5.5"}, "temperature"),
    ],
    indirect=["vendor"],
)
async def test_a_setting_that_cannot_be_sent_gets_the_same_note_each_time(vendor, options, dropped):
    settings = {"temperature": 0.3, dropped: 1}
    first, second = [await ask(vendor.spec(**options), settings=settings) for _ in range(2)]
    assert dropped not in vendor.requests[0]
    [note] = first.notes
    assert f'without "{dropped}"' in note and second.notes == first.notes


@pytest.mark.parametrize("vendor", ["openai-responses:gpt-4o"], indirect=True)
async def test_a_model_told_not_to_reason_gets_its_temperature(vendor):
    spec = vendor.spec(name="openai-responses:gpt-5.5", body={"reasoning": {"effort": "none"}})
    await ask(spec, settings={"temperature": 0.3})
    assert vendor.requests[0]["temperature"] == 0.3


async def test_anthropic_is_asked_to_cache_the_prompt(claude):
    await ask(claude.spec(), settings={"stop": ["END"]})
    sent = claude.requests[0]
    assert sent["cache_control"]["type"] == sent["system"][-1]["cache_control"]["type"]
    assert sent["stop_sequences"] == ["END"]


async def test_an_error_in_the_middle_of_a_stream_passes(claude):
    error = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    claude.script = events(*anthropic(True)[:5], *named(error))
    fault = await fault_of(claude.spec(), stream=True)
    assert (fault.kind, "Overloaded" in str(fault)) == ("passing", True)


async def test_a_rejected_schema_is_left_to_the_prompt(claude):
    refusal = Raw({"error": {"message": "output_config.format: not permitted"}}, 400)
    claude.script = lambda body: refusal if "output_config" in body else claude.answer(body)
    assert (await ask(claude.spec(), schema=SCHEMA)).text == "Hi there."
    await ask(claude.spec(), schema=SCHEMA)
    assert ["output_config" in body for body in claude.requests] == [True, False, False]


async def test_a_listeners_exception_is_not_taken_for_a_fault(claude):
    def listener(piece):
        raise BrokenPipeError

    with pytest.raises(BrokenPipeError):
        await ask(claude.spec(), on_text=listener)


async def test_any_other_provider_of_pydantic_ai_is_one_table_away(service, tmp_path, isolated):
    isolated["OPENAI_API_KEY"] = "private"
    (tmp_path / "providers.toml").write_text(
        f'[other]\napi = "openai-chat"\nbase_url = "{service.url}"\n'
    )
    service.script = Say("Hello.", usage=(8, 2))
    reply = await ask("other:m")
    assert (reply.text, reply.usage.tokens) == ("Hello.", 10)
    assert "private" not in str(service.seen)
