"""Which `.env` is trusted, and what a command says of where its calls go."""

import os
from pathlib import Path

import pytest

from folkmoot.models.environment import load_dotenv


@pytest.fixture
def dotenv(tmp_path, monkeypatch):
    """A file two folders up, which has not been read yet."""
    (file := tmp_path / ".env").write_text("FROM_DOTENV=yes\n")
    file.chmod(0o644)
    (tmp_path / "a/b").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "a/b")
    load_dotenv.cache_clear()
    yield file
    load_dotenv.cache_clear()
    os.environ.pop("FROM_DOTENV", None)


def test_a_dotenv_that_anyone_can_write_is_ignored(spawn, dotenv, service, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL")
    dotenv.write_text(f"OPENAI_BASE_URL={service.url}\n")
    checked = spawn("check", "debate", "--set", "model=openai:fake").outcome()
    assert checked.err.splitlines() == [
        f"Using the settings in {dotenv}.",
        f"Calls to openai:fake go to {service.url}",
    ]
    dotenv.chmod(0o666)
    checked = spawn("check", "debate", "--set", "model=openai:fake").outcome()
    assert checked.err.startswith(f"{dotenv} is ignored: any user can write")
    assert len(checked.err.splitlines()) == 1


def test_another_users_dotenv_is_ignored(dotenv, monkeypatch, caplog):
    if os.geteuid() == 0:
        os.chown(dotenv, 12345, -1)
    else:
        monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    assert (load_dotenv(), os.environ.get("FROM_DOTENV")) == (None, None)
    assert "belongs to another user" in caplog.text


def test_a_trusted_dotenv_above_an_ignored_one_is_read(dotenv):
    Path(".env").write_text("FROM_DOTENV=no\n")
    Path(".env").chmod(0o646)
    assert (load_dotenv(), os.environ["FROM_DOTENV"]) == (dotenv, "yes")


def test_each_command_that_calls_a_model_says_where(cli, dotenv, scenario, service):
    file = dotenv.parent / scenario()
    for words in (
        ["run", file, "--max-turns", 1, "--json"],
        ["resume", "last", "--json"],
        ["fork", "last", "--at", 2, "--json"],
        ["ask", "Why?", "--model", "openai:fake", "--model", "openai:fake", "--json"],
        ["bench", file, "--out", "res"],
    ):
        done = cli(*words)
        assert f"in {dotenv}.\nCalls to openai:fake go to {service.url}\n" in done.err
        assert service.url not in done.out


def test_every_address_is_named_and_no_credential(cli, scenario, monkeypatch):
    secret = "A1b2C3d4E5f6G7h8I9j0K1"
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://me:hunter2@127.0.0.1:1/{secret}/v1?key=sesame")
    monkeypatch.setenv("TENANT", "short")
    spare = {"name": "vllm:spare", "base_url": "http://127.0.0.1:2/${TENANT}/v1"}
    seat = {"name": "Ada", "model": {"name": "ollama:usual", "fallback": [spare, "xai:own"]}}
    embeddings = {"name": "vllm:vectors", "base_url": "http://127.0.0.1:3/v1"}
    said = cli("check", scenario(seat, "Bo", embeddings=embeddings)).err.splitlines()
    assert [line for line in said if line.startswith("Calls")] == [
        "Calls to vllm:spare go to http://127.0.0.1:2/[hidden]/v1",
        "Calls to openai:fake go to http://127.0.0.1:1/[hidden]/v1",
        "Calls to vllm:vectors go to http://127.0.0.1:3/v1",
    ]
