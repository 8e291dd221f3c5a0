"""Takes a model's own account of the vote out of its text. The memo gives the count from code."""

import re
from itertools import pairwise

from folkmoot.text.sentences import sentence_ends

_NUMBER = r"(?:1[0-2]|\d|one|two|three|four|five|six|seven|eight|nine|ten|none|nil|zero)"
_PEOPLE = r"(?:members|advis[eo]rs|councillors|voters|ballots|votes|(?:first-place )?rankings)"
_NOT_A_SPAN = r"(?! ?[a-z%]*(?:days|weeks|months|years|%))"
_SCORE = rf"\b{_NUMBER}(?: votes?)?(?: to | ?[-–:] ?){_NUMBER}\b{_NOT_A_SPAN}"
_HAN = "[\\d一二三四五六七八九十零两]{1,2}"
_CLAIM = re.compile(
    # So many of the members.
    rf".*\b(?:{_NUMBER} (?:out )?of (?:the |its |our )?{_NUMBER}|all(?: the| {_NUMBER})?"
    rf"|(?:a|the) majority of(?: the)?) (?:council |panel )?{_PEOPLE}\b"
    # A score, beside a word for a vote.
    rf"|(?=.*\b(?:vote[sd]?|ballots?|won|wins|margin|majority|ranked|carried)\b).*{_SCORE}"
    r"|(?=.*\b(?:council|panel|vote[sd]?|members|advis[eo]rs|recommend\w*)\b).*unanim"
    rf"|(?=.*(?:[评委]议会|委员|成员|顾问|表决|投票|通过)).*(?:一致|全票|{_HAN}\s*(?:票|[比:：]\s*{_HAN}))"
    rf"|.*{_HAN}\s*[名位](?:成员|委员|顾问)中",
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
