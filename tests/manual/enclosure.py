"""Where examples run: every model is one fake service, and no other address can be reached."""

import hashlib
import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from fake_service import FakeService, Raw
from stagehand import answer_for

from folkmoot.models import embedded, factory
from folkmoot.models.providers import CHAT, find_provider, known_providers

_PROGRAMS = {Path(sys.executable).name, "bwrap", "monty", "bash", "uname"}
"""The sandboxes, `doctor`'s probe, the shell in terminal.py, and what `platform` asks."""


class Enclosure:
    def __init__(self, service):
        self.service = service
        self.ports = {int(service.origin.rpartition(":")[2])}
        self.escapes = []
        """What was refused. A run may turn the error into a pass, so it is kept here too."""

    def refuse(self, what):
        self.escapes.append(what)
        raise PermissionError(f"An example may not reach {what}.")


@contextmanager
def enclosure(monkeypatch, folder, script=None):
    """`script` gives a FakeService entry for a request's body, or None for made-up words."""

    def answer(body):
        if "input" in body:
            return _vectors(body["input"])
        entry = script(body) if script else None
        return answer_for(body) if entry is None else entry

    with FakeService(answer, models=("fake", "qwen3", "MODEL")) as service:
        place = Enclosure(service)
        _set_variables(monkeypatch, folder, service)
        _divert_models(monkeypatch, service)
        _fence_in(monkeypatch, place)
        yield place


def _vectors(texts):
    digests = (hashlib.sha256(text.encode()).digest() for text in texts)
    data = [{"index": index, "embedding": list(digest)} for index, digest in enumerate(digests)]
    return Raw({"data": data, "usage": {"prompt_tokens": len(texts), "total_tokens": len(texts)}})


def _set_variables(monkeypatch, folder, service):
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or name.startswith(("OTEL_", "SEARXNG_", "FORCE_COLOR")):
            monkeypatch.delenv(name)
    for provider in known_providers().values():
        monkeypatch.setenv(provider.base_url_env, service.url)
        for key in provider.keys:
            monkeypatch.setenv(key, "not-a-real-key")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder / "config"))


def _divert_models(monkeypatch, service):
    """A model is opened as written, which checks it and contacts nothing, and then swapped."""
    connect, served = factory._connect, factory.ServedEmbedder

    def diverted(spec):
        name = spec.name
        if factory.is_embedded(spec) or find_provider(spec)[0].api != CHAT:
            name = f"compatible:{name}"
        fake = {"base_url": service.url, "api_key_env": None, "headers": {}, "json": "schema"}
        return replace(spec, name=name, **fake)

    def model(spec, named):
        connect(spec, named)
        return connect(diverted(spec), named)

    def embedder(real):
        return lambda spec: real(spec) and served(diverted(spec))

    monkeypatch.setattr(factory, "_connect", model)
    monkeypatch.setattr(factory, "ServedEmbedder", embedder(served))
    monkeypatch.setattr(embedded, "EmbeddedEmbedder", embedder(embedded.EmbeddedEmbedder))


def _fence_in(monkeypatch, place):
    look_up, start = socket.getaddrinfo, subprocess.Popen.__init__

    def guarded(connect):
        def checked(self, address):
            if address[0] != "127.0.0.1" or address[1] not in place.ports:
                place.refuse(address)
            return connect(self, address)

        return checked

    def getaddrinfo(host, *others, **options):
        if host != "127.0.0.1":
            place.refuse(host)
        return look_up(host, *others, **options)

    def popen(self, args, *others, **options):
        if isinstance(args, str) or Path(args[0]).name not in _PROGRAMS:
            place.refuse(args)
        start(self, args, *others, **options)

    for name in ("connect", "connect_ex"):
        monkeypatch.setattr(socket.socket, name, guarded(getattr(socket.socket, name)))
    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    monkeypatch.setattr(subprocess.Popen, "__init__", popen)
    # Ray opens its sockets from C, where the fence does not reach.
    monkeypatch.setitem(sys.modules, "ray", None)
