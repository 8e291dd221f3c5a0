"""A run that is only a follow-up, to a talk that is given to it as messages."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from folkmoot.core.errors import InputError, RunError
from folkmoot.core.marks import Unsafe
from folkmoot.core.options import Text
from folkmoot.engine.floor import Floor
from folkmoot.protocols.follow_up import FollowUp, follow_up, plan_of
from folkmoot.protocols.interface import BundledProtocol, Forecast
from folkmoot.seats.agent import Agent
from folkmoot.text.templates import Wording


@dataclass(frozen=True, kw_only=True)
class Sequel(BundledProtocol):
    """A protocol that answers the last added message, as a finished run of another one would.

    The other protocol is not run. It only supplies its seats, and says which of them answer.
    """

    kind = "follow-up"
    dated = True
    added_seats_read = True

    after: Annotated[
        Text | dict[str, Any] | Callable[..., Any] | None, Unsafe("a protocol within another")
    ] = None
    """The other protocol, written as under `protocol`. By default, rounds."""

    async def __call__(self, floor: Floor) -> None:
        if not (added := [said for said in floor.messages if said.origin == "outside"]):
            raise RunError("A follow-up needs a message to answer. Add one before the run starts.")
        # Otherwise a limit would make the question itself the result so far.
        floor.set_result("")
        answer = await follow_up(self, floor, None, added[-1])
        floor.set_result(answer, reason="The follow-up was answered.")

    def follow_up(self, floor: Floor) -> FollowUp:
        return plan_of(self.after, floor)

    def added_seats(self, agents: Sequence[Agent], wording: Wording) -> list[Agent]:
        after = self.after
        return after.added_seats(agents, wording) if isinstance(after, BundledProtocol) else []

    def check(self, agents: Sequence[Agent]) -> None:
        if isinstance(self.after, str | dict):
            raise InputError("in Python, give the protocol itself, such as Debate().", "after")
        if all(agent.human for agent in agents):
            raise InputError("every seat is a person's, so none can answer. Add another agent.")
        if isinstance(self.after, BundledProtocol):
            self.after.check(agents)

    def forecast(self, agents: Sequence[Agent]) -> Forecast:
        return Forecast(len(agents))
