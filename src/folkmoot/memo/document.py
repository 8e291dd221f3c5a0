"""What a memo is made of, whichever format it is saved in."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Span:
    """A piece of a line. It is text, and never markup."""

    text: str
    style: Literal["", "bold", "italic", "code", "remark", "source"] = ""
    """A `remark` is the memo's own, among someone's words. A `source` has its number as text."""


@dataclass(frozen=True, slots=True)
class Heading:
    text: str
    level: Literal[2, 3] = 2


@dataclass(frozen=True, slots=True)
class Prose:
    spans: Sequence[Span]
    kind: Literal["plain", "lead", "note", "warning"] = "plain"
    marker: str = ""
    """For an item of a list, `-` or its number with a full stop."""
    depth: int = 0
    """How many lists it is inside."""
    quoted: bool = False
    """It is part of a statement that is given in its author's words."""


@dataclass(frozen=True, slots=True)
class Code:
    text: str


@dataclass(frozen=True, slots=True)
class MemoTable:
    rows: Sequence[Sequence[Sequence[Span]]]
    """The first is the header."""
    numeric: bool = False
    """Every column but the first holds figures."""


Block = Heading | Prose | Code | MemoTable


@dataclass(frozen=True, slots=True)
class Reference:
    place: str
    """The file, with the page, slide or rows."""
    excerpts: Sequence[str] = ()
    """The source's whole sentences, where a quotation is only a part of one."""


@dataclass(frozen=True, slots=True)
class Memo:
    title: str
    language: str
    blocks: Sequence[Block]
    """The last of them introduce the sources."""
    sources: Sequence[Reference]
    """Numbered from 1."""
