"""A message that must be heard, though the turns are over."""

from stagehand import prompts_to, speakers

from folkmoot import Agent, Conversation
from folkmoot.report import to_memo
from folkmoot.testing import ScriptedModel


def debate(**options):
    model = ScriptedModel(
        lambda ask: "Noted." if ask.purpose == "follow-up" else f"{ask.seat} says so."
    )
    protocol = {"type": "debate", "rounds": 1}
    return Conversation(
        [Agent("Ada"), Agent("Bo")], "Tea?", protocol=protocol, model=model, **options
    ), model


def test_it_is_answered_by_its_hearer_alone_and_the_result_and_memo_stay(tmp_path):
    talk, model = debate(store=tmp_path / "db", run_id="r")
    talk.step()
    talk.add_message("Psst.", audience=["Ada"], must_hear=True)
    result = talk.run()
    assert (result.status, result.result) == ("finished", "Bo says so.")
    assert speakers(talk) == ["Ada", "user", "Bo", "Ada"]
    assert "Psst." in prompts_to(model, "Ada")[-1]
    assert "Psst." not in str(prompts_to(model, "Bo"))
    assert talk.replay() is None
    talk.add_message("And hush.", audience=["Bo"])
    talk.run()
    assert not any(words in to_memo(talk.events) for words in (b"Noted.", b"Psst.", b"hush"))


def test_one_that_was_heard_costs_nothing_more():
    talk, _ = debate()
    talk.step()
    talk.add_message("Be brief.", must_hear=True)
    assert talk.run().usage.calls == 2
    assert b"Be brief." in to_memo(talk.events)


def test_a_memo_does_not_list_what_came_too_late_to_count():
    async def speak(request):
        if (request.seat, request.purpose) == ("Bo", "speech"):
            talk.add_message("Too late.", must_hear=True)
        return "So."

    protocol = {"type": "debate", "rounds": 1}
    talk = Conversation(
        [Agent("Ada"), Agent("Bo")], "Tea?", protocol=protocol, model=ScriptedModel(speak)
    )
    assert (talk.run().result, speakers(talk)[2:]) == ("So.", ["user", "Ada", "Bo"])
    assert b"Too late." not in to_memo(talk.events)


def test_a_key_makes_it_count_once(tmp_path):
    talk, _ = debate(store=tmp_path / "db")
    for key in ("a", "a", "b"):
        talk.add_message("Be brief.", key=key)
    assert speakers(talk) == ["user", "user"]
