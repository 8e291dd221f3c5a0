"""The bundled teams. That each finishes and resumes is tested with the other bundled scenarios."""

import pytest
from fake_service import wire_server
from stagehand import babble, prompts_to

from folkmoot import Conversation, InputError
from folkmoot.testing import ScriptedModel


def run(name, answer, **options):
    """The result when every seat gives this answer."""
    return Conversation.from_file(name, model=ScriptedModel(lambda _: answer), **options).run()


def test_each_finishes_on_a_server_that_calls_tools_and_accepts_no_babble():
    with wire_server("--strict", "--call-tools") as url:
        model = {"name": "compatible:wire", "base_url": str(url)}
        for name in ("software-team", "financial-report", "maths", "24-game"):
            result = Conversation.from_file(name, model=model).run()
            assert (result.status, result.reason[:12]) == ("finished", "Not accepted"), name
        assert Conversation.from_file("consulting", model=model).run().author == "Lead"


@pytest.mark.parametrize("name", ["software-team", "software-team-zh"])
def test_the_software_team_takes_any_task_and_leaves_tested_files(name, tmp_path):
    code = "```python\ndef shout(text):\n    return text.upper()\n```"
    tests = "```python\ndef test_shout():\n    assert shout('a') == 'A'\n```"
    speeches = iter(["Requirements.", "Design.", code, tests])

    def answer(request):
        if not request.schema:
            return next(speeches)
        criteria = request.schema["properties"]["scores"]["properties"]
        return {"advice": "", "scores": dict.fromkeys(criteria, 9)}

    model = ScriptedModel(answer)
    talk = Conversation.from_file(name, model=model, topic="Shout.", store=tmp_path / "r.db")
    result = talk.run()
    assert (result.result, result.author) == (code, talk.agents[2].name)
    assert result.reason.startswith("Accepted in round 1: its tests passed")
    assert str(talk.workspace) in result.reason
    assert {file.name for file in talk.workspace.iterdir()} == {"solution.py", "test_solution.py"}
    assert "merge_ranges" not in str(model.requests)


def test_maths_takes_any_problem():
    model = ScriptedModel(lambda r: {"review": "", "agree": True} if r.schema else r"\boxed{4}")
    result = Conversation.from_file("maths", model=model, topic="What is 2 + 2?").run()
    assert (result.result, result.author, result.usage.calls) == (r"\boxed{4}", "Solver", 3)
    assert "cinema" not in str(model.requests)


def test_the_extractor_calls_no_model_and_marks_its_figures():
    model = ScriptedModel(babble)
    Conversation.from_file("financial-report", model=model).run()
    assert not prompts_to(model, "Extractor")
    assert "Fictional figures" in (prompt := prompts_to(model, "Analyst")[0])
    assert "Operating profit: 105,000 in Q1, 84,000 in Q2, a change of -20%" in prompt


@pytest.mark.parametrize(
    ("name", "report", "said"),
    [
        ("", "Fictional, 2025: Q2 sales rose 25% from $840k to $1.05 million.", "Accepted"),
        ("", "Fictional: sales rose 26% from $840,000 to $1,050,000.", "accounts: 26%"),
        ("", "Sales rose 25% from $840,000 to $1,050,000.", "fictional"),
        ("", "A fine, fictional half-year.", "at least three"),
        ("-zh", "数据纯属虚构。收入从84万元增至105万元，增长25%。", "Accepted"),
        ("-zh", "数据纯属虚构。收入从84万元增至150万元，增长25%。", "150万"),
    ],
)
def test_a_reports_figures_are_checked_against_the_accounts(name, report, said):
    assert said in run(f"financial-report{name}", report).reason


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ("I tried 2 + 3.\nAnswer: 12 / (3 - 5 / 2) = 12 / 0.5 = 24.", "Accepted"),
        ("答案：**12 ÷（3 − 5 ÷ 2）**", "Accepted"),
        (r"\[ \boxed{\frac{12}{3 - \frac{5}{2}}} \]", "Accepted"),
        ("Answer: 12 + 5 + 3 + 2 = 24", "comes to 22"),
        ("Answer: 12 / (3 - 5 / 2)\nCheck: 12 / 0.5 = 24", "Accepted"),
        ("Answer: 12 x 2", "exactly once"),
        ("Answer: 12 / (5 - 3 - 2)", "divides by zero"),
        ("Answer: 12**5**3**2", "No expression"),
        ("Answer: print(24)", "No expression"),
    ],
)
def test_the_24_game_is_judged_by_exact_arithmetic(answer, said):
    assert said in run("24-game", answer).reason


def test_the_24_game_takes_its_numbers_from_the_topic():
    assert run("24-game-zh", "8/(3-8/3)", topic="3 3 8 8").reason.startswith("Accepted")
    assert run("24-game", "24*1*1*1", topic="Make 24: 24 1 1 1").reason.startswith("Accepted")
    with pytest.raises(InputError, match="four numbers"):
        run("24-game", "1+2", topic="1 and 2")
