"""Reads which one of several names or options a model meant."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache, partial

_LONGEST_PROSE = 300
_CLAUSE_END = re.compile(r"[.,;!?。\n]|\b(?:but|because|since)\b|但|因为")
_DOUBT = re.compile(
    r"\b(?:thanks?|no|not|never|cannot|against|reject|oppose|neither|nor|except|\w+n['’]t)\b"
    r"|谢|不|反对|别|除了|拒绝"
)
_CONDITION = re.compile(r"\b(?:if|unless|once|until|provided|only)\b|如果|除非|只有|只要|前提")
# What may stand beside a choice. A list of the ways to refuse one could never be complete.
_CHOOSING = re.compile(
    r"\b(?:i|we|my|our|final|will|would|ll|d|s|let|like|to|please|now|vote|votes|for|choose|choice"
    r"|pick|select|prefer|go|goes|with|the|this|it|is|be|option|answer|decision|verdict|think"
    r"|best|better|strongest|wins|winner|next|speaker|speak|speaks|should|hear|from|call|on|floor"
    r"|give|over|your?|turn|ahead|role|name)\b|\W"
    r"|我们|我|选择|选|投票|投|给|支持|答案|决定|是|最好|更好|的|请|由|让|下一位|下一个|接下来|下面"
    r"|你|您|发言人|发言|来|说|先|吧"
)
_THANKS_COMMA = re.compile(r"\b(thanks|thank you), ?(?=\0)")


def fold(text: str) -> str:
    """Drops the differences that do not change a name: case, width, emphasis and spacing."""
    if text.isascii() and text.isalnum():
        return text.lower()
    plain = unicodedata.normalize("NFKC", text).casefold().replace("\\", "")
    return " ".join(re.sub(r"[_*`]", " ", plain).split())


class Aliases(dict[str, str]):
    """Every name of every seat. A crowd's are searched once for each set of options."""

    def __init__(self, names: Mapping[str, str]) -> None:
        super().__init__(names)
        self.like = lru_cache(maxsize=256)(partial(_like, self))


def _like(aliases: Mapping[str, str], options: frozenset[str]) -> dict[str, str]:
    """A seat that is not on offer must still be recognised, or 张三丰 would be read as 张三."""
    parts = [option.casefold() for option in options]
    return {
        fold(alias): name
        for alias, name in aliases.items()
        if name in options or any(map(alias.casefold().__contains__, parts))
    }


def read_option(text: str, options: Iterable[str], aliases: Mapping[str, str]) -> str | None:
    """The one option that `text` names. None if it names none, or leaves any doubt."""
    choices = list(options)
    if text in choices:
        return text
    found_among = aliases.like if isinstance(aliases, Aliases) else partial(_like, aliases)
    spellings = found_among(frozenset(choices)) | {fold(option): option for option in choices}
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
    """The names that are plainly chosen. None, if any other words could turn the meaning."""
    # Longest first, so that 张三丰 is not also 张三. "a" and "i" are words before they are names.
    present = sorted((s for s in spellings if s in said and s not in ("", "a", "i")), key=len)
    pattern = re.compile("|".join(map(bounded, reversed(present))) or "(?!)")
    said, named = said.replace("\0", ""), set[str]()
    mentions, rest = iter(pattern.findall(said)), pattern.sub("\0", said)
    if _CONDITION.search(rest):
        return set()
    for clause in _CLAUSE_END.split(_THANKS_COMMA.sub(r"\1 ", rest)):
        here = {spellings[next(mentions)] for _ in range(clause.count("\0"))}
        if _DOUBT.search(clause):
            if not here:
                return set()
        elif here and _CHOOSING.sub("", clause):
            return set()
        else:
            named |= here
    return named


def bounded(spelling: str) -> str:
    """A pattern for a name that is not part of a longer Latin word."""

    def edge(character: str) -> bool:
        return character.isascii() and character.isalnum()

    before = "(?<![A-Za-z0-9])" * edge(spelling[0])
    after = "(?![A-Za-z0-9])" * edge(spelling[-1])
    return before + re.escape(spelling) + after
