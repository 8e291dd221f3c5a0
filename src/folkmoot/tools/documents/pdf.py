"""PDF: the text of each page, in reading order."""

import io
import logging
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from statistics import median
from typing import Any

from pypdf import PageObject, PdfReader

from folkmoot.tools.documents.document import Block, Document, UnreadableFile, assemble

# Without a handler, Python prints each flaw that pypdf works around.
logging.getLogger("pypdf").addHandler(logging.NullHandler())

_LOOKALIKES = re.compile("[\ufb00-\ufb06\u2f00-\u2fd5]")
"""Ligatures, and the radicals that some fonts give for the characters of the same shape."""
_RADICALS = str.maketrans(
    "⺟⺠⻁⻄⻅⻆⻉⻋⻑⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻬⻮⻰⻳",
    "母民虎西见角贝车長长门青韦页风飞食马骨鬼鱼鸟卤麦黄齐齿龙龟",
)
"""Those that Unicode's normal forms leave alone."""
_GARBLED = re.compile("[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
_FEWEST_ROWS = 3
_NARROWEST_COLUMN = 20
"""Bytes of UTF-8, which roughly follow the width of both Latin and Chinese text."""


@dataclass(frozen=True, slots=True)
class _Run:
    text: str
    x: int
    y: float


def read_pdf(data: bytes) -> Document:
    try:
        reader = PdfReader(io.BytesIO(data))
        locked = reader.is_encrypted and not reader.decrypt("")
        pages = [] if locked else list(reader.pages)
    except Exception as error:
        raise UnreadableFile("is damaged, or is not a PDF. Export it again.") from error
    if locked:
        raise UnreadableFile("is encrypted. Save a copy without the password.")
    blocks, scanned, damaged = [], [], []
    for number, page in enumerate(pages, 1):
        try:
            text = _read_page(page)
        except Exception:
            damaged.append(number)
            continue
        if text is None:
            scanned.append(number)
        elif text:
            blocks.append(Block(text, str(number)))
    if not blocks and damaged:
        raise UnreadableFile("is damaged. Export it again.")
    if not blocks:
        raise UnreadableFile("has no text that can be read, and may be a scan. Run OCR on it.")
    losses = (
        (scanned, "has pages that may be scans, and were not read: {}. Run OCR on it."),
        (damaged, "has damaged pages, which were not read: {}. Export it again."),
    )
    warnings = (cause.format(_spans(numbers)) for numbers, cause in losses if numbers)
    return assemble(blocks, "page", " It also ".join(warnings))


def _spans(numbers: list[int]) -> str:
    """As in "1, 4-90"."""
    present = set(numbers)
    firsts = (number for number in numbers if number - 1 not in present)
    lasts = (number for number in numbers if number + 1 not in present)
    return ", ".join(f"{a}" if a == b else f"{a}-{b}" for a, b in zip(firsts, lasts, strict=True))


def _read_page(page: PageObject) -> str | None:
    """None for a page that shows something which is not text."""
    rows: list[list[_Run]] = [[]]

    def visit(text: str, outer: list[float], inner: list[float], *_: Any) -> None:
        x = inner[4] * outer[0] + inner[5] * outer[2] + outer[4]
        y = inner[4] * outer[1] + inner[5] * outer[3] + outer[5]
        for index, piece in enumerate(text.split("\n")):
            if index and rows[-1]:
                rows.append([])
            if piece:
                rows[-1].append(_Run(piece, round(x), y))

    text = page.extract_text(visitor_text=visit)
    text = _by_column([row for row in rows if row]) or text
    # A font with no map to Unicode gives noise.
    if len(_GARBLED.findall(text)) > len(text) / 4:
        return None
    # A scanner may stamp a page number on its picture.
    if sum(map(str.isalpha, text)) < 5 and "/XObject" in page.get("/Resources", {}):
        return None if len(page.images) else text.strip()
    text = _LOOKALIKES.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    return text.translate(_RADICALS).strip()


def _by_column(rows: list[list[_Run]]) -> str | None:
    """Most programs draw a column at a time. This untangles those that draw across the page."""
    starts = Counter(run.x for row in rows for run in row[1:])
    for gutter, count in starts.most_common(3):
        if count < _FEWEST_ROWS:
            break
        halves = [_halves(row, gutter) for row in rows]
        split = [at for at, row in enumerate(rows) if any(run.x == gutter for run in row[1:])]
        if not all(_is_prose([halves[at][side] for at in split]) for side in (0, 1)):
            continue
        first, end = split[0], split[-1] + 1
        leading = median(abs(rows[at][0].y - rows[at + 1][0].y) for at in split[:-1])
        while end < len(rows) and abs(rows[end][0].y - rows[end - 1][0].y) <= 2 * leading:
            end += 1
        whole = ["".join(run.text for run in row) for row in rows]
        columns = [half[side] for side in (0, 1) for half in halves[first:end] if half[side]]
        return "\n".join([*whole[:first], *columns, *whole[end:]])
    return None


def _halves(row: list[_Run], gutter: int) -> tuple[str, str]:
    left = "".join(run.text for run in row if run.x < gutter)
    return left.strip(), "".join(run.text for run in row if run.x >= gutter).strip()


def _is_prose(lines: list[str]) -> bool:
    """The cells of a table are short, or begin with a capital or a figure."""
    wide = median(len(line.encode(errors="replace")) for line in lines) >= _NARROWEST_COLUMN
    running_on = sum(line[:1].isalpha() and not line[0].isupper() for line in lines)
    return wide and running_on >= len(lines) / 2
