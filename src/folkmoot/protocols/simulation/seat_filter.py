"""Picks seats by name or by their personas' columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from folkmoot.core.errors import InputError, suggest
from folkmoot.core.marks import Safe
from folkmoot.core.options import Options, Text
from folkmoot.protocols.interface import require_seats
from folkmoot.seats.agent import Agent


@dataclass(frozen=True, kw_only=True)
class SeatFilter(Options):
    seats: Safe[Sequence[Text]] = ()
    """Only these seats."""
    where: Safe[dict[str, Any]] = field(default_factory=dict)
    """Only seats whose persona has this value, or one of these, in each column."""

    def among(self, agents: Sequence[Agent]) -> list[str]:
        named = set(self.seats)
        wanted = {
            column: set(map(_plain, value if isinstance(value, list) else [value]))
            for column, value in self.where.items()
        }
        return [
            agent.name
            for agent in agents
            if (not named or agent.name in named)
            and all(_plain(agent.traits.get(column)) in values for column, values in wanted.items())
        ]

    def check(self, agents: Sequence[Agent]) -> None:
        require_seats(agents, self.seats, "seats")
        columns = {column: None for agent in agents for column in agent.traits}
        for column in self.where:
            if column not in columns:
                hint = suggest(column, columns) if columns else "Give the seats `traits`."
                raise InputError(f'no seat has a column "{column}". {hint}', "where", column)
        if not self.among(agents):
            raise InputError("no seat fits this. Check the values against the personas.", "where")


def _plain(value: object) -> str:
    """A spreadsheet's "30" and "TRUE" equal a scenario's 30 and true."""
    return str(value).strip().casefold()
