"""Reads a JSONL or CSV file as records, each with its line."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

from folkmoot.core.codec import as_json
from folkmoot.core.errors import InputError
from folkmoot.text.data_files import checked_table, record_of, text_of
from folkmoot.tools.documents.document import UnreadableFile
from folkmoot.tools.documents.tables import numbered_rows

MOST_BYTES = 200_000_000

Record = tuple[int, dict[str, Any]]


def plain(field: str) -> str:
    """A field's name, however a spreadsheet's author spelt it."""
    return "_".join(field.casefold().split())


def read_records(file: Path, expected: Collection[str]) -> list[Record]:
    """`expected` are the names by which a table's header is known."""
    try:
        text = text_of(file, MOST_BYTES)
        is_json = file.suffix.lower() in (".jsonl", ".ndjson", ".json") or text.lstrip()[:1] == "{"
        records = _from_json(text, file) if is_json else _from_table(text, file, expected)
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from None
    except UnreadableFile as problem:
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
    if not (rows := checked_table(numbered_rows(text, strict=True), str(file), expected, plain)):
        return []
    header = [cell.strip() for cell in rows[0][1]]
    return [(line, record_of(header, row)) for line, row in rows[1:]]
