"""One HTTP request to a service, with whatever goes wrong on the way as a ModelFault."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import quote, urlencode

from folkmoot.core.model import ModelFault
from folkmoot.core.network import proxy_for
from folkmoot.models import faults
from folkmoot.models.endless import LARGEST_RESPONSE
from folkmoot.models.faults import Complaint
from folkmoot.models.route import Route

if TYPE_CHECKING:
    from aiohttp import StreamReader

    from folkmoot.models.wire import Wire

LARGEST_ERROR = 2**16

_T = TypeVar("_T")
Reader = Callable[["StreamReader", asyncio.Timeout], Awaitable[_T]]


class Interrupted(ModelFault):
    """The connection was made, and then broke or fell silent."""


class Line:
    """The way to one URL: all of a request that is the same each time."""

    def __init__(self, route: Route, url: str, timeout: float, *, direct: bool = False) -> None:
        self.route = route
        self._url, self._timeout = url, timeout
        self._proxy = None if direct else proxy_for(route.base)
        self._wire: Wire | None = None

    async def send(self, body: bytes | None, read: Reader[_T]) -> _T | Complaint:
        """POST `body` or, with None, GET. `read` takes a good response and its deadline."""
        try:
            wire = self._wire or self._lay_wire("GET" if body is None else "POST")
            async with asyncio.timeout(self._timeout) as deadline:
                connection, whole = await wire.connect(), False
                try:
                    status, headers, content = await wire.send(connection, body or b"")
                    if status == 200:
                        answer: _T | Complaint = await read(content, deadline)
                    else:
                        answer = Complaint(status, await _read(content, LARGEST_ERROR), headers)
                    whole = content.at_eof()
                    return answer
                finally:
                    wire.finish(connection, whole=whole)
        except Exception as error:
            if fault := self._fault_behind(error):
                raise fault from None
            raise

    def _lay_wire(self, method: str) -> "Wire":
        from folkmoot.models.wire import Wire

        self._wire = Wire(method, self._url, _headers(self.route), self._proxy)
        return self._wire

    def _fault_behind(self, error: Exception) -> ModelFault | None:
        import aiohttp

        route, proxy = self.route, self._proxy
        match error:
            case aiohttp.ClientConnectorCertificateError():
                return faults.untrusted(route)
            case aiohttp.ClientHttpProxyError(status=407):
                return Complaint(407, "").fault(route)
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
) -> bytes | Complaint:
    """A whole response."""
    line = Line(route, url, timeout, direct=direct)
    return await line.send(body, lambda content, _: _read(content, LARGEST_RESPONSE))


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


def _headers(route: Route) -> dict[str, str]:
    headers = {"content-type": "application/json"}
    if route.key and route.provider.key_header:
        headers[route.provider.key_header.lower()] = route.key
    elif route.key:
        headers["authorization"] = f"Bearer {route.key}"
    return headers | route.headers


async def _read(content: "StreamReader", most: int) -> bytes:
    body = bytearray()
    while len(body) < most and (data := await content.readany()):
        body += data
    return bytes(body)
