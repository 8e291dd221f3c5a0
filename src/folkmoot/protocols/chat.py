"""A chat: the seat that has the floor answers each message, or hands off to another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from annotated_types import Ge, Le

from folkmoot.core.errors import InputError
from folkmoot.core.events import Message
from folkmoot.core.marks import Safe
from folkmoot.core.options import Count
from folkmoot.engine.floor import Floor
from folkmoot.protocols.interface import BundledProtocol, Forecast, require_present
from folkmoot.seats.agent import Agent

FLOOR = "floor"
"""The key of the world's state that names the seat which has the floor."""


@dataclass(frozen=True, kw_only=True)
class Chat(BundledProtocol):
    """A protocol in which one seat at a time answers the messages that are sent to it.

    The first seat begins. A seat may hand off to those in its `handoffs`, and the floor then
    stays with that one. The result is the latest answer.
    """

    kind = "chat"
    dated = True

    max_handoffs: Safe[Annotated[int, Ge(0), Le(100)]] = 4
    """Hand-offs for one message. The seat that has the floor then must answer, with no tools."""
    keep: Safe[Count] = 200
    """The seats are shown at least this many of the latest messages, and at most twice as many."""

    async def __call__(self, floor: Floor) -> None:
        while True:
            news = await floor.listen()
            seat = await self._holder(floor)
            if heard := [m for m in news if m.audience is None or seat in m.audience]:
                floor.set_result("")
                floor.set_result(await self._answer(floor, seat, heard[-1].speaker))

    def check(self, agents: Sequence[Agent]) -> None:
        require_present(agents, [agent.name for agent in agents], "a seat that answers")
        for index, agent in enumerate(agents):
            if not isinstance(agent.role, str):
                raise InputError(
                    f"a chat's roles are not generated. Write that of {agent.name}.",
                    *("agents", index, "role"),
                )

    def forecast(self, agents: Sequence[Agent]) -> Forecast:
        return Forecast(speeches=1)

    async def _holder(self, floor: Floor) -> str:
        present = [agent.name for agent in floor.agents if not agent.absent]
        if (seat := floor.state.get(FLOOR, present[0])) not in present:
            await floor.note(f"{seat!s:.100} is not here, so the floor goes to {present[0]}.")
            await floor.update({FLOOR: (seat := present[0])})
        return str(seat)

    async def _answer(self, floor: Floor, seat: str, asker: str) -> Message | str:
        givers: list[str] = []
        while True:
            prompt = "chat.taken_over" if givers else "chat.answer"
            cue = floor.prompt(prompt, name=seat, asker=asker, giver=givers[-1:])
            last = len(givers) >= self.max_handoffs and self._can_hand_off(floor, seat)
            answer = await floor.ask(
                seat,
                cue,
                required=True,
                final=not self._can_hand_off(floor, seat),
                tools=False if last else None,
            )
            if answer:
                return answer
            if not answer.to:
                # A later message has taken its place, and the next answer is to both.
                return ""
            givers.append(seat)
            await floor.update({FLOOR: (seat := answer.to)})

    def _can_hand_off(self, floor: Floor, seat: str) -> bool:
        return any(agent.handoffs for agent in floor.agents if agent.name == seat)
