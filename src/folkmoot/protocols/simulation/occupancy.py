"""Who is in each place, kept up to date move by move."""

from bisect import insort
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any


class Occupancy:
    def __init__(self, seats: Sequence[str], at: Mapping[str, Any]) -> None:
        self._ranks = {seat: rank for rank, seat in enumerate(seats)}
        self._places: dict[str, str] = {}
        self._present: dict[str, list[str]] = defaultdict(list)
        self.follow([*seats, *at], at)

    def follow(self, names: Iterable[str], at: Mapping[str, Any]) -> None:
        """Take note of where these now are."""
        for name in names:
            self._ranks.setdefault(name, len(self._ranks))
            if (place := str(at.get(name))) != (earlier := self._places.get(name)):
                if earlier is not None:
                    self._present[earlier].remove(name)
                insort(self._present[place], name, key=self._ranks.__getitem__)
                self._places[name] = place

    def of(self, place: object) -> list[str]:
        """The seats there in their listed order, then any other names that `at` has there."""
        return self._present.get(str(place), []).copy()
