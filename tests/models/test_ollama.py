"""Where Ollama is found, and which window its models have."""

import pytest
from models.asking import ask

from folkmoot.models import open_model, problems

pytestmark = pytest.mark.usefixtures("isolated")


@pytest.mark.parametrize(
    ("host", "endpoint"),
    [
        ("", "http://localhost:11434/v1"),
        ("box.invalid", "http://box.invalid:11434/v1"),
        (' "box.invalid:80" ', "http://box.invalid:80/v1"),
        (":5000", "http://127.0.0.1:5000/v1"),
        ("0.0.0.0", "http://127.0.0.1:11434/v1"),
        ("http://0.0.0.0:5000/", "http://127.0.0.1:5000/v1"),
        ("::1", "http://[::1]:11434/v1"),
        ("[::1]", "http://[::1]:11434/v1"),
        ("[::]:5000", "http://[::1]:5000/v1"),
        ("http://box.invalid", "http://box.invalid/v1"),
        ("https://me:word@box.invalid/ollama", "https://box.invalid/ollama/v1"),
        ("https://box.invalid/v1", "https://box.invalid/v1"),
        ("ollama.com", "https://ollama.com/v1"),
    ],
)
def test_ollama_host_is_read_in_each_of_its_forms(isolated, host, endpoint):
    isolated["OLLAMA_HOST"] = host
    assert open_model("ollama:m").endpoint == endpoint


async def test_ollama_host_gets_the_key_and_gives_way_to_the_base_url(isolated, service):
    isolated.update(OLLAMA_HOST=service.origin.removeprefix("http://"), OLLAMA_API_KEY="k")
    await ask("ollama:m")
    [seen] = service.seen
    assert (seen.path, seen.headers["Authorization"]) == ("/v1/chat/completions", "Bearer k")
    isolated["OLLAMA_BASE_URL"] = "http://box.invalid"
    assert open_model("ollama:m").endpoint == "http://box.invalid/v1"


@pytest.mark.parametrize("host", ["box.invalid:port", "box.invalid:99999", "ftp://box.invalid"])
def test_a_bad_ollama_host_is_named(isolated, host):
    isolated["OLLAMA_HOST"] = host
    [problem] = problems("ollama:m")
    assert "OLLAMA_HOST must look like" in problem


@pytest.mark.parametrize(
    "spec",
    [
        {"name": "ollama:glm-5:cloud"},
        {"name": "ollama:gpt-oss:120b-cloud"},
        {"name": "ollama:gpt-oss:120b", "base_url": "https://ollama.com"},
    ],
)
def test_a_cloud_model_is_not_held_to_the_local_window(isolated, spec):
    assert open_model(spec).window is None
    isolated["OLLAMA_CONTEXT_LENGTH"] = "8192"
    assert open_model(spec).window is None
    assert open_model({**spec, "context": 9000}).window == 9000
