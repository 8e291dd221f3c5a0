import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from folkmoot.core.errors import StoreError
from folkmoot.core.events import Message, Start
from folkmoot.store import SqliteStore, layout, open_store


def log(run, **fields):
    start = Start(run=run, seq=1, topic="话题", agents=("A",), **fields)
    return [start, Message(run=run, seq=2, speaker="A", content="你好 \x00 🙂")]


def edit(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(statement)


@pytest.fixture
def path(tmp_path):
    SqliteStore(tmp_path / "运行.db").append(log("abc1"))
    return tmp_path / "运行.db"


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda path: edit(path, "PRAGMA user_version = 99"), "newer Folkmoot"),
        (lambda path: edit(path, "PRAGMA application_id = 0"), "another program's"),
        (lambda path: path.write_bytes(b"not a database" * 99), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "damaged"),
        (lambda path: edit(path, "UPDATE events SET body = '{' WHERE seq = 2"), "damaged"),
        (lambda path: edit(path, "DELETE FROM events WHERE seq = 1"), "event 1 of run abc1"),
        (lambda path: SqliteStore(path).append(log("abc", format=2)), "newer Folkmoot"),
    ],
)
def test_a_newer_or_damaged_store_is_named_and_left_untouched(path, spoil, complaint):
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(StoreError, match=complaint):
        [SqliteStore(path).events(run) for run in ("abc1", "abc")]
    assert path.read_bytes() == before


def test_unknown_types_and_fields_are_passed_over_and_kept(path):
    edit(path, """UPDATE events SET body = json_set(body, '$.later', 1)""")
    edit(path, """INSERT INTO events VALUES ('abc1', 3, 'novel', '{"type":"novel","seq":3}')""")
    store = open_store(path)
    assert [event.type for event in store.events("abc1")] == ["start", "message", "novel"]
    assert '"later":1' in store.lines("abc1")[0]


def test_an_older_store_is_migrated_whole_or_not_at_all(path, monkeypatch):
    released = layout.MIGRATIONS
    monkeypatch.setattr(layout, "MIGRATIONS", [*released, ("CREATE TABLE more (x)", "NONSENSE")])
    with pytest.raises(StoreError):
        SqliteStore(path)
    monkeypatch.setattr(layout, "MIGRATIONS", [*released, ("CREATE TABLE more (x)",)])
    assert SqliteStore(path).events("abc1") == log("abc1")
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (len(released) + 1,)


def test_a_killed_writers_lock_file_is_removed(path):
    code = "import sys; from folkmoot.store import open_store as o; s = o(sys.argv[1]);"
    code += "s.claim('abc1', 2); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code, path], **pipes) as other:
        other.stdout.readline()
        store = open_store(path)
        assert store.summaries()[0].status == "running"
        for attempt in (lambda: store.claim("abc1", 2), lambda: store.delete("abc1")):
            with pytest.raises(StoreError, match="already running"):
                attempt()
        other.kill()
    store.claim("abc1", 2)
    assert len(list(path.parent.glob("*-writer-*"))) == 1


def test_processes_that_end_leave_no_lock_file(tmp_path):
    code = """
import sys
from folkmoot import Agent, Conversation
class Echo(Agent):
    def reply(self, messages):
        return str(len(messages))
Conversation([Echo("A")], "T", store=sys.argv[1]).run(max_turns=50)
"""
    command = [sys.executable, "-c", code, tmp_path / "runs.db"]
    assert [process.wait() for process in [subprocess.Popen(command) for _ in range(4)]] == [0] * 4
    assert [run.messages for run in open_store(tmp_path / "runs.db").summaries()] == [50] * 4
    assert not list(tmp_path.glob("*-writer-*"))
