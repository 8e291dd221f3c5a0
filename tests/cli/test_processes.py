"""What only a real process shows: signals, terminals, pipes, encodings and a full disk."""

import asyncio
import json
import os
import random
import re
import signal
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from fake_service import Say
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals, limits or ptys")
GREETING = "你好 ⟶ 🙂"


@pytest.fixture
def stall(service, echo):
    """Makes the service hang on the given seats. The semaphore counts the hung requests."""

    def begin(*seats):
        hung = threading.Semaphore(0)

        async def script(body):
            if any(f"You are {seat}." in body["messages"][0]["content"] for seat in seats):
                hung.release()
                await asyncio.Event().wait()
            return echo(body)

        service.script = script
        return hung

    return begin


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_an_interrupt_ends_the_log_and_resumes(cli, spawn, scenario, service, stall, echo, name):
    whole, hung = cli("run", scenario(), "--json").said, stall("Bo")
    process = spawn("run", scenario(), "--json")
    assert hung.acquire(timeout=60)
    process.send_signal(getattr(signal, name))
    stopped = process.outcome()
    assert (stopped.status, stopped.events[-1]["status"]) == (130, "interrupted")
    assert stopped.out == cli("show", "last", "--json").out
    assert f"folkmoot resume {stopped.events[0]['run']}" in stopped.err
    service.script = echo
    assert stopped.said + cli("resume", "last", "--json").said == whole


def test_a_kill_in_mid_round_costs_only_the_calls_in_flight(
    cli, spawn, scenario, service, stall, echo
):
    file = scenario(*"ABCDEF", protocol={"rounds": 2, "order": "concurrent"})
    whole, hung = cli("run", file, "--json").said, stall("B", "E")
    process, calls = spawn("run", file, "--json"), 0
    while calls < 4:
        calls += json.loads(process.stdout.readline())["type"] == "call"
    assert hung.acquire(timeout=60) and hung.acquire(timeout=60)

    rival = cli("resume", "last")
    assert (rival.status, "already running" in rival.err) == (1, True)
    assert cli("runs", "--delete", "last").status == 1
    assert cli("runs", "--json").events[0]["status"] == "running"

    process.kill()
    process.wait()
    service.script, paid = echo, len(service.requests)
    assert "was killed" in cli("show", "last").out
    assert cli("resume", "last").status == 0
    assert len(service.requests) - paid == 12 - 4
    assert cli("show", "last", "--json").said == whole


@posix
def test_a_full_disk_fails_and_resumes(cli, spawn, scenario, service, echo, monkeypatch, tmp_path):
    import resource

    service.script = lambda body: f"{echo(body)} " * 200
    file = scenario(protocol={"rounds": 8})
    whole = cli("run", file, "--json").said
    monkeypatch.setenv("FOLKMOOT_HOME", str(tmp_path / "small"))

    def shrink():
        resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))

    failed = spawn("run", file, "--json", preexec_fn=shrink).outcome()
    assert (failed.status, "free space" in failed.err) == (1, True)
    assert 0 < len(failed.said) < len(whole)
    assert cli("show", "last", "--json").out.startswith(failed.out)
    assert cli("resume", "last").status == 0
    assert cli("show", "last", "--json").said == whole


def test_one_seed_gives_one_transcript_in_any_process(spawn, scenario, service, echo):
    async def jittery(body):
        await asyncio.sleep(random.random() / 50)
        return echo(body)

    service.script = jittery
    protocol = {"rounds": 2, "order": "random", "visibility": {"type": "groups", "size": 2}}
    file = scenario(*"ABCDEF", protocol=protocol)
    processes = [spawn("run", file, "--json", "--seed", 5, env={"PYTHONHASHSEED": n}) for n in "12"]
    first, second = (process.outcome() for process in processes)
    assert (first.said, len(first.said)) == (second.said, 12)


@pytest.mark.parametrize(
    ("encoding", "spelt"),
    [("gbk", r"你好 \u27f6 \U0001f642"), ("cp1252", r"\u4f60\u597d \u27f6 \U0001f642")],
)
def test_any_console_encoding_will_do(spawn, scenario, service, encoding, spelt):
    service.script, env = GREETING, {"PYTHONIOENCODING": encoding}
    file = scenario("正方", "反方", topic=GREETING, name="辩论.json", protocol={"rounds": 1})
    ran = spawn("run", file, env=env).outcome(encoding)
    assert (ran.status, ran.out.count(spelt)) == (0, 3)
    lines = spawn("show", "last", "--json", env=env)
    page = spawn("export", "last", "--format", "md", env=env)
    assert lines.outcome("ascii").said[0] == ("正方", GREETING)
    assert GREETING in page.outcome("utf-8").out


def test_a_closed_pipe_is_quiet_and_stops_the_run(cli, spawn, scenario, service):
    for words, status in ((["run", scenario(), "--json"], 130), (["show", "last"], 0)):
        reader, writer = os.pipe()
        os.close(reader)
        process = spawn(*words, stdout=writer)
        os.close(writer)
        outcome = process.outcome()
        assert outcome.status == status
        assert outcome.err in ("", f"Calls to openai:fake go to {service.url}\n")
    assert cli("resume", "last", "--json").events[-1]["status"] == "finished"


def test_a_protocol_that_exits_fails_the_run(spawn, own_protocol):
    failed = spawn("run", own_protocol("raise SystemExit(5)")).outcome()
    assert (failed.status, "mine.py:2" in failed.err) == (1, True)


def test_a_dotenv_file_is_read_first(spawn, scenario, service, monkeypatch):
    names = "OPENAI_BASE_URL", "OPENAI_API_KEY"
    lines = [f"{name}={os.environ[name]}" for name in names]
    Path(".env").write_text("\n".join([*lines, "FOLKMOOT_HOME=elsewhere"]), encoding="utf-16")
    for name in (*names, "FOLKMOOT_HOME"):
        monkeypatch.delenv(name)
    assert spawn("run", scenario()).outcome().status == 0
    assert Path("elsewhere/runs.db").is_file()


class Terminal:
    def __init__(self, spawn, *words):
        self._ours, theirs = os.openpty()
        streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
        self.process = spawn(*words, env={"TERM": "dumb"}, **streams)
        os.close(theirs)

    def read(self, until=None):
        seen = b""
        # Linux raises once the other side has closed.
        with suppress(OSError):
            while not (until and seen.endswith(until)) and (more := os.read(self._ours, 4096)):
                seen += more
        if until is None:
            os.close(self._ours)
        return seen.decode()

    def type(self, text):
        os.write(self._ours, text.encode())


@posix
def test_a_person_is_asked_at_the_terminal(cli, spawn, own_protocol, service):
    service.script = ["Welcome.", "WHISPERED", "Farewell."]
    file = own_protocol(
        "await floor.ask('Ada')",
        "await floor.ask('Ada', audience=['Bo'])",
        "await floor.ask('You', 'Your view?')",
        "await floor.choose('You', ['bus', 'tram'])",
        "await floor.ask('Bo')",
        seats=["Ada", "Bo", {"name": "You", "human": True}],
    )
    terminal = Terminal(spawn, "run", file)
    seen = terminal.read(b"> ")
    assert "Welcome." in seen
    assert "Your view?" in seen
    terminal.type("Cheaper fares.\n")
    seen += terminal.read(b"> ")
    assert "Answer with one of: bus, tram" in seen
    assert seen.count("Cheaper fares.") == 1
    assert "tokens in" not in seen
    # readline shows its prompt just before it starts to listen, and misses a signal in between.
    terminal.type("t")
    terminal.read(b"t")
    time.sleep(0.5)
    terminal.process.send_signal(signal.SIGINT)
    seen += terminal.read()
    assert (terminal.process.wait(), '--say "TEXT"' in seen) == (130, True)

    terminal = Terminal(spawn, "resume", "last")
    recap = terminal.read(b"> ")
    assert "Cheaper fares." in recap
    terminal.type("tram\n")
    assert "Farewell." in terminal.read()
    assert terminal.process.wait() == 0
    assert "WHISPERED" not in seen + recap
    assert cli("show", "last", "--json").of("answer")[0]["data"] == {"choice": "tram"}


@posix
def test_a_chat_is_held_at_the_terminal_and_taken_up_again(cli, spawn, scenario, service):
    service.script = [Say(calls=[("hand_off", {"to": "Bo"})]), "Refunded.", "Goodbye."]
    file = scenario({"name": "Ada", "handoffs": "Bo"}, "Bo", protocol="chat")
    turns = [
        (("run", file), "Refund me.", "Refunded."),
        (("resume", "last"), "Thanks.", "Goodbye."),
    ]
    for words, text, answer in turns:
        terminal = Terminal(spawn, *words)
        seen = ""
        # A tool's line starts as the prompt does.
        while "Ctrl-D" not in seen:
            seen += terminal.read(b"> ")
        terminal.type(f"{text}\n")
        while answer not in seen:
            seen += terminal.read(b"> ")
        terminal.type("\x04")
        seen += terminal.read()
        assert (terminal.process.wait(), seen.count(text)) == (0, 1)
    assert re.search(r"(?s)Refund me.*Ada hands off to Bo.*Refunded.*Thanks.*Goodbye", seen)
    assert len(cli("show", "last", "--json").of("message")) == 4


def test_spans_go_to_the_collector_that_the_user_names(cli, scenario, service, monkeypatch):
    received = []

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.send_header("Content-Length", "0")
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Collector) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        first = cli("run", scenario(), "--max-turns", 1, "--json")
        cli("resume", "last")
        server.shutdown()
    batches = [ExportTraceServiceRequest.FromString(body).resource_spans[0] for body in received]
    names = [[span.name for span in batch.scope_spans[0].spans] for batch in batches]
    assert [sent.count("chat fake") for sent in names] == [1, 3]
    assert not any(text.encode() in b"".join(received) for text in ("Buses", first.said[0][1]))
