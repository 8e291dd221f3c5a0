import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from bench_cases import knowing
from fake_service import FakeService

from folkmoot.cli import main


@dataclass
class Outcome:
    status: int
    out: str
    err: str
    folder: Path

    @property
    def summary(self):
        return json.loads((self.folder / "summary.json").read_text(encoding="utf-8"))

    @property
    def arms(self):
        return self.summary["arms"]

    @property
    def results(self):
        text = (self.folder / "results.jsonl").read_text(encoding="utf-8")
        return [json.loads(line) for line in text.splitlines()]

    @property
    def report(self):
        return (self.folder / "report.html").read_text(encoding="utf-8")


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("FORCE_COLOR", "TTY_COMPATIBLE"):
        if name in os.environ:
            monkeypatch.delenv(name)


@pytest.fixture
def service(monkeypatch):
    with FakeService(knowing) as running:
        monkeypatch.setenv("OPENAI_BASE_URL", running.url)
        monkeypatch.setenv("OPENAI_API_KEY", "sk-not-a-real-key")
        yield running


@pytest.fixture
def bench(capsys, tmp_path):
    def invoke(*words, out="out"):
        status = main(["bench", *map(str, words), "--out", out])
        return Outcome(status, *capsys.readouterr(), tmp_path / out)

    return invoke
