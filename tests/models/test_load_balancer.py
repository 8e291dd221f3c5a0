import pytest
from fake_service import FakeService, failure
from models.asking import fault_of, request

from folkmoot import Agent, Conversation, InputError
from folkmoot.core.options import parse
from folkmoot.models import ModelSpec, breaker, open_embedder, open_model, problems
from folkmoot.models.diagnosis import diagnose

pytestmark = pytest.mark.usefixtures("isolated")


@pytest.fixture
def pair():
    with FakeService("one") as one, FakeService("two") as two:
        yield one, two


def at(*urls, **options):
    return {"name": "compatible:fake", "base_url": list(urls), **options}


async def homes(model, seats, **fields):
    return [(await model(request(seat=seat, **fields))).text for seat in seats]


async def test_seats_are_spread_evenly_and_stay_put(pair):
    model = open_model(at(*(each.url for each in pair)))
    assert await homes(model, "abcd") == ["one", "two", "one", "two"]
    assert await homes(model, "ddca") == ["two", "two", "one", "one"]


@pytest.mark.parametrize("own", [False, True], ids=["shared model", "a model each"])
def test_a_conversation_uses_every_endpoint(pair, own):
    spec = at(*(each.url for each in pair))
    agents = [Agent(f"S{n}", model=dict(spec) if own else None) for n in range(4)]
    said = Conversation(agents, "T", model=None if own else spec).run(max_turns=8).messages
    assert [message.content for message in said] == ["one", "two"] * 4


async def test_one_seat_finds_an_endpoint_dead_and_the_others_avoid_it(pair, dead_url, waits):
    model, moves = open_model(at(dead_url, *(each.url for each in pair), retries=0)), []
    found = await homes(model, "abcdab", on_retry=lambda *told: moves.append(told))
    assert found == ["one", "two"] * 3
    ((_, reason, wait),) = moves
    assert reason.endswith(f"Moving to {pair[0].url}.")
    assert (wait, waits) == (0, [])


async def test_a_stray_error_moves_only_the_seat_that_met_it(pair):
    pair[0].script = ["one", "one", failure(500), "one"]
    model = open_model(at(*(each.url for each in pair)))
    assert await homes(model, "abc") == ["one", "two", "one"]
    assert await homes(model, "aca") == ["two", "one", "two"]


async def test_an_endpoint_that_keeps_failing_is_left_and_later_takes_new_seats(pair, monkeypatch):
    model = open_model(at(*(each.url for each in pair)))
    await homes(model, "abcdefghij")
    pair[0].script = failure(503)
    assert await homes(model, "abcdefghij") == ["two"] * 10
    assert len(pair[0].requests) == 5 + breaker.STRIKES
    pair[0].script = "one"
    monkeypatch.setattr(breaker, "REST_SECONDS", 0)
    assert await homes(model, "az") == ["two", "one"]


async def test_a_rate_limit_or_a_bad_request_moves_nobody(pair, waits):
    pair[0].script = [failure(429), failure(400)]
    assert (await fault_of(at(*(each.url for each in pair)))).kind == "refused"
    assert (len(waits), pair[1].requests) == (1, [])


async def test_with_all_down_a_call_waits_and_takes_the_first_to_come_back(pair, dead_url, waits):
    pair[0].script = [*[failure(503)] * 4, "back"]
    assert await homes(open_model(at(dead_url, pair[0].url)), "a") == ["back"]
    assert len(waits) == 4
    assert (await fault_of(at(dead_url, f"{dead_url}/other"))).kind == "unreachable"


async def test_each_address_is_checked(service, dead_url):
    findings = await diagnose(at(service.url, dead_url))
    assert [dead_url in finding.text for finding in findings if not finding.ok] == [True]
    assert "SECOND_HOST" in problems(at(service.url, "http://${SECOND_HOST}/v1"))[0]
    with pytest.raises(InputError, match="must be an address") as raised:
        open_model(at(service.url, "gpu-2"))
    assert raised.value.path == ("base_url", 1)
    with pytest.raises(InputError, match=r'"base_url\.1" holds a credential'):
        parse(ModelSpec, at(service.url, "http://me:hunter2@h.invalid")).refuse_secrets()
    with pytest.raises(InputError, match="is empty"):
        open_model(at())
    with pytest.raises(InputError, match="one address"):
        open_embedder(at(service.url, dead_url))
