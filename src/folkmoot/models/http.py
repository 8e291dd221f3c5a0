"""HTTP requests to a service, with whatever goes wrong on the way as a ModelFault.

aiohttp is slow to import, so that waits for the first request.
"""

import asyncio
import io
from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import quote, urlencode

from folkmoot.core.model import ModelFault
from folkmoot.core.network import proxy_for, tls_context
from folkmoot.models import faults
from folkmoot.models.connections import CONNECT_SECONDS, pooled
from folkmoot.models.endless import LARGEST_RESPONSE
from folkmoot.models.faults import ErrorReply
from folkmoot.models.route import Route

if TYPE_CHECKING:
    from aiohttp import ClientSession, StreamReader

LARGEST_ERROR = 2**16
_LARGEST_WRITE = 2**20
"""A larger body is sent in pieces, so that a call that is given up stops sending it."""

_T = TypeVar("_T")
Reader = Callable[["StreamReader", asyncio.Timeout], Awaitable[_T]]


class Interrupted(ModelFault):
    """The connection was made, and then broke or fell silent."""


class HttpClient:
    """Sends requests to one URL. It follows no redirect, which could take the key elsewhere."""

    def __init__(self, route: Route, url: str, timeout: float, *, direct: bool = False) -> None:
        self.route = route
        self._url, self._timeout = url, timeout
        self._proxy = None if direct else proxy_for(route.base)

    async def send(self, body: bytes | None, read: Reader[_T]) -> _T | ErrorReply:
        """POST `body` or, with None, GET. `read` takes a good response and its deadline."""
        method = "GET" if body is None else "POST"
        data = io.BytesIO(body) if body and len(body) > _LARGEST_WRITE else body
        once = self.route.headers.get("connection", "").lower() == "close"
        session = await pooled(("aiohttp", once), lambda: _session(once), lambda s: s.close())
        try:
            async with (
                asyncio.timeout(self._timeout) as deadline,
                session.request(method, data=data, **self._options) as response,
            ):
                if response.status == 200:
                    return await read(response.content, deadline)
                said = await _read(response.content, LARGEST_ERROR)
                return ErrorReply(response.status, said, response.headers)
        except Exception as error:
            if fault := self._fault_behind(error):
                raise fault from None
            raise

    @cached_property
    def _options(self) -> dict[str, Any]:
        """The headers are not the session's own, since it would show those to a proxy too."""
        import aiohttp

        headers = _headers(self.route)
        if not all(f"{name}{value}".isprintable() for name, value in headers.items()):
            raise aiohttp.InvalidURL(self._url)
        return {
            "url": self._url,
            "headers": headers,
            "proxy": self._proxy,
            "ssl": tls_context() if self._url.startswith("https") else True,
            "allow_redirects": False,
        }

    def _fault_behind(self, error: Exception) -> ModelFault | None:
        import aiohttp

        route, proxy = self.route, self._proxy
        match error:
            case aiohttp.ClientConnectorCertificateError():
                return faults.untrusted(route)
            case aiohttp.ClientHttpProxyError(status=407):
                return ErrorReply(407, "").fault(route)
            case aiohttp.ClientHttpProxyError(status=status):
                return faults.unreachable(route, f"the proxy answered {status}", proxy)
            case aiohttp.ClientConnectorError(os_error=ConnectionRefusedError()):
                return faults.unreachable(route, "connection refused", proxy)
            case aiohttp.ClientConnectorError(os_error=cause):
                return faults.unreachable(route, error.strerror or type(cause).__name__, proxy)
            case aiohttp.ConnectionTimeoutError():
                return faults.unreachable(route, "connecting timed out", proxy)
            case aiohttp.InvalidURL():
                advice = 'Check "base_url" and "headers".'
                return ModelFault("lasting", f"{route.name} has a bad address or header. {advice}")
            case TimeoutError():
                return Interrupted("passing", str(faults.timed_out(route, self._timeout)))
            case aiohttp.ClientError() | aiohttp.http.HttpProcessingError():
                return Interrupted("passing", str(faults.cut_short(route)))
        return None


async def fetch(
    route: Route, url: str, body: bytes | None, timeout: float, *, direct: bool = False
) -> bytes | ErrorReply:
    """A whole response."""
    client = HttpClient(route, url, timeout, direct=direct)
    return await client.send(body, lambda content, _: _read(content, LARGEST_RESPONSE))


def address(route: Route, path: str, api_version: str | None = None) -> str:
    """The URL of `path`. With `api_version`, it is in the form of Azure's deployments API."""
    base, queries = route.base, [route.query]
    if api_version:
        queries.append(urlencode({"api-version": api_version}))
        if "/deployments/" not in base:
            resource = base.removesuffix("/v1").removesuffix("/openai")
            base = f"{resource}/openai/deployments/{quote(route.model, safe='')}"
    query = "&".join(filter(None, queries))
    return f"{base}{path}?{query}" if query else base + path


def _session(once: bool) -> "ClientSession":
    import aiohttp

    return aiohttp.ClientSession(
        # The throttle limits calls per endpoint; a second queue here would eat into timeouts.
        connector=aiohttp.TCPConnector(limit=0, ttl_dns_cache=60, force_close=once),
        cookie_jar=aiohttp.DummyCookieJar(),
        timeout=aiohttp.ClientTimeout(connect=CONNECT_SECONDS),
    )


def _headers(route: Route) -> dict[str, str]:
    headers = {"user-agent": "folkmoot", "content-type": "application/json"}
    if route.key and route.provider.key_header:
        headers[route.provider.key_header.lower()] = route.key
    elif route.key:
        headers["authorization"] = f"Bearer {route.key}"
    headers |= route.headers
    headers.pop("content-length", None)
    return headers


async def _read(content: "StreamReader", most: int) -> bytes:
    body = bytearray()
    while len(body) < most and (data := await content.readany()):
        body += data
    return bytes(body)
