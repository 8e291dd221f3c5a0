"""Every command that takes --store, on PostgreSQL. None prints or stores the password."""

import json
import shlex
import shutil
import signal
from pathlib import Path

import httpx2
import pytest
from fake_service import Say
from postgres_server import PASSWORD, sql
from stagehand import answer_for
from web_site import PAIR, until

from folkmoot.conversation.stored_runs import list_runs
from folkmoot.store import default_path

REMEMBERING = {"name": "Ada", "memory": {"long_term": "ada"}}


def holds_password(text):
    return "zebra" in text or "quartz" in text


@pytest.fixture
def stored(cli, postgres_url):
    """Runs a command with --store."""

    def invoke(*words):
        outcome = cli(*words, "--store", postgres_url)
        assert not holds_password(outcome.out + outcome.err)
        return outcome

    yield invoke
    assert not default_path().exists()
    files = (file for file in Path().rglob("*") if file.is_file())
    assert not any(holds_password(f"{file} {file.read_bytes()}") for file in files)


def test_a_run_is_resumed_read_forked_and_deleted(
    stored, cli, scenario, service, postgres_url, monkeypatch
):
    file = scenario(REMEMBERING, "Bo", embeddings="none")
    begun = stored("run", file, "--max-turns", 1, "--cache")
    hint = begun.out.partition("Go on with: ")[2].splitlines()[0]
    with monkeypatch.context() as patch:
        patch.setenv("PGPASSWORD", PASSWORD)
        assert cli(*shlex.split(hint[hint.index("resume") :])).status == 0
    (listed,) = stored("runs", "--json").events
    run = listed["run"]
    assert (listed["status"], listed["messages"]) == ("finished", 4)
    assert len(stored("show", run[:5], "--json").said) == 4
    assert stored("export", "last", "--out", "talk.html").status == 0
    assert stored("replay", run).status == 0
    assert "has finished" in stored("resume", run).err
    fork = stored("fork", run, "--at", 3, "--json").of("end")[-1]["run"]
    assert "holds 2 runs" in " ".join(stored("doctor").out.split())
    assert not holds_password(str(sql(postgres_url, "SELECT * FROM folkmoot.events")))
    kept = "SELECT (SELECT count(*) FROM folkmoot.replies), count(*) FROM folkmoot.memories"
    assert min(sql(postgres_url, kept)[0]) > 0
    assert f"still in 1 fork: {fork}" in stored("runs", "--delete", run).out
    assert stored("runs", "--delete", "last").status == 0
    assert sql(postgres_url, kept) == [(0, 0)]
    assert "There is no run" in stored("show", run).err


def test_another_machine_needs_the_folder_of_a_run_that_keeps_files(
    stored, scenario, service, monkeypatch, tmp_path
):
    writing = Say(calls=[("write_file", {"path": "a.txt", "content": "Mine."})])
    service.script = lambda body: "Done." if body["messages"][-1]["role"] == "tool" else writing
    stored("run", scenario({"name": "Ada", "tools": ["files"]}), "--max-turns", 1)
    assert list(Path("home").glob("postgresql/*/runs-files/*/a.txt"))
    monkeypatch.setenv("FOLKMOOT_HOME", str(other := tmp_path / "other"))
    assert "--accept-changes" in stored("resume", "last").err
    shutil.rmtree(other / "postgresql")
    (other / "postgresql").symlink_to(tmp_path / "home/postgresql")
    assert stored("resume", "last", "--json").of("end")[-1]["status"] == "finished"


def test_cached_replies_are_reused(stored, scenario, service):
    for reused in (False, True):
        calls = stored("run", scenario(), "--cache", "--json").of("call")
        assert {call["reused"] for call in calls} == {reused}


@pytest.mark.parametrize("command", ["ask", "decide"])
def test_a_question_is_kept_there(stored, service, postgres_url, command):
    service.script = answer_for
    assert stored(command, "Tea?", "--model", "openai:a", "--model", "openai:b").status == 0
    assert [each.status for each in list_runs(store=postgres_url)] == ["finished"]


def test_looking_creates_no_tables(stored, postgres_url):
    assert "there is no store at postgresql://moot@" in stored("runs").err
    assert "will be made by the first run" in " ".join(stored("doctor").out.split())
    assert sql(postgres_url, "SELECT nspname FROM pg_namespace WHERE nspname = 'folkmoot'") == []


@pytest.mark.parametrize(
    "words", ["runs {}", "run {}", "runs --stor={}", "{}", "runs --store {}x", "run x -v --seed {}"]
)
def test_a_url_in_an_error_has_no_password(cli, postgres_url, words):
    login, _, place = postgres_url.rpartition("@")
    for url in (postgres_url, f"postgresql://moot@{place}?password={login.rpartition(':')[2]}"):
        outcome = cli(*words.format(url).split())
        assert outcome.status and not holds_password(outcome.out + outcome.err)


def test_an_empty_store_flag_is_not_the_default_store(cli, scenario):
    assert "--store is empty" in cli("run", scenario(), "--store", "").err


def test_out_never_overwrites_the_store_that_a_run_is_to_make(cli, scenario):
    outcome = cli("run", scenario(), "--store", "mine.db", "--out", "mine.db")
    assert "would overwrite the store" in outcome.err


def test_the_server_runs_searches_and_forks(spawn, service, postgres_url):
    flags = "--port", 0, "--model", "openai:fake", "--store", postgres_url
    server = spawn("serve", *flags, env={"FOLKMOOT_TOKEN": "token"})
    address = server.stdout.readline().decode().split()[-1]
    headers = {"Authorization": "Bearer token"}
    with httpx2.Client(base_url=address, headers=headers, trust_env=False, timeout=30) as http:

        def reaches(status, run):
            return until(lambda: http.get(f"/api/runs/{run}").json()["status"] == status)

        run = http.post("/api/runs", json={"text": json.dumps(PAIR)}).json()["run"]
        reaches("finished", run)
        fork = http.post(f"/api/runs/{run}/forks", json={"at": 3}).json()["run"]
        reaches("finished", fork)
        assert [each["run"] for each in http.get("/api/runs?q=tea").json()] == [fork, run]
        assert http.get("/api/runs?q=%00").json() == []
        assert http.get("/api/runs/%00").status_code == 404
        sql(postgres_url, "DROP TABLE folkmoot.events")
        failure = http.get("/api/runs")
    assert "Cannot use the store" in failure.text and not holds_password(failure.text)
    server.send_signal(signal.SIGINT)
    outcome = server.outcome()
    assert not holds_password(outcome.out + outcome.err)
