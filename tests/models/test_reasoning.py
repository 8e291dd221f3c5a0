"""How much a model is asked to reason, and what comes back when it does."""

import pytest
from fake_service import Raw, failure
from models.asking import SCHEMA, ask, both_ways
from models.thinking_service import (
    CHAT,
    CLAUDE,
    EVERY_API,
    GEMINI,
    RESPONSES,
    ThinkingService,
    settings_in,
)

pytestmark = [
    pytest.mark.usefixtures("isolated"),
    pytest.mark.filterwarnings("ignore:Model .* is deprecated"),
]

EFFORT = {"reasoning_effort": "low"}
ON, OFF = ({"thinking": {"type": kind}} for kind in ("enabled", "disabled"))
KWARGS_ON, KWARGS_OFF = ({"chat_template_kwargs": {"enable_thinking": on}} for on in (True, False))


@pytest.fixture
def service():
    with ThinkingService() as running:
        yield running


@pytest.mark.parametrize(
    ("providers", "low", "none"),
    [
        ("openai azure xai ollama compatible", EFFORT, {"reasoning_effort": "none"}),
        ("deepseek", ON | EFFORT, OFF),
        ("zhipu moonshot ark", ON, OFF),
        ("qwen", {"enable_thinking": True}, {"enable_thinking": False}),
        ("openrouter", {"reasoning": {"effort": "low"}}, {"reasoning": {"effort": "none"}}),
        ("vllm", KWARGS_ON | EFFORT, KWARGS_OFF),
        ("llamacpp", KWARGS_ON, KWARGS_OFF),
        ("fastchat baichuan", {}, {}),
    ],
)
async def test_reasoning_is_asked_for_in_each_services_own_form(service, providers, low, none):
    for provider in providers.split():
        for level, fields in (("low", low), ("none", none)):
            reply = await ask(service.spec(f"{provider}:m"), settings={"reasoning": level})
            sent = service.requests[-1]
            assert {name: sent[name] for name in sent.keys() - {"model", "messages"}} == fields
            assert len(reply.notes) == (0 if fields else 1)


async def test_a_seats_reasoning_wins_over_the_body_and_keeps_the_rest_of_it(service):
    spec = service.spec("vllm:m", body={"chat_template_kwargs": {"enable_thinking": True, "a": 1}})
    await ask(spec, settings={"reasoning": "none"})
    await ask(spec)
    sent = [body["chat_template_kwargs"] for body in service.requests]
    assert sent == [{"enable_thinking": False, "a": 1}, {"enable_thinking": True, "a": 1}]


@pytest.mark.parametrize(
    "message",
    [
        "Unsupported value: 'reasoning_effort' does not support 'none' with this model.",
        "Reasoning is mandatory for this endpoint and cannot be disabled.",
        "The value of the enable_thinking parameter is restricted to True.",
        '"gemma3" does not support thinking',
    ],
)
async def test_a_refused_level_is_dropped_and_other_levels_are_still_sent(service, message):
    refusal = failure(400, message=message)
    service.script = lambda body: refusal if body.get("reasoning_effort") == "none" else "Fine."
    levels = ("none", "high", "none")
    replies = [await ask(service.spec(), settings={"reasoning": level}) for level in levels]
    sent = [body.get("reasoning_effort") for body in service.requests]
    assert sent == ["none", None, "high", None]
    assert ['without "reasoning"' in str(reply.notes) for reply in replies] == [True, False, True]


@pytest.mark.parametrize(
    ("name", "level", "field", "key", "value"),
    [
        (CLAUDE, "low", "thinking", "budget_tokens", 2048),
        ("anthropic:claude-opus-4-7", "high", "output_config", "effort", "high"),
        (RESPONSES, "medium", "reasoning", "effort", "medium"),
        (RESPONSES, "none", "reasoning", "effort", "none"),
        (GEMINI, "none", "thinkingConfig", "thinking_level", "MINIMAL"),
        ("gemini:gemini-3-pro-preview", "low", "thinkingConfig", "thinking_level", "LOW"),
    ],
)
async def test_a_vendor_gets_its_own_form_of_reasoning(service, name, level, field, key, value):
    reply = await ask(service.spec(name), settings={"reasoning": level})
    assert (settings_in(service.requests[0])[field][key], reply.notes) == (value, ())


@pytest.mark.parametrize("name", [CLAUDE, RESPONSES, GEMINI])
async def test_a_vendor_that_refuses_reasoning_is_called_without(service, name):
    service.refuses = ["thinking", "thinkingConfig"]
    refusal = failure(400, message="Unsupported parameter: 'reasoning.effort'")
    service.script = lambda body: refusal if "effort" in body.get("reasoning", {}) else "Fine."
    [note] = (await ask(service.spec(name), settings={"reasoning": "low"})).notes
    assert 'without "reasoning"' in note


async def test_a_refused_effort_does_not_cost_claude_the_schema(service):
    refusal = failure(400, message="output_config.effort: Extra inputs are not permitted")
    service.script = lambda body: refusal if "effort" in body.get("output_config", {}) else "{}"
    spec = service.spec("anthropic:claude-opus-4-7")
    await ask(spec, settings={"reasoning": "low"}, schema=SCHEMA)
    assert service.requests[-1]["output_config"].keys() == {"format"}


@pytest.mark.parametrize(
    ("name", "level", "said"),
    [
        ("openai-responses:gpt-4o", "high", 'without "reasoning"'),
        ("gemini:gemini-2.5-pro", "none", "as little as it can"),
    ],
)
async def test_a_level_that_a_vendors_model_lacks_gets_a_note(service, name, level, said):
    [note] = (await ask(service.spec(name), settings={"reasoning": level})).notes
    assert said in note


@pytest.mark.filterwarnings("error:Sampling")
@pytest.mark.parametrize("name", [CLAUDE, RESPONSES])
async def test_a_temperature_gives_way_to_reasoning_only_while_that_is_on(service, name):
    for level, notes in (("high", 1), ("none", 0)):
        settings = {"reasoning": level, "temperature": 0.3, "max_tokens": 4000}
        assert len((await ask(service.spec(name), settings=settings)).notes) == notes
    assert [body.get("temperature") for body in service.requests] == [None, 0.3]


@pytest.mark.parametrize(
    ("cap", "budget"), [(40_000, 16384), (4000, 3000), (1100, 1024), (1024, None)]
)
async def test_claudes_thinking_budget_stays_below_the_cap(service, cap, budget):
    reply = await ask(service.spec(CLAUDE), settings={"reasoning": "high", "max_tokens": cap})
    [sent] = service.requests
    assert (sent["max_tokens"], sent.get("thinking", {}).get("budget_tokens")) == (cap, budget)
    assert bool(reply.notes) == (budget is None)


@both_ways
@pytest.mark.parametrize("name", EVERY_API)
@pytest.mark.parametrize(
    ("cap", "text", "finish", "thought", "output"),
    [
        (300, "", "length", 300, 300),
        (1501, "All ", "length", 1500, 1501),
        (2000, "All agree.", "stop", 1500, 1503),
    ],
)
async def test_reasoning_is_counted_and_may_fill_the_cap(
    service, name, stream, cap, text, finish, thought, output
):
    service.script, service.thinks = "All agree.", 1500
    reply = await ask(service.spec(name), settings={"max_tokens": cap}, stream=stream)
    assert (reply.text, reply.finish, len(service.requests)) == (text, finish, 1)
    assert (reply.reasoning_tokens, reply.usage.output_tokens) == (thought, output)


@pytest.mark.parametrize("name", [CHAT, RESPONSES])
async def test_a_filled_cap_that_is_reported_as_an_error_is_an_empty_reply(service, name):
    message = "Could not finish the message because max_tokens or model output limit was reached."
    service.script = failure(400, message=message)
    reply = await ask(service.spec(name), settings={"max_tokens": 9})
    assert (reply.text, reply.finish, len(service.requests)) == ("", "length", 1)


@pytest.mark.parametrize(
    ("more", "count"),
    [
        ({"total_tokens": 110}, None),
        ({"completion_tokens_details": None}, None),
        ({"completion_tokens_details": {"reasoning_tokens": 0}}, 0),
        ({"completion_tokens_details": {"reasoning_tokens": 6}}, 6),
        ({"reasoning_tokens": 6}, 6),
        ({"total_tokens": 150}, 40),
        ({"total_tokens": 150, "completion_tokens_details": {"reasoning_tokens": 0}}, 40),
    ],
)
async def test_forms_of_the_count_of_reasoning_tokens(service, more, count):
    usage = {"prompt_tokens": 100, "completion_tokens": 10, **more}
    service.script = Raw({"choices": [{"message": {"content": "Hi"}}], "usage": usage})
    assert (await ask(service.spec())).reasoning_tokens == count
