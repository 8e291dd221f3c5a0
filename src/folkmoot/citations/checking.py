"""Checks each source that a message cites against what its speaker was shown."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise

from folkmoot.citations.attribution import LABEL, Reading, Tie, quotations
from folkmoot.citations.denials import (
    has_denial_before,
    is_denied,
    is_denied_after,
    opens_a_denied_item,
)
from folkmoot.citations.labels import groups_in, without_code
from folkmoot.citations.quote_edits import TABLE_ROW, cuts_a_figure
from folkmoot.citations.quotes import Folded, Quotation, Span, fold_source
from folkmoot.core.passages import Citation, Passage
from folkmoot.text.sentences import sentence_ends

_BLOCK_END = re.compile(r"\n\s*\n|\n(?=[ \t]*[-*•|#])|^#.*$", re.MULTILINE)
_MOST_AROUND = 600
"""Characters of a sentence that are kept on each side of a quotation."""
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


def check_citations(
    text: str,
    sources: Mapping[str, Passage],
    speaker: str = "",
    seats: Mapping[str, str] | None = None,
) -> tuple[Citation, ...]:
    """One Citation for each label in `text`. `sources` holds what the speaker was shown.

    A label that the text gives to another of the `seats`, by name or alias, is unknown.
    """
    prose = without_code(text)
    # Where nobody has sources, `(S1)` is a heart sound or a railway line.
    references = [
        _Reference(start, end, [name for label in labels for name in label.names])
        for start, end, labels in groups_in(prose, speaker, seats or {}, parentheses=bool(sources))
    ]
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
        if (
            tie is Tie.FIRM
            or evidence.drops_a_denial(quote, label)
            or (tie is Tie.NEAR and evidence.resembles(quote, label))
        ):
            words, sentence = evidence.quotation(quote).text, evidence.context([quote], label)
            return Citation(label, "misquoted", words, *where, None, sentence)
    if held := [quote for quote in found if found[quote]]:
        words, sentence = evidence.quotation(held[0]).text, evidence.context(held, label)
        return Citation(label, "verified", words, *where, found[held[0]], sentence)
    return Citation(label, "paraphrased", None, *where)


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
    for each in references:
        done = max([each.end, *(quote[1] for quote, tie in each.ties.items() if tie >= Tie.NEAR)])
        ahead = bisect_left(by_start, (done, 0))
        for quote in by_start[ahead : ahead + _LONGEST_SERIES]:
            if quote[0] < done:
                continue
            if quote in owned or not reading.goes_on(done, quote):
                break
            if tie := reading.at_most(quote):
                each.ties[quote] = tie
            done = quote[1]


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
        self._found: dict[tuple[Span, str], tuple[Span, bool] | None] = {}

    def quotation(self, quote: Span) -> Quotation:
        if quote not in self._quotations:
            words = self._text[quote[0] + 1 : quote[1] - 1].replace(LABEL, "")
            self._quotations[quote] = Quotation(words.strip())
        return self._quotations[quote]

    def find(self, quote: Span, label: str) -> Span | None:
        """Where in the passage it is, unless it is not there or drops a denial."""
        if not (found := self._locate(quote, label)) or not found[1]:
            return None
        (start, end), shift = found[0], self._around(label)[1]
        return max(start - shift, 0), min(end - shift, len(self.sources[label].text))

    def drops_a_denial(self, quote: Span, label: str) -> bool:
        found = self._locate(quote, label)
        return bool(found and not found[1]) and not Reading(self._text).disowns(quote)

    def context(self, quotes: list[Span], label: str) -> str:
        """The source's whole sentences that hold these quotations, or are most like them."""
        (whole, *_), shift = self._around(label)
        text, pieces = whole.text, []
        rows = (edge for row in TABLE_ROW.finditer(text) for edge in row.span())
        blocks = (at.end() for at in _BLOCK_END.finditer(text))
        ends = sorted({0, len(text), *sentence_ends(text), *blocks, *rows})
        for quote in sorted(quotes):
            if found := self._locate(quote, label):
                start, end = found[0]
            else:
                last, like = shift + len(self.sources[label].text), self.quotation(quote).likeness
                own = [(a, b) for a, b in pairwise(ends) if b > shift and a < last]
                start, end = max(own, key=lambda at: like(text[slice(*at)]), default=(0, 0))
                end = min(end, start + 2 * _MOST_AROUND)
            first, last = ends[bisect_right(ends, start) - 1], ends[bisect_left(ends, end)]
            start, end = max(first, start - _MOST_AROUND), min(last, end + _MOST_AROUND)
            pieces.append("…" * (start > first) + text[start:end] + "…" * (end < last))
        return " ".join(" ".join(dict.fromkeys(pieces)).split())

    def resembles(self, quote: Span, label: str) -> bool:
        """Whether it looks like this source's words, or is another's."""
        if self.quotation(quote).resembles(self._around(label)[0][0]):
            return True
        return any(self.find(quote, other) for other in self.sources)

    def _locate(self, quote: Span, label: str) -> tuple[Span, bool] | None:
        """Its place among the passage and its neighbours, and whether it is fairly quoted."""
        if label in self.sources and (quote, label) not in self._found:
            self._found[quote, label] = self._search(quote, label)
        return self._found.get((quote, label))

    def _search(self, quote: Span, label: str) -> tuple[Span, bool] | None:
        versions, shift = self._around(label)
        passage, unfair = (shift, shift + len(self.sources[label].text)), None
        for version in versions:
            for start, end in self.quotation(quote).places(version, passage):
                # The last version has no links or footnote marks to come between two words.
                if self._is_fair(quote, versions[-1].text, start, end):
                    return (start, end), True
                unfair = unfair or ((start, end), False)
        return unfair

    def _is_fair(self, quote: Span, source: str, start: int, end: int) -> bool:
        """The speaker may keep a denial or a scale outside the marks, as in `It is not "safe"`."""
        said = self._text
        if opens_a_denied_item(source, start) and not has_denial_before(said, quote[0]):
            return False
        if cuts_a_figure(source, end, said[quote[1] : quote[1] + 20]):
            return False
        return not _denied(source, start, end) or _denied(said, *quote)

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


def _denied(text: str, start: int, end: int) -> bool:
    return is_denied(text, start) or is_denied_after(text, end)


def _joined(first: Passage, second: Passage) -> Passage | None:
    if first.start is None or second.start is None or second.start < first.start:
        return None
    offset = second.start - first.start
    gap, shared = offset - len(first.text), first.text[offset:]
    if gap > _WIDEST_BORDER or not second.text.startswith(shared):
        return None
    text = first.text + "\n" * gap + second.text[len(shared) :]
    return Passage(text, first.source, start=first.start)
