"""The opt-in reply cache, which spares repeated calls across runs."""

import hashlib
from contextlib import suppress
from dataclasses import replace

import msgspec

from folkmoot.core.codec import as_json, encode
from folkmoot.core.errors import StoreError
from folkmoot.core.model import Model, Reply, Request
from folkmoot.core.store import Store


class ReplyCache:
    def __init__(self, store: Store, run: str) -> None:
        self._store, self._run = store, run

    @staticmethod
    def key(model: Model, options: str, request: Request) -> str:
        """`request.seed` stands for the run's seed and the call's place in the protocol, so two
        calls with one prompt remain two samples."""
        turns = [(turn.role, turn.parts, turn.calls, turn.images) for turn in request.turns]
        asked = [model.name, model.endpoint, options, turns, request.settings, request.schema]
        return hashlib.sha256(
            encode([*asked, request.tools, request.may_call, request.seed]).encode()
        ).hexdigest()

    def get(self, key: str) -> Reply | None:
        with suppress(StoreError, msgspec.DecodeError):
            if (found := self._store.recall(key)) is not None:
                return replace(msgspec.json.decode(found, type=Reply), reused=True)
        return None

    def put(self, key: str, reply: Reply) -> None:
        # A store that cannot be written is reported by the log, which matters more.
        with suppress(StoreError):
            # The run is named so that deleting it deletes the reply.
            self._store.keep(key, encode(as_json(reply) | {"run": self._run}))
