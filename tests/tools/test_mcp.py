import asyncio
import os
import subprocess
import sys
from pathlib import Path

import pytest

from folkmoot.core.model import Image
from folkmoot.core.tool import ToolError
from folkmoot.tools import problems
from folkmoot.tools.mcp import connection, toolkit

COMMAND = [sys.executable, str(Path(__file__).with_name("mcp_server.py"))]
STDIO = {"use": "mcp", "command": COMMAND, "env": {"PASS": "${MY_PASS}"}}


@pytest.fixture(autouse=True)
def variables(monkeypatch):
    monkeypatch.setenv("MY_PASS", "hunter22")


@pytest.fixture
def serve_http():
    """Starts a server, on the same port as the last if there was one, and gives its entry."""
    started, port = [], 0

    def start():
        nonlocal port
        if started:
            started[-1].wait()
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        started.append(subprocess.Popen([*COMMAND, str(port)], **pipes))
        port = int(started[-1].stdout.readline())
        url = f"http://127.0.0.1:{port}/mcp"
        return {"use": "mcp", "url": url, "headers": {"X-Pass": "${MY_PASS}"}}

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.mark.parametrize("transport", ["stdio", "http"])
async def test_a_real_server(bench, serve_http, transport, capfd, monkeypatch):
    """One story for each transport, since a server takes a second or two to start."""
    entry = STDIO if transport == "stdio" else serve_http()
    monkeypatch.setenv("OTHER_KEY", "not for the server")

    # Every page is listed, and seats that ask at once share one server.
    tools, again = await asyncio.gather(bench.tools(entry), bench.tools({**entry, "name": "x"}))
    assert len(tools) == 8
    assert [name for name, tool in tools.items() if tool.idempotent] == ["add", "whoami"]
    first = (await tools["whoami"].run({}, bench.context)).text
    assert (await again["x_whoami"].run({}, bench.context)).text == first
    assert first.endswith(" hunter22 None")

    assert (await bench.call(entry, "add", a=1, b=2)).text == "3"
    assert (await bench.call(entry, "structured")).text == '{"城市": 1}'
    picture = await bench.call(entry, "picture")
    assert (picture.images, picture.text) == (
        [Image("image/png", "AAAA")],
        "[Left out: audio/wav.]",
    )
    [weather] = [name for name in tools if name.startswith("weather")]
    assert weather.isascii()
    assert (await bench.call(entry, weather)).text == "weather.今天"
    with pytest.raises(ToolError, match=r"^\$\{MY_PASS\} was turned down$"):
        await bench.call(entry, "fail")

    assert list(await bench.tools({**entry, "only": ["add"]})) == ["add"]
    with pytest.raises(ToolError, match='Did you mean "add"'):
        await bench.tools({**entry, "only": ["ad"]})

    # A call that is given up on leaves the connection as it was.
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(bench.call(entry, "wait"), 0.1)
    assert (await bench.call(entry, "whoami")).text == first

    with pytest.raises(ToolError, match="may or may not have taken effect"):
        await bench.call(entry, "die")
    if transport == "http":
        serve_http()
    assert (await tools["whoami"].run({}, bench.context)).text != first
    assert capfd.readouterr().err == ""


async def test_a_server_that_died_while_idle_is_started_again(bench):
    process = int((await bench.call(STDIO, "whoami")).text.split()[0])
    os.kill(process, 9)
    await asyncio.sleep(0.3)
    assert (await bench.call(STDIO, "structured")).text == '{"城市": 1}'


async def test_a_server_that_cannot_start_is_quoted(bench):
    code = "import os, sys; sys.exit('bad password ' + os.environ['PASS'])"
    with pytest.raises(ToolError, match=r"last words: bad password \$\{MY_PASS\}"):
        await bench.tools({**STDIO, "command": [sys.executable, "-c", code]})


async def test_a_server_that_never_answers(bench, monkeypatch):
    monkeypatch.setattr(connection, "START_SECONDS", 0.2)
    with pytest.raises(ToolError, match=r"no answer in 0\.2 seconds"):
        await bench.tools({**STDIO, "command": [sys.executable, "-c", "open(0).read()"]})


async def test_a_server_that_turns_us_away(bench, site):
    site.answers = [{"status": 401}]
    with pytest.raises(ToolError, match=r'401.*Check "url" and "headers"') as raised:
        await bench.tools({"use": "mcp", "url": site.url + "/mcp?key=${MY_PASS}"})
    assert "hunter22" not in str(raised.value)


async def test_common_slips_in_an_entry_are_named(bench, site):
    assert "each word" in problems({"use": "mcp", "command": ["python server.py"]})[0]
    site.answers = [{"status": 405}]
    with pytest.raises(ToolError, match="SSE transport is not supported"):
        await bench.tools({"use": "mcp", "url": site.url + "/sse"})


def test_without_the_sdk(monkeypatch):
    monkeypatch.setattr(toolkit, "find_spec", lambda name: None)
    assert 'pip install "folkmoot[mcp]"' in problems(STDIO)[0]


@pytest.mark.skipif(sys.platform == "win32", reason="signal 0 is no probe there")
def test_even_a_lingering_server_ends_with_our_process():
    program = f"""
from folkmoot.runtime.loop import block_on
from folkmoot.tools import open_toolkit
entry = {{"use": "mcp", "command": {[*COMMAND, "linger"]}, "only": ["whoami"]}}
[tool] = block_on(open_toolkit(entry)(None), "")
print(block_on(tool.run({{}}, None), "").text)
"""
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (0, "")
    with pytest.raises(ProcessLookupError):
        os.kill(int(ended.stdout.split()[0]), 0)
