import pytest
from fake_service import FakeService, Raw, failure

from folkmoot.core.errors import InputError
from folkmoot.core.model import ModelFault
from folkmoot.core.usage import UNREPORTED, Usage
from folkmoot.models import open_embedder

pytestmark = pytest.mark.usefixtures("isolated", "waits")


def vectors(body):
    """Out of order, and not of length 1. Each vector tells the length of its text."""
    data = [{"index": n, "embedding": [len(text), 4]} for n, text in enumerate(body["input"])]
    return Raw({"data": data[::-1], "usage": {"prompt_tokens": 10 * len(data)}})


def lengths(embedded):
    return [round(4 * x / y) for x, y in embedded.vectors]


@pytest.fixture
def service():
    with FakeService(vectors) as running:
        yield running


async def test_it_asks_as_the_openai_sdk_does(service, isolated):
    import openai

    isolated.update(OPENAI_BASE_URL=service.url, OPENAI_API_KEY="k")
    name = "text-embedding-3-small"
    embedder = open_embedder({"name": f"openai:{name}", "body": {"dimensions": 2}})
    embedded = await embedder(["abc", "你好"])
    async with openai.AsyncOpenAI(base_url=service.url, api_key="k") as sdk:
        await sdk.embeddings.create(
            model=name, input=["abc", "你好"], dimensions=2, encoding_format="float"
        )
    ours, theirs = ((seen.path, seen.headers["Authorization"], seen.body) for seen in service.seen)
    assert ours == theirs
    assert embedded.vectors[0] == [0.6, 0.8]
    assert embedded.usage == Usage(1, 20, 0, 0, embedder.cost(20)) and embedder.cost(20) > 0
    assert (embedder.name, embedder.window) == (f"openai:{name}@2", 8191)


@pytest.mark.parametrize(
    ("options", "path"),
    [
        ({"name": "gemini:m"}, "/v1beta/openai/embeddings"),
        ({"name": "openai-responses:m"}, "/v1/embeddings"),
        ({"name": "azure:m", "api_version": "7"}, "/openai/deployments/m/embeddings?api-version=7"),
    ],
)
async def test_addresses(service, options, path):
    await open_embedder({"base_url": service.origin, **options})(["a"])
    assert service.seen[0].path == path


async def test_batches_keep_their_order_and_add_up(service):
    embedded = await open_embedder(service.spec(name="qwen:m"))(["x" * n for n in range(25)])
    assert [len(body["input"]) for body in service.requests] == [10, 10, 5]
    assert lengths(embedded) == [1, *range(1, 25)]
    assert embedded.usage == Usage(3, 250, 0, 0, None)


async def test_a_smaller_batch_limit_is_learned(service):
    refusal = failure(413, message="batch size 16 > maximum allowed batch size 4")
    service.script = lambda body: refusal if len(body["input"]) > 4 else vectors(body)
    embedder, texts = open_embedder(service.spec()), ["x" * n for n in range(1, 17)]
    assert lengths(await embedder(texts)) == list(range(1, 17))
    service.requests.clear()
    await embedder(texts)
    assert [len(body["input"]) for body in service.requests] == [4] * 4


@pytest.mark.parametrize("text", ["word " * 999, "医学院" * 999, "1,2;" * 999, "a" * 9999])
async def test_a_long_text_is_cut_to_the_window(service, text):
    embedder = open_embedder(service.spec(context=100))
    await embedder([text])
    [sent] = service.requests[0]["input"]
    assert text.startswith(sent) and 95 < (await embedder.count([sent]))[0] <= 100


async def test_a_text_that_the_service_finds_too_long_is_cut_again_and_alone(service):
    refusal = failure(
        500, message="input is too large to process. increase the physical batch size"
    )
    service.script = lambda body: refusal if "x" * 100 in str(body) else vectors(body)
    embedder = open_embedder(service.spec())
    assert lengths(await embedder(["a", "x" * 120, "abc"])) == [1, 90, 3]
    assert (await embedder(["a"] * 32)).usage.calls == 1


async def test_passing_faults_are_retried_and_missing_usage_is_unknown(service, waits):
    service.script = [failure(429), failure(503), Raw({"data": [{"embedding": [2]}]})]
    embedded = await open_embedder(service.spec())(["a"])
    assert (embedded.vectors, embedded.usage, len(waits)) == ([[1]], UNREPORTED, 2)


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        (failure(401, message="the-key is wrong"), "lasting"),
        (failure(404), "lasting"),
        (failure(413), "overflow"),
        (Raw({"error": {"message": "Slow down", "code": 429}}), "throttled"),
        (Raw(b"<html>the-key"), "passing"),
        (Raw({"data": []}), "passing"),
        (Raw({"data": [{"embedding": [0]}] * 2}), "passing"),
        (Raw({"data": [{"embedding": [1]}, {"embedding": [1, 2]}]}), "lasting"),
    ],
)
async def test_faults(service, isolated, answer, kind):
    isolated["MY_KEY"], service.script = "the-key", answer
    with pytest.raises(ModelFault) as raised:
        await open_embedder(service.spec(retries=0, api_key_env="MY_KEY"))(["a", "b"])
    assert raised.value.kind == kind and "the-key" not in str(raised.value)


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ("anthropic:m", "no /embeddings endpoint"),
        ("local:tiny", "not a local embedding model"),
        ("opnai:m", "openai"),
        ({"name": "openai:m", "fallback": ["local"]}, "no fallback"),
    ],
)
def test_wrong_names(spec, words):
    with pytest.raises(InputError, match=words):
        open_embedder(spec)


def test_the_default_chat_model_is_not_the_default_embedder(isolated):
    isolated["FOLKMOOT_MODEL"] = "openai:m"
    assert open_embedder().name == open_embedder(open_embedder("local").name).name
