"""Finds words in what was said, whatever their case, accents or order."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

from folkmoot.core.errors import InputError
from folkmoot.core.events import End, Event, Inner, Message

LONGEST_QUERY = 500
SEARCHED = ("message", "inner", "end")
"""The types of event that can hold words."""
_TERM = re.compile(r'["“]([^"“”]+)["”]|(\S+)')
_ACCENTS = re.compile(r"[\u0300-\u036f]")
_MARKUP = re.compile(r"\*\*|`|(?<!\S)#{1,6} ")
_BEFORE, _AFTER = 50, 110


class Excerpt(NamedTuple):
    seq: int
    speaker: str
    """Empty for a result that is no seat's words."""
    parts: tuple[str, str, str]
    """The text before, of and after the first word that was found."""


class Match(NamedTuple):
    seq: int
    speaker: str
    text: str
    terms: frozenset[str]

    def excerpt(self) -> Excerpt:
        text = " ".join(self.text.split())
        whole = _folded(text)
        start, term = min((whole.find(term), term) for term in self.terms)
        # Folding changes lengths, as from ß to ss.
        ends = list(accumulate(len(_folded(character)) for character in text))
        first, last = bisect_left(ends, start + 1), bisect_left(ends, start + len(term)) + 1
        before = "…" * (first > _BEFORE) + text[max(first - _BEFORE, 0) : first]
        after = text[last : last + _AFTER] + "…" * (len(text) > last + _AFTER)
        before, after = (_MARKUP.sub("", part) for part in (before, after))
        return Excerpt(self.seq, self.speaker, (before, text[first:last], after))


class SearchQuery:
    """Words that must all be there. Those within quotation marks must stand together."""

    def __init__(self, text: str) -> None:
        if len(text) > LONGEST_QUERY:
            raise InputError(f"a search has at most {LONGEST_QUERY} characters. Use fewer words.")
        written = (" ".join((phrase or word).split()) for phrase, word in _TERM.findall(text))
        self.terms = frozenset(filter(None, map(_folded, written)))

    def terms_in(self, text: str) -> frozenset[str]:
        folded = _folded(" ".join(text.split()))
        return frozenset(term for term in self.terms if term in folded)

    def matches(self, events: Iterable[Event]) -> list[Match]:
        """The events that have any of the words, in their order."""
        said = ((event.seq, *_words_of(event)) for event in events)
        found = (Match(seq, speaker, text, self.terms_in(text)) for seq, speaker, text in said)
        return [match for match in found if match.terms]

    def best(self, matches: list[Match]) -> list[Match]:
        """Those that have all the words or, if none has, each that has some."""
        return [match for match in matches if match.terms == self.terms] or matches


def _words_of(event: Event) -> tuple[str, str]:
    if isinstance(event, Message):
        return event.speaker, event.content
    if isinstance(event, Inner):
        inner = event.event
        while inner["type"] == "inner":
            inner = inner["event"]
        if inner["type"] == "message" and inner.get("origin") != "outside":
            return inner["speaker"], inner["content"]
    if isinstance(event, End) and event.status == "finished" and not event.author:
        return "", event.result if isinstance(event.result, str) else ""
    return "", ""


def _folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))
