"""XLSX and XLSM: each sheet's cells as they are shown. Macros and links are not followed."""

import io
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from xml.etree.ElementTree import Element, iterparse

from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import is_date_format
from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter, range_boundaries
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from openpyxl.utils.escape import unescape

from folkmoot.tools.documents.cell_formats import format_of, shown
from folkmoot.tools.documents.document import Block, Document, assemble, left_out, raised
from folkmoot.tools.documents.grids import CellBudget, Grid, check_cells
from folkmoot.tools.documents.office_zip import open_archive, value_at

# It warns of each feature that it would lose on saving, and nothing is saved here.
warnings.filterwarnings("ignore", category=UserWarning, module=r"openpyxl\.")

_NEVER_CALCULATED = re.compile(rb'fullCalcOnLoad="(?:1|true)"')
_LAST_ROW = 1 << 20


@dataclass(slots=True)
class _Extras:
    """What openpyxl leaves out of a sheet when it reads a row at a time."""

    merged: list[str] = field(default_factory=list)
    formulas: dict[tuple[int, int], str] = field(default_factory=dict)
    """Those that have no saved value."""
    texts: dict[tuple[int, int], str] = field(default_factory=dict)
    """Those with a superscript that are written in the sheet itself."""


def read_xlsx(data: bytes) -> Document:
    archive = open_archive(data)
    reader: Any = ExcelReader(
        io.BytesIO(data), read_only=True, data_only=True, keep_links=False, rich_text=True
    )
    reader.read()
    # A program that cannot calculate writes 0 for each formula, and asks Excel to do it.
    stale = bool(_NEVER_CALCULATED.search(archive.read(reader.parser.workbook_part_name)))
    parts = {sheet.name: link.target for sheet, link in reader.parser.find_sheets()}
    # At once, since reading that many cells would take a minute.
    shown_sheets = (sheet.title for sheet in reader.wb.worksheets if sheet.sheet_state == "visible")
    check_cells(sum(archive.read(parts[title]).count(b"</c>") for title in shown_sheets))
    blocks: list[Block] = []
    hidden, uncalculated, budget = list[str](), list[str](), CellBudget()
    for sheet in reader.wb.worksheets:
        if sheet.sheet_state != "visible":
            hidden.append(sheet.title)
            continue
        extras = _extras(archive.read(parts[sheet.title]), stale=stale)
        grid = _grid(sheet, extras, Grid(budget))
        blocks += grid.blocks(sheet.title)
        uncalculated += (f"{sheet.title}!{get_column_letter(c)}{r}" for r, c in extras.formulas)
    return assemble(blocks, "row", left_out(sheets=hidden, formulas=uncalculated))


def _grid(sheet: Any, extras: _Extras, grid: Grid) -> Grid:
    from_1904 = sheet.parent.epoch == CALENDAR_MAC_1904
    # The size that a sheet declares is often wrong, and would cut rows off.
    sheet.reset_dimensions()
    for cell in (cell for row in sheet.iter_rows() for cell in row if cell.value is not None):
        place, bold = (cell.row, cell.column), bool(cell.font.b)
        if place in extras.formulas:
            continue
        if isinstance(cell.value, str | CellRichText):
            grid.put(*place, extras.texts.get(place) or _text(cell.value), bold=bold)
        else:
            code = format_of(cell.style_array.numFmtId, cell.number_format)
            text = shown(cell.value, code, from_1904=from_1904)
            grid.put(*place, text, "period" if is_date_format(code) else "figure", bold=bold)
    for place, formula in extras.formulas.items():
        grid.put(*place, f"(not calculated: {formula})", "figure")
    for area in extras.merged:
        left, top, right, bottom = (bound or 0 for bound in range_boundaries(area))
        grid.merge(top, left, bottom, right)
    return grid


def _text(value: str | CellRichText) -> str:
    return unescape("".join(map(_run, [value] if isinstance(value, str) else value)))


def _run(run: str | TextBlock) -> str:
    is_raised = isinstance(run, TextBlock) and run.font.vertAlign == "superscript"
    return raised(str(run)) if is_raised else str(run)


def _extras(xml: bytes, *, stale: bool) -> _Extras:
    extras, row = _Extras(), 0
    for _, element in iterparse(io.BytesIO(xml)):
        if element.tag.endswith("}mergeCell"):
            extras.merged.append(element.get("ref", ""))
        elif element.tag.endswith("}row"):
            if (row := int(float(element.get("r", row + 1)))) > _LAST_ROW:
                raise ValueError("no sheet has so many rows")
            for column, cell in _numbered(element):
                if formula := _unsaved_formula(cell, stale=stale):
                    extras.formulas[row, column] = formula
                elif runs := cell.findall("{*}is/{*}r"):
                    extras.texts[row, column] = "".join(map(_inline_run, runs))
            element.clear()
    return extras


def _numbered(row: Element) -> Iterator[tuple[int, Element]]:
    column = 0
    for cell in row:
        column = coordinate_to_tuple(name)[1] if (name := cell.get("r")) else column + 1
        yield column, cell


def _unsaved_formula(cell: Element, *, stale: bool) -> str:
    if (formula := cell.find("{*}f")) is None:
        return ""
    saved = cell.findtext("{*}v")
    if (stale and saved == "0") or saved is None or not (saved or cell.get("t") == "str"):
        return f"={formula.text}" if formula.text else "a copied formula"
    return ""


def _inline_run(run: Element) -> str:
    text = run.findtext("{*}t", "")
    return raised(text) if value_at(run, "{*}rPr/{*}vertAlign") == "superscript" else text
