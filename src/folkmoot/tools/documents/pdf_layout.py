"""A PDF page's text from where it is drawn: superscripts, the rows of tables and form values."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, cast

from pypdf import PageObject, PdfReader
from pypdf.generic import ContentStream, NameObject, NumberObject

from folkmoot.tools.documents.document import raised

_SHOWING = (b"Tj", b"TJ", b"'", b'"')
_STAY = [NumberObject(number) for number in (1, 0, 0, 1, 0, 0)], b"cm"
"""An operation that changes nothing, and makes pypdf report the text before it."""
_LONGEST_MARK = 12
_FEWEST_ROWS = 3
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")


@dataclass(slots=True)
class TextRun:
    """A piece of text. Its position is along and across its own line, however that is turned."""

    text: str
    x: float
    y: float
    size: float
    frame: tuple[int, int] = (0, 0)
    """Its angle, and the embedded page that it is on. Positions compare only within one frame."""


Line = list[TextRun]


def lines_of(page: PageObject, reader: PdfReader) -> list[Line]:
    """In the order of drawing, which is nearly always that of reading."""
    with _in_small_pieces(page, reader):
        lines = _drawn(page)
    if any(_RIGHT_TO_LEFT.search(text_of(line)) for line in lines):
        # pypdf turns each piece of Arabic or Hebrew round by itself, so those must stay whole.
        lines = _drawn(page)
    return _with_superscripts([part for line in lines for part in _going_forward(line)])


def _drawn(page: PageObject) -> list[Line]:
    lines: list[Line] = [[]]
    rise = shown_rise = 0.0
    frames, drawn = [0], 0

    def before(operator: bytes, operands: list[Any], *_: Any) -> None:
        nonlocal rise, shown_rise, drawn
        if operator == b"Ts" and operands:
            rise = float(operands[0])
        elif operator in _SHOWING:
            shown_rise = rise
        elif operator == b"Do":
            frames.append(drawn := drawn + 1)

    def after(operator: bytes, *_: Any) -> None:
        if operator == b"Do":
            frames.pop()

    def visit(text: str, outer: list[float], inner: list[float], _: Any, size: float) -> None:
        for number, piece in enumerate(text.split("\n")):
            if number and lines[-1]:
                lines.append([])
            if piece:
                lines[-1].append(_run(piece, inner, outer, size, shown_rise, frames[-1]))

    page.extract_text(
        visitor_operand_before=before, visitor_operand_after=after, visitor_text=visit
    )
    return [line for line in lines if text_of(line).strip()]


def _going_forward(line: Line) -> list[Line]:
    """Text that starts over further left is another cell, and pypdf would join it to the last."""
    if _RIGHT_TO_LEFT.search(text_of(line)):
        return [line]
    parts: list[Line] = [[]]
    last = None
    for run in line:
        if run.text.strip():
            if last and run.frame == last.frame and run.x < last.x - last.size:
                parts.append([])
            last = run
        parts[-1].append(run)
    return parts


def text_of(line: Line) -> str:
    return "".join(run.text for run in line)


def _in_runs(stream: Any, reader: PdfReader) -> ContentStream:
    """pypdf reports text that moves up or down within one font as one piece. This parts it."""
    content, operations, level = ContentStream(stream, reader, "bytes"), [], None
    for operands, operator in content.operations:
        moved = operator == b"Ts" or (operator in (b"Td", b"TD") and any(operands[1:]))
        if operator == b"Tm":
            moved, level = level != (now := (*operands[:4], *operands[5:])), now
        if moved:
            operations.append(_STAY)
        operations.append((operands, operator))
    content.operations = operations
    return content


@contextmanager
def _in_small_pieces(page: PageObject, reader: PdfReader) -> Iterator[None]:
    """For the page's own contents, and for the forms in which some programs put all of those."""
    if page.get_contents() is None:
        yield
        return
    content = _in_runs(page["/Contents"], reader)
    changes: list[tuple[Any, str, ContentStream]] = [(page, "/Contents", content)]
    # All pages may share one list of forms, so only those that this one draws are parsed.
    for name in {
        str(each[0]) for each, operator in content.operations if operator == b"Do" and each
    }:
        # pypdf passes over a form that is missing or damaged, and reads the rest of the page.
        with suppress(Exception):
            forms = cast(Any, page["/Resources"])["/XObject"]
            if "/Font" in (form := forms[name])["/Resources"]:
                changes.append((forms, name, parted := _in_runs(form, reader)))
                parted.update({key: form[key] for key in form if key in ("/Subtype", "/Resources")})
    originals = [holder.raw_get(key) for holder, key, _ in changes]
    try:
        for holder, key, changed in changes:
            holder[NameObject(key)] = changed
        yield
    finally:
        for (holder, key, _), original in zip(changes, originals, strict=True):
            holder[NameObject(key)] = original


def _run(
    text: str, inner: Sequence[float], outer: Sequence[float], size: float, rise: float, form: int
) -> TextRun:
    def turned(x: float, y: float) -> complex:
        return complex(x * outer[0] + y * outer[2], x * outer[1] + y * outer[3])

    along, up = turned(*inner[0:2]) or 1, turned(*inner[2:4]) or 1j
    place = (turned(*inner[4:6]) + complex(*outer[4:6]) + rise * up) / (along / abs(along))
    angle = round(math.degrees(math.atan2(along.imag, along.real)))
    return TextRun(text, place.real, place.imag, abs(size * up), (angle, form))


def _with_superscripts(lines: list[Line]) -> list[Line]:
    """Joined to its line as it is, a footnote's mark would become a figure's last digit."""
    joined: list[Line] = []
    for line in lines:
        # pypdf may take the step up to a superscript, or down from it, for a new line.
        if joined and _is_above(_words(line)[0], _words(joined[-1])[-1], after=True):
            joined[-1] += line
        else:
            joined.append(line)
    return [_raise_marks(line) for line in joined]


def _raise_marks(line: Line) -> Line:
    words = _words(line)
    if len(words) < 2 or all(run.y == words[0].y for run in words):
        return line
    base, marks = words[0], list[TextRun]()
    if _is_above(words[0], words[1], after=False) and words[0].size < words[1].size:
        base, marks = words[1], [words[0]]
    for run in words[1:]:
        if _is_above(run, base, after=True):
            marks.append(run)
            continue
        _join_marks(marks, base)
        # What follows a subscript is above it, and is no superscript.
        if not (run.size < base.size and _is_above(base, run, after=False, any_size=True)):
            base = run
        marks = []
    _join_marks(marks, base)
    return line


def _join_marks(marks: list[TextRun], base: TextRun) -> None:
    if marks:
        text = text_of(marks)
        for run in marks:
            run.text, run.y = "", base.y
        lead = " " * (text[0].isspace() and not base.text[-1].isdigit())
        marks[0].text = lead + raised(text.strip()) + " " * text[-1].isspace()


def _is_above(run: TextRun, base: TextRun, *, after: bool, any_size: bool = False) -> bool:
    """Whether `run` is set as a superscript to `base`, which it follows or comes before."""
    text, lift = run.text.strip(), (run.y - base.y) / (base.size or 1)
    if run.frame != base.frame or not 0.1 < lift < 0.75:
        return False
    if any_size:
        return True
    if len(text) > _LONGEST_MARK or run.size > base.size * 1.01:
        return False
    # Figures in the next cell may sit a little higher, but they are not smaller and do not touch.
    touches = not run.text[0].isspace() and not base.text[-1].isspace()
    near = abs(run.x - base.x) < (len(base.text) + _LONGEST_MARK) * base.size
    forward = not after or run.x >= base.x or bool(_RIGHT_TO_LEFT.search(base.text))
    return near and forward and (run.size < base.size * 0.9 or (touches and lift > 0.2))


def _words(line: Line) -> Line:
    return [run for run in line if run.text.strip()]


def by_row(lines: list[Line]) -> list[Line]:
    """Puts together the rows of a table whose cells were drawn apart, as by column."""
    sentences = [_is_prose(text_of(line)) for line in lines]
    prose = sentences.copy()
    # A heading, or the last line of a paragraph, may be as short as a cell.
    for at, (upper, lower) in enumerate(pairwise(line[0] for line in lines)):
        if any(sentences[at : at + 2]) and abs(upper.x - lower.x) < 3 * upper.size:
            prose[at] = prose[at + 1] = True
    rows = [
        row
        for row in _levels(lines)
        if _is_row([text_of(lines[at]) for at in row], sum(prose[at] for at in row))
    ]
    if len(rows) < _FEWEST_ROWS:
        return lines
    merged = dict(enumerate(lines))
    for row in rows:
        merged[row[0]] = _across([lines[at] for at in row])
        merged.update({at: [] for at in row[1:]})
    return [line for line in merged.values() if line]


def _levels(lines: list[Line]) -> list[list[int]]:
    """The numbers of the lines that share a baseline."""
    firsts = [_words(line)[0] for line in lines]
    levels: list[list[int]] = []
    for at in sorted(range(len(lines)), key=lambda at: (firsts[at].frame, firsts[at].y)):
        run, other = firsts[at], firsts[levels[-1][0]] if levels else None
        if other and other.frame == run.frame and run.y - other.y <= run.size / 4:
            levels[-1].append(at)
        else:
            levels.append([at])
    return [sorted(level) for level in levels if len(level) > 1]


def _is_row(cells: list[str], prose: int) -> bool:
    figures = any(2 * sum(map(str.isdigit, cell)) >= len("".join(cell.split())) for cell in cells)
    if len(cells) > 2:
        return prose <= figures
    return figures and not prose


def _is_prose(text: str) -> bool:
    words = text.split()
    small = sum(word[0].isalpha() and not word[0].isupper() for word in words)
    return len(_UNSPACED.findall(text)) >= 12 or small >= max(4, len(words) / 2)


def _across(cells: list[Line]) -> Line:
    if any(_RIGHT_TO_LEFT.search(run.text) for cell in cells for run in cell):
        runs = [
            (at, run) for at, c in sorted(enumerate(cells), key=lambda c: -c[1][0].x) for run in c
        ]
    else:
        runs = [(at, run) for at, cell in enumerate(cells) for run in cell]
        runs.sort(key=lambda each: each[1].x)
    for (one, left), (other, _) in pairwise(runs):
        left.text += " " * (one != other)
    return [run for _, run in runs]
