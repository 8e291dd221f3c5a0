"""Puts Folkmoot's own English sentences into the reader's language.

A log holds its reasons and notes in English, whichever release wrote it, so they are translated
as they are read. The files in `chinese/` pair each sentence with its Chinese, with `{name}` where
it varies. A `{why}` holds more of Folkmoot's words, and any other blank is left as it is.
"""

import re
import tomllib
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

CHINESE = Path(__file__).with_name("chinese")
_BLANK = re.compile(r"\{([a-z_0-9]+)\}")
_SENTENCE_END = re.compile(r"(?<=[.?]) (?=\S)")
_MOST_JOINED = 4
"""A name or a quotation may hold full stops, so a sentence may be this many pieces."""
_LONGEST = 4000
_DEEPEST = 4


class Sentence(NamedTuple):
    fixed: list[str]
    """The English before, between and after the blanks."""
    blanks: list[str]
    chinese: str

    def values_in(self, text: str) -> dict[str, str] | None:
        """What fills the blanks, if `text` is this sentence."""
        if not self.blanks:
            return {} if text == self.fixed[0] else None
        first, *middle, last = self.fixed
        if not (text.startswith(first) and text[len(first) :].endswith(last)):
            return None
        values, rest = [], text[len(first) : len(text) - len(last)]
        for fixed in middle:
            value, found, rest = rest.partition(fixed)
            if not found:
                return None
            values.append(value)
        return dict(zip(self.blanks, [*values, rest], strict=True))


def translated(text: str, language: str) -> str:
    """`text` in `language`. What is not known, such as a service's own words, stays as it is."""
    if language != "zh" or len(text) > _LONGEST:
        return text
    return "\n".join(_line(line, 0) for line in text.split("\n"))


@cache
def sentences() -> list[Sentence]:
    """Those with the most fixed words come first, so that the closest one is found."""
    files = (tomllib.loads(file.read_text("utf-8")) for file in sorted(CHINESE.glob("*.toml")))
    pairs = (
        (_BLANK.split(english), chinese) for file in files for english, chinese in file.items()
    )
    found = [Sentence(parts[::2], parts[1::2], chinese) for parts, chinese in pairs]
    return sorted(found, key=lambda each: -sum(map(len, each.fixed)))


@lru_cache(maxsize=4096)
def _line(line: str, depth: int) -> str:
    pieces, written, at = _SENTENCE_END.split(line), "", 0
    while at < len(pieces):
        ends = range(at + 1, min(at + _MOST_JOINED, len(pieces)) + 1)
        tried = ((end, _sentence(" ".join(pieces[at:end]), depth)) for end in ends)
        at, words = next((each for each in tried if each[1]), (at + 1, pieces[at]))
        written += f" {words}" if written and written[-1].isascii() else words
    return written


def _sentence(text: str, depth: int) -> str:
    matches = ((each, each.values_in(text)) for each in sentences())
    sentence, values = next((match for match in matches if match[1] is not None), (None, None))
    if sentence is None or values is None:
        return ""
    for name, value in values.items():
        if name.startswith("why") and depth < _DEEPEST:
            values[name] = _line(value, depth + 1)
    return _BLANK.sub(lambda blank: values[blank[1]], sentence.chinese)
