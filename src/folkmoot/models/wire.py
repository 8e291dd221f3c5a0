"""Sends one request again and again, with a new body each time.

aiohttp's session works out the URL, headers, cookies and payload anew for every request, which is a
fifth of a turn's CPU time. So this uses the layer beneath it: connecting, pooling, TLS, proxies,
parsing and decompressing are still aiohttp's. That layer may change with aiohttp's minor version,
which pyproject.toml therefore bounds. No redirect is followed: it could take the key elsewhere.
"""

import asyncio
from collections.abc import Mapping
from typing import NamedTuple

import aiohttp
from aiohttp.connector import Connection
from yarl import URL

from folkmoot.core.network import tls_context
from folkmoot.models.connections import CONNECT_SECONDS, pooled

_PATIENCE = aiohttp.ClientTimeout(connect=CONNECT_SECONDS)


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    content: aiohttp.StreamReader


class Wire:
    def __init__(self, method: str, url: str, headers: Mapping[str, str], proxy: str | None):
        if not all(f"{name}{value}".isprintable() for name, value in headers.items()):
            raise aiohttp.InvalidURL(url)
        try:
            self._request = aiohttp.ClientRequest(
                method,
                URL(url),
                headers={"user-agent": "folkmoot", **headers},
                loop=asyncio.get_running_loop(),
                proxy=URL(proxy) if proxy else None,
                ssl=tls_context() if url.startswith("https") else True,
            )
        except ValueError:
            raise aiohttp.InvalidURL(url) from None
        self._once = headers.get("connection", "").lower() == "close"
        self._head = b""

    async def connect(self) -> Connection:
        """Whoever gets it must hand it to `finish`."""
        connector = await pooled("aiohttp", _new_connector, aiohttp.TCPConnector.close)
        try:
            return await connector.connect(self._request, [], _PATIENCE)
        except TimeoutError:
            raise aiohttp.ConnectionTimeoutError from None

    async def send(self, connection: Connection, body: bytes) -> Response:
        protocol = connection.protocol
        if protocol is None or protocol.transport is None or protocol.transport.is_closing():
            raise aiohttp.ServerDisconnectedError
        protocol.set_response_params(read_until_eof=True)
        head = self._head or self._write_head()
        protocol.transport.write(b"%bcontent-length: %d\r\n\r\n%b" % (head, len(body), body))
        while True:
            message, content = await protocol.read()
            if message.code == 101 or not 100 <= message.code < 200:
                return Response(message.code, message.headers, content)

    def finish(self, connection: Connection, *, whole: bool) -> None:
        """It is kept for the next request only if both sides have said all that they had to."""
        transport = connection.transport
        if whole and not self._once and transport and not transport.get_write_buffer_size():
            connection.release()
            return
        if transport:
            # Closing would go on sending a body that nobody waits for.
            transport.abort()
        connection.close()

    def _write_head(self) -> bytes:
        """Only once connected, since that is when a proxy's login joins the headers."""
        request = self._request
        target = request.url if request.proxy and not request.is_ssl() else request.url.raw_path_qs
        headers = (pair for pair in request.headers.items() if pair[0].lower() != "content-length")
        lines = [f"{request.method} {target} HTTP/1.1", *map(": ".join, headers), ""]
        self._head = "\r\n".join(lines).encode()
        return self._head


def _new_connector() -> aiohttp.TCPConnector:
    # The throttle limits calls per endpoint; a second queue here would eat into timeouts.
    return aiohttp.TCPConnector(limit=0, ttl_dns_cache=60)
