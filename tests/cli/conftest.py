import hashlib
import json
import os
import subprocess
import sys
from dataclasses import dataclass

import pytest
from fake_service import FakeService

from folkmoot.cli import main


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def events(self):
        return [json.loads(line) for line in self.out.splitlines()]

    def of(self, kind):
        return [event for event in self.events if event["type"] == kind]

    @property
    def said(self):
        return [(event["speaker"], event["content"]) for event in self.of("message")]


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith("OTEL_") or name in ("FORCE_COLOR", "NO_COLOR", "TTY_COMPATIBLE"):
            monkeypatch.delenv(name)


@pytest.fixture
def echo():
    """A reply that depends on the whole prompt, so that equal transcripts mean equal prompts."""
    return lambda body: hashlib.sha256(json.dumps(body["messages"]).encode()).hexdigest()[:16]


@pytest.fixture
def service(monkeypatch, echo):
    with FakeService(echo) as running:
        monkeypatch.setenv("OPENAI_BASE_URL", running.url)
        monkeypatch.setenv("OPENAI_API_KEY", "sk-not-a-real-key")
        yield running


@pytest.fixture
def scenario(tmp_path):
    """Writes a scenario: by default two rounds between Ada and Bo."""

    def write(*seats, name="talk.json", **keys):
        agents = [{"name": s} if isinstance(s, str) else s for s in seats or ("Ada", "Bo")]
        usual = {"topic": "Buses", "model": "openai:fake", "protocol": {"rounds": 2}}
        (tmp_path / name).write_text(json.dumps({**usual, "agents": agents, **keys}))
        return name

    return write


@pytest.fixture
def own_protocol(tmp_path, scenario):
    """Writes a scenario whose protocol has these lines as its body."""

    def write(*lines, seats=("Ada", "Bo", "Cy")):
        body = "".join(f"    {line}\n" for line in lines)
        (tmp_path / "mine.py").write_text(f"async def conduct(floor):\n{body}")
        return scenario(*seats, protocol={"type": "mine.py:conduct"})

    return write


@pytest.fixture
def cli(capsys):
    def invoke(*words):
        status = main([str(word) for word in words])
        return Outcome(status, *capsys.readouterr())

    return invoke


@pytest.fixture
def spawn():
    """Starts the command as a real process. Its `outcome()` waits for it."""
    started = []

    def start(*words, env=(), **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen(
            [sys.executable, "-m", "folkmoot", *map(str, words)],
            env=os.environ | dict(env),
            **pipes | options,
        )

        def outcome(encoding="utf-8"):
            out, err = ((data or b"").decode(encoding) for data in process.communicate())
            assert "Traceback" not in err
            return Outcome(process.returncode, out, err)

        process.outcome = outcome
        started.append(process)
        return process

    yield start
    for process in started:
        with process:
            process.kill()
