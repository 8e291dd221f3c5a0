"""Takes a model's own account of the vote out of its text. The memo gives the count from code."""

import re
from itertools import pairwise

from folkmoot.text.sentences import sentence_ends

_NUMBER = r"(?:\d{1,2}|one|two|three|four|five|six|seven|eight|nine|ten|none)"
_COUNT = rf"\b{_NUMBER}(?: votes?)?(?: to | ?[-–:] ?| (?:out )?of (?:the |its |our )?|/){_NUMBER}\b"
_BODY = r"(?:the (?:council|panel|vote|ballots?)|(?:council|panel) members)"
_VOTING = r"\b(?:vot(?:e[sd]?|ing)|ballots?|ranked|majority)\b"
_CLAIM = re.compile(
    rf"(?=.*\b{_BODY})(?=.*(?:unanim|{_VOTING}))(?=.*(?:unanim|{_COUNT}))"
    rf"|(?=.*\b(?:voted|ranked)\b)(?=.*(?:{_COUNT} members|(?:we|members) voted {_COUNT}))"
    r"|(?=.*(?:评议会|表决|投票))(?=.*(?:一致|全票|[\d一二三四五六七八九十零两]\s*(?:票|比\s*\d)))",
    re.IGNORECASE,
)
_CITES = re.compile(r"S\d+\]")
_LONGEST = 600


def without_counts(text: str) -> str:
    """A sentence that cites a source is about some other vote, and stays."""
    lines = []
    for line in text.split("\n"):
        ends = sorted({0, *sentence_ends(line), len(line)})
        sentences = (line[start:end] for start, end in pairwise(ends))
        kept = (s for s in sentences if _CITES.search(s) or not _CLAIM.match(s[:_LONGEST]))
        lines.append("".join(kept))
    return "\n".join(lines).strip()
