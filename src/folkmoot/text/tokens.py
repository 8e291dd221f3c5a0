"""Guesses at tokens, and ways to make text fit. A model's own counts then correct the guesses."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from folkmoot.core.model import Turn

TURN_OVERHEAD = 4
IMAGE_SIZE = 400
_STRETCHES = 3
_SMALLEST_SHARE = 30
"""A text shortened to fewer tokens says nothing, so some are left out instead."""


def estimate(text: str) -> int:
    """About 3.6 Latin characters a token, and one Chinese character: on the safe side for most."""
    if text.isascii():
        return int(len(text) * 0.28) + 1
    wide = len(text.encode(errors="replace")) - len(text)
    return int(len(text) * 0.28 + wide * 0.36) + 1


def weigh(parts: Iterable[str]) -> int:
    return sum(map(estimate, parts))


def weigh_turns(turns: Iterable[Turn]) -> int:
    total = 0
    for turn in turns:
        total += weigh(turn.parts) + TURN_OVERHEAD + IMAGE_SIZE * len(turn.images)
        if turn.calls:
            total += sum(estimate(call.name + call.arguments) + 20 for call in turn.calls)
    return total


def clip(text: str, room: int, mark: str) -> str:
    """`text` within `room` tokens, with `mark` in place of its middle."""
    clipped, keep = text, len(text)
    while keep and (size := estimate(clipped)) > room:
        keep = max(0, min(keep - 1, keep * room // size))
        # The rest goes on in the same line, and so stays under its author's mark.
        head = keep * 2 // 3
        clipped = f"{text[:head].rstrip()} {mark} {text[len(text) - (keep - head) :]}"
    return clipped


def condense(texts: Sequence[str], room: int, mark: str) -> list[str]:
    """The texts within `room` together. Short ones stay whole, and long ones get equal shares."""
    left = max(room, 0)
    if len(texts) > (most := max(_STRETCHES, left // _SMALLEST_SHARE)) and weigh(texts) > left:
        texts = _stretches_of(texts, most, mark)
    for index, size in enumerate(sorted(map(estimate, texts))):
        share = left // (len(texts) - index)
        if size > share:
            return [clip(text, share, mark) for text in texts]
        left -= size
    return list(texts)


def _stretches_of(texts: Sequence[str], most: int, mark: str) -> list[str]:
    """Runs of neighbours, from the first to the last, so that speakers who alternate all stay."""
    length, kept = most // _STRETCHES, list[str]()
    for number in range(_STRETCHES):
        start = (len(texts) - length) * number // (_STRETCHES - 1)
        kept += [*([mark] if number else []), *texts[start : start + length]]
    return kept


class Gauge(NamedTuple):
    """One prompt's estimate beside the model's own count of it."""

    estimate: int = 0
    size: int = 0

    def after(self, estimate: int, size: int | None) -> "Gauge":
        """A count far below the estimate is not believed: the server cut the prompt, or guesses."""
        return Gauge(estimate, size) if size and size >= estimate * 0.35 else self

    def tokens(self, estimate: int) -> int:
        if estimate < self.estimate:
            return estimate * self.size // self.estimate + 1
        return self.size + int((estimate - self.estimate) * self._slope)

    def room(self, tokens: int) -> int:
        """The largest estimate that stays within `tokens`."""
        if tokens < self.size:
            return tokens * self.estimate // self.size
        return self.estimate + int((tokens - self.size) / self._slope)

    @property
    def _slope(self) -> float:
        # Text not yet counted may be in another language, so it is never assumed to be cheaper.
        return min(2.5, max(1.0, self.size / (self.estimate or 1)))
