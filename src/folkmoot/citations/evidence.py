"""Holds a message against what its speaker's tools really returned."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from folkmoot.citations.checking import check_citations
from folkmoot.citations.quotes import Quotation, fold_source
from folkmoot.core.events import Message, ToolResult
from folkmoot.core.passages import Passage
from folkmoot.text.words import words_of

_OBSERVATION = re.compile(
    r"^[ \t*_>#\d.)-]{0,8}(?:observation|tool (?:result|output)|search results?"
    r"|观察结果|工具结果|搜索结果)[ *_]{0,3}[:：][\s*_]{0,8}(.*)",
    re.IGNORECASE | re.MULTILINE,
)
_UNLABELLED_QUOTATION = re.compile(
    r"(?:(?:from|according to) my (?:source|document)s?|我的资料中?(?:写道|显示)|根据我的资料)"
    r'[ *_]{0,3}[:：,，]?[\s*_]{0,8}["“]([^"“”]{1,2000})["”](?![\s.。*_]{0,4}[\[(（【])',
    re.IGNORECASE,
)
"""Seats copy the words that introduce a picked quotation, and fill in one of their own."""
_NUMBER = re.compile(r"\d+(?:\.\d+)?")


def examined(
    message: Message,
    text: str,
    sources: Mapping[str, Passage],
    results: Sequence[ToolResult],
    seats: Mapping[str, str],
) -> Message:
    """The message with the citations in `text` checked, and flagged if it makes up a result."""
    flags = message.flags
    claims = _OBSERVATION.findall(text)
    quotes = _UNLABELLED_QUOTATION.findall(text) if sources else []
    if claims or quotes:
        given = [*(result.text for result in results), *(p.text for p in sources.values())]
        known = " ".join(given)
        backed = known and all(_is_backed(claim, known) for claim in claims)
        if not backed or (quotes and not _are_quoted(quotes, known)):
            flags += ("invented",)
    citations = check_citations(text, sources, message.speaker, seats)
    return replace(message, citations=citations, flags=flags)


def _are_quoted(quotes: list[str], known: str) -> bool:
    versions, anywhere = fold_source(known), (0, len(known))
    return all(
        any(next(quote.places(version, anywhere), None) for version in versions)
        for quote in map(Quotation, quotes)
    )


def _is_backed(claim: str, known: str) -> bool:
    """Its figures were returned or, if it has none, most of its words were."""
    claim = re.sub(r"S\d+", "", claim)
    if figures := set(_NUMBER.findall(claim.replace(",", ""))):
        return figures <= set(_NUMBER.findall(known.replace(",", "")))
    words = set(words_of(claim))
    return 2 * len(words & set(words_of(known))) >= len(words)
