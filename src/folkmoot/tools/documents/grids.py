"""A sheet or a slide's table as lines of text, each row under the names of its columns.

A sheet is no clean table. It has titles, notes, empty rows and merged cells, and one table may
follow another.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from folkmoot.tools.documents.document import MOST_CHARACTERS, Block, UnreadableFile, one_line
from folkmoot.tools.documents.tables import FIGURE, YEAR, row_text, with_units

MOST_CELLS = 1_000_000
"""That hold something, in one file."""

_PERIOD = re.compile(r"[QHT][1-4]|FY ?\d{2,4}")
_LOOK_AHEAD = 5

CellKind = Literal["text", "period", "figure"]


@dataclass(frozen=True, slots=True)
class GridCell:
    text: str
    kind: CellKind
    """A year or a date is a `period`, which may head a column as a figure may not."""
    bold: bool = False
    width: int = 1


_Row = dict[int, GridCell]


def check_cells(count: int) -> None:
    if count > MOST_CELLS:
        raise UnreadableFile(f"has more than {MOST_CELLS:,} cells. Split it.")


class CellBudget:
    """Counts a file's cells as they are read, since a few bytes can repeat one without end."""

    def __init__(self) -> None:
        self._cells = self._characters = 0

    def spend(self, text: str) -> None:
        self._cells += 1
        self._characters += len(text)
        check_cells(self._cells)
        if self._characters > MOST_CHARACTERS:
            raise UnreadableFile(f"holds more than {MOST_CHARACTERS:,} characters. Split it.")


class Grid:
    """The cells that hold something. Rows and columns count from 1."""

    def __init__(self, budget: CellBudget) -> None:
        self._budget = budget
        self._rows: dict[int, _Row] = {}

    def put(
        self, row: int, column: int, text: str, kind: CellKind | None = None, *, bold: bool = False
    ) -> None:
        """Without a `kind`, the text tells it."""
        if text.strip():
            self._budget.spend(text)
            text = one_line(text)
            if YEAR.fullmatch(text) or _PERIOD.fullmatch(text):
                kind = "period"
            kind = kind or ("figure" if FIGURE.fullmatch(text) else "text")
            self._rows.setdefault(row, {})[column] = GridCell(text, kind, bold)

    def merge(self, top: int, left: int, bottom: int, right: int) -> None:
        """Call it once the cells are in. A label then stands in each row that it spans."""
        if cell := self._rows.get(top, {}).get(left):
            cell = self._rows[top][left] = replace(cell, width=right - left + 1)
            # A figure is given once, or it would be added up several times.
            for row in range(top + 1, bottom + 1) if cell.kind != "figure" else ():
                self._budget.spend(cell.text)
                if row in self._rows:
                    self._rows[row][left] = cell

    def blocks(self, sheet: str) -> Iterator[Block]:
        for number, line in self.lines():
            yield Block(line, str(number), "\n", f"sheet {sheet}")

    def text(self) -> str:
        return "\n".join(line for _, line in self.lines())

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each row's number, and the row as `Header: value; Header: value`."""
        numbers = sorted(self._rows)
        rows = [dict(sorted(self._rows[number].items())) for number in numbers]
        names: dict[int, str] = {}
        body = 0
        for at, row in enumerate(rows):
            if at < body:
                continue
            opens = not at or numbers[at] - numbers[at - 1] > 1 or len(rows[at - 1]) == 1
            below = [each for each in rows[at + 1 : at + 1 + _LOOK_AHEAD] if len(each) > 1]
            if _is_header(row, below, names, opens=opens):
                tiers = [row, below[0]] if _has_second_tier(row, rows[at + 1]) else [row]
                names, body = _names(tiers), at + len(tiers)
                if len(rest := [_texts(each) for each in rows[body : body + 2]]) == 2:
                    united = with_units(names, *rest)
                    names, body = united or names, body + bool(united)
                # It is given too, since a column that is empty would leave no trace of its name.
                yield numbers[at], row_text([("", name) for name in names.values()])
                continue
            if opens and len(row) > 1 and not _goes_on([row, *below[:1]], names):
                names = {}
            # A title or a note belongs to no column.
            first = min(row)
            alone = len(row) == 1 and row[first].kind == "text" and first <= min(names, default=0)
            pairs = [("" if alone else names.get(c, ""), cell.text) for c, cell in row.items()]
            yield numbers[at], row_text(pairs)


def _is_header(row: _Row, below: Sequence[_Row], names: dict[int, str], *, opens: bool) -> bool:
    """`names` are those of the table so far, and `opens` says that a gap or a title is above."""
    kinds = [cell.kind for cell in row.values()]
    if len(row) < 2 or not below or "figure" in kinds:
        return False
    if sum(cell.width for cell in row.values()) < 0.6 * max(map(len, below[:2])):
        return False
    if [cell.text for cell in row.values()] == list(names.values()):
        return True
    stands_out = _is_bold(row) and not all(map(_is_bold, below))
    if names and not (opens or stands_out):
        return False
    over_figures = any(
        all(c in each and each[c].kind not in ("text", cell.kind) for each in below[:2])
        for c, cell in row.items()
    )
    if names and _goes_on([row], names):
        # A row of the same table, such as one with "n/a" for a figure, is no new header.
        return stands_out or (over_figures and not _mixed(row, below[0]))
    # Two columns are as often a form, whose first row names nothing below it.
    wide = len(row) > 2 and kinds.count("period") != 1
    return stands_out or over_figures or wide


def _mixed(row: _Row, below: _Row) -> bool:
    """Whether it has a date where the next row has one, as two rows of data would."""
    return any(c in below and below[c].kind == cell.kind == "period" for c, cell in row.items())


def _texts(row: _Row) -> dict[int, str]:
    return {column: cell.text for column, cell in row.items()}


def _is_bold(row: _Row) -> bool:
    return all(cell.bold for cell in row.values())


def _goes_on(rows: Sequence[_Row], names: dict[int, str]) -> bool:
    """Whether rows after a gap have the shape of the table before it, as a total has."""
    columns = {column for row in rows for column in row}
    if not names or max(columns) > max(names):
        return False
    return max(columns) == max(names) or len(columns) > len(names) * 2 / 3


def _has_second_tier(row: _Row, below: _Row) -> bool:
    spans = [range(c, c + cell.width) for c, cell in row.items() if cell.width > 1]
    split = any(sum(column in span for column in below) > 1 for span in spans)
    return split and all(cell.kind != "figure" for cell in below.values())


def _names(tiers: Sequence[_Row]) -> dict[int, str]:
    """A name over several columns goes before each one's own, as in `2025 Q1`."""
    top, *lower = tiers
    names = {column: cell.text for column, cell in top.items()}
    for column, cell in lower[0].items() if lower else ():
        over = (each.text for c, each in top.items() if c <= column < c + each.width)
        names[column] = " ".join(dict.fromkeys([*over, cell.text]))
    return dict(sorted(names.items()))
