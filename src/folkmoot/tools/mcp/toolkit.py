"""An MCP server's tools as ours."""

import asyncio
import json
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from folkmoot.core.errors import suggest
from folkmoot.core.model import Image
from folkmoot.core.secrets import redact
from folkmoot.core.tool import Output, Tool, ToolContext, ToolError
from folkmoot.tools.descriptions import note
from folkmoot.tools.environment import NotSetUp
from folkmoot.tools.mcp.target import Target, target_of
from folkmoot.tools.options import ToolOptions

if TYPE_CHECKING:
    import mcp_types

_PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp")


def is_installed() -> bool:
    # Only version 2 of the SDK brings the second package.
    return bool(find_spec("mcp") and find_spec("mcp_types"))


def check(options: ToolOptions) -> Target:
    if not is_installed():
        raise NotSetUp('MCP servers need an extra. Run: pip install "folkmoot[mcp]"')
    return target_of(options)


async def tools(options: ToolOptions) -> Sequence[Tool]:
    target = check(options)
    # The SDK takes most of a second to import, which other conversations should not wait for.
    await asyncio.to_thread(import_module, "folkmoot.tools.mcp.connection")
    from folkmoot.tools.mcp.connection import list_tools

    offered = {tool.name: tool for tool in await list_tools(target)}
    if not offered:
        raise ToolError(f"{target.label} has no tools.")
    for name in options.only or ():
        if name not in offered:
            raise ToolError(f'{target.label} has no tool "{name}". {suggest(name, offered)}')
    # In an order of our own, so that a prompt does not change with the server's.
    return [_ours(offered[name], target, options) for name in sorted({*(options.only or offered)})]


def _ours(theirs: "mcp_types.Tool", target: Target, options: ToolOptions) -> Tool:
    from folkmoot.tools.mcp.connection import call_tool

    hints = theirs.annotations
    hinted = bool(hints and (hints.read_only_hint or hints.idempotent_hint))
    idempotent = hinted if options.idempotent is None else options.idempotent

    async def run(arguments: dict[str, Any], context: ToolContext) -> Output:
        result = await call_tool(target, theirs.name, arguments, repeatable=idempotent)
        output = _output(result)
        if result.is_error:
            raise ToolError(redact(output.text, target.variables) or "The tool failed.")
        return output if output.text or output.images else Output(note("done"))

    schema = {"type": "object", "properties": {}, **theirs.input_schema}
    return Tool(theirs.name, theirs.description or theirs.title or "", schema, run, idempotent)


def _output(result: "mcp_types.CallToolResult") -> Output:
    texts, images = [], []
    for block in result.content:
        if block.type == "text":
            texts.append(block.text)
        elif block.type == "image" and block.mime_type in _PICTURES:
            images.append(Image(block.mime_type, block.data))
        elif block.type == "resource_link":
            texts.append(f"{block.name}: {block.uri}")
        elif block.type == "resource" and hasattr(block.resource, "text"):
            texts.append(block.resource.text)
        else:
            texts.append(note("left_out", what=getattr(block, "mime_type", block.type)))
    # Servers usually repeat structured content as text, and once is enough.
    if result.structured_content is not None and all(b.type != "text" for b in result.content):
        texts.append(json.dumps(result.structured_content, ensure_ascii=False))
    return Output("\n\n".join(texts), images=images)
