"""Checks each source that a message cites against what its speaker was shown."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from folkmoot.core.passages import Citation, Passage
from folkmoot.engine.attribution import LABEL, Reading, Tie, quotations
from folkmoot.engine.quotes import Folded, Quotation, Span, fold_source

_ANY_LABEL = re.compile(r"[SsＳｓ] ?\d")
_BRACKETS = re.compile(r"\\?[\[【［〔(（]([^\[\]【】［］〔〕()（）\n]{2,200})[\]】］〕)）]")
_ITEM = r"S ?(\d{1,6})(?: ?[-–—~] ?S?(\d{1,6}))?(?![\dA-Za-z])"
_PAGE = r"(?:pp?\.? ?|pages? |rows? |lines? )\d[-–\d]{0,12}|\d\d?:[\d:]{2,5}|第\d{1,5}[页頁]"
_LIST = re.compile(
    rf"[\s^*]*(?:(?:see|cf\.|sources?|来源|见|출처):? ?)?{_ITEM}"
    rf"(?:(?:[\s,;、&/*和]|and)*+(?:{_ITEM}|{_PAGE}))*+[\s*\\]*",
    re.I,
)
_FENCE = re.compile(r"[ \t>]*(`{3,}(?=[^`]*$)|~{3,})")
_INLINE_CODE = re.compile(r"(?<!`)(`{1,2})[^`\n]{1,500}\1(?!`)")
_WIDEST_RANGE = 30
_LONGEST_SERIES = 4
_WIDEST_BORDER = 2
"""Characters of white space that splitting drops between two passages."""


@dataclass(slots=True)
class _Reference:
    """Labels that stand together, and the quotations that are tied to them."""

    start: int
    end: int
    labels: list[str]
    ties: dict[Span, Tie] = field(default_factory=dict)


def check_citations(text: str, sources: Mapping[str, Passage]) -> tuple[Citation, ...]:
    """One Citation for each label in `text`. `sources` holds what the speaker was shown."""
    if not _ANY_LABEL.search(text):
        return ()
    prose = _without_code(text)
    # Where nobody has sources, `(S1)` is a heart sound or a railway line.
    references = _references(prose, parentheses=bool(sources))
    if not references or not sources:
        return tuple(Citation(label, "unknown") for each in references for label in each.labels)
    _tie(references, _mask(prose, references))
    evidence = _Evidence(_mask(text, references), sources)
    settled = {
        quote
        for reference in references
        for quote, tie in reference.ties.items()
        if tie >= Tie.NEAR and any(evidence.find(quote, label) for label in set(reference.labels))
    }
    return tuple(
        _verdict(label, reference.ties, settled, evidence)
        for reference in references
        for label in reference.labels
    )


def _verdict(
    label: str, ties: dict[Span, Tie], settled: set[Span], evidence: "_Evidence"
) -> Citation:
    if (passage := evidence.sources.get(label)) is None:
        return Citation(label, "unknown")
    where = passage.source, passage.location
    found = {quote: evidence.find(quote, label) for quote in ties}
    for quote, tie in ties.items():
        if found[quote] or quote in settled:
            continue
        if tie is Tie.FIRM or (tie is Tie.NEAR and evidence.resembles(quote, label)):
            return Citation(label, "misquoted", evidence.quotation(quote).text, *where)
    for quote, span in found.items():
        if span:
            return Citation(label, "verified", evidence.quotation(quote).text, *where, span)
    return Citation(label, "paraphrased", None, *where)


def _without_code(text: str) -> str:
    """The same length of text, with code blanked out."""
    lines, fence = [], ""
    for line in text.splitlines(keepends=True):
        mark = _FENCE.match(line)
        if fence or mark:
            lines.append("\n" * len(line))
        else:
            lines.append(_INLINE_CODE.sub(lambda code: "x" * len(code[0]), line))
        if mark and not fence:
            fence = mark[1]
        elif mark and mark[1].startswith(fence):
            fence = ""
    return "".join(lines)


def _references(text: str, parentheses: bool) -> list[_Reference]:
    found: list[_Reference] = []
    for match in _BRACKETS.finditer(text):
        inner = unicodedata.normalize("NFKC", match[1])
        if not (listed := _LIST.match(inner)):
            continue
        rest = inner[listed.end() :]
        if match[0][-1] in ")）":
            if rest or not parentheses or "S" not in inner:
                continue
        elif rest and rest[0] not in ",:;|†":
            continue
        labels = list(_labels(listed[0]))
        last = found[-1] if found else None
        if last and re.fullmatch(r"[ ,、，]{0,3}| and |和", text[last.end : match.start()]):
            last.end = match.end()
            last.labels += labels
        else:
            found.append(_Reference(match.start(), match.end(), labels))
    return found


def _labels(listed: str) -> Iterator[str]:
    for item in re.finditer(rf"(?<![a-z]){_ITEM}", listed, re.I):
        first, last = int(item[1]), int(item[2] or item[1])
        numbers = range(first, last + 1) if 0 <= last - first < _WIDEST_RANGE else (first, last)
        yield from (f"S{number}" for number in numbers)


def _mask(text: str, references: list[_Reference]) -> str:
    parts: list[str] = []
    done = 0
    for reference in references:
        parts += text[done : reference.start], LABEL * (reference.end - reference.start)
        done = reference.end
    return "".join(parts) + text[done:]


def _tie(references: list[_Reference], text: str) -> None:
    reading = Reading(text)
    by_end = quotations(text)
    by_start = sorted(by_end)
    for reference in references:
        label = reference.start, reference.end
        ties: list[tuple[Span, Tie]] = []
        behind = bisect_right(by_end, reference.start, key=lambda quote: quote[1])
        if earlier := by_end[max(behind - _LONGEST_SERIES, 0) : behind][::-1]:
            ties += _series(reading, earlier, reading.before_label(earlier[0], label))
        ahead = bisect_left(by_start, (reference.end, 0))
        if later := by_start[ahead : ahead + _LONGEST_SERIES]:
            ties += _series(reading, later, reading.after_label(label, later[0]))
        for quote in by_end[behind : behind + 1]:
            if quote[0] < reference.start and quote[1] - reference.end <= 2:
                ties.append((quote, reading.around_label(quote)))
        limited = ((quote, min(tie, reading.at_most(quote))) for quote, tie in ties)
        reference.ties = {quote: tie for quote, tie in limited if tie}
    # A quotation with a label of its own is not held against a label that is merely close by.
    owned = {quote for each in references for quote, tie in each.ties.items() if tie is Tie.FIRM}
    for each in references:
        each.ties = {q: tie for q, tie in each.ties.items() if tie is Tie.FIRM or q not in owned}


def _series(reading: Reading, quotes: list[Span], tie: Tie) -> Iterator[tuple[Span, Tie]]:
    """The quotations that lead away from a label, nearest first, while they stay tied to it."""
    previous = None
    for quote in quotes:
        if previous and previous[0] < quote[0] < previous[1]:
            continue
        if previous:
            tie = min(tie, reading.in_series(*sorted((previous, quote))))
        if not tie:
            return
        yield quote, tie
        previous = quote


class _Evidence:
    """Looks for a message's quotations in its sources, and does no piece of work twice."""

    def __init__(self, text: str, sources: Mapping[str, Passage]) -> None:
        self.sources = sources
        self._text = text
        self._quotations: dict[Span, Quotation] = {}
        self._surroundings: dict[str, tuple[list[Folded], int]] = {}
        self._found: dict[tuple[Span, str], Span | None] = {}

    def quotation(self, quote: Span) -> Quotation:
        if quote not in self._quotations:
            words = self._text[quote[0] + 1 : quote[1] - 1].replace(LABEL, "")
            self._quotations[quote] = Quotation(words.strip())
        return self._quotations[quote]

    def find(self, quote: Span, label: str) -> Span | None:
        if label in self.sources and (quote, label) not in self._found:
            self._found[quote, label] = self._search(self.quotation(quote), label)
        return self._found.get((quote, label))

    def resembles(self, quote: Span, label: str) -> bool:
        """Whether it looks like this source's words, or is another's."""
        if self.quotation(quote).resembles(self._around(label)[0][0]):
            return True
        return any(self.find(quote, other) for other in self.sources)

    def _search(self, quotation: Quotation, label: str) -> Span | None:
        versions, shift = self._around(label)
        length = len(self.sources[label].text)
        for version in versions:
            if span := quotation.find(version, (shift, shift + length)):
                return max(span[0] - shift, 0), min(span[1] - shift, length)
        return None

    def _around(self, label: str) -> tuple[list[Folded], int]:
        """A passage with the neighbours that were also shown, and its offset among them."""
        if label not in self._surroundings:
            whole = passage = self.sources[label]
            others = [each for each in self.sources.values() if each.source == passage.source]
            others.sort(key=lambda other: abs((other.start or 0) - (passage.start or 0)))
            for other in others[:12]:
                whole = _joined(whole, other) or _joined(other, whole) or whole
            shift = (passage.start or 0) - (whole.start or 0)
            self._surroundings[label] = fold_source(whole.text), shift
        return self._surroundings[label]


def _joined(first: Passage, second: Passage) -> Passage | None:
    if first.start is None or second.start is None or second.start < first.start:
        return None
    offset = second.start - first.start
    gap, shared = offset - len(first.text), first.text[offset:]
    if gap > _WIDEST_BORDER or not second.text.startswith(shared):
        return None
    text = first.text + "\n" * gap + second.text[len(shared) :]
    return Passage(text, first.source, start=first.start)
