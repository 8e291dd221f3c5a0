"""Tables as text in which every row carries its headers, so that it makes sense alone."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, zip_longest
from typing import Any

from folkmoot.tools.documents.document import Block, Document, UnreadableFile, assemble, one_line

_DELIMITERS = "\t;,|"
_SAMPLE = 50
_NUMBER = re.compile(r"[-+$€£¥]?[\d.,\s]+%?")
_LONGEST_LINE = 300
_LONGEST_NAME = 100
_UNIT = re.compile(r"(?!(?i:n/?a|none|nil|tb[acd]|null|nan|[-–—?.x]+)$)[^\d#].{0,11}")
FIGURE = re.compile(r"[-−+(]?(?:[A-Z]{0,3}[$€£¥₹]? ?)[-−(]?\d[\d.,\s]*(?:%|[$€£¥₹]|[kKMB])?\)?")
YEAR = re.compile(r"(?:19|20)\d\d")


def read_csv(text: str) -> Document:
    rows = [row for _, row in numbered_rows(text)]
    return assemble((Block(line, str(row), "\n") for row, line in describe_rows(rows)), "row")


def numbered_rows(text: str, *, strict: bool = False) -> list[tuple[int, list[str]]]:
    """Each row, with the line that it starts on. `strict` refuses a quote that is left open."""
    first, _, rest = text.partition("\n")
    declared = re.fullmatch(r'"?sep=(.)"?\r?', first)
    rows, line = [], (top := 2 if declared else 1)
    try:
        if declared:
            text, delimiter = rest, declared[1]
        else:
            # csv.Sniffer is misled by titles and decimal commas.
            delimiter = max(_DELIMITERS, key=lambda candidate: _regularity(text, candidate))
        for row in (reader := _rows(text, delimiter, strict=strict)):
            rows.append((line, row))
            line = top + reader.line_num
    except csv.Error as error:
        raise UnreadableFile(
            f"is not valid CSV ({error}). Check its quotation marks, from line {line}."
        ) from None
    return rows


def _rows(text: str, delimiter: str, *, strict: bool = False) -> Any:
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _regularity(text: str, delimiter: str) -> int:
    """How many of the first rows this delimiter cuts into the same number of cells."""
    rows = islice(_rows(text[:100_000], delimiter), _SAMPLE)
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def describe_rows(table: Sequence[Sequence[str]]) -> Iterator[tuple[int, str]]:
    """Each row's number, and the row as `Header: value; Header: value`."""
    rows = [[one_line(cell) for cell in row] for row in table]
    top = header_row(rows)
    if top is not None and len(rows) > top + 2:
        header, units, below = (dict(enumerate(row)) for row in rows[top : top + 3])
        if names := with_units(header, units, below):
            rows[top], rows[top + 1] = list(names.values()), []
    for index, row in enumerate(rows):
        if top is None or index < top:
            yield index + 1, "; ".join(filter(None, row))
        elif index > top and row != rows[top]:
            pairs = zip_longest(rows[top][: len(row)], row, fillvalue="")
            yield index + 1, row_text(pairs)


def with_units(
    names: Mapping[int, str], row: Mapping[int, str], below: Mapping[int, str]
) -> dict[int, str] | None:
    """The names as in `Cost ($)`, if the row under them holds just the units of the figures."""
    units = {column: cell for column, cell in row.items() if cell}
    figures = {column for column, cell in below.items() if FIGURE.fullmatch(cell)}
    if not units or min(names) in units or not units.keys() <= figures & names.keys():
        return None
    if not all(_UNIT.fullmatch(unit) and not FIGURE.fullmatch(unit) for unit in units.values()):
        return None
    return {**names, **{c: f"{names[c]} ({unit.strip('()[]')})" for c, unit in units.items()}}


def row_text(pairs: Iterable[tuple[str, str]]) -> str:
    """From each cell's header and value. A long row takes lines that each repeat its first cell."""
    cells = [f"{name[:_LONGEST_NAME]}: {cell}" if name else cell for name, cell in pairs if cell]
    lines = cells[:1]
    for cell in cells[1:]:
        long = len(lines[-1]) + len(cell) > _LONGEST_LINE and lines[-1] != cells[0]
        if long and len(cells[0]) <= _LONGEST_LINE // 3:
            lines.append(cells[0])
        lines[-1] += f"; {cell}"
    return "\n".join(lines)


def header_row(rows: list[list[str]]) -> int | None:
    """The first row that is about as full as the rest: titles and notes may stand above it."""
    filled = [sum(map(bool, row)) for row in rows[:_SAMPLE]]
    widest = max(filled, default=0)
    if widest < 2:
        return None
    top = next(index for index, count in enumerate(filled) if count >= max(2, widest * 0.6))
    figures = any(_NUMBER.fullmatch(cell) and not YEAR.fullmatch(cell) for cell in rows[top])
    return top if not figures and any(map(any, rows[top + 1 :])) else None
