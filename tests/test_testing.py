import pytest

from folkmoot.core.errors import InputError
from folkmoot.core.model import Image, ModelFault, Reply, Request, ToolSpec, Turn
from folkmoot.core.usage import Usage
from folkmoot.testing import ScriptedModel, call


def request(text="Hello?", **fields):
    return Request([Turn("user", (text,))], **fields)


async def test_a_list_plays_in_order_and_then_runs_out():
    model = ScriptedModel(["first", {"vote": "是"}, KeyError("boom"), Reply("cut", "m")])
    assert (await model(request())).text == "first"
    assert (await model(request())).text == '{"vote": "是"}'
    with pytest.raises(KeyError):
        await model(request())
    assert await model(request()) == Reply("cut", "m")
    with pytest.raises(ModelFault, match="ran out after 4") as raised:
        await model(request())
    assert raised.value.kind == "lasting"


async def test_each_seat_has_its_own_lines():
    model = ScriptedModel({"Ada": ["one", "two"], "Bo": "always"})
    said = [(await model(request(seat=seat))).text for seat in ("Ada", "Bo", "Bo", "Ada")]
    assert said == ["one", "always", "always", "two"]
    with pytest.raises(ModelFault, match='for "Cy" ran out'):
        await model(request(seat="Cy"))


async def test_a_function_may_be_plain_or_async():
    async def shout(request):
        return request.turns[-1].text.upper()

    assert (await ScriptedModel(shout)(request("hi"))).text == "HI"
    assert (await ScriptedModel(lambda asked: asked.seat)(request(seat="Bo"))).text == "Bo"
    with pytest.raises(InputError, match="not None"):
        await ScriptedModel(lambda asked: None)(request())


async def test_requests_are_kept_as_they_were():
    model, asked = ScriptedModel("Yes."), request()
    await model(asked)
    asked.turns.append(Turn("assistant", ("Yes.",)))
    assert [turn.text for turn in model.requests[0].turns] == ["Hello?"]


async def test_it_streams_in_pieces():
    pieces = []
    reply = await ScriptedModel("A reply of several pieces.")(request(on_text=pieces.append))
    assert len(pieces) > 1
    assert "".join(pieces) == reply.text


@pytest.mark.parametrize(
    ("options", "usage"),
    [
        ({}, Usage(1, 2, 0, 1, 0.0)),
        ({"tokens": 100, "price": None}, Usage(1, 80, 0, 20, None)),
        (
            {"tokens": (10**6, 10**6), "price": {"input": 1, "output": 4}},
            Usage(1, 10**6, 0, 10**6, 5),
        ),
    ],
)
async def test_usage(options, usage):
    assert (await ScriptedModel("Yes.", **options)(request())).usage == usage


async def test_an_overflow_uses_up_no_line():
    model = ScriptedModel(["only"], window=10)
    with pytest.raises(ModelFault) as raised:
        await model(request("word " * 20))
    assert (raised.value.kind, raised.value.window, raised.value.size) == ("overflow", 10, 25)
    assert (await model(request())).text == "only"


async def test_calls_get_ids_and_a_tuple_is_one_reply():
    both = call("add", a=1, tool="x"), call("add", a=1, tool="x")
    model = ScriptedModel({"Ada": [call("add", a=3, b=4), both], "Bo": both})
    one, two, always = [await model(request(seat=seat)) for seat in ("Ada", "Ada", "Bo")]
    assert (one.text, one.calls[0].name, one.calls[0].arguments) == ("", "add", '{"a": 3, "b": 4}')
    assert len({each.id for each in two.calls}) == len(always.calls) == 2
    assert one.usage.output_tokens > 0


async def test_it_objects_to_what_it_does_not_take():
    pictured = Request([Turn("user", ("Look.",), images=(Image("image/png", ""),))])
    assert (await ScriptedModel("Yes.", images=True)(pictured)).text == "Yes."
    with pytest.raises(ModelFault, match="images=False"):
        await ScriptedModel("Yes.")(pictured)
    with pytest.raises(ModelFault, match="tools=False"):
        await ScriptedModel("Yes.", tools=False)(request(tools=[ToolSpec("add", "", {})]))
