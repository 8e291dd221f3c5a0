"""Takes the names out of what judges and voters read."""

import re
from collections.abc import Callable, Iterable, Mapping

from folkmoot.engine.floor import Floor
from folkmoot.engine.labels import SOMEONE, Rename
from folkmoot.engine.names import bounded


def letter(number: int) -> str:
    """A, B, ... Z, AA, AB, ..."""
    higher, last = divmod(number, 26)
    return (letter(higher - 1) if higher else "") + chr(ord("A") + last)


def masker(floor: Floor, aliases: Mapping[str, str]) -> Callable[[str], str]:
    """Replaces the names of the seats in `aliases`, except where that would change the matter.

    A single letter is more often an answer than a name, and a word of the topic is its subject.
    """
    return replacer(
        {
            name: aliases[agent.name]
            for agent in floor.agents
            if agent.name in aliases
            for name in (agent.name, *agent.aliases)
            if not (len(name) == 1 and name.isascii()) and not re.search(bounded(name), floor.topic)
        }
    )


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
