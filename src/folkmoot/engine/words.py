"""Splits text into words, in languages with spaces and without."""

import re

_CHARACTER = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_CHARACTER}]|[^\W{_CHARACTER}]+(?:['’-][^\W{_CHARACTER}]+)*")


def words_of(text: str) -> list[str]:
    """Words, with each Chinese character counted as one."""
    return _WORD.findall(text.casefold())
