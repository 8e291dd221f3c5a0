import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from folkmoot import Agent, Conversation
from folkmoot.store import default_path
from folkmoot.testing import ScriptedModel

READERS = [
    ["show", "last"],
    ["export", "last", "--format", "md"],
    ["resume", "last"],
    ["replay", "last"],
    ["fork", "last", "--at", 1],
    ["runs", "--delete", "last"],
]


@pytest.fixture
def secrets(cli, own_protocol, service):
    """A run whose result is a whisper, and that has a secret ballot."""
    service.script = ["Hello.", "WHISPERED", {"choice": "bus"}]
    file = own_protocol(
        "await floor.ask('Cy')",
        "whisper = await floor.ask('Ada', audience=['Bo'])",
        "await floor.vote(['bus', 'tram'], secret=True)",
        "return whisper",
    )
    return cli("run", file, "--json")


def sql(*statements):
    with closing(sqlite3.connect(default_path())) as database, database:
        for statement in statements:
            database.execute(statement)


def test_show_has_tallies_and_usage_but_no_ballots(cli, secrets):
    out = cli("show", "last", "-v").out
    rows = [line.split()[:2] for line in out.splitlines()]
    assert "Ada (whispers to Bo)" in out
    assert "  bus   #################### 3\n" in out
    assert "choice" not in out
    assert all(row in rows for row in (["Ada", "2"], ["Bo", "1"], ["speech", "2"], ["vote", "3"]))


@pytest.mark.parametrize(
    "words",
    [["show"], ["show", "-v"], ["show", "--json"]]
    + [["export", "--format", form] for form in ("md", "html", "jsonl", "csv")],
)
def test_a_seats_view_holds_nothing_that_it_did_not_hear(cli, secrets, words):
    assert "WHISPERED" in cli(*words, "last", "--as", "Bo").out
    out = cli(*words, "last", "--as", "Cy").out
    assert "Hello." in out
    assert "WHISPERED" not in out


def test_a_seats_view_leaks_nothing_through_prompts_or_usage(cli, secrets):
    for event in secrets.events:
        outcome = cli("show", "last", "--as", "Cy", "--prompt", event["seq"])
        assert "WHISPERED" not in outcome.out + outcome.err
    out = cli("show", "last", "--as", "Cy").out
    assert "\n2 calls" in out
    assert "\nAda" not in out
    assert "Cy (off the record)" in out


def test_prompt_is_what_the_service_received(cli, scenario, service):
    ran = cli("run", scenario(), "--json")
    for message, call, sent in zip(
        ran.of("message"), ran.of("call"), service.requests, strict=True
    ):
        (shown,) = cli("show", "last", "--prompt", message["seq"], "--json").events
        assert shown == call | {"prompt": sent["messages"]}
        text = cli("show", "last", "--prompt", call["seq"]).out
        assert "".join(f"--- {m['role']}\n{m['content']}\n" for m in sent["messages"]) in text
        assert message["content"] in text.partition("--- reply")[2]
    assert [cli("show", "last", "--prompt", seq).status for seq in (0, 1, 99)] == [2, 2, 2]


def test_types_and_fields_from_a_later_version_are_kept(cli, secrets):
    run, seq = secrets.events[0]["run"], len(secrets.events) + 1
    novel = json.dumps({"type": "novel", "run": run, "seq": seq, "hue": "red"})
    sql(
        f"INSERT INTO events VALUES ('{run}', {seq}, 'novel', '{novel}')",
        "UPDATE events SET body = json_set(body, '$.extra', 1) WHERE type IN ('message', 'end')",
    )
    for words in (["show", "--json"], ["export", "--format", "jsonl"], ["replay", "--json"]):
        printed = cli(*words, run)
        assert printed.out.splitlines()[-1] == novel
        assert printed.of("message")[0]["extra"] == printed.of("end")[0]["extra"] == 1
    assert cli("show", run).status == 0


def test_export_takes_its_format_from_the_files_name(cli, secrets):
    assert cli("export", "last", "--out", "页.html").out == ""
    assert Path("页.html").read_bytes().decode() == cli("export", "last", "--format", "html").out
    cli("export", "last", "--out", "talk.csv")
    assert Path("talk.csv").read_bytes().startswith(b"\xef\xbb\xbfrun,seq,")
    assert cli("export", "last", "--out", "talk.doc").status == 2


def test_runs_lists_and_deletes(cli, scenario, service):
    cli("run", scenario(), "--topic", "Older")
    cli("run", scenario(), "--topic", "Newer\ntopic", "--max-turns", 1)
    newer, older = cli("runs", "--json").events
    assert (newer["status"], newer["messages"], older["topic"]) == ("limit", 1, "Older")
    assert cli("runs").out.splitlines()[1].endswith("Newer topic")
    assert cli("runs", "--delete", "\udcff").status == 2
    assert cli("runs", "--delete", newer["run"][:8]).status == 0
    assert cli("runs", "--json").events == [older]


def test_a_run_made_from_python_is_read_with_store(cli):
    seats, model = [Agent("Ada")], ScriptedModel(["From Python."])
    Conversation(seats, "Buses", model=model, store="my.db", run_id="mine").run(1)
    assert "From Python." in cli("show", "mine", "--store", "my.db").out
    assert "mine" in cli("runs", "--store", "my.db").out
    refused = cli("resume", "mine", "--store", "my.db")
    assert (refused.status, "run that program again" in refused.err) == (2, True)


@pytest.mark.parametrize("words", READERS)
def test_looking_creates_no_store(cli, words):
    assert cli(*words).status == cli(*words, "--store", "none.db").status == 2
    assert cli("runs").status == 0
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize("harm", ["newer", "damaged"])
def test_a_newer_or_damaged_store_is_left_untouched(cli, spawn, scenario, service, harm):
    # In a process of its own, so that this one holds no open connection to the store.
    spawn("run", scenario(), "--max-turns", 1).outcome()
    sql("PRAGMA user_version = 99" if harm == "newer" else "PRAGMA wal_checkpoint(TRUNCATE)")
    if harm == "damaged":
        default_path().write_bytes(default_path().read_bytes()[:100] + b"\xff" * 9000)
    before = default_path().read_bytes()
    for words in (*READERS, ["runs"], ["run", scenario()]):
        refused = cli(*words)
        assert (refused.status, harm in refused.err, refused.out) == (1, True, "")
    assert default_path().read_bytes() == before
