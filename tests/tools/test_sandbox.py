import asyncio
import os
import sys
from pathlib import Path

import pytest

from folkmoot.core.tool import ToolError
from folkmoot.tools import problems
from folkmoot.tools.sandbox import Outcome, bubblewrap, choose_sandbox, run_python


@pytest.fixture
def with_bubblewrap():
    if obstacle := bubblewrap.obstacle():
        pytest.skip(obstacle)


@pytest.fixture(params=["monty", "bubblewrap"])
def sandbox(request):
    if request.param == "bubblewrap":
        request.getfixturevalue("with_bubblewrap")
    return request.param


@pytest.mark.parametrize(
    ("code", "output", "value"),
    [
        ("import math\nprint('你好')\nx = 'é'; (math.isqrt(50),\n x)", "你好\n", "(7, 'é')"),
        ("import sys\nprint(1)\nprint(2, file=sys.stderr)", "1\n2\n", None),
        ("if __name__ == '__main__':\r\n    print(3)\r\n", "3\n", None),
        ("", "", None),
    ],
)
async def test_output_and_the_last_value(sandbox, code, output, value):
    assert await run_python(code, sandbox=sandbox) == Outcome("ok", output, value)


@pytest.mark.parametrize(
    ("code", "status", "words"),
    [
        ("x = 0\n1 / x", "error", 'main.py", line 2'),
        ("assert 1 == 2", "error", "AssertionError"),
        ("def f(:", "error", "SyntaxError"),
        ("def f(): f()\nf()", "error", "RecursionError"),
        ("raise TimeoutError('mine')", "error", "mine"),
        ("raise NotImplementedError", "error", "NotImplementedError"),
        ("'a'.nonsense()", "error", "AttributeError"),
        ("import json\njson.loads('{')", "error", "JSONDecodeError"),
        ("2**20000", "error", "4300 digits"),
        ("import pytest", "unsupported", "pytest"),
        ("x = []\nwhile True: x.append('a' * 10**6 + str(len(x)))", "memory", ""),
        ("x = []\nwhile True: x.append([len(x)])", "memory", ""),
        ("x = 'a' * 10**11", "memory", ""),
    ],
)
async def test_failures_are_told_apart(sandbox, code, status, words):
    outcome = await run_python(code, sandbox=sandbox, megabytes=64, seconds=60)
    assert outcome.status == status
    assert words in outcome.error
    assert sys.base_prefix not in outcome.error and "_last_value_" not in outcome.error


@pytest.mark.parametrize(
    "code", ["while True: pass", "import time\nwhile True: time.sleep(0.1)"], ids=["busy", "idle"]
)
async def test_an_endless_loop_is_stopped(sandbox, code):
    assert (await run_python(code, sandbox=sandbox, seconds=0.4)).status == "timeout"


async def test_output_is_cut_and_a_flood_is_stopped(sandbox):
    long = await run_python("print('x' * 500)\n'y' * 500", sandbox=sandbox, characters=100)
    assert long == Outcome("ok", "x" * 100, "'" + "y" * 99, cut=True)
    code = "while True:\n    try: print('x' * 999)\n    except BaseException: pass"
    flood = await run_python(code, sandbox=sandbox, characters=100, seconds=1000)
    assert flood == Outcome("output", "x" * 100, cut=True)


async def test_host_files_are_out_of_reach(sandbox, tmp_path):
    private = tmp_path / "private.txt"
    private.write_text("hunter22")
    reading = await run_python(f"open({str(private)!r}).read()", sandbox=sandbox)
    writing = await run_python(f"open({str(private)!r}, 'w').write('x')", sandbox=sandbox)
    assert "ok" not in (reading.status, writing.status)
    assert "hunter22" not in str(reading)
    assert private.read_text() == "hunter22"


async def test_the_network_is_out_of_reach(sandbox, site):
    code = f"import socket\nsocket.create_connection(('127.0.0.1', {site.port}), 5)"
    outcome = await run_python(code, sandbox=sandbox)
    assert ("ConnectionRefused" if sandbox == "bubblewrap" else "No module") in outcome.error


async def test_the_environment_is_out_of_reach(sandbox, monkeypatch):
    monkeypatch.setenv("MY_KEY", "hunter22")
    outcome = await run_python("import os\ndict(os.environ)", sandbox=sandbox)
    assert outcome.value == "{}" or outcome.status == "unsupported"


def descendants(process="self"):
    """Those that are still running. Elsewhere than on Linux, none is found."""
    found = set()
    for listing in Path("/proc", process, "task").glob("*/children"):
        try:
            children = listing.read_text().split()
        except OSError:
            continue
        for child in children:
            found |= {child, *descendants(child)}
    return set(filter(is_running, found))


def is_running(process):
    try:
        return Path("/proc", process, "stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("delay", [0, 0.3], ids=["starting", "running"])
async def test_cancelling_ends_the_process(sandbox, delay):
    before = descendants()
    task = asyncio.create_task(run_python("while True: pass", sandbox=sandbox, seconds=1000))
    async with asyncio.timeout(30):
        while not (started := descendants() - before):
            await asyncio.sleep(0)
        await asyncio.sleep(delay)
        started |= descendants() - before
        task.cancel()
        await asyncio.wait([task])
        while any(map(is_running, started)):
            await asyncio.sleep(0.02)
    assert task.cancelled()


@pytest.mark.parametrize(
    "code", ["import string", "def f():\n    yield 1", "import sys\nsys.exit()", "input()"]
)
async def test_what_monty_lacks_is_not_the_codes_fault(code):
    assert (await run_python(code, sandbox="monty")).status == "unsupported"


@pytest.mark.usefixtures("with_bubblewrap")
class TestBubblewrap:
    async def test_the_standard_library_threads_and_a_scratch_folder(self):
        code = (
            "import asyncio, decimal, hashlib, pathlib, pickle, sqlite3, string, zlib\n"
            "class Kept: pass\n"
            "pathlib.Path('kept').write_bytes(pickle.dumps(Kept()))\n"
            "asyncio.run(asyncio.to_thread(pathlib.Path('kept').exists))"
        )
        assert await run_python(code) == Outcome("ok", value="True")
        assert (await run_python("import os\nos.listdir()")).value == "[]"

    @pytest.mark.parametrize(
        ("code", "words"),
        [
            ("import os\nos.fork()", "PermissionError"),
            ("import subprocess, sys\nsubprocess.run([sys.executable, '-V'])", "PermissionError"),
            ("open('big', 'wb').write(bytes(40 << 20))", "OSError"),
            ("open('/big', 'w')", "Read-only"),
            ("open('/dev/shm/big', 'w')", "Read-only"),
            ("import sys\nsys.exit(3)", "SystemExit: 3"),
            ("import os\nos._exit(0)", "abruptly"),
        ],
    )
    async def test_what_is_an_error(self, code, words):
        outcome = await run_python(code)
        assert outcome.status == "error"
        assert words in outcome.error

    async def test_an_early_exit_gives_no_value(self):
        assert await run_python("exit()\n'reached'") == Outcome("ok")


async def test_without_bubblewrap_monty_stands_in(bench, monkeypatch):
    monkeypatch.setattr(bubblewrap, "obstacle", lambda: "bubblewrap is not installed.")
    assert choose_sandbox() == "monty"
    assert "subset" in (await bench.tool("python")).description
    assert "not installed" in problems({"use": "python", "sandbox": "bubblewrap"})[0]


async def test_as_a_tool(bench, sandbox):
    entry = {"use": "python", "sandbox": sandbox}
    assert (await bench.call(entry, code="print('a')\n6 * 7")).text == "a\n42"
    assert "nothing" in (await bench.call(entry, code="x = 1")).text
    with pytest.raises(ToolError, match=r"(?s)ZeroDivisionError.*printed:\nfirst"):
        await bench.call(entry, code="print('first')\n1 / 0")
    with pytest.raises(ToolError, match="more than 64 MB"):
        await bench.call({**entry, "memory": 64}, code="x = 'a' * 10**8")
    with pytest.raises(ToolError, match=r"stopped after 0\.2 seconds"):
        await bench.call({**entry, "timeout": 0.2}, code="while True: pass")


@pytest.mark.parametrize("code", ["```python\nx = 6\nx * 7\n```\n", "\n    x = 6\n    x * 7"])
async def test_code_may_come_in_a_fence_or_indented(bench, code):
    assert (await bench.call("python", code=code)).text == "42"


async def test_bubblewrap_has_the_time_zones_of_the_host(with_bubblewrap):
    code = "import zoneinfo\n'Europe/Paris' in zoneinfo.available_timezones()"
    outcome = await run_python(code, sandbox="bubblewrap", seconds=60)
    assert outcome.value == str(Path("/usr/share/zoneinfo/Europe/Paris").exists())


async def test_bubblewrap_gets_none_of_the_hosts_open_files(with_bubblewrap, tmp_path):
    code = """import os, stat
def is_file(number):
    try:
        return stat.S_ISREG(os.fstat(number).st_mode)
    except OSError:
        return False
any(map(is_file, range(1024)))"""
    with (tmp_path / "secret").open("w") as file:
        os.set_inheritable(file.fileno(), True)
        assert (await run_python(code, sandbox="bubblewrap", seconds=60)).value == "False"
