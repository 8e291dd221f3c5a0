"""Finds the two answers to a question that takes yes or no.

They are written by code, since a small model leaves one out, or swaps their meanings.
"""

import re

from folkmoot.engine.floor import Floor
from folkmoot.text.authorship import one_line
from folkmoot.text.sentences import sentences_of

_CLOSED = re.compile(
    r"(?:should|shall|ought|must|is|are|do|does|can|could|will|would) .*\?"
    r"|.*(?:吗[?？]?|(?:是否|要不要|该不该|应不应|能不能|值不值得).*)",
    re.IGNORECASE,
)
_OPEN = re.compile(
    r"\b(?:or(?! not\b)|versus|vs|you|not(?!\?)|which|what|who|how|where|when|why)\b"
    r"|还是|或|哪|什么|谁|怎|如何|多少|你|您|不(?:应该|该|要|能).*吗",
    re.IGNORECASE,
)
_PROPOSALS = {
    "en": re.compile(r"should (?:we|I) (.{1,80}?)(?:,? or not)?\?", re.IGNORECASE),
    "zh": re.compile(
        r"(?:我们?)?(?:(?:是否)?应[该当]|应不应该|该不该|要不要|要)(.{1,40}?)吗?[?？]?"
    ),
}


def yes_and_no(floor: Floor) -> list[str]:
    """Empty unless the topic has one question, and that is such a one."""
    sentences = [each.strip() for line in floor.topic.splitlines() for each in sentences_of(line)]
    asked = [each for each in sentences if each.endswith(("?", "？"))] or [floor.topic]
    if len(asked) != 1 or len(question := one_line(asked[0])) > 500:
        return []
    if not _CLOSED.fullmatch(question) or _OPEN.search(question):
        return []
    if proposal := _PROPOSALS[floor.language].fullmatch(question):
        return [floor.prompt(f"council.{way}", action=proposal[1]) for way in ("do", "do_not")]
    return [floor.prompt("council.yes"), floor.prompt("council.no")]
