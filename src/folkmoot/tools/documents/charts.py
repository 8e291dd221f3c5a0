"""The data behind a chart in a PPTX or DOCX file, as the file last saved it."""

from xml.etree.ElementTree import Element

from folkmoot.tools.documents.cell_formats import shown
from folkmoot.tools.documents.tables import row_text


def chart_text(chart: Element) -> str:
    """Its titles, and then a line for each category, as in `2021; Sales: 150; Costs: 110`."""
    titles = (_title(title) for title in chart.iter("title"))
    rows: dict[tuple[int, str], list[tuple[str, str]]] = {}
    for series in chart.iter("ser"):
        name = " ".join(value.text or "" for value in series.findall("tx//v"))
        categories = _points(series, "cat") or _points(series, "xVal")
        own = series.findall("dLbls/numFmt[@sourceLinked='0']")
        code = own[0].get("formatCode", "") if own else ""
        for at, value in (_points(series, "val", code) or _points(series, "yVal", code)).items():
            rows.setdefault((at, categories.get(at, "")), []).append((name, value))
    lines = (row_text([("", category), *rows[at, category]]) for at, category in sorted(rows))
    return "\n".join(filter(None, [*titles, *lines]))


def _title(title: Element) -> str:
    return "".join(each.text or "" for each in title.iter() if each.tag in ("t", "v"))


def _points(series: Element, tag: str, code: str = "") -> dict[int, str]:
    """By their place in the series. `code` is the number format of their labels."""
    if (source := series.find(tag)) is None:
        return {}
    if levels := source.findall(".//lvl"):
        return _nested([_texts(level, None) for level in levels])
    numeric = source.find(".//numCache") is not None or source.find("numLit") is not None
    code = code or source.findtext(".//formatCode") or "General"
    return _texts(source, code if numeric else None)


def _texts(source: Element, code: str | None) -> dict[int, str]:
    texts = {}
    for point in source.iter("pt"):
        text = point.findtext("v", "")
        if code and text and not text.startswith("#"):
            text = shown(float(text), point.get("formatCode", code))
        texts[int(point.get("idx", 0))] = text
    return texts


def _nested(levels: list[dict[int, str]]) -> dict[int, str]:
    """An outer category, such as a year, is stored only with the first of its inner ones."""
    names, current = {}, [""] * len(levels)
    for at in sorted(levels[0]):
        current = [level.get(at, last) for level, last in zip(levels, current, strict=True)]
        names[at] = " ".join(filter(None, reversed(current)))
    return names
