"""Long results, a part at a time, each small enough to reach the model whole.

A result's room shrinks as a prompt fills, so parts differ in size. Each leaves a bookmark in the
log, from which the next one starts.
"""

import zlib
from collections.abc import Callable
from dataclasses import replace
from typing import Annotated

from annotated_types import Ge

from folkmoot.core.tool import Output, ToolContext, ToolError
from folkmoot.tools.descriptions import note

Part = Annotated[int, Ge(1)]
Cut = Callable[[int, int], tuple[Output, int]]
"""Given an offset and a room in tokens: as much as fits from there, and the offset after it."""

_LEAST_ROOM = 15
_LOOK_BACK = 50


def part_of(text: str, part: int, cut: Cut, context: ToolContext) -> Output:
    """One part of `text`, under a line on how to get the next, unless it is the only one."""
    name = f"{context.seat} {zlib.crc32(text.encode(errors='replace')):x}"
    heading = note("part", part=len(text), parts=len(text), following=len(text))
    room = context.room - context.tokens(heading) - 2
    earlier = range(1, part)[::-1][:_LOOK_BACK]
    number = next((n for n in earlier if context.bookmark(f"{name} {n}")), 0)
    end = context.bookmark(f"{name} {number}") or 0
    while True:
        if number and end >= len(text):
            raise ToolError(f"There is no part {part}. The last is {number}.")
        start, number = end, number + 1
        output, end = cut(start, room)
        if number == part:
            break
    if end >= len(text):
        line = note("last_part", part=part) if part > 1 else ""
    else:
        parts = part - (end - len(text)) // (end - start)
        line = note("part", part=part, parts=parts, following=part + 1)
    shown = f"[{line}]\n{output.text}" if line and output.text else line or output.text
    return replace(output, text=shown, bookmark=(f"{name} {part}", end))


def fitting(text: str, room: int, context: ToolContext) -> str:
    """As much of the start of `text` as fits, to the end of a line or a word if one is near."""
    size, room = len(text), max(room, _LEAST_ROOM)
    while (tokens := context.tokens(text[:size])) > room:
        size = min(size - 1, size * room // tokens)
    breaks = (text.rfind(mark, size * 3 // 4, size) + 1 for mark in "\n。 ")
    return text if size == len(text) else text[: next(filter(None, breaks), size)]
