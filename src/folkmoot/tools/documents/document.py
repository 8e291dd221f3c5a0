"""The text of a file, whatever its format, with the marks that tell where a part of it lies."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Unit = Literal["page", "row", "line", "time", "heading"]

LONGEST_PLACE = 80

_UNPRINTABLE = re.compile("\x1b\\[[\\d;]{0,20}m|[\x00-\x08\x0e-\x1f\x7f\ufeff\ud800-\udfff]")
"""Terminal colours, control characters, and halves of a pair that cannot be stored."""
_SPACES = re.compile(r"(?<=\S)(?<!^[-+])[ \t]{2,}")
"""Not after the sign that starts a line of a diff, where they are the code's indentation."""
_RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_PREFIXES = {"page": ("p.", "pp."), "row": ("row", "rows"), "line": ("line", "lines")}


class UnreadableFile(Exception):
    """Why a file gives no text, worded to follow its name."""


class NotADocument(UnreadableFile):
    """The file is of a kind that holds no text to read, such as a picture or a program."""


@dataclass(frozen=True, slots=True)
class Block:
    """A page, row, line, cue or paragraph."""

    text: str
    place: str = ""
    joint: str = "\n\n"
    """What parts it from the block before."""


@dataclass(frozen=True, slots=True)
class Document:
    text: str
    unit: Unit = "heading"
    marks: tuple[tuple[int, str], ...] = ()
    """The offset at which each page, row, line, cue or section begins, and what it is called."""
    warning: str = ""
    """What is missing from the text, such as scanned pages, worded to follow the file's name."""

    def locate(self, start: int, end: int) -> str:
        """Where `text[start:end]` lies, as a reader would look it up."""
        first, last = self._place(start), self._place(end - 1)
        if not first or self.unit not in _PREFIXES:
            return first
        one, several = _PREFIXES[self.unit]
        return f"{one} {first}" if first == last else f"{several} {first}-{last}"

    def _place(self, offset: int) -> str:
        after = bisect_right(self.marks, offset, key=lambda mark: mark[0])
        return self.marks[after - 1][1] if after else ""


def assemble(blocks: Iterable[Block], unit: Unit, warning: str = "") -> Document:
    parts: list[str] = []
    marks: list[tuple[int, str]] = []
    length = 0
    for block in blocks:
        if not (text := _tidy(block.text)):
            continue
        joint = block.joint if parts else ""
        place = one_line(block.place)[:LONGEST_PLACE]
        if not marks or marks[-1][1] != place:
            marks.append((length + len(joint), place))
        parts += joint, text
        length += len(joint) + len(text)
    return Document("".join(parts), unit, tuple(marks), warning)


def one_line(text: str) -> str:
    return " ".join(_UNPRINTABLE.sub("", text).split())


def raised(text: str) -> str:
    """Superscript figures as such, so that 10⁶ is not read as 106. Other text stays."""
    return text.translate(_RAISED) if re.fullmatch(r"[-−+]?[0-9]+", text) else text


def _tidy(text: str) -> str:
    # Short runs of white space keep neighbouring passages close enough to be seen to adjoin.
    lines = (_SPACES.sub(" ", line.rstrip()) for line in _UNPRINTABLE.sub("", text).splitlines())
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip("\n")
