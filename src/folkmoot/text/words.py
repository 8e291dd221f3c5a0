"""Splits text into words, in languages with spaces and without."""

import re

_CHARACTER = "\u3040-\u30ff\u3400-\u9fff"
_LABEL = re.compile(r"[\[【]S\d[S\d ,，、-]*[\]】]")
_WORD = re.compile(rf"[{_CHARACTER}]|[^\W{_CHARACTER}]+(?:['’-][^\W{_CHARACTER}]+)*")


def count_words(speech: str) -> int:
    """A speech's length. The labels of its citations do not count."""
    return len(words_of(_LABEL.sub("", speech)))


def words_of(text: str) -> list[str]:
    """Words, with each Chinese character counted as one."""
    return _WORD.findall(text.casefold())
