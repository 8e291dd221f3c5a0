"""Holds a message against what its speaker's tools really returned."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from folkmoot.core.events import Message, ToolResult
from folkmoot.core.passages import Passage
from folkmoot.engine.citations import check_citations
from folkmoot.engine.names import fold

_OBSERVATION = re.compile(
    r"^[ \t*_>-]{0,6}(?:observation|tool (?:result|output)|search results?"
    r"|观察结果|工具结果|搜索结果)"
    r"[ *_]{0,3}[:：](.*)",
    re.IGNORECASE | re.MULTILINE,
)


def examined(
    message: Message, sources: Mapping[str, Passage], results: Sequence[ToolResult]
) -> Message:
    """The message with its citations checked, and flagged if it makes up a tool's result."""
    claims = [fold(claim).strip(' ."“”。') for claim in _OBSERVATION.findall(message.content)]
    flags = message.flags
    if claims:
        given = [*(result.text for result in results), *(p.text for p in sources.values())]
        known = fold(" ".join(given))
        if not known or any(claim not in known for claim in claims):
            flags += ("invented",)
    return replace(message, citations=check_citations(message.content, sources), flags=flags)
