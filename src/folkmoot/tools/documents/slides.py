"""PPTX: each slide's title, text, tables, charts and diagrams, and then its notes."""

import io
from collections.abc import Iterator
from itertools import groupby
from xml.etree.ElementTree import Element

from pptx import Presentation
from pptx.slide import Slide

from folkmoot.tools.documents.charts import chart_text
from folkmoot.tools.documents.document import Block, Document, assemble, left_out, raised
from folkmoot.tools.documents.equations import equation
from folkmoot.tools.documents.grids import CellBudget, Grid
from folkmoot.tools.documents.office_zip import open_archive, outermost, parse

_UNSEEN = frozenset({"Fallback"})
"""An equation is stored twice, the second time as a picture for old readers."""
_TITLES = ("title", "ctrTitle")
_FURNITURE = ("sldNum", "dt", "ftr", "hdr", "sldImg")
_ON = ("1", "true")


def read_pptx(data: bytes) -> Document:
    open_archive(data)
    blocks: list[Block] = []
    hidden, budget = [], CellBudget()
    for number, slide in enumerate(Presentation(io.BytesIO(data)).slides, 1):
        if (root := parse(slide.part.blob)).get("show", "1") not in _ON:
            hidden.append(str(number))
            continue
        texts = list(_shapes(root, slide, budget))
        notes = (
            _shapes(parse(slide.notes_slide.part.blob), slide, budget)
            if slide.has_notes_slide
            else ()
        )
        if said := "\n".join(notes).strip():
            texts.append(f"Notes: {said}")
        blocks += (Block(text, str(number)) for text in texts)
    return assemble(blocks, "slide", left_out(slides=hidden))


def _shapes(root: Element, slide: Slide, budget: CellBudget) -> Iterator[str]:
    """The title first, and the rest in PowerPoint's own reading order, groups included."""
    shapes = outermost(root, "sp", "graphicFrame", unseen=_UNSEEN)
    for shape in sorted(shapes, key=lambda shape: _placeholder(shape) not in _TITLES):
        hidden = any(each.get("hidden") in _ON for each in shape.findall("*/cNvPr"))
        if hidden or _placeholder(shape) in _FURNITURE:
            continue
        if (table := shape.find(".//tbl")) is not None:
            yield _table(table, Grid(budget))
        elif (chart := shape.find(".//chart")) is not None:
            yield chart_text(parse(slide.part.related_part(chart.attrib["id"]).blob))
        elif (diagram := shape.find(".//relIds")) is not None:
            yield _text(parse(slide.part.related_part(diagram.attrib["dm"]).blob))
        else:
            yield _text(shape)


def _placeholder(shape: Element) -> str:
    return next((each.get("type", "") for each in shape.findall("*/nvPr/ph")), "")


def _table(table: Element, grid: Grid) -> str:
    headed = any(each.get("firstRow") in _ON for each in table.findall("tblPr"))
    spans = []
    for row, element in enumerate(table.findall("tr"), 1):
        for column, cell in enumerate(element.findall("tc"), 1):
            if cell.get("hMerge") not in _ON and cell.get("vMerge") not in _ON:
                grid.put(row, column, _text(cell), bold=headed and row == 1)
                down, across = (int(cell.get(key, 1)) - 1 for key in ("rowSpan", "gridSpan"))
                spans.append((row, column, row + down, column + across))
    for span in spans:
        grid.merge(*span)
    return grid.text()


def _text(element: Element) -> str:
    return "\n".join(filter(None, map(_paragraph, outermost(element, "p", unseen=_UNSEEN))))


def _paragraph(paragraph: Element) -> str:
    runs = outermost(paragraph, "r", "fld", "br", "oMath", unseen=_UNSEEN)
    texts = ((up, "".join(map(_run, group))) for up, group in groupby(runs, _is_raised))
    return "".join(raised(text) if up else text for up, text in texts)


def _run(run: Element) -> str:
    if run.tag == "oMath":
        return equation(run)
    return "\n" if run.tag == "br" else run.findtext("t", "")


def _is_raised(run: Element) -> bool:
    return any(float(each.get("baseline", "0").rstrip("%")) > 0 for each in run.findall("rPr"))
