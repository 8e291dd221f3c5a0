"""XLS, the format of Excel 97 to 2003: each sheet's cells as they are shown."""

import io
from itertools import pairwise
from typing import Any

import xlrd  # type: ignore[import-untyped]

from folkmoot.tools.documents.cell_formats import format_of, shown
from folkmoot.tools.documents.document import (
    ENCRYPTED,
    Block,
    Document,
    UnreadableFile,
    assemble,
    left_out,
    raised,
)
from folkmoot.tools.documents.grids import CellBudget, Grid

_SUPERSCRIPT = 1
_BOLD = 600


def read_xls(data: bytes) -> Document:
    options = {"formatting_info": True, "ragged_rows": True, "on_demand": True}
    try:
        # Its remarks would go to standard output, which may be carrying JSON.
        book = xlrd.open_workbook(file_contents=data, logfile=io.StringIO(), **options)
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise UnreadableFile(ENCRYPTED) from None
        raise
    blocks: list[Block] = []
    hidden, budget = [], CellBudget()
    for number in range(book.nsheets):
        if (sheet := book.sheet_by_index(number)).visibility:
            hidden.append(sheet.name)
        else:
            blocks += _grid(sheet, Grid(budget)).blocks(sheet.name)
        book.unload_sheet(number)
    return assemble(blocks, "row", left_out(sheets=hidden))


def _grid(sheet: Any, grid: Grid) -> Grid:
    for row in range(sheet.nrows):
        for column, kind in enumerate(sheet.row_types(row)):
            if kind not in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK):
                _put(sheet, row, column, grid)
    for top, bottom, left, right in sheet.merged_cells:
        grid.merge(top + 1, left + 1, bottom, right)
    return grid


def _put(sheet: Any, row: int, column: int, grid: Grid) -> None:
    book, cell, place = sheet.book, sheet.cell(row, column), (row + 1, column + 1)
    style = book.xf_list[cell.xf_index]
    bold = book.font_list[style.font_index].weight >= _BOLD
    if cell.ctype == xlrd.XL_CELL_TEXT:
        starts = sheet.rich_text_runlist_map.get((row, column), [])
        runs = [(0, style.font_index), *starts, (len(cell.value), 0)]
        text = "".join(
            _run(cell.value[start:end], book.font_list[font])
            for (start, font), (end, _) in pairwise(runs)
        )
        grid.put(*place, text, bold=bold)
    elif cell.ctype == xlrd.XL_CELL_ERROR:
        grid.put(*place, xlrd.error_text_from_code.get(cell.value, "#N/A"), "figure")
    else:
        value = bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value
        known = book.format_map.get(style.format_key)
        code = format_of(style.format_key, (known and known.format_str) or "General")
        text = shown(value, code, from_1904=bool(book.datemode))
        grid.put(*place, text, "period" if cell.ctype == xlrd.XL_CELL_DATE else "figure", bold=bold)


def _run(text: str, font: Any) -> str:
    return raised(text) if font.escapement == _SUPERSCRIPT else text
