import subprocess
import sys
import textwrap

import pytest
from models.asking import ask, fault_of, request

from folkmoot.core.errors import InputError
from folkmoot.core.options import parse
from folkmoot.models import ModelSpec, open_model, problems, vendors
from folkmoot.models.environment import found_keys, load_dotenv
from folkmoot.models.providers import Provider, known_providers
from folkmoot.models.route import Router
from folkmoot.testing import ScriptedModel

pytestmark = pytest.mark.usefixtures("isolated")


def run_python(code, *arguments):
    command = [sys.executable, "-W", "error", "-c", textwrap.dedent(code), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("given", "said", "path"),
    [
        ("olama:qwen3", 'Did you mean "ollama"', ()),
        ("gpt-4o", "names no provider", ()),
        ("", "names no provider", ()),
        ({"name": "openai:"}, "names no model", ("name",)),
        ({"name": "qwen3:8b", "base_url": "http://h.invalid"}, "compatible:qwen3:8b", ("name",)),
        ({"name": "vllm:a", "fallback": ["vlm:b"]}, 'Did you mean "vllm"', ("fallback", 0)),
    ],
)
def test_a_wrong_name_is_bad_input(given, said, path):
    with pytest.raises(InputError, match=said) as raised:
        open_model(given)
    assert raised.value.path == path


async def test_a_model_name_may_hold_colons_or_go_without_a_provider(service):
    await ask(service.spec(name="ollama:qwen3:8b"))
    await ask(service.spec(name="Qwen/Qwen3-8B"))
    assert [body["model"] for body in service.requests] == ["qwen3:8b", "Qwen/Qwen3-8B"]


def test_the_default_is_the_variable_or_else_the_embedded_model(isolated, monkeypatch):
    opened = []

    def embedded_model(spec, *, named):
        opened.append((spec.name, named))
        return ScriptedModel("Hi.")

    monkeypatch.setattr("folkmoot.models.embedded.EmbeddedModel", embedded_model)
    open_model(None)
    open_model("local")
    isolated["FOLKMOOT_MODEL"] = "local:tiny"
    open_model(None)
    assert opened == [("local", False), ("local", True), ("local:tiny", True)]
    isolated["FOLKMOOT_MODEL"] = "nobody:x"
    with pytest.raises(InputError, match="FOLKMOOT_MODEL: unknown provider"):
        open_model(None)


def test_opening_a_model_imports_nothing_heavy():
    done = run_python("""
        import sys
        from folkmoot.models import open_model
        open_model("openai:x"), open_model("anthropic:x")
        print(sorted({"aiohttp", "pydantic", "pydantic_ai", "genai_prices"} & set(sys.modules)))
    """)
    assert done.stdout.strip() == "[]", done.stderr


@pytest.mark.parametrize(
    "run",
    [
        "asyncio.run(call)",
        "asyncio.new_event_loop().run_until_complete(call)",
        "loop = asyncio.new_event_loop(); "
        "threading.Thread(target=loop.run_forever, daemon=True).start(); "
        "asyncio.run_coroutine_threadsafe(call, loop).result()",
    ],
    ids=["asyncio.run", "idle loop", "background loop"],
)
def test_nothing_needs_closing(service, run):
    code = f"""
        import asyncio, sys, threading, warnings
        warnings.filterwarnings("ignore", "unclosed event loop")
        from folkmoot.core.model import Request, Turn
        from folkmoot.models import ModelSpec, open_model
        model = open_model(ModelSpec(name="m", base_url=sys.argv[1]))
        call = model(Request([Turn("user", ("Hi",))]))
        {run}
    """
    done = run_python(code, service.url)
    assert (done.returncode, done.stderr, len(service.requests)) == (0, "", 1)


async def test_a_missing_key_is_a_problem_and_a_lasting_fault(service):
    assert "Set DEEPSEEK_API_KEY" in problems("deepseek:x")[0]
    assert "Set AZURE_OPENAI_ENDPOINT" in problems("azure:x")[0]
    assert problems("ollama:x") == problems("local") == problems(service.spec()) == []
    spec = service.spec(api_key_env="MY_KEY")
    fault = await fault_of(spec)
    assert (fault.kind, [str(fault)], service.seen) == ("lasting", problems(spec), [])


def test_a_missing_extra_says_what_to_install(monkeypatch, isolated):
    monkeypatch.setattr(vendors, "is_installed", lambda module: False)
    isolated["ANTHROPIC_API_KEY"] = "k"
    assert problems({"name": "ollama:x", "fallback": ["anthropic:x"]}) == [
        'anthropic:x needs more packages. Run: pip install "folkmoot[vendors]"'
    ]
    assert '"pydantic-ai-slim[bedrock]"' in problems("bedrock:x")[0]


async def test_address_and_key_are_read_again_for_each_call(service, dead_url, isolated):
    isolated.update(OPENAI_BASE_URL=dead_url, OPENAI_API_KEY="old")
    model = open_model("openai:x")
    isolated.update(OPENAI_BASE_URL=service.url + "/", OPENAI_API_KEY=" new\n")
    await model(request())
    assert service.seen[0].path == "/v1/chat/completions"
    assert service.seen[0].headers["Authorization"] == "Bearer new"


@pytest.mark.parametrize(
    ("name", "base_url", "sent"),
    [
        ("openai:x", None, True),
        ("openai:x", "https://eu.api.openai.com/v1", True),
        ("openai:x", "http://api.openai.com/v1", False),
        ("openai:x", "https://api.openai.com.host.invalid/v1", False),
        ("openai:x", "http://localhost:8000/v1", False),
        ("azure:x", "https://mine.openai.azure.com", True),
        ("vllm:x", "http://127.0.0.1:9000/v1", True),
        ("vllm:x", "https://host.invalid/v1", False),
    ],
)
def test_a_providers_key_stays_with_its_hosts(isolated, name, base_url, sent):
    isolated.update(OPENAI_API_KEY="k", AZURE_OPENAI_API_KEY="k", VLLM_API_KEY="k")
    assert bool(Router(ModelSpec(name=name, base_url=base_url)).route().key) is sent


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-16-le"])
def test_a_dotenv_above_is_read_in_any_encoding(tmp_path, monkeypatch, isolated, encoding):
    text = "XAI_API_KEY=from-file\r\n# 你好\r\nARK_API_KEY='loses'\r\nFOLKMOOT_MODEL=xai:grok\r\n"
    (tmp_path / ".env").write_bytes(text.encode(encoding))
    (tmp_path / "below" / ".env").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "below")
    isolated["ARK_API_KEY"] = "wins"
    assert open_model(None).name == "xai:grok"
    assert load_dotenv() == tmp_path / ".env"
    assert (isolated["XAI_API_KEY"], isolated["ARK_API_KEY"]) == ("from-file", "wins")
    assert found_keys() == [("ARK_API_KEY", "ark"), ("XAI_API_KEY", "xai")]


async def test_a_user_can_add_and_amend_providers(service, tmp_path, isolated):
    (tmp_path / "mine.toml").write_text(
        f'[campus]\nbase_url = "{service.url}"\nkeys = ["CAMPUS_KEY"]\nbody = {{top_k = 5}}\n'
        "[ollama]\ncontext = 32768\n"
    )
    isolated.update(FOLKMOOT_PROVIDERS=str(tmp_path / "mine.toml"), CAMPUS_KEY="k")
    await ask("campus:m")
    assert (service.requests[0]["top_k"], service.seen[0].headers["Authorization"]) == (
        5,
        "Bearer k",
    )
    ollama = open_model("ollama:m")
    assert (ollama.window, ollama.endpoint) == (32768, "http://localhost:11434/v1")


@pytest.mark.parametrize(
    ("text", "said"), [("[a]\nbaseurl = 'x'", 'Did you mean "base_url"'), ("[a", "not TOML")]
)
def test_a_bad_provider_file_is_named(tmp_path, text, said):
    (tmp_path / "providers.toml").write_text(text)
    with pytest.raises(InputError, match=rf"providers\.toml.*{said}"):
        open_model("ollama:m")


def test_the_bundled_providers_pass_the_check_that_a_users_must():
    for provider in known_providers().values():
        assert parse(Provider, provider) == provider
