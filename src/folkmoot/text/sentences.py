"""Finds where sentences end, in English and Chinese."""

import re
from collections.abc import Iterator
from itertools import pairwise

from folkmoot.text.code_blocks import code_blocks

_CLOSERS = r"[\"'”’」』)）\]*_]*+"
_LABELS = r"(?: ?[\[【]S\d[S\d ,，、-]{0,30}[\]】]\.?)*+"
_END = re.compile(rf"(?:[.!?…]++{_CLOSERS}{_LABELS}(?=\s|\Z)|[。！？]++{_CLOSERS}{_LABELS})")
_GOES_ON = re.compile(
    r"(?:\b(?:Dr|Mrs?|Ms|Prof|St|vs|cf|pp?|No|Fig|approx|e\.g|i\.e|et al)|\b(?:[A-Z]\.)+[A-Z]"
    r"|(?:\A|\n)[ \t*#]*\d{1,2})\Z"
)
"""What stands before a full stop that ends nothing: an abbreviation, or an item's number."""
_LOWER_CASE_NEXT = re.compile(r" [a-z]")


def sentence_ends(text: str) -> Iterator[int]:
    for end in _END.finditer(text):
        start = end.start()
        before = text[start - 12 : start] if start > 12 else text[:start]
        if text[start] == "." and _GOES_ON.search(before):
            continue
        if not _LOWER_CASE_NEXT.match(text, end.end()):
            yield end.end()


def sentences_of(text: str) -> list[str]:
    """The whole sentences in `text`. Headings and other lines that end in none are left out."""
    found = []
    for paragraph in re.split(r"\n\s*\n|\n(?=[ \t]*[-*•|#])|^#.*$", text, flags=re.MULTILINE):
        ends = [0, *sentence_ends(paragraph)]
        found += [" ".join(paragraph[a:b].split()) for a, b in pairwise(ends)]
    return found


def ends_on_a_sentence(text: str) -> bool:
    return len(text.rstrip()) in sentence_ends(text.rstrip())


def last_sentence_end(unfinished: str) -> int:
    """Where the last whole sentence ends in a text that broke off; 0 if it has none."""
    ends = list(sentence_ends(unfinished))
    # "It costs 3." may have been about to say 3.5.
    if ends and ends[-1] == len(unfinished) and re.search(r"\d\.\Z", unfinished):
        ends.pop()
    return ends[-1] if ends else 0


def to_last_sentence(unfinished: str) -> str:
    """A text that broke off, without its broken sentence. Code has no sentences, and stays."""
    end = last_sentence_end(unfinished)
    if any(block.end > end or not block.closed for block in code_blocks(unfinished)):
        return unfinished
    return unfinished[:end] or unfinished
