"""From a document to passages, cut at the largest natural break that fits."""

from collections.abc import Iterator
from itertools import pairwise

from folkmoot.core.passages import Passage
from folkmoot.tools.documents.document import LONGEST_PLACE, Document

_STRETCH = 50_000
"""Characters given to the splitter at once. It holds the interpreter while it works."""
_SHARING_A_LABEL = {"row": 600, "time": 1000, "line": 4000}
"""The most characters under one label, in a file that is given whole and has no pages."""


def passages_of(document: Document, source: str, size: int, overlap: int) -> list[Passage]:
    """Passages of at most `size` characters, of which up to `overlap` repeat the one before.

    A passage never crosses a page, a slide or a sheet, so its location is exact.
    """
    return [
        passage
        for start, end in pairwise([*document.borders, len(document.text)])
        for passage in passages_within(document, source, start, end, size, overlap)
    ]


def whole_passages(document: Document, source: str) -> list[Passage]:
    """All the text once, with a passage for each page, slide or section, or for some rows."""
    if size := _SHARING_A_LABEL.get(document.unit):
        return passages_of(document, source, size, 0)
    text, starts = document.text, [0]
    for offset, _ in document.marks[1:]:
        if _ends_a_passage(document, text[starts[-1] : offset].strip()):
            starts.append(offset)
    return [
        _passage(document, source, start, start + len(text[start:end].rstrip()))
        for start, end in pairwise([*starts, len(text)])
    ]


def _ends_a_passage(document: Document, text: str) -> bool:
    # A heading with nothing under it stays with the section that follows.
    return document.unit != "heading" or "\n" in text or len(text) > LONGEST_PLACE


def passages_within(
    document: Document, source: str, start: int, end: int, size: int, overlap: int
) -> Iterator[Passage]:
    """The passages of `document.text[start:end]`."""
    # The splitter leaves a heading on its own when the next paragraph is long. Room is kept for
    # joining the two.
    room = size // 8
    held: tuple[int, int] | None = None
    for first, last in _cuts(document, start, end, size - room, overlap):
        if held and held[1] - held[0] < room and last - held[0] <= size:
            first = held[0]
        elif held:
            yield _passage(document, source, *held)
        held = first, last
    if held:
        yield _passage(document, source, *held)


def _passage(document: Document, source: str, start: int, end: int) -> Passage:
    return Passage(document.text[start:end], source, document.locate(start, end), start)


def _cuts(
    document: Document, start: int, end: int, size: int, overlap: int
) -> Iterator[tuple[int, int]]:
    from semantic_text_splitter import TextSplitter

    text, rows = document.text, document.unit == "row"
    splitter = TextSplitter(size, 0 if rows else min(overlap, size // 2), trim=False)
    reached = start
    for left, right in _stretches(text, start, end, max(_STRETCH, size * 4)):
        # To the splitter each cell is then a sentence, so a value stays with its column's name.
        stretch = text[left:right].replace("; ", "! ") if rows else text[left:right]
        for offset, chunk in splitter.chunk_indices(stretch):
            first = left + offset
            last = first + len(chunk.rstrip())
            # Indentation stays, so that no more than a blank line lies between two passages.
            first += len(chunk) - len(chunk.lstrip("\n"))
            if text[first : first + 1] == " " and text[first - 1 : first].strip():
                first += 1
            if last > max(first, reached):
                reached = last
                yield first, last


def _stretches(text: str, start: int, end: int, most: int) -> Iterator[tuple[int, int]]:
    while end - start > most:
        breaks = (text.rfind(mark, start + most // 2, start + most) for mark in ("\n\n", "\n", " "))
        cut = next((at for at in breaks if at >= 0), start + most)
        yield start, cut
        start = cut
    yield start, end
