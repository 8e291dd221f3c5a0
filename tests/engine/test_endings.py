"""What `finished` means."""

import sqlite3

import pytest
from stagehand import babble, of_type, said, seats, speakers, talk_of, typed

from folkmoot import Agent, Conversation, Debate, Parliament, Rounds, Team, Workflow
from folkmoot.core.model import ModelFault, Reply
from folkmoot.testing import ScriptedModel

DOWN, FILTERED = ModelFault("passing", "It answered 503."), Reply("", "m", finish="filtered")


async def failing_work(floor):
    await floor.record("notice", lambda: 1 / 0)


@pytest.mark.parametrize(
    ("script", "options", "ending"),
    [
        (babble, {"limits": {"turns": 1}}, ("limit", "turns")),
        (babble, {"limits": {"tokens": 10}}, ("limit", "tokens")),
        (babble, {}, ("limit", "max_turns")),
        (babble, {"limits": {"context": 5}}, ("failed", "context")),
        ([ModelFault("lasting", "No key.")], {}, ("failed", "model")),
        ([ModelFault("refused", "No.")] * 2, {}, ("failed", "seats")),
        (babble, {"protocol": failing_work}, ("failed", "record")),
    ],
)
def test_an_ending_names_its_cause_in_a_word(script, options, ending):
    talk, _ = talk_of(script, "Ann", "Bo", **options)
    talk.run(max_turns=4)
    assert (talk.events[-1].status, talk.events[-1].cause) == ending


def test_a_protocol_that_only_waits_still_meets_its_time_limit():
    async def idle(floor):
        while True:
            await floor.ready()

    talk = Conversation(
        [Agent("Ann")], "T", model=ScriptedModel([]), protocol=idle, limits={"seconds": 0.01}
    )
    assert talk.run().status == "limit"
    assert talk.events[-1].cause == "seconds"


def switchable(fault, after=0):
    """A model that fails from its call numbered `after`, until `model.mended` is set."""

    def answer(request):
        broken = len(model.requests) > after and not model.mended
        return fault if broken else babble(request)

    model = ScriptedModel(answer)
    model.mended = False
    return model


def test_an_outage_of_the_sides_model_never_makes_a_speech_the_verdict():
    sides = switchable(DOWN, after=1)
    agents = [Agent("Chair", model=ScriptedModel(babble)), *seats("Pro", "Con")]
    talk, _ = talk_of(sides, agents=agents, protocol=Debate(chair="Chair"))
    result = talk.run()
    assert (result.status, result.result, talk.events[-1].cause) == ("failed", None, "outage")
    sides.mended = True
    assert talk.run().gaps == []
    assert speakers(talk) == ["Chair", "Pro", "Con", "Pro", "Con", "Chair"]


def test_five_models_that_go_down_lose_no_turn(tmp_path):
    def run(down):
        models = [
            ScriptedModel(lambda _: DOWN) if n and down else ScriptedModel(babble) for n in range(5)
        ]
        agents = [Agent(f"S{n}", model=model) for n, model in enumerate(models)]
        return Conversation(agents, "T", store=tmp_path / "r.db", run_id="r").run()

    assert run(down=True).status == "failed"
    assert len(run(down=False).messages) == 15


def test_a_persons_lone_ballot_does_not_win():
    model = switchable(DOWN, after=2)
    talk, _ = talk_of(
        model, agents=[*seats("Ann", "Bo"), Agent("You", human=True)], protocol=Parliament()
    )
    talk.run()
    talk.answer("My plan.")
    talk.run()
    talk.answer(talk.questions[0].schema["properties"]["choice"]["enum"][0])
    assert (talk.run().status, of_type(talk, "tally")) == ("failed", [])
    model.mended = True
    assert (talk.run().gaps, of_type(talk, "tally")[0].abstained) == ([], 0)


@pytest.mark.parametrize(("filtered", "status"), [(1, "finished"), (2, "failed")])
def test_a_parliament_needs_more_than_half_of_its_proposals(filtered, status):
    script = {
        seat: FILTERED if n < filtered else babble for n, seat in enumerate(["Ann", "Bo", "Cy"])
    }
    result = talk_of(script, protocol=Parliament())[0].run()
    assert (result.status, len(result.gaps)) == (status, filtered)


@pytest.mark.parametrize("turns", [1, 2])
def test_a_round_that_needs_a_majority_can_be_taken_in_parts(turns):
    talk, _ = talk_of({"Ann": FILTERED, "Bo": babble, "Cy": FILTERED}, protocol=Parliament())
    statuses = [talk.run(max_turns=turns).status for _ in range(3)]
    assert (statuses[0], statuses[-1]) == ("limit", "failed")


def test_a_meeting_whose_document_failed_writes_it_on_a_resume():
    model = switchable(DOWN, after=3)
    protocol = {"type": "meeting", "agenda": ["Scope"], "rounds": 1}
    talk, _ = talk_of(model, "Chair", "Bo", protocol=protocol, on_outage="pass", seed=1)
    assert talk.run().status == "failed"
    model.mended = True
    result = talk.run()
    assert (result.author, result.result) == ("Chair", talk.messages[-1].content)


@pytest.mark.parametrize(("last", "status"), [({}, "failed"), ({"otherwise": "end"}, "finished")])
def test_no_earlier_text_stands_in_for_a_workflows_last_step(last, status):
    steps = [{"name": "review", "seat": "Ann"}, {"name": "verdict", "seat": "Bo", **last}]
    script = {"Ann": "Looks fine, approve.", "Bo": FILTERED}
    result = talk_of(script, protocol=Workflow(steps=steps))[0].run()
    assert (result.status, bool(result.result), len(result.gaps)) == (status, False, 1)


def test_your_own_protocol_can_require_an_answer_and_cannot_return_a_pass():
    async def protocol(floor):
        await floor.ask("Ann")
        return await floor.ask("Bo", required=required)

    for required, cause in ((True, "no_answer"), (False, "no_result")):
        talk, _ = talk_of({"Ann": "Draft.", "Bo": ["", "Final."]}, protocol=protocol)
        assert (talk.run().result, talk.events[-1].cause) == (None, cause)
        assert talk.run().result == ("Final." if required else None)


def test_a_run_with_nothing_said_has_failed():
    talk, _ = talk_of(babble, protocol=Rounds(selector=lambda *_: None))
    assert talk.run().reason.startswith("Nothing was said.")
    assert talk.status == "failed"


def test_a_custom_models_lost_connection_is_an_outage():
    talk, _ = talk_of({"Ann": ConnectionResetError("Reset."), "Bo": babble, "Cy": babble})
    assert (talk.run().status, of_type(talk, "pass")) == ("failed", [])


def test_a_failed_run_goes_on_without_the_seat(tmp_path):
    def run(absent):
        agents = [Agent("Ann", human=False), Agent("Bo", absent=absent)]
        script = {"Ann": babble, "Bo": ModelFault("lasting", "No key.")}
        return talk_of(script, agents=agents, store=tmp_path / "r.db", run_id="r")[0].run()

    assert run(absent=False).status == "failed"
    result = run(absent=True)
    assert (len(result.messages), result.gaps) == (3, [{"seat": "Bo", "cause": "absent"}])


@pytest.mark.parametrize("survey_rounds", [[6], None])
def test_a_stall_skips_no_survey_and_no_event(survey_rounds):
    survey = {"questions": {"glad": {"ask": "Glad?"}}, "rounds": survey_rounds}
    protocol = Rounds(rounds=9, survey=survey, events=[{"round": 6, "message": "News."}])
    talk, _ = talk_of(typed(babble, lambda _: "The same."), *"ABCD", protocol=protocol)
    talk.run()
    assert ("Clerk", "News.") in said(talk)
    measured = [measure.round for measure in of_type(talk, "measure")]
    assert measured == ([0, 6] if survey_rounds else list(range(10)))
    assert talk.events[-1].cause == ("stalled" if survey_rounds else "")


def test_a_stall_in_the_rebuttals_does_not_skip_the_closing_statements():
    protocol = Debate(rounds=9, phases=["rebuttal", "closing"])
    talk, model = talk_of("The same.", "Ann", "Bo", protocol=protocol)
    assert len(talk.run().messages) == 8
    assert "closing statement" in model.requests[-1].turns[-1].text


def test_a_change_of_mind_is_no_repeat():
    words = " ".join(f"word{chr(97 + n)}{chr(97 + m)}" for n in range(6) for m in range(7))
    lines = [f"{words} so I {verb}." for verb in ("approve", "approve", "reject", "reject")]
    talk, _ = talk_of({"Ann": lines, "Bo": lines}, "Ann", "Bo", protocol=Rounds(rounds=4))
    assert len(talk.run().messages) == 8


@pytest.mark.parametrize(("ballot", "speeches"), [("finish", 1), ("go on", 6)])
def test_a_vote_to_finish_ends_the_talk(ballot, speeches):
    answers = {
        "selection": {"next": "Ann", "call_vote": True},
        "motion": {"question": "Are we done?", "options": ["yes", "no"], "to_finish": True},
        "vote": {"choice": ballot},
        "re-ask": {"next": "Bo"},
    }
    script = typed(lambda request: answers[request.purpose])
    talk, _ = talk_of(script, "Ann", "Bo", protocol=Rounds(order="moderated", requests=False))
    assert sum(message.origin == "seat" for message in talk.run().messages) == speeches


@pytest.mark.parametrize("protocol", [None, Rounds(rounds=1), Rounds(rounds=9)])
def test_an_ending_in_other_words_is_not_written_again(protocol, tmp_path):
    def run():
        talk, _ = talk_of("The same.", protocol=protocol, store=tmp_path / "r.db", run_id="r")
        talk.run(max_turns=1)
        talk.run()
        return len(of_type(talk, "end"))

    ends = run()
    with sqlite3.connect(tmp_path / "r.db") as store:
        reword = "json_set(body, '$.reason', 'Other words.')"
        assert store.execute(f"UPDATE events SET body = {reword} WHERE type = 'end'").rowcount == 2
    assert run() == ends == 2


def test_agreeing_with_a_part_of_an_answer_does_not_accept_it():
    script = typed(lambda _: {"review": "Fine.", "agree": True}, lambda r: babble(r, 3000))
    talk, _ = talk_of(script, "Ann", "Bo", protocol=Team(rounds=1), limits={"context": 2000})
    result = talk.run()
    assert (talk.events[-1].cause, result.gaps) == (
        "not_accepted",
        [{"seat": "Bo", "cause": "shortened"}],
    )


def test_a_state_that_would_not_resume_stops_a_stored_run(tmp_path):
    class Counter(Agent):
        def reply(self, messages):
            self.state["by_number"] = {1: 2}
            return "One."

    talk = Conversation([Counter("Ann")], "T", store=tmp_path / "r.db")
    assert (talk.run().messages, talk.events[-1].cause) == ([], "state")
