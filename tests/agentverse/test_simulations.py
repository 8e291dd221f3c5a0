import json

import pytest

from folkmoot import Conversation
from folkmoot.testing import ScriptedModel

TEACHER = "Professor Oak"
ANN, BO, CY, DI = STUDENTS = [f"Student {name}" for name in ("Ann", "Bo", "Cy", "Di")]
CLASS = dict.fromkeys(("order", "selector"), "classroom")


def do(action, words=""):
    return f"Action: {action}\nAction Input: {words}"


def test_a_class_breaks_into_groups_that_hear_only_themselves(play, simulation):
    config = simulation(
        [TEACHER, *STUDENTS],
        5,
        "nlp_classroom_9players_group",
        **CLASS,
        updater="classroom",
        visibility={
            "type": "classroom",
            "grouping": "sequential",
            "student_per_group": 2,
            "num_discussion_turn": 3,
        },
        describer={
            "type": "classroom",
            "start_prompt": "With ${receiver_name}",
            "end_prompt": "End",
        },
    )
    script = {seat: do("Speak", f"by {seat[8:]}") for seat in STUDENTS}
    run = play(config, script | {TEACHER: [do("GroupDiscuss", "Go"), do("Speak", "Well?")]})
    left, right = {ANN, BO}, {CY, DI}
    assert run.heard == [
        (TEACHER, None),
        *[(ANN, left), (CY, right), (BO, left), (DI, right), (ANN, left), (CY, right)],
        (TEACHER, None),
    ]
    opening = f"[{TEACHER}]: [GroupDiscuss] Go"
    assert run.prompts(BO) == [f"{BO}||With {ANN}, {BO}|\n{opening}\n[{ANN}]: by Ann"]
    assert run.prompts(TEACHER)[1] == f"{TEACHER}||End|\n{opening}" + "\n[Discussing]" * 3


def test_a_teacher_calls_on_a_raised_hand_and_nobody_talks_over_the_teacher(play, simulation):
    config = simulation([TEACHER, ANN, BO], 5, "nlp_classroom_9players", **CLASS)
    run = play(
        config,
        {
            TEACHER: [
                do("Speak", "A"),
                do("Speak", "B"),
                do("CallOn", "Go on, bo"),
                do("Speak", "C"),
            ],
            ANN: [do("Speak", "out of turn")],
            BO: [do("RaiseHand", "me, me"), do("Speak", "Why?")],
        },
    )
    assert run.said == [
        *[(TEACHER, "A"), (TEACHER, "B"), (BO, "[RaiseHand]")],
        *[(TEACHER, "[CallOn] Go on, bo"), (BO, "Why?"), (TEACHER, "C")],
    ]
    assert run.passes == [(ANN, "declined")]
    assert run.prompts(ANN) == [f"{ANN}|||\n[{TEACHER}]: A"]


def test_a_silent_step_counts_and_is_remembered(play, simulation):
    config = simulation([TEACHER, ANN], 2, "nlp_classroom_9players", **CLASS)
    run = play(config, {TEACHER: do("Listen"), ANN: [do("Speak", "Hello?")]})
    assert run.asked == [TEACHER, TEACHER, ANN]
    assert run.prompts(ANN) == [f"{ANN}|||\n[Silence]"]
    assert run.result.result == "Hello?"


def test_the_prisoners_are_kept_apart_and_asked_for_a_decision(play, simulation):
    agents = [
        {"name": "Police", "agent_type": "police", "interrogating_form": "slowly"},
        {"name": "Suspect1", "agent_type": "prisoner", "personality": "sly"},
        {"name": "Suspect2", "agent_type": "prisoner"},
    ]
    agents[0]["role_description"] = "Ask ${interrogating_form}, ${agent_name}"
    agents[1]["role_description"] = "Be $personality"
    rules = dict.fromkeys(("order", "visibility", "describer"), "prisoner")
    config = simulation(agents, 8, "prisoner_dilemma", {"env_type": "prisoner_dilemma"}, **rules)
    lines = {seat: [do("Speak", f"{seat}-{n}") for n in range(4)] for seat in map(_name, agents)}
    run = play(config, lines)
    one, two = {"Police", "Suspect1"}, {"Police", "Suspect2"}
    assert run.heard == [
        *[("Police", None), ("Suspect1", one), ("Police", two), ("Suspect2", two)],
        *[("Police", one), ("Suspect1", one), ("Police", two), ("Suspect2", two)],
    ]
    for step, suspect in ((4, "Suspect1"), (6, "Suspect2")):
        assert run.said[step][1].startswith("Attention!") and suspect in run.said[step][1]
    assert "Suspect1-" not in "".join(run.prompts("Suspect2"))
    assert run.prompts("Suspect1")[0].startswith("Suspect1|Be sly|")
    last = run.prompts("Police")[-1]
    assert last.startswith("Police|Ask slowly, ${agent_name}|You are speaking to Suspect2 alone.")
    assert "Police-0" in last and "Police-1" not in last


def _name(agent):
    return agent["name"]


def test_a_template_is_filled_once_and_its_braces_are_text(play, simulation):
    template = '$agent_name pays $$5 for \\boxed{x} {"a": {name}} ${other}\n${chat_history}'
    config = simulation([{"name": "A", "prompt_template": template}], 2)
    run = play(config, ["${agent_name} {cue}", "b"])
    assert run.prompts("A")[1] == (
        'A pays $5 for \\boxed{x} {"a": {name}} ${other}\n[A]: ${agent_name} {cue}'
    )
    assert play(config, "x", topic="Tea").prompts("A")[0].startswith("The topic: Tea\n\nA pays")


def test_receivers_decide_who_remembers_and_oneself_begins_in_public(play, simulation):
    run = play(simulation([{"name": "A", "receiver": ["B"]}, "B", "C"], 4), list("abcd"))
    assert run.heard[0] == ("A", {"A", "B"})
    assert run.prompts("A")[1] == "A|||\n[B]: b\n[C]: c"
    alone = play(simulation("AB", 2, order="concurrent", visibility="oneself"), "x")
    assert alone.heard == [("A", None), ("B", None), ("A", {"A"}), ("B", {"B"})]


def test_a_random_order_draws_with_replacement_from_the_seed(play, simulation):
    config = simulation("AB", 12, order="random")
    order = "".join(play(config, "x").asked)
    assert len(order) == 12 and ("AAA" in order or "BBB" in order)
    assert order == "".join(play(config, "x").asked)


def test_an_unreadable_reply_is_asked_for_once_more_and_is_then_a_pass(play, simulation):
    agents = [{"name": "A", "max_retry": 1000}, "B", {"name": "C", "max_retry": 1}]
    muse = "Thought: um"
    script = {"A": muse, "B": [muse, do("Speak", "1"), do("Speak", "2")], "C": muse}
    run = play(simulation(agents, 5, "nlp_classroom_3players"), script)
    assert run.asked == list("AABBCAB")
    assert run.passes == [("A", "unreadable"), ("C", "unreadable"), ("A", "unreadable")]
    assert [text for seat, text in run.said if seat == "B"] == ["1", "2"]


def tool_user(**keys):
    template = "${tools}|${tool_names}|${tool_observation}"
    tools = [{"tool_name": "wolframalpha,", "tool_url": "http://tools.invalid/"}]
    return {"name": "A", "agent_type": "tool", "prompt_template": template, "tools": tools} | keys


def test_a_tool_that_is_called_in_text_runs_and_is_remembered(play, simulation):
    summary = {"memory_type": "summary", "prompt_template": "Sum ${summary}+${new_lines}"}
    config = simulation([tool_user(tool_memory=summary)], 2, "math_problem_2players_tools")
    called = do("getWolframAlphaResults", '{"input": "6 * 7"}')
    run = play(config, [called, do("Speak", "42"), "I got 42", do("Speak", "Bye")])
    first, second, summing, third = run.prompts("A")
    assert first.startswith("> calculator: ") and first.endswith("|calculator|")
    assert second.endswith(f"|{called}\nObservation: 42")
    assert summing == f"Sum +{called}\nObservation: 42" and third.endswith("|I got 42")
    assert run.said == [("A", "42"), ("A", "Bye")]


def test_the_tool_loop_ends(play, simulation):
    script = {"A": do("probe", "x"), "B": do("Speak", "Hello.")}
    run = play(simulation([tool_user(), "B"], 2, "db_diag"), script)
    assert run.asked.count("A") == 6
    assert run.prompts("A")[-1].count("There is no tool called probe") == 5


def test_a_reflection_agents_call_is_read_and_never_run(play, simulation, tmp_path):
    template = "${current_time}\n${chat_history}"
    agents = [{"name": n, "agent_type": "reflection", "prompt_template": template} for n in "ABC"]
    world = {"env_type": "reflection", "current_time": "2024-02-28 23:30:00", "time_delta": 3600}
    run = play(
        simulation(agents, 2, "alice_home", world, order="concurrent"),
        {
            "A": ['Thought: hm\nAction: say("psst (now)", target="b")', "Action: do_nothing()"],
            "B": "Action: say(open('made', 'w'))",
            "C": 'Action: act("cooks", target="stove")',
        },
    )
    assert run.said[:2] == [("A", "psst (now)"), ("C", "[Action] cooks")]
    assert run.heard[:2] == [("A", {"A", "B"}), ("C", None)]
    assert run.prompts("C")[1] == "2024-02-29 00:30:00\n[C]: [Action] cooks"
    assert ("B", "unreadable") in run.passes and not (tmp_path / "made").exists()


def test_plans_and_insights_enter_only_their_own_seats_memory(play, simulation):
    agents = [
        {"name": "A", "memory_manipulator": {"memory_manipulator_type": "plan"}},
        {"name": "B", "memory_manipulator": {"memory_manipulator_type": "reflection"}},
    ]
    rating = {"importance": 10, "immediacy": 1}
    script = {"A": ["9:00 swim", "a1", "No.", "a2"], "B": [rating, "Who?", "1. A is keen", "b1"]}
    run = play(simulation(agents, 3), script)
    assert run.prompts("A")[-1] == "A|||\n[A]: 9:00 swim\n[A]: a1\n[B]: b1"
    assert run.prompts("B")[-1] == "B|||\n[A]: a1\n[B]: A is keen"


def test_a_town_runs_itself_and_only_those_in_one_place_hear(play, simulation):
    places = [{"name": "Park", "init_agents": ["A", "B"]}, {"name": "Shop", "init_agents": ["C"]}]
    rules = dict.fromkeys(("visibility", "selector", "updater", "describer"), "pokemon")
    config = simulation(
        "ABC", 10**7, "pokemon", {"env_type": "pokemon", "locations": places}, **rules
    )
    script = {
        "A": do("Speak", '{"to": "B", "text": "Wait"}'),
        "B": do("MoveTo", '{"to": "Shop"}'),
        "C": [do("MoveTo", '{"to": "the park"}'), *[do("MoveTo", '{"to": "Moon"}')] * 9],
    }
    run = play(config, script)
    assert run.talk.state == {"time": "2021-01-01 08:45:00", "at": dict.fromkeys("ABC", "Park")}
    assert [heard for seat, heard in run.heard if seat == "A"] == [{"A", "B"}, *[None] * 9]
    assert run.passes.count(("C", "declined")) == 9


def coders(*names):
    memory = {"memory_type": "sde_team"}
    both = ["code_writer", "code_reviewer"]
    return [{"name": name, "memory": memory, "receiver": both} for name in names]


def code(body):
    return f"<thought>:\nEasy.\n\n<code>:\ndef double(x):\n    return {body}"


def test_given_tests_run_in_the_sandbox_and_end_the_run(play, simulation):
    world = {"env_type": "sde_team_given_tests", "unit_tests": '["assert double(3) == 6"]'}
    rules = dict.fromkeys(("order", "selector"), "sde_team_given_tests") | {"updater": "sde_team"}
    config = simulation(
        coders("code_writer", "code_tester", "code_reviewer"), 15, "dummy", world, **rules
    )
    run = play(config, {"code_writer": [code("x * x"), code("x + x")], "code_reviewer": ["Add."]})
    assert [seat[5:] for seat, _ in run.said] == [
        "writer",
        "tester",
        "reviewer",
        "writer",
        "tester",
    ]
    again = run.prompts("code_writer")[1]
    assert "|\n<current code>:\ndef double(x):\n    return x * x\n<unit test feedback>:" in again
    assert '"is_passing": false' in again and "9 != 6" in again and again.endswith("\nAdd.")
    assert run.result.reason == "The code passed its tests."


def test_written_tests_are_collected_once_each(play, simulation):
    rules = dict.fromkeys(("order", "selector", "updater"), "sde_team")
    agents = [*coders("code_writer", "code_reviewer"), "maker"]
    tests = [f"<unit test>:\nassert double({n}) == {2 * n}" for n in (2, 2, 3, 3, 2)]
    script = {"maker": tests, "code_writer": [code("4"), code("2 * x")], "code_reviewer": ["No."]}
    run = play(simulation(agents, 9, "dummy", {"env_type": "sde_team"}, **rules), script)
    assert run.asked == [*["maker"] * 5, "code_writer", "code_reviewer", "code_writer"]
    feedback = json.loads(run.said[6][1].partition("\n")[2])["feedback"]
    assert feedback["passed"] == ["assert double(2) == 4"] and len(feedback["failed"]) == 1
    assert run.said[7][1] == "<current code>:\ndef double(x):\n    return 4\n\nNo."


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_stopped_run_goes_on_as_if_it_had_not_and_hears_what_is_added(write, simulation, turns):
    file = write(json.dumps(simulation("AB", 4)))

    def model():
        return ScriptedModel(lambda request: f"{len(request.turns[1].text)}")

    whole = Conversation.from_file(file, model=model()).run()
    first = Conversation.from_file(file, model=model(), store="runs.db")
    assert first.run(max_turns=turns).status == "limit"
    first.close()
    again = Conversation.open(store="runs.db", model=model())
    assert [m.content for m in again.run().messages] == [m.content for m in whole.messages]
    fork = again.fork(again.messages[turns - 1].seq, model=(listener := model()))
    fork.add_message("Fire!", speaker="Porter")
    fork.run()
    assert "[Porter]: Fire!" in listener.requests[-1].turns[1].text
    assert fork.replay() is None
