"""Values that a model sends as strings, where the schema declares another type."""

import json

import pytest
from pydantic import BaseModel
from stagehand import of_type, talk_of

from folkmoot import Agent
from folkmoot.core.model import ToolCall
from folkmoot.testing import call
from folkmoot.text.declared_types import as_declared
from folkmoot.text.schemas import Shape, Unreadable

LIST = {"type": "array", "items": {"type": "integer"}}
TEXT = {"type": "string"}


class Todo(BaseModel):
    title: str
    tags: list[str] | None = None


class Plan(BaseModel):
    todos: list[Todo]
    note: str = ""


@pytest.mark.parametrize(
    ("schema", "sent", "meant"),
    [
        (LIST, '[1, "2"]', [1, 2]),
        (LIST, '"[1]"', [1]),
        ({"anyOf": [LIST, {"type": "null"}]}, "[1]", [1]),
        ({"type": ["array", "null"]}, "null", None),
        ({"$ref": "#/definitions/it", "definitions": {"it": LIST}}, "[1]", [1]),
        ({"allOf": [LIST]}, "[1]", [1]),
        ({"type": "object", "additionalProperties": LIST}, {"a": "[1]"}, {"a": [1]}),
        ({"type": "array", "prefixItems": [TEXT, LIST]}, ["[1]", "[1]"], ["[1]", [1]]),
        ({"type": "boolean"}, "False", False),
        ({"type": "number"}, " 2.5\n", 2.5),
        ({"type": "integer"}, "3.0", 3),
        ({"enum": [1, 2]}, "2", 2),
    ],
)
def test_a_string_becomes_what_was_declared(schema, sent, meant):
    assert repr(as_declared(sent, schema)) == repr(meant)


@pytest.mark.parametrize(
    ("schema", "sent"),
    [
        (TEXT, "[1]"),
        ({}, "[1]"),
        (True, "[1]"),
        ({"anyOf": [LIST, TEXT]}, "[1]"),
        ({"type": ["string", "null"]}, "null"),
        ({"enum": ["1", 2]}, "1"),
        ({"type": "object"}, {"a": "[1]"}),
        (LIST, "[1"),
        (LIST, '{"a": 1}'),
        ({"type": "integer"}, "true"),
        ({"type": "number"}, "NaN"),
        ({"$ref": "#"}, "[1]"),
    ],
)
def test_a_string_stays_where_one_may_be_meant_or_it_holds_something_else(schema, sent):
    assert as_declared(sent, schema) == sent


def test_a_tool_gets_containers_that_were_sent_as_strings():
    def plan(todos: list[dict], first: Todo | None, note: str) -> str:
        got.append((todos, first, note))
        return "Planned."

    first = json.dumps({"title": "[1]", "tags": '["x"]'})
    once, got = call("plan", todos='[{"title": "a"}]', first=first, note="[2]"), []
    twice = ToolCall("", "plan", json.dumps(once.arguments))
    talk, _ = talk_of([once, twice, "Done."], agents=[Agent("Ann", tools=[plan])])
    talk.step()
    assert got == [([{"title": "a"}], Todo(title="[1]", tags=["x"]), "[2]")] * 2
    assert of_type(talk, "tool")[0].arguments == once.arguments


def test_a_typed_answer_gets_containers_that_were_sent_as_strings():
    sent = {"Todos": json.dumps([{"Title": "a", "tags": '["x"]'}]), "note": "[2]"}
    assert Shape(Plan).read(json.dumps(sent), {})["note"] == "[2]"
    assert Shape(Plan).read(json.dumps(sent), {})["todos"] == [{"title": "a", "tags": ["x"]}]
    assert Shape(list[int]).read('{"answer": "[1, 2]"}', {}) == [1, 2]
    with pytest.raises(Unreadable, match="todos"):
        Shape(Plan).read('{"todos": "none yet"}', {})
