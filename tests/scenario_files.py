"""Fixtures for tests that write a scenario, or an AgentVerse config, to a file."""

import sys
from textwrap import dedent

import pytest

from folkmoot import Conversation, InputError


@pytest.fixture(autouse=True)
def no_search_service(monkeypatch):
    monkeypatch.delenv("SEARXNG_URL", raising=False)


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file in the current folder, a fresh one, and returns its name."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def write(text, name="s.yaml"):
        file = tmp_path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text if isinstance(text, bytes) else dedent(text).encode())
        return name

    return write


@pytest.fixture
def refusal(write):
    """The message with which a file is refused."""

    def refusal(text, name="s.yaml", **options):
        with pytest.raises(InputError) as refused:
            Conversation.from_file(write(text, name), **options)
        return str(refused.value)

    return refusal
