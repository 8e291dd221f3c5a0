"""Takes the names out of what judges and voters read."""

import re
from collections.abc import Callable, Mapping

from folkmoot.engine.floor import Floor
from folkmoot.engine.names import bounded


def letter(number: int) -> str:
    """A, B, ... Z, AA, AB, ..."""
    higher, last = divmod(number, 26)
    return (letter(higher - 1) if higher else "") + chr(ord("A") + last)


def masker(floor: Floor, aliases: Mapping[str, str]) -> Callable[[str], str]:
    """Replaces each seat's names by its entry in `aliases`, or else by a neutral word."""
    someone = floor.prompt("someone")
    return replacer(
        {
            name: aliases.get(agent.name, someone)
            for agent in floor.agents
            for name in (agent.name, *agent.aliases)
            # These two are far more often ordinary words.
            if name not in ("A", "I")
        }
    )


def replacer(swaps: Mapping[str, str]) -> Callable[[str], str]:
    longest_first = sorted(swaps, key=len, reverse=True)
    pattern = re.compile("|".join(map(bounded, longest_first)) or "(?!)")
    return lambda text: pattern.sub(lambda found: swaps[found[0]], text)
