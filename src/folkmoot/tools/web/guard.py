"""Fetches from the public internet and nowhere else.

The check is on the address that a socket is about to connect to. So it does not matter how a URL
spells its host, what a name resolved to a moment ago, or which redirect led there.
"""

import socket
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address, ip_network
from typing import Any

import aiohttp
from yarl import URL

from folkmoot.core.tool import ToolError
from folkmoot.tools.web.transfer import new_session, read_body, trouble

MOST_BYTES = 10_000_000
MOST_REDIRECTS = 5

_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
# Some versions of Python call these global. The last is Azure's channel to a machine's host.
_SPECIAL = ("192.0.0.0/24", "192.88.99.0/24", "2002::/16", "3fff::/20", "168.63.129.16/32")
_REFUSAL = "That address is not on the public internet, so it cannot be read."


@dataclass(frozen=True, slots=True)
class FetchedPage:
    url: URL
    """Where the redirects ended."""
    content_type: str | None
    body: bytes


def is_public(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return False
    if isinstance(address, IPv6Address):
        if address.ipv4_mapped or address in _NAT64:
            address = IPv4Address(address.packed[-4:])
        elif address not in _UNICAST:
            return False
    special = any(address in ip_network(network) for network in _SPECIAL)
    return address.is_global and not address.is_multicast and not special


def may_connect(destination: tuple[Any, ...]) -> bool:
    return is_public(destination[0])


async def fetch(address: str, seconds: float) -> FetchedPage:
    """No proxy is used: it would resolve the name again, out of the guard's sight."""
    refused = []

    def open_socket(info: aiohttp.AddrInfoType) -> socket.socket:
        family, kind, protocol, _, destination = info
        if not may_connect(destination):
            refused.append(destination)
            raise PermissionError(_REFUSAL)
        return socket.socket(family, kind, protocol)

    url, resolver = _checked(address), aiohttp.ThreadedResolver()
    try:
        async with new_session(seconds, socket_factory=open_socket, resolver=resolver) as session:
            for _ in range(MOST_REDIRECTS + 1):
                refused.clear()
                async with session.get(url, allow_redirects=False) as response:
                    if not (300 <= response.status < 400 and "Location" in response.headers):
                        return await _page(url, response)
                    url = _checked(response.headers["Location"], url)
    except (aiohttp.InvalidURL, UnicodeError):
        raise ToolError(_REFUSAL) from None
    except (aiohttp.ClientError, OSError) as error:
        if refused and isinstance(error, aiohttp.ClientConnectorError):
            raise ToolError(_REFUSAL) from None
        raise ToolError(f"{url.host} cannot be read: {trouble(error)}.") from error
    raise ToolError(f"The page redirects more than {MOST_REDIRECTS} times.")


async def _page(url: URL, response: aiohttp.ClientResponse) -> FetchedPage:
    if response.status >= 300:
        raise ToolError(f"{url.host} answered with status {response.status}.")
    return FetchedPage(
        url, response.headers.get("Content-Type"), await read_body(response, MOST_BYTES)
    )


def _checked(address: str, origin: URL | None = None) -> URL:
    try:
        url = origin.join(URL(address)) if origin else URL(address.strip())
        usable = url.scheme in ("http", "https") and url.host and url.port
    except ValueError:
        usable = False
    if not usable:
        raise ToolError("Only an address that starts with http:// or https:// can be read.")
    if url.user or url.password:
        raise ToolError("An address with a user name or password cannot be read.")
    return url.with_fragment(None)
