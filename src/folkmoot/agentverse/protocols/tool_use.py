"""Runs a seat's tools when it calls them in text, as `Action: NAME`, and not as functions."""

import asyncio
import inspect
from functools import partial
from pathlib import Path
from typing import Any

from folkmoot.agentverse.protocols.actions import as_object
from folkmoot.agentverse.protocols.memories import SeatHistory
from folkmoot.agentverse.protocols.troupe import Troupe
from folkmoot.agentverse.tool_names import counterparts
from folkmoot.core.files import make_private_folder
from folkmoot.core.tool import Tool, ToolContext, ToolError
from folkmoot.text.authorship import continued

MOST_CALLS = 5
"""In one turn."""
_SHOWN = 4000


class Toolbox:
    def __init__(self, troupe: Troupe, seat: str) -> None:
        self._troupe, self._floor, self._seat = troupe, troupe.floor, seat
        self._memory = SeatHistory(troupe.floor, seat, troupe.parts[seat].tool_memory, troupe.words)
        self._listing: dict[str, str] | None = None
        self._observed: list[str] = []
        self.calls = 0

    async def begin_turn(self) -> None:
        if self._listing is None:
            self._listing = await self._floor.record("tools", self._describe, idempotent=True)
        self._observed, self.calls = await self._memory.recall(), 0

    @property
    def values(self) -> dict[str, str]:
        listing, words = self._listing or {}, self._troupe.words
        lines = [f"> {name}: {about}" for name, about in listing.items()]
        spent = [words("tool.enough")] if self.calls >= MOST_CALLS else []
        return {
            "tools": "\n".join(lines) or words("tool.none"),
            "tool_names": ", ".join(listing),
            "tool_observation": "\n".join([*self._observed, *spent]),
        }

    async def use(self, reply: str, called: str, given: str) -> None:
        listing = self._listing or {}
        names = (called, called.casefold(), *counterparts(called))
        if name := next((each for each in names if each in listing), ""):
            work = partial(self._run, name, given)
            result = await self._floor.record(f"tool {name}", work, idempotent=name in _HARMLESS)
        else:
            result = self._troupe.words(
                "tool.unknown", name=called, tools=", ".join(listing) or "-"
            )
        facts = {"seat": self._seat, "tool": name or called, "input": given, "result": result}
        await self._floor.note(f"{self._seat} used {name or called}: {result:.200}", facts)
        self._observed.append(line := f"{reply}\nObservation: {continued(result)}")
        self._memory.add(line)
        self.calls += 1

    async def _describe(self) -> dict[str, str]:
        return {
            name: f"{tool.description} JSON input: {', '.join(_parameters(tool)) or '-'}."
            for name, tool in (await self._tools()).items()
        }

    async def _run(self, name: str, given: str) -> str:
        tool = (await self._tools())[name]
        wanted, arguments = _parameters(tool), as_object(given) or {"": given.strip("\"'`")}
        # The config's examples name the input as the old tool did.
        if wanted and not set(wanted) & set(arguments):
            arguments = {wanted[0]: str(next(iter(arguments.values())))}
        try:
            async with asyncio.timeout(tool.timeout):
                output = await tool.run(arguments, self._context())
        except (ToolError, TimeoutError) as error:
            return f"Error: {str(error) or 'it took too long'}"[:_SHOWN]
        found = (f"{passage.source}\n{passage.text}" for passage in output.passages)
        return "\n\n".join(filter(None, (output.text, *found)))[:_SHOWN]

    async def _tools(self) -> dict[str, Tool]:
        """One that needs a person's approval can only be called as a function."""
        from folkmoot.tools import open_toolkit

        entries = next(agent.tools for agent in self._floor.agents if agent.name == self._seat)
        found = [tool for entry in entries for tool in await open_toolkit(entry)(self._context())]
        return {tool.name: tool for tool in found if not tool.approval}

    def _context(self) -> ToolContext:
        # The engine lists the same tools, and has passed on their warnings.
        privacy = self._floor.privacy
        return ToolContext(
            self._seat, self._workspace, _call, None, lambda warning: None, privacy, _SHOWN
        )

    def _workspace(self) -> Path:
        make_private_folder(self._floor.workspace)
        return self._floor.workspace


_HARMLESS = ("calculator", "python", "web_search", "read_page", "list_files", "read_file")


def _parameters(tool: Tool) -> list[str]:
    return list(tool.parameters.get("properties", ()))


async def _call(function: Any, *arguments: Any) -> Any:
    value = await asyncio.to_thread(function, *arguments)
    return await value if inspect.isawaitable(value) else value
