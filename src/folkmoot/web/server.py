"""The uvicorn server and its socket. On shutdown it ends every run cleanly."""

import asyncio
import errno
import ipaddress
import socket
from collections.abc import Callable

import uvicorn

from folkmoot.core.errors import InputError
from folkmoot.web.app import create_app
from folkmoot.web.dependencies import ServerState
from folkmoot.web.settings import Settings

_GRACE_SECONDS = 1
"""For responses to end, once the runs have. A reader that has stalled is then cut off."""


def listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family, backlog=1024)
    except (OSError, UnicodeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise InputError(
                f"port {port} is in use, perhaps by another `folkmoot serve`. Choose another with "
                "--port, or any free one with --port 0."
            ) from None
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot listen on {host}:{port}: {cause}. Check both.") from None
    # Connections inherit it. Without it a reply's body waits some 40 ms for its headers' ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def is_exposed(listener: socket.socket) -> bool:
    return not ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = "::1" if ":" in host else "127.0.0.1"
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class WebServer(uvicorn.Server):
    def __init__(self, settings: Settings, on_ready: Callable[[], None]) -> None:
        self.state, self._on_ready = ServerState(settings), on_ready
        super().__init__(
            uvicorn.Config(
                create_app(self.state),
                # An access log would hold the links' tokens.
                access_log=False,
                log_config=None,
                lifespan="off",
                ws="none",
                server_header=False,
                timeout_graceful_shutdown=5 * _GRACE_SECONDS,
            )
        )

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await asyncio.to_thread(self.state.uploads.sweep, self.state.logs.store.setups)
        await super().startup(sockets)
        self._on_ready()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await self.state.runs.close()
        # Left to uvicorn's own timeout, a stalled reader would be reported as an error.
        asyncio.get_running_loop().call_later(_GRACE_SECONDS, self._hang_up)
        await super().shutdown(sockets)

    def _hang_up(self) -> None:
        for connection in list(self.server_state.connections):
            connection.transport.abort()
