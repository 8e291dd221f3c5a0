import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import platformdirs
import pytest

from folkmoot.models.embedded import loading
from folkmoot.models.embedded import model as embedded_model
from folkmoot.models.embedded.catalog import TINY, find_source
from folkmoot.models.embedded.server import LlamaServer
from folkmoot.models.embedded.weights import obtain

# Taken before any fixture moves it, so that the real model is downloaded once per computer.
USER_CACHE = platformdirs.user_cache_path("folkmoot", appauthor=False)


class FakeHub(ThreadingHTTPServer):
    """Serves `files`, keyed by `owner/repo/file`, and refuses everything else."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _HubHandler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.files = {}
        self.requests = []
        self.status_of_the_rest = 403
        self.silent = False
        self.ranges = True
        self.bytes_a_connection = None
        self.pause_at = None
        self.paused = threading.Event()
        self.resume = threading.Event()

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""

    def downloads(self):
        return [headers for method, _, headers in self.requests if method == "GET"]


class _HubHandler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_HEAD(self):
        self.answer()

    def do_GET(self):
        hub, body = self.server, self.answer()
        if hub.pause_at is not None and not hub.resume.is_set():
            self.wfile.write(body[: hub.pause_at])
            body = body[hub.pause_at :]
            hub.paused.set()
            hub.resume.wait(120)
        self.wfile.write(body[: hub.bytes_a_connection])

    def answer(self):
        hub = self.server
        hub.requests.append((self.command, self.path, self.headers))
        if hub.silent:
            hub.resume.wait(120)
        content = hub.files.get(unquote(self.path)[1:].replace("/resolve/main", ""))
        if content is None:
            self.send_error(hub.status_of_the_rest)
            return b""
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if hub.ranges else 0
        self.send_response(206 if start else 200)
        self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
        self.send_header("X-Repo-Commit", "c" * 40)
        self.send_header("Content-Length", str(len(content) - start))
        self.end_headers()
        return content[start:]


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache folder, and no memory of what earlier tests loaded."""
    folder = tmp_path / "缓存"
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda *args, **kwargs: folder)
    monkeypatch.setattr(loading, "_loaded", loaded := {})
    monkeypatch.setattr(embedded_model, "_unnamed_default", None)
    yield folder
    for server in loaded.values():
        server.stop()


@pytest.fixture
def hub(cache, monkeypatch):
    server = FakeHub()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("HF_ENDPOINT", server.address)
    monkeypatch.setenv("HF_TOKEN", "hf_made_up")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield server
    server.resume.set()
    server.shutdown()
    server.server_close()


@pytest.fixture(scope="session")
def tiny_file():
    """The real SmolLM2, downloaded and converted as a user's would be."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(platformdirs, "user_cache_path", lambda *args, **kwargs: USER_CACHE)
        return obtain(TINY, lambda: None, patience=120).path


@pytest.fixture
def tiny_in_cache(tiny_file, cache):
    TINY.path.parent.mkdir(parents=True)
    try:
        os.link(tiny_file, TINY.path)
    except OSError:
        TINY.path.write_bytes(tiny_file.read_bytes())


@pytest.fixture(scope="session")
def llama_server(tiny_file):
    server = LlamaServer(find_source(f"local:{tiny_file}"), 512)
    yield server
    server.stop()


@pytest.fixture
def program(cache):
    """Starts Python on some code, with this test's cache folder."""
    started = []

    def start(code, **environment):
        prelude = (
            "import pathlib, platformdirs\n"
            f"platformdirs.user_cache_path = lambda *a, **k: pathlib.Path({str(cache)!a})\n"
        )
        process = subprocess.Popen(
            [sys.executable, "-c", prelude + code],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | environment,
        )
        started.append(process)
        return process

    yield start
    for process in started:
        with process:
            process.kill()
