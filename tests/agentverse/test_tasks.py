import json

import pytest

from folkmoot import Conversation, InputError
from folkmoot.testing import call

C1, C2 = "Critic 1", "Critic 2"
GOOD, BAD = "1. Truth: 10\n2. Style: 8\nAdvice: none", "Truth: 9\nStyle: 7\nAdvice: polish"


def history(run, seat, turn=-1):
    return run.prompts(seat)[turn].split("\n\n")[1:-1]


def test_solver_first_review_stops_at_agreement_and_the_rounds_at_acceptance(play, task):
    run = play(
        task(rounds=5, role_assigner="role_description"),
        {
            "Hirer": ["1. a cook.\n2. a vet\n3. a spy\n4. spare", "1. x\n2. y\n3. z"],
            "Solver": ["d1", "d2", "d3"],
            C1: ["weak [Disagree]", "fine [Agree]", "[Agree]"],
            C2: "secret [Agree]",
            "Judge": [BAD, GOOD],
        },
    )
    assert run.asked == [
        *["Hirer", "Solver", C1, C2, "Solver", C1, C2, "Judge"],
        *["Hirer", "Solver", C1, C2, "Judge"],
    ]
    assert run.heard[1:4] == [("Solver", None), (C1, None), (C2, {C2})]
    assert run.prompts("Solver")[1] == "a cook on tea\n\n[a cook]: d1\n\n[a vet]: weak\n\nGo."
    assert history(run, C2) == [
        *["[a cook]: d1", "[a vet]: weak", "[a cook]: d2", "[Evaluator]: polish", "[x]: d3"]
    ]
    assert run.prompts("Hirer") == [
        "Hirer on tea\n\n3: No advice yet.",
        "Hirer on tea\n\n3: polish",
    ]
    assert run.prompts("Judge")[1] == "Judge on tea\n\nPlan: d3 Result: "
    assert (run.result.result, run.talk.state) == ("d3", {"accepted": True})


def test_reviews_stop_at_the_inner_limit_and_history_at_its_own(play, task):
    deciding = {"type": "vertical-solver-first", "max_inner_turns": 2}
    config = task(deciding, critic_keys={"max_history": None})
    run = play(config, {"Solver": ["d1", "d2", "d3"], C1: "no1", C2: "no2", "Judge": BAD})
    assert history(run, C1) == [f"[{C1}]: no1", f"[{C2}]: no2", "[Solver]: d2"]
    assert (run.result.result, run.talk.state) == ("d3", {"accepted": False})


def test_an_unreadable_critic_has_not_agreed_and_an_unreadable_evaluator_rejects(play, task):
    config = task(critic_keys={"output_parser": "critic"})
    script = {C1: ["um", "er", "Action: Disagree", "Action: Agree"], C2: "Action: Agree"}
    run = play(config, script | {"Solver": ["d1", "d2"], "Judge": "Superb, accepted!"})
    assert run.asked == ["Solver", C1, C2, C1, C1, "Solver", C1, C2, "Judge", "Judge"]
    assert run.passes == [(C1, "unreadable"), ("Judge", "unreadable")]
    assert run.talk.state == {"accepted": False}


ONE, TWO, ADVICE = f"[{C1}]: o1", f"[{C2}]: o2", "[Evaluator]: polish"
SUMMARY = "[Summary From Previous Discussion]: plan"


@pytest.mark.parametrize(
    ("kind", "solver", "critic"),
    [
        ("vertical", [ONE, TWO, "[Solver]: plan", ONE, TWO], []),
        ("horizontal", [ONE, TWO, ADVICE, ONE, TWO], [ONE, TWO, ADVICE, ONE]),
        ("brainstorming", [SUMMARY, ADVICE, ONE, TWO], [SUMMARY, ADVICE, ONE]),
        ("concurrent", [ONE, TWO, "[Solver]: plan", ONE, TWO], [ONE, TWO, "[Solver]: plan"]),
        ("dynamic", [*[TWO] * 3, "[Solver]: plan", *[TWO] * 3], []),
    ],
)
def test_each_decision_maker_routes_its_own_way(play, task, kind, solver, critic):
    script = {"Solver": "plan", C1: "o1", C2: "o2", "Judge": BAD, "Boss": "I pick critic 2."}
    run = play(task({"type": kind, "max_inner_turns": 1}, rounds=2), script)
    assert (history(run, "Solver"), history(run, C2)) == (solver, critic)


def test_what_is_not_broadcast_is_for_those_whose_prompts_show_it(play, task):
    run = play(task("vertical"), {"Solver": "plan", C1: "o1", C2: "o2", "Judge": BAD})
    assert run.heard == [
        *[(C1, {C1, "Solver"}), (C2, {C2, "Solver"})],
        *[("Solver", {"Solver", "Judge"}), ("Judge", {"Judge"})],
    ]


def test_under_central_one_critic_speaks_for_all(play, task):
    config = task("central", rounds=2, solver_keys={"append_prompt_template": "${chat_record}"})
    run = play(config, {"Solver": "plan", C1: "we all say", "Judge": BAD})
    assert run.prompts("Solver")[1] == "Solver on tea\n\nwe all say"
    assert history(run, C1) == [ADVICE]


@pytest.mark.parametrize("evaluator", ["none", "dummy"])
def test_the_idle_stages_call_no_model_and_accept_nothing(play, task, evaluator):
    run = play(task("dummy", rounds=2, executor="dummy", evaluator=evaluator), [])
    assert (run.result.result, run.talk.state) == ("tea", {"accepted": False})
    assert "round 2" in run.result.reason


UNIT_TESTS = """Thought: t
File Path: ../../test_main.py
Code:
```python
import unittest
import main
class TestIt(unittest.TestCase):
    def setUp(self):
        self.given = 3
    def test_it(self):
        self.assertEqual(main.double(self.given), 6)
```
Command: rm -r ."""


@pytest.mark.parametrize(
    "tests", ['{"code": "from main import double\\nassert double(3) == 6"}', UNIT_TESTS]
)
def test_code_is_tested_in_the_sandbox_with_tests_that_are_written_once(play, task, tests):
    from folkmoot.tools.sandbox import choose_sandbox

    config = task(
        rounds=2,
        executor="code-test",
        solver_keys={"output_parser": "humaneval-solver"},
        executor_keys={"output_parser": "humaneval-executor"},
    )
    drafts = [f"```\nold\n```\n```python\ndef double(x):\n    return x {op} x\n```" for op in "*+"]
    run = play(
        config, {"Solver": drafts, C1: "[Agree]", C2: "[Agree]", "Doer": [tests], "Judge": BAD}
    )
    failed, passed = run.prompts("Judge")
    if "unittest" in tests and choose_sandbox() == "monty":
        assert "The sandbox lacks" in passed
    else:
        assert "9 != 6" in failed and "and passed" in passed
    assert run.result.result == "def double(x):\n    return x + x"
    assert (run.talk.workspace / "tmp" / "main.py").read_text().strip() == run.result.result


@pytest.mark.parametrize(
    "topic", ["['dog', 'run', 'cat']", '["dog","run","cat"]', "Use: dog, run, cat.", "dog run cat"]
)
def test_coverage_names_the_missing_words(play, task, topic):
    script = {"Solver": "The dogs ran.", C1: "[Agree]", C2: "[Agree]", "Judge": GOOD}
    run = play(task(executor="coverage-test"), script, topic=topic)
    assert run.prompts("Judge")[0].endswith("Result: Coverage: 67%\nMissing words: cat")


@pytest.fixture
def with_tools(task, write):
    functions = [{"name": "PythonNotebook_execute_cell"}, {"name": "shell_command_executor"}]
    write(json.dumps({"tools_json": functions}), "tools.json")
    return task(
        "horizontal-tool",
        rounds=2,
        role_assigner="role_description_name",
        executor={"type": "tool-using", "tool_config": "agentverse/tasks/tools.json"},
        evaluator="basic-message",
        role_assign_only_once=True,
        add_execution_result_to_critic=True,
        solver_keys={"output_parser": "tool-using-solver"},
        evaluator_keys={"output_parser": "tool-using-evaluator"},
    )


def test_named_plans_go_to_executors_with_our_tools(play, with_tools, caplog):
    submit = call("submit_task", status="success", conclusion="It is 42")
    run = play(
        with_tools,
        {
            "Hirer": ["1. Sam - leads\n2. Al - a well-read cook\n3. Bea - a vet"],
            C1: ["early [END]", "so [END]", "again"],
            C2: ["hm", "right [END]"],
            "Solver": "1. Al - work out six-times-seven\n2. Bea - rest",
            "Doer 1": [call("python", code="6 * 7"), submit, "Done.", submit, ""],
            "Doer 2": "Rested",
            "Judge": ["Status: 0\nSpeak: more", "Status: 1\nSpeak: 42"],
        },
    )
    assert run.asked[:5] == ["Hirer", C1, C2, C1, "Solver"]
    assert run.prompts("Doer 1")[0] == "Al on tea\n\nDo: work out six-times-seven"
    assert [e.text for e in run.talk.events if e.type == "tool"][:1] == ["42"]
    offered = next(r.tools for r in run.model.requests if r.seat == "Doer 1")
    assert [tool.name for tool in offered] == ["python", "submit_task"]
    results = ["[Al]: It is 42", "[Bea]: Rested"]
    assert history(run, "Judge") == [*results, "[Evaluator]: more", *reversed(results)]
    assert history(run, C1)[-3:] == [*results, "[Evaluator]: more"]
    assert history(run, "Solver") == ["[Al]: again", "[Bea]: right"]
    assert caplog.text.count('"shell_command_executor" has no counterpart') == 1


def test_a_discussion_that_nobody_ends_is_capped_and_a_long_one_is_summed_up(play, with_tools):
    with_tools["agents"][2]["memory"] = {"has_summary": True}
    with_tools["environment"]["max_turn"] = 1
    run = play(with_tools, lambda r: "gist" if r.purpose == "summary" else "word " * 500)
    assert (run.asked.count(C1), run.asked.count(C2), run.asked.count("Doer 1")) == (4, 4, 1)
    earlier, *kept = history(run, "Solver")
    assert earlier.endswith(": gist") and len(kept) == 4


def test_a_task_with_no_description_needs_a_topic(write, task):
    file = write(json.dumps(task() | {"task_description": ""}))
    with pytest.raises(InputError, match="--topic"):
        Conversation.from_file(file)
    assert Conversation.from_file(file, topic="2 + 2").topic == "2 + 2"
