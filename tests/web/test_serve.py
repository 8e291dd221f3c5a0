import json
import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import httpx2
from web_site import PAIR, TOKEN, Held, until

from folkmoot.cli import main, serve
from folkmoot.store import default_path, open_store
from folkmoot.web.server import listen


@contextmanager
def served(folder, **variables):
    command = [sys.executable, "-m", "folkmoot", "serve", "--port", "0", "--model", "openai:fake"]
    environment = {k: v for k, v in os.environ.items() if k != "FOLKMOOT_TOKEN"} | variables
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=folder, env=environment, **pipes) as process:
        try:
            yield process, re.search(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.kill()


def client(address, **options):
    return httpx2.Client(base_url=address, trust_env=False, verify=False, timeout=30, **options)


def test_ctrl_c_records_the_runs_and_ends_open_streams(tmp_path, service):
    service.script = Held()
    with served(tmp_path) as (process, link):
        address, token = link.split("/?token=")
        assert address.startswith("http://127.0.0.1:") and len(token) >= 32
        with client(address) as browser:
            browser.get(link)
            run = browser.post("/api/runs", json={"text": json.dumps(PAIR)}).json()["run"]
            until(lambda: service.in_flight)
            with browser.stream("GET", f"/api/runs/{run}/stream") as stream:
                process.send_signal(signal.SIGINT)
                assert b'"status":"interrupted"' in stream.read()
        printed = "".join(process.communicate(timeout=30))
    assert process.returncode == 130
    assert token not in printed and "Traceback" not in printed
    assert open_store(default_path()).events(run)[-1].status == "interrupted"
    assert service.requests[0]["model"] == "fake"


def test_a_chosen_token_is_not_printed_and_a_killed_run_goes_on(tmp_path, site, service):
    service.script = held = Held()
    with served(tmp_path, FOLKMOOT_TOKEN="chosen-one") as (process, address):
        with client(address, headers={"Authorization": "Bearer chosen-one"}) as owner:
            run = owner.post("/api/runs", json={"text": json.dumps(PAIR)}).json()["run"]
        until(lambda: service.in_flight)
        assert site.get(f"/api/runs/{run}").json()["status"] == "running"
        process.kill()
        assert "chosen-one" not in address + "".join(process.communicate())
    assert site.get(f"/api/runs/{run}").json()["status"] == "interrupted"
    held.release.set()
    site.post(f"/api/runs/{run}/resume")
    assert site.rest(f"/api/runs/{run}")["status"] == "finished"


def test_small_replies_are_sent_without_delay():
    with listen("127.0.0.1", 0) as listener, socket.create_connection(listener.getsockname()):
        accepted, _ = listener.accept()
        with accepted:
            assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_what_stops_it_from_starting_is_said_plainly(capsys, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert main(["serve", "--port", port]) == 2
        assert f"port {port} is in use" in capsys.readouterr().err
        assert main(["serve", "--port", port, "--model", "opnai:x"]) == 2
        assert 'Did you mean "openai"' in capsys.readouterr().err
        monkeypatch.setattr(serve, "find_spec", lambda name: None)
        assert main(["serve", "--port", port]) == 2
        assert "folkmoot[web]" in capsys.readouterr().err


def test_the_game_drives_its_characters(site, service):
    numbers = count(1)
    service.script = lambda body: f"Remark {next(numbers)}."
    printed = subprocess.check_output(
        [sys.executable, Path(__file__).parents[2] / "examples" / "game_client.py", site.url],
        env=os.environ | {"FOLKMOOT_TOKEN": TOKEN, "no_proxy": "*"},
        text=True,
    )
    lines = [line.split(": ") for line in printed.splitlines()]
    assert [speaker for speaker, _ in lines] == ["Hero", "Marta", "Finn"] * 2
    assert lines[-1][1] == "Remark 4."
    prompts = list(map(str, service.requests))
    assert ["Fifty crowns" in prompt for prompt in prompts] == [False, False, False, True]
    assert ["stormy" in prompt for prompt in prompts] == [False, False, True, True]
