"""The text of a file, whatever its format, with the marks that tell where a part of it lies."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

Unit = Literal["page", "slide", "row", "line", "time", "heading"]

LONGEST_PLACE = 80
MOST_CHARACTERS = 50_000_000
ENCRYPTED = "is encrypted. Save a copy without the password."

_UNPRINTABLE = re.compile("\x1b\\[[\\d;]{0,20}m|[\x00-\x08\x0e-\x1f\x7f\ufeff\ud800-\udfff]")
"""Terminal colours, control characters, and halves of a pair that cannot be stored."""
_SPACES = re.compile(r"(?<=\S)(?<!^[-+])[ \t]{2,}")
"""Not after the sign that starts a line of a diff, where they are the code's indentation."""
_RAISED = str.maketrans("0123456789+-−–()", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁽⁾")
_MOST_NAMED = 5
_PREFIXES = {
    "page": ("p.", "pp."),
    "slide": ("slide", "slides"),
    "row": ("row", "rows"),
    "line": ("line", "lines"),
}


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
    part: str = ""
    """The sheet that it is in."""


@dataclass(frozen=True, slots=True)
class Document:
    text: str
    unit: Unit = "heading"
    marks: tuple[tuple[int, str], ...] = ()
    """The offset at which each page, row, line, cue or section begins, and what it is called."""
    warning: str = ""
    """What is missing from the text, such as scanned pages, worded to follow the file's name."""
    parts: tuple[tuple[int, str], ...] = ()
    """The offset at which each sheet begins, and what it is called."""

    @property
    def borders(self) -> list[int]:
        """Where each page, slide or sheet begins. No passage crosses one."""
        marks = self.marks if self.unit in ("page", "slide") else self.parts
        return [offset for offset, _ in marks] or [0]

    def locate(self, start: int, end: int) -> str:
        """Where `text[start:end]` lies, as a reader would look it up."""
        first, last = _name_at(self.marks, start), _name_at(self.marks, end - 1)
        if not first or self.unit not in _PREFIXES:
            return first
        one, several = _PREFIXES[self.unit]
        place = f"{one} {first}" if first == last else f"{several} {first}-{last}"
        return ", ".join(filter(None, (_name_at(self.parts, start), place)))


def _name_at(marks: Sequence[tuple[int, str]], offset: int) -> str:
    after = bisect_right(marks, offset, key=lambda mark: mark[0])
    return marks[after - 1][1] if after else ""


def assemble(blocks: Iterable[Block], unit: Unit, warning: str = "") -> Document:
    texts: list[str] = []
    marks: list[tuple[int, str]] = []
    parts: list[tuple[int, str]] = []
    length, part = 0, ""
    for block in blocks:
        if not (text := _tidy(block.text)):
            continue
        joint = block.joint if texts else ""
        place = one_line(block.place)[:LONGEST_PLACE]
        if not marks or marks[-1][1] != place:
            marks.append((length + len(joint), place))
        if block.part != part:
            parts.append((length + len(joint), one_line(part := block.part)[:LONGEST_PLACE]))
        texts += joint, text
        if (length := length + len(joint) + len(text)) > MOST_CHARACTERS:
            raise UnreadableFile(f"holds more than {MOST_CHARACTERS:,} characters. Split it.")
    return Document("".join(texts), unit, tuple(marks), warning, tuple(parts))


def left_out(
    sheets: Sequence[str] = (), slides: Sequence[str] = (), formulas: Sequence[str] = ()
) -> str:
    """The warning for a file with hidden sheets or slides, or formulas that have no value."""
    losses = (
        (sheets, "has hidden sheets, which were not read: {}. Unhide any that are wanted."),
        (slides, "has hidden slides, which were not read: {}. Unhide any that are wanted."),
        (formulas, "has formulas with no saved value: {}. Open it in Excel or Calc, and save it."),
    )
    return " It also ".join(cause.format(_some(names)) for names, cause in losses if names)


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(one_line(name)[:LONGEST_PLACE] for name in names[:_MOST_NAMED]) + more


def one_line(text: str) -> str:
    return " ".join(_UNPRINTABLE.sub("", text).split())


def raised(text: str) -> str:
    """A superscript in a form that cannot join the figure before it: 10⁶, 2^n or 10^{2.5}."""
    if re.fullmatch(r"[-−–+()\[\],*\s]*[0-9][-−–+()\[\],*\s0-9]*(?:st|nd|rd|th)?", text):
        return text.translate(_RAISED)
    if len(text) == 1 and text.isalpha():
        return f"^{text}"
    # An ending such as "th", or a sign such as ®, is read rightly as it is.
    return (
        f"^{{{text}}}" if re.search("[0-9]", text) or re.search(r"\w[-−+/]|^[-−]\w", text) else text
    )


def _tidy(text: str) -> str:
    # Short runs of white space keep neighbouring passages close enough to be seen to adjoin.
    lines = (_SPACES.sub(" ", line.rstrip()) for line in _UNPRINTABLE.sub("", text).splitlines())
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip("\n")
