import json
from http.client import HTTPConnection

import httpx2
import openai
import pytest
from diff_cases import SMALL
from fake_service import Say, failure
from web_site import PAIR, TOKEN, Held, until

ASKED = {"model": "pair.json", "messages": [{"role": "user", "content": "Soup?"}]}


@pytest.fixture
def client(site):
    (site.folder / "pair.json").write_text(json.dumps(PAIR))
    direct = httpx2.Client(trust_env=False, verify=False)
    with openai.OpenAI(base_url=f"{site.url}/v1", api_key=TOKEN, http_client=direct) as sdk:
        yield sdk


def test_the_reply_is_the_result_and_the_usage_is_the_whole_runs(client, site, service):
    service.script = ["One.", "Two.", "Three.", "Four."]
    assert {"parliament", "pair.json"} <= {model.id for model in client.models.list()}
    assert client.models.retrieve("debate").id == "debate"
    reply = client.chat.completions.create(**ASKED, temperature=0.2)
    assert (reply.choices[0].message.content, reply.choices[0].finish_reason) == ("Four.", "stop")
    used = reply.usage.prompt_tokens, reply.usage.completion_tokens
    assert used == (service.input_tokens, service.output_tokens)
    assert site.get(f"/api/runs/{reply.id.removeprefix('chatcmpl-')}").json()["topic"] == "Soup?"


def test_a_streamed_reply_has_the_result_and_the_usage(client, site, service):
    chat = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "Soup?"}]},
    ]
    options = {"stream_options": {"include_usage": True}}
    with client.chat.completions.stream(model="pair.json", messages=chat, **options) as stream:
        reply = stream.get_final_completion()
    assert (reply.choices[0].message.content, reply.choices[0].finish_reason) == ("Fine.", "stop")
    assert reply.usage.total_tokens == service.input_tokens + service.output_tokens
    assert site.get("/api/runs").json()[0]["topic"] == "Soup?"


def test_a_limit_is_a_length_and_unknown_usage_is_not_zero(client, site, service):
    service.script = Say("Fine.", usage=None)
    (site.folder / "pair.json").write_text(json.dumps(PAIR | {"limits": {"turns": 1}}))
    reply = client.chat.completions.create(**ASKED)
    assert (reply.choices[0].finish_reason, reply.usage) == ("length", None)


def test_a_failed_run_is_an_error_and_is_not_tried_again(client, site, service):
    service.script = ["One.", failure(401, "invalid_api_key")]
    with pytest.raises(openai.InternalServerError, match="gave no result"):
        client.chat.completions.create(**ASKED)
    assert len(site.get("/api/runs").json()) == 1
    with pytest.raises(openai.APIError, match="gave no result"):
        list(client.chat.completions.create(**ASKED, stream=True))


def test_what_cannot_be_answered_is_refused_before_any_call(client, site, service):
    guarded = {"name": "Ada", "tools": [{"use": "calculator", "approval": True}]}
    for seat in ({"name": "You", "human": True}, guarded):
        (site.folder / "person.json").write_text(json.dumps(PAIR | {"agents": [seat]}))
        assert "person.json" not in [model.id for model in client.models.list()]
        with pytest.raises(openai.BadRequestError, match="needs a person"):
            client.chat.completions.create(**ASKED | {"model": "person.json"})
    with pytest.raises(openai.NotFoundError) as missing:
        client.chat.completions.create(**ASKED | {"model": "parlament"})
    assert missing.value.code == "model_not_found"
    picture = [{"type": "image_url", "image_url": {"url": "data:,"}}]
    for content in (" ", picture):
        with pytest.raises(openai.BadRequestError):
            client.chat.completions.create(
                **ASKED | {"messages": [{"role": "user", "content": content}]}
            )
    with pytest.raises(openai.AuthenticationError):
        client.with_options(api_key="wrong").models.list()
    assert service.seen == []


@pytest.mark.parametrize("stream", [False, True])
def test_a_client_that_leaves_stops_the_spending(client, site, service, stream):
    service.script = Held()
    connection = HTTPConnection("127.0.0.1", site.port)
    headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
    connection.request(
        "POST", "/v1/chat/completions", json.dumps(ASKED | {"stream": stream}), headers
    )
    until(lambda: service.in_flight)
    connection.close()
    until(lambda: not service.in_flight)
    run = f"/api/runs/{site.get('/api/runs').json()[0]['run']}"
    assert (site.rest(run)["status"], len(service.requests)) == ("interrupted", 1)


@pytest.mark.parametrize("stream", [False, True])
def test_a_reply_opens_with_its_gaps(client, service, stream):
    service.script = ["One.", "Two.", "Three.", Say("", "content_filter")]
    reply = client.chat.completions.create(**ASKED, stream=stream)
    last = (chunks := list(reply))[-1] if stream else reply
    text = "".join(c.choices[0].delta.content or "" for c in chunks) if stream else None
    gap = "[Incomplete] Bo missed at least one turn: the service refused or filtered it."
    assert (text or reply.choices[0].message.content) == f"{gap}\n\nThree."
    assert last.gaps == [{"seat": "Bo", "cause": "refused"}]


def test_a_failed_run_does_not_tell_the_client_a_key(client, site, monkeypatch):
    monkeypatch.setenv("VENDOR_API_KEY", "9f8e7d6c5b4a39281706")
    code = "import os\nasync def talk(floor):\n    raise OSError(os.environ['VENDOR_API_KEY'])\n"
    (site.folder / "leaky.py").write_text(code)
    (site.folder / "pair.json").write_text(json.dumps(PAIR | {"protocol": "leaky.py:talk"}))
    with pytest.raises(openai.InternalServerError, match="VENDOR_API_KEY") as raised:
        client.chat.completions.create(**ASKED)
    assert "9f8e7d6c" not in str(raised.value)


def test_a_chat_draws_on_no_variable(client, site, service):
    (site.folder / "pair.json").write_text(json.dumps(PAIR | {"vars": {"secret": "a password"}}))
    client.chat.completions.create(
        **ASKED | {"messages": [{"role": "user", "content": "${secret}"}]}
    )
    assert site.get("/api/runs").json()[0]["topic"] == "${secret}"


def test_a_bundled_scenario_fits_the_chat_or_says_why_not(client, service):
    service.script = [json.dumps({"findings": [], "verdict": "approve"})]
    reply = client.chat.completions.create(
        model="code-review", messages=[{"role": "user", "content": SMALL}]
    )
    assert json.loads(reply.choices[0].message.content)["verdict"] == "approve"
    with pytest.raises(openai.APIStatusError, match="cannot take this topic"):
        client.chat.completions.create(**ASKED | {"model": "market"})
