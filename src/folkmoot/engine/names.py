"""Reads which one of several names or options a model meant."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

_LONGEST_PROSE = 300
_CLAUSE_END = re.compile(r"[.,;!?。\n]|\bbut\b|但")
# A name that is thanked or ruled out is not the one chosen.
_NOT_CHOSEN = re.compile(
    r"\b(?:thanks?|not|never|cannot|against|reject|oppose|neither|nor|except|\w+n['’]t)\b"
    r"|谢|不|反对|别|除了|拒绝"
)
_THANKED_BEFORE = re.compile(r"\b(?:thanks|thank you), ?\Z")


def fold(text: str) -> str:
    """Drops the differences that do not change a name: case, width, emphasis and spacing."""
    plain = unicodedata.normalize("NFKC", text).casefold().replace("\\", "")
    return " ".join(re.sub(r"[_*`]", " ", plain).split())


def read_option(text: str, options: Iterable[str], aliases: Mapping[str, str]) -> str | None:
    """The one option that `text` names. None if it names none, or leaves any doubt."""
    choices = list(options)
    if text in choices:
        return text
    spellings = {fold(alias): name for alias, name in aliases.items() if name in choices}
    spellings |= {fold(option): option for option in choices}
    said = fold(text)
    bare = said.strip(" .!。\"'“”()[]")
    if found := spellings.get(said) or spellings.get(bare):
        return found
    if len(bare) <= 2:
        # "B" for "Proposal B".
        short = [name for spelling, name in spellings.items() if spelling.endswith(f" {bare}")]
        return short[0] if len(short) == 1 else None
    named = _mentioned(said, spellings) if len(said) <= _LONGEST_PROSE else set()
    return named.pop() if len(named) == 1 else None


def _mentioned(said: str, spellings: Mapping[str, str]) -> set[str]:
    # Longest first, so that 张三丰 is not also 张三. "a" and "i" are words before they are names.
    present = sorted((s for s in spellings if s in said and s not in ("", "a", "i")), key=len)
    if not present:
        return set()
    pattern = "|".join(bounded(spelling) for spelling in reversed(present))
    named, start = set(), 0
    for mention in re.finditer(pattern, said):
        before = said[start : mention.start()]
        clause = _CLAUSE_END.split(before)[-1]
        if not _NOT_CHOSEN.search(clause) and not _THANKED_BEFORE.search(before):
            named.add(spellings[mention[0]])
            start = mention.end()
    return named


def bounded(spelling: str) -> str:
    """A pattern for a name that is not part of a longer Latin word."""

    def edge(character: str) -> bool:
        return character.isascii() and character.isalnum()

    before = "(?<![A-Za-z0-9])" * edge(spelling[0])
    after = "(?![A-Za-z0-9])" * edge(spelling[-1])
    return before + re.escape(spelling) + after
