import pytest
from fake_service import Raw, failure

from folkmoot.models import http
from folkmoot.models.diagnosis import diagnose, survey

pytestmark = pytest.mark.usefixtures("isolated")


def wrong(findings):
    return " ".join(finding.text for finding in findings if not finding.ok)


@pytest.mark.parametrize(
    ("name", "models", "said"),
    [
        ("ollama:qwen3", ["qwen3:latest"], ""),
        ("ollama:qwen", ["qwen3"], 'Did you mean "qwen3"? Fetch it with `ollama pull qwen`'),
        ("ollama:qwen", Raw({"data": None}), "ollama pull qwen"),
        ("llamacpp:any", ["file.gguf"], ""),
        ("vllm:m", failure(404), ""),
        ("vllm:m", Raw(b"<html>"), ""),
        ("vllm:m", failure(401), "Set VLLM_API_KEY"),
    ],
)
async def test_a_service_is_asked_for_its_models_and_nothing_else(service, name, models, said):
    service.models = models
    found = wrong(await diagnose(service.spec(name=name)))
    assert said in found
    assert bool(found) == bool(said)
    assert [seen.path for seen in service.seen] == ["/v1/models"]


@pytest.mark.parametrize(
    ("name", "path", "header"),
    [("anthropic:m", "/v1/models", "x-api-key"), ("gemini:m", "/v1beta/models", "x-goog-api-key")],
)
async def test_vendors_are_asked_in_their_own_way(service, isolated, name, path, header):
    pytest.importorskip("pydantic_ai")
    isolated["MY_KEY"] = "private"
    service.models = Raw({"models": [{"name": "models/m"}]})
    findings = await diagnose({"name": name, "base_url": service.origin, "api_key_env": "MY_KEY"})
    assert (service.seen[0].path, service.seen[0].headers[header]) == (path, "private")
    assert "lists the model" in str(findings)
    assert "private" not in str(findings)


async def test_each_fallback_is_checked(service, dead_url):
    spares = [{"name": "ollama:m", "base_url": dead_url}, service.spec(api_key_env="UNSET")]
    found = wrong(await diagnose(service.spec(fallback=spares)))
    assert "ollama serve" in found
    assert "Set UNSET" in found


async def test_a_wrong_name_is_a_finding():
    assert 'Did you mean "ollama"' in wrong(await diagnose("olama:m"))


async def test_with_no_model_named_nothing_is_contacted(isolated, monkeypatch):
    monkeypatch.delattr(http.HttpClient, "send")
    isolated["XAI_API_KEY"] = "private"
    findings = survey() + await diagnose(None)
    assert not wrong(findings)
    assert "--model xai:MODEL" in str(findings)
    assert "private" not in str(findings)


def test_the_survey_checks_the_default_model(isolated):
    isolated["FOLKMOOT_MODEL"] = "xai:m"
    assert "Set XAI_API_KEY" in wrong(survey())
