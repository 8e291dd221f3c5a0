"""DOCX: paragraphs, tables and notes, as they stand with tracked changes accepted."""

import io
import re
import zipfile
from collections.abc import Iterator
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser

from folkmoot.tools.documents.document import (
    Block,
    Document,
    UnreadableFile,
    assemble,
    one_line,
    raised,
)
from folkmoot.tools.documents.tables import describe_rows

LARGEST_PART = 50_000_000
"""Bytes of XML, once unpacked."""

_CHARACTERS = {"tab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# A text box is stored twice, the second time as a fallback for old readers.
_UNSEEN = {"del", "moveFrom", "Fallback", "pPr"}


class _LocalNames(TreeBuilder):
    """Drops namespaces, which differ between the strict and the transitional format."""

    def start(self, tag: str, attrs: dict[str, str], /) -> Element:
        local = {key.rpartition("}")[2]: value for key, value in attrs.items()}
        return super().start(tag.rpartition("}")[2], local)

    def end(self, tag: str, /) -> Element:
        return super().end(tag.rpartition("}")[2])

    def doctype(self, *_: object) -> None:
        raise ValueError("entities can expand without limit, and Word declares none")


def read_docx(data: bytes) -> Document:
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise UnreadableFile(
            "is encrypted or in Word's old format. Save it as DOCX, with no password."
        )
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = archive.namelist()
            main = min(name for name in names if re.fullmatch(r"word/document\d*\.xml", name))
            styles = _heading_styles(_part(archive, "word/styles.xml"))
            blocks = list(_blocks(_part(archive, main), styles, ""))
            for notes in ("footnotes", "endnotes"):
                blocks += _blocks(_part(archive, f"word/{notes}.xml"), set(), notes)
    except UnreadableFile:
        raise
    except Exception as error:
        raise UnreadableFile("is damaged, or is not a DOCX file. Save it again.") from error
    return assemble(blocks, "heading")


def _part(archive: zipfile.ZipFile, name: str) -> Element:
    if name not in archive.namelist():
        return Element("absent")
    if archive.getinfo(name).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("other methods unpack without regard to the size asked for")
    parser = XMLParser(target=_LocalNames())
    size = 0
    with archive.open(name) as part:
        while chunk := part.read(1 << 16):
            size += len(chunk)
            if max(size, archive.getinfo(name).file_size) > LARGEST_PART:
                raise UnreadableFile(f"unpacks to more than {LARGEST_PART // 10**6} MB. Split it.")
            parser.feed(chunk)
    root: Element = parser.close()
    return root


def _heading_styles(styles: Element) -> set[str]:
    """A style's id is in the author's language, but its name is always in English."""
    found: set[str] = set()
    # Twice, since a style may come before the one that it is based on.
    for style in 2 * list(styles.iter("style")):
        named = _value(style, "name").lower().startswith(("heading", "title"))
        if named or _is_outlined(style) or _value(style, "basedOn", "none") in found:
            found.add(style.get("styleId", ""))
    return found


def _is_outlined(element: Element) -> bool:
    """Level 9 is body text."""
    return _value(element, "pPr/outlineLvl", "9") != "9"


def _is_on(element: Element, path: str) -> bool:
    return element.find(path) is not None and _value(element, path) not in ("0", "false", "off")


def _value(element: Element, path: str, default: str = "") -> str:
    found = element.find(path)
    return default if found is None else found.get("val", default)


def _blocks(root: Element, styles: set[str], heading: str) -> Iterator[Block]:
    for element in _outermost(root, "p", "tbl"):
        if element.tag == "tbl":
            yield Block("\n".join(_table(element)), heading)
            continue
        text = _text(element)
        styled = _value(element, "pPr/pStyle", "none") in styles
        if text.strip() and (styled or _is_outlined(element)):
            heading = text
        yield Block(text, heading)


def _outermost(element: Element, *tags: str) -> Iterator[Element]:
    for child in element:
        if child.tag in tags:
            yield child
        elif child.tag not in _UNSEEN:
            yield from _outermost(child, *tags)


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
        merged = _is_on(cell, "tcPr/vMerge") and _value(cell, "tcPr/vMerge") != "restart"
        cells.append(above[len(cells)] if merged and len(cells) < len(above) else _text(cell))
        cells += [""] * (min(int(_value(cell, "tcPr/gridSpan", "1")), 64) - 1)
    return cells


def _text(element: Element) -> str:
    if element.tag == "t":
        return element.text or ""
    if element.tag in _UNSEEN or _is_on(element, "rPr/vanish"):
        return ""
    inner = _CHARACTERS.get(element.tag) or "".join(map(_text, element))
    if _value(element, "rPr/vertAlign") == "superscript":
        return raised(inner)
    return f"\n{inner}\n" if element.tag == "p" else inner
