"""The state that the five rules of an imported simulation share."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from folkmoot.agentverse.protocols.options import SimulationOptions
from folkmoot.agentverse.protocols.troupe import Troupe


class Utterance(NamedTuple):
    seat: str
    text: str
    """Empty for a silence that the selector keeps."""
    action: str = ""
    target: str = ""


@dataclass
class Room:
    troupe: Troupe
    rules: SimulationOptions
    receivers: dict[str, list[str] | None]
    """Whom each seat addresses. None is everyone."""
    places: dict[str, str]
    step: int = 0
    """From 0."""
    said: list[Utterance] = field(default_factory=list)
    """In this step so far or, until the order has been asked, in the last."""
    groups: list[list[str]] = field(default_factory=list)
    group_steps: int = 0
    regathered: bool = False
    """The groups broke up in the last step."""
    over: str = ""

    @property
    def seats(self) -> tuple[str, ...]:
        return self.troupe.floor.seats

    @property
    def time(self) -> str:
        if not (start := self.rules.current_time):
            return ""
        passed = timedelta(seconds=self.rules.time_delta * self.step)
        return str(datetime.fromisoformat(start) + passed)

    def company(self, seat: str) -> list[str]:
        """Those in the same place, with the seat itself."""
        return [other for other in self.seats if self.places.get(other) == self.places.get(seat)]
