import json

import pytest
from fake_service import wire_server
from stagehand import babble, of_type, prompts_to, seats, speakers, talk_of

from folkmoot import Agent, Conversation, InputError, Meeting
from folkmoot.log.prompt_index import PromptIndex


def meet(chair, **options):
    talk, model = talk_of({"Ann": chair, "Bo": babble, "Cy": babble}, protocol=Meeting(**options))
    return talk, model, talk.run()


def test_the_chair_probes_rules_and_ends_with_the_document():
    document = "# Plan\nBo: builds it.\nCy: objects."
    chair = [
        *("Scope first.", {"decision": "", "then": "probe"}, "How long?"),
        *(
            {"decision": "Lists only.", "disagreement": "Cy wants tags.", "then": "rule"},
            "Lists it is.",
        ),
        *("Now the stack.", {"decision": "SQLite.", "agreement": "Keep it small."}, document),
    ]
    talk, model, result = meet(chair, agenda=["Scope", "Stack"], output=["Costs", "Dates"])
    assert "".join(name[0] for name in speakers(talk)) == "ABCABCAAABCAA"
    assert (result.result, result.author, talk.messages[-1].content) == (document, "Ann", document)
    minutes = [m.metadata["minute"] for m in talk.messages if m.metadata]
    assert [minute["decision"] for minute in minutes] == ["Lists only.", "SQLite."]
    assert prompts_to(model, "Ann")[-1].endswith("- Costs\n- Dates")
    assert "In dispute: Cy wants tags." in prompts_to(model, "Bo")[-1]


def test_with_no_agenda_the_chair_draws_one_up_and_decides_when_to_close():
    early = [{"items": ["One", "Two"]}, "Open.", {"decision": "x", "close_meeting": True}, "Doc."]
    talk, _, result = meet(early)
    assert (talk.messages[0].metadata, result.result) == ({"agenda": ["One", "Two"]}, "Doc.")
    late = [{"items": ["One"]}, "A", {"decision": "x"}, {"more": True, "item": "Late"}]
    talk, _, result = meet([*late, "B", {"decision": "y"}, {"more": False}, "Doc."])
    assert [m.metadata["minute"]["item"] for m in talk.messages if "minute" in m.metadata] == [
        "One",
        "Late",
    ]


def test_prose_serves_as_agenda_and_minute():
    chair = ["1. Scope\n2) Risks", "?", "?", "Open.", "We ship lists.", "?", "?"]
    talk, _, result = meet([*chair, "Open.", "Few risks.", "?", "?", {"more": False}, "All of it."])
    minutes = [said.content for said in talk.messages if "minute" in said.metadata]
    assert minutes == [
        "Minute 1: Scope\nDecision: We ship lists.",
        "Minute 2: Risks\nDecision: Few risks.",
    ]
    assert result.result == "All of it."


def test_items_beyond_the_limit_are_named_as_undecided():
    talk, _, _ = meet(
        [{"items": ["Scope", "Risks"]}, "Open.", {"decision": "Go."}, "Done."], max_items=1
    )
    assert talk.messages[0].content.endswith("stay undecided: Risks")


def test_on_a_small_old_model_the_first_decision_is_in_view_at_the_end(tmp_path):
    talk_on = "我们需要权衡成本、进度和质量，并且听取测试同事的意见。" * 22
    rules = [
        {
            "model": "chair",
            "say": ["开始。", "决定：第一版只做清单。", *(f"{n}{talk_on}" for n in range(40))],
        },
        {"say": [f"{n}{talk_on}" for n in range(40)]},
    ]
    (tmp_path / "script.json").write_text(json.dumps(rules), encoding="utf-8")
    flags = "--strict", "--prose-only", "--context", 4096, "--script", tmp_path / "script.json"
    with wire_server(*flags) as url:
        chair, member = (
            {"name": f"compatible:{name}", "base_url": str(url)} for name in ("chair", "m")
        )
        agents = [*seats("经理", model=chair, max_tokens=2048), *seats("开发", "测试")]
        protocol = Meeting(agenda=["范围", "技术栈", "工作量", "风险", "排期", "验收"])
        talk = Conversation(agents, "规划待办应用", model=member, protocol=protocol)
        result = talk.run()
    last = PromptIndex(talk.events).prompt_of(of_type(talk, "call")[-1])
    assert (result.status, result.author) == ("finished", "经理")
    assert "第一版只做清单" in last[-1].text
    assert of_type(talk, "cut")
    assert {event.cause for event in of_type(talk, "pass")} == {"unreadable"}


def test_the_same_assent_to_each_item_is_no_stall():
    script = {"Ann": babble, "Bo": "I agree.", "Cy": "No objection."}
    talk, _ = talk_of(script, protocol=Meeting(agenda=list("ABCDE")))
    talk.run()
    assert sum("minute" in message.metadata for message in talk.messages) == 5


@pytest.mark.parametrize("order", ["sequential", "concurrent"])
def test_a_chair_that_nobody_answers_has_held_no_meeting(order):
    protocol = Meeting(agenda=["Scope"], order=order)
    talk, _ = talk_of({"Ann": babble, "Bo": "", "Cy": ""}, protocol=protocol)
    result = talk.run()
    assert (result.status, result.result) == ("failed", None)


def test_a_chairs_refusal_is_not_minuted_as_the_decision():
    refusal = "I am sorry, but I cannot help with that."
    talk, _, _ = meet(["Scope.", refusal, refusal, refusal, "The plan."], agenda=["Scope"])
    (minute,) = [m.metadata["minute"] for m in talk.messages if m.metadata]
    assert "sorry" not in minute["decision"]


def questioning(wants, agents=None, then="next", **options):
    """A meeting in which each member always calls on the one that `wants` names."""

    def answer(request):
        fields = request.schema["properties"] if request.schema else {}
        if "call_on" in fields:
            return {"call_on": wants.get(request.seat, "nobody")}
        if fields:
            return {"decision": "Go.", "then": then if then in fields["then"]["enum"] else "next"}
        return f"{babble(request)} Di, what do you think?"

    agents = agents or seats("Ann", "Bo", "Cy", "Di")
    talk, model = talk_of(answer, agents=agents, protocol=Meeting(**{"agenda": ["X"]} | options))
    talk.run()
    return "".join(name[0] for name in speakers(talk)), talk, model


@pytest.mark.parametrize("order", ["sequential", "concurrent"])
def test_a_member_puts_a_question_to_the_one_that_its_typed_answer_names(order):
    spoke, talk, model = questioning({"Bo": "Cy"}, questions=3, order=order)
    assert spoke == "ABCD" + "BC" + "AA"
    answering = prompts_to(model, "Cy", "speech")[-1]
    assert answering.endswith(
        f"Bo: {talk.messages[4].content}\n\nCy, answer Bo's question directly."
    )
    offered = next(r.schema for r in model.requests if r.purpose == "request" and r.seat == "Bo")
    assert offered["properties"]["call_on"]["enum"] == ["nobody", "Cy", "Di"]
    fork = talk.fork(talk.messages[4].seq)
    assert [m.content for m in fork.run().messages] == [m.content for m in talk.messages]


def test_questions_are_bounded_on_each_item_and_go_first_to_those_who_have_asked_least():
    wants = {"Bo": "Cy", "Cy": "Bo", "Di": "Bo"}
    spoke, talk, model = questioning(wants, questions=2, agenda=["X", "Y"], then="probe")
    assert spoke == "ABCD" + "BCCB" + "ABCDA" + "ABCD" + "DBBC" + "ABCDA" + "A"
    assert sum(request.purpose == "request" for request in model.requests) == 6
    assert of_type(talk, "note")[0].text == "No questions were left on this item for Di."


def test_nobody_is_asked_for_questions_unless_they_are_switched_on():
    spoke, _, model = questioning({"Bo": "Cy"})
    assert (spoke, len(model.requests)) == ("ABCDAA", 6)


@pytest.mark.parametrize(("named", "exchange"), [("Cy", "BC"), ("Di", ""), (["Cy"], "")])
def test_a_program_names_a_member_who_is_present_in_its_metadata(named, exchange):
    class Curious(Agent):
        def reply(self, messages):
            return {"content": f"Point {len(messages)}.", "metadata": {"call_on": named}}

    agents = [Agent("Ann"), Curious("Bo"), Agent("Cy"), Agent("Di", absent=True)]
    spoke, talk, _ = questioning({}, agents, questions=2)
    assert spoke == f"ABC{exchange}AA"
    assert any("no other member" in note.text for note in of_type(talk, "note")) == (not exchange)


def test_questions_need_two_members():
    with pytest.raises(InputError, match="only if there are two"):
        talk_of([], "Ann", "Bo", protocol=Meeting(questions=1))
