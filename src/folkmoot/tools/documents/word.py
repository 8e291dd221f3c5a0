"""DOCX: paragraphs, tables and notes, as they stand with tracked changes accepted."""

import re
import zipfile
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from xml.etree.ElementTree import Element, SubElement

from folkmoot.tools.documents.charts import chart_text
from folkmoot.tools.documents.document import Block, Document, assemble, one_line, raised
from folkmoot.tools.documents.equations import equation
from folkmoot.tools.documents.office_zip import open_archive, outermost, parse, value_at
from folkmoot.tools.documents.tables import describe_rows

_CHARACTERS = {"tab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# A text box is stored twice, the second time as a fallback for old readers.
_UNSEEN = frozenset({"del", "moveFrom", "Fallback", "pPr"})
_NOTES = ("footnote", "endnote")
_CHART = re.compile(r"word/charts/chart\d*\.xml")
_outermost = partial(outermost, unseen=_UNSEEN)


def read_docx(data: bytes) -> Document:
    archive = open_archive(data)
    main = min(name for name in archive.namelist() if re.fullmatch(r"word/document\d*\.xml", name))
    styles = _part(archive, "word/styles.xml")
    body = _with_styles(_part(archive, main), styles)
    notes = {kind: _with_styles(_part(archive, f"word/{kind}s.xml"), styles) for kind in _NOTES}
    _number_notes(body, notes)
    blocks = list(_blocks(body, _heading_styles(styles), ""))
    for name in sorted(filter(_CHART.fullmatch, archive.namelist())):
        blocks.append(Block(chart_text(_part(archive, name)), "charts"))
    for kind, part in notes.items():
        blocks += _blocks(part, set(), f"{kind}s")
    return assemble(blocks, "heading")


def _number_notes(body: Element, notes: dict[str, Element]) -> None:
    """Word numbers notes as it draws them. Write each number in the text, and before its note."""
    numbers: dict[tuple[str, str | None], str] = {}
    for mark in (each for each in body.iter() if each.tag.removesuffix("Reference") in _NOTES):
        key = mark.tag.removesuffix("Reference"), mark.get("id")
        mark.tag, mark.text = "t", numbers.setdefault(key, raised(str(len(numbers) + 1)))
    for kind, part in notes.items():
        for note in part.iter(kind):
            for mark in note.iter(f"{kind}Ref"):
                mark.tag, mark.text = "t", f"{numbers.get((kind, note.get('id')), '')} "


def _part(archive: zipfile.ZipFile, name: str) -> Element:
    return parse(archive.read(name)) if name in archive.namelist() else Element("absent")


def _with_styles(root: Element, styles: Element) -> Element:
    """Marks each run that is a superscript by its style, as a repeated footnote's number is."""
    raising = {style.get("styleId") for style in styles.iter("style") if _is_raised(style)}
    for look in root.iter("rPr") if raising else ():
        if value_at(look, "rStyle") in raising and look.find("vertAlign") is None:
            SubElement(look, "vertAlign", val="superscript")
    return root


def _is_raised(element: Element) -> bool:
    return value_at(element, "rPr/vertAlign") == "superscript"


def _heading_styles(styles: Element) -> set[str]:
    """A style's id is in the author's language, but its name is always in English."""
    found: set[str] = set()
    # Twice, since a style may come before the one that it is based on.
    for style in 2 * list(styles.iter("style")):
        named = value_at(style, "name").lower().startswith(("heading", "title"))
        if named or _is_outlined(style) or value_at(style, "basedOn", "none") in found:
            found.add(style.get("styleId", ""))
    return found


def _is_outlined(element: Element) -> bool:
    """Level 9 is body text."""
    return value_at(element, "pPr/outlineLvl", "9") != "9"


def _is_on(element: Element, path: str) -> bool:
    return element.find(path) is not None and value_at(element, path) not in ("0", "false", "off")


def _blocks(root: Element, styles: set[str], heading: str) -> Iterator[Block]:
    for element in _outermost(root, "p", "tbl"):
        if element.tag == "tbl":
            yield Block("\n".join(_table(element)), heading)
            continue
        text = _text(element)
        styled = value_at(element, "pPr/pStyle", "none") in styles
        if text.strip() and (styled or _is_outlined(element)):
            heading = text
        yield Block(text, heading)


def _table(table: Element) -> list[str]:
    elements = list(_outermost(table, "tr"))
    rows: list[list[str]] = []
    for element in elements:
        rows.append(_cells(element, above=rows[-1] if rows else []))
    declared = any(_is_on(element, "trPr/tblHeader") for element in elements)
    # Two columns are as often a form, whose first row names nothing below it.
    if not declared and all(len(row) <= 2 for row in rows):
        return [" | ".join(filter(None, map(one_line, row))) for row in rows]
    return [line for _, line in describe_rows(rows)]


def _cells(row: Element, above: list[str]) -> list[str]:
    cells: list[str] = []
    for cell in _outermost(row, "tc"):
        merged = _is_on(cell, "tcPr/vMerge") and value_at(cell, "tcPr/vMerge") != "restart"
        cells.append(above[len(cells)] if merged and len(cells) < len(above) else _text(cell))
        cells += [""] * (min(int(value_at(cell, "tcPr/gridSpan", "1")), 64) - 1)
    return cells


def _text(element: Element) -> str:
    if element.tag == "t":
        return element.text or ""
    if element.tag in _UNSEEN or _is_on(element, "rPr/vanish"):
        return ""
    if element.tag == "oMath":
        return equation(element)
    inner = _CHARACTERS.get(element.tag, "")
    for is_raised, runs in groupby(element, _is_raised):
        text = "".join(map(_text, runs))
        inner += raised(text) if is_raised else text
    # A run may be lifted by hand, in half points, in place of being made a superscript.
    if re.fullmatch(r"[4-9]|\d\d", value_at(element, "rPr/position")) and len(inner) < 4:
        return raised(inner)
    return f"\n{inner}\n" if element.tag == "p" else inner
