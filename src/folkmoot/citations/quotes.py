"""Finds a quotation in a text, overlooking how it is set and nothing of what it says."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise

from folkmoot.citations import quote_edits

Span = tuple[int, int]

UNSPACED = "\u0e00-\u0e7f\u2e80-\u2fdf\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f"
"""Scripts that put no spaces between words."""
_NO_BORDERS = re.compile(f"[{UNSPACED}\uac00-\ud7a3]")
"""Korean has spaces, but a quotation may stop short of a word's particle."""
_WORDS = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+(?:['’.,-][^\W_{UNSPACED}]+)*")
_SIGNS = frozenset("%‰+<>=≤≥≠±×÷≈")
_DASHES = "-‐‑‒–−﹣－"
_PLAIN = str.maketrans(dict.fromkeys(_DASHES + "—~～", "-") | {"。": ".", "⁄": "/"})
_WITHIN_A_WORD = re.compile(r"['’\u00ad\u200b-\u200d\u2060]*|[-‐\u00ad] ?\r?\n ?")
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_RAISED_MARK = (
    r"(?:(?<=[^\W\d⁰¹²³⁴-⁹]{4})|(?<=\d{3})(?<!\.\d{3})|(?<=[%.,;:”\"。，\u3400-\u9fff])|(?<=[$€£¥]\d)"
    r"|(?<=[$€£¥]\d\d)|(?<=\d\.\d\d)(?<![^\d$€£¥]\d\.\d\d)(?<!^\d\.\d\d))"
    r"(?:⁽?[⁰¹²³⁴-⁹]{1,3}(?:[,⁻] ?[⁰¹²³⁴-⁹]{1,3}){0,9}⁾?|\^[a-z]\b)"
)
"""After a word, a sign or a long figure. After a unit or a small number it may be an exponent."""
_NOT_PROSE = re.compile(
    r"\]\((?:https?:|[/#.])[^()\s]{0,500}\)|\[\^?[\d⁰¹²³⁴-⁹]{1,3}\]|(?m:^>(?! ?\d))|" + _RAISED_MARK
)
"""The target of a Markdown link, the mark of a footnote, and that of a block quotation."""
_PROMPT_MARK = re.compile(r"(?:\A|(?<=[\n\r\v\f\x85\u2028\u2029])) *>|(?<= )>(?= \D)")
"""A prompt puts `>` before each line of a passage."""
_NEGATIVE = re.compile(
    r"\((?!(?:19|20)\d\d\)|\d\))([$€£¥]?)(\d[\d,.]*)\)|(?<!\S)[-−]([$€£¥])(\d[\d,.]*)"
)
"""A loss as accounts write it: `(500)` or `-$500`."""
_DOTS = r"[\[(]?(?:\.(?: ?\.){2,5}|[…⋯]{1,2}|。{3,6})[\])]?"
_EDIT = re.compile(rf"{_DOTS}|[\[［]([^\[\]［］]{{0,80}})[\]］]")
_EDITS = re.compile(rf"(?:(?:{_EDIT.pattern})[\s,.;]*)+")
_IN_A_WORD = re.compile(
    r"\[([^\[\]]{0,80} )?([A-Za-z]{1,20})\](?=[A-Za-z])|(?<=[A-Za-z])\[([a-z'’]{1,20})\]"
)
_MOST_PARTS = 24
_MOST_PLACES = 16


def length_in_words(text: str) -> float:
    """Two Chinese or Japanese characters count as a word."""
    words = _WORDS.findall(text)
    return len(words) - len(re.findall(f"[{UNSPACED}]", text)) / 2


class Folded:
    """A text reduced to its letters, digits and signs, with the way back to the original."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._offsets: list[int] = []
        self._inside: set[int] = set()
        """Places in `letters` that lie within a word or a number."""
        letters: list[str] = []
        last = -1
        text = _NEGATIVE.sub(lambda loss: loss.expand(r"\1\3-\2\4").ljust(len(loss[0])), text)
        for at, character in enumerate(text):
            if not (folded := _fold(character)):
                continue
            before = text[last] if last >= 0 else ""
            mark, joined = _link(before, text[last + 1 : at], text[at : at + 4])
            if joined:
                self._inside.add(len(letters))
            self._inside.update(range(len(letters) + 1, len(letters) + len(folded) + len(mark)))
            if mark and mark[0] != "^" and before.isdigit() and not joined:
                self._inside.discard(len(letters) + 1)
            self._offsets += [max(at - 1, 0)] * len(mark) + [at] * len(folded)
            letters += mark + folded
            last = at
        self.letters = "".join(letters)

    def places(self, part: "_Part") -> Iterator[Span]:
        at = -1
        while (at := self.letters.find(part.letters, at + 1)) >= 0:
            end = at + len(part.letters)
            first, last = self._offsets[at], self._offsets[end - 1] + 1
            if at in self._inside:
                continue
            if end not in self._inside:
                yield first, last
            elif part.inflected:
                left_off = re.split(r"[^\w'’]", self.text[last : last + 40])[0]
                if left_off and quote_edits.INFLECTION.fullmatch(left_off):
                    yield first, last + len(left_off)


def fold_source(text: str) -> list[Folded]:
    """A source as it stands and, if that differs, as it reads aloud."""
    prose = _NOT_PROSE.sub(lambda found: " " * len(found[0]), text)
    return [Folded(text)] if prose == text else [Folded(text), Folded(prose)]


def _fold(character: str) -> str:
    if character.isascii():
        return character.lower() if character.isalnum() or character in "$%+<>=" else ""
    if character in "´¨ʼ\ufe0f":
        return ""
    if character in _SIGNS:
        return character
    return "".join(
        part
        for part in unicodedata.normalize("NFKD", character).casefold()
        if part in _SIGNS or unicodedata.category(part).startswith(("L", "N", "M", "Sc"))
    )


def _link(before: str, between: str, after: str) -> tuple[str, bool]:
    """What counts of the punctuation between two characters, and if they are of one word."""
    spaced = before.isalnum() and not _NO_BORDERS.match(before)
    if after[0].isdigit():
        plain = unicodedata.normalize("NFKC", between).translate(_PLAIN)
        if before.isdigit():
            return _link_powers(before, between, after) or _link_digits(between, plain, after)
        bare = between.rstrip("*_")
        if bare and bare[-1] in _DASHES and (len(bare) > 1 or not (spaced or before == "%")):
            return ("" if plain.endswith("--") else "-"), False
        if plain.endswith(" .") or (plain == "." and before in ("", "$")):
            return ".", False
    if before.isdigit() != after[0].isdigit() and not between:
        # A unit or a footnote's number may be left off.
        return "", False
    continues = unicodedata.category(after[0])[0] in "LNM" and not _NO_BORDERS.match(after)
    return "", spaced and continues and bool(_WITHIN_A_WORD.fullmatch(between))


def _link_powers(before: str, between: str, after: str) -> tuple[str, bool] | None:
    """10⁻⁶ is the same as 10^-6, and a superscript is never a digit of its neighbour."""
    if before in _RAISED:
        return ("", True) if after[0] in _RAISED and not between else (",", False)
    if after[0] in _RAISED or between.startswith("^"):
        return "^" + "-" * any(sign in between for sign in _DASHES + "⁻"), False
    return None


def _link_digits(between: str, plain: str, after: str) -> tuple[str, bool]:
    if not between:
        return "", True
    mark = re.sub(r"[^-./:,]", "", plain)
    if ";" in plain or "|" in plain:
        return mark[-1:] or ",", False
    if mark in ("", ",") and after[:3].isdigit() and len(after) > 2 and not after[3:].isdigit():
        return "", between in (",", "\u202f", "\u2009")
    return mark[-1:] or ",", between in (".", ",", "．", "/", ":")


@dataclass(frozen=True, slots=True)
class _Part:
    letters: str
    inflected: bool = False
    """Its last word has another ending, as in `increas[ed]`."""


@dataclass(frozen=True, slots=True)
class _Gap:
    insertion: str = ""
    """What stands in square brackets."""
    elided: bool = False


@dataclass(frozen=True, slots=True)
class _Reading:
    parts: tuple[_Part, ...]
    gaps: tuple[_Gap, ...]
    """One before each part, and one after the last."""


class Quotation:
    def __init__(self, text: str) -> None:
        self.text = text

    def places(self, source: Folded, touching: Span) -> Iterator[Span]:
        """Where it stands in the source, at least partly within `touching`."""
        for reading in self._readings:
            for start, end in _matches(reading, source):
                if start < touching[1] and end > touching[0]:
                    yield start, end

    def likeness(self, text: str) -> int:
        """How many of its words, and pairs of them, are in `text`."""
        letters = "".join(map(_fold, text))
        return sum(piece in letters for piece in (*self._words, *self._pairs))

    def resembles(self, source: Folded) -> bool:
        """Whether most of its words are the source's, in runs."""
        pairs = self._pairs
        shared = sum(pair in source.letters for pair in pairs)
        if len(self._words) <= 4 and not shared:
            return sum(len(word) > 3 and word in source.letters for word in self._words) >= 2
        return shared >= len(pairs) * 0.4

    @cached_property
    def _words(self) -> list[str]:
        return ["".join(map(_fold, word)) for word in _WORDS.findall(self.text)[:60]]

    @cached_property
    def _pairs(self) -> list[str]:
        return [first + second for first, second in pairwise(self._words)]

    @cached_property
    def _readings(self) -> list[_Reading]:
        """Word for word first, since brackets, dots and `>` may be the source's own."""
        readings = []
        for text in dict.fromkeys([self.text, _PROMPT_MARK.sub(" ", self.text)]):
            readings += [_Reading((_Part(Folded(text).letters),), (_Gap(), _Gap()))]
            readings += [_edited(text)] if _EDIT.search(text) else []
        return [each for each in readings if each.parts and each.parts[0].letters]


def _edited(text: str) -> _Reading:
    """The parts between ellipses and brackets. With too many of these, there are none."""
    text = _IN_A_WORD.sub(_whole_word, text)
    edits, parts, gaps = list(_EDITS.finditer(text)), list[_Part](), [_Gap()]
    for before, after in pairwise([None, *edits, None]) if len(edits) < _MOST_PARTS else ():
        piece = text[before.end() if before else 0 : after.start() if after else None]
        marks = list(_EDIT.finditer(after[0])) if after else []
        ending = marks[0][1] if marks and piece[-1:].isalpha() else None
        inflected = ending is not None and bool(quote_edits.INFLECTION.fullmatch(ending))
        if letters := Folded(piece).letters:
            parts.append(_Part(letters, inflected))
            gaps.append(_Gap())
        words = [gaps[-1].insertion, *(mark[1] or "" for mark in marks[inflected:])]
        elided = gaps[-1].elided or any(mark[1] is None for mark in marks)
        gaps[-1] = _Gap(" ".join(words).strip(), elided)
    return _Reading(tuple(parts), tuple(gaps))


def _whole_word(edit: re.Match[str]) -> str:
    """`[s]ecure` must be the source's "secure", and `harm[less]` its "harmless"."""
    if edit[2]:
        return f"[{edit[1]}] {edit[2]}" if edit[1] else edit[2]
    return edit[0] if edit[3] == "sic" or quote_edits.INFLECTION.fullmatch(edit[3]) else edit[3]


def _matches(reading: _Reading, source: Folded) -> list[Span]:
    text, (opening, *gaps, closing) = source.text, reading.gaps
    reached = list(islice(source.places(reading.parts[0]), _MOST_PLACES))
    for gap, part in zip(gaps, reading.parts[1:], strict=True):
        if not reached:
            break
        further = []
        ahead = (place for place in source.places(part) if place[0] >= reached[0][1])
        for start, end in islice(ahead, _MOST_PLACES):
            for first, last in reversed(reached):
                if last <= start and _is_fair(gap, text, last, start):
                    further.append((first, end))
                    break
        reached = further
    return [
        (start, end)
        for start, end in reached
        if (not opening.insertion or quote_edits.may_open(text, start, opening.insertion))
        and (not closing.insertion or quote_edits.may_close(text, end, closing.insertion))
    ]


def _is_fair(gap: _Gap, text: str, start: int, end: int) -> bool:
    if gap.insertion and not quote_edits.may_add(text, start, end, gap.insertion):
        return False
    if gap.elided and not (gap.insertion and length_in_words(text[start:end]) <= 3):
        return quote_edits.may_omit(text, start, end)
    return quote_edits.may_replace(text, start, end, gap.insertion)
