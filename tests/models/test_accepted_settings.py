"""What a service refuses is left out or changed, through every client."""

import asyncio

import pytest
from fake_service import Raw, Say, failure
from models.asking import ADD, SCHEMA, ask, both_ways, fault_of
from models.thinking_service import (
    CHAT,
    EVERY_API,
    RESPONSES,
    ThinkingService,
    cap_in,
    settings_in,
)

from folkmoot.core.model import Reply
from folkmoot.models.stop_sequences import StopCutter

pytestmark = [
    pytest.mark.usefixtures("isolated"),
    pytest.mark.filterwarnings("ignore:Model .* is deprecated"),
]
every_api = pytest.mark.parametrize("name", EVERY_API)

SAMPLING = {
    "temperature": 0.3,
    "top_p": 0.9,
    "presence_penalty": 1,
    "frequency_penalty": 1,
    "stop": ["END"],
    "seed": 7,
}


@pytest.fixture
def service():
    with ThinkingService() as running:
        yield running


def refusing(field, message, status=400):
    return lambda body: failure(status, message=message) if field in body else "Fine."


async def test_settings_refused_one_after_another_are_dropped_and_learnt_once(service):
    service.refuses = list(SAMPLING)
    settings = {**SAMPLING, "max_tokens": 50}
    first, second = [await ask(service.spec(), settings=settings) for _ in range(2)]
    assert len(service.requests) == len(SAMPLING) + 2
    assert service.requests[-1].keys() == {"model", "messages", "max_tokens"}
    notes = [f'{CHAT} is called without "{name}": the service refuses it.' for name in SAMPLING]
    assert list(first.notes) == list(second.notes) == notes
    assert (await ask(service.spec())).notes == ()
    await ask(service.spec("compatible:other"), settings={"seed": 7})
    assert "seed" in service.requests[-2]


@both_ways
@every_api
async def test_a_refused_temperature_is_dropped_with_one_note(service, name, stream):
    service.refuses = ["temperature"]
    settings = {"temperature": 0.3, "reasoning": "none"}
    for _ in range(2):
        reply = await ask(service.spec(name), settings=settings, stream=stream)
        [note] = reply.notes
        assert (reply.text, 'without "temperature"' in note) == ("Fine.", True)
    assert ["temperature" in settings_in(body) for body in service.requests] == [True, False, False]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("temperature", "invalid temperature: only 1 is allowed for this model"),
        ("temperature", "Unsupported value: 'temperature' does not support 0.3 with this model."),
        ("temperature", "`temperature` may only be set to 1 when thinking is enabled."),
        ("temperature", "doubao-seed-1-6 takes no temperature"),
        ("temperature", "temperature参数非法"),
        ("top_p", "`temperature` and `top_p` cannot both be specified for this model."),
        ("presence_penalty", "Model grok-4 does not support parameter presencePenalty."),
        ("presence_penalty", "Penalty is not enabled for this model"),
        ("stop", "Argument not supported on this model: stop"),
        ("seed", 'Invalid JSON payload received. Unknown name "seed": Cannot find field.'),
    ],
)
async def test_only_the_setting_that_is_blamed_is_dropped(service, setting, message):
    service.script = refusing(setting, message)
    await ask(service.spec(), settings={**SAMPLING, "reasoning": "low"})
    first, second = service.requests
    assert first.keys() - second.keys() == {setting}


async def test_a_copy_of_the_request_in_an_error_blames_nothing(service):
    service.script = lambda body: Raw({"detail": [{"msg": "Field required", "input": body}]}, 422)
    await fault_of(service.spec(), settings=SAMPLING)
    assert len(service.requests) == 1


async def test_a_value_out_of_range_does_not_cost_other_seats_the_setting(service):
    refusal = failure(400, message="temperature must be in the range [0, 1]")
    service.script = lambda body: refusal if body.get("temperature", 0) > 1 else "Fine."
    for temperature in (1.5, 0.5, 1.5):
        await ask(service.spec(), settings={"temperature": temperature})
    assert [body.get("temperature") for body in service.requests] == [1.5, None, 0.5, None]


async def test_nothing_is_learnt_until_an_answer_proves_the_cure(service):
    service.script = [failure(400, message="Bad temperature.")] * 2 + ["Fine."]
    await fault_of(service.spec(), settings={"temperature": 0.3})
    assert (await ask(service.spec(), settings={"temperature": 0.3})).notes == ()
    assert ["temperature" in body for body in service.requests] == [True, False, True]


async def test_an_objection_to_one_prompt_is_not_learnt(service):
    service.script = [failure(400, message="messages.1: Expected `thinking`."), "Fine."]
    replies = [await ask(service.spec(), settings={"reasoning": "low"}) for _ in range(2)]
    assert [len(reply.notes) for reply in replies] == [1, 0]


async def test_calls_that_learn_different_things_at_once_keep_them_all(service):
    service.refuses = ["temperature", "seed", "stream_options", "response_format"]
    service.script = Say("Fine.", delay=0.1)
    each = [
        {"settings": {"temperature": 0.3}},
        {"settings": {"seed": 7}},
        {"stream": True},
        {"schema": SCHEMA},
    ]
    await asyncio.gather(*(ask(service.spec(), **fields) for fields in each))
    service.requests.clear()
    await ask(service.spec(), settings={"temperature": 0.3, "seed": 7}, stream=True, schema=SCHEMA)
    assert len(service.requests) == 1


@both_ways
@every_api
async def test_a_stop_that_cannot_be_sent_is_honoured_here(service, name, stream):
    service.refuses = ["stop", "stop_sequences", "stopSequences"]
    service.script, pieces = "An ENtire END and more", []
    on_text = pieces.append if stream else None
    reply = await ask(service.spec(name), settings={"stop": ["END"]}, on_text=on_text)
    assert (reply.text, reply.finish) == ("An ENtire ", "stop")
    assert "".join(pieces) == (reply.text if stream else "")
    [note] = reply.notes
    assert 'without "stop"' in note


@pytest.mark.parametrize("size", [1, 2, 3, 99])
@pytest.mark.parametrize(
    ("stop", "text", "kept"),
    [
        ("END", "a ENEND b END", "a EN"),
        (["END"], "ends in EN", "ends in EN"),
        (["abcd", "bc"], "xabcd", "xa"),
        (["", "\n\n"], "one\ntwo\n\nthree", "one\ntwo"),
        ([""], "all", "all"),
    ],
)
def test_streamed_text_is_cut_where_the_whole_is(stop, text, kept, size):
    pieces = []
    cutter = StopCutter(stop, pieces.append)
    for at in range(0, len(text), size):
        cutter.feed(text[at : at + size])
    assert cutter.finish(Reply(text, "m")).text == "".join(pieces) == kept


@pytest.mark.parametrize(
    "message",
    [
        "max_tokens is too large: 9000. This model supports at most 8192 completion tokens.",
        "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]",
        "max_tokens参数非法: 限制数值范围[1,8192]",
        "max_tokens: 9000 > 8192, which is the maximum allowed number of output tokens",
        "`max_completion_tokens` must be less than or equal to `8192`",
        "`max_tokens`: integer above maximum value, expected a value <= 8192, but got 9000",
        "maxOutputTokens value of 9000 but the supported range is from 1 (inclusive) to 8193 "
        "(exclusive)",
        "The maximum tokens you requested exceeds the model limit of 8,192.",
    ],
)
async def test_a_cap_above_the_models_maximum_is_lowered_to_it(service, message):
    service.script = lambda body: failure(400, message=message) if cap_in(body) > 8192 else "Fine."
    replies = [await ask(service.spec(), settings={"max_tokens": n}) for n in (9000, 9500, 100)]
    assert [body["max_tokens"] for body in service.requests] == [9000, 8192, 8192, 100]
    assert replies[0].notes == replies[1].notes != replies[2].notes == ()


@every_api
async def test_every_client_keeps_the_cap_within_the_models_bounds(service, name):
    refusal = failure(400, message="Range of max_tokens should be [16, 8192]")
    service.script = lambda body: "Fine." if 16 <= cap_in(body) <= 8192 else refusal
    for cap in (30_000, 5, 30_000, 5):
        await ask(service.spec(name), settings={"max_tokens": cap})
    assert list(map(cap_in, service.requests)) == [30_000, 8192, 5, 16, 8192, 16]


async def test_a_cap_below_the_minimum_is_raised_with_a_note(service):
    message = "Invalid 'max_output_tokens': integer below minimum value. Expected a value >= 16"
    service.script = lambda body: failure(400, message=message) if cap_in(body) < 16 else "Fine."
    [note] = (await ask(service.spec(RESPONSES), settings={"max_tokens": 5})).notes
    assert '"max_tokens" at 16, the least' in note


@pytest.mark.parametrize(
    "message",
    [
        "Unsupported parameter: 'max_tokens'",
        "max_tokens must be at least 16000",
        "max_tokens must be <= 50",
    ],
)
async def test_the_cap_is_never_dropped_nor_raised_far(service, message):
    service.script = failure(400, message=message)
    assert (await fault_of(service.spec(), settings={"max_tokens": 50})).kind == "lasting"
    assert list(map(cap_in, service.requests)) == [50]


@pytest.mark.parametrize("settings", [{}, {"reasoning": "high"}])
async def test_a_model_that_thinks_only_in_a_stream_is_streamed(service, settings):
    def qwen(body):
        if not body.get("stream"):
            why = "parameter.enable_thinking must be set to false for non-streaming calls"
            return failure(400, "invalid_parameter_error", why)
        if "response_format" in body:
            why = "Json mode response is not supported when enable_thinking is true"
            return failure(400, "invalid_parameter_error", why)
        return {"vote": "yes"}

    service.script = qwen
    for fields in ({"schema": SCHEMA}, {"schema": SCHEMA}, {}):
        reply = await ask(service.spec("qwen:m"), settings=settings, **fields)
        assert (reply.text, reply.notes) == ('{"vote": "yes"}', ())
        assert reply.usage.output_tokens
    assert len(service.requests) == 5


async def test_reasoning_is_not_given_up_for_the_sake_of_tools(service):
    service.script = refusing("reasoning_effort", "Function tools with reasoning_effort fail.")
    fault = await fault_of(service.spec(), settings={"reasoning": "high"}, tools=[ADD])
    assert "openai-responses:" in str(fault)
