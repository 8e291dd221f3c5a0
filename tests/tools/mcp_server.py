"""A real MCP server. With a port (0 for any) it serves HTTP, and otherwise stdio."""

import asyncio
import os
import socket
import sys
import time

import mcp_types as types
import uvicorn
from mcp.server import Server
from mcp.server.stdio import stdio_server

NAMES = ("add", "whoami", "picture", "structured", "fail", "die", "wait", "weather.今天")
HINTS = {"add": {"read_only_hint": True}, "whoami": {"idempotent_hint": True}}


async def list_tools(context, params):
    start = int(params.cursor) if params and params.cursor else 0
    tools = [
        types.Tool(
            name=name,
            description=f"Does {name}.",
            input_schema={"type": "object"},
            annotations=types.ToolAnnotations(**HINTS.get(name, {})),
        )
        for name in NAMES[start : start + 3]
    ]
    following = str(start + 3) if start + 3 < len(NAMES) else None
    return types.ListToolsResult(tools=tools, next_cursor=following)


def text(words, **more):
    return types.CallToolResult(content=[types.TextContent(text=str(words))], **more)


async def call_tool(context, params):
    print("chatter on stderr", file=sys.stderr)
    given = context.request.headers["X-Pass"] if context.request else os.environ.get("PASS")
    match params.name:
        case "add":
            total = sum(params.arguments.values())
            return text(total, structured_content={"result": total})
        case "whoami":
            return text(f"{os.getpid()} {given} {os.environ.get('OTHER_KEY')}")
        case "picture":
            image = types.ImageContent(data="AAAA", mime_type="image/png")
            sound = types.AudioContent(data="AAAA", mime_type="audio/wav")
            return types.CallToolResult(content=[image, sound])
        case "structured":
            return types.CallToolResult(content=[], structured_content={"城市": 1})
        case "fail":
            return text(f"{given} was turned down", is_error=True)
        case "die":
            os._exit(1)
        case "wait":
            await asyncio.Event().wait()
    return text(params.name)


async def over_stdio(server):
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


if __name__ == "__main__":
    server = Server("test", on_list_tools=list_tools, on_call_tool=call_tool)
    if sys.argv[1:] and sys.argv[1].isdigit():
        listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
        print(listener.getsockname()[1], flush=True)
        config = uvicorn.Config(server.streamable_http_app(), log_level="critical")
        uvicorn.Server(config).run([listener])
    else:
        asyncio.run(over_stdio(server))
        if "linger" in sys.argv:
            time.sleep(60)
