"""Long results, a part at a time."""

from collections.abc import Sequence
from typing import Annotated, TypeVar

from annotated_types import Ge

from folkmoot.core.tool import ToolError
from folkmoot.tools.descriptions import note

_T = TypeVar("_T")
Part = Annotated[int, Ge(1)]


def part_of(whole: Sequence[_T], part: int, size: int) -> tuple[Sequence[_T], str]:
    """The part, and a line on how to get the next. If there is only one, the line is empty."""
    parts = max(1, -(-len(whole) // size))
    if part > parts:
        raise ToolError(f"There is no part {part}. The last is {parts}.")
    line = note("part" if part < parts else "last_part", part=part, parts=parts, following=part + 1)
    return whole[(part - 1) * size : part * size], line if parts > 1 else ""
