"""Reads a JSONL or CSV file as records, each with its line."""

import json
from collections.abc import Collection
from itertools import zip_longest
from pathlib import Path
from typing import Any

from folkmoot.core.codec import as_json
from folkmoot.core.decoding import decoded
from folkmoot.core.errors import InputError
from folkmoot.tools.documents.document import Unreadable
from folkmoot.tools.documents.tables import header_row, numbered_rows

MOST_BYTES = 200_000_000

Record = tuple[int, dict[str, Any]]


def plain(field: str) -> str:
    """A field's name, however a spreadsheet's author spelt it."""
    return "_".join(field.casefold().split())


def read_records(file: Path, expected: Collection[str]) -> list[Record]:
    """`expected` are the names by which a table's header is known."""
    try:
        with file.open("rb") as stream:
            raw = stream.read(MOST_BYTES + 1)
        if len(raw) > MOST_BYTES:
            raise Unreadable(
                f"is larger than {MOST_BYTES // 10**6} MB, which is the limit. Split it."
            )
        if raw.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
            raise Unreadable('is a workbook or an archive. Give JSONL, or "CSV UTF-8".')
        text = decoded(raw)
        is_json = file.suffix.lower() in (".jsonl", ".ndjson", ".json") or text.lstrip()[:1] == "{"
        records = _from_json(text, file) if is_json else _from_table(text, file, expected)
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{file} is not text in a known encoding. Save it as UTF-8.") from None
    except Unreadable as problem:
        raise InputError(f"{file} {problem}") from None
    if not records:
        raise InputError(f"{file} holds no rows.")
    return records


def _from_json(text: str, file: Path) -> list[Record]:
    values: list[tuple[int, Any]] = []
    try:
        if text.lstrip().startswith("["):
            values = list(enumerate(json.loads(text), 1))
        else:
            reader, at, line = json.JSONDecoder(), 0, 1
            while at < len(text):
                end = at + 1
                if not text[at].isspace():
                    value, end = reader.raw_decode(text, at)
                    values.append((line, value))
                line, at = line + text.count("\n", at, end), end
    except json.JSONDecodeError as error:
        raise InputError(
            f"{file}:{error.lineno}: this is not JSON ({error.msg}). Write one object a line."
        ) from None
    for line, value in values:
        if not isinstance(value, dict):
            raise InputError(f"{file}:{line}: a row must be a JSON object, not {value!r:.40}.")
    return [(line, as_json(value)) for line, value in values]


def _from_table(text: str, file: Path, expected: Collection[str]) -> list[Record]:
    rows = [(n, row) for n, row in numbered_rows(text, strict=True) if any(map(str.strip, row))]
    if not rows:
        return []
    known = [sum(plain(cell) in expected for cell in row) for _, row in rows[:50]]
    top = known.index(max(known)) if any(known) else header_row([r for _, r in rows]) or 0
    header = [cell.strip() for cell in rows[top][1]]
    names = [plain(name) for name in header if name]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f'{file}:{rows[top][0]}: two columns are called "{twice}". Rename one.')
    records = []
    for line, row in rows[top + 1 :]:
        if any(cell.strip() for cell in row[len(header) :]):
            raise InputError(
                f"{file}:{line}: this row has more cells than the header. Put quotes round a cell "
                "that holds the separator."
            )
        if row != rows[top][1]:
            cells = zip_longest(header, row, fillvalue="")
            records.append((line, {name: cell for name, cell in cells if name}))
    return records
