"""Serves the tools on standard input and output, and runs each call with its progress."""

import asyncio
import itertools
import os
import sys
from collections.abc import Sequence
from contextlib import aclosing, redirect_stdout, suppress
from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from folkmoot.cli.interrupts import on_interrupt
from folkmoot.cli.mcp.offers import Arguments, OfferedTool
from folkmoot.cli.mcp.outcome import outcome_of, refusal
from folkmoot.core.errors import FolkmootError, suggest
from folkmoot.core.events import End, Speaking, Start
from folkmoot.core.tracebacks import describe
from folkmoot.store import RunStore

MOST_CALLS = 8
_QUIET_SECONDS = 10.0
"""Some clients give up on a call that reports no progress."""
_BREATH_SECONDS = 0.05


class _Progress:
    """The latest news of a call. The run never waits for a client to read it."""

    def __init__(self) -> None:
        self.text, self.changed = "Preparing the run.", asyncio.Event()

    def tell(self, text: str) -> None:
        self.text = text
        self.changed.set()


class ToolServer:
    def __init__(self, offers: Sequence[OfferedTool], store: RunStore, *, own_store: bool) -> None:
        self._offers, self._store = {offer.name: offer for offer in offers}, store
        # A store's URL may hold a password, so a caller is not told it.
        self._resume_flags = ["--store", "STORE"] if own_store else []
        self._runs: set[asyncio.Task[types.CallToolResult]] = set()

    async def serve(self) -> None:
        """Until the client closes standard input. Runs that are still going are interrupted."""
        server: Server[Any] = Server(
            "folkmoot",
            version=version("folkmoot"),
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
        )
        loop, interrupted = asyncio.get_running_loop(), asyncio.Event()
        watcher = asyncio.create_task(self._exit_when(interrupted))

        def interrupt() -> None:
            loop.call_soon_threadsafe(interrupted.set)

        with on_interrupt(interrupt):
            async with stdio_server() as (incoming, outgoing):
                # What stayed in the buffer of the real one would reach the client at exit.
                with redirect_stdout(sys.stderr):
                    try:
                        await server.run(incoming, outgoing, server.create_initialization_options())
                    finally:
                        await self._stop_runs()
        watcher.cancel()

    async def _exit_when(self, interrupted: asyncio.Event) -> None:
        await interrupted.wait()
        await self._stop_runs()
        # The thread that waits for standard input cannot be stopped, and would hold up the exit.
        os._exit(130)

    async def _stop_runs(self) -> None:
        while runs := set(self._runs):
            for run in runs:
                _stop(run)
            await asyncio.wait(runs)

    async def _list_tools(self, _: ServerRequestContext[Any], __: object) -> types.ListToolsResult:
        tools = [
            types.Tool(name=offer.name, description=offer.description, input_schema=offer.schema)
            for offer in self._offers.values()
        ]
        return types.ListToolsResult(tools=tools)

    async def _call_tool(
        self, context: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if call.name not in self._offers:
            hint = suggest(call.name, self._offers)
            return refusal(f'There is no tool "{call.name:.80}". {hint}')
        if len(self._runs) >= MOST_CALLS:
            return refusal(f"{MOST_CALLS} calls are going, which is the limit. Wait for one.")
        progress = _Progress()
        # A task of its own, since a cancelled handler can await nothing, and a run must record
        # that it was interrupted.
        run = asyncio.create_task(
            self._run(self._offers[call.name], call.arguments or {}, progress)
        )
        self._runs.add(run)
        run.add_done_callback(self._runs.discard)
        run.add_done_callback(lambda _: progress.changed.set())
        try:
            for step in itertools.count(1):
                with suppress(TimeoutError):
                    await asyncio.wait_for(progress.changed.wait(), _QUIET_SECONDS)
                if run.done():
                    break
                progress.changed.clear()
                await context.session.report_progress(step, message=progress.text)
                await asyncio.wait([run], timeout=_BREATH_SECONDS)
        finally:
            _stop(run)
        return refusal("The server is stopping.") if run.cancelled() else run.result()

    async def _run(
        self, offer: OfferedTool, arguments: Arguments, progress: _Progress
    ) -> types.CallToolResult:
        try:
            talk = await asyncio.to_thread(offer.conversation, arguments, self._store)
        except Exception as error:
            return refusal(f"No run was started: {_in_words(error)}")
        end = None
        try:
            async with aclosing(talk.stream(tokens=False)) as events:
                async for event in events:
                    if isinstance(event, Start):
                        progress.tell(f"Run {event.run} has started.")
                    elif isinstance(event, Speaking):
                        # Never its words, which may be secret.
                        progress.tell(f"Run {talk.run_id}: {event.seat} ({event.purpose}).")
                    elif isinstance(event, End):
                        end = event
        except Exception as error:
            # What a protocol raises has become the run's end, which says it better.
            if not (end and end.status == "failed"):
                return refusal(f"[Failed] Run {talk.run_id} gave no result. {_in_words(error)}")
        finally:
            await asyncio.to_thread(talk.close)
        assert end, "A stream ends with one."
        return outcome_of(talk.events, end, self._resume_flags)


def _stop(run: asyncio.Task[Any]) -> None:
    """Only once, so that it is not cut off while it records its end."""
    if not run.cancelling():
        run.cancel()


def _in_words(error: Exception) -> str:
    return str(error) if isinstance(error, FolkmootError) else describe(error)
