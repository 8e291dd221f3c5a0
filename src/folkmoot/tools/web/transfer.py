"""What searching and reading have in common on the wire."""

from typing import Any

import aiohttp

from folkmoot.core.network import tls_context
from folkmoot.core.tool import ToolError


def new_session(seconds: float, **connector: Any) -> aiohttp.ClientSession:
    """One for each call, so that nothing needs closing and no cookie outlives it."""
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(ssl=tls_context(), **connector),
        timeout=aiohttp.ClientTimeout(total=seconds, sock_connect=10),
        headers={"User-Agent": "folkmoot"},
    )


async def read_body(response: aiohttp.ClientResponse, most: int) -> bytes:
    """Counted after decompression, since a small download can unpack into gigabytes."""
    body = bytearray()
    async for chunk in response.content.iter_chunked(1 << 16):
        body += chunk
        if len(body) > most:
            raise ToolError(f"The answer is too large to read: over {most:,} bytes.")
    return bytes(body)


def trouble(error: Exception) -> str:
    """In our own words, since aiohttp's may quote an address with its password."""
    if isinstance(error, TimeoutError):
        return "it did not answer in time"
    if isinstance(error, aiohttp.ClientSSLError):
        return "no secure connection could be made"
    if isinstance(error, aiohttp.ClientProxyConnectionError | aiohttp.ClientHttpProxyError):
        return "the proxy did not let the request through"
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return "its name is not known"
    if isinstance(error, aiohttp.ClientConnectorError):
        return "no connection could be made"
    return "its answer was cut off or garbled"
