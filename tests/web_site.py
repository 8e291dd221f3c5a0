"""A real server on a free loopback port, in a thread, and a client of it."""

import asyncio
import json
import threading
import time
from contextlib import contextmanager

import httpx2

from folkmoot.store import default_path, open_store
from folkmoot.web.server import WebServer, address_of, listen
from folkmoot.web.settings import Caps, Settings

TOKEN = "the-owner's-token"
PAIR = {"topic": "Tea?", "agents": [{"name": "Ada"}, {"name": "Bo"}], "protocol": {"rounds": 2}}


class Site:
    def __init__(self, tmp_path, *, caps=None, **settings):
        self.folder = tmp_path.resolve() / "served"
        self.folder.mkdir(exist_ok=True)
        self.store = open_store(default_path()).path
        self._settings = {"model": "openai:fake", "caps": Caps(**caps or {})} | settings
        self.port = 0

    def __enter__(self):
        listener, ready = listen("127.0.0.1", self.port), threading.Event()
        self.url, self.port = address_of(listener), listener.getsockname()[1]
        settings = Settings(TOKEN, open_store(self.store), self.folder, self.port, **self._settings)
        self._server = WebServer(settings, ready.set)
        self.state = self._server.state
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()
        assert ready.wait(30)
        self._clients = []
        self.http = self.client(TOKEN)
        self.get, self.post, self.put = self.http.get, self.http.post, self.http.put
        return self

    def __exit__(self, *_):
        for client in self._clients:
            client.close()
        self._server.should_exit = True
        self._thread.join(30)
        assert not self._thread.is_alive()

    def restart(self):
        self.__exit__()
        self.__enter__()

    def client(self, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        # Loading certificates is most of what making a client costs.
        options = {"trust_env": False, "verify": False, "timeout": 30}
        self._clients.append(httpx2.Client(base_url=self.url, headers=headers, **options))
        return self._clients[-1]

    def start(self, keys=PAIR, **draft):
        """The address of a new run."""
        text = {} if "scenario" in draft else {"text": json.dumps(keys)}
        response = self.post("/api/runs", json=text | draft)
        assert response.status_code == 201, response.text
        return f"/api/runs/{response.json()['run']}"

    def rest(self, run):
        """Its summary, once it is not running."""
        return until(lambda: (now := self.get(run).json())["status"] != "running" and now)

    def events(self, run, kind=None, client=None, **query):
        found = (client or self.http).get(f"{run}/events", params=query).json()["events"]
        return [event for event in found if kind in (None, event["type"])]

    def said(self, run, client=None, **query):
        return [(m["speaker"], m["content"]) for m in self.events(run, "message", client, **query)]

    def player(self, run, seat):
        return self.client(self.post(f"{run}/players", json={"seat": seat}).json()["token"])

    @contextmanager
    def stream(self, run, client=None, headers=None, **query):
        """Yields its events, each with its `id` or None."""
        opened = (client or self.http).stream("GET", f"{run}/stream", params=query, headers=headers)
        with opened as response:
            assert response.status_code == 200
            yield _frames(response.iter_lines())


def _frames(lines):
    number = None
    for line in lines:
        if line.startswith("id: "):
            number = int(line[4:])
        elif line.startswith("data: "):
            yield json.loads(line[6:]) | {"id": number}
            number = None


def read_to(frames, **wanted):
    """The events up to and including the first that has these fields."""
    read = []
    for event in frames:
        read.append(event)
        if wanted.items() <= event.items():
            return read
    raise AssertionError(f"The stream ended with no {wanted}: {read}")


def until(condition):
    deadline = time.monotonic() + 30
    while not (value := condition()):
        assert time.monotonic() < deadline, "It never came about."
        time.sleep(0.01)
    return value


class Held:
    """A script for the fake service that answers only once it is released."""

    def __init__(self, reply="Fine."):
        self.reply, self.release = reply, threading.Event()

    async def __call__(self, body):
        while not self.release.is_set():
            await asyncio.sleep(0.005)
        return self.reply
