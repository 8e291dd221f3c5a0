"""Small scenarios and data sets for the bench's tests, and a model that can do their sums."""

import json
import re
from pathlib import Path

import pytest
from fake_service import Say, text_of

DATASETS = Path(__file__).resolve().parents[2] / "shared" / "datasets"


def dataset(name):
    if not (file := DATASETS / f"{name}.jsonl").is_file():
        pytest.skip("needs ../shared/datasets, which is not part of this repository")
    return file


def scenario(*seats, **keys):
    """By default one round among three seats, so three calls a row."""
    agents = [{"name": s} if isinstance(s, str) else s for s in seats or ("Ada", "Bo", "Cy")]
    usual = {"topic": "Sums", "model": "openai:fake", "protocol": {"rounds": 1}, "agents": agents}
    Path("talk.json").write_text(json.dumps(usual | keys))
    return "talk.json"


def rows(*records):
    Path("rows.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    return "--data", "rows.jsonl"


def sums(count):
    return rows(*({"question": f"Double {n}.", "answer": 2 * n} for n in range(1, count + 1)))


def prompt_of(body):
    return "\n".join(map(text_of, body["messages"]))


def asked(body):
    return int(re.search(r"Double (\d+)", prompt_of(body))[1])


def boxed(value, **options):
    return Say(rf"It is \boxed{{{value}}}.", usage=(80, 20), **options)


def knowing(body):
    return boxed(2 * asked(body))
