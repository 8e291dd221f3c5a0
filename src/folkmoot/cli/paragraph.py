"""Indented text that arrives in pieces, wrapped between words as it comes."""

import re

from rich.cells import cell_len, chop_cells

from folkmoot.cli.screen import Screen

# Chinese and Japanese may break after any character, but not before closing punctuation.
_WIDE = r"\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef"
_PIECE = re.compile(rf"\n|[ \t]+|[{_WIDE}][，。、；：！？）」』》”’]*|[^ \t\n{_WIDE}]+")


class Paragraph:
    """The indent keeps a line inside a message from passing for a speaker's label."""

    def __init__(
        self, screen: Screen, style: str = "", indent: int = 2, *, chop: bool = True
    ) -> None:
        """Without `chop`, a word too long for a line, such as a path, stays fit to be copied."""
        self._chop = chop and indent > 0
        self._screen, self._style, self._indent = screen, style, indent
        width = screen.width
        self._room = max(width - indent, 16) if width else None
        self._column = 0
        self._held = self._gap = ""
        self._fresh = True

    def continuing(self) -> "Paragraph":
        """The cursor already stands at the indent, after a label."""
        self._fresh = False
        return self

    def write(self, text: str) -> None:
        text, self._held = self._held + text, ""
        if text.endswith("\r"):
            text, self._held = text[:-1], "\r"
        pieces = _PIECE.findall(self._screen.shown(text))
        # The last word may be unfinished, and where it fits depends on its length.
        if self._room and pieces and not pieces[-1].isspace() and len(pieces[-1]) < self._room:
            self._held = pieces.pop() + self._held
        self._screen.write("".join(map(self._placed, pieces)), self._style)

    def close(self, text: str = "") -> None:
        pieces = _PIECE.findall(self._screen.shown(self._held + text))
        rest = "".join(map(self._placed, pieces))
        self._screen.write(rest + ("" if self._fresh else self._break()), self._style)

    def _placed(self, piece: str) -> str:
        if piece == "\n":
            return self._break()
        if piece[0] in " \t":
            self._gap += piece.expandtabs(4) if self._room else piece
            return ""
        word, self._gap, placed = self._gap + piece, "", ""
        if self._room and self._column + cell_len(word) > self._room:
            placed = self._break() if self._column else ""
            *full, word = chop_cells(piece, self._room) if self._chop else [piece]
            placed += "".join(self._put(part) + self._break() for part in full)
        return placed + self._put(word)

    def _put(self, text: str) -> str:
        indent, self._fresh = " " * self._indent if self._fresh else "", False
        self._column += cell_len(text) if self._room else 0
        return indent + text

    def _break(self) -> str:
        self._column, self._gap, self._fresh = 0, "", True
        return "\n"
