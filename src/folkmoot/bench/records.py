"""Reads a JSONL, CSV or Parquet file as records, each with its line."""

import json
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from folkmoot.core.codec import as_json
from folkmoot.core.errors import InputError
from folkmoot.text.data_files import checked_table, record_of, text_of
from folkmoot.tools.documents.document import UnreadableFile
from folkmoot.tools.documents.tables import numbered_rows

MOST_BYTES = 200_000_000

_LOOSE: dict[str, Any] = {"parse_constant": lambda _: None}
"""Python writes a missing value as NaN, which is not JSON."""

Record = tuple[int, dict[str, Any]]


def plain(field: str) -> str:
    """A field's name, however a spreadsheet's author spelt it."""
    return "_".join(field.casefold().split())


def read_records(file: Path, expected: Collection[str]) -> list[Record]:
    """`expected` are the names by which a table's header is known."""
    try:
        if file.suffix.lower() == ".parquet":
            records = _from_parquet(file)
        else:
            text = text_of(file, MOST_BYTES)
            named = Path(file.name.lower().removesuffix(".gz")).suffix
            is_json = named in (".jsonl", ".ndjson", ".json") or text.lstrip()[:1] == "{"
            records = _from_json(text, file) if is_json else _from_table(text, file, expected)
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror or error}.") from None
    except UnreadableFile as problem:
        raise InputError(f"{file} {problem}") from None
    if not records:
        raise InputError(f"{file} holds no rows.")
    return records


def _from_parquet(file: Path) -> list[Record]:
    try:
        from pyarrow import ArrowException, parquet  # type: ignore[import-untyped]
    except ImportError:
        raise UnreadableFile(
            'is Parquet, which needs the extra "bench". In Folkmoot\'s folder, run: '
            'pip install ".[bench]"'
        ) from None
    try:
        with file.open("rb") as stream:
            facts = (table := parquet.ParquetFile(stream)).metadata
            size = sum(facts.row_group(n).total_byte_size for n in range(facts.num_row_groups))
            if max(size, facts.num_rows * 100) > MOST_BYTES:
                raise UnreadableFile(f"holds more than {MOST_BYTES // 10**6} MB. Split it.")
            rows = table.read().to_pylist()
    except ArrowException:
        raise UnreadableFile("is damaged, or is not Parquet. Download or save it again.") from None
    return _objects(enumerate(json.loads(json.dumps(rows, default=str), **_LOOSE), 1), file)


def _from_json(text: str, file: Path) -> list[Record]:
    values: list[tuple[int, Any]] = []
    try:
        if text.lstrip().startswith("["):
            values = list(enumerate(json.loads(text, **_LOOSE), 1))
        else:
            reader, at, line = json.JSONDecoder(**_LOOSE), 0, 1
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
    if len(values) == 1 and isinstance(values[0][1], dict) and (rows := _rows_in(values[0][1])):
        values = list(enumerate(rows, 1))
    return _objects(values, file)


def _rows_in(table: dict[str, Any]) -> list[Any]:
    """A whole table as one object, in any of pandas' layouts or as Hugging Face's viewer has it."""
    data, rows, parts = table.get("data"), table.get("rows"), list(table.values())
    if isinstance(data, list) and isinstance(columns := table.get("columns"), list):
        return [
            dict(zip(map(str, columns), row, strict=False)) for row in data if isinstance(row, list)
        ]
    if isinstance(data, list) and "schema" in table:
        return data
    if isinstance(rows, list) and "features" in table:
        return [each.get("row") if isinstance(each, dict) else each for each in rows]
    if parts and all(isinstance(part, dict) for part in parts):
        if all(map(str.isdecimal, table)):
            return parts
        return [{name: table[name].get(index) for name in table} for index in parts[0]]
    return []


def _objects(given: Iterable[tuple[int, Any]], file: Path) -> list[Record]:
    for line, value in (values := list(given)):
        if not isinstance(value, dict):
            raise InputError(f"{file}:{line}: a row must be a JSON object, not {value!r:.40}.")
    return [(line, as_json(value)) for line, value in values]


def _from_table(text: str, file: Path, expected: Collection[str]) -> list[Record]:
    if not (rows := checked_table(numbered_rows(text, strict=True), str(file), expected, plain)):
        return []
    header = [cell.strip() for cell in rows[0][1]]
    return [(line, record_of(header, row)) for line, row in rows[1:]]
