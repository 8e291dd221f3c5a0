"""llama.cpp's server, in a process of its own on a loopback port.

Inside this process it would write to our standard streams, could not be interrupted while it
loads, and would take a run down with it whenever a bad file made it abort.
"""

import atexit
import json
import os
import re
import secrets
import subprocess
import sys
import tempfile
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from urllib.parse import urlsplit

from folkmoot.core.model import ModelFault
from folkmoot.models.embedded import worker
from folkmoot.models.embedded.background import Check, in_daemon
from folkmoot.models.embedded.catalog import Source

REINSTALL = "Run: pip install --force-reinstall xllamacpp"

_SPINS = 1000
"""How long one of llama.cpp's threads spins for the others before it sleeps. By default it spins
for milliseconds, on a core that the thread it waits for may need."""
_LOG_PREFIX = re.compile(r"^[\d.]+ [A-Z] (\w+ +)?\w+: +")


class LlamaServer:
    """One loaded model. It ends with `stop`, or with this process."""

    def __init__(self, source: Source, window: int, check: Check = lambda: None) -> None:
        """Blocks until the model answers. The file must be in place."""
        self.source = source
        self.key = secrets.token_urlsafe(32)
        settings = {
            "file": str(source.path),
            "window": window,
            "embeds": source.embeds,
            "threads": thread_count(),
            "key": self.key,
            "import_path": [str(entry) for entry in sys.path if entry],
        }
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        # The key goes down a pipe, since other users can read a command line. In a group of its
        # own the worker is spared Ctrl-C, after which a notebook or a prompt carries on.
        self._process = subprocess.Popen(
            [sys.executable, "-P", worker.__file__],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env={"GOMP_SPINCOUNT": str(_SPINS), "KMP_BLOCKTIME": "0", **os.environ},
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        atexit.register(self.stop)
        try:
            self.address = self._await_address(settings, check)
            self.window = min(window, self._ask_window())
        except BaseException:
            self.stop()
            raise

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def reword(self, fault: ModelFault, name: str) -> ModelFault:
        """A client takes this server for one that the user started, called `llamacpp:name`."""
        if fault.kind == "unreachable" or not self.running:
            # The next try starts it again.
            return ModelFault(
                "passing",
                f"llama.cpp stopped while running {name}. If memory is short, use a smaller "
                'model or "context".',
            )
        message = str(fault).replace(f"llamacpp:{name}", name)
        window = self.window if fault.kind == "overflow" else None
        return ModelFault(fault.kind, message, window=window, size=fault.size)

    def stop(self) -> None:
        atexit.unregister(self.stop)
        self._process.kill()
        self._process.wait()
        for stream in (self._process.stdin, self._process.stdout, self._log):
            if stream is not None:
                stream.close()

    def _await_address(self, settings: dict[str, object], check: Check) -> str:
        answer = in_daemon(lambda: self._greet(settings))
        while not answer.done():
            check()
            with suppress(TimeoutError):
                answer.result(0.1)
        if address := answer.result():
            return address
        raise self._load_fault()

    def _greet(self, settings: dict[str, object]) -> str | None:
        assert self._process.stdin is not None and self._process.stdout is not None
        with suppress(OSError):
            self._process.stdin.write(json.dumps(settings).encode() + b"\n")
            for raw in self._process.stdout:
                if (line := raw.decode(errors="replace")).startswith(worker.READY):
                    return line.removeprefix(worker.READY).strip()
        return None

    def _ask_window(self) -> int:
        """llama.cpp lowers the window to what the model was trained on."""
        try:
            with closing(HTTPConnection(urlsplit(self.address).netloc, timeout=60)) as connection:
                connection.request("GET", "/props", headers={"Authorization": f"Bearer {self.key}"})
                properties = json.load(connection.getresponse())
            return int(properties["default_generation_settings"]["n_ctx"])
        except (OSError, HTTPException, ValueError, KeyError) as error:
            raise ModelFault(
                "lasting",
                f"llama.cpp started but does not answer at {self.address} ({error!r}). "
                "Allow connections to 127.0.0.1 in your firewall.",
            ) from None

    def _load_fault(self) -> ModelFault:
        status = self._process.wait()
        self._log.seek(0)
        # The first error is the cause, and the rest are its echoes.
        lines = self._log.read(4096).decode(errors="replace").strip().splitlines()
        cause = _LOG_PREFIX.sub("", lines[0]) if lines else f"it ended with status {status}"
        if status == worker.NO_RUNTIME:
            advice = REINSTALL
        elif status != worker.NOT_LOADED:
            advice = (
                "It may have run out of memory, or this processor may be too old for it. "
                "Try a smaller model or `context`, or another model."
            )
        elif self.source.repo is None:
            advice = "If the file is damaged, get it again; if its kind is new, upgrade xllamacpp."
        else:
            advice = (
                "If the file is damaged, delete it and the next run downloads it again; "
                "if its kind is new, upgrade xllamacpp."
            )
        return ModelFault("lasting", f"llama.cpp cannot load {self.source.path}: {cause}. {advice}")


def thread_count() -> int:
    """One for each physical core that this process may use.

    The load is not consulted: another count rounds differently, and so changes a seed's words.
    """
    if chosen := os.environ.get("FOLKMOOT_THREADS"):
        if not chosen.isdecimal() or not 1 <= int(chosen) <= 512:
            message = f'FOLKMOOT_THREADS is "{chosen}". Set it to a number from 1 to 512.'
            raise ModelFault("lasting", message)
        return int(chosen)
    import psutil  # type: ignore[import-untyped]

    affinity = getattr(os, "sched_getaffinity", None)
    processors = len(affinity(0)) if affinity else os.cpu_count() or 1
    # A container sees all of its host's processors, whatever its quota.
    with suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text(encoding="ascii").split()
        processors = min(processors, int(quota) // int(period))
    return max(1, min(processors, psutil.cpu_count(logical=False) or processors))
