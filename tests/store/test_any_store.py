"""What every store does. Each test runs on SQLite and on PostgreSQL."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from web_site import until

from folkmoot import Agent, Conversation, InputError
from folkmoot.conversation.stored_runs import delete_run, list_runs
from folkmoot.core.errors import RunBusyError, StoreError
from folkmoot.core.events import End, Message, Note, Setup, Start
from folkmoot.core.recollections import Recollection
from folkmoot.core.usage import Usage
from folkmoot.store import find_store, open_store
from folkmoot.testing import ScriptedModel
from folkmoot.web.errors import described

ODD = "你好 \x00 \x01\x02 \x01\x03 \\u0000 \\\x00 '\"?1 $1 %s 🙂"
NAMES = ("a", "a/1", "a/1/b", "a1", "a%", "a_", "A", "a.", "a0", "%", "名")


def log(run, *said, **fields):
    start = Start(run=run, seq=1, **{"topic": "话题", "agents": ("A",)} | fields)
    return [start, *(message(run, seq, text) for seq, text in enumerate(said or [ODD], 2))]


def message(run, seq, text="More."):
    return Message(run=run, seq=seq, speaker="A", content=text)


def ids(summaries):
    return [each.start.run for each in summaries]


def test_a_store_is_opened_once_and_looking_creates_none(where):
    assert (find_store(where), list_runs(store=where), find_store(where)) == (None, [], None)
    store = open_store(where)
    assert open_store(where) is open_store(store) is find_store(where) is store
    assert (store.another().path, store.another().name) == (store.path, store.name)


def test_a_log_reads_back_whole_and_in_parts(store):
    events = log("r", *(f"{ODD} {n}" for n in range(3000)))
    events.append(Note(run="r", seq=3002, text="The end."))
    store.append(events)
    assert (store.events("r"), store.length("r")) == (events, 3002)
    assert json.loads(store.lines("r")[1])["content"] == f"{ODD} 0"
    assert store.events_after("r", 3000) == events[3000:]
    assert store.events_at("r", range(3002, 1, -1)) == events[1:]
    assert store.events_at("r", [9, 1, 9]) == [events[0], events[8]]
    assert [store.latest("r", kind) for kind in ("start", "message", "end")] == [
        events[0],
        events[-2],
        None,
    ]
    with pytest.raises(StoreError, match="no event 4000"):
        store.events_at("r", [2, 4000])
    for absent in ("R", "r\x00", ""):
        assert (store.events(absent), store.length(absent), store.is_live(absent)) == ([], 0, False)


def test_a_run_of_a_newer_format_is_refused(store):
    store.append(log("r", format=2))
    for read in (lambda: store.events("r"), lambda: store.events_at("r", [2])):
        with pytest.raises(StoreError, match="newer Folkmoot"):
            read()


def test_events_are_stored_all_or_none(store):
    store.append(log("old"))
    with pytest.raises(StoreError):
        store.append([*log("new"), message("old", 2, "Another.")])
    assert (ids(store.summaries()), store.events("old")) == (["old"], log("old"))


def test_a_run_is_found_by_id_prefix_or_last(store):
    one, two = "abd000000001", "abe000000002"
    store.append(log("abf000000003", named=True) + log(two) + log(one))
    assert [store.find(name) for name in (two, "abe", "last")] == [two, two, one]
    for name, complaint in (("ab", "several"), ("abf", "no run"), ("%", "no run"), ("", "no run")):
        with pytest.raises(InputError, match=complaint):
            store.find(name)
    store.append([message(two, 3)])
    assert store.find("last") == two
    store.delete(two)
    assert store.find("last") == one


def test_runs_are_listed_searched_and_paged(store):
    end = End(run="tea", seq=3, status="finished", reason="", result=None, usage=Usage(calls=1))
    store.append([*log("tea", "Green LEAVES", topic="Tea"), end])
    store.append([Setup(run="tea", seq=4, scenario={}, folder="coffee")])
    store.append(log("odd", ODD, "100% coffee"))
    store.append(log("fork", "Hm.", parent="tea", topic="\x00"))
    listed = [(r.run, r.status, r.messages, r.parent, r.usage) for r in list_runs(store=store)]
    assert listed == [
        ("fork", "interrupted", 1, "tea", None),
        ("odd", "interrupted", 2, None, None),
        ("tea", "finished", 1, None, Usage(calls=1)),
    ]
    assert [each.run for each in list_runs(store=store, limit=1, offset=1)] == ["odd"]
    searches = {"leaves": ["tea"], "TEA": ["tea"], "coffee": ["odd"], "你好": ["odd"], "_": []}
    for text, found in searches.items():
        assert [each.run for each in list_runs(store=store, search=text)] == found
    assert (store.forks("tea"), store.forks("odd"), len(store.setups())) == (["fork"], [], 1)


@pytest.mark.parametrize("wrong", [{"limit": -1}, {"offset": "1"}, {"search": None}], ids=str)
def test_a_wrong_argument_to_list_runs_is_named(wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        list_runs(**wrong)


def test_a_run_has_one_writer_who_has_seen_all_of_it(store):
    other = store.another()
    store.claim("r", 0)
    store.append(log("r"))
    for second in (store, other):
        assert second.is_live("r")
        with pytest.raises(RunBusyError, match="already running"):
            second.claim("r", 2)
        with pytest.raises(RunBusyError, match="already running"):
            delete_run("r", store=second)
    store.release("r")
    for run, length in (("r", 0), ("r", 1), ("r", 3), ("deleted", 2)):
        with pytest.raises(RunBusyError, match="was changed"):
            other.claim(run, length)
    other.claim("r", 2)
    other.claim("empty", 0)
    assert [(s.start.run, s.status) for s in store.summaries()] == [("r", "running")]


def test_of_many_who_claim_at_once_one_wins(store):
    def wins(each, run):
        try:
            each.claim(run, 0)
        except RunBusyError:
            return False
        return True

    stores = [store.another() for _ in range(6)]
    with ThreadPoolExecutor(6) as pool:
        assert [sum(pool.map(wins, stores, [f"r{n}"] * 6)) for n in range(20)] == [1] * 20


def test_a_claim_ends_with_its_process(store, where):
    store.append(log("r"))
    code = "import sys; from folkmoot.store import open_store as o; s = o(sys.argv[1]);"
    code += "s.claim('r', 2); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code, where], **pipes) as other:
        other.stdout.readline()
        assert store.is_live("r")
        other.kill()
    until(lambda: not store.is_live("r"))
    store.claim("r", 2)
    store.append([message("r", 3)])
    assert store.length("r") == 3


def test_many_processes_share_a_new_store(where):
    code = """
import sys
from folkmoot import Agent, Conversation
class Echo(Agent):
    def reply(self, messages):
        return str(len(messages))
Conversation([Echo("A")], "T", store=sys.argv[1]).run(max_turns=50)
"""
    command = [sys.executable, "-c", code, where]
    assert [process.wait() for process in [subprocess.Popen(command) for _ in range(4)]] == [0] * 4
    assert [run.messages for run in list_runs(store=where)] == [50] * 4


def test_replies_and_memories_keep_any_text(store):
    store.keep(ODD, "first")
    store.keep(ODD, ODD)
    assert (store.recall(ODD), store.recall("other")) == (ODD, None)
    plain = [
        Recollection(f"r/{9 - n}", f"{ODD}{n}", 1798692367.1234567 + n, n == 1) for n in (0, 1)
    ]
    store.remember(ODD, plain)
    store.remember(
        ODD, [replace(plain[0], text="Again."), late := Recollection("r/1", "", 2e9, hearers=ODD)]
    )
    assert store.memories(ODD, 9) == [*plain, late]
    rated = replace(plain[1], importance=7, embedder="e", vector=bytes(range(256)))
    store.annotate(ODD, [rated, plain[0]])
    store.annotate(ODD, [])
    assert store.memories(ODD, 2) == store.memories(ODD, 9, late.time) == [plain[0], rated]
    assert store.memories(ODD, 9, start=rated.id) == [rated, late]
    assert store.memories(ODD, 9, start="gone") == store.memories("other", 9) == []
    assert store.memories_by_id(ODD, ["gone"] * 600 + [late.id]) == [late]
    assert (store.memory_count(ODD), store.memory_count("other")) == (3, 0)


def test_deleting_takes_all_of_one_run_and_nothing_of_a_like_named_one(store):
    def kept():
        return [
            [run for run in NAMES if store.length(run)],
            [run for run in NAMES if store.recall(f"request/{run}/0af3")],
            [run for run in NAMES if store.recall(f"reply of {run}")],
            [memory.text for memory in store.memories("ada", 99)],
        ]

    for run in NAMES:
        store.append(log(run))
        store.keep(f"request/{run}/0af3", "[2, 3]")
        store.keep(f"reply of {run}", json.dumps({"text": ODD, "run": run}))
        store.remember("ada", [Recollection(f"{run}/1#0", run, 0)])
    for done, run in enumerate(NAMES, 1):
        assert delete_run(run, store=store).memories == 1
        assert kept() == [list(NAMES[done:])] * 4


@pytest.mark.parametrize("given", ["last", "abd", "abd00000000", "", "%", "ABD000000001", 1, None])
def test_deleting_from_python_takes_only_a_whole_id(store, where, given):
    store.append(log("abd000000001"))
    with pytest.raises(InputError, match=r"no run|must be"):
        delete_run(given, store=where)
    assert store.length("abd000000001") == 2


def test_a_program_goes_on_forks_and_is_deleted_with_its_files(where):
    def talk(*replies):
        model = ScriptedModel(list(replies))
        return Conversation([Agent("A"), Agent("B")], "T", model=model, store=where, run_id="u/1")

    first = talk("One.", "Two.")
    first.run(2)
    first.workspace.mkdir(parents=True)
    (first.workspace / "notes.txt").write_text("Mine.")
    again = talk("Three.")
    assert [m.content for m in again.run(3).messages] == ["One.", "Two.", "Three."]
    fork = again.fork(len(again.events))
    deleted = delete_run("u/1", store=where)
    assert (deleted.folders, deleted.forks) == ((first.workspace,), (fork.run_id,))
    assert not first.workspace.exists()
    assert (fork.workspace / "notes.txt").read_text() == "Mine."
    assert [(each.run, each.messages) for each in list_runs(store=where)] == [(fork.run_id, 3)]


def test_a_busy_run_is_a_conflict_over_http(store):
    store.claim("r", 0)
    with pytest.raises(RunBusyError) as raised:
        store.claim("r", 0)
    assert described(raised.value)[0] == 409
