"""Stores prompts without repeating them, and puts any call's exact prompt back together."""

from collections.abc import Sequence
from typing import Any

from folkmoot.core.events import Call, Event
from folkmoot.core.model import Turn


class PromptIndex:
    def __init__(self, events: Sequence[Event]) -> None:
        self._events = events
        self._fragments: list[str] = []
        self._latest: dict[str, tuple[int, Sequence[Turn]]] = {}
        for event in events:
            if isinstance(event, Call):
                self._fragments += event.fragments
        self._numbers = {text: number for number, text in enumerate(self._fragments)}

    def describe(self, seat: str, turns: Sequence[Turn], seq: int) -> dict[str, Any]:
        """The prompt fields of the Call that is about to be numbered `seq`."""
        base, previous = self._latest.get(seat, (None, ()))
        shared = min(len(previous), len(turns))
        # A prompt differs from the last one in its final few turns, unless it was cut.
        for _ in range(4):
            if previous[:shared] == turns[:shared]:
                break
            shared = max(shared - 1, 0)
        else:
            shared = 0
        known = len(self._fragments)
        added = tuple((turn.role, tuple(map(self._number, turn.parts))) for turn in turns[shared:])
        self._latest[seat] = seq, turns
        return {
            "base": base if shared else None,
            "shared": shared,
            "turns": added,
            "fragments": tuple(self._fragments[known:]),
        }

    def prompt_of(self, call: Call) -> list[Turn]:
        chain = [call]
        while (base := chain[-1].base) and isinstance(earlier := self._events[base - 1], Call):
            chain.append(earlier)
        numbered: list[Any] = []
        for link in reversed(chain):
            numbered[link.shared :] = link.turns
        return [Turn(role, tuple(self._fragments[n] for n in parts)) for role, parts in numbered]

    def _number(self, text: str) -> int:
        if text not in self._numbers:
            self._numbers[text] = len(self._fragments)
            self._fragments.append(text)
        return self._numbers[text]
