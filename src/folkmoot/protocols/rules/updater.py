"""Who hears and remembers an action, given who is in earshot. None is everyone."""

import re
from collections.abc import Sequence

from folkmoot.engine.names import bounded
from folkmoot.protocols.scene import Action, Scene

Hearers = Sequence[str] | None


def in_earshot(scene: Scene, action: Action, hearers: Hearers) -> Hearers:
    return hearers


def mentions(scene: Scene, action: Action, hearers: Hearers) -> Hearers:
    """Speech that begins "@Bo" or "@Bo @Cy" is a whisper to them."""
    text, named = action.text, []
    if not text.startswith(("@", "＠")):
        return hearers
    reachable = sorted(scene.seats if hearers is None else hearers, key=len, reverse=True)
    mention = re.compile(rf"[@＠]({'|'.join(map(bounded, reachable)) or '(?!)'})[\s,，、]*")
    while found := mention.match(text):
        named.append(found[1])
        text = text[found.end() :]
    # A whisper to someone who is not there must not become a shout.
    return named


UPDATERS = {"earshot": in_earshot, "mentions": mentions}
