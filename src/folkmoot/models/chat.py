"""The client for Chat Completions, which most services and every self-hosted server speak."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING
from urllib.parse import quote, urlencode

from folkmoot.core.model import ModelFault, Reply, Request
from folkmoot.models import connections, faults
from folkmoot.models.chat_reader import ChatReader
from folkmoot.models.dialect import Dialect, blames_one_schema
from folkmoot.models.faults import Complaint
from folkmoot.models.proxies import proxy_for
from folkmoot.models.route import Route
from folkmoot.models.served import ServedModel
from folkmoot.models.spec import ModelSpec

if TYPE_CHECKING:
    from aiohttp import ClientResponse

LARGEST_RESPONSE = 64 * 2**20
LARGEST_ERROR = 2**16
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

    async def __call__(self, request: Request) -> Reply:
        route = self._router.route()
        expected = Dialect.expected(route, self._spec.json)
        server = route.base, route.model, expected
        dialect = known = _learned.get(server, expected)
        refused: set[Dialect] = set()
        one_schema = False
        while isinstance(answer := await self._ask(route, dialect, request), Complaint):
            fault = answer.fault(route)
            refused.add(dialect)
            dialect = dialect.after(answer, request)
            if dialect in refused or fault.kind == "overflow":
                raise fault
            one_schema |= blames_one_schema(answer)
        if refused:
            # Only an answer proves that the plainer form was the cure.
            if one_schema:
                dialect = replace(
                    dialect, json=known.json, tools_with_format=known.tools_with_format
                )
            _learned[server] = dialect
        if answer.calls and not (request.tools and request.may_call):
            # Ollama, for one, ignores `tool_choice` without a word.
            if request.tools:
                _learned[server] = replace(dialect, tool_choice=False)
            return replace(answer, calls=(), carry="")
        return answer

    async def get(self, path: str) -> bytes | Complaint:
        """Read another of the service's resources, such as /models."""
        route = self._router.route()
        async with self._exchange(route, _url(route.base + path, route.query)) as (response, _):
            if response.status != 200:
                return await _complaint(response)
            return await _read(response, LARGEST_RESPONSE)

    async def _ask(self, route: Route, dialect: Dialect, request: Request) -> Reply | Complaint:
        reader = ChatReader(route, request)
        body = dialect.encode(request, route)
        try:
            async with self._exchange(route, self._chat_url(route), body) as (response, deadline):
                if response.status != 200:
                    return await _complaint(response)
                await self._listen(response, reader, deadline)
        except _Interrupted:
            # Losing the connection after the last word is no reason to pay for the reply twice.
            if not reader.complete:
                raise
        return reader.reply(self._tariff)

    async def _listen(
        self, response: "ClientResponse", reader: ChatReader, deadline: asyncio.Timeout
    ) -> None:
        now, timeout, size = asyncio.get_running_loop().time, self._spec.timeout, 0
        while data := await response.content.readany():
            size += len(data)
            if size > LARGEST_RESPONSE:
                raise ModelFault(
                    "refused", f'The reply of {self.name} has no end in sight. Set "max_tokens".'
                )
            if reader.feed(data) and not deadline.expired():
                wait = min(timeout, LINGER_SECONDS) if reader.complete else timeout
                deadline.reschedule(now() + wait)

    @asynccontextmanager
    async def _exchange(
        self, route: Route, url: str, body: bytes | None = None
    ) -> AsyncIterator[tuple["ClientResponse", asyncio.Timeout]]:
        proxy = None if self._direct else proxy_for(route.base)
        session = await connections.session()
        tls = connections.tls_context() if url.startswith("https") else True
        with _network_faults(route, proxy, self._spec.timeout):
            async with (
                asyncio.timeout(self._spec.timeout) as deadline,
                session.request(
                    "GET" if body is None else "POST",
                    url,
                    data=body,
                    headers=_headers(route),
                    proxy=proxy,
                    ssl=tls,
                    # A redirect could carry the key to another host.
                    allow_redirects=False,
                ) as response,
            ):
                yield response, deadline

    def _chat_url(self, route: Route) -> str:
        if not self._spec.api_version:
            return _url(f"{route.base}/chat/completions", route.query)
        base = route.base
        if "/deployments/" not in base:
            resource = base.removesuffix("/v1").removesuffix("/openai")
            base = f"{resource}/openai/deployments/{quote(route.model, safe='')}"
        version = urlencode({"api-version": self._spec.api_version})
        return _url(f"{base}/chat/completions", route.query, version)


class _Interrupted(ModelFault):
    """The connection was made, and then broke or fell silent."""


@contextmanager
def _network_faults(route: Route, proxy: str | None, timeout: float) -> Iterator[None]:
    import aiohttp

    try:
        yield
    except aiohttp.ClientConnectorCertificateError:
        raise faults.untrusted(route) from None
    except aiohttp.ClientHttpProxyError as error:
        if error.status == 407:
            raise Complaint(407, "").fault(route) from None
        raise faults.unreachable(route, f"the proxy answered {error.status}", proxy) from None
    except aiohttp.ClientConnectorError as error:
        refused = isinstance(error.os_error, ConnectionRefusedError)
        why = "connection refused" if refused else error.strerror or type(error.os_error).__name__
        raise faults.unreachable(route, why, proxy) from None
    except aiohttp.ConnectionTimeoutError:
        raise faults.unreachable(route, "connecting timed out", proxy) from None
    except aiohttp.InvalidURL:
        raise ModelFault("lasting", f'{route.name} has a bad address. Check "base_url".') from None
    except TimeoutError:
        raise _Interrupted("passing", str(faults.timed_out(route, timeout))) from None
    except (aiohttp.ClientError, aiohttp.http.HttpProcessingError):
        raise _Interrupted("passing", str(faults.cut_short(route))) from None


def _url(address: str, *queries: str) -> str:
    query = "&".join(filter(None, queries))
    return f"{address}?{query}" if query else address


def _headers(route: Route) -> dict[str, str]:
    headers = {"content-type": "application/json"}
    if route.key and route.provider.key_header:
        headers[route.provider.key_header.lower()] = route.key
    elif route.key:
        headers["authorization"] = f"Bearer {route.key}"
    return headers | route.headers


async def _complaint(response: "ClientResponse") -> Complaint:
    return Complaint(response.status, await _read(response, LARGEST_ERROR), response.headers)


async def _read(response: "ClientResponse", most: int) -> bytes:
    body = bytearray()
    while len(body) < most and (data := await response.content.readany()):
        body += data
    return bytes(body)
