"""PostgreSQL when connections, the server or workers die."""

import gc
import json
import os
import signal
import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from postgres_server import FaultyNetwork, sql
from web_site import until

from folkmoot import Agent, Conversation
from folkmoot.conversation.stored_runs import list_runs
from folkmoot.core.errors import RunBusyError, StoreError
from folkmoot.core.events import Message, Start
from folkmoot.store import open_store
from folkmoot.store.postgres import connection

SESSIONS = (
    "FROM pg_stat_activity WHERE application_name = 'folkmoot' AND datname = current_database()"
)


def start(run="r"):
    return Start(run=run, seq=1, topic="T", agents=("A",))


def said(seq, text, run="r"):
    return Message(run=run, seq=seq, speaker="A", content=text)


@pytest.fixture
def network(postgres_url):
    with FaultyNetwork(postgres_url) as faulty:
        yield faulty


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(connection, "OUTAGE_SECONDS", 0.3)


def counting(where, paid, during_third=lambda: None):
    """Each reply stands for a call that costs money."""

    class Counting(Agent):
        def reply(self, messages):
            paid.append(number := len(messages) + 1)
            if paid == [1, 2, 3]:
                during_third()
            return f"reply-{number}"

    return Conversation([Counting("A")], "T", protocol={"rounds": 5}, store=where, run_id="r")


def require_whole(talk, url, paid):
    assert talk.run().status == "finished"
    assert [m.content for m in talk.messages] == [f"reply-{n}" for n in range(1, 6)]
    assert (paid, open_store(url).events("r")) == ([1, 2, 3, 4, 5], talk.events)
    assert not open_store(url).another().is_live("r")


def test_a_commit_whose_acknowledgement_is_lost_is_stored_once(network, postgres_url):
    talk = counting(network.url, paid := [], lambda: network.lose_answer_to(b"reply-3"))
    require_whole(talk, postgres_url, paid)
    assert network.lost_answers == 1


def test_a_claim_or_release_whose_acknowledgement_is_lost_holds(network, postgres_url):
    ours, theirs = open_store(network.url), open_store(postgres_url)
    network.lose_answer_to(b"the-run")
    ours.claim("the-run", 0)
    ours.append([start("the-run")])
    assert theirs.is_live("the-run")
    network.lose_answer_to(b"the-run")
    ours.release("the-run")
    assert (ours.is_live("the-run"), theirs.is_live("the-run")) == (False, False)
    assert network.lost_answers == 2


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_a_run_waits_out_a_restart(postgres_server, postgres_url, mode):
    stopped = threading.Event()

    def restart():
        with postgres_server.stopped(mode):
            stopped.set()

    with ThreadPoolExecutor() as pool:
        talk = counting(postgres_url, paid := [], lambda: pool.submit(restart) and stopped.wait())
        require_whole(talk, postgres_url, paid)


@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.parametrize("reopened", [False, True])
def test_a_reply_outlasts_an_outage_that_fails_its_run(
    network, postgres_url, impatient, committed, reopened
):
    def fail():
        if committed:
            network.lose_answer_to(b"reply-3", stay_down=True)
        else:
            network.down = True
            network.cut()

    talk, theirs = counting(network.url, paid := [], fail), open_store(postgres_url)
    result = talk.run()
    assert (result.status, "Cannot reach the store" in result.reason) == ("failed", True)
    network.down = False
    until(lambda: sql(postgres_url, "SELECT owner FROM folkmoot.runs") == [(None,)])
    assert theirs.latest("r", "message").content == "reply-3"
    require_whole(counting(theirs, paid) if reopened else talk, postgres_url, paid)


def test_an_idle_owner_takes_its_claims_back(postgres_url):
    ours = open_store(postgres_url)
    for run in ("r", "s"):
        ours.claim(run, 0)
    ((before,),) = sql(postgres_url, f"SELECT pid {SESSIONS}")
    theirs = ours.another()
    sql(postgres_url, f"SELECT pg_terminate_backend(pid, 9000) {SESSIONS}")
    until(lambda: theirs.is_live("r") and theirs.is_live("s"))
    assert (before,) not in sql(postgres_url, f"SELECT pid {SESSIONS}")
    ours.append([start("r"), start("s")])


@pytest.mark.parametrize("then", ["holds", "writes", "releases", "deletes"])
def test_a_writer_whose_run_was_taken_adds_nothing_to_it(network, postgres_url, then):
    ours, theirs = open_store(network.url), open_store(postgres_url)
    for run in ("r", "kept"):
        ours.claim(run, 0)
        ours.append([start(run)])
    network.down = True
    network.cut()
    until(lambda: not theirs.is_live("r"))
    theirs.claim("r", 1)
    if then == "writes":
        theirs.append([said(2, "Theirs.")])
    elif then != "holds":
        theirs.release("r")
    if then == "deletes":
        theirs.delete("r")
    before, network.down = theirs.events("r"), False
    for seq in (2, 3):
        with pytest.raises(RunBusyError, match="Run r was changed"):
            ours.append([said(2, "Ours.", "kept"), said(seq, "Ours.")])
    ours.append([said(2, "Still ours.", "kept")])
    ours.release("r")
    assert (theirs.events("r"), theirs.is_live("r")) == (before, then in ("holds", "writes"))


def test_a_connection_that_goes_silent_is_replaced(network, postgres_url, monkeypatch):
    def go_silent():
        monkeypatch.setattr(connection, "ANSWER_SECONDS", 2)
        network.go_silent()

    require_whole(counting(network.url, paid := [], go_silent), postgres_url, paid)


def test_both_ends_probe_a_quiet_connection(postgres_url):
    store = open_store(postgres_url)
    assert store._query("SHOW tcp_keepalives_idle") == [("10",)]
    parameters = store._connection._session._database.info.get_parameters()
    assert (parameters["keepalives_idle"], parameters["tcp_user_timeout"]) == ("5", "15000")


def test_a_server_that_stays_away_is_named(network, impatient):
    store, network.down = open_store(network.url), True
    network.cut()
    with pytest.raises(StoreError, match=r"Cannot reach the store postgresql://moot@127\.0\.0\.1"):
        store.claim("r", 0)
    network.down = False
    store.claim("r", 0)


def test_a_forked_child_has_its_own_session_and_keeps_no_claim_alive(postgres_url):
    code = """
import os, sys
from folkmoot.store import open_store
store = open_store(sys.argv[1])
store.claim("parent", 0)
if not (brief := os.fork()):
    sys.exit()
os.waitpid(brief, 0)
if not os.fork():
    store.claim("child", 0)
    print(store.is_live("parent"), flush=True)
sys.stdin.read()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", code, postgres_url], **pipes) as parent:
        assert parent.stdout.readline() == "True\n"
        parent.kill()
        until(lambda: not open_store(postgres_url).is_live("parent"))
        assert open_store(postgres_url).is_live("child")


WORKER = """
import asyncio, json, sys
from folkmoot import Agent, Conversation
url, names, pause = sys.argv[1], json.loads(sys.argv[2]), sys.argv[3] == "pause"
class Echo(Agent):
    async def reply(self, messages):
        print(json.dumps([self.role, len(messages)]), flush=True)
        if pause and len(messages) == 2:
            await go_on
        return str(len(messages))
async def main():
    global go_on
    go_on = asyncio.ensure_future(asyncio.to_thread(sys.stdin.read))
    talks = [
        Conversation([Echo("A", name)], "T", protocol={"rounds": 4}, store=url, run_id=name)
        for name in names
    ]
    results = await asyncio.gather(*(talk.arun() for talk in talks))
    assert {result.status for result in results} == {"finished"}
asyncio.run(main())
"""


def test_two_workers_carry_200_runs_each_and_one_is_killed(postgres_url):
    def worker(names, pause):
        command = [sys.executable, "-c", WORKER, postgres_url, json.dumps(names), pause]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    doomed, spared = ([f"{name}-{n}" for n in range(200)] for name in ("doomed", "spared"))
    with worker(doomed, "pause") as one, worker(spared, "pause") as two:
        calls = [each.stdout.readline() for each in (one, two) for _ in range(600)]
        assert sql(postgres_url, f"SELECT count(*) {SESSIONS}") == [(2,)]
        assert Counter(each.status for each in list_runs(store=postgres_url)) == {"running": 400}
        os.kill(one.pid, signal.SIGKILL)
        until(lambda: not open_store(postgres_url).is_live(doomed[0]))
        with worker(doomed, "") as three:
            calls += [line for each in (two, three) for line in each.communicate()[0].splitlines()]
    assert (two.returncode, three.returncode) == (0, 0)
    listed = Counter((each.status, each.messages) for each in list_runs(store=postgres_url))
    assert listed == {("finished", 4): 400}
    # Only the calls that were under way in the killed worker are made again.
    once = Counter((name, number) for name in doomed + spared for number in range(4))
    assert Counter(tuple(json.loads(c)) for c in calls) == once + Counter((n, 2) for n in doomed)


def test_searches_leave_no_connection_behind(postgres_url):
    open_store(postgres_url).append([start()])
    gc.disable()
    try:
        assert all(list_runs(store=postgres_url, search="t") for _ in range(5))
        until(lambda: sql(postgres_url, f"SELECT count(*) {SESSIONS}") == [(1,)])
    finally:
        gc.enable()


def test_after_an_outage_an_owner_gets_time_to_return(network, postgres_url, monkeypatch):
    monkeypatch.setattr("folkmoot.store.postgres.store.RETURN_SECONDS", 200)
    ours, theirs = open_store(network.url), open_store(postgres_url)
    ours.claim("r", 0)
    network.down = True
    network.cut()
    until(lambda: not theirs.is_live("r"))
    with ThreadPoolExecutor() as pool:
        taking = pool.submit(theirs.claim, "r", 0)
        until(lambda: sql(postgres_url, f"SELECT 1 {SESSIONS} AND query LIKE %s", "%owner <>%"))
        network.down = False
        assert isinstance(taking.exception(), RunBusyError)
    ours.append([start()])


def test_a_release_that_the_server_forgot_is_made_again(postgres_url):
    ours = open_store(postgres_url)
    ours.claim("r", 0)
    ours.append([start()])
    ((owner,),) = sql(postgres_url, "SELECT owner FROM folkmoot.runs")
    ours.release("r")
    sql(postgres_url, "UPDATE folkmoot.runs SET owner = %s", owner)
    sql(postgres_url, f"SELECT pg_terminate_backend(pid, 9000) {SESSIONS}")
    assert ours.length("r") == 1
    assert not ours.another().is_live("r")
