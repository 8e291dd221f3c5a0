"""The tools that list, read and write files in the run's workspace."""

import asyncio
import base64
import re
from collections.abc import Callable, Sequence
from itertools import islice
from typing import TypeVar

from folkmoot.core.decoding import decoded
from folkmoot.core.model import Image
from folkmoot.core.secrets import without_keys
from folkmoot.core.tool import Output, Tool, ToolContext, ToolError
from folkmoot.tools.descriptions import built_in, note
from folkmoot.tools.options import FILE_TOOLS, ToolOptions
from folkmoot.tools.parts import Part, fitting, part_of
from folkmoot.tools.workspace import Workspace, fingerprint

_T = TypeVar("_T")
_MOST_LISTED = 200
_PART_CHARACTERS = 8000
_PICTURES = {
    "image/png": rb"\x89PNG\r\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF....WEBP",
}


async def tools(options: ToolOptions) -> Sequence[Tool]:
    offered = [built_in(list_files), built_in(read_file), built_in(write_file)]
    return [tool for tool in offered if tool.name in (options.only or FILE_TOOLS)]


async def list_files(context: ToolContext, folder: str = "") -> Output:
    found = await _on_disk(context, lambda it: list(islice(it.files(folder), _MOST_LISTED + 1)))
    lines = [note("listed", path=path, size=size) for path, size in found[:_MOST_LISTED]]
    if len(found) > _MOST_LISTED:
        lines.append(note("more_files"))
    return Output("\n".join(lines) or note("no_files"))


async def read_file(context: ToolContext, path: str, part: Part = 1) -> Output:
    data = await _on_disk(context, lambda workspace: workspace.read(path))
    for media_type, signature in _PICTURES.items():
        if re.match(signature, data):
            return Output(images=[Image(media_type, base64.b64encode(data).decode(), path)])
    return await asyncio.to_thread(_part, data, path, part, context)


def _part(data: bytes, path: str, part: int, context: ToolContext) -> Output:
    # Before it is cut, since half a key would not be recognised.
    text = without_keys(_decode(data, path)) or note("empty_file")

    def cut(start: int, room: int) -> tuple[Output, int]:
        shown = fitting(text[start : start + _PART_CHARACTERS], room, context)
        return Output(shown), start + len(shown)

    return part_of(text, part, cut, context)


async def write_file(context: ToolContext, path: str, content: str) -> Output:
    data, name = content.encode(errors="replace"), f"wrote {path}"
    ours = context.bookmark(name)
    if kept := await _on_disk(context, lambda workspace: workspace.write(path, data, ours)):
        context.warn(kept)
    return Output(note("written", path=path, size=len(data)), bookmark=(name, fingerprint(data)))


async def _on_disk(context: ToolContext, work: Callable[[Workspace], _T]) -> _T:
    try:
        root = context.workspace()
        return await asyncio.to_thread(
            lambda: work(Workspace(root, context.privacy(), context.seat))
        )
    except OSError as error:
        raise ToolError(f"That did not work: {error.strerror}.") from error


def _decode(data: bytes, path: str) -> str:
    try:
        return decoded(data, "replace")
    except UnicodeDecodeError:
        raise ToolError(f'"{path}" is neither text nor a picture.') from None
