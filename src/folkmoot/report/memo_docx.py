"""A memo as a Word document."""

import io
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Pt, RGBColor

from folkmoot.memo.document import Block, Code, Heading, Memo, MemoTable, Prose, Span

_INK, _FAINT, _ACCENT, _BAD = map(RGBColor.from_string, ("23211D", "6B665C", "1F3A5F", "B3362B"))
_STYLES = {
    # Size in points, colour, bold, and the space before and after.
    "Normal": (11, _INK, False, 0, 7),
    "Title": (22, _ACCENT, True, 0, 6),
    "Heading 1": (14, _ACCENT, True, 16, 5),
    "Heading 2": (11.5, _INK, True, 10, 3),
    "Quote": (11, _INK, False, 0, 7),
    "Lead": (14, _INK, True, 2, 7),
    "Note": (9.5, _FAINT, False, 4, 7),
    "Warning": (11, _BAD, True, 4, 7),
    "Code": (9.5, _INK, False, 0, 7),
    "Cell": (10, _INK, False, 2, 2),
    "Source": (10, _INK, False, 0, 2),
}
_INDENT = Cm(0.75)
_WIDTH = 16.0
"""Centimetres between the margins."""


def memo_as_docx(memo: Memo) -> bytes:
    document = _blank(memo)
    document.add_paragraph(memo.title, "Title")
    for block in memo.blocks:
        _add(document, block)
    for number, source in enumerate(memo.sources, 1):
        _hang(document.add_paragraph(f"{number}.\t{source.place}", "Source"), 1)
        for excerpt in source.excerpts:
            document.add_paragraph(f"“{excerpt}”", "Note").paragraph_format.left_indent = _INDENT
    saved = io.BytesIO()
    document.save(saved)
    return saved.getvalue()


def _blank(memo: Memo) -> Document:
    document = docx.Document()
    facts, page = document.core_properties, document.sections[0]
    facts.title, facts.author, facts.comments = memo.title, "Folkmoot", ""
    facts.last_modified_by = "Folkmoot"
    facts.created = facts.modified = datetime.now(UTC)
    page.page_width, page.page_height = Cm(21), Cm(29.7)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Cm(2.5)
    styles: Any = document.styles
    for name, (size, colour, bold, before, after) in _STYLES.items():
        if name not in styles:
            styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
        font, layout = styles[name].font, styles[name].paragraph_format
        font.size, font.color.rgb, font.bold, font.italic = Pt(size), colour, bold, False
        font.name = "Consolas" if name == "Code" else "Calibri"
        layout.space_before, layout.space_after = Pt(before), Pt(after)
        _set_language(styles[name].element.rPr, memo.language)
    footer = page.footer.paragraphs[0]
    footer.style, footer.alignment = "Note", WD_ALIGN_PARAGRAPH.CENTER
    footer.add_run().element.addnext(OxmlElement("w:fldSimple", {qn("w:instr"): "PAGE"}))
    return document


def _set_language(properties: Any, language: str) -> None:
    """Otherwise Word shows Chinese in a Japanese font, and a theme's fonts win over ours."""
    fonts = properties.rFonts
    for name in [name for name in fonts.attrib if name.lower().endswith("theme")]:
        del fonts.attrib[name]
    fonts.set(qn("w:eastAsia"), "Microsoft YaHei")
    if language == "zh":
        fonts.set(qn("w:hint"), "eastAsia")
    properties.append(OxmlElement("w:lang", {qn("w:eastAsia"): "zh-CN"}))


def _add(document: Document, block: Block) -> None:
    if isinstance(block, Heading):
        document.add_heading(block.text, block.level - 1)
    elif isinstance(block, Code):
        document.add_paragraph(block.text, "Code")
    elif isinstance(block, MemoTable):
        _add_table(document, block)
    else:
        _add_paragraph(document, block)


def _add_paragraph(document: Document, block: Prose) -> None:
    style = "Quote" if block.quoted else "Normal" if block.kind == "plain" else block.kind.title()
    paragraph = document.add_paragraph(style=style)
    paragraph.paragraph_format.left_indent = _INDENT * (block.depth + block.quoted) or None
    if block.marker:
        paragraph.add_run(f"{'•' if block.marker == '-' else block.marker}\t")
        _hang(paragraph, block.depth + block.quoted)
        paragraph.paragraph_format.space_after = Pt(3)
    _write(paragraph, block.spans)


def _hang(paragraph: Any, depth: int) -> None:
    layout = paragraph.paragraph_format
    layout.left_indent, layout.first_line_indent = _INDENT * depth, -_INDENT
    layout.tab_stops.add_tab_stop(_INDENT * depth)


def _add_table(document: Document, block: MemoTable) -> None:
    count = len(block.rows[0])
    table = document.add_table(0, count, "Table Grid")
    narrow = min(3.0, _WIDTH / (count + 1)) if block.numeric else _WIDTH / count
    widths = [_WIDTH - narrow * (count - 1), *[narrow] * (count - 1)]
    table.autofit = False
    for column, width in zip(table.columns, widths, strict=True):
        column.width = Cm(width)
    for number, row in enumerate(block.rows):
        for place, (cell, spans) in enumerate(zip(table.add_row().cells, row, strict=True)):
            paragraph = cell.paragraphs[0]
            paragraph.style = "Cell"
            paragraph.paragraph_format.keep_with_next = number < min(len(block.rows) - 1, 12)
            if place and block.numeric:
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
            _write(paragraph, spans, bold=not number)
    document.add_paragraph(style="Cell").paragraph_format.line_spacing = Pt(4)


def _write(paragraph: Any, spans: Sequence[Span], *, bold: bool = False) -> None:
    for span in spans:
        forms = {"source": f"[{span.text}]", "remark": f" [{span.text}]"}
        font = paragraph.add_run(forms.get(span.style, span.text)).font
        font.bold = bold or span.style == "bold" or None
        font.italic, font.superscript = (
            span.style == "italic" or None,
            span.style == "source" or None,
        )
        if span.style == "remark":
            font.color.rgb = _BAD
        elif span.style == "code":
            font.name = "Consolas"
