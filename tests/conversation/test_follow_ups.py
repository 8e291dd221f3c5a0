"""A finished run of any protocol takes further questions."""

import pytest
from stagehand import babble, of_type, prompts_to, seats, talk_of, text_of

from folkmoot import Agent, Conversation, InputError
from folkmoot.core.model import ModelFault
from folkmoot.report import to_markdown
from folkmoot.store import open_store
from folkmoot.testing import ScriptedModel


async def own_protocol(floor):
    await floor.ask("Ann", "Begin.")
    await floor.ready()
    return {"plan": "north"}


CASES = {
    "rounds": ({"type": "rounds", "rounds": 1}, None),
    "moderated": ({"type": "rounds", "rounds": 1, "order": "moderated"}, "Moderator"),
    "debate": ({"type": "debate", "rounds": 1, "chair": "Ann"}, "Ann"),
    "judged": ({"type": "debate", "rounds": 1, "judge": "Cy"}, None),
    "meeting": ({"type": "meeting", "chair": "Bo", "agenda": ["Route"]}, "Bo"),
    "parliament": ("parliament", None),
    "team": ({"type": "team", "rounds": 1}, "Ann"),
    "workflow": ({"type": "workflow", "steps": [{"name": "draft", "seat": "Bo"}]}, None),
    "council": ("council", "Chair"),
    "panel": ("panel", None),
    "own": (own_protocol, None),
}
every_protocol = pytest.mark.parametrize(("protocol", "lead"), CASES.values(), ids=CASES)


def answers_to(talk, question):
    contents = [message.content for message in talk.messages]
    return talk.messages[contents.index(question) + 1 :]


def finishes(talk):
    return [end.result for end in of_type(talk, "end") if end.status == "finished"]


@every_protocol
def test_the_seats_answer_and_the_lead_sums_up(protocol, lead):
    talk, model = talk_of(babble, protocol=protocol)
    first, asked = talk.run(), len(model.requests)
    second = talk.send("What about winter?")
    answers = answers_to(talk, "What about winter?")
    assert {"Ann", "Bo", "Cy"} <= {answer.speaker for answer in answers}
    assert len(model.requests) - asked == len(answers)
    assert all("What about winter?" in text_of(request) for request in model.requests[asked:])
    assert (second.status, second.author) == ("finished", lead)
    if lead:
        assert second.result == answers[-1].content
        assert all(each.content in text_of(model.requests[-1]) for each in answers[:-1])
    else:
        assert all(answer.content in second.result for answer in answers)
    assert finishes(talk) == [first.result, second.result]
    assert talk.replay() is None


@every_protocol
def test_another_process_sends_after_all_that_the_log_holds(protocol, lead, tmp_path):
    def program():
        return talk_of(babble, protocol=protocol, store=tmp_path / "db", run_id="r", seed=1)

    whole, _ = talk_of(babble, protocol=protocol, seed=1)
    results = [whole.run().result, whole.send("Why?").result, whole.send("Why?").result]
    program()[0].run()
    assert [program()[0].send("Why?").result for _ in range(2)] == results[1:]
    again, model = program()
    assert again.run().result == results[0]
    assert not model.requests
    assert finishes(again) == results


def test_a_program_that_adds_its_follow_up_as_a_message_can_be_run_again(tmp_path):
    def program():
        talk, model = talk_of(babble, protocol="debate", store=tmp_path / "db", run_id="r")
        first = talk.run().result
        talk.add_message("Why?")
        return [first, talk.run().result, len(talk.events)], model

    (first, _), (second, model) = program(), program()
    assert first == second
    assert first[0] != first[1]
    assert not model.requests


@pytest.mark.parametrize("new_process", [False, True])
def test_a_follow_up_that_failed_is_not_asked_twice(new_process, tmp_path):
    down = []

    def reply(request):
        if down and request.seat == "Ann":
            raise ModelFault("lasting", "The key is wrong.")
        return babble(request)

    def program():
        return talk_of(reply, protocol=CASES["debate"][0], store=tmp_path / "db", run_id="r")[0]

    (talk := program()).run()
    down.append(True)
    failed = talk.send("Why?")
    assert (failed.status, failed.result) == ("failed", None)
    down.clear()
    talk = program() if new_process else talk
    assert talk.send("Why?").status == "finished"
    assert [answer.speaker for answer in answers_to(talk, "Why?")] == ["Bo", "Cy", "Ann"]


def test_a_run_with_an_unanswered_follow_up_is_not_listed_as_finished(tmp_path):
    talk, _ = talk_of(babble, protocol="debate", store=tmp_path / "db")
    talk.run()
    talk.add_message("Why?")
    assert open_store(tmp_path / "db").summaries()[0].status != "finished"


@pytest.mark.parametrize("back", [0, 1])
def test_a_fork_at_the_end_takes_a_follow_up_and_keeps_the_result(back):
    talk, _ = talk_of(babble, protocol=CASES["judged"][0])
    first = talk.run()
    fork = talk.fork(len(talk.events) - back)
    fork.add_message("Why?")
    second = fork.run()
    assert len(answers_to(fork, "Why?")) == 3
    assert finishes(fork) == [first.result, second.result]
    assert finishes(talk) == [first.result]
    assert fork.replay() is None


def test_a_message_in_the_middle_leaves_the_result_to_the_protocol():
    talk, _ = talk_of(babble, protocol="parliament")
    proposals = [talk.step().content for _ in range(3)]
    talk.add_message("Prefer the cheap one.")
    assert talk.run().result in proposals


def test_a_run_that_has_not_begun_answers_by_its_protocol():
    talk, model = talk_of(babble, protocol={"type": "debate", "rounds": 1})
    assert talk.send("Mind the cost.").status == "finished"
    assert len(model.requests) == 3
    assert len(finishes(talk)) == 1


def test_a_talk_with_no_end_goes_round_once_for_each_send(tmp_path):
    for question in ("One?", "Two?"):
        talk, model = talk_of(babble, store=tmp_path / "db", run_id="r")
        assert talk.send(question).status == "finished"
        assert [request.seat for request in model.requests] == ["Ann", "Bo", "Cy"]
    assert len(talk.messages) == 8


@pytest.mark.parametrize(
    "protocol",
    [own_protocol, {"rounds": 1, "visibility": {"type": "groups", "groups": [["Ann"], ["Bo"]]}}],
)
def test_answers_do_not_carry_secrets_from_seat_to_seat(protocol):
    script = {"Ann": ["Hello.", "The code is 4711.", "No."], "Bo": ["Hi.", "Yes.", "Well."]}
    talk, model = talk_of(script, "Ann", "Bo", protocol=protocol)
    talk.run()
    assert "4711" in talk.send("What do you know?").result
    talk.send("And now?")
    assert "4711" not in prompts_to(model, "Bo")[-1]


def test_a_parliament_is_shown_what_it_adopted():
    talk, model = talk_of(babble, protocol="parliament")
    adopted = talk.run().result
    talk.send("Why that one?")
    assert all(adopted in prompts_to(model, seat)[-1] for seat in ("Ann", "Bo", "Cy"))


def test_a_private_follow_up_is_answered_by_its_hearers_alone():
    talk, _ = talk_of(babble, protocol=CASES["debate"][0])
    talk.run()
    talk.add_message("Between us?", audience=["Bo"])
    assert talk.run().author == "Bo"
    assert [(m.speaker, m.audience) for m in answers_to(talk, "Between us?")] == [("Bo", ("Bo",))]


def test_people_are_not_asked_their_own_follow_up():
    agents = [*seats("Ann"), Agent("You", human=True)]
    talk, _ = talk_of(babble, agents=agents, protocol=own_protocol)
    talk.run()
    assert talk.send("Why?").author == "Ann"
    with pytest.raises(InputError, match="none can answer"):
        Conversation([Agent("You", human=True)], "Why?").send("Hello?")


def test_the_earlier_result_is_in_the_export():
    talk, _ = talk_of(babble, protocol=own_protocol)
    talk.run()
    talk.send("Why?")
    text = to_markdown(talk.events)
    assert text.index('"plan": "north"') < text.index("Why?")


def test_a_run_that_finished_under_an_older_revision_takes_follow_ups(tmp_path):
    async def newer(floor):
        raise AssertionError("A finished run is not held again.")

    newer.revision = 2
    kept = {"store": tmp_path / "db", "run_id": "r"}
    talk_of(babble, protocol=own_protocol, **kept)[0].run()
    for question in ("One?", "Two?"):
        talk, model = talk_of(babble, protocol=newer, **kept)
        assert talk.send(question).status == "finished"
        assert len(model.requests) == 3
    assert "One?" in prompts_to(model, "Ann")[0]


async def test_asend():
    talk = Conversation(
        seats("Ann"), "Why?", model=ScriptedModel(["So.", "Thus."]), protocol="parliament"
    )
    await talk.arun()
    assert (await talk.asend("And?", speaker="Dee")).result == "Thus."
    assert talk.messages[1].speaker == "Dee"
