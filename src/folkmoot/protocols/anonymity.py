"""Takes the names out of what judges and voters read."""

import re
from collections.abc import Callable, Iterable, Mapping

from folkmoot.citations.labels import SOMEONE, Rename, qualified
from folkmoot.core.events import Message
from folkmoot.engine.floor import Floor
from folkmoot.seats.agent import Agent
from folkmoot.text.code_blocks import split_at_code
from folkmoot.text.names import bounded

_INLINE_CODE = re.compile(r"(`[^`\n]+`)")
_INTRODUCTION = (
    r"(?i:\b(?:I am|I['’]m|I,|me,|this is|my name is|(?:speaking|writing) as|signed,?|regards,"
    r"|(?:proposal|answer|proposed|submitted|written) (?:from|by|of)) )|\bAs "
    r"|我是|我叫|作为|身为|本人|我，?"
)
_SPEAKING = (
    r" (?:here|speaking|says|thinks|believes|proposes|suggests|recommends|argues)\b"
    r"|['’]s (?:proposal|answer|view|opinion|plan)|认为|建议|提议|主张|的(?:提案|方案|看法|意见)"
)


def letter(number: int) -> str:
    """A, B, ... Z, AA, AB, ..."""
    higher, last = divmod(number, 26)
    return (letter(higher - 1) if higher else "") + chr(ord("A") + last)


def masker(floor: Floor, aliases: Mapping[str, str]) -> Callable[[str], str]:
    """Replaces the names of the seats in `aliases`, except where that would change the matter.

    A single letter is more often an answer than a name, a word of the topic is its subject, and
    code is left as it is.
    """
    swap = replacer(
        {
            name: aliases[agent.name]
            for agent in floor.agents
            if agent.name in aliases
            for name in _telling_names(floor, agent)
        }
    )
    return lambda text: _outside_code(text, swap)


def unsigned(floor: Floor, said: Message, rename: Rename) -> str:
    """Words written blind, less their author's name where that is plainly the author.

    Anywhere else the name may be the matter itself, as in "Use Redis" from a seat called Redis.
    """
    agent = floor.agents[floor.seats.index(said.speaker)]
    names = "|".join(map(bounded, sorted(_telling_names(floor, agent), key=len, reverse=True)))
    text = qualified(said, rename)
    if not names:
        return text
    signature = re.compile(
        rf"(?P<lead>{_INTRODUCTION})(?:{names})|(?:{names})(?={_SPEAKING})"
        rf"|(?P<dash>(?:\A(?=.*\n)|\n|[—–]|\s-)[^\w\n]*)(?:{names})(?=[^\w\n]*$)",
        re.MULTILINE,
    )

    def swap(found: re.Match[str]) -> str:
        return (found["lead"] or found["dash"] or "") + floor.prompt("someone")

    return _outside_code(text, lambda prose: signature.sub(swap, prose))


def without_labels(text: str, names: Iterable[str]) -> str:
    """Less any of these names that labels a line, or has one to itself as a signature does."""
    either = "|".join(map(re.escape, filter(None, names)))
    name = rf"(?:the )?(?:{either})(?: ?[(（][^)）\n]*[)）])?[*_]{{0,2}}"
    label = rf"(?im)^[ #*_—–-]{{0,6}}{name}(?:[:：][*_]{{0,2}} *|[,，.]?[*_]{{0,2}} *$)"
    return re.sub(label, "", text).strip()


def _telling_names(floor: Floor, agent: Agent) -> list[str]:
    return [
        name
        for name in (agent.name, *agent.aliases)
        if not (len(name) == 1 and name.isascii()) and not re.search(bounded(name), floor.topic)
    ]


def _outside_code(text: str, change: Callable[[str], str]) -> str:
    parts = split_at_code(text)
    for at in range(0, len(parts), 2):
        pieces = enumerate(_INLINE_CODE.split(parts[at]))
        parts[at] = "".join(piece if n % 2 else change(piece) for n, piece in pieces)
    return "".join(parts)


def numbered(floor: Floor, first: Iterable[str]) -> Rename:
    """Calls the owners of citations' labels #1, #2 and so on, beginning with these seats."""
    places = {seat: n for n, seat in enumerate(dict.fromkeys([*first, *floor.seats]), 1)}
    tags = {name: f"#{places[a.name]}" for a in floor.agents for name in (a.name, *a.aliases)}
    return lambda name: tags.get(name, SOMEONE)


def unnamed(floor: Floor, seats: Iterable[str]) -> dict[str, str]:
    return dict.fromkeys(seats, floor.prompt("someone"))


def replacer(swaps: Mapping[str, str]) -> Callable[[str], str]:
    longest_first = sorted(swaps, key=len, reverse=True)
    pattern = re.compile("|".join(map(bounded, longest_first)) or "(?!)")
    return lambda text: pattern.sub(lambda found: swaps[found[0]], text)
