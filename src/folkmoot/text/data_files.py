"""Reads the user's files of data, such as personas and a bench's rows. In doubt, it refuses."""

import gzip
import re
import zlib
from collections.abc import Callable, Collection, Sequence
from itertools import zip_longest
from pathlib import Path

from folkmoot.core.decoding import decoded
from folkmoot.core.errors import InputError
from folkmoot.tools.documents.document import UnreadableFile
from folkmoot.tools.documents.tables import header_row

Rows = Sequence[tuple[int, list[str]]]
"""Each row's line, and its cells."""

_NO_ROW = re.compile(r"\s*(?:```\w*\s*)?")
_PACKED = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")


def text_of(file: Path, most_bytes: int) -> str:
    """The file's text. Raises UnreadableFile, or OSError."""
    try:
        with gzip.open(file) if file.suffix.lower() == ".gz" else file.open("rb") as stream:
            raw = stream.read(most_bytes + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise UnreadableFile("is damaged, or is not a gzip file. Download it again.") from None
    if len(raw) > most_bytes:
        raise UnreadableFile(
            f"is larger than {most_bytes // 10**6} MB, which is the limit. Split it."
        )
    if raw.startswith(_PACKED):
        raise UnreadableFile('is a workbook or an archive. Unpack it, or save it as "CSV UTF-8".')
    try:
        return decoded(raw)
    except UnicodeDecodeError:
        raise UnreadableFile("is not text in a known encoding. Save it as UTF-8.") from None


def checked_table(
    rows: Rows, name: str, expected: Collection[str], plain: Callable[[str], str]
) -> Rows:
    """The header and then the rows of data, without titles, blank rows and repeated headers.

    The header is the first row with the most `expected` names, as `plain` spells them.
    """
    # A table that was copied from a chat has a Markdown fence around it.
    if not (rows := [(line, row) for line, row in rows if not _NO_ROW.fullmatch("".join(row))]):
        return []
    known = [len({*expected} & {*map(plain, row)}) for _, row in rows[:50]]
    top = known.index(max(known)) if any(known) else header_row([r for _, r in rows]) or 0
    (line, header), seen = rows[top], set[str]()
    for column in filter(None, map(str.strip, header)):
        if plain(column) in seen:
            raise InputError(f'{name}:{line}: two columns are called "{column}". Rename one.')
        seen.add(plain(column))
    body = [(line, row) for line, row in rows[top + 1 :] if row != header]
    for line, row in body:
        if stray := next(filter(str.strip, row[len(header) :]), None):
            raise InputError(
                f'{name}:{line}: "{stray:.40}" is beyond the last header. Add a header, or put '
                "quotes round a cell that holds the separator."
            )
    return [rows[top], *body]


def record_of(header: Sequence[str], row: Sequence[str]) -> dict[str, str]:
    """The row's cells by column. A column with no name is left out."""
    return {column: cell for column, cell in zip_longest(header, row, fillvalue="") if column}
