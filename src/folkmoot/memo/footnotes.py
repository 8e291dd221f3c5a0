"""Checks every quotation that goes into a memo, and numbers the sources across all seats."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from folkmoot.citations.attribution import quotations
from folkmoot.citations.checking import check_citations
from folkmoot.citations.labels import Group, groups_in, qualified_label, without_code
from folkmoot.citations.quotes import Folded, Quotation, Span, fold_source, length_in_words
from folkmoot.core.passages import Citation, Passage
from folkmoot.memo.document import Reference
from folkmoot.memo.prose import OWN_MARKS, own
from folkmoot.memo.wording import MemoWords
from folkmoot.text.escaping import markdown_text

_TERM = 3
"""So few words in quotation marks, with no figure or label, are a term and not a quotation."""
_CONTEXT = 60
"""Characters beside a quotation that may hold its denial or its scale."""
_NEAR = 40
_MOST_EXCERPTS = 3
_BLOCK_QUOTE = re.compile(r'(?m)^[ \t]*>[ \t]*+([^"“”「\n]+?)([ \t]*[\[(][^\n\[(]*S\d+[\])].?)?$')
_AMOUNT = re.compile(r"[$€£¥].*|.*[^\d.,]|.{3,}")
_BEFORE_LABEL = re.compile(r"[\s.,;:。，*_]{0,3}")
_ROWS = re.compile(r"\brows? \d")
_BARE_NUMBER = re.compile(r"\[(\d{1,3})\]")
_DIGITS = r"\d+(?:,\d{3})*(?:\.\d+)?"
_FIGURE = re.compile(
    rf"[$€£¥]?(?<![\dA-Za-z.,/]){_DIGITS}"
    r"(?:%|(?:[kKM]|bn| ?(?:thousand|million|billion|per ?cent))\b| ?[万亿]元?| ?元)?"
)


class _Edit(NamedTuple):
    start: int
    end: int
    remark: str = ""
    cited: Sequence[Passage] = ()


class Footnotes:
    def __init__(
        self, given: Mapping[str, Mapping[str, Passage]], said: Iterable[str], words: MemoWords
    ) -> None:
        """`given` has each seat's passages by label. `said` are words that may be quoted too."""
        self._given, self._said, self._words = given, list(said), words
        self._seats = {seat: seat for seat in given}
        self._passages = {
            qualified_label(label, seat): passage
            for seat, own_passages in given.items()
            for label, passage in own_passages.items()
        }
        distinct = dict.fromkeys(self._passages.values())
        self._pooled = {passage: f"S{number}" for number, passage in enumerate(distinct, 1)}
        self._cited: dict[tuple[str, str], list[str]] = {}
        self._excerpts: dict[Passage, list[str]] = {}
        self.unsourced: dict[str, None] = {}
        """The figures so far that stand in no passage."""

    @property
    def sources(self) -> list[Reference]:
        return [
            Reference(self._words.place(*place), list(dict.fromkeys(excerpts))[:_MOST_EXCERPTS])
            for place, excerpts in self._cited.items()
        ]

    def checked(self, text: str, speaker: str) -> str:
        """The text with numbers for its labels, and no quotation that has not been looked up."""
        text = OWN_MARKS.sub("", text)
        text = _outside_code(text, _BLOCK_QUOTE, lambda found: f"“{found[1]}”{found[2] or ''}")
        prose, parts, done = without_code(text), list[str](), 0
        for edit in sorted(self._edits(text, prose, speaker), key=lambda each: each[:2]):
            if edit.start >= done:
                parts += text[done : edit.start].rstrip(" "), self._written(edit)
                self._note_figures(prose[done : edit.start])
                done = edit.end
        self._note_figures(prose[done:])
        # A number in brackets that a speaker wrote must not pass for a source's.
        return _outside_code("".join([*parts, text[done:]]), _BARE_NUMBER, lambda m: f"({m[1]})")

    def _edits(self, text: str, prose: str, speaker: str) -> Iterator[_Edit]:
        groups = groups_in(prose, speaker, self._seats, parentheses=bool(self._pooled))
        verdicts = check_citations(text, self._given.get(speaker, {}), speaker, self._seats)
        false = {each.quote for each in verdicts if each.status == "misquoted"}
        loose = {group.start: group for group in groups}
        for start, end in _outermost(quotations(prose)):
            gap = _BEFORE_LABEL.match(prose, end)
            label = loose.pop(gap.end(), None) if gap else None
            words = text[start + 1 : end - 1].strip()
            if not label and words not in false and _is_term(words):
                continue
            near = [label] if label else [g for g in groups if start - _NEAR < g.end < end + _NEAR]
            cited = [each for group in near for each in self._named(group, speaker) if each]
            if found := self._find(text, (start, end), cited):
                # Words that are true of one bidder must not pass as another's.
                meant = found.source in {each.source for each in cited}
                alone = len({each.source for each in self._pooled}) == 1
                remark = "" if meant or alone else "elsewhere" if label else "from"
                yield _Edit(end, end, remark, [found])
            elif label or words in false:
                yield _Edit(start, end, "misquoted")
            elif not self._was_said(words):
                yield _Edit(end, end, "not_found")
            if label:
                yield _Edit(label.start, label.end)
        for group in loose.values():
            named = self._named(group, speaker)
            remark = "" if all(named) else "unknown"
            yield _Edit(group.start, group.end, remark, list(filter(None, named)))

    def _named(self, group: Group, speaker: str) -> list[Passage | None]:
        names = (name for label in group.labels for name in label.names)
        return [self._passages.get(qualified_label(name, speaker)) for name in names]

    def _find(self, text: str, quote: Span, cited: Sequence[Passage]) -> Passage | None:
        """The passage that is fairly quoted, even if the speaker gave another's label or none."""
        start, end = quote
        before = re.split(r'["“”「」\[\]\n]', text[max(start - _CONTEXT, 0) : start])[-1]
        after = re.split(r'["“”「」\[\]【(（.。\n]', text[end : end + _CONTEXT])[0]
        words = Quotation(text[start + 1 : end - 1].strip())
        for passage in dict.fromkeys([*cited, *self._holding(words)]):
            label = self._pooled[passage]
            for claim in (f"{text[start:end]}{after} [{label}]", f"{text[start:end]} [{label}]"):
                verdict = check_citations(before + claim, self._by_label)[-1:]
                if verdict and verdict[0].status == "verified":
                    self._excerpts.setdefault(passage, []).extend(_context(verdict[0], passage))
                    return passage
        return None

    def _holding(self, words: Quotation) -> Iterator[Passage]:
        return (passage for passage, folded in self._folded.items() if _stands_in(words, folded))

    def _was_said(self, words: str) -> bool:
        return any(_stands_in(Quotation(words), folded) for folded in self._speeches)

    def number_of(self, speaker: str, label: str) -> int | None:
        passage = self._passages.get(qualified_label(label, speaker))
        return self._number(passage) if passage else None

    def _number(self, passage: Passage) -> int:
        place = passage.source, passage.location
        self._cited.setdefault(place, []).extend(self._excerpts.pop(passage, ()))
        return list(self._cited).index(place) + 1

    def _written(self, edit: _Edit) -> str:
        numbers = map(self._number, edit.cited)
        marks = [own("source", str(number)) for number in dict.fromkeys(numbers)]
        if edit.remark:
            file = " ".join(edit.cited[0].source.split()) if edit.cited else ""
            remark = self._words(f"remark.{edit.remark}", file=OWN_MARKS.sub("", file))
            marks.append(own("remark", markdown_text(remark)))
        return "".join(marks)

    def _note_figures(self, prose: str) -> None:
        for figure in _FIGURE.findall(prose) if self._pooled else ():
            # Small whole numbers are mostly counts of things, or items of a list.
            if _AMOUNT.fullmatch(figure) and _value(figure) not in self._figures:
                self.unsourced[figure] = None

    def know(self, text: str) -> None:
        """Take a user's words as given, with any figures and quotations in them."""
        self._speeches.append(fold_source(text))
        self._figures.update(map(_value, _FIGURE.findall(text)))

    @cached_property
    def _figures(self) -> set[str]:
        return {_value(f) for each in self._pooled for f in re.findall(_DIGITS, each.text)}

    @cached_property
    def _by_label(self) -> dict[str, Passage]:
        return {label: passage for passage, label in self._pooled.items()}

    @cached_property
    def _folded(self) -> dict[Passage, list[Folded]]:
        return {passage: fold_source(passage.text) for passage in self._pooled}

    @cached_property
    def _speeches(self) -> list[list[Folded]]:
        """Without their own quotations, or a false one would vouch for its repetition."""
        return [fold_source(part) for text in self._said for part in _unquoted(text)]


def is_rows(location: str) -> bool:
    return bool(_ROWS.search(location))


def _outermost(quotes: Iterable[Span]) -> Iterator[Span]:
    done = 0
    for start, end in sorted(quotes, key=lambda quote: (quote[0], -quote[1])):
        if start >= done:
            yield start, (done := end)


def _unquoted(text: str) -> Iterator[str]:
    done = 0
    for start, end in _outermost(quotations(text)):
        yield text[done:start]
        done = end
    yield text[done:]


def _stands_in(words: Quotation, versions: Sequence[Folded]) -> bool:
    return any(next(words.places(each, (0, len(each.text))), None) for each in versions)


def _is_term(words: str) -> bool:
    return length_in_words(words) <= _TERM and not re.search(r"\d", words)


def _context(verified: Citation, passage: Passage) -> list[str]:
    """The sentence that the quotation is from or, in a table, its row."""
    around = verified.sentence
    if verified.span and is_rows(passage.location):
        (start, end), text = verified.span, f"{passage.text}\n"
        around = text[text.rfind("\n", 0, start) + 1 : text.index("\n", end)]
    return [around] if len(around) > len(verified.quote or "") + 10 else []


def _value(figure: str) -> str:
    digits = re.sub(r"[^\d.]", "", figure)
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def _outside_code(text: str, pattern: re.Pattern[str], new: Callable[[re.Match[str]], str]) -> str:
    prose = without_code(text)
    return pattern.sub(lambda m: new(m) if prose[m.start()] == m[0][0] else m[0], text)
