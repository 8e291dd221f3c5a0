"""Full CPython on Linux, in namespaces of its own."""

import asyncio
import codecs
import json
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import msgspec

from folkmoot.core.tool import ToolError
from folkmoot.tools.sandbox.outcome import Allowance, Outcome, Printout, Status
from folkmoot.tools.sandbox.seccomp import system_call_filter

_SCRATCH_BYTES = 32 << 20
_NOBODY = "65534"
_SYSTEM_LIBRARIES = ("/usr/lib", "/usr/lib64", "/lib", "/lib64")


@cache
def obstacle() -> str:
    """Why it cannot be used here. Being installed is not enough: many containers forbid it."""
    if sys.platform != "linux" or system_call_filter() is None:
        return "bubblewrap needs Linux on x86-64 or ARM64."
    if not shutil.which("bwrap"):
        return "bubblewrap is not installed. Install it, as in: apt install bubblewrap."
    job = _job("import math; math.isqrt(49)", Allowance(30, 512, 100))
    try:
        with _launch() as (command, settings):
            trial = subprocess.run(command, input=job, capture_output=True, timeout=30, **settings)
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"bubblewrap does not start ({type(error).__name__}). Install it again."
    if _report(trial.stderr) == ("ok", "7", ""):
        return ""
    said = trial.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    return f"bubblewrap does not work here ({said:.200}). Check that user namespaces are allowed."


async def run(code: str, allowed: Allowance) -> Outcome:
    printout, process = Printout(allowed.characters), await _start()
    assert process.stdin and process.stdout and process.stderr
    # JSON spends up to 12 bytes on a character, and a report holds two texts.
    report = Printout(24 * allowed.characters + 1000)
    try:
        process.stdin.write(_job(code, allowed))
        process.stdin.close()
        async with asyncio.timeout(allowed.seconds):
            async with asyncio.TaskGroup() as readers:
                readers.create_task(_drain(process.stdout, printout, process))
                readers.create_task(_drain(process.stderr, report, process))
            await process.wait()
    except TimeoutError:
        return printout.outcome("timeout")
    finally:
        await _end(process)
    said = report.outcome("ok").output
    if said.startswith("bwrap:"):
        raise ToolError("The sandbox did not start. Run `folkmoot doctor` to see why.")
    if ending := _report(said.encode()):
        return printout.outcome(*ending)
    return printout.outcome("error", error=f"Python ended abruptly, status {process.returncode}.")


async def _start() -> asyncio.subprocess.Process:
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    try:
        with _launch() as (command, settings):
            settings |= pipes
            starting = asyncio.ensure_future(asyncio.create_subprocess_exec(*command, **settings))
            try:
                return await asyncio.shield(starting)
            except asyncio.CancelledError:
                # Left to itself, asyncio would kill bwrap but not the child that it has just made.
                await _end(await starting)
                raise
    except OSError as error:
        raise ToolError(f"The sandbox did not start: {error.strerror}.") from error


async def _end(process: asyncio.subprocess.Process) -> None:
    _kill(process)
    # The pipes must be read to their end before asyncio counts the process as gone.
    await process.communicate()


async def _drain(
    stream: asyncio.StreamReader, printout: Printout, process: asyncio.subprocess.Process
) -> None:
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    while data := await stream.read(1 << 16):
        printout.add(decoder.decode(data))
        if printout.flooded:
            _kill(process)


def _kill(process: asyncio.subprocess.Process) -> None:
    # The group holds the namespace's first process, whose end is the end of all inside.
    if sys.platform == "linux" and process.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def _job(code: str, allowed: Allowance) -> bytes:
    return json.dumps({"code": code, **asdict(allowed)}).encode()


def _report(data: bytes) -> tuple[Status, str | None, str] | None:
    try:
        return msgspec.json.decode(data, type=tuple[Status, str | None, str])
    except msgspec.DecodeError:
        return None


@contextmanager
def _launch() -> Iterator[tuple[list[str], dict[str, Any]]]:
    """The command, and the settings to start it with."""
    program, *arguments = _command()
    reading, writing = os.pipe()
    try:
        with os.fdopen(writing, "wb") as pipe:
            pipe.write(system_call_filter() or b"")
        # A new session has no terminal for the code to type into.
        settings = {"env": {}, "pass_fds": [reading], "start_new_session": True}
        yield [program, "--seccomp", str(reading), *arguments], settings
    finally:
        os.close(reading)


@cache
def _command() -> list[str]:
    program = shutil.which("bwrap") or "bwrap"
    # Through any virtual environment, to the interpreter that it was made from.
    python = Path(getattr(sys, "_base_executable", sys.executable)).resolve()
    libraries = Path(sys.base_prefix, "lib").resolve()
    # Before 0.7 a scratch folder cannot be given a size, and then there is none to write in.
    sized = b"--size" in subprocess.run([program, "--help"], capture_output=True, timeout=30).stdout
    inmate = files("folkmoot.tools.sandbox").joinpath("inmate.py").read_text("utf-8")
    return [
        program,
        *("--unshare-all", "--unshare-user", "--die-with-parent", "--cap-drop", "ALL"),
        *("--uid", _NOBODY, "--gid", _NOBODY, "--hostname", "sandbox"),
        *(("--size", str(_SCRATCH_BYTES), "--tmpfs", "/tmp") if sized else ("--dir", "/tmp")),
        *_mounts(python, libraries),
        *("--dev", "/dev", "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/tmp"),
        # Without /proc, the loader cannot find libraries relative to the interpreter.
        *("--setenv", "LD_LIBRARY_PATH", str(libraries)),
        # Each further arena would take 64 MB of the address space that is the memory limit.
        *("--setenv", "MALLOC_ARENA_MAX", "1", "--setenv", "PYTHONHASHSEED", "0"),
        *(str(python), "-S", "-B", "-u", "-X", "utf8", "-c", inmate),
    ]


def _mounts(python: Path, libraries: Path) -> Iterator[str]:
    standard = Path(sysconfig.get_path("stdlib")).resolve()
    for path in dict.fromkeys((*map(Path, _SYSTEM_LIBRARIES), libraries, standard, python)):
        if path.is_symlink():
            yield from ("--symlink", str(path.readlink()), str(path))
        elif path.exists():
            yield from ("--ro-bind", str(path), str(path))
    zones = (sysconfig.get_config_var("TZPATH") or "").split(os.pathsep)
    for name in (
        "/etc/ld.so.cache",
        *(place for place in zones if place.endswith("share/zoneinfo")),
    ):
        yield from ("--ro-bind-try", name, name)
    for packages in (standard / "site-packages", libraries / "python3" / "dist-packages"):
        if packages.is_dir() and not packages.is_symlink():
            yield from ("--tmpfs", str(packages), "--remount-ro", str(packages))
