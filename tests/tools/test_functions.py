import datetime
import functools
import json
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from folkmoot.core.model import Image
from folkmoot.core.passages import Passage
from folkmoot.core.tool import ToolError
from folkmoot.tools import problems

PASSAGE, PICTURE = Passage("Buses are full.", "survey.txt"), Image("image/png", "AAAA")


@dataclass
class Stop:
    title: str
    opened: datetime.date


class Fare(BaseModel):
    amount: float


def plan(stop: "Stop", riders: Annotated[int, Field(ge=1)], by: Literal["bus", "tram"] = "bus"):
    """Plan a line.

    Args:
        stop: Where it starts.
        riders: How many a day.
    """
    return [stop.opened.year, riders, by]


async def test_the_schema_comes_from_annotations_and_the_docstring(bench):
    tool = await bench.tool(plan)
    assert (tool.name, tool.description) == ("plan", "Plan a line.")
    assert not (tool.idempotent or tool.cites or tool.approval)
    assert tool.parameters["required"] == ["stop", "riders"]
    riders = tool.parameters["properties"]["riders"]
    assert riders == {"type": "integer", "minimum": 1, "description": "How many a day."}
    assert list(tool.parameters["$defs"]["Stop"]["properties"]) == ["title", "opened"]


async def test_arguments_are_coerced(bench):
    output = await bench.call(plan, stop={"title": 5, "opened": "2020-01-02"}, riders="30")
    assert json.loads(output.text) == [2020, 30, "bus"]


async def test_wrong_arguments_are_all_named(bench):
    with pytest.raises(ToolError) as raised:
        await bench.call(plan, rider=3, by="boat", stop={"title": "A"})
    for words in ('"riders" is missing', 'Did you mean "riders"', "'bus' or 'tram'", "stop.opened"):
        assert words in str(raised.value)


class Till:
    def add(self, a: int, b: int):
        return a + b

    async def __call__(self, a: int, b: int):
        """Adds up."""
        return a + b


async def later(a: int, b: int):
    return a + b


def leading(a: int, /, *rest, b: int = Field(0, description="More.")):
    return a + b


def 相加(a: int, b: int):
    return a + b


@pytest.mark.parametrize(
    "function",
    [
        later,
        leading,
        相加,
        Till().add,
        Till(),
        functools.cache(Till().add),
        lambda a, b: a + b,
        lambda **named: sum(named.values()),
        functools.partial(lambda times, a, b: times * (a + b), 1),
    ],
)
async def test_any_kind_of_callable(bench, function):
    assert (await bench.call(function, a=1, b=2)).text == "3"
    name = (await bench.tool(function)).name
    assert name.isascii() and name.isidentifier()


async def test_a_chinese_name_stays_in_the_description(bench):
    assert (await bench.tool(相加)).description == "相加"


async def test_parameters_may_have_names_that_pydantic_keeps(bench):
    def odd(json: int, _id: int, model_config: int, schema: int = 4):
        return json + _id + model_config + schema

    assert (await bench.call(odd, json=1, _id=2, model_config=3)).text == "10"


async def test_what_a_partial_fixed_is_hidden_and_stays_fixed(bench):
    def send(text: str, account: str, **more):
        return account

    fixed = functools.partial(send, account="mine")
    assert "mine" not in str((await bench.tool(fixed)).parameters)
    assert (await bench.call(fixed, text="hi", account="theirs")).text == "mine"


async def test_the_workspace_is_filled_in_and_hidden(bench):
    def save(text: str, workspace: Path, **more):
        (workspace / "note.txt").write_text(text)

    assert list((await bench.tool(save)).parameters["properties"]) == ["text"]
    assert (await bench.call(save, text="hi", workspace="elsewhere")).text == "Done."
    assert (bench.folder / "note.txt").read_text() == "hi"


async def test_a_plain_function_runs_off_the_loop(bench):
    assert (await bench.call(lambda: threading.get_ident())).text != str(threading.get_ident())


@pytest.mark.parametrize(
    ("value", "text", "passages", "images"),
    [
        ("你好", "你好", [], []),
        ({"城市": [1, None]}, '{"城市": [1, null]}', [], []),
        ([], "[]", [], []),
        (False, "false", [], []),
        (Stop("A", datetime.date(2020, 1, 2)), '{"title": "A", "opened": "2020-01-02"}', [], []),
        ([Fare(amount=2)], '[{"amount": 2.0}]', [], []),
        (PASSAGE, "", [PASSAGE], []),
        (PICTURE, "", [], [PICTURE]),
        (("See:", [1], [PASSAGE, PASSAGE], PICTURE), "See:\n\n[1]", [PASSAGE] * 2, [PICTURE]),
    ],
)
async def test_what_may_be_returned(bench, value, text, passages, images):
    output = await bench.call(lambda: value)
    assert (output.text, list(output.passages), list(output.images)) == (text, passages, images)


async def test_a_function_that_returns_passages_cites(bench):
    def direct() -> list[Passage] | None: ...
    def quoted() -> "list[Passage]": ...

    assert (await bench.tool(direct)).cites and (await bench.tool(quoted)).cites


async def test_an_exception_holds_no_key_or_host_path(bench, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "hunter22")

    def leak(workspace: Path):
        raise ValueError(f"hunter22 is wrong for {workspace}")

    with pytest.raises(ToolError, match=r"^ValueError: \$\{SHOP_TOKEN\} is wrong for \.$"):
        await bench.call(leak)
    with pytest.raises(ToolError, match=r"^FileNotFoundError: [\w ]+: gone.txt$"):
        await bench.call(lambda: (bench.folder / "gone.txt").read_text())


async def test_a_type_that_json_cannot_hold_is_reported(bench):
    def odd(lock: threading.Thread): ...
    def unknown(thing: "Nowhere"): ...  # noqa: F821

    with pytest.raises(ToolError, match='"odd" cannot be a tool'):
        await bench.tool(odd)
    assert "Nowhere" in problems(unknown)[0]
