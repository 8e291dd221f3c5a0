"""Puts Folkmoot's own English sentences into the reader's language.

A log holds its reasons and notes in English, whichever release wrote it, so they are translated
as they are read. The files in `chinese/` pair each sentence with its Chinese, with a blank where
it varies. A blank's name, less any digits at its end, says what may fill it:

- `{why}`: more of Folkmoot's sentences, which are translated in turn.
- `{text}`: anyone's words, of any length. `{bracketed}`: the same in brackets, or nothing.
- `{n}`: a number. `{model}`: one word.
- Any other: a name or the like, which holds no end of a sentence.

A file's tables hold phrases that are too short to be recognised in just any text. They translate
what fills the blanks that are named after them, and what is given to `phrase`.
"""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property, lru_cache
from pathlib import Path

CHINESE = Path(__file__).with_name("chinese")
SENTENCES = ""
"""In place of a table's name, for what stands above the tables."""
_BLANK = re.compile(r"\{([a-z_0-9]+)\}")
_BREAK = re.compile(r"(?<=[.?:。]) +|\n")
_FILLINGS = {
    "why": ".+?",
    "text": ".*",
    "bracketed": r"(?: \(.*\))?",
    "n": r"[-+$]{0,2}\d[\d,.e+-]*?%?",
    "model": r"\S+?",
}
_IN_A_SENTENCE = r"(?:\b(?:Dr|Mr|Mrs|Ms|Prof|St|[A-Z])\. |(?![.?] )[^\n]){0,1000}?"
_IN_A_CLAUSE = _IN_A_SENTENCE.replace("[.?]", "[.?:]")
_NO_ARTICLE = "(?!(?:The|This|That|An) )"
_LONGEST = 10_000
_DEEPEST = 24


class CatalogueEntry:
    """A sentence or a phrase, in both languages."""

    def __init__(self, english: str, chinese: str, table: str) -> None:
        parts = _BLANK.split(english)
        self.english, self.chinese, self._table = english, chinese, table
        self.fixed, self.blanks = parts[::2], parts[1::2]

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        pattern = re.escape(self.fixed[0])
        for name, fixed in zip(self.blanks, self.fixed[1:], strict=True):
            pattern += f"(?P<{name}>{self._filling(name, opens=not pattern)}){re.escape(fixed)}"
        if self._table != SENTENCES:
            return re.compile(rf"{pattern}\Z", re.DOTALL)
        ending = r"(?=\s|\Z)" if self.english.endswith((".", "?")) else r"(?=\n|\Z)"
        return re.compile(pattern + ending, re.DOTALL)

    def filled(self, found: re.Match[str], depth: int) -> str:
        def value(blank: re.Match[str]) -> str:
            words, kind = found[blank[1]], _kind(blank[1])
            if depth >= _DEEPEST:
                return words
            if kind.startswith("why"):
                return _sentences(words, depth + 1)
            return _phrase(words, kind, depth + 1)

        return _BLANK.sub(value, self.chinese)

    def _filling(self, name: str, *, opens: bool) -> str:
        kind = _kind(name).partition("_")[0]
        if kind in _FILLINGS or self._table != SENTENCES:
            return _FILLINGS.get(kind, ".+?")
        # An opening blank must not swallow what comes before, nor take a user's prose for a name.
        guard = _NO_ARTICLE if opens and kind == "seat" else ""
        return guard + (_IN_A_CLAUSE if opens or kind == "arm" else _IN_A_SENTENCE)


def translated(text: str, language: str) -> str:
    """`text` in `language`. What is not known, such as a service's own words, stays as it is."""
    return _sentences(text, 0) if language == "zh" and len(text) <= _LONGEST else text


def phrase(text: str, language: str, table: str = "label") -> str:
    """`text` in `language`, if the whole of it is in that table."""
    return _phrase(text, table, 0) if language == "zh" and len(text) <= _LONGEST else text


def joined(parts: Iterable[str], language: str, mark: str = " ") -> str:
    """`parts` with an English `mark` between them, or with the one that Chinese has for it."""
    return phrase(mark, language, "punctuation").join(parts)


def full_stop(language: str) -> str:
    return phrase(".", language, "punctuation")


@cache
def catalogue() -> dict[str, list[CatalogueEntry]]:
    """By table. Those with the most fixed words come first, so that the closest one is found."""
    tables = defaultdict[str, list[CatalogueEntry]](list)
    for file in sorted(CHINESE.glob("*.toml")):
        for key, value in tomllib.loads(file.read_text("utf-8")).items():
            table, pairs = (key, value) if isinstance(value, dict) else (SENTENCES, {key: value})
            tables[table] += (CatalogueEntry(en, zh, table) for en, zh in pairs.items())
    return {
        table: sorted(entries, key=lambda each: -sum(map(len, each.fixed)))
        for table, entries in tables.items()
    }


def _kind(blank: str) -> str:
    return blank.rstrip("0123456789")


def _candidates(text: str, table: str) -> list[CatalogueEntry]:
    """It spares compiling and trying nearly all of the patterns."""
    entries = catalogue().get(table, ())
    return [each for each in entries if all(fixed in text for fixed in each.fixed)]


@lru_cache(maxsize=1024)
def _phrase(text: str, table: str, depth: int) -> str:
    for each in _candidates(text, table):
        if found := each.pattern.match(text):
            return each.filled(found, depth)
    return text


@lru_cache(maxsize=1024)
def _sentences(text: str, depth: int) -> str:
    candidates, written, at = _candidates(text, SENTENCES), "", 0
    while at < len(text):
        for each in candidates:
            if found := each.pattern.match(text, at):
                lead = f"{written[:-2]}：" if written.endswith(": ") else written
                written, at = lead + each.filled(found, depth), found.end()
                at += text.startswith(" ", at) and not written[-1:].isascii()
                break
        else:
            end = stop.end() if (stop := _BREAK.search(text, at)) else len(text)
            written, at = written + text[at:end], end
    return written
