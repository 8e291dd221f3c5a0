"""Turn-taking by the user's own scheduler."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

from folkmoot.core.errors import InputError
from folkmoot.engine.floor import Floor
from folkmoot.protocols.follow_up import FollowUp
from folkmoot.protocols.simulation.rounds import Rounds
from folkmoot.protocols.simulation.simulator import Simulator, settled
from folkmoot.seats.agent import Agent


class Scheduled:
    kind = "scheduler"
    revision = Rounds.revision

    def __init__(self, scheduler: Any, conversation: Callable[[], Any], rounds: Rounds) -> None:
        if not hasattr(scheduler, "get_next_agent") and not callable(scheduler):
            raise InputError(
                "a scheduler is a function f(step, agents), or an object with "
                f"get_next_agent(conversation), not {scheduler!r:.60}."
            )
        if rounds.phases or rounds.moderator_opens:
            raise InputError(
                'a scheduler gives out every turn, so "phases" and "moderator_opens" would do '
                "nothing. Remove them, or give an `order` function in place of the scheduler."
            )
        self._scheduler, self._conversation, self._rounds = scheduler, conversation, rounds

    async def __call__(self, floor: Floor) -> None:
        agents, talk = floor.agents, Simulator(floor, self._rounds, floor.seats)
        await talk.begin()
        for step in itertools.count():
            await (talk.look() if step % len(agents) else talk.open_round())
            if talk.ended:
                break
            if (choice := await self._next(step, agents)) is None:
                talk.ended = "The scheduler ended the talk."
                break
            message = await talk.speak(_seat(choice, agents))
            if message and hasattr(self._scheduler, "update_schedule"):
                await settled(self._scheduler.update_schedule(message))
            if talk.ended or (step + 1) % len(agents) == 0:
                await talk.close_round()
            if talk.ended:
                break
        talk.finish()

    def follow_up(self, floor: Floor) -> FollowUp:
        return self._rounds.follow_up(floor)

    async def _next(self, step: int, agents: Sequence[Agent]) -> Any:
        if hasattr(self._scheduler, "get_next_agent"):
            return await settled(self._scheduler.get_next_agent(self._conversation()))
        return await settled(self._scheduler(step, list(agents)))


def _seat(choice: Any, agents: Sequence[Agent]) -> str:
    if isinstance(choice, Agent | str):
        return choice.name if isinstance(choice, Agent) else choice
    if hasattr(choice, "__index__") and -len(agents) <= choice < len(agents):
        return str(agents[choice].name)
    raise InputError(
        f"the scheduler chose {choice!r:.60}. Return an index from 0 to {len(agents) - 1}, "
        "an Agent, a name, or None to end the talk."
    )
