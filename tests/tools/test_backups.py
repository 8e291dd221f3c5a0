"""A run destroys no file of the user's in a named workspace."""

from pathlib import Path

from stagehand import of_type, talk_of

from folkmoot import Agent, Team
from folkmoot.testing import call


def writing(*contents, **options):
    script = [*(call("write_file", path="notes/plan.md", content=each) for each in contents), "Ok."]
    return talk_of(script, agents=[Agent("Ann", tools=["files"])], **options)[0]


def kept(talk):
    """The content of each file that a warning points to."""
    warnings = [note.text for note in of_type(talk, "note") if note.warning]
    return [Path(text.rpartition("is in ")[2]).read_text() for text in warnings]


def mine(folder, name="notes/plan.md", text="Mine."):
    (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def test_the_users_file_is_kept_and_the_runs_own_drafts_are_not(tmp_path):
    (plan := mine(tmp_path)).chmod(0o600)
    (talk := writing("One.", "Two.", workspace=tmp_path)).step()
    assert (plan.read_text(), kept(talk), plan.stat().st_mode & 0o777) == ("Two.", ["Mine."], 0o600)
    (later := writing("Three.", workspace=tmp_path)).step()
    assert (kept(talk), kept(later)) == (["Mine."], ["Two."])


def test_what_the_user_changed_between_two_turns_is_kept(tmp_path):
    write = call("write_file", path="notes/plan.md", content="Draft.")
    script, agents = [write, "Ok.", write, "Again."], [Agent("Ann", tools=["files"])]
    talk, _ = talk_of(script, agents=agents, workspace=tmp_path)
    talk.step()
    mine(tmp_path, text="Draft, with my edits.")
    talk.step()
    assert kept(talk) == ["Draft, with my edits."]


def test_a_file_that_cannot_be_backed_up_is_not_written_over(tmp_path):
    plan = mine(tmp_path)
    mine(tmp_path, ".folkmoot-backups")
    (talk := writing("One.", workspace=tmp_path)).step()
    assert of_type(talk, "tool")[0].error and plan.read_text() == "Mine."


def test_a_team_keeps_the_users_solution_and_tests(tmp_path):
    mine(tmp_path, "solution.py", "My code.")
    mine(tmp_path, "test_solution.py", "My tests.")
    code = "```python\ndef add(a, b):\n    return a {} b\n```"
    tests = "```python\ndef test_add():\n    assert add(1, 2) == 3\n```"
    script = [code.format("*"), tests, code.format("+"), tests]
    talk, _ = talk_of(script, "Ann", workspace=tmp_path, protocol=Team(execute="tests"))
    assert talk.run().reason.startswith("Accepted in round 2")
    assert kept(talk) == ["My code.", "My tests."]
    assert "a + b" in (tmp_path / "solution.py").read_text()
