import re
import shlex
from pathlib import Path

import pytest
from fake_service import Say

from folkmoot.testing import call

TOOLS = """
import asyncio, os
from folkmoot import Passage
from folkmoot.core.model import Image
from folkmoot.core.tool import Output

async def find(word: str) -> list[Passage]:
    await asyncio.sleep(0.02 * (word == "slow"))
    return [Passage(f"The {word} bus.", f"{word}.txt", "p. 3")]

def send(text: str) -> str:
    return f"sent \\x1b[2J {text}"

def draw() -> Output:
    return Output("A map.", images=[Image("image/png", "QUJD", "map.png")])

def crash() -> str:
    os._exit(9)
"""


@pytest.fixture
def using(service, scenario, tmp_path):
    """A scenario in which Ada makes these calls and then speaks, and Bo answers."""

    def write(tool, *calls, **keys):
        (tmp_path / "kit.py").write_text(TOOLS)

        def reply(body):
            fresh = body.get("tools") and body["messages"][-1]["role"] == "user"
            return Say(calls=calls) if fresh and len(body["messages"]) == 2 else "Done."

        service.script = reply
        return scenario({"name": "Ada", "tools": [tool]}, "Bo", protocol={"rounds": 1}, **keys)

    return write


def last_command(outcome):
    return shlex.split(outcome.out.splitlines()[-1].partition(": ")[2])[1:]


def test_calls_are_shown_in_their_order_live_and_afterwards_but_not_to_others(cli, using):
    live = cli("run", using("kit.py:find", call("find", word="slow"), call("find", word="快")))
    assert (
        '> Ada calls find {"word": "slow"}\n    [Ada/S1] slow.txt, p. 3\n'
        '> Ada calls find {"word": "快"}\n    [Ada/S2] 快.txt, p. 3\n\nAda\n'
    ) in live.out
    assert re.findall(r"Ada/S\d] (\w+)", cli("show", "last").out) == ["slow", "快"]
    assert "find" not in cli("show", "last", "--as", "Bo").out


def test_a_streamed_label_is_shown_with_its_owner_and_the_speech_once(cli, using, service):
    file = using("kit.py:find")
    service.script = [
        Say(calls=[call("find", word="red")]),
        "It runs [S1], unlike Bo's [S1].",
        "Ok.",
    ]
    out = cli("run", file).out
    assert ("It runs [Ada/S1], unlike Bo's [Bo/S1]." in out, out.count("It runs")) == (True, 1)


def test_a_prompt_is_shown_with_its_tools_calls_results_and_images(cli, using):
    seq = cli("run", using("kit.py:draw", call("draw")), "--json").of("message")[0]["seq"]
    text = cli("show", "last", "--prompt", seq).out
    for part in ('tools\n{"name":"draw"', "reply calls draw", "assistant calls draw", "tool (ans"):
        assert f"--- {part}" in text
    assert ("--- image: map.png (image/png)" in text, "QUJD" in text) == (True, False)
    last = cli("show", "last", "--prompt", seq, "--json").events[-1]
    asked, answered = last["prompt"][-2:]
    assert (last["toolset"][0]["name"], asked["calls"][0]["id"]) == ("draw", answered["answers"])


def test_an_approval_waits_and_the_printed_command_gives_it(cli, using):
    waiting = cli("run", using({"use": "kit.py:send", "approval": True}, call("send", text="hi")))
    assert (waiting.status, waiting.out.count("asks to run send")) == (3, 1)
    assert last_command(waiting)[-2:] == ["--say", "yes"]
    done = cli(*last_command(waiting))
    assert (done.status, r"sent \x1b[2J hi" in done.out) == (0, True)


def test_an_approval_is_asked_in_the_terminal(cli, using, monkeypatch):
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("builtins.input", lambda _: "not today")
    done = cli("run", using({"use": "kit.py:send", "approval": True}, call("send", text="hi")))
    assert (done.status, 'user (your decision; "yes" allows it)' in done.out) == (0, True)
    assert re.search("Error: .*not today", done.out)


def test_a_call_in_doubt_is_put_to_the_user(cli, spawn, using):
    assert spawn("run", using("kit.py:crash", call("crash"))).outcome().status == 9
    waiting = cli("resume", "last")
    assert (waiting.status, last_command(waiting)[-1]) == (3, "retry")
    assert "    It went out.\n" in cli("resume", "last", "--say", "It went out.").out


@pytest.mark.parametrize("keys", [{}, {"workspace": "mine"}])
def test_a_runs_files_are_named_and_go_with_it_unless_the_user_chose_their_folder(cli, using, keys):
    done = cli("run", using("files", call("write_file", path="a.txt", content="x"), **keys))
    folder = Path(re.search("The run's files are in (.*)", done.out)[1])
    assert (folder / "a.txt").read_text() == "x"
    assert cli("runs", "--delete", "last").status == 0
    assert folder.exists() == bool(keys)


def test_check_warns_once_of_a_tool_that_cannot_work(cli, scenario, monkeypatch):
    for name in ("TAVILY_API_KEY", "SEARXNG_URL"):
        monkeypatch.delenv(name, raising=False)
    checked = cli("check", scenario({"name": "S{n}", "count": 3, "tools": ["web_search"]}))
    assert (checked.status, checked.err.count("No search service")) == (0, 1)
