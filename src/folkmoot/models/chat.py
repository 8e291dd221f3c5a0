"""The client for Chat Completions, which most services and every self-hosted server speak."""

import asyncio
import os
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from folkmoot.core.model import Reply, Request
from folkmoot.models.accepted_settings import Fitting
from folkmoot.models.chat_reader import ChatReader
from folkmoot.models.dialect import Dialect, blames_one_schema
from folkmoot.models.endless import LARGEST_RESPONSE, StreamWatch, too_large
from folkmoot.models.endpoints import ENDPOINTS
from folkmoot.models.faults import ErrorReply
from folkmoot.models.http import HttpClient, Interrupted, address
from folkmoot.models.served import ServedModel
from folkmoot.models.spec import ModelSpec

if TYPE_CHECKING:
    from aiohttp import StreamReader

LINGER_SECONDS = 5.0
"""How long a stream that has finished may take to send its usage and end."""
FRAME_SECONDS = 1 / 12
"""After a reply's first word, what comes within this time of the last piece shown is joined."""
_LARGEST_BATCH = 2**16


class ChatModel(ServedModel):
    """One attempt a call: retries and fallbacks are wrappers around it.

    `key` replaces the environment's, and `direct` ignores proxies. Both are for a server that
    this process started itself.
    """

    def __init__(self, spec: ModelSpec, *, key: str | None = None, direct: bool = False) -> None:
        super().__init__(spec, key)
        self._direct = direct
        self._client: tuple[HttpClient, Dialect] | None = None
        self._looked = 0, 0

    async def __call__(self, request: Request) -> Reply:
        client, expected = self._connect()
        route = client.route
        server, learnt = (route.base, route.model, expected), ENDPOINTS.dialects
        dialect = known = learnt.get(server, expected)
        lacking = () if route.provider.reasoning_on else ("reasoning",)
        fitting = Fitting(route, request, lacking, ENDPOINTS.settings)
        refused: set[Dialect] = set()
        first_met: dict[str, Dialect] = {}
        one_schema = False
        while isinstance(
            answer := await self._ask(client, dialect, sent := fitting.request()), ErrorReply
        ):
            fault = answer.fault(route)
            if fault.kind == "overflow":
                raise fault
            if fitting.reshape(answer):
                continue
            refused.add(dialect)
            first_met.setdefault(answer.message, dialect)
            if (plainer := dialect.after(answer, sent)) not in refused:
                dialect = plainer
                one_schema |= blames_one_schema(answer)
            elif fitting.drop(answer):
                # What was given up in vain over the same complaint must not be learnt.
                dialect, refused = first_met[answer.message], set()
            else:
                raise fault
        if one_schema:
            dialect = dialect._replace(json=known.json, tools_with_format=known.tools_with_format)
        if answer.calls and not (request.tools and request.may_call):
            # Ollama, for one, ignores `tool_choice` without a word.
            if request.tools:
                dialect = dialect._replace(tool_choice=False)
            answer = replace(answer, calls=(), carry="")
        if dialect is not known:
            # Only an answer proves that the plainer form was the cure.
            learnt[server] = _merged(learnt.get(server, expected), known, dialect)
        return fitting.finish(answer)

    def _connect(self) -> tuple[HttpClient, Dialect]:
        route = self._router.route()
        # Reading the proxy's variables is slow: it is done when one comes or goes, or each second.
        moment = len(os.environ), int(time.monotonic())
        if self._client is None or self._client[0].route is not route or moment != self._looked:
            self._looked = moment
            url = address(route, "/chat/completions", self._spec.api_version)
            client = HttpClient(route, url, self._spec.timeout, direct=self._direct)
            self._client = client, Dialect.expected(route, self._spec.json)
        return self._client

    async def _ask(
        self, client: HttpClient, dialect: Dialect, request: Request
    ) -> Reply | ErrorReply:
        reader = ChatReader(client.route, request, StreamWatch(self.name, self._spec.timeout))
        body = dialect.encode(request, client.route)
        try:
            if complaint := await client.send(body, partial(self._listen, reader)):
                if complaint.filled_cap:
                    return Reply("", self.name, finish="length")
                return complaint
        except Interrupted:
            # Losing the connection after the last word is no reason to pay for the reply twice.
            if not reader.complete:
                raise
        return reader.reply(self._tariff)

    async def _listen(
        self, reader: ChatReader, content: "StreamReader", deadline: asyncio.Timeout
    ) -> None:
        now, timeout, size = asyncio.get_running_loop().time, self._spec.timeout, 0
        due = 0.0
        while batch := bytearray(await content.readany()):
            try:
                if now() < due:
                    await _gather(content, batch, due)
            finally:
                # What came before a connection broke still counts.
                advanced = reader.feed(batch)
            if (size := size + len(batch)) > LARGEST_RESPONSE:
                raise too_large(self.name)
            if advanced and not deadline.expired():
                wait = min(timeout, LINGER_SECONDS) if reader.complete else timeout
                deadline.reschedule(now() + wait)
            if reader.under_way:
                due = now() + FRAME_SECONDS


async def _gather(content: "StreamReader", batch: bytearray, until: float) -> None:
    """Add what arrives until then, or until the response ends."""
    with suppress(TimeoutError):
        async with asyncio.timeout_at(until):
            while len(batch) < _LARGEST_BATCH and (data := await content.readany()):
                batch += data


def _merged(now: Any, before: Any, after: Any) -> Any:
    """`now` with one call's changes, so that it does not undo what others learnt meanwhile."""
    if isinstance(now, tuple):
        return type(now)(*map(_merged, now, before, after))
    return now if after == before else after
