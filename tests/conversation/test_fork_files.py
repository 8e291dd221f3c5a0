"""A fork has its parent's workspace as it was at the event where they part."""

import json
import os
import shutil
import stat
import threading
from pathlib import Path

import pytest
from stagehand import babble, of_type, prompts_to, talk_of

from folkmoot import Agent, Conversation, InputError
from folkmoot.cli import main
from folkmoot.store import file_history
from folkmoot.testing import call


def files_of(talk):
    found = (path for path in talk.workspace.rglob("*") if path.is_file())
    return {path.relative_to(talk.workspace).as_posix(): path.read_text() for path in found}


def write(path, content):
    return call("write_file", path=path, content=content)


def remove(name: str, workspace: Path) -> str:
    (workspace / name).unlink()
    return "Removed."


def append(line: str, workspace: Path) -> str:
    with (workspace / "diary.txt").open("a") as diary:
        diary.write(line)
    return "Added."


def writer(*script, **options):
    return talk_of(list(script), agents=[Agent("Ann", tools=["files", remove, append])], **options)[
        0
    ]


def history_of(talk):
    return talk.workspace.with_name(f"{talk.run_id}.history")


@pytest.mark.parametrize("stored", [True, False])
def test_a_fork_at_any_event_has_the_files_of_that_moment(tmp_path, stored):
    both = write("a.txt", "two"), write("sub/b.txt", "bee")
    script = write("a.txt", "one"), "1.", both, "2.", call("remove", name="a.txt"), "3."
    talk = writer(*script, store=tmp_path / "runs.db" if stored else None)
    talk.run()
    then, last = {}, talk.fork(len(talk.events))
    for event in talk.events:
        if event.type == "tool":
            given = json.loads(event.arguments)
            then.pop(given.get("name"), None)
            then |= {given["path"]: given["content"]} if "path" in given else {}
        for parent in (talk, last):
            fork = parent.fork(event.seq)
            assert (files_of(fork), of_type(fork, "note")) == (then, [])
    assert then == files_of(talk) == {"sub/b.txt": "bee"}


def test_work_by_a_protocol_and_by_a_python_seat_is_dated_too():
    class Scribe(Agent):
        def reply(self, messages):
            (talk.workspace / "plan.txt").write_text("seat")
            return "Written."

    async def protocol(floor):
        floor.workspace.mkdir(exist_ok=True)
        await floor.record("plan", lambda: (floor.workspace / "plan.txt").write_text("work"))
        await floor.ask("Ann")

    talk = Conversation([Scribe("Ann")], "Plan", protocol=protocol)
    talk.run()
    ats = [1, of_type(talk, "record")[0].seq, talk.messages[0].seq]
    assert [files_of(talk.fork(at)).get("plan.txt") for at in ats] == [None, "work", "seat"]


def test_a_chosen_folder_is_forked_as_it_began_without_its_keys_or_its_store(tmp_path):
    (folder := tmp_path / "work").mkdir()
    (folder / "a.txt").write_text("mine")
    os.utime(folder / "a.txt", (0, 0))
    (folder / ".env").write_text("KEY=sk-secret")
    talk = writer(write("a.txt", "theirs"), "Done.", workspace=folder, store=folder / "runs.db")
    talk.step()
    assert files_of(talk.fork(1)) == {"a.txt": "mine"}
    kept = list((folder / "runs-files").glob("*.history/*"))
    assert kept
    assert not any(b"sk-secret" in file.read_bytes() for file in kept)


def test_a_file_that_the_user_adds_between_steps_is_in_later_forks_alone():
    talk = writer(write("a.txt", "one"), "1.", "2.")
    first = talk.step()
    (talk.workspace / "mine.txt").write_text("By hand.")
    second = talk.step()
    assert ["mine.txt" in files_of(talk.fork(said.seq)) for said in (first, second)] == [
        False,
        True,
    ]


def test_a_growing_file_is_kept_once_and_for_the_owner_alone(tmp_path):
    turns = [each for n in range(30) for each in (call("append", line=f"{n:1000}"), f"Turn {n}.")]
    talk = writer(*turns, store=tmp_path / "runs.db")
    talk.run(30)
    kept = list(history_of(talk).iterdir())
    assert sum(file.stat().st_size for file in kept) < 45_000
    assert {stat.S_IMODE(p.stat().st_mode) for p in (history_of(talk), *kept)} == {0o700, 0o600}
    assert len(files_of(talk.fork(talk.messages[9].seq))["diary.txt"]) == 10_000


def test_deleting_a_run_removes_its_versions_and_leaves_its_forks_whole(tmp_path):
    store = tmp_path / "runs.db"
    talk = writer(write("a.txt", "one"), "1.", write("a.txt", "LATER"), "2.", store=store)
    first, _ = talk.step(), talk.step()
    fork = talk.fork(first.seq)
    assert main(["runs", "--delete", talk.run_id, "--store", str(store)]) == 0
    left = (path for path in (tmp_path / "runs-files").rglob("*") if path.is_file())
    assert not any(b"LATER" in path.read_bytes() for path in left)
    assert files_of(fork.fork(first.seq)) == {"a.txt": "one"}


@pytest.mark.parametrize("why", ["older run", "too large"])
def test_without_versions_later_files_are_left_out_and_named(tmp_path, monkeypatch, why):
    monkeypatch.setattr(file_history, "MOST_BYTES", 1 if why == "too large" else 99)
    options = {"store": tmp_path / "runs.db", "run_id": "old"}
    talk = writer(write("a.txt", "one"), "1.", write("b.txt", "two"), "2.", **options)
    first, _ = talk.step(), talk.step()
    os.utime(talk.workspace / "b.txt", (first.time + 1,) * 2)
    if why == "older run":
        shutil.rmtree(history_of(talk))
    fork = writer(**options).fork(first.seq)
    assert files_of(fork) == {"a.txt": "one"}
    assert "left out of the fork: b.txt" in of_type(fork, "note")[0].text


def test_a_fork_between_tools_that_ran_side_by_side_says_so():
    written = threading.Barrier(2, timeout=10)

    def jot(number: int, workspace: Path) -> str:
        (workspace / f"note{number}").write_text("x")
        return str(written.wait())

    script = [(call("jot", number=1), call("jot", number=2)), "Done."]
    talk, _ = talk_of(script, agents=[Agent("Ann", tools=[jot])])
    talk.step()
    first, second = (talk.fork(result.seq) for result in of_type(talk, "tool"))
    assert "side by side" in of_type(first, "note")[0].text
    assert (len(files_of(second)), of_type(second, "note")) == (2, [])


def test_a_program_whose_workspace_is_gone_does_not_go_on_in_an_empty_one(tmp_path):
    options = {"store": tmp_path / "runs.db", "run_id": "r", "workspace": tmp_path / "work"}
    writer(call("append", line="x"), "1.", **options).step()
    (tmp_path / "work").rename(tmp_path / "moved")
    with pytest.raises(InputError, match=r"workspace, .*work, is missing"):
        writer("2.", **options).run(2)
    assert not (tmp_path / "work").exists()
    assert len(writer("2.", **options | {"workspace": tmp_path / "moved"}).run(2).messages) == 2


def test_a_fork_recalls_nothing_that_its_parent_learnt_later(tmp_path):
    agents = [Agent("Ann", memory={"long_term": "ann"})]
    talk, model = talk_of(babble, agents=agents, store=tmp_path / "runs.db", embeddings="none")
    first = talk.step()
    talk.add_message("The code is LATER.")
    talk.run(2)
    model.requests.clear()
    talk.fork(first.seq).run(2)
    assert (prompts := prompts_to(model, "Ann"))
    assert not any("LATER" in prompt for prompt in prompts)
