"""A seat's own prompt template."""

import re
from collections.abc import Mapping, Sequence

from folkmoot.seats.agent import Agent

_PLACEHOLDER = re.compile(r"\{([^{}\n]+)\}")
_SLOT = re.compile(r"(\{history\}|\{cue\})")


class SeatTemplate:
    """Text with `{history}` and `{cue}` in it. With no `{cue}`, the cue goes at the end."""

    def __init__(self, template: str, values: Mapping[str, object]) -> None:
        self._split = _SLOT.split(template if "{cue}" in template else f"{template}{{cue}}")
        # Split first, so that braces in a role or a topic stay text.
        self.pieces = [
            _PLACEHOLDER.sub(lambda slot: str(values.get(slot[1], slot[0])), piece).strip()
            for piece in self._split[::2]
        ]

    @classmethod
    def of(cls, agent: Agent, role: str, stance: str, rules: object, topic: str) -> "SeatTemplate":
        own = {"name": agent.name, "role": role, "stance": stance, "rules": rules}
        return cls(agent.template or "", {**agent.traits, **own, "topic": topic})

    def fill(self, history: Sequence[str], cue: Sequence[str]) -> tuple[str, ...]:
        parts = [self.pieces[0]]
        for slot, piece in zip(self._split[1::2], self.pieces[1:], strict=True):
            parts += [*(history if slot == "{history}" else cue), piece]
        return tuple(filter(None, parts))
