"""Writes to a standard stream, so that no text can act on a terminal or fail to encode."""

import codecs
import errno
import io
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TextIO

from rich.cells import cell_len, set_cell_size
from rich.console import Console

from folkmoot.core.errors import FolkmootError
from folkmoot.report.text import one_line, safe_json
from folkmoot.text.escaping import visible

_WIDEST = 100
"""Prose is hard to read in longer lines."""


class PipeClosed(Exception):
    """Whoever was reading has gone, as `head` does."""


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError(errno.EPIPE, "")


class Screen:
    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream or io.StringIO()
        self._encoding = codecs.lookup(self._stream.encoding or "utf-8").name
        self._console = _Console(file=self._stream, markup=False, emoji=False, highlight=False)
        self.is_terminal = self._console.is_terminal
        self._status = 0
        """The width of a line that the next text replaces."""

    @property
    def width(self) -> int | None:
        """Where lines wrap. In a pipe they do not."""
        return max(min(self._console.width - 1, _WIDEST), 20) if self.is_terminal else None

    def can_show(self, text: str) -> bool:
        return self.shown(text) == text

    def shown(self, text: str) -> str:
        return visible(text).encode(self._encoding, "backslashreplace").decode(self._encoding)

    def write(self, text: str, style: str = "") -> None:
        text = self.shown(text)
        with self._writing():
            if self._status:
                self._stream.write(f"\r{' ' * self._status}\r")
                self._status = 0
            if style and self.is_terminal:
                self._console.out(text, style=style, end="")
            else:
                self._stream.write(text)

    def line(self, text: str = "", style: str = "") -> None:
        self.write(f"{text}\n", style)

    def status(self, text: str) -> None:
        """On a terminal, a line that gives way to whatever is written next."""
        if self.width is None:
            self.line(text)
        else:
            self.write(text := _shortened(self.shown(one_line(text)), self.width), "dim")
            self._status = cell_len(text)

    def json(self, lines: Iterable[str]) -> None:
        # Escaped JSON is ASCII, and so is right for a reader who expects either encoding.
        ascii_only = self._encoding != "utf-8"
        with self._writing():
            self._stream.writelines(f"{safe_json(line, ascii_only=ascii_only)}\n" for line in lines)

    def document(self, text: str) -> None:
        """A file's contents, which are UTF-8 whatever the console is."""
        with self._writing():
            if raw := getattr(self._stream, "buffer", None):
                raw.write(text.encode())
            else:
                self._stream.write(text)

    def table(self, rows: Sequence[Sequence[str]], numeric: Collection[int] = ()) -> None:
        """The first row holds the headings. On a terminal a last column of text is cut to fit."""
        cells = [[self.shown(one_line(cell)) for cell in row] for row in rows]
        widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
        if self.is_terminal and len(widths) - 1 not in numeric:
            room = self._console.width - 1 - sum(width + 2 for width in widths[:-1])
            for row in cells:
                row[-1] = _shortened(row[-1], max(room, 16))
        for number, row in enumerate(cells):
            gaps = [" " * (width - cell_len(cell)) for width, cell in zip(widths, row, strict=True)]
            padded = (
                gaps[at] + cell if at in numeric else cell + gaps[at] for at, cell in enumerate(row)
            )
            self.line("  ".join(padded).rstrip(), "" if number else "bold")

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
            self._stream.flush()
        except OSError as error:
            self._discard()
            # Windows reports a closed pipe as an invalid argument.
            if error.errno in (errno.EPIPE, errno.EINVAL):
                raise PipeClosed from None
            raise FolkmootError(f"The output cannot be written: {error.strerror}.") from None

    def _discard(self) -> None:
        """Python flushes once more as it exits, and would complain."""
        with suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), self._stream.fileno())


def _shortened(text: str, width: int) -> str:
    return text if cell_len(text) <= width else f"{set_cell_size(text, width - 3).rstrip()}..."
