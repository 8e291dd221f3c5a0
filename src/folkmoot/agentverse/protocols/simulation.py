"""A simulation: in each step the order picks speakers, and four more rules do the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from folkmoot.agentverse.protocols.options import SimulationOptions
from folkmoot.agentverse.protocols.parts import check_parts
from folkmoot.agentverse.protocols.rules import DESCRIBERS, ORDERS, VISIBILITIES
from folkmoot.agentverse.protocols.selectors import SELECTORS
from folkmoot.agentverse.protocols.steps import Steps
from folkmoot.core.errors import InputError, suggest
from folkmoot.engine.floor import Floor
from folkmoot.protocols.interface import BundledProtocol, Forecast, require_seats
from folkmoot.seats.agent import Agent

RULES = {
    "order": tuple(ORDERS),
    "visibility": tuple(VISIBILITIES),
    "selector": tuple(SELECTORS),
    "updater": ("basic", "classroom", "sde_team", "pokemon"),
    "describer": tuple(DESCRIBERS),
}
"""The first of each is its default."""
_FOR_THREE = ("prisoner", "sde_team", "sde_team_given_tests")


@dataclass(frozen=True, kw_only=True)
class Simulation(SimulationOptions, BundledProtocol):
    """The result is the last message."""

    kind = "agentverse:simulation"

    def __post_init__(self) -> None:
        for key, known in RULES.items():
            if (name := getattr(self, key)) not in known:
                raise InputError(f'there is no {key} "{name}". {suggest(name, known)}', key)
        try:
            if self.current_time:
                span = timedelta(seconds=self.time_delta * self.max_turns)
                _ = datetime.fromisoformat(self.current_time) + span
        except (ValueError, OverflowError):
            raise InputError(
                '"current_time" must be like "2023-04-01 07:00:00", and the clock must stop before '
                "the year 10000.",
                "current_time",
            ) from None

    async def __call__(self, floor: Floor) -> None:
        await Steps(floor, self).take()

    def check(self, agents: Sequence[Agent]) -> None:
        check_parts(self.parts, agents)
        for key in ("order", "selector", "describer"):
            if (name := getattr(self, key)) in _FOR_THREE and len(agents) < 3:
                raise InputError(f'the {key} "{name}" needs three agents. Add the rest.', key)
        listed = [] if isinstance(self.grouping, str) else [n for g in self.grouping for n in g]
        if max(listed, default=0) >= len(agents) or len(set(listed)) < len(listed):
            raise InputError(
                f'"grouping" takes each of the numbers 0 to {len(agents) - 1} at most once.',
                "grouping",
            )
        for place, people in self.locations.items():
            require_seats(agents, people, "locations", place)

    def forecast(self, agents: Sequence[Agent]) -> Forecast:
        each = {"concurrent": len(agents), "classroom": (len(agents) + 1) / 2}.get(self.order, 1)
        thinking = sum(part.memory_manipulator != "basic" for part in self.parts.values())
        speeches = round(self.max_turns * each)
        return Forecast(speeches, speeches * thinking // len(agents))

    @property
    def runs_code(self) -> bool:
        return self.selector.startswith("sde_team")
