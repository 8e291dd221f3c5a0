"""Tool calls that a model writes as text."""

import json

import pytest
from stagehand import of_type, seats, talk_of, text_of

from folkmoot import Agent
from folkmoot.log.fork import forked
from folkmoot.store import open_store
from folkmoot.testing import ScriptedModel

NONE = {"call": {"tool": "none"}}
BARE = '{"name": "add", "arguments": {"a": 1200, "b": 34}}'
TAGGED = f"<tool_call>{BARE}</tool_call>"
XML = "<function=add><parameter=a>5</parameter><parameter=b>6</parameter></function>"
NOT_NOW = "No tool can be called now."


def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


def with_add(script, tool=add, *, native=True, **options):
    model = ScriptedModel(script, tools=native)
    return talk_of(model, agents=[Agent("Ann", tools=[tool]), *seats("Bo")], **options)


def results(talk):
    return [event.text for event in sorted(of_type(talk, "tool"), key=lambda each: each.key)]


@pytest.mark.parametrize("written", [TAGGED, BARE, f"Let me see. {TAGGED} One moment."])
@pytest.mark.parametrize(
    ("native", "before", "after"), [(True, [], []), (False, [], [NONE]), (False, [NONE], [NONE])]
)
async def test_a_written_call_is_run_and_neither_heard_nor_streamed(written, native, before, after):
    talk, model = with_add([*before, written, *after, "Done."], native=native)
    tokens = "".join([event.text async for event in talk.stream(1) if event.type == "token"])
    assert (results(talk), talk.messages[0].content) == (["1234"], "Done.")
    assert "1234" in text_of(model.requests[-1])
    assert "add" not in tokens


@pytest.mark.parametrize("native", [True, False])
def test_written_calls_count_against_the_limit(native):
    talk, _ = with_add([TAGGED + XML, "Done."], native=native, limits={"tool_calls": 1})
    assert talk.step().content == "Done."
    assert results(talk)[0] == "1234"
    assert "was not run" in results(talk)[1]


def test_a_written_call_waits_for_approval():
    talk, _ = with_add([XML, "Done."], {"use": add, "approval": True})
    assert (talk.run(max_turns=1).status, results(talk)) == ("waiting", [])
    talk.answer("yes")
    assert (talk.step().content, results(talk)) == ("Done.", ["11"])


@pytest.mark.parametrize("last", ["call", "tool"])
def test_resume_and_replay_give_the_same_prompts(last, tmp_path):
    script = [TAGGED + XML, XML, "Done."]
    whole, first = with_add(script, limits={"tool_calls": 2})
    whole.step()
    assert whole.replay() is None
    at, store = of_type(whole, last)[0 if last == "call" else 1].seq, open_store(tmp_path / "r.db")
    store.append(forked(whole.events, at, "killed")[:at])
    talk, second = with_add(script[1:], limits={"tool_calls": 2}, store=store.path, run_id="killed")
    assert talk.step().content == "Done."
    assert [each.turns for each in second.requests] == [each.turns for each in first.requests[1:]]
    assert len({event.id for event in of_type(talk, "tool")}) == 2


@pytest.mark.parametrize(
    "broken",
    [
        '<tool_call>{"name": "add", "arguments": {"a": 1,',
        "<function=add><parameter=a>1</parameter><parameter=b>20",
    ],
)
def test_a_call_that_was_cut_off_is_answered_with_an_error(broken):
    talk, _ = with_add([broken, "Done."])
    assert talk.step().content == "Done."
    assert results(talk) == ["The arguments must be one JSON object."]


@pytest.mark.parametrize(
    ("reply", "heard"),
    [
        (f"<think>{TAGGED}</think>No.", "No."),
        (f"Write `{TAGGED}`.", None),
        (f"```\n{TAGGED}\n```", None),
        (f"It sent {BARE}", None),
        ('{"name": "subtract", "arguments": {}}', None),
    ],
)
def test_a_call_that_is_thought_of_or_spoken_of_is_not_run(reply, heard):
    talk, _ = with_add([reply])
    assert (talk.step().content, results(talk)) == (heard or reply, [])


@pytest.mark.parametrize(("second", "heard"), [("Four.", "Four."), (f"Five. {XML}", "Five.")])
def test_a_seat_with_no_tools_is_asked_once_more(second, heard):
    talk, model = talk_of([f"Let me see. {TAGGED}", second], "Ann")
    assert talk.step().content == heard
    assert (model.requests[1].purpose, model.requests[1].turns[-1].text[:26]) == ("re-ask", NOT_NOW)
    assert "tool_call" not in text_of(model.requests[1])


@pytest.mark.parametrize("written", [TAGGED, BARE])
def test_a_seat_that_only_calls_once_its_calls_are_used_up_passes(written):
    talk, model = with_add({"Ann": written, "Bo": "Fine."}, limits={"tool_calls": 1})
    talk.run(max_turns=2)
    assert [message.content for message in talk.messages] == ["Fine."]
    assert (results(talk), of_type(talk, "pass")[0].cause) == (["1234"], "empty")
    assert [request.seat for request in model.requests] == ["Ann"] * 3 + ["Bo"]


def test_a_model_without_native_calls_that_repeats_a_call_is_asked_for_words():
    talk, model = with_add([TAGGED, NONE, TAGGED, "Done."], native=False)
    assert (talk.step().content, results(talk)) == ("Done.", ["1234"])
    assert NOT_NOW in text_of(model.requests[-1])


def test_a_ballot_runs_no_written_call():
    talk, model = with_add(
        [TAGGED, "yes"], protocol=lambda floor: floor.choose("Ann", ["yes", "no"])
    )
    assert (talk.run().result, results(talk)) == ("yes", [])
    assert NOT_NOW in text_of(model.requests[1])


def test_a_ballot_of_nothing_but_calls_is_asked_a_bounded_number_of_times():
    talk, model = with_add(TAGGED, protocol=lambda floor: floor.choose("Ann", ["yes", "no"]))
    talk.run()
    assert (len(model.requests), len(of_type(talk, "pass")), results(talk)) == (4, 1, [])


def test_a_typed_answer_may_look_like_a_call():
    schema = {"properties": {"name": {}, "arguments": {}}, "required": ["name", "arguments"]}

    async def protocol(floor):
        return (await floor.ask("Ann", "Plan a call.", schema=schema)).data

    talk, _ = with_add([BARE], protocol=protocol)
    assert (talk.run().result, results(talk)) == (json.loads(BARE), [])
