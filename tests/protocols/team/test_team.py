import pytest
from stagehand import babble, of_type, prompts_to, seats, speakers, talk_of, typed

from folkmoot import Agent, InputError, RunError, Team
from folkmoot.core.model import ModelFault
from folkmoot.testing import call

YES, NO = {"review": "Sound.", "agree": True}, {"review": "Off by one.", "agree": False}
CODE = "Here:\n```python\ndef double(x):\n    return x * 2\n```"
WRONG = CODE.replace("* 2", "+ 2")
TESTS = "```python\ndef test_double():\n    assert double(3) == 6\n```"


def accepted(talk):
    """What the state says, once it is clear that the note and the reason say the same."""
    state = [c.patch["accepted"] for c in talk.events if c.op == "update"][-1]
    assert of_type(talk, "note")[-1].data["accepted"] is state
    assert of_type(talk, "end")[-1].reason.startswith("Accepted" if state else "Not accepted")
    return state


def scored(**scores):
    return {"advice": "Add a budget.", "scores": scores}


def test_by_default_the_first_seat_solves_and_the_rest_review_blind():
    talk, model = talk_of({"Ann": ["41", "42"], "Bo": [NO, YES], "Cy": [YES, YES]}, protocol="team")
    result = talk.run()
    assert (result.result, result.author, accepted(talk)) == ("42", "Ann", True)
    assert "Off by one." in prompts_to(model, "Ann")[1]
    assert "Off by one." not in prompts_to(model, "Cy")[0]


def test_an_answer_is_reviewed_once():
    talk, model = talk_of({"Ann": ["42"], "Bo": [YES], "Cy": [YES]}, protocol=Team())
    talk.run()
    assert (len(model.requests), accepted(talk)) == (3, True)


def test_the_last_answer_is_the_result_when_the_rounds_run_out():
    script = {"Ann": ["1", "2"], "Bo": [NO, NO]}
    talk, _ = talk_of(script, "Ann", "Bo", protocol=Team(rounds=2, revisions=0))
    result = talk.run()
    assert (result.status, result.result, accepted(talk)) == ("finished", "2", False)
    assert result.reason == "Not accepted in round 2: Bo objected."


@pytest.mark.parametrize("failure", ["Looks great to me!", ModelFault("refused", "SECRET")])
def test_a_critic_that_fails_has_not_agreed_and_nobody_reads_of_it(failure):
    answer = typed(lambda request: failure if request.seat == "Cy" else YES)
    talk, model = talk_of(answer, protocol=Team(rounds=2))
    assert talk.run().reason.endswith("Cy gave no review.")
    assert not accepted(talk)
    assert "Cy" not in speakers(talk)
    assert "SECRET" not in prompts_to(model, "Ann")[-1]


def test_a_seat_alone_answers_once_and_is_not_called_accepted():
    talk, _ = talk_of(["42"], "Ann", protocol="team")
    result = talk.run()
    assert (result.result, result.reason) == ("42", "Not accepted in round 1: nothing checked it.")


def test_a_limit_leaves_the_answer_so_far_and_never_a_critics_words():
    talk, _ = talk_of(typed(lambda _: NO, lambda _: "41"), protocol="team", limits={"turns": 1})
    result = talk.run()
    assert (result.status, result.result, result.author) == ("limit", "41", "Ann")


def test_a_silent_solver_gives_no_result():
    script = {"Ann": "", "Bo": "A thought.", "Cy": "Another."}
    talk, _ = talk_of(script, protocol=Team(rounds=1, decide="discussion"))
    result = talk.run()
    assert (result.status, result.result) == ("failed", None)
    assert result.reason.startswith("The result depends on Ann")


def test_experts_are_recruited_to_added_seats_and_changed_on_feedback():
    script = {
        "Recruiter": [{"Ann": "A baker.", "Expert 1": r} for r in ("A poet.", "An accountant.")],
        "Expert 1": ["Rhyme.", "Count."],
        "Ann": ["Plan one.", "Plan two."],
        "Evaluator": [scored(cost=7, depth=10), scored(cost=8, depth=8)],
    }
    team = Team(recruit="experts", size=2, decide="discussion", rubric=["cost", "depth"])
    talk, model = talk_of(script, "Ann", protocol=team)
    assert (talk.run().result, accepted(talk)) == ("Plan two.", True)
    first, second = (r.turns[-1].text for r in model.requests if r.seat == "Expert 1")
    assert "this expert: A poet." in first
    assert "this expert: An accountant." in second
    assert "Add a budget." in prompts_to(model, "Recruiter")[1]
    assert "Plan one." not in prompts_to(model, "Evaluator")[1]


def test_a_recruiter_and_an_evaluator_that_fail_neither_stop_nor_accept_the_work():
    team = Team(rounds=1, recruit="experts", evaluator="Cy")
    talk, _ = talk_of(typed(lambda r: YES if r.seat == "Bo" else "10/10!"), protocol=team)
    assert talk.run().reason.endswith("Cy gave no scores.")
    assert not accepted(talk)
    assert of_type(talk, "note")[0].warning


def test_a_pipeline_hands_over_once_and_goes_back_to_its_last_seat():
    team = Team(decide="pipeline", evaluate=lambda work: (work.round == 2, "Shorter."))
    talk, model = talk_of(babble, protocol=team)
    assert talk.run().author == "Cy"
    assert speakers(talk) == ["Ann", "Bo", "Cy", "Clerk", "Cy", "Clerk"]
    assert "Shorter." in prompts_to(model, "Cy")[1]


def test_a_plan_is_carried_out_with_tools_and_the_report_is_the_result():
    def add(a: int, b: int) -> int:
        return a + b

    script = {"Ann": ["Add them."], "Bo": [YES], "Cy": [call("add", a=3, b=4), "It is 7."]}
    agents = [*seats("Ann", "Bo"), Agent("Cy", tools=[add])]
    team = Team(execute="tools", executor="Cy", revisions=0)
    talk, model = talk_of(script, agents=agents, protocol=team)
    result = talk.run()
    assert (result.result, result.author, accepted(talk)) == ("It is 7.", "Cy", True)
    assert "It is 7." in prompts_to(model, "Bo")[0]


def test_every_stage_can_be_a_function():
    async def decide(work):
        said = await work.floor.ask("Bo", work.cue("Bo", "Guess."))
        return said.content.upper()

    team = Team(
        recruit=lambda work: {"Bo": f"Guesser {work.round}"},
        decide=decide,
        execute=lambda work: f"Tried {work.text}.",
        evaluate=lambda work: work.execution.text == "Tried B.",
    )
    talk, model = talk_of(["a", "b"], protocol=team)
    assert (talk.run().result, accepted(talk)) == ("B", True)
    assert "Guesser 2" in prompts_to(model, "Bo")[1]


@pytest.mark.parametrize(
    ("stage", "given"),
    [
        *(("evaluate", given) for given in ("no", 1, None, ("no", "Why."))),
        *(("recruit", given) for given in (["A baker."], {"Zed": "A baker."})),
        ("decide", 42),
    ],
)
def test_a_stage_that_returns_the_wrong_thing_fails_the_run(stage, given):
    talk, _ = talk_of(babble, "Ann", protocol=Team(**{stage: lambda work: given}))
    with pytest.raises(RunError, match=f'"{stage}"'):
        talk.run()


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"decide": "pipline"}, 'Did you mean "pipeline"'),
        ({"solver": "Anne"}, 'Did you mean "Ann"'),
        ({"executor": "Bo"}, "does nothing without"),
        ({"evaluate": "review", "rubric": ["depth"]}, "does nothing without"),
        ({"evaluate": "execution"}, 'needs "execute: tests"'),
        ({"execute": "tests", "executor": "Ann", "evaluator": "Bo"}, "no seat is left"),
    ],
)
def test_keys_that_cannot_work_are_refused(keys, said):
    with pytest.raises(InputError, match=said):
        talk_of([], "Ann", "Bo", protocol={"type": "team", **keys})


def coders(script, rounds=2, **options):
    team = Team(rounds=rounds, execute="tests", executor="Bo", evaluator="Cy", sandbox="monty")
    return talk_of(script, protocol=team, **options)


def test_failed_tests_go_back_to_the_solver_and_no_evaluator_can_overrule_them(tmp_path):
    options = {"store": tmp_path / "r.db", "run_id": "r"}
    script = {
        "Ann": [WRONG, CODE],
        "Bo": [TESTS, "The same tests will do."],
        "Cy": [scored(correctness=9, completeness=9)],
    }
    talk, model = coders(script, **options)
    result = talk.run()
    assert (result.result, accepted(talk)) == (CODE, True)
    assert "assert double(3) == 6  # 5 != 6" in prompts_to(model, "Ann")[1]
    assert result.reason.endswith(str(talk.workspace))
    assert (talk.workspace / "solution.py").read_text() == "def double(x):\n    return x * 2\n"
    (talk.workspace / "solution.py").unlink()
    assert talk.replay() is None
    assert coders([], **options)[0].run().result == CODE
    assert [file.name for file in talk.workspace.iterdir()] == ["test_solution.py"]


def test_the_result_keeps_the_last_code_when_a_revision_has_none():
    talk, _ = coders({"Ann": [WRONG, "Sorry."], "Bo": [TESTS]})
    assert (talk.run().result, accepted(talk)) == (WRONG, False)


def test_a_missing_import_is_reported_as_the_sandboxs_lack():
    talk, _ = coders({"Ann": [CODE.replace("def", "import scipy\ndef")], "Bo": [TESTS]}, rounds=1)
    result = talk.run()
    assert "the sandbox lacks" in result.reason
    assert "scipy" in result.reason
    assert (result.messages[-1].metadata["tests"], accepted(talk)) == ("unsupported", False)
