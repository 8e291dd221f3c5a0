"""PDF: the text of each page, in reading order."""

import io
import logging
import re
import unicodedata
from contextlib import suppress

from pypdf import PageObject, PdfReader

from folkmoot.tools.documents.document import ENCRYPTED, Block, Document, UnreadableFile, assemble
from folkmoot.tools.documents.pdf_forms import fill_in
from folkmoot.tools.documents.pdf_layout import by_row, lines_of, text_of

MOST_PAGES = 10_000
LARGEST_CONTENT = 50_000_000
"""Bytes of the instructions that draw all the pages, once unpacked. Pictures do not count."""

# Without a handler, Python prints each flaw that pypdf works around.
logging.getLogger("pypdf").addHandler(logging.NullHandler())

_LOOKALIKES = re.compile("[\ufb00-\ufb06\ufb50-\ufdef\ufe70-\ufefc\u2f00-\u2fd5]")
"""Ligatures, the joined forms of Arabic letters, and radicals that stand in for characters."""
_RADICALS = str.maketrans(
    "⺟⺠⻁⻄⻅⻆⻉⻋⻑⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻬⻮⻰⻳",
    "母民虎西见角贝车長长门青韦页风飞食马骨鬼鱼鸟卤麦黄齐齿龙龟",
)
"""Those that Unicode's normal forms leave alone."""
_GARBLED = re.compile("[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")


def read_pdf(data: bytes) -> Document:
    try:
        reader = PdfReader(io.BytesIO(data))
        locked = reader.is_encrypted and not reader.decrypt("")
        pages = [] if locked else list(reader.pages)
    except Exception as error:
        raise UnreadableFile("is damaged, or is not a PDF. Export it again.") from error
    if locked:
        raise UnreadableFile(ENCRYPTED)
    _check_size(pages)
    blocks, scanned, damaged = [], [], []
    for number, page in enumerate(pages, 1):
        try:
            text = _read_page(page, reader)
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


def _check_size(pages: list[PageObject]) -> None:
    """Before any is parsed, which takes far longer than unpacking it."""
    if len(pages) > MOST_PAGES:
        raise UnreadableFile(f"has more than {MOST_PAGES:,} pages. Split it.")
    total = 0
    for page in pages:
        # A damaged page is named when it is read.
        with suppress(Exception):
            total += len(content.get_data()) if (content := page.get_contents()) is not None else 0
        if total > LARGEST_CONTENT:
            raise UnreadableFile(f"unpacks to more than {LARGEST_CONTENT // 10**6} MB. Split it.")


def _read_page(page: PageObject, reader: PdfReader) -> str | None:
    """None for a page that shows something which is not text."""
    lines = by_row(lines_of(page, reader))
    text = "\n".join(map(text_of, lines))
    # A font with no map to Unicode gives noise.
    if len(_GARBLED.findall(text)) > len(text) / 4:
        return None
    # A scanner may stamp a page number on its picture.
    stamped = sum(map(str.isalpha, text)) < 5 and "/XObject" in page.get("/Resources", {})
    if stamped and len(page.images):
        return None
    text = "\n".join(text_of(line).strip() for line in fill_in(lines, page))
    text = _LOOKALIKES.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    return text.translate(_RADICALS).strip()
