"""A reply that keeps coming is given up, whichever client reads it."""

import itertools

import pytest
from fake_service import FakeService, Raw, delta, events
from models.asking import ask, fault_of
from models.test_vendors import VENDORS

from folkmoot.models import endless, vendor_call

pytestmark = [
    pytest.mark.usefixtures("isolated"),
    pytest.mark.filterwarnings("ignore:Model .* is deprecated"),
]


def chat(_):
    return events(delta(content="Hi "), delta("stop", content="there.")).body


WIRES = {"openai:fake": chat} | {name: wire for name, (wire, _, _) in VENDORS.items()}


def repeating(name, text, times, then):
    """The service's usual stream, with its first words followed by many pieces of `text`."""
    pieces = list(WIRES[name](True))
    at = next(at for at, piece in enumerate(pieces) if b'"Hi "' in piece) + 1
    more = [pieces[at - 1].replace(b'"Hi "', f'"{text}"'.encode())] * times
    stream = events(*pieces[:at], *more, *(pieces[at:] if then == "end" else ()), then=then)
    return FakeService(lambda _: stream)


def spec(name, service):
    return {"name": name, "base_url": service.origin if "gemini" in name else service.url}


def each_piece_takes(seconds, monkeypatch):
    monkeypatch.setattr(endless, "monotonic", itertools.count(0, seconds).__next__)


@pytest.mark.parametrize("name", WIRES)
@pytest.mark.parametrize(
    ("text", "seconds", "cause"), [(" ", 0.5, "white space"), ("a", 60, "3,600 s")]
)
async def test_a_stream_without_end_fails_once(name, text, seconds, cause, monkeypatch):
    each_piece_takes(seconds, monkeypatch)
    with repeating(name, text, 100, "hang") as service:
        fault = await fault_of(spec(name, service), stream=True)
    assert (fault.kind, cause in str(fault), len(service.seen)) == ("passing", True, 1)


@pytest.mark.parametrize("name", WIRES)
@pytest.mark.parametrize(("times", "seconds"), [(500, 0.01), (40, 10)])
async def test_padding_and_pauses_are_kept(name, times, seconds, monkeypatch):
    each_piece_takes(seconds, monkeypatch)
    with repeating(name, " ", times, "end") as service:
        reply = await ask(spec(name, service), stream=True)
    assert reply.text == f"Hi {' ' * times}there."


@pytest.mark.parametrize("field", ["reasoning_content", "tool_calls"])
async def test_blank_reasoning_and_arguments_count_too(field, monkeypatch):
    each_piece_takes(0.5, monkeypatch)
    blank = [{"index": 0, "function": {"arguments": " "}}] if field == "tool_calls" else " "
    stream = events(*[delta(**{field: blank})] * 100, then="hang")
    with FakeService(lambda _: stream) as service:
        assert "white space" in str(await fault_of(service.spec(), stream=True))


def test_white_space_does_not_put_off_the_timeout():
    watch = endless.StreamWatch("model", 600)
    assert [watch.advance(blank=blank) for blank in (False, True, False)] == [True, False, True]


@pytest.mark.parametrize("name", VENDORS)
@pytest.mark.parametrize("stream", [False, True])
async def test_a_vendors_response_has_a_largest_size(name, stream, monkeypatch):
    monkeypatch.setattr(vendor_call, "LARGEST_RESPONSE", 1000)
    with FakeService(lambda _: Raw([b" " * 600] * 3, then="hang")) as service:
        fault = await fault_of(spec(name, service) | {"retries": 0, "timeout": 20}, stream=stream)
    assert "no end in sight" in str(fault)
