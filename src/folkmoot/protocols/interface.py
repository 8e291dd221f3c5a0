"""The interface of a bundled protocol: an async function of a Floor that can check its seats."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, NamedTuple

from folkmoot.core.errors import InputError, suggest
from folkmoot.core.options import Options
from folkmoot.engine.floor import Floor
from folkmoot.protocols.follow_up import FollowUp
from folkmoot.seats.agent import Agent
from folkmoot.text.templates import Wording


class Forecast(NamedTuple):
    """The model calls that a run is likely to make, leaving out retries and re-asks."""

    speeches: int
    questions: int = 0
    """Short answers off the record."""
    share: float = 1.0
    """How much of what is said a seat hears."""
    exhibit: int = 0
    """Tokens of material that come with each speech."""
    words: int = 0
    """The usual length of a speech, for a protocol that sets one and then has a memo written."""


class BundledProtocol(Options, ABC):
    kind: ClassVar[str]
    revision: ClassVar[int] = 1
    """Raised when the order of operations changes. An older run then goes on from where its log
    stops matching."""
    dated: ClassVar[bool] = False
    """Whether the seats are told today's date."""
    added_seats_read: ClassVar[bool] = False
    """Whether the seats that it adds have the shared documents, as a moderator need not."""

    @abstractmethod
    async def __call__(self, floor: Floor) -> Any: ...

    @abstractmethod
    def check(self, agents: Sequence[Agent]) -> None:
        """Raise InputError, before any call is made, if it cannot run with these seats."""

    @abstractmethod
    def forecast(self, agents: Sequence[Agent]) -> Forecast:
        """Estimate the model calls that a run with these seats will make."""

    def follow_up(self, floor: Floor) -> FollowUp:
        """Say who answers a question that is put to the finished run."""
        return FollowUp()

    def added_seats(self, agents: Sequence[Agent], wording: Wording) -> list[Agent]:
        """The seats that the protocol needs and the user has not supplied, such as a moderator."""
        return []

    def all_seats(self, agents: Sequence[Agent], wording: Wording, model: object) -> list[Agent]:
        """The user's seats, then the added ones, checked. `model` is the conversation's, if any."""
        added = self.added_seats(agents, wording)
        # An added seat must not start a download when the user named other models.
        for seat in added if model is None else ():
            seat.model = next((agent.model for agent in agents if agent.model is not None), None)
        self.check(everyone := [*agents, *added])
        return everyone


def require_seats(agents: Sequence[Agent], names: Iterable[str | None], *path: str | int) -> None:
    seats = {agent.name: None for agent in agents}
    for name in names:
        if name is not None and name not in seats:
            raise InputError(f'there is no seat "{name}". {suggest(name, seats)}', *path)


def others(agents: Sequence[Agent], *officers: str | None) -> list[str]:
    """The names of the seats, other than `officers`."""
    return [agent.name for agent in agents if agent.name not in officers]


def require_present(agents: Sequence[Agent], names: Sequence[str], what: str) -> None:
    """Refuse a run whose result depends on one of these seats, if they are all absent."""
    absent = {agent.name for agent in agents if agent.absent}
    if names and absent.issuperset(names):
        raise InputError(
            f"the result needs {what}, so {names[0]} cannot be absent. Give it another model.",
            "agents",
        )
