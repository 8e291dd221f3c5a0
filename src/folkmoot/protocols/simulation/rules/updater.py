"""Who hears and remembers an action, given who is in earshot. None is everyone."""

import re
from collections.abc import Sequence

from folkmoot.protocols.simulation.scene import Action, Scene
from folkmoot.text.names import bounded, fold

Hearers = Sequence[str] | None


def in_earshot(scene: Scene, action: Action, hearers: Hearers) -> Hearers:
    return hearers


def mentions(scene: Scene, action: Action, hearers: Hearers) -> Hearers:
    """Speech that begins "@Bo" or "@Bo and @Cy" is a whisper to them."""
    text, named = fold(action.text).lstrip(" \"'“「"), []
    if not text.startswith("@"):
        return hearers
    reachable = {fold(seat): seat for seat in (scene.seats if hearers is None else hearers)}
    names = "|".join(map(bounded, sorted(filter(None, reachable), key=len, reverse=True)))
    mention = re.compile(rf"@({names or '(?!)'})(?:[\s,、&和]|and\b)*")
    while found := mention.match(text):
        named.append(reachable[found[1]])
        text = text[found.end() :]
    # A whisper to someone who is not there must not become a shout.
    return named


UPDATERS = {"earshot": in_earshot, "mentions": mentions}
