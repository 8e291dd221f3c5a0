"""Connections to MCP servers: shared, made again when they break, and ended with the process."""

import asyncio
import atexit
import logging
import os
import tempfile
import threading
from contextlib import AsyncExitStack, suppress
from typing import Any, TextIO

import httpx2
from mcp import Client, MCPError, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError
from mcp_types import CallToolResult, Tool

from folkmoot.core.secrets import redact
from folkmoot.core.tool import ToolError
from folkmoot.tools.environment import explain
from folkmoot.tools.mcp.target import Target

START_SECONDS = 60.0
"""Long enough for `npx` or `uvx` to fetch a server on first use."""
_STOP_SECONDS = 6.0
"""The SDK closes the server's input, and then sends two signals, two seconds apart."""
_MOST_PAGES = 100

# With no handler at all, logging would print the SDK's tracebacks among the speeches.
logging.getLogger("mcp").addHandler(logging.NullHandler())

_connections: dict[tuple[asyncio.AbstractEventLoop, Target], "_Connection"] = {}
_unfinished: set["_Connection"] = set()


async def list_tools(target: Target) -> list[Tool]:
    return (await _connected(target)).tools


async def call_tool(
    target: Target, name: str, arguments: dict[str, Any], *, repeatable: bool
) -> CallToolResult:
    """A call that met a broken connection may have had its effect, so not all are sent again."""
    tries_left = 1
    while True:
        connection = await _connected(target)
        sent = False
        try:
            if target.command and not repeatable:
                # The SDK tells of a server that died while idle only by failing a request.
                await connection.client.list_tools(cache_mode="bypass")
            sent = True
            return await connection.client.call_tool(name, arguments)
        except (ConnectionClosedError, SessionNotFoundError) as error:
            connection.stop.set()
            harmless = repeatable or not sent or isinstance(error, SessionNotFoundError)
            if not (tries_left and harmless):
                raise ToolError(
                    f"{target.label} went away, and the call may or may not have taken effect. "
                    "The next call connects again."
                ) from error
            tries_left -= 1
        except Exception as error:
            raise ToolError(explain(error, target.variables)) from error


async def _connected(target: Target) -> "_Connection":
    key = (asyncio.get_running_loop(), target)
    if key not in _connections or _connections[key].stop.is_set():
        _connections[key] = _Connection(target)
    connection = _connections[key]
    await connection.settled.wait()
    if connection.failure:
        raise ToolError(connection.failure)
    return connection


class _Connection:
    client: Client
    tools: list[Tool]

    def __init__(self, target: Target) -> None:
        self._target = target
        self._status = 0
        self.failure = f"{target.label} was stopped as it started."
        self.settled, self.stop = asyncio.Event(), asyncio.Event()
        self.finished = threading.Event()
        self.process = os.getpid()
        # The SDK's client must be entered and left by one task, which outlives any one call.
        self.task = asyncio.create_task(self._live())
        _unfinished.add(self)

    async def _live(self) -> None:
        try:
            # A file, since a pipe that nobody read would fill up and stall the server.
            with tempfile.TemporaryFile("a+", encoding="utf-8", errors="replace") as log:
                try:
                    await self._serve(log)
                except Exception as error:
                    if not self.settled.is_set():
                        self.failure = self._explain(error, log)
        finally:
            self.stop.set()
            self.settled.set()
            self.finished.set()
            _unfinished.discard(self)

    async def _serve(self, log: Any) -> None:
        async with asyncio.timeout(START_SECONDS) as starting, AsyncExitStack() as stack:
            transport = await self._transport(stack, log)
            self.client = await stack.enter_async_context(Client(transport))
            self.tools = await self._list()
            starting.reschedule(None)
            self.failure = ""
            self.settled.set()
            await self.stop.wait()

    async def _transport(self, stack: AsyncExitStack, log: TextIO) -> Any:
        target = self._target
        if target.command:
            program, *arguments = target.command
            server = StdioServerParameters(
                command=program, args=arguments, env=dict(target.env), cwd=target.cwd
            )
            return stdio_client(server, errlog=log)
        # A call's own timeout bounds the wait for its answer.
        http = httpx2.AsyncClient(headers=target.headers, timeout=httpx2.Timeout(30, read=None))
        http.event_hooks["response"].append(self._note_status)
        await stack.enter_async_context(http)
        return streamable_http_client(target.url, http_client=http, keep_open_on_network_error=True)

    async def _note_status(self, response: httpx2.Response) -> None:
        """The SDK's error does not tell a wrong key from a wrong path."""
        self._status = response.status_code

    async def _list(self) -> list[Tool]:
        tools: dict[str, Tool] = {}
        cursor = None
        for _ in range(_MOST_PAGES):
            page = await self.client.list_tools(cursor=cursor)
            tools |= {tool.name: tool for tool in page.tools}
            if not (cursor := page.next_cursor):
                return list(tools.values())
        raise ToolError("its list of tools has no end")

    def _explain(self, error: BaseException, log: Any) -> str:
        target = self._target
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, TimeoutError):
            cause = f"no answer in {START_SECONDS:g} seconds"
        elif self._status >= 400:
            cause = f"status {self._status}"
        else:
            cause = str(error) if isinstance(error, MCPError) else explain(error)
        log.buffer.seek(max(0, log.buffer.seek(0, os.SEEK_END) - 4000))
        said = log.buffer.read().decode(errors="replace").strip().rpartition("\n")[2]
        advice = 'Check "url" and "headers".' if target.url else "Try its command in a terminal."
        if target.url.partition("?")[0].rstrip("/").endswith("/sse"):
            advice = "The older SSE transport is not supported. Try the address that ends in /mcp."
        last_words = f" Its last words: {said}" if said else ""
        message = f"{target.label} could not be used ({cause}). {advice}{last_words}"
        return redact(message, target.variables)


@atexit.register
def _stop_all() -> None:
    """Servers are given the time to end, which a loop that is merely abandoned would not give."""
    waiting = []
    for connection in list(_unfinished):
        loop = connection.task.get_loop()
        if connection.process == os.getpid() and loop.is_running():
            with suppress(RuntimeError):
                started = connection.settled.is_set()
                loop.call_soon_threadsafe(
                    connection.stop.set if started else connection.task.cancel
                )
                waiting.append(connection)
    for connection in waiting:
        connection.finished.wait(_STOP_SECONDS)
