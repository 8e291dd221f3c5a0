"""The messages that are quoted about addresses, which a page's own examples may not provoke."""

import json
import socket

import pytest
from web_site import Site

from folkmoot.cli import main
from manual.pages import sample


@pytest.fixture
def taken():
    """A port of ours, on which nothing listens yet."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held


def quoted(start):
    return sample("troubleshooting.md", start)


def test_a_server_that_is_not_running(taken, tmp_path, capsys):
    port = str(taken.getsockname()[1])
    model = {"name": "ollama:qwen3", "base_url": f"http://127.0.0.1:{port}/v1", "retries": 0}
    keys = {"topic": "Buses", "model": model, "agents": [{"name": "Ada"}, {"name": "Bo"}]}
    (tmp_path / "down.json").write_text(json.dumps(keys))
    assert main(["run", str(tmp_path / "down.json")]) == 1
    assert quoted("Failed. Ada's model").replace("11434", port) in capsys.readouterr().err


def test_a_port_in_use(taken, capsys):
    taken.listen()
    port = str(taken.getsockname()[1])
    assert main(["serve", "--port", port]) == 2
    assert capsys.readouterr().err == quoted("Error: port").replace("7860", port)


def test_the_servers_refusals(tmp_path):
    no_token, other_name = quoted("This needs").splitlines()
    with Site(tmp_path) as site:
        assert no_token in site.client().get("/api/runs").text
        assert other_name in site.get("/api/runs", headers={"Host": "proxy.example"}).text
