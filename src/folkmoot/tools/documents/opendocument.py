"""ODT, ODS and ODP, the formats of LibreOffice: text by heading, sheets by row, and slides."""

import io
from collections.abc import Iterator

import odfdo
from odfdo import Element

from folkmoot.tools.documents.cell_formats import signed
from folkmoot.tools.documents.document import (
    ENCRYPTED,
    Block,
    Document,
    UnreadableFile,
    assemble,
    left_out,
    raised,
)
from folkmoot.tools.documents.grids import CellBudget, CellKind, Grid
from folkmoot.tools.documents.office_zip import open_archive

_PARAGRAPHS = ("text:p", "text:h")
_UNSEEN = {
    *("text:tracked-changes", "office:annotation", "officeooo:annotation", "text:note"),
    *("svg:title", "svg:desc", "text:ruby-text", "text:number", "text:hidden-text"),
    "presentation:notes",
}
_SPACES = {"text:s": " ", "text:tab": " ", "text:line-break": "\n"}
_FURNITURE = ("page-number", "date-time", "footer", "header")
_KINDS: dict[str, CellKind] = {
    **dict.fromkeys(("float", "percentage", "currency"), "figure"),
    **dict.fromkeys(("date", "time"), "period"),
}
_DEEPEST_STYLE = 20


def read_opendocument(data: bytes) -> Document:
    if b"encryption-data" in open_archive(data).read("META-INF/manifest.xml"):
        raise UnreadableFile(ENCRYPTED)
    reader = _Reader(odfdo.Document(io.BytesIO(data)))
    if reader.body.tag == "office:spreadsheet":
        return reader.sheets()
    return reader.prose() if reader.body.tag == "office:text" else reader.slides()


class _Reader:
    def __init__(self, file: odfdo.Document) -> None:
        self._file, self.body, self._budget = file, file.body, CellBudget()
        self._uncalculated: list[str] = []
        self._styles: dict[str, dict[str, str]] = {}
        for part in (file.styles, file.content):
            for style in part.root.get_elements("//style:style"):
                looks = {k: v for each in style.children for k, v in each.attributes.items()}
                self._styles[_get(style, "style:name")] = style.attributes | looks

    def prose(self) -> Document:
        blocks, heading = [], ""
        for tag, text in self._contents(self.body):
            heading = text if tag == "text:h" and text.strip() else heading
            blocks.append(Block(text, heading))
        for note in self.body.get_elements(
            "text:*[not(self::text:tracked-changes)]//text:note|table:table//text:note"
        ):
            text = f"{_mark(note)} {self._all(note)}"
            blocks.append(Block(text, f"{_get(note, 'text:note-class')}s"))
        return assemble(blocks, "heading")

    def sheets(self) -> Document:
        blocks: list[Block] = []
        hidden = []
        for sheet in self.body.get_elements("table:table"):
            if self._look(sheet, "table:style-name", "table:display") == "false":
                hidden.append(_get(sheet, "table:name"))
            else:
                blocks += self._grid(sheet).blocks(_get(sheet, "table:name"))
        return assemble(blocks, "row", left_out(sheets=hidden, formulas=self._uncalculated))

    def slides(self) -> Document:
        blocks: list[Block] = []
        hidden = []
        for number, page in enumerate(self.body.get_elements("draw:page"), 1):
            if self._look(page, "draw:style-name", "presentation:visibility") == "hidden":
                hidden.append(str(number))
                continue
            texts = [text for _, text in self._contents(page)]
            if notes := "\n".join(map(self._all, page.get_elements("presentation:notes"))).strip():
                texts.append(f"Notes: {notes}")
            blocks += (Block(text, str(number), "\n") for text in texts)
        return assemble(blocks, "slide", left_out(slides=hidden))

    def _all(self, element: Element) -> str:
        return "\n".join(text for _, text in self._contents(element))

    def _contents(self, element: Element) -> Iterator[tuple[str, str]]:
        """Each paragraph, table and chart, with its tag. A slide's title comes first."""
        children = sorted(element.children, key=lambda c: _get(c, "presentation:class") != "title")
        for child in children:
            if self._is_unseen(child):
                continue
            if child.tag in _PARAGRAPHS:
                yield child.tag, self._text(child)
            elif child.tag == "table:table":
                yield child.tag, self._grid(child).text()
            elif child.tag == "draw:object":
                yield child.tag, self._embedded(child)
            else:
                yield from self._contents(child)

    def _embedded(self, element: Element) -> str:
        """A chart's titles and data, or a formula as it was typed. Links are not followed."""
        path = f"{_get(element, 'xlink:href').removeprefix('./').rstrip('/')}/content.xml"
        if path not in self._file.parts:
            return ""
        root = self._file.get_part(path).root  # type: ignore[union-attr]
        if typed := root.xpath("//math:annotation/text()"):
            return " ".join(map(str, typed))
        return self._all(root)

    def _text(self, element: Element) -> str:
        if element.tag in _SPACES:
            return _SPACES[element.tag]
        if element.tag == "text:note":
            return _mark(element)
        if self._is_unseen(element):
            return ""
        if element.tag.startswith("draw:"):
            return f" {self._all(element)} "
        inner = (self._text(child) + (child.tail or "") for child in element.children)
        text = element.text + "".join(inner)
        # As in "super 58%" or "33% 58%", where the first is how far it is raised.
        position = self._look(element, "text:style-name", "style:text-position")
        is_raised = element.tag == "text:span" and position.startswith(("super", *"123456789"))
        return raised(text) if is_raised else text

    def _is_unseen(self, element: Element) -> bool:
        if element.tag in _UNSEEN or _get(element, "presentation:class") in _FURNITURE:
            return True
        own = _get(element, "text:display")
        return "none" in (own, self._look(element, "text:style-name", "text:display"))

    def _grid(self, table: Element) -> Grid:
        grid, spans, row = Grid(self._budget), [], 1
        for element, declared in _rows(table):
            rows = range(row, row := row + _count(element, "table:number-rows-repeated"))
            column = 1
            for cell in element.children:
                columns = range(
                    column, column := column + _count(cell, "table:number-columns-repeated")
                )
                if cell.tag != "table:table-cell" or not (text := self._cell(cell, table, rows[0])):
                    continue
                kind = _KINDS.get(_get(cell, "office:value-type"))
                bold = declared or self._look(cell, "table:style-name", "fo:font-weight") == "bold"
                for place in ((down, across) for down in rows for across in columns):
                    grid.put(*place, text, kind, bold=bold)
                bottom = rows[0] + _count(cell, "table:number-rows-spanned") - 1
                right = columns[0] + _count(cell, "table:number-columns-spanned") - 1
                spans.append((rows[0], columns[0], bottom, right))
        for span in spans:
            grid.merge(*span)
        return grid

    def _cell(self, cell: Element, table: Element, row: int) -> str:
        """The file holds each value as it was shown, unless a program wrote the value alone."""
        if _get(cell, "office:value") == "NaN":
            return ""  # A gap in a chart.
        if cell.get_elements("text:p|text:h|text:list|table:table"):
            text = self._all(cell).strip()
            return signed(text) if _get(cell, "office:value").startswith("-") else text
        for key in ("value", "date-value", "time-value", "boolean-value", "string-value"):
            if (value := cell.get_attribute_string(f"office:{key}")) is not None:
                return value.strip()
        if formula := _get(cell, "table:formula"):
            self._uncalculated.append(f"{_get(table, 'table:name')} row {row}")
            return f"(not calculated: {formula.removeprefix('of:')})"
        return ""

    def _look(self, element: Element, attribute: str, key: str) -> str:
        """A property of the style that `attribute` names, or of one that it inherits from."""
        name = _get(element, attribute)
        for _ in range(_DEEPEST_STYLE):
            if not (style := self._styles.get(name)) or key in style:
                return style[key] if style else ""
            name = style.get("style:parent-style-name", "")
        return ""


def _rows(element: Element) -> Iterator[tuple[Element, bool]]:
    """Each row, and whether it is declared to be a header."""
    for child in element.children:
        if child.tag == "table:table-row":
            yield child, element.tag == "table:table-header-rows"
        elif "row" in child.tag:
            yield from _rows(child)


def _mark(note: Element) -> str:
    marks = note.get_elements("text:note-citation")
    return raised(marks[0].text.strip()) if marks and marks[0].text.strip().isdecimal() else ""


def _get(element: Element, attribute: str) -> str:
    return element.get_attribute_string(attribute) or ""


def _count(element: Element, attribute: str) -> int:
    return max(element.get_attribute_integer(attribute) or 1, 1)
