import math
import time
from email.utils import formatdate

import pytest
from fake_service import FakeService, Raw, Say, delta, events, failure
from models.asking import both_ways, fault_of

from folkmoot.models import chat, problems

pytestmark = pytest.mark.usefixtures("isolated")

RETIRED = (
    "The supported API model names are deepseek-v4-pro or deepseek-v4-flash, but you passed "
    "deepseek-chat."
)
PER_DAY = [{"error": {"code": 429, "details": [{"violations": [{"quotaId": "RequestsPerDay"}]}]}}]


@pytest.mark.parametrize(
    ("provider", "answer", "kind", "said"),
    [
        ("openai", failure(401, "invalid_api_key"), "lasting", '"api_key_env"'),
        ("xai", failure(400, message="Incorrect API key provided"), "lasting", "key"),
        ("openai", failure(403), "lasting", "denied access"),
        ("openai", failure(404, "model_not_found"), "lasting", "model's name"),
        ("deepseek", failure(400, message="Model Not Exist"), "lasting", "model's name"),
        ("deepseek", failure(400, message=RETIRED), "lasting", "model's name"),
        ("zhipu", failure(400, "1211"), "lasting", "model's name"),
        ("zhipu", failure(400, "1261"), "overflow", "too long"),
        ("compatible", failure(400, message="Prompt exceeds max length"), "overflow", "too long"),
        ("compatible", failure(400, "1261"), "refused", "refused"),
        ("ollama", Raw({"error": "model 'm' not found"}, 404), "lasting", "ollama pull m"),
        ("vllm", Raw(b"Not Found", 404), "lasting", "/v1"),
        ("openai", failure(400, "unsupported_value"), "lasting", "remove that setting"),
        ("openai", failure(429, "insufficient_quota"), "lasting", "Top up"),
        ("openai", failure(429, "project_spend_limit_exceeded"), "lasting", "Top up"),
        ("qwen", failure(400, "Arrearage"), "lasting", "Top up"),
        ("moonshot", failure(429, "exceeded_current_quota_error"), "lasting", "Top up"),
        ("zhipu", failure(429, 1113), "lasting", "Top up"),
        ("openrouter", failure(402), "lasting", "Top up"),
        ("compatible", Raw(PER_DAY, 429), "lasting", "Top up"),
        ("qwen", failure(429, "insufficient_quota"), "throttled", "rate limit"),
        ("zhipu", failure(429, "1302"), "throttled", "rate limit"),
        ("openrouter", failure(200, 429), "throttled", "rate limit"),
        ("azure", failure(400, "content_filter"), "refused", "content filter"),
        ("openrouter", failure(403, 403, "Input was flagged"), "refused", "content filter"),
        ("qwen", events({"error": {"code": "data_inspection_failed"}}), "refused", "filter"),
        ("llamacpp", failure(500, message="Conversation roles must alternate"), "refused", "roles"),
        ("vllm", Raw({"object": "error", "message": "Bad thing"}, 400), "refused", "Bad thing"),
        ("openai", failure(400, headers={"x-should-retry": "true"}), "passing", "HTTP 400"),
        ("openai", failure(408), "passing", "HTTP 408"),
        ("openai", Raw(b"<html>\x1b[31mBad Gateway</html>", 502), "passing", "Bad Gateway"),
        ("openai", events(delta(content="a"), {"error": {"message": "Oops"}}), "passing", "Oops"),
        ("fastchat", events({"text": "Oops", "error_code": 50001}, "[DONE]"), "passing", "Oops"),
        ("openrouter", events(delta("error", content="a"), "[DONE]"), "passing", "failed"),
        ("deepseek", events(delta("insufficient_system_resource")), "passing", "resource"),
        ("vllm", events(delta(content="a")), "passing", "cut off"),
        ("vllm", Say("a long enough reply", cut=True), "passing", "cut off"),
        ("vllm", Raw(b""), "passing", "cut off"),
        ("vllm", events(delta(content="a"), "{torn", "[DONE]"), "passing", "not a chat"),
        ("vllm", Raw(b"<html>Sign in</html>"), "passing", '"base_url"'),
        ("vllm", Raw({"choices": []}), "passing", "not a chat"),
        ("vllm", Raw({"choices": [7]}), "passing", "not a chat"),
    ],
)
async def test_an_error_gets_its_kind_and_advice(service, provider, answer, kind, said):
    service.script = answer
    fault = await fault_of(service.spec(name=f"{provider}:m", retries=0))
    assert fault.kind == kind
    assert said in str(fault)
    assert str(fault).isprintable()


@pytest.mark.parametrize(
    ("error", "window", "size"),
    [
        ("maximum context length is 4096 tokens. However, you requested 5000 tokens", 4096, 5000),
        ("maximum context length is 8,192 tokens. Your messages resulted in 9000", 8192, 9000),
        ("Your input exceeds the context window of this model.", None, None),
        ("Range of input length should be [1, 30720]", 30720, None),
        ("Your request exceeded model token limit: 8192 (requested: 9000)", 8192, 9000),
        ("maximum prompt length is 131072 but the request contains 140000 tokens", 131072, 140000),
        ("input token count (9000) exceeds the maximum number of tokens allowed (80)", 80, 9000),
        ("prompt is too long: 210000 tokens > 200000 maximum", 200000, 210000),
        ("The prompt is too long: 9000, model maximum context length: 8192", 8192, 9000),
        ("prompt too long; exceeded max context length by 808 tokens", None, None),
        ({"type": "exceed_context_size_error", "n_prompt_tokens": 700, "n_ctx": 512}, 512, 700),
    ],
)
async def test_an_overflow_names_the_window(service, error, window, size):
    service.script = Raw({"error": error}, 400)
    fault = await fault_of(service.spec())
    assert (fault.kind, fault.window, fault.size) == ("overflow", window, size)
    assert len(service.requests) == 1


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "2", "retry-after-ms": "150"}, 0.15),
        ({"Retry-After": "1.5"}, 1.5),
        ({"Retry-After": formatdate(0, usegmt=True)}, 0),
        ({"Retry-After": "soon"}, None),
        ({"Retry-After": "nan"}, None),
        ({"Retry-After": "-3"}, None),
        ({"x-should-retry": "false"}, math.inf),
    ],
)
async def test_forms_of_retry_after(service, headers, seconds):
    service.script = failure(429, headers=headers)
    assert (await fault_of(service.spec(retries=0))).retry_after == seconds


async def test_retry_after_may_be_a_date(service):
    service.script = failure(503, headers={"Retry-After": formatdate(time.time() + 9000)})
    assert 8000 < (await fault_of(service.spec())).retry_after <= 9000


async def test_a_fault_never_repeats_a_secret(service, isolated):
    isolated.update(MY_KEY="first-secret", OTHER="second-secret")
    service.script = failure(401, message="No: first-secret, second-secret, abc****wxyz.")
    fault = await fault_of(service.spec(api_key_env="MY_KEY", headers={"X-Team": "${OTHER}"}))
    assert "No: [hidden], [hidden], [hidden]" in str(fault)
    assert "Check MY_KEY" in str(fault)


async def test_a_key_that_cannot_be_sent_is_a_lasting_fault(service, isolated):
    isolated["MY_KEY"] = "“pasted”"
    fault = await fault_of(service.spec(api_key_env="MY_KEY"))
    assert (fault.kind, "pasted" in str(fault)) == ("lasting", False)


async def test_a_redirect_is_not_followed(service):
    with FakeService() as elsewhere:
        service.script = Raw(b"", 307, {"Location": f"{elsewhere.url}/chat/completions"})
        fault = await fault_of(service.spec())
    assert (fault.kind, elsewhere.seen) == ("lasting", [])
    assert elsewhere.url in str(fault)


@both_ways
async def test_silence_times_out(service, stream):
    service.script = events(delta(content="a"), then="hang") if stream else Say("a", delay=60)
    fault = await fault_of(service.spec(timeout=0.1, retries=0), stream=stream)
    assert (fault.kind, "silent for 0.1 s" in str(fault)) == ("passing", True)


async def test_an_endless_reply_is_refused(service, monkeypatch):
    monkeypatch.setattr(chat, "LARGEST_RESPONSE", 1000)
    service.script = "word " * 1000
    assert (await fault_of(service.spec())).kind == "refused"


async def test_a_stopped_server_says_how_to_start_it(dead_url):
    fault = await fault_of({"name": "ollama:m", "base_url": dead_url, "retries": 0})
    assert fault.kind == "unreachable"
    assert "ollama serve" in str(fault)


async def test_a_dead_proxy_is_named_without_its_login(service, dead_url, isolated):
    isolated.update(http_proxy=dead_url.replace("//", "//me:word@"), no_proxy="<-loopback>")
    fault = await fault_of(service.spec(retries=0))
    assert (fault.kind, f"proxy at {dead_url}" in str(fault)) == ("unreachable", True)


def test_a_socks_proxy_is_a_problem(isolated):
    isolated["ALL_PROXY"] = "socks5://proxy.invalid:1080"
    assert "HTTPS_PROXY" in problems({"name": "m", "base_url": "https://host.invalid"})[0]
