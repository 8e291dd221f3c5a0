"""An application's own objects: its context, typed values, and agents that stream."""

import asyncio
import threading
from dataclasses import dataclass
from datetime import date

import pytest
from pydantic import BaseModel, field_validator
from stagehand import of_type, talk_of, text_of

from folkmoot import Agent, Conversation, InputError
from folkmoot.store import open_store
from folkmoot.testing import ScriptedModel, call


@dataclass
class Customer:
    id: str


class Verdict(BaseModel):
    score: int
    due: date

    @field_validator("score")
    @classmethod
    def even(cls, score):
        if score % 2:
            raise ValueError("it must be even")
        return score


def orders(month: str, context: Customer) -> str:
    """List the orders."""
    return f"{len(context.id)} orders in {month}"


def with_tool(tool, script, **options):
    return talk_of(script, agents=[Agent("Ann", tools=[tool])], **options)


def test_a_tool_gets_the_context_and_neither_the_model_nor_the_store_does(tmp_path):
    store = tmp_path / "runs.db"
    script = [call("orders", month="May"), "Nine."]
    talk, model = with_tool(orders, script, context=Customer("SECRET-42"), store=store)
    assert talk.step().content == "Nine."
    assert of_type(talk, "tool")[0].text == "9 orders in May"
    assert list(model.requests[0].tools[0].parameters["properties"]) == ["month"]
    assert not any("SECRET" in text_of(request) for request in model.requests)
    assert "SECRET" not in "".join(open_store(store).lines(talk.run_id))


def test_a_model_cannot_put_its_own_context_in():
    def whoami(context=None, **rest) -> str:
        return repr((context, rest))

    for given in (Customer("ann"), None):
        talk, _ = with_tool(whoami, [call("whoami", context="bo"), "Done."], context=given)
        talk.step()
        assert of_type(talk, "tool")[0].text == repr((given, {}))


def test_a_forgotten_context_stops_the_run_before_the_model_could_make_one_up():
    talk, model = with_tool(orders, [])
    result = talk.run()
    assert result.status == "failed" and "Pass context=" in result.reason
    assert not model.requests


@pytest.mark.parametrize("given", [None, Customer("ann")])
def test_a_context_of_text_stays_the_models_argument(given):
    def translate(text: str, context: str) -> str:
        return context

    talk, _ = with_tool(
        translate, [call("translate", text="a", context="law"), "Ok."], context=given
    )
    talk.step()
    assert of_type(talk, "tool")[0].text == "law"


def test_a_type_that_only_a_checker_knows_can_be_the_contexts():
    def mine(context: "Account") -> str:  # noqa: F821
        return context.id

    talk, _ = with_tool(mine, [call("mine"), "Ok."], context=Customer("ann"))
    talk.step()
    assert of_type(talk, "tool")[0].text == "ann"


class Greeter(Agent):
    async def reply(self, messages, context):
        return f"Hello, {context.id}."


def test_a_python_agent_gets_the_context_in_a_fork_and_from_a_file(tmp_path):
    talk = Conversation([Greeter("Ann")], "Hi", context=Customer("bo"))
    assert talk.step().content == talk.fork(1).step().content == "Hello, bo."
    (tmp_path / "seat.py").write_text("def greet(messages, context):\n    return context['name']\n")
    (file := tmp_path / "s.yaml").write_text(
        "topic: Hi\nagents: [{name: A, python: seat.py:greet}]"
    )
    store = tmp_path / "runs.db"
    first = Conversation.from_file(file, context={"name": "cy"}, store=store)
    assert first.step().content == "cy"
    assert Conversation.open(store=store, context={"name": "di"}).step().content == "di"
    assert first.fork(3, overrides={"agents.A.role": "New."}).step().content == "cy"
    with pytest.raises(InputError, match="Pass context="):
        Conversation([Greeter("Ann")], "Hi")


GOOD = {"score": 4, "due": "2027-01-05"}
TYPED = Verdict(score=4, due=date(2027, 1, 5))


def test_a_typed_answer_is_its_type_live_and_on_a_resume(tmp_path):
    seen = []

    async def protocol(floor):
        said = await floor.ask("Ann", "Judge.", schema=Verdict)
        aside = await floor.ask("Ann", "List.", schema=list[date], remember=False)
        seen.append((said.value, said.data, aside.value))
        return said.value

    kept = {"protocol": protocol, "store": tmp_path / "runs.db", "run_id": "r"}
    for script in ([GOOD, {"answer": ["2027-02-01"]}], []):
        result = talk_of(script, "Ann", **kept)[0].run()
        assert (result.result, result.value, result.messages[0].value) == (GOOD, TYPED, TYPED)
    assert seen == [(TYPED, GOOD, [date(2027, 2, 1)])] * 2


@pytest.mark.parametrize(
    ("wrong", "complaint"), [({"score": 3}, "must be even"), ({"due": "soon"}, "due: Input")]
)
def test_the_types_own_validators_make_the_model_answer_again(wrong, complaint):
    async def protocol(floor):
        return await floor.ask("Ann", "Judge.", schema=Verdict)

    talk, model = talk_of([GOOD | wrong, GOOD], "Ann", protocol=protocol)
    assert talk.run().value == TYPED
    assert complaint in text_of(model.requests[1])


def test_a_protocol_may_return_a_dataclass_that_holds_a_model():
    @dataclass
    class Report:
        verdicts: list[Verdict]

    async def protocol(floor):
        return Report([TYPED])

    result = talk_of([], protocol=protocol)[0].run()
    assert (result.result, result.value) == ({"verdicts": [GOOD]}, Report([TYPED]))


class Plain(Agent):
    def reply(self, messages):
        yield "One two "
        assert self.shown.wait(10)
        yield "three."


class Awaiting(Agent):
    async def reply(self, messages):
        yield "One two "
        assert await asyncio.to_thread(self.shown.wait, 10)
        yield "three."


@pytest.mark.parametrize("kind", [Plain, Awaiting])
async def test_an_agents_words_are_shown_before_it_has_finished(kind):
    agent, tokens = kind("Ann"), []
    agent.shown = threading.Event()
    talk = Conversation([agent], "Count")
    async for event in talk.stream(1):
        if event.type == "token":
            tokens.append(event.text)
            agent.shown.set()
    assert len(tokens) > 1 and "".join(tokens) == talk.messages[0].content == "One two three."


@pytest.mark.parametrize(
    ("pieces", "reason"), [([1], "must yield text"), (iter(lambda: "x" * 10**5, 0), "more than")]
)
def test_a_stream_that_goes_wrong_is_a_pass_and_not_half_a_speech(pieces, reason):
    class Broken(Agent):
        def reply(self, messages):
            yield "Half"
            yield from pieces

    talk = Conversation([Broken("Ann"), Agent("Bo")], "Hi", model=ScriptedModel("Fine."))
    talk.run(2)
    assert [message.speaker for message in talk.messages] == ["Bo"]
    assert reason in of_type(talk, "pass")[0].reason
