"""The client for Chat Completions, which most services and every self-hosted server speak."""

import asyncio
import os
import time
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from folkmoot.core.model import Reply, Request
from folkmoot.models.chat_reader import ChatReader
from folkmoot.models.dialect import Dialect, blames_one_schema
from folkmoot.models.endless import LARGEST_RESPONSE, StreamWatch, too_large
from folkmoot.models.exchange import Interrupted, Line, address, fetch
from folkmoot.models.faults import Complaint
from folkmoot.models.fitting import Fitting
from folkmoot.models.served import ServedModel
from folkmoot.models.spec import ModelSpec

if TYPE_CHECKING:
    from aiohttp import StreamReader

LINGER_SECONDS = 5.0
"""How long a stream that has finished may take to send its usage and end."""

_learned: dict[tuple[str, str, Dialect], Dialect] = {}
"""By endpoint, model and expected dialect: what the server turned out to take."""


class ChatModel(ServedModel):
    """One attempt a call: retries and fallbacks are wrappers around it.

    `key` replaces the environment's, and `direct` ignores proxies. Both are for a server that
    this process started itself.
    """

    def __init__(self, spec: ModelSpec, *, key: str | None = None, direct: bool = False) -> None:
        super().__init__(spec, key)
        self._direct = direct
        self._line: tuple[Line, Dialect] | None = None
        self._looked = 0, 0

    async def __call__(self, request: Request) -> Reply:
        line, expected = self._connect()
        route = line.route
        server = route.base, route.model, expected
        dialect = known = _learned.get(server, expected)
        fitting = Fitting(route, request, () if route.provider.reasoning_on else ("reasoning",))
        refused: set[Dialect] = set()
        first_met: dict[str, Dialect] = {}
        one_schema = False
        while isinstance(
            answer := await self._ask(line, dialect, sent := fitting.request()), Complaint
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
            _learned[server] = _merged(_learned.get(server, expected), known, dialect)
        return fitting.finish(answer)

    async def get(self, path: str) -> bytes | Complaint:
        """Read another of the service's resources, such as /models."""
        route = self._router.route()
        url = address(route, path)
        return await fetch(route, url, None, self._spec.timeout, direct=self._direct)

    def _connect(self) -> tuple[Line, Dialect]:
        route = self._router.route()
        # Reading the proxy's variables is slow: it is done when one comes or goes, or each second.
        moment = len(os.environ), int(time.monotonic())
        if self._line is None or self._line[0].route is not route or moment != self._looked:
            self._looked = moment
            url = address(route, "/chat/completions", self._spec.api_version)
            line = Line(route, url, self._spec.timeout, direct=self._direct)
            self._line = line, Dialect.expected(route, self._spec.json)
        return self._line

    async def _ask(self, line: Line, dialect: Dialect, request: Request) -> Reply | Complaint:
        reader = ChatReader(line.route, request, StreamWatch(self.name, self._spec.timeout))
        body = dialect.encode(request, line.route)
        try:
            if complaint := await line.send(body, partial(self._listen, reader)):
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
        while data := await content.readany():
            size += len(data)
            if size > LARGEST_RESPONSE:
                raise too_large(self.name)
            if reader.feed(data) and not deadline.expired():
                wait = min(timeout, LINGER_SECONDS) if reader.complete else timeout
                deadline.reschedule(now() + wait)


def _merged(now: Any, before: Any, after: Any) -> Any:
    """`now` with one call's changes, so that it does not undo what others learnt meanwhile."""
    if isinstance(now, tuple):
        return type(now)(*map(_merged, now, before, after))
    return now if after == before else after
