"""Who can read what a run leaves, a store that is read-only, and what deleting a run removes."""

import ctypes
import json
import os
import shutil
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import platformdirs
import pytest
from fake_service import Say
from stagehand import answer_for

from folkmoot import Conversation
from folkmoot.core.passages import Passage
from folkmoot.core.recollections import Recollection
from folkmoot.store import SqliteStore, default_path, open_store
from folkmoot.tools.documents.cache import CachedFile, Passages, Vectors, digest, forget
from folkmoot.web.settings import Settings

RELEASED = Path(__file__).parents[1] / "store/fixtures/format-1.db"
REMEMBERING = {"name": "Ada", "memory": {"long_term": "ada"}}


@pytest.fixture(autouse=True)
def usual_umask_and_own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda *_, **__: tmp_path / "cache")
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


def kept(*folders):
    return [path for folder in folders for path in (Path(folder), *Path(folder).rglob("*"))]


def holders(word):
    """The files of Folkmoot's that hold the word."""
    files = filter(Path.is_file, kept("home", "cache"))
    return [file.name for file in files if word.encode() in file.read_bytes()]


def saying(service, words):
    service.script = lambda body: answer_for(body) if "response_format" in body else words


def run_id(outcome):
    assert outcome.status == 0, outcome.err
    return outcome.events[0]["run"]


async def upload(text):
    from folkmoot.web.uploads import Uploads

    async def body():
        yield text.encode()

    uploads = Uploads(Settings("token", open_store(default_path()), Path.cwd(), 0))
    await uploads.add(made := uploads.create(), "notes.txt", body())
    return str(uploads.folder(made))


@pytest.fixture
async def uploads():
    return [await upload(text) for text in ("About zanzibar.", "About timbuktu.")]


def test_all_that_is_kept_is_the_owners_alone(cli, scenario, service, uploads):
    writing = Say(calls=[("write_file", {"path": "a.txt", "content": "Mine."})])
    service.script = lambda body: "Done." if body["messages"][-1]["role"] == "tool" else writing
    file = scenario({"name": "Ada", "tools": ["files"]}, documents=uploads[0], embeddings="none")
    store = open_store(default_path())
    run = run_id(cli("run", file, "--json"))
    assert cli("fork", run, "--at", store.length(run) - 1).status == 0
    paths = kept("home", "cache/documents")
    assert {"runs.db-wal", "runs.db-shm", "a.txt", "notes.txt"} <= {path.name for path in paths}
    assert [path for path in paths if mode(path) & 0o077 and path.name != "a.txt"] == []


@pytest.mark.parametrize(("before", "after"), [(0o644, 0o600), (0o660, 0o660), (0o640, 0o640)])
def test_an_older_store_becomes_private_unless_it_was_shared_on_purpose(cli, before, after):
    Path("shared/old-files").mkdir(parents=True)
    Path(shutil.copy(RELEASED, "shared/old.db")).chmod(before)
    assert cli("runs", "--store", "shared/old.db").status == 0
    assert (mode("shared/old.db"), mode("shared")) == (after, 0o755)
    assert mode("shared/old-files") == (0o700 if before != after else 0o755)


def bound_by_modes():
    """Root ignores modes, unless it gives up the capabilities to."""
    drop_capability, dac_override, dac_read_search = 24, 1, 2
    for capability in (dac_override, dac_read_search) if os.geteuid() == 0 else ():
        assert ctypes.CDLL(None).prctl(drop_capability, capability, 0, 0, 0) == 0


@pytest.mark.parametrize("beside", [(), ("-wal",), ("-wal", "-shm")], ids=str)
@pytest.mark.parametrize("locked", ["file", "folder", "both"])
def test_a_read_only_store_is_read_and_left_alone(cli, spawn, scenario, service, locked, beside):
    store = SqliteStore(default_path())
    run = run_id(cli("run", scenario(), "--json"))
    store.claim(run, store.length(run))
    if not beside:
        store.scrub()
    (folder := Path("a copy #1?")).mkdir()
    locks = [path.name.removeprefix("runs.db") for path in Path("home").glob("*-writer-*")]
    for suffix in ("", *beside, *locks):
        copy = Path(shutil.copy(f"{store.path}{suffix}", folder))
        copy.chmod(0o600 if locked == "folder" else 0o400)
    folder.chmod(0o700 if locked == "file" else 0o500)
    before = {path: path.read_bytes() for path in folder.iterdir() if "shm" not in path.name}
    names = sorted(folder.iterdir())
    commands = ["runs"], ["show", run], ["export", run, "--format", "md"], ["runs", "--delete", run]
    started = [spawn(*words, "--store", folder, preexec_fn=bound_by_modes) for words in commands]
    listed, shown, exported, deleted = (process.outcome() for process in started)
    folder.chmod(0o700)
    assert "finished" in listed.out
    assert (shown.status, exported.status, "Ada" in shown.out, "Ada" in exported.out) == (
        0,
        0,
        1,
        1,
    )
    assert (deleted.status, "read-only" in deleted.err) == (1, True)
    assert sorted(folder.iterdir()) == names
    assert all(path.read_bytes() == data for path, data in before.items())


def test_deleting_leaves_no_word_of_the_run_and_all_of_the_others(cli, scenario, service):
    file, store, runs = (
        scenario(REMEMBERING, "Bo", embeddings="none"),
        open_store(default_path()),
        {},
    )
    for word in ("timbuktu", "zanzibar", "samarkand"):
        saying(service, f"I think of {word}. " * 400)
        apart = f"agents.Ada.memory.long_term={'ada' if word != 'samarkand' else 'other'}"
        runs[word] = run_id(cli("run", file, "--topic", word, "--set", apart, "--cache", "--json"))
    before = store.memories("ada", 99)
    others = [memory for memory in before if not memory.id.startswith(runs["zanzibar"])]
    assert holders("zanzibar") and 0 < len(others) < len(before)
    deleted = cli("runs", "--delete", runs["zanzibar"])
    assert f"with {len(before) - len(others)} long-term memories." in deleted.out
    assert (holders("zanzibar"), store.memories("ada", 99)) == ([], others)
    assert store.find("last") == runs["samarkand"]


def test_another_runs_cached_reply_stays_though_its_words_are_the_same(cli, scenario, service):
    service.script = "Fine."
    cli("run", scenario(), "--topic", "One", "--cache")
    cli("run", scenario(), "--topic", "Two", "--cache")
    cli("runs", "--delete", "last")
    for topic, reused in (("One", True), ("Two", False)):
        calls = cli("run", scenario(), "--topic", topic, "--cache", "--json").of("call")
        assert {call["reused"] for call in calls} == {reused}


def test_a_cached_reply_that_names_no_run_goes_by_its_words(cli, scenario, service):
    for word in ("timbuktu", "zanzibar"):
        service.script = f'I think of "{word}", 桑给巴尔.\n'
        cli("run", scenario(), "--topic", word, "--cache")
    with closing(sqlite3.connect(default_path())) as database, database:
        database.execute("UPDATE replies SET body = json_remove(body, '$.run')")
    cli("runs", "--delete", "last")
    assert holders("zanzibar") == []
    again = cli("run", scenario(), "--topic", "timbuktu", "--cache", "--json")
    assert all(call["reused"] for call in again.of("call"))


def test_a_run_whose_name_starts_anothers_takes_only_its_own_memories(cli, scenario, service):
    store, names = open_store(default_path()), ("a", "a/1", "a1", "a%")
    for name in names:
        Conversation.from_file(scenario(), store=store.path, run_id=name).run(1)
        store.remember("ada", [Recollection(f"{name}/1#0", name, 0)])
    assert "with 1 long-term memory." in cli("runs", "--delete", "a").out
    assert [memory.text for memory in store.memories("ada", 9)] == [*names[1:]]


def test_a_released_run_is_deleted_and_the_rest_still_open(cli):
    store = open_store(shutil.copy(RELEASED, "old.db"))
    before = {each.start.run: store.lines(each.start.run) for each in store.summaries()}
    assert cli("runs", "--delete", "debate-finished", "--store", "old.db").status == 0
    del before["debate-finished"]
    after = [(each.start.run, store.lines(each.start.run)) for each in store.summaries()]
    assert (after, b"debate-finished" in Path("old.db").read_bytes()) == ([*before.items()], False)


def test_uploads_passages_and_links_go_with_the_last_run_to_use_them(
    cli, scenario, service, uploads
):
    first = run_id(cli("run", scenario(documents=uploads, embeddings="none"), "--json"))
    second = run_id(cli("run", scenario(documents=uploads[1], embeddings="none"), "--json"))
    (players := Path("home/runs.db-web/players")).mkdir()
    (players / "link").write_text(json.dumps({"run": first, "seat": "Ada"}))
    assert holders("zanzibar")
    assert cli("runs", "--delete", first).status == 0
    assert (holders("zanzibar"), bool(holders("timbuktu")), holders(first)) == ([], True, [])
    assert cli("runs", "--delete", second).status == 0
    assert holders("timbuktu") == []


def test_the_users_own_documents_stay_and_their_passages_go(cli, scenario, service):
    Path("notes").mkdir()
    Path("notes/a.txt").write_text("About zanzibar.")
    cli("run", scenario(documents="notes/*.txt", embeddings="none"))
    assert holders("zanzibar")
    cli("runs", "--delete", "last")
    assert (holders("zanzibar"), Path("notes/a.txt").exists()) == ([], True)


def test_only_the_vectors_of_unwanted_documents_go(tmp_path):
    passages, vectors = Passages(tmp_path, "corpus"), Vectors(tmp_path, "embedder")
    for file, texts in {"gone": ["Own.", "Shared."], "kept": ["Shared."]}.items():
        passages.put(file, CachedFile("", b""), [Passage(text, file, "", 0) for text in texts])
    own, shared = digest(b"Own."), digest(b"Shared.")
    vectors.put({own: b"own vector", shared: b"shared vector"})
    forget(tmp_path, lambda file: file.name == "gone")
    assert b"own vector" not in vectors.path.read_bytes()
    assert vectors.get([own, shared]) == {shared: b"shared vector"}


def test_deleting_names_the_forks_that_keep_a_copy(cli, scenario, service):
    run = run_id(cli("run", scenario(), "--json"))
    fork = run_id(cli("fork", run, "--at", 4, "--json"))
    assert f"still in 1 fork: {fork}" in cli("runs", "--delete", run).out


def test_a_teams_passages_go_with_the_last_run_to_use_them(cli, scenario, service):
    Path("evidence").mkdir()
    Path("evidence/notes.txt").write_text("About zanzibar.")
    team = scenario(REMEMBERING, "Bo", name="team.json", documents="evidence", embeddings="none")
    file = scenario({"name": "Team", "scenario": team}, "Cy")
    runs = [run_id(cli("run", file, "--cache", "--json")) for _ in range(2)]
    for run, left in zip(runs, (True, False), strict=True):
        assert cli("runs", "--delete", run).status == 0
        assert any(not name.startswith("runs.db") for name in holders("zanzibar")) == left
    assert (holders("zanzibar"), open_store(default_path()).memories("ada", 9)) == ([], [])
