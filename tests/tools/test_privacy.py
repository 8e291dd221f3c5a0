"""The scenario, the store and a seat's own files are out of other seats' reach."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from folkmoot import Agent, Conversation
from folkmoot.core.codec import encode
from folkmoot.core.privacy import Place, Privacy
from folkmoot.report import to_csv, to_html, to_markdown
from folkmoot.testing import ScriptedModel, call
from folkmoot.tools.sandbox import bubblewrap

SEARCH = call("document_search", query="harbour")
FILES = {
    "public.md": "harbour PUBLIC",
    "ada/brief.md": "harbour BRIEF",
    "ada/open/note.md": "harbour NOTE",
    ".env": "harbour=KEY",
    ".git/config": "harbour GIT",
    "people.csv": "name,aim\nCy,harbour PERSONA\n",
    "privacy_rules.py": "def late():\n    import privacy_payoffs\n    return 'harbour CODE'\n",
    "privacy_payoffs.py": "# harbour PAYOFFS",
}
WITHHELD = [*list(FILES)[1:], "scenario.yaml", "runs.db", "runs.db-wal"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("harbour", "set")
    for name, text in FILES.items():
        (file := tmp_path / "project" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    monkeypatch.chdir(tmp_path / "project")


def scenario(ada="ada", bo=None, tools=("files",), name="scenario.yaml", **keys):
    agents = [
        {"name": "Bo", "documents": bo, "tools": list(tools)},
        {"name": "Ada", "role": "harbour ROLE", "documents": ada, "tools": ["files"]},
        {"personas": "people.csv", "role": "{aim}", "tools": ["privacy_rules.py:late"]},
    ]
    keys = {"topic": "Ships", "embeddings": "none", "agents": agents} | keys
    Path(name).write_text("\n".join(f"{k}: {json.dumps(v)}" for k, v in keys.items()))
    return name


def script(bo, ada=SEARCH):
    return ScriptedModel({"Bo": [bo, "Done."], "Ada": [ada, "Done."]})


def played(file, model):
    talk = Conversation.from_file(file, model=model, store="runs.db")
    assert talk.run(max_turns=2).status == "limit"
    return talk


def results(talk, seat):
    return [event for event in talk.events if event.type == "tool" and event.seat == seat]


def found(talk, seat):
    texts = [text for r in results(talk, seat) for text in (r.text, *(p.text for p in r.passages))]
    return set(re.findall(r"harbour.([A-Z]+)", " ".join(texts)))


@pytest.mark.parametrize(
    ("shared", "ada", "bo", "for_ada", "for_bo"),
    [
        (".", "ada", None, "PUBLIC BRIEF NOTE", "PUBLIC"),
        ("**/*", "ada", None, "PUBLIC BRIEF NOTE", "PUBLIC"),
        (".", "ada/brief.md", None, "PUBLIC BRIEF NOTE", "PUBLIC NOTE"),
        ("ada", "**/brief.*", None, "BRIEF NOTE", "NOTE"),
        ("ada/open", "ada", None, "BRIEF NOTE", "NOTE"),
        ("ada/brief.md", "ada", None, "BRIEF NOTE", "BRIEF"),
        (None, "ada", ".", "BRIEF NOTE", "PUBLIC"),
        (None, "ada", [".", "ada"], "BRIEF NOTE", "PUBLIC BRIEF NOTE"),
        (None, "ada/brief.md", "ada/brief.md", "BRIEF", "BRIEF"),
        ("ada/*.md", "ada/brief.md", None, "BRIEF", ""),
    ],
)
def test_the_scenario_and_private_files_are_in_no_other_seats_corpus(
    shared, ada, bo, for_ada, for_bo
):
    talk = played(scenario(ada, bo, documents=shared), script(SEARCH))
    assert (found(talk, "Ada"), found(talk, "Bo")) == (set(for_ada.split()), set(for_bo.split()))


def test_a_link_leads_to_nothing_that_is_withheld():
    file = scenario(documents=".", name="plan.txt")
    for number, target in enumerate(["ada/brief.md", ".env", file, "people.csv"]):
        Path(f"link{number}.md").symlink_to(target)
    Path("elsewhere.md").write_text("harbour LINKED")
    Path("ada/linked.md").symlink_to("../elsewhere.md")
    talk = played(file, script(SEARCH))
    assert (found(talk, "Bo"), "LINKED" in found(talk, "Ada")) == ({"PUBLIC"}, True)


def test_a_resumed_run_withholds_the_same():
    talk = Conversation.from_file(scenario(documents="."), model=script(SEARCH), store="runs.db")
    talk.add_message("Begin.")
    talk.close()
    resumed = Conversation.open(talk.run_id, store="runs.db", model=script(SEARCH))
    resumed.run(max_turns=1)
    assert found(resumed, "Bo") == {"PUBLIC"}


def from_python(model, **options):
    Path("role.txt").write_text("harbour ROLE\n")
    ada = Agent("Ada", Path("role.txt").read_text(), documents=Path("ada"))
    agents = [Agent("Bo", tools=["files"]), ada]
    return Conversation(agents, "Ships", model=model, embeddings="none", **options)


def test_a_program_withholds_the_same():
    scenario()
    Path("people.csv").unlink()
    talk = from_python(script(SEARCH), documents=".")
    talk.step()
    assert found(talk, "Bo") == {"PUBLIC"}


def test_a_program_is_out_of_its_own_workspace():
    reading = (call("read_file", path=name) for name in (Path(__file__).name, "mcp_server.py"))
    talk = from_python(script(tuple(reading)), workspace=Path(__file__).parent)
    talk.step()
    assert sorted(result.error for result in results(talk, "Bo")) == [False, True]


@pytest.mark.parametrize("path", [*WITHHELD, "ADA/brief.md", "ada/new.md", "runs-files/x/a.md"])
def test_what_is_withheld_can_be_neither_read_nor_written(path):
    file = scenario(workspace=".")
    tries = call("read_file", path=path), call("write_file", path=path, content="WRITTEN")
    talk = played(file, script(tries))
    assert ["out of reach" in result.text for result in results(talk, "Bo")] == [True, True]
    assert not Path(path).exists() or Path(path).read_bytes() != b"WRITTEN"


def test_another_store_is_not_written_over():
    Conversation([Agent("Cy")], "Earlier", model=ScriptedModel("Hi."), store="old.db").step()
    with closing(sqlite3.connect("old.db")) as database:
        database.execute("PRAGMA wal_checkpoint")
    talk = played(scenario(workspace="."), script(call("write_file", path="old.db", content="x")))
    assert "out of reach" in results(talk, "Bo")[0].text


def listed(talk, seat):
    return re.findall(r"^\S+", results(talk, seat)[-1].text, re.MULTILINE)


def test_a_seat_lists_what_is_shared_and_its_own():
    talk = played(scenario(workspace="."), script(call("list_files"), call("list_files")))
    assert listed(talk, "Bo") == ["public.md"]
    assert listed(talk, "Ada") == ["public.md", "ada/brief.md", "ada/open/note.md"]


def test_a_workspace_inside_a_seats_documents_is_still_everyones():
    talk = played(scenario(workspace="ada/open"), script(call("read_file", path="note.md")))
    assert found(talk, "Bo") == {"NOTE"}


@pytest.mark.parametrize("from_file", [True, False])
def test_a_forks_copy_of_the_workspace_withholds_the_same(from_file):
    def reply(request):
        return "Done." if request.turns[-1].role == "tool" else call("list_files")

    model = ScriptedModel(reply)
    if from_file:
        talk = Conversation.from_file(scenario(workspace="."), model=model, store="runs.db")
    else:
        for name in list(FILES)[-3:]:
            Path(name).unlink()
        talk = from_python(model, workspace=".", store="runs.db")
    talk.step()
    fork = talk.fork(1 + from_file)
    fork.step()
    assert (fork.workspace != talk.workspace, listed(fork, "Bo")) == (True, ["public.md"])


@pytest.mark.parametrize("sandbox", ["monty", *["bubblewrap"] * (not bubblewrap.obstacle())])
def test_the_sandbox_sees_nothing_of_the_workspace(sandbox):
    paths = [".env", *(str(Path(name).absolute()) for name in (".env", "ada/brief.md"))]
    tries = tuple(call("python", code=f"open({path!r}).read()") for path in paths)
    file = scenario(workspace=".", tools=[{"use": "python", "sandbox": sandbox}])
    talk = played(file, script(tries))
    assert ([result.error for result in results(talk, "Bo")], found(talk, "Bo")) == (
        [True] * 3,
        set(),
    )


def test_a_team_does_not_write_over_the_scenarios_code():
    Path("solution.py").write_text(code := "def judge(work):\n    return True\n")
    protocol = {"type": "team", "execute": "tests", "evaluate": "solution.py:judge"}
    model = ScriptedModel("```python\ndef add(a, b):\n    return a + b\n```")
    file = scenario(workspace=".", protocol=protocol | {"decide": "discussion"})
    result = Conversation.from_file(file, model=model).run()
    assert (result.status, "out of reach" in result.reason) == ("failed", True)
    assert Path("solution.py").read_text() == code


@pytest.mark.parametrize("ending", ["md", "html", "csv", "jsonl"])
def test_an_exported_run_is_in_no_corpus(ending):
    first = Conversation([Agent("Ada")], "Price?", model=ScriptedModel("My floor is 4711 euros."))
    first.run(max_turns=1)
    writers = {"md": to_markdown, "html": to_html, "csv": to_csv}
    write = writers.get(ending, lambda events: "\n".join(map(encode, events)))
    Path(f"run.{ending}").write_text(write(first.events), encoding="utf-8")
    file = Path(f"run.{ending}").resolve()
    assert Privacy().document_filter()(Place(file.parent), file)
    file.write_text("# Notes\n\nRun the numbers, seed money first.\n", encoding="utf-8")
    assert not Privacy(shared=frozenset([Place(file.parent)])).document_filter()(
        Place(file.parent), file
    )
