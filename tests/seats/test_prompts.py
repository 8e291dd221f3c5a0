"""What goes into a prompt, and how it is kept within its budget."""

import re
from itertools import pairwise

import pytest
from fake_service import FakeService, Say, failure, wire_server
from stagehand import babble, of_type, prompts_to, seats, talk_of, text_of

from folkmoot import Agent, Conversation, Rounds
from folkmoot.log.prompt_index import PromptIndex
from folkmoot.testing import ScriptedModel
from folkmoot.text.templates import templates


def chinese(request):
    return f"第{len(text_of(request))}点：" + "远程办公提高效率，但沟通成本也会上升。" * 6


def test_both_languages_have_the_same_prompts_and_placeholders():
    def slots(language):
        return {k: set(re.findall(r"\{\w+\}", v)) for k, v in templates(language).items()}

    assert slots("en") == slots("zh")


def test_the_system_turn_has_role_topic_rules_and_company():
    topic = "Is {name} worth ${price} or {0}?"
    talk, model = talk_of(babble, topic=topic, rules=["Be brief.", "Cite {role}."])
    talk.step()
    system = model.requests[0].turns[0].text
    for part in ("Role of Ann.", topic, "- Be brief.\n- Cite {role}.", "with Bo, Cy."):
        assert part in system


def test_a_crowd_is_introduced_by_its_first_few():
    talk, model = talk_of(babble, *(f"S{n}" for n in range(500)))
    talk.step()
    assert "S12 and 487 others" in text_of(model.requests[0])


@pytest.mark.parametrize(
    ("topic", "cue"),
    [
        ("远程办公好吗？", "轮到你"),
        ("用 Python 还是 Rust？", "轮到你"),
        ("Is 北京 too big to govern?", "your turn"),
    ],
)
def test_the_language_follows_the_topic(topic, cue):
    talk, model = talk_of(babble, topic=topic)
    talk.step()
    assert cue in model.requests[0].turns[-1].text


def test_a_built_in_prompt_can_be_replaced():
    talk, model = talk_of(
        babble, prompts={"turn": 'Go, {name}: {"a": 1}', "system": "{role} {topic}"}
    )
    talk.step()
    assert text_of(model.requests[0]) == 'Role of Ann. Which way?\nGo, Ann: {"a": 1}'


@pytest.mark.parametrize("order", ["sequential", "random", "concurrent"])
def test_prompts_only_grow_at_the_end(order):
    talk, model = talk_of(babble, protocol=Rounds(rounds=5, order=order))
    talk.run()
    prompts = [request.turns for request in model.requests if request.seat == "Bo"]
    assert all(later[: len(turns)] == turns for turns, later in pairwise(prompts))
    assert len(prompts[-1]) == 10


def test_every_calls_exact_prompt_can_be_shown_and_the_log_grows_linearly():
    talk, model = talk_of(babble, limits={"context": 600}, protocol=Rounds(rounds=40))
    talk.run()
    index, calls = PromptIndex(talk.events), of_type(talk, "call")
    assert [index.prompt_of(call) for call in calls] == [list(r.turns) for r in model.requests]
    stored = [fragment for call in calls for fragment in call.fragments]
    assert len(stored) == len(set(stored)) < 3 * len(calls)


@pytest.mark.parametrize("speech", [babble, chinese])
def test_a_seat_stays_within_its_budget_and_keeps_role_and_topic(speech):
    talk, model = talk_of(speech, limits={"context": 1000}, protocol=Rounds(rounds=30, stall="off"))
    talk.run()
    sizes = [call.size for call in of_type(talk, "call")]
    assert 750 < max(sizes) <= 1000
    assert all("Role of Ann." in p and "Which way?" in p for p in prompts_to(model, "Ann"))
    assert 0 < len(of_type(talk, "cut")) < len(sizes) / 1.9


def test_the_estimate_is_calibrated_to_a_costly_tokenizer():
    def costly(body):
        size = sum(len(message["content"]) for message in body["messages"]) * 2
        return Say(f"第{size}点：" + "沟通成本会上升。" * 8, usage=(size, 10))

    with FakeService(costly) as service:
        talk = Conversation(seats(), "远程办公", model=service.spec(), limits={"context": 2000})
        talk.run(max_turns=45)
    assert 1500 < max(call.size for call in of_type(talk, "call")) <= 2000


def test_the_default_budget_is_the_window_less_room_for_the_reply():
    talk, model = talk_of(ScriptedModel(babble, window=800), agents=seats(max_tokens=300))
    talk.run(max_turns=60)
    assert len(model.requests) == 60
    assert 400 < max(call.size for call in of_type(talk, "call")) <= 500


def test_one_huge_message_is_shortened_not_dropped():
    talk, model = talk_of(babble, limits={"context": 500})
    talk.add_message("START " + "filler " * 5000 + "FINISH")
    talk.step()
    assert re.search(r"START.*\[\.\.\.\].*FINISH", text_of(model.requests[0]))
    assert of_type(talk, "call")[0].size <= 500


def test_a_role_that_cannot_fit_stops_the_run_until_the_limit_is_raised():
    talk, model = talk_of(babble, agents=[Agent("Ann", "word " * 900)], limits={"context": 300})
    assert "raise limits.context" in talk.run().reason
    assert not model.requests
    talk.set_limits({"context": 3000})
    assert talk.run().status == "finished"


@pytest.mark.parametrize(
    "message", ["This model's maximum context length is 700 tokens.", "Too long."]
)
def test_a_refused_prompt_teaches_the_window(message):
    def answer(body):
        size = sum(len(m["content"]) for m in body["messages"]) // 4
        return failure(400, "context_length_exceeded", message) if size > 700 else f"{size} " * 30

    with FakeService(answer) as service:
        talk = Conversation(
            seats(), "Topic", model=service.spec(), protocol=Rounds(rounds=20, stall="off")
        )
        assert len(talk.run().messages) == 60
    assert 60 < len(service.requests) <= 62


def test_a_reply_ended_by_max_tokens_is_kept_and_flagged():
    with FakeService(Say("Half a tho", finish="length")) as service:
        message = Conversation(seats(), "Topic", model=service.spec()).step()
    assert (message.content, message.flags) == ("Half a tho", ("truncated",))


def test_a_server_that_drops_the_prompts_start_is_warned_of():
    with FakeService(Say("Fine.", usage=(500, 5))) as service:
        talk = Conversation(seats(), "Topic", model=service.spec())
        talk.add_message("word " * 5000)
        talk.run(max_turns=2)
    assert ["dropping the start" in note.text for note in of_type(talk, "note")] == [True]


def test_four_fifths_of_a_long_talk_is_cached():
    with wire_server("--cache", "--strict") as url:
        model = {"name": "compatible:wire", "base_url": str(url)}
        talk = Conversation(
            seats("A", "B", "C", "D"), "Topic", model=model, limits={"context": 8000}
        )
        assert len(talk.run(max_turns=400).messages) == 400
        stats = url.stats()
    assert stats["cached_tokens"] / stats["prompt_tokens"] >= 0.8
    assert stats["prompt_tokens"] / 400 >= 4000
    assert max(call.size for call in of_type(talk, "call")) <= 8000
    assert (talk.usage.input_tokens, stats["requests"]) == (stats["prompt_tokens"], 400)
