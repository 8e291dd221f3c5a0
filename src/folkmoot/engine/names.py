"""Reads which one of several names or options a model meant."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

_LONGEST_PROSE = 300
_CLAUSE_END = re.compile(r"[.,;!?。\n]|\bbut\b|但")
_DOUBT = re.compile(
    r"\b(?:thanks?|no|not|never|cannot|against|reject|oppose|neither|nor|except|\w+n['’]t)\b"
    r"|谢|不|反对|别|除了|拒绝"
)
_THANKS_COMMA = re.compile(r"\b(thanks|thank you), ?(?=\0)")


def fold(text: str) -> str:
    """Drops the differences that do not change a name: case, width, emphasis and spacing."""
    if text.isascii() and text.isalnum():
        return text.lower()
    plain = unicodedata.normalize("NFKC", text).casefold().replace("\\", "")
    return " ".join(re.sub(r"[_*`]", " ", plain).split())


def read_option(text: str, options: Iterable[str], aliases: Mapping[str, str]) -> str | None:
    """The one option that `text` names. None if it names none, or leaves any doubt."""
    choices = list(options)
    if text in choices:
        return text
    # A seat that is not on offer must still be recognised, or 张三丰 would be read as 张三.
    spellings = {
        fold(alias): name
        for alias, name in aliases.items()
        if name in choices or any(option.casefold() in alias.casefold() for option in choices)
    }
    spellings |= {fold(option): option for option in choices}
    said = fold(text)
    bare = said.strip(" .!。\"'“”()[]")
    if found := spellings.get(said) or spellings.get(bare):
        named = {found}
    elif len(bare) <= 2:
        # "B" for "Proposal B".
        named = {name for spelling, name in spellings.items() if spelling.endswith(f" {bare}")}
    else:
        named = _mentioned(said, spellings) if len(said) <= _LONGEST_PROSE else set()
    return named.pop() if len(named) == 1 and named <= set(choices) else None


def _mentioned(said: str, spellings: Mapping[str, str]) -> set[str]:
    """The names that are not thanked or ruled out. None, if a denial could be of any of them."""
    # Longest first, so that 张三丰 is not also 张三. "a" and "i" are words before they are names.
    present = sorted((s for s in spellings if s in said and s not in ("", "a", "i")), key=len)
    pattern = re.compile("|".join(map(bounded, reversed(present))) or "(?!)")
    said, named = said.replace("\0", ""), set[str]()
    mentions = iter(pattern.findall(said))
    for clause in _CLAUSE_END.split(_THANKS_COMMA.sub(r"\1 ", pattern.sub("\0", said))):
        here = {spellings[next(mentions)] for _ in range(clause.count("\0"))}
        if not _DOUBT.search(clause):
            named |= here
        elif not here:
            return set()
    return named


def bounded(spelling: str) -> str:
    """A pattern for a name that is not part of a longer Latin word."""

    def edge(character: str) -> bool:
        return character.isascii() and character.isalnum()

    before = "(?<![A-Za-z0-9])" * edge(spelling[0])
    after = "(?![A-Za-z0-9])" * edge(spelling[-1])
    return before + re.escape(spelling) + after
