"""Most of these run on a loop whose clock jumps, so minutes of waiting take no time."""

import asyncio
import random
import selectors

import pytest
from fake_service import wire_server
from models.asking import ask, request

from folkmoot.core.model import ModelFault, Reply
from folkmoot.models import retry, throttle
from folkmoot.models.factory import Throttled
from folkmoot.models.retry import Retrying

pytestmark = pytest.mark.usefixtures("isolated")


class JumpingSelector(selectors.DefaultSelector):
    now = 0.0

    def select(self, timeout=None):
        assert timeout is not None, "every task is waiting for another"
        self.now += timeout
        return super().select(0)


class Service:
    """A model whose replies take a second, and whose refusals `refuse` decides."""

    name = endpoint = "simulated"
    takes_tools = takes_images = False

    def __init__(self, refuse, seconds=1.0):
        self.refuse, self.seconds = refuse, seconds
        self.flying = self.peak = self.attempts = 0
        self.admitted = []

    async def __call__(self, request):
        self.attempts += 1
        await asyncio.sleep(0.01)
        if fault := self.refuse(self):
            await asyncio.sleep(0.01)
            raise fault
        self.admitted.append((now(), request.seat))
        self.flying += 1
        self.peak = max(self.peak, self.flying)
        await asyncio.sleep(self.seconds)
        self.flying -= 1
        return Reply("Fine.", self.name)


def now():
    return asyncio.get_running_loop().time()


def too_many(wait=None):
    return ModelFault("throttled", "Too many.", retry_after=wait)


@pytest.fixture
def simulate(monkeypatch):
    """Runs rounds of simultaneous calls; returns the failures and the simulated seconds."""
    monkeypatch.setattr(throttle, "monotonic", now)
    monkeypatch.setattr(throttle, "ceiling", lambda: 512)
    monkeypatch.setattr(retry, "_jitter", random.Random(1))

    async def play(service, rounds):
        results = []
        for size in rounds:
            calls = (Retrying(Throttled(service), 8)(request(seat=str(n))) for n in range(size))
            results += await asyncio.gather(*calls, return_exceptions=True)
        return [result for result in results if not isinstance(result, Reply)], now()

    def run(service, *rounds):
        selector = JumpingSelector()
        loop = asyncio.SelectorEventLoop(selector)
        loop.time = lambda: selector.now
        try:
            return loop.run_until_complete(play(service, rounds))
        finally:
            loop.close()

    return run


def per_period(most, period, wait):
    def refuse(service):
        if sum(at > now() - period for at, _ in service.admitted) >= most:
            return too_many(wait)
        return None

    return refuse


def test_it_starts_open_up_to_its_ceiling(simulate):
    service = Service(lambda _: None)
    assert simulate(service, 600)[0] == []
    assert service.peak == 512


@pytest.mark.parametrize("room", [1, 4, 50])
def test_it_settles_on_what_the_service_admits(simulate, room):
    service = Service(lambda s: too_many() if s.flying >= room else None)
    failures, seconds = simulate(service, 200, 200)
    assert failures == []
    assert seconds < 1.6 * 400 / room + 5
    assert service.attempts < 800


def test_it_opens_again_when_the_service_does(simulate):
    service = Service(lambda s: too_many() if s.flying >= 2 and now() < 5 else None)
    assert simulate(service, 200, 200, 200)[0] == []
    assert service.peak == 200


def test_random_faults_do_not_slow_it(simulate):
    dice = random.Random(2)
    faults = [too_many(0.1), *[ModelFault("passing", "Oops.")] * 3]
    service = Service(lambda _: dice.choice(faults) if dice.random() < 0.3 else None)
    failures, seconds = simulate(service, *[200] * 5)
    assert failures == []
    assert seconds < 60


def test_a_free_tier_serves_every_seat_once(simulate):
    outage, limit = [ModelFault("passing", "HTTP 503")], per_period(3, 1, wait=1)
    service = Service(lambda s: limit(s) or (outage and outage.pop()), seconds=0.05)
    assert simulate(service, 9)[0] == []
    assert sorted(seat for _, seat in service.admitted) == list("012345678")


@pytest.mark.parametrize(("most", "period", "wait"), [(3, 1, 1), (3, 1, None), (20, 60, 20)])
def test_a_long_queue_outlasts_a_rate_limit(simulate, most, period, wait):
    failures, seconds = simulate(Service(per_period(most, period, wait), seconds=0.05), 200)
    assert failures == []
    assert seconds < 2 * 200 / most * period


def test_a_service_that_only_refuses_fails_the_queue_without_a_crawl(simulate):
    failures, seconds = simulate(Service(lambda _: too_many(1)), 200)
    assert len(failures) == 200
    assert seconds < 90


async def test_cancelled_calls_give_up_their_places(monkeypatch):
    monkeypatch.setattr(throttle, "ceiling", lambda: 1)
    gate = throttle.Throttle()
    await gate.enter()
    queued, admitted, last = (asyncio.create_task(gate.enter()) for _ in range(3))
    await asyncio.sleep(0)
    queued.cancel()
    gate.leave()
    admitted.cancel()
    await last
    assert queued.cancelled()
    assert admitted.cancelled()


def test_the_ceiling_respects_the_file_limit(monkeypatch):
    resource = pytest.importorskip("resource")
    monkeypatch.setattr(resource, "getrlimit", lambda _: (256, 256))
    assert throttle.ceiling.__wrapped__() == 128


@pytest.mark.parametrize(
    "flags", [("--max-concurrent", 4, "--latency", 0.01), ("--fail-rate", 0.3)]
)
async def test_two_hundred_conversations_all_get_through(monkeypatch, flags):
    monkeypatch.setattr(retry, "FIRST_DELAY", 0.002)
    with wire_server(*flags) as url:
        spec = {"name": "vllm:wire", "base_url": url, "retries": 14}
        replies = await asyncio.gather(*(ask(spec, f"{n}?", stream=n % 2) for n in range(200)))
        assert url.stats()["answered"] == 200
    assert not any("CUT" in reply.text for reply in replies)
