"""Stores prompts without repeating them, and puts any call's exact prompt back together."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from folkmoot.core.codec import encode
from folkmoot.core.events import Call, Event
from folkmoot.core.model import Image, Role, ToolCall, Turn


class _Extras(NamedTuple):
    calls: tuple[ToolCall, ...]
    answers: str
    images: tuple[Image, ...]
    carry: str


class PromptIndex:
    def __init__(self, events: Sequence[Event], first: int = 0) -> None:
        """`first` counts the fragments of a chat's earlier calls. Only a whole log has prompts."""
        self._events, self._first = events, first
        self._fragments: list[str] = []
        self._latest: dict[str, tuple[int, Sequence[Turn]]] = {}
        for event in events:
            if isinstance(event, Call):
                self._fragments += event.fragments
        self._numbers = {text: number for number, text in enumerate(self._fragments, first)}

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
        added, extras = [], {}
        for turn in turns[shared:]:
            added.append((turn.role, tuple(map(self._number, turn.parts))))
            if turn.calls or turn.answers or turn.images:
                beside = _Extras(turn.calls, turn.answers, turn.images, turn.carry)
                extras[len(added) - 1] = self._number(encode(beside))
        self._latest[seat] = seq, turns
        return {
            "base": base if shared else None,
            "shared": shared,
            "turns": tuple(added),
            "extras": extras,
            "fragments": tuple(self._fragments[known:]),
        }

    def prompt_of(self, call: Call) -> list[Turn]:
        chain = [call]
        while (base := chain[-1].base) and isinstance(earlier := self._events[base - 1], Call):
            chain.append(earlier)
        numbered: list[Any] = []
        for link in reversed(chain):
            numbered[link.shared :] = [
                (*turn, link.extras.get(n)) for n, turn in enumerate(link.turns)
            ]
        return [self._turn(*turn) for turn in numbered]

    def _turn(self, role: Role, parts: Sequence[int], extras: int | None) -> Turn:
        texts = tuple(self._fragments[number] for number in parts)
        if extras is None:
            return Turn(role, texts)
        return Turn(role, texts, *msgspec.json.decode(self._fragments[extras], type=_Extras))

    def _number(self, text: str) -> int:
        if text not in self._numbers:
            self._numbers[text] = self._first + len(self._fragments)
            self._fragments.append(text)
        return self._numbers[text]
