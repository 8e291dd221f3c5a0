"""A run goes on only with the code, documents and workspace that it had, wherever they now are."""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from folkmoot import Conversation, InputError
from folkmoot.scenario import fingerprints
from folkmoot.store import default_path
from folkmoot.testing import ScriptedModel, call

PNG = b"\x89PNG\r\n\x1a\n"
REFEREE = """\
from scoring.table import POINTS

async def conduct(floor):
    for turn in range(4):
        await floor.ask("Ada")
        await floor.update({"score": POINTS * (turn + 1)})
    return floor.state["score"]
"""


@pytest.fixture
def project(tmp_path, service, monkeypatch):
    """A folder whose scenario names every kind of file."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    files = {
        "referee.py": REFEREE,
        "scoring/__init__.py": "",
        "scoring/table.py": "from .base import POINTS\n",
        "scoring/base.py": "POINTS = 1\n",
        "seat.py": "def reply(messages):\n    return 'Hi.'\n",
        "tool.py": "def look() -> str:\n    return 'Seen.'\n",
        "notes/a.txt": "Buses are red.\n",
        "notes/b.txt": "Trams are green.\n",
    }
    for name, text in files.items():
        (file := tmp_path / "project" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    (tmp_path / "project/map.png").write_bytes(PNG)
    return describe(tmp_path / "project")


def describe(folder, **keys):
    agents = [
        {"name": "Ada", "tools": ["files", "tool.py:look"]},
        {"name": "Bo", "python": "seat.py:reply"},
    ]
    usual = {"topic": "Buses", "model": "openai:fake", "embeddings": "none", "agents": agents}
    named = {"protocol": "referee.py:conduct", "documents": "notes", "images": "map.png"}
    (folder / "talk.json").write_text(json.dumps(usual | named | keys))
    return folder


def begin(cli, project, *flags):
    assert cli("run", project / "talk.json", "--max-turns", 2, *flags).status == 0
    return cli("show", "last", "--json").events


def write_in(project, path="plan.txt"):
    model = ScriptedModel([call("write_file", path=path, content="The plan."), "Written."])
    with Conversation.from_file(project / "talk.json", model=model, store=default_path()) as talk:
        talk.run(1)
    return talk


def add(file, text="\n# edited\n"):
    with file.open("a") as opened:
        opened.write(text)


def as_the_release_stored_it():
    with closing(sqlite3.connect(default_path())) as database, database:
        database.execute(
            "UPDATE events SET body = json_remove(body, '$.files', '$.ignored', '$.revision') "
            "WHERE type IN ('setup', 'tool', 'record')"
        )
    for history in default_path().parent.glob("runs-files/*.history"):
        shutil.rmtree(history)


@pytest.mark.parametrize(
    ("name", "how"),
    [
        *[(name, "edited") for name in ("referee.py", "scoring/base.py", "seat.py", "tool.py")],
        *[("notes/a.txt", "edited"), ("map.png", "edited")],
        *[("notes/c.txt", "added"), ("notes/b.txt", "removed")],
    ],
)
def test_a_changed_file_is_refused_until_it_is_accepted_on_the_record(cli, project, name, how):
    before = begin(cli, project)
    (Path.unlink if how == "removed" else add)(project / name)
    for words in (
        ["resume", "last"],
        ["resume", "last", "--say", "x"],
        ["fork", "last", "--at", 6],
    ):
        refused = cli(*words)
        assert refused.status == 2
        assert f"{name} ({how})" in refused.err
        assert "--accept-changes" in refused.err
    assert cli("show", "last", "--json").events == before
    assert cli("resume", "last", "--accept-changes", "--max-turns", 1).status == 0
    assert cli("resume", "last").status == 0
    assert cli("show", "last").out.count(f"{name} ({how})") == 1
    replayed = cli("replay", "last")
    assert (replayed.status, f"{name} ({how})" in replayed.err) == (1, True)
    assert cli("fork", "last", "--at", 6).status == 2
    assert f"{name} ({how})" in cli("fork", "last", "--at", 6, "--accept-changes").out


@pytest.mark.parametrize("name", ["notes/a.txt", "map.png"])
def test_a_run_goes_on_without_a_named_file_once_that_is_accepted(cli, project, name):
    begin(cli, describe(project, documents=[{"paths": "notes/a.txt"}, "notes/b.txt"]))
    (project / name).unlink()
    assert f"{name} (removed). Put it back, or add --accept-changes" in cli("resume", "last").err
    cli("resume", "last", "--accept-changes", "--max-turns", 1)
    assert f"{name} (removed)" in cli("show", "last").out
    assert cli("resume", "last").status == 0


def test_a_setting_can_stand_in_for_a_file_that_is_gone(cli, project):
    begin(cli, project)
    (project / "notes").rename("papers")
    (project / "seat.py").rename("bo.py")
    assert "name other code with --set" in cli("resume", "last").err
    mended = "--set", "documents=papers", "--set", "agents.Bo.python=bo.py:reply"
    assert cli("resume", "last", *mended).status == 0


def test_an_agentverse_parser_and_a_servers_script_are_among_the_files(project):
    server = {"use": "mcp", "command": ["python", "tool.py"]}
    parts = {"Ada": {"parser": "seat.py:class-room/basic"}}
    data = {
        "topic": "referee.py:why",
        "agents": [{"tools": [server]}],
        "protocol": {"parts": parts},
    }
    assert list(fingerprints.fingerprints(data, project, None)) == ["seat.py", "tool.py"]


def test_replay_names_what_new_rules_change_and_an_accepted_resume_uses_them(cli, project):
    begin(cli, project)
    assert cli("replay", "last").status == 0
    (project / "scoring/base.py").write_text("POINTS = 5\n")
    told = Conversation.open().replay()
    assert """it was '{"score":1}', and is now '{"score":5}'""" in told
    assert "scoring/base.py (edited)" in told
    assert Conversation.open(accept_changes=True).run().result == 20


def test_a_program_that_loads_the_file_again_is_refused_too(project):
    options = {"store": default_path(), "run_id": "mine"}
    talk = Conversation.from_file(project / "talk.json", **options)
    talk.run(1)
    add(project / "referee.py")
    again = Conversation.from_file(project / "talk.json", **options)
    for act in (again.run, again.step, lambda: again.add_message("Hi."), lambda: talk.fork(4)):
        with pytest.raises(InputError, match=r"referee\.py \(edited\)"):
            act()
    accepted = Conversation.from_file(project / "talk.json", accept_changes=True, **options)
    assert accepted.run().status == "finished"


def test_accepted_code_that_cannot_follow_the_log_stores_nothing(cli, project):
    before = begin(cli, project)
    (project / "referee.py").write_text(REFEREE.replace('"Ada"', '"Bo"'))
    assert "gone too far" in cli("resume", "last", "--accept-changes").err
    assert cli("show", "last", "--json").events == before


def test_a_raised_revision_announces_its_own_change_once_and_no_other(cli, project):
    begin(cli, project)
    add(project / "referee.py", "conduct.revision = 2\n")
    assert cli("resume", "last", "--max-turns", 1).status == 0
    add(project / "referee.py")
    assert "referee.py (edited)" in cli("resume", "last").err
    add(project / "referee.py", "conduct.revision = 3\n")
    add(project / "tool.py")
    assert "files: tool.py (edited)." in cli("resume", "last").err


def test_a_file_that_was_only_touched_or_that_a_setting_names_is_no_change(cli, project):
    begin(cli, project)
    os.utime(project / "notes/a.txt", (1, 1))
    Path("other.txt").write_text("Ferries.")
    assert cli("resume", "last", "--set", "documents=other.txt", "--max-turns", 1).status == 0
    add(Path("other.txt"))
    assert "other.txt (edited)" in cli("resume", "last").err


@pytest.mark.parametrize("workspace", ["work", ".", None])
def test_what_the_run_itself_writes_among_its_documents_does_not_stop_it(
    cli, project, monkeypatch, workspace
):
    monkeypatch.setenv("FOLKMOOT_HOME", str(project / "home"))
    describe(project, documents=".", **{"workspace": workspace} if workspace else {})
    write_in(project)
    add(project / "talk.json", "\n")
    assert cli("resume", "last", "--max-turns", 1, "--out", project / "result.txt").status == 0
    assert (project / "result.txt").exists()
    assert cli("resume", "last", "--max-turns", 1).status == 0
    add(project / "notes/a.txt")
    assert "files: notes/a.txt (edited)." in cli("resume", "last").err


def test_output_sent_to_a_file_among_the_documents_does_not_stop_a_run(cli, project, spawn):
    describe(project, documents=".")
    with (project / "events.jsonl").open("w") as events:
        started = spawn("run", project / "talk.json", "--max-turns", 1, "--json", stdout=events)
        assert started.outcome().status == 0
    assert cli("resume", "last").status == 0


def test_a_bundled_scenarios_files_are_not_held_against_an_upgrade(cli, service):
    ran = cli("run", "prisoners-dilemma", "--model", "openai:fake", "--max-turns", 0, "--json")
    assert ".py:" in json.dumps(ran.of("setup")[0]["scenario"])
    assert ran.of("setup")[0]["files"] == {}


def test_a_run_without_fingerprints_goes_on_and_has_them_from_then_on(cli, project):
    begin(cli, project)
    as_the_release_stored_it()
    add(project / "referee.py")
    assert cli("resume", "last", "--max-turns", 1).status == 0
    add(project / "referee.py")
    assert cli("resume", "last").status == 2


def test_a_large_collection_is_read_again_only_where_it_was_touched(project, monkeypatch):
    monkeypatch.setattr(fingerprints, "_SETTLED", 0)
    (project / "notes/large.txt").write_bytes(bytes(6_000_000))
    first = fingerprints.fingerprints({"documents": "notes"}, project, None)
    add(project / "notes/a.txt")
    read, digest = [], fingerprints.hashlib.file_digest
    spy = lambda file, kind: read.append(Path(file.name).name) or digest(file, kind)  # noqa: E731
    monkeypatch.setattr(fingerprints.hashlib, "file_digest", spy)
    second = fingerprints.fingerprints({"documents": "notes"}, project, None)
    assert (read, dict(first.items() - second.items()).keys()) == (["a.txt"], {"notes/a.txt"})


@pytest.mark.parametrize("older", [False, True])
@pytest.mark.parametrize("way", ["current folder", "flag"])
def test_a_moved_folder_is_found_or_named_and_never_made_afresh(
    cli, project, monkeypatch, way, older
):
    write_in(describe(project, workspace="work"))
    if older:
        as_the_release_stored_it()
    moved = project.rename(project.with_name("elsewhere"))
    refused = cli("resume", "last")
    assert (refused.status, "--folder PATH" in refused.err) == (2, True)
    if way == "current folder":
        monkeypatch.chdir(moved)
    flags = ["--folder", moved] if way == "flag" else []
    assert cli("resume", "last", "--max-turns", 1, *flags).status == 0
    monkeypatch.chdir(moved.parent)
    talk = Conversation.open()
    assert (talk.run().status, talk.workspace) == ("finished", moved / "work")
    assert (moved / "work/plan.txt").exists()
    assert not project.exists()


def test_other_code_of_the_same_name_in_the_current_folder_is_not_run(cli, project, monkeypatch):
    begin(cli, project)
    monkeypatch.chdir(project.rename(project.with_name("other")))
    add(Path("referee.py"), "open('ran', 'w').close()\n")
    assert "--folder" in cli("resume", "last").err
    assert not Path("ran").exists()


def test_full_paths_into_the_folder_move_with_it(cli, project):
    begin(cli, project, "--set", f"documents={project / 'notes'}")
    moved = project.rename(project.with_name("elsewhere"))
    assert Conversation.open(folder=moved).run().status == "finished"


def test_a_scenario_that_names_no_file_does_not_need_its_folder(cli, project):
    plain = {"topic": "Buses", "model": "openai:fake", "agents": [{"name": "Ada"}]}
    (project / "talk.json").write_text(json.dumps(plain))
    begin(cli, project)
    shutil.rmtree(project)
    assert cli("resume", "last").status == 0


@pytest.mark.parametrize("older", [False, True])
def test_a_store_goes_on_when_moved_whole_and_says_what_was_left_behind(
    cli, project, tmp_path, monkeypatch, older
):
    run = write_in(project).run_id
    if older:
        as_the_release_stored_it()
    for name in ("whole", "bare"):
        shutil.copytree(default_path().parent, tmp_path / name)
    shutil.rmtree(tmp_path / "bare/runs-files")
    assert cli("resume", run, "--store", tmp_path / "whole").status == 0
    monkeypatch.setenv("FOLKMOOT_HOME", str(tmp_path / "bare"))
    assert "is missing" in cli("resume", run).err
    assert "is missing" in cli("fork", run, "--at", 9).err
    assert not (tmp_path / "bare/runs-files").exists()
    assert "without its files" in cli("resume", run, "--accept-changes", "--max-turns", 1).out
    assert cli("resume", run).status == 0
