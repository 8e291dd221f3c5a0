"""One HTTP request to a service, with whatever goes wrong on the way as a ModelFault."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import TYPE_CHECKING
from urllib.parse import quote, urlencode

from folkmoot.core.model import ModelFault
from folkmoot.models import connections, faults
from folkmoot.models.faults import Complaint
from folkmoot.models.proxies import proxy_for
from folkmoot.models.route import Route

if TYPE_CHECKING:
    from aiohttp import ClientResponse

LARGEST_RESPONSE = 64 * 2**20
LARGEST_ERROR = 2**16


@asynccontextmanager
async def exchange(
    route: Route, url: str, body: bytes | None, timeout: float, *, direct: bool = False
) -> AsyncIterator[tuple["ClientResponse", asyncio.Timeout]]:
    proxy = None if direct else proxy_for(route.base)
    session = await connections.session()
    tls = connections.tls_context() if url.startswith("https") else True
    with _network_faults(route, proxy, timeout):
        async with (
            asyncio.timeout(timeout) as deadline,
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


async def fetch(
    route: Route, url: str, body: bytes | None, timeout: float, *, direct: bool = False
) -> bytes | Complaint:
    """A whole response: to a POST of `body` or, with None, to a GET."""
    async with exchange(route, url, body, timeout, direct=direct) as (response, _):
        if response.status != 200:
            return await complaint_in(response)
        return await _read(response, LARGEST_RESPONSE)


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


class Interrupted(ModelFault):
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
        raise Interrupted("passing", str(faults.timed_out(route, timeout))) from None
    except (aiohttp.ClientError, aiohttp.http.HttpProcessingError):
        raise Interrupted("passing", str(faults.cut_short(route))) from None


def _headers(route: Route) -> dict[str, str]:
    headers = {"content-type": "application/json"}
    if route.key and route.provider.key_header:
        headers[route.provider.key_header.lower()] = route.key
    elif route.key:
        headers["authorization"] = f"Bearer {route.key}"
    return headers | route.headers


async def complaint_in(response: "ClientResponse") -> Complaint:
    return Complaint(response.status, await _read(response, LARGEST_ERROR), response.headers)


async def _read(response: "ClientResponse", most: int) -> bytes:
    body = bytearray()
    while len(body) < most and (data := await response.content.readany()):
        body += data
    return bytes(body)
