"""The embedded model, on the real SmolLM2."""

import asyncio
import json
import signal
import socket
import sys
import time
from dataclasses import replace
from http.client import HTTPConnection
from urllib.parse import urlsplit

import jsonschema
import pytest

from folkmoot.core.model import ModelFault, Reply, Request, Turn
from folkmoot.core.usage import Usage
from folkmoot.models import open_model
from folkmoot.models.chat import ChatModel
from folkmoot.models.embedded import loading
from folkmoot.models.embedded.catalog import TINY
from folkmoot.text.schemas import REASON, Shape, object_schema
from folkmoot.text.sentences import ends_on_a_sentence, sentences_of

CALL = """
import asyncio, sys
from folkmoot.core.model import Request, Turn
from folkmoot.models import open_model
from folkmoot.models.embedded.loading import _loaded
request = Request([Turn("user", ("Hello.",))], {"max_tokens": 3})
"""


def asking(text, *, role="Answer briefly.", seed=0, schema=None, on_text=None, **settings):
    turns = [Turn("system", (role,)), Turn("user", (text,))]
    return Request(turns, settings, schema, seed=seed, on_text=on_text)


@pytest.fixture
def tiny(tiny_file, llama_server, cache):
    """A model on the server that the tests share."""
    loading._loaded[tiny_file, 512, False] = llama_server
    yield open_model({"name": f"local:{tiny_file}", "context": 512})
    loading._loaded.clear()


@pytest.fixture
def sent(monkeypatch):
    """The settings of each request that reaches the client."""
    settings, call = [], ChatModel.__call__

    async def note(self, request):
        settings.append(request.settings)
        return await call(self, request)

    monkeypatch.setattr(ChatModel, "__call__", note)
    return settings


async def test_a_call_straight_after_a_stream_needs_no_retry(tiny, tiny_file):
    model = open_model({"name": f"local:{tiny_file}", "context": 512, "retries": 0})
    for _ in range(6):
        reply = await model(asking("Hello.", on_text=lambda text: None, max_tokens=1))
        assert reply.usage.output_tokens == 1


def test_opening_loads_nothing_and_knows_the_window(hub, program):
    code = """
models = [open_model(name) for name in ("local", "local:tiny", "local:a/b/c.gguf")]
models += [open_model({"name": name, "context": 20000}) for name in ("local", "local:tiny")]
print([model.window for model in models], models[0].cost(10, 10))
print([name for name in ("numpy", "gguf", "xllamacpp", "huggingface_hub") if name in sys.modules])
"""
    out = program(CALL + code).communicate()[0].decode()
    assert out.splitlines() == ["[8192, 8192, 8192, 20000, 8192] 0.0", "[]"]
    assert hub.requests == []


async def test_it_streams_a_true_answer_and_counts_it(tiny):
    pieces = []
    question = "What is the capital of France?"
    reply = await tiny(asking(question, temperature=0, max_tokens=12, on_text=pieces.append))
    assert "Paris" in reply.text
    assert len(pieces) > 1 and "".join(pieces) == reply.text
    assert (reply.model, reply.usage.calls, reply.usage.cost) == (tiny.name, 1, 0)
    assert reply.usage.input_tokens > 15 and 1 < reply.usage.output_tokens <= 12


async def test_a_reply_at_its_cap_is_flagged(tiny):
    reply = await tiny(asking("Tell me a long story.", max_tokens=3))
    assert (reply.finish, reply.usage.output_tokens) == ("length", 3)


async def test_a_schema_is_enforced(tiny):
    schema = {
        "type": "object",
        "properties": {"vote": {"enum": ["赞成", "zq7"]}, "sure": {"type": "boolean"}},
        "required": ["vote", "sure"],
        "additionalProperties": False,
    }
    for seed in range(2):
        reply = await tiny(asking("Write a poem.", schema=schema, seed=seed))
        assert jsonschema.Draft202012Validator(schema).is_valid(json.loads(reply.text))


async def test_the_seed_decides_the_words(tiny):
    async def story(seed):
        return (await tiny(asking("Invent a story.", seed=seed, max_tokens=16))).text

    # llama.cpp rounds differently when the prompt comes from its cache.
    await story(0)
    first, other, again = await story(2**63 + 1), await story(2), await story(2**63 + 1)
    assert first == again != other


async def test_seats_that_take_turns_each_keep_their_prompt_cached(tiny):
    shared = "Everyone has read the brief on transport. " * 8
    ada, bo = (
        shared + "You are Ada, who loves buses. " * 10,
        shared + "Bo defends the trains. " * 10,
    )
    first = await tiny(asking("Begin.", role=ada, max_tokens=1))
    other = await tiny(asking("Begin.", role=bo, max_tokens=1))
    again = await tiny(asking("Begin. Then go on.", role=ada, max_tokens=1))
    assert first.usage.cached_tokens < 10
    assert other.usage.cached_tokens > 60
    assert again.usage.cached_tokens > 140


@pytest.mark.parametrize("seed", range(3))
async def test_a_limit_on_words_ends_the_reply_on_a_sentence(tiny, seed):
    request = asking("Tell me all about the history of Rome.", role="Write at length.", seed=seed)
    reply = await tiny(replace(request, max_words=60))
    assert (reply.finish, ends_on_a_sentence(reply.text)) == ("stop", True)
    assert len(reply.text.split()) <= 80


@pytest.mark.parametrize("seed", range(3))
async def test_a_reason_has_two_sentences_at_most(tiny, seed):
    schema = Shape(object_schema({"reason": REASON, "agree": {"type": "boolean"}})).schema
    question = "Should buses be free? Give ten reasons, in ten sentences."
    reason = json.loads((await tiny(asking(question, schema=schema, seed=seed))).text)["reason"]
    assert (len(sentences_of(reason)) <= 2, reason[-1] in ".!?") == (True, True)


async def test_chinese_characters_count_as_words_there(tiny):
    reply = await tiny(
        replace(asking("请重复：" + "今天天气很好。" * 30, temperature=0), max_words=10)
    )
    assert (reply.finish, len(reply.text) < 60) == ("stop", True)


async def test_a_report_that_goes_round_is_written_again_with_penalties(tiny, monkeypatch):
    async def answer(_, request):
        penalised = "dry_multiplier" in request.settings
        text = "Done." if penalised else "We will ensure that nobody is affected. " * 30
        return Reply(text, "m", Usage(1, 10, 0, 5, 0), "stop" if penalised else "length")

    monkeypatch.setattr(ChatModel, "__call__", answer)
    reply = await tiny(replace(asking("Write the minutes."), quoting=True))
    assert (reply.text, reply.usage.calls) == ("Done.", 2)


async def test_no_penalty_keeps_a_seat_from_quoting(tiny):
    sentence = "The harbour ledger shows that nine barges left the quarry before the spring flood."
    request = asking(f'Repeat this exactly: "{sentence}"', temperature=0, max_tokens=60)
    assert sentence in (await tiny(replace(request, quoting=True))).text
    assert sentence not in (await tiny(request)).text


@pytest.mark.parametrize("on_text", [None, print])
async def test_a_prompt_past_the_window_is_an_overflow(tiny, on_text):
    with pytest.raises(ModelFault) as caught:
        await tiny(asking("word " * 600, on_text=on_text))
    fault = caught.value
    assert (fault.kind, fault.window) == ("overflow", 512)
    assert fault.size > 600
    assert str(fault).startswith(tiny.name)


async def test_the_users_sampling_wins_over_the_defaults(tiny, tiny_file, sent):
    await tiny(asking("Hi.", seed=5, max_tokens=1))
    await tiny(asking("Hi.", max_tokens=1, temperature=0, frequency_penalty=0.5))
    await tiny(asking("Hi.", schema={"type": "object", "additionalProperties": False}))
    spec = {"name": f"local:{tiny_file}", "context": 512, "body": {"min_p": 0, "max_tokens": 1}}
    reply = await open_model(spec)(asking("Tell me a long story."))
    plain, tuned, typed, with_body = sent
    assert (plain["temperature"], plain["dry_multiplier"], plain["seed"]) == (0.7, 0.8, 5)
    assert tuned["temperature"] == 0 and "dry_multiplier" not in tuned
    assert typed["max_tokens"] == 256 and "dry_multiplier" not in typed
    assert "min_p" not in with_body and reply.usage.output_tokens == 1


async def test_a_cancelled_call_leaves_the_server_free(tiny):
    begun = asyncio.Event()
    endless = asking("Go.", max_tokens=400, ignore_eos=True, on_text=lambda _: begun.set())
    call = asyncio.ensure_future(tiny(endless))
    await begun.wait()
    call.cancel()
    assert (await tiny(asking("Hi.", max_tokens=1))).usage.output_tokens == 1


def test_the_server_wants_its_key_and_has_no_page(llama_server):
    address = urlsplit(llama_server.address)

    def status(method, path, **headers):
        connection = HTTPConnection(address.netloc)
        connection.request(method, path, headers=headers)
        with connection.getresponse() as response:
            connection.close()
            return response.status

    assert address.hostname == "127.0.0.1"
    assert status("POST", "/v1/chat/completions") == 401
    assert status("GET", "/", Authorization=f"Bearer {llama_server.key}") == 404


async def test_many_seats_fall_back_together_and_say_so_once(
    hub, tiny_in_cache, monkeypatch, capfd
):
    monkeypatch.delenv("FOLKMOOT_MODEL", raising=False)
    seats = [open_model() for _ in range(4)]
    assert seats[0].name == "local"
    replies = await asyncio.gather(*(seat(asking("Hi.", max_tokens=1)) for seat in seats))
    await seats[0](asking("Hi again.", max_tokens=1))
    assert {reply.model for reply in replies} == {seat.name for seat in seats} == {"local:tiny"}
    assert (len(hub.requests), len(loading._loaded)) == (2, 1)
    out, err = capfd.readouterr()
    assert (out, err.count("only shows the machinery")) == ("", 1)

    with pytest.raises(ModelFault, match=r"(?s)HTTP 403.*--model local:tiny") as caught:
        await open_model("local")(asking("Hi."))
    assert caught.value.kind == "lasting"


async def test_a_server_that_died_is_started_again(tiny_file, cache):
    model = open_model({"name": f"local:{tiny_file}", "context": 9000})
    reasons = []

    def kill(piece):
        if not reasons:
            [server] = loading._loaded.values()
            server.stop()

    turns = [Turn("user", ("Tell me a long story.",))]
    settings = {"max_tokens": 40, "ignore_eos": True}
    request = Request(turns, settings, on_text=kill, on_retry=lambda *why: reasons.append(why[1]))
    assert (await model(request)).usage.output_tokens == 40
    assert "llama.cpp stopped" in reasons[0]
    assert model.window == 8192


@pytest.mark.parametrize(
    ("keep", "advice"), [(None, "no model file"), (0, "damaged"), (5_000_000, "incomplete")]
)
async def test_a_missing_or_damaged_file_is_a_lasting_fault(
    tiny_file, cache, tmp_path, keep, advice, capfd
):
    path = tmp_path / "模型.gguf"
    if keep is not None:
        with tiny_file.open("rb") as whole:
            path.write_bytes(whole.read(keep))
    with pytest.raises(ModelFault, match=advice) as caught:
        await open_model(f"local:{path}")(asking("Hi."))
    assert caught.value.kind == "lasting"
    assert str(path) in str(caught.value)
    assert capfd.readouterr() == ("", "")


async def test_one_seats_cancellation_leaves_the_download_to_the_others(hub, tiny_file):
    hub.files["owner/repo/a.gguf"], hub.pause_at = tiny_file.read_bytes(), 1000
    model = open_model("local:owner/repo/a.gguf")
    leaver, stayer = (asyncio.ensure_future(model(asking("Hi.", max_tokens=1))) for _ in range(2))
    await asyncio.to_thread(hub.paused.wait, 60)
    leaver.cancel()
    await asyncio.wait([leaver])
    hub.resume.set()
    assert (await stayer).model == "local:owner/repo/a.gguf"
    assert len(hub.downloads()) == 1


def test_a_program_needs_no_hub_and_exits_in_silence(hub, tiny_in_cache, program):
    process = program(CALL + "print(asyncio.run(open_model('local:tiny')(request)).model, end='')")
    assert process.communicate(timeout=120) == (b"local:tiny", b"")
    assert (process.returncode, hub.requests) == (0, [])


def test_the_server_does_not_outlive_a_killed_program(tiny_in_cache, program):
    code = """
asyncio.run(open_model("local:tiny")(request))
print(*(server.address for server in _loaded.values()), flush=True)
input()
"""
    process = program(CALL + code)
    port = urlsplit(process.stdout.readline().decode().strip()).port

    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    assert listening()
    process.kill()
    for _ in range(600):
        if not listening():
            break
        time.sleep(0.05)
    assert not listening()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process")
def test_ctrl_c_does_not_wait_for_a_stalled_download(hub, program):
    hub.files |= {f"{TINY.repo}/{name}": bytes(5000) for name in TINY.files}
    hub.pause_at = 1000
    code = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    asyncio.run(open_model("local:tiny")(request))
except KeyboardInterrupt:
    sys.exit(130)
"""
    process = program(CALL + code, HF_HUB_DOWNLOAD_TIMEOUT="1000")
    assert hub.paused.wait(60)
    process.send_signal(signal.SIGINT)
    assert process.wait(timeout=60) == 130
    assert b"Traceback" not in process.stderr.read()
    assert not TINY.path.exists()
