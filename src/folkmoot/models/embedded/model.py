"""The embedded Model: gets its file and starts llama.cpp at the first call, then talks to it."""

import asyncio
from dataclasses import replace
from typing import Any

from folkmoot.core.model import ModelFault, Reply, Request
from folkmoot.models.chat import ChatModel
from folkmoot.models.connections import pooled
from folkmoot.models.embedded.background import SharedWork
from folkmoot.models.embedded.catalog import DEFAULT, WINDOW, Source, find_source
from folkmoot.models.embedded.length_grammar import LONGEST, length_grammar, with_brief_texts
from folkmoot.models.embedded.loading import server_for, window_of
from folkmoot.models.embedded.server import LlamaServer
from folkmoot.models.embedded.weights import obtain_or_fall_back
from folkmoot.models.spec import ModelSpec

_SAMPLING = {"temperature": 0.7, "min_p": 0.05}
# Without these a small model soon recites the transcript.
_AGAINST_REPETITION = {
    "repeat_penalty": 1.1,
    "repeat_last_n": 256,
    "dry_multiplier": 0.8,
    "dry_allowed_length": 2,
    "dry_penalty_last_n": 2048,
}
_USERS_PENALTIES = {"presence_penalty", "frequency_penalty"}
_TYPED_REPLY_TOKENS = 1024
_TOKENS_A_WORD = 3
"""At most, so that the default cap never cuts a speech that keeps to its limit."""
_SEEDS = 2**32 - 1
"""llama.cpp's seeds have 32 bits, and the last one asks for a random seed."""

_choices: SharedWork[Source] = SharedWork()
_unnamed_default: Source | None = None
"""What this process settled on for users who named no model."""


class EmbeddedModel:
    """The model that `spec` names, with nothing loaded yet. A malformed name raises InputError.

    Unless the user `named` it, `local` gives way to a smaller model when it cannot be had.
    """

    def __init__(self, spec: ModelSpec, *, named: bool) -> None:
        self._spec, self._asked_for = spec, find_source(spec.name)
        self._may_fall_back = self._asked_for is DEFAULT and not named
        self.endpoint = self._asked_for.name
        # A model without tools may take over after the prompt has been built.
        has_tools = self._asked_for.tools and not self._may_fall_back
        self.takes_tools = has_tools if spec.tools is None else spec.tools
        self.takes_images = bool(spec.images)

    @property
    def name(self) -> str:
        return self._source.name

    @property
    def window(self) -> int:
        return window_of(self._source, self._spec.context or WINDOW)

    def cost(self, input_tokens: int, output_tokens: int) -> float:
        return 0.0

    async def __call__(self, request: Request) -> Reply:
        reply = await self._ask(request)
        if not (request.quoting and reply.finish == "length" and _goes_round(reply.text)):
            return reply
        if request.schema or "max_tokens" in request.settings:
            return reply
        if request.on_retry:
            request.on_retry(self.name, "It repeated itself, so it writes again.", 0)
        again = await self._ask(replace(request, quoting=False))
        return replace(again, usage=reply.usage + again.usage)

    async def _ask(self, request: Request) -> Reply:
        server = await self._server()
        # The server answers one call at a time. Queueing here keeps the calls in order, and keeps
        # the wait out of each one's timeout.
        async with await pooled(("turn", server.address), asyncio.Lock):
            try:
                reply = await self._client(server, request)(self._with_defaults(request))
            except ModelFault as fault:
                raise server.reword(fault, self.name) from None
        notes = tuple(note.removeprefix("llamacpp:") for note in reply.notes)
        return replace(reply, model=self.name, usage=replace(reply.usage, cost=0.0), notes=notes)

    @property
    def _source(self) -> Source:
        return (_unnamed_default if self._may_fall_back else None) or self._asked_for

    async def _server(self) -> LlamaServer:
        global _unnamed_default
        if self._may_fall_back and _unnamed_default is None:
            _unnamed_default = await _choices.join(None, obtain_or_fall_back)
        return await server_for(self._source, self._spec.context or WINDOW)

    def _client(self, server: LlamaServer, request: Request) -> ChatModel:
        body, words = dict(self._spec.body), request.max_words
        thinks = request.settings.get("reasoning", "none") != "none"
        # A grammar for speech would leave no room for JSON, a tool call or reasoning.
        calls = request.tools and request.may_call
        if words and words <= LONGEST and not (request.schema or calls or thinks):
            body.setdefault("grammar", length_grammar(words, quoting=request.quoting))
        spec = ModelSpec(
            name=f"llamacpp:{self.name}",
            base_url=f"{server.address}/v1",
            json=self._spec.json or "schema",
            body=body,
            timeout=self._spec.timeout,
        )
        return ChatModel(spec, key=server.key, direct=True)

    def _with_defaults(self, request: Request) -> Request:
        typed = request.schema is not None
        reply_tokens = _TYPED_REPLY_TOKENS if typed else self._source.reply_tokens
        reply_tokens = max(reply_tokens, _TOKENS_A_WORD * (request.max_words or 0))
        defaults: dict[str, Any] = {
            **_SAMPLING,
            "seed": request.seed % _SEEDS,
            "max_tokens": max(1, min(reply_tokens, self.window // 2)),
        }
        # A typed answer is meant to repeat: its keys, and the options that the prompt lists.
        repeats = typed or request.quoting
        if not repeats and _USERS_PENALTIES.isdisjoint([*request.settings, *self._spec.body]):
            defaults |= _AGAINST_REPETITION
        unset = {name: value for name, value in defaults.items() if name not in self._spec.body}
        schema = request.schema and with_brief_texts(request.schema)
        return replace(request, settings={**unset, **request.settings}, schema=schema)


def _goes_round(text: str) -> bool:
    """Whether its last words have come several times, as they can when nothing penalises that."""
    return text.count(text[-40:]) >= 3
