"""Finds a quotation in a text, overlooking how it is set and nothing of what it says."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise

from folkmoot.engine import denials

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
_NOT_PROSE = re.compile(r"\]\((?:https?:|[/#.])[^()\s]{0,500}\)|\[\d{1,3}\]")
"""The target of a Markdown link, and the mark of a footnote."""
_EDITS = re.compile(
    r"[\[(]?(?:\.(?: ?\.){2,5}|[…⋯]{1,2}|。{3,6})[\])]?|[\[［]([^\[\]［］]{0,80})[\]］]"
)
_MOST_PARTS = 24
_MOST_PLACES = 16
_LONGEST_REPLACED = 80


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
        for at, character in enumerate(text):
            if not (folded := _fold(character)):
                continue
            before = text[last] if last >= 0 else ""
            mark, joined = _link(before, text[last + 1 : at], text[at : at + 4])
            if joined:
                self._inside.add(len(letters))
            self._inside.update(range(len(letters) + 1, len(letters) + len(folded) + len(mark)))
            if mark and before.isdigit() and not joined:
                self._inside.discard(len(letters) + 1)
            self._offsets += [max(at - 1, 0)] * len(mark) + [at] * len(folded)
            letters += mark + folded
            last = at
        self.letters = "".join(letters)

    def places(self, part: "_Part") -> Iterator[Span]:
        at = -1
        while (at := self.letters.find(part.letters, at + 1)) >= 0:
            end = at + len(part.letters)
            span = self._offsets[at], self._offsets[end - 1] + 1
            if (at not in self._inside or self._may_begin(part, span[0])) and (
                end not in self._inside or self._may_end(part, span[1])
            ):
                yield span

    def _may_begin(self, part: "_Part", at: int) -> bool:
        left_off = re.split(r"\W", self.text[max(at - 40, 0) : at])[-1]
        negative = denials.is_negative_affix(left_off, part.insertion or "", prefix=True)
        return part.open_start and not negative

    def _may_end(self, part: "_Part", at: int) -> bool:
        left_off = re.split(r"[^\w'’]", self.text[at : at + 40])[0]
        return part.ending is not None and not denials.is_negative_affix(
            left_off, part.ending, prefix=False
        )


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
            return _link_digits(between, plain, after)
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


def _link_digits(between: str, plain: str, after: str) -> tuple[str, bool]:
    if not between:
        return ("^", False) if after[0] in "⁰¹²³⁴⁵⁶⁷⁸⁹" else ("", True)
    mark = re.sub(r"[^-./:,]", "", plain)
    if mark in ("", ",") and after[:3].isdigit() and len(after) > 2 and not after[3:].isdigit():
        return "", between in (",", "\u202f", "\u2009")
    return mark[-1:] or ",", between in (".", ",", "．", "/", ":")


@dataclass(frozen=True, slots=True)
class _Part:
    letters: str
    insertion: str | None = None
    """What stands in square brackets before it. None after an ellipsis."""
    open_start: bool = False
    """It may begin within a word, as after `[T]`."""
    ending: str | None = None
    """What stands in square brackets within its last word, which may then be unfinished."""


class Quotation:
    def __init__(self, text: str) -> None:
        self.text = text

    def places(self, source: Folded, touching: Span) -> Iterator[Span]:
        """Where it stands in the source, at least partly within `touching`."""
        for parts in self._readings:
            for start, end in _matches(parts, source):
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
    def _readings(self) -> list[list[_Part]]:
        """Word for word first, since brackets and dots may be the source's own."""
        whole = Folded(self.text).letters
        edits = list(_EDITS.finditer(self.text))
        readings = [[_Part(whole)]] if whole else []
        if not 0 < len(edits) < _MOST_PARTS or any(denials.denies(e[1] or "") for e in edits):
            return readings
        parts: list[_Part] = []
        for before, after in pairwise([None, *edits, None]):
            piece = self.text[before.end() if before else 0 : after.start() if after else None]
            if letters := Folded(piece).letters:
                insertion = before[1] if before else None
                open_start = insertion is not None and piece[0].isalpha()
                ending = after[1] if after and piece[-1].isalpha() else None
                parts.append(_Part(letters, insertion, open_start, ending))
        return [*readings, parts] if parts else readings


def _matches(parts: list[_Part], source: Folded) -> list[Span]:
    reached = list(islice(source.places(parts[0]), _MOST_PLACES))
    for part in parts[1:]:
        if not reached:
            break
        further = []
        ahead = (place for place in source.places(part) if place[0] >= reached[0][1])
        for start, end in islice(ahead, _MOST_PLACES):
            for first, last in reversed(reached):
                if last <= start and _may_omit(source.text, last, start, part.insertion):
                    further.append((first, end))
                    break
        reached = further
    return reached


def _may_omit(text: str, start: int, end: int, insertion: str | None) -> bool:
    """An ellipsis or brackets may shorten or explain, but not drop a denial or swap a number."""
    if denials.hides_a_denial(text, start, end):
        return False
    if insertion is None:
        return True
    omitted = text[start:end]
    theirs, ours = (set(re.findall(r"\d+", each)) for each in (omitted, insertion))
    return len(omitted) <= _LONGEST_REPLACED and (not theirs or ours <= theirs)
