import asyncio

import pytest
from fake_service import Say, failure
from models.asking import ask, both_ways, fault_of, request

from folkmoot.core.model import ModelFault
from folkmoot.models import breaker, open_model

pytestmark = pytest.mark.usefixtures("isolated", "waits")


def asked(service, model):
    return sum(body["model"] == model for body in service.requests)


def with_spare(service, **options):
    return service.spec("main", fallback=[service.spec("spare")], **options)


def main_gives(entry):
    return lambda body: entry if body["model"] == "main" else "Spare here."


@both_ways
async def test_passing_faults_are_retried_and_announced(service, waits, stream):
    service.script = [failure(500), Say("half a reply " * 9, cut=True), failure(429), "Whole."]
    told = []
    reply = await ask(service.spec(), stream=stream, on_retry=lambda *news: told.append(news))
    assert reply.text == "Whole."
    assert [(model, wait) for model, _, wait in told] == [("compatible:fake", w) for w in waits]
    assert len(told) == 3


async def test_eight_retries_back_off_and_then_the_last_fault_is_raised(service, waits):
    service.script = [failure(500), failure(429)]
    assert (await fault_of(service.spec())).kind == "throttled"
    for wait, most in zip(waits, [0.25, 0.5, 1, 2, 4, 8, 8, 8], strict=True):
        assert most / 2 <= wait <= most


async def test_calls_wait_as_told_but_not_in_step(service, waits):
    service.script = [*[failure(429, headers={"Retry-After": "3"})] * 3, "Fine."]
    await asyncio.gather(*(ask(service.spec()) for _ in range(3)))
    assert min(waits) >= 3
    assert len(set(waits)) == 3


@pytest.mark.parametrize(
    "answer",
    [
        failure(401),
        failure(400),
        failure(429, "insufficient_quota"),
        failure(429, headers={"Retry-After": "3600"}),
        failure(500, headers={"x-should-retry": "false"}),
    ],
)
async def test_what_a_retry_cannot_mend_is_not_retried(service, answer):
    service.script = answer
    await fault_of(service.spec())
    assert len(service.requests) == 1


async def test_a_server_that_was_never_there_is_given_up_on_sooner(dead_url, waits):
    assert (await fault_of({"name": "m", "base_url": dead_url})).kind == "unreachable"
    assert len(waits) == 4


async def test_an_open_breaker_allows_two_retries_until_an_answer_closes_it(service):
    service.script = [*[failure(500)] * 12, "Back.", failure(500)]
    await fault_of(service.spec())
    await fault_of(service.spec())
    assert len(service.requests) == 9 + 3
    await ask(service.spec())
    await fault_of(service.spec())
    assert len(service.requests) == 9 + 3 + 1 + 9


async def test_the_breaker_stays_closed_if_another_call_was_answered_meanwhile(service, waits):
    def script(body):
        return "Fine." if body["messages"][-1]["content"] == "good" else failure(500)

    service.script = script
    await asyncio.gather(fault_of(service.spec(retries=30)), ask(service.spec(), "good"))
    waits.clear()
    await fault_of(service.spec())
    assert len(waits) == 8


@pytest.mark.parametrize("answer", [failure(500), failure(429), failure(401)])
async def test_a_fallback_answers_and_is_named(service, answer):
    service.script, told = main_gives(answer), []
    reply = await ask(with_spare(service, retries=1), on_retry=lambda *news: told.append(news))
    assert (reply.text, reply.model) == ("Spare here.", "compatible:spare")
    assert told[-1][0] == "compatible:main"
    assert "Falling back to compatible:spare" in told[-1][1]


@pytest.mark.parametrize("code", ["context_length_exceeded", "content_filter"])
async def test_a_fault_of_the_prompt_is_not_handed_on(service, code):
    service.script = main_gives(failure(400, code))
    await fault_of(with_spare(service))
    assert asked(service, "spare") == 0


async def test_the_last_models_fault_ends_the_chain(service, dead_url):
    service.script = failure(401)
    model = open_model({"name": "m", "base_url": dead_url, "fallback": [service.spec()]})
    with pytest.raises(ModelFault) as raised:
        await model(request())
    assert raised.value.kind == "lasting"


async def test_a_resting_model_is_skipped_until_a_probe_finds_it_well(service, monkeypatch):
    now = 1000.0
    monkeypatch.setattr(breaker, "monotonic", lambda: now)
    service.script = main_gives(failure(503))
    for _ in range(3):
        await ask(with_spare(service))
    assert asked(service, "main") == 9
    now += breaker.REST_SECONDS
    await asyncio.gather(*(ask(with_spare(service)) for _ in range(5)))
    assert asked(service, "main") == 10
    now += breaker.REST_SECONDS
    service.script = "Well again."
    replies = [await ask(with_spare(service)) for _ in range(2)]
    assert {reply.model for reply in replies} == {"compatible:main"}


def test_a_chain_plans_for_its_dearest_and_smallest_model():
    spare = {"name": "vllm:b", "context": 2000, "price": {"input": 5, "output": 5}}
    main = {"name": "vllm:a", "context": 9000, "price": {"input": 1, "output": 1}}
    model = open_model({**main, "fallback": [spare]})
    assert (model.name, model.window, model.cost(10**6, 0)) == ("vllm:a", 2000, 5)
    assert open_model({**main, "fallback": ["vllm:unpriced"]}).cost(1, 1) is None
