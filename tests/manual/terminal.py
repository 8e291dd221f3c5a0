"""Carries out the lines of a shell example, with `folkmoot` in this process."""

import io
import os
import re
import shlex
import shutil
import subprocess
import threading
import tomllib
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from unittest.mock import patch

import pytest
import typer

from folkmoot.cli import main
from folkmoot.cli.app import application
from folkmoot.web import server as web_server
from manual.pages import ROOT

TOKEN = "TOKEN"
_USUAL_ADDRESS = re.compile(r"(?:127\.0\.0\.1|localhost):7860")
_ASSIGNMENT = re.compile(r"\w+=")
_SHELL_PROGRAMS = ("curl", "jq", "cat", "head", "tail", "grep", "mkdir", "env")
_FOREIGN = ("git", "cd", "ray", "ollama")
"""Other people's programs, which need the network. They count as neither run nor checked."""
_BENCH_BUDGET = ["--budget", "tokens=30000"]
"""A study in the manual may be thousands of calls."""


def commands(code):
    """Each command of a block, though it goes on over several lines."""
    pending = ""
    for line in code.replace("\\\n", " ").splitlines():
        pending += line + "\n"
        with suppress(ValueError):
            if shlex.split(pending, comments=True):
                yield pending.strip()
            pending = ""
    assert not pending, f"a quotation mark is not closed: {pending}"


class Terminal:
    def __init__(self, place, monkeypatch, folder):
        self.printed = ""
        """Standard output and error so far."""
        self._place, self._monkeypatch, self._bin = place, monkeypatch, folder / "bin"
        self._server = self._thread = self._port = None
        self._bin.mkdir()
        for name in _SHELL_PROGRAMS:
            if found := shutil.which(name):
                (self._bin / name).symlink_to(found)
        for name in ("TOKEN", "FOLKMOOT_TOKEN"):
            monkeypatch.setenv(name, TOKEN)
        monkeypatch.setattr("sys.stdin", io.StringIO())

    def enter(self, command):
        """The exit status, or None for a command that is neither run nor checked."""
        lexer = shlex.shlex(os.path.expandvars(command), posix=True, punctuation_chars="|>&;")
        lexer.whitespace_split = True
        words, variables = list(lexer), {}
        while words and _ASSIGNMENT.match(words[0]) and "$(" not in command:
            variables.update([words.pop(0).split("=", 1)])
        program = Path(words[0]).name if words else "export"
        if program in ("python", "python3") and words[1] == "-m":
            program, words = words[2], words[2:]
        if program in (*_SHELL_PROGRAMS, "export", "echo") or _ASSIGNMENT.match(words[0]):
            return self._shell(command)
        assert not {"&&", ";", "&"} & set(words), "write one command on a line"
        if program == "folkmoot":
            with patch.dict(os.environ, variables):
                return self._piped(words[1:])
        if program in _FOREIGN:
            return None
        assert program in _CHECKS, f"tests/manual/terminal.py cannot run or check `{program}`"
        _CHECKS[program](words[1:])
        return 0

    def folkmoot(self, *words, piped=False):
        """The exit status and standard output."""
        out, err = _stream(), _stream()
        with redirect_stdout(out), redirect_stderr(err):
            status = main(words)
        self.printed += ("" if piped else _read(out)) + _read(err)
        return status, _read(out)

    def localised(self, code):
        """The code with the address of a real server in place of the usual one."""
        if _USUAL_ADDRESS.search(code) and not self._server:
            self._serve([])
        return _USUAL_ADDRESS.sub(f"127.0.0.1:{self._port}", code)

    def close(self):
        if self._server:
            self._server.should_exit = True
            self._thread.join()
            self._place.ports.remove(self._port)
            self._server = None

    def _piped(self, words):
        end = next((at for at, word in enumerate(words) if word in ("|", ">")), len(words))
        words, onward = words[:end], words[end:]
        if words[0] == "serve":
            return self._serve(words[1:])
        assert "simulation-gui" not in words, "only `serve` is stopped again: show that instead"
        if "ray" in words:
            return _parse(words)
        if words[0] == "bench" and not {"--budget", "--help"} & set(words):
            words += _BENCH_BUDGET
        status, out = self.folkmoot(*words, piped=bool(onward))
        if onward:
            rest = (word if word in ("|", ">") else shlex.quote(word) for word in onward)
            return self._shell(f"cat {' '.join(rest)}", out) or status
        return status

    def _serve(self, flags):
        """Runs `folkmoot serve` until `close`, on loopback and a free port whatever the flags."""
        _parse(["serve", *flags])
        self.close()
        terminal, settled = self, threading.Event()

        class Watched(web_server.WebServer):
            async def startup(self, sockets=None):
                await super().startup(sockets)
                terminal._server, terminal._port = self, sockets[0].getsockname()[1]
                settled.set()

        def serve():
            main(["serve", *flags, "--host", "127.0.0.1", "--port", "0"])
            settled.set()

        self._thread, out = threading.Thread(target=serve, daemon=True), _stream()
        with (
            patch.object(web_server, "WebServer", Watched),
            redirect_stdout(out),
            redirect_stderr(out),
        ):
            self._thread.start()
            settled.wait()
        self.printed += _read(out)
        assert self._server, "the server did not start"
        self._place.ports.add(self._port)
        return 0

    def _shell(self, command, piped=""):
        """In bash, with a few programs. Whatever address curl is given, it reaches the server."""
        for name in ("bash", *set(command.split()) & set(_SHELL_PROGRAMS)):
            if not shutil.which(name):
                pytest.skip(f"an example needs {name}")
        if "curl" in command and not self._server:
            self._serve([])
        curl = f"-q --fail-with-body -sS --noproxy '*' --connect-to ::127.0.0.1:{self._port}"
        kept = self._bin / "variables"
        script = (
            f'set -aeu -o pipefail\ncurl() {{ command curl {curl} "$@"; }}\n'
            f"{self.localised(command)}\nenv -0 > {shlex.quote(str(kept))}"
        )
        done = subprocess.run(
            [shutil.which("bash"), "-c", script],
            env=os.environ | {"PATH": str(self._bin)},
            input=piped,
            capture_output=True,
            encoding="utf-8",
        )
        self.printed += done.stdout + done.stderr
        if not done.returncode:
            variables = kept.read_text(encoding="utf-8").split("\0")[:-1]
            for name, value in (each.split("=", 1) for each in variables):
                if re.search(rf"\b{re.escape(name)}=", command):
                    self._monkeypatch.setenv(name, value)
        return done.returncode


def _stream():
    return io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)


def _read(stream):
    return stream.buffer.getvalue().decode()


def _parse(words):
    typer.main.get_command(application()).commands[words[0]].make_context(words[0], words[1:])
    return 0


def _make(words):
    makefile = (ROOT / "Makefile").read_text(encoding="utf-8")
    for word in words:
        name, is_variable, value = word.partition("=")
        assert (f"$({name})" if is_variable else f"\n{name}:") in makefile, f"no {name} in Makefile"
        if name == "ARGS" and "demo" in words:
            _parse(["run", "debate", *shlex.split(value)])
        elif name == "ARGS":
            _paths(shlex.split(value))


def _pip(words):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert words[0] == "install"
    for word in words[1:]:
        name, extras, source = re.fullmatch(r"([^[@]+?)(?:\[(.*)\])? *(@ *git\+.*)?", word).groups()
        if name == "folkmoot":
            assert source, "Folkmoot is not on PyPI: install it from a path or with git"
        if name in ("folkmoot", ".") and extras:
            assert set(extras.split(",")) <= set(project["optional-dependencies"]), extras
    _paths(word for word in words if "@" not in word)


def _paths(words):
    for word in words:
        path = word.partition("::")[0]
        if "/" in path or path.endswith((".py", ".txt")):
            assert (ROOT / path).exists() or Path(path).exists(), f"there is no {path}"


def _script(words):
    assert words[0].endswith(".py"), "show Python in a python block"
    _paths(words[:1])


def _venv(words):
    assert f"VENV := {words[0]}\n" in (ROOT / "Makefile").read_text(encoding="utf-8")


_CHECKS = {"make": _make, "pip": _pip, "pytest": _paths, "python": _script, "venv": _venv}
"""What would install packages, or run tests or benchmarks, is held against the repository."""
