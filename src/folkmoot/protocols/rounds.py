"""Rounds, in each of which every seat has one turn."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from folkmoot.core.errors import InputError
from folkmoot.core.options import Count, Options, Text
from folkmoot.engine.agent import Agent
from folkmoot.engine.floor import Floor
from folkmoot.engine.wording import LANGUAGES, Wording, templates
from folkmoot.protocols.bundled import Forecast, others, require_seats
from folkmoot.protocols.conduct import Conduct, Talk
from folkmoot.protocols.moderation import Moderation


@dataclass(frozen=True, kw_only=True)
class Visibility(Options):
    """Who hears whom."""

    type: Literal["all", "groups"] = "all"
    """With `groups`, a seat is heard by its own group only."""
    size: Count | None = None
    """Seats to a group, taken in their listed order."""
    groups: Sequence[Sequence[Text]] = ()
    """The groups by name, in place of `size`. A seat that is in none speaks to everyone."""

    def audiences(self, seats: Sequence[str]) -> dict[str, list[str]] | None:
        if self.type == "all":
            return None
        size = self.size or 1
        groups = self.groups or [seats[at : at + size] for at in range(0, len(seats), size)]
        audiences: dict[str, list[str]] = {}
        for group in map(list, groups):
            for seat in group:
                audiences[seat] = audiences[seat] + group if seat in audiences else group
        return audiences

    def check(self, agents: Sequence[Agent]) -> None:
        if bool(self.size) + bool(self.groups) != (self.type == "groups"):
            raise InputError(
                'visibility is "all", or has type: groups with either "size" or "groups".',
                "visibility",
            )
        named = itertools.chain.from_iterable(self.groups)
        require_seats(agents, named, "visibility", "groups")


@dataclass(frozen=True, kw_only=True)
class Rounds(Conduct):
    """The seats take turns. The result is the last message."""

    kind = "rounds"

    rounds: Count | None = 3
    """How many rounds. With null, they go on for as long as turns are asked for."""
    order: Literal["sequential", "random", "concurrent", "moderated", "hands"] = "sequential"
    """As listed; shuffled each round; all at once; as a moderator picks; or by raised hands."""
    visibility: Literal["all"] | Visibility = "all"
    """Who hears whom."""
    moderator: Text | None = None
    """The seat that moderates. By default the one called Moderator, which is added if need be."""
    requests: bool = True
    """Under a moderator, ask each speaker whom it wants to hear next, and whether it is done."""

    async def __call__(self, floor: Floor) -> None:
        moderator = self._moderator(floor.agents)
        seats = others(floor.agents, moderator, *self.officers)
        talk = Talk(floor, self, seats, self._visibility.audiences(seats))
        rounds = itertools.count() if self.rounds is None else range(self.rounds)
        if moderator:
            hands = self.order == "hands"
            await Moderation(floor, talk, moderator, seats, hands, self.requests).conduct(rounds)
        else:
            for _ in rounds:
                await self._round(floor, talk, seats)
                if talk.ended:
                    break
        talk.finish()

    async def _round(self, floor: Floor, talk: Talk, seats: Sequence[str]) -> None:
        if self.order == "concurrent":
            await talk.speak_all(seats)
        else:
            for seat in floor.random.sample(seats, len(seats)) if self.order == "random" else seats:
                await talk.speak(seat)
                if talk.ended:
                    return
        await talk.close_round()

    def staff(self, agents: Sequence[Agent], wording: Wording) -> list[Agent]:
        if not self._moderated or self._moderator(agents):
            return []
        return [Agent(templates(wording.language)["moderator.name"], wording("moderator.role"))]

    def check(self, agents: Sequence[Agent]) -> None:
        super().check(agents)
        require_seats(agents, [self.moderator], "moderator")
        self._visibility.check(agents)
        if self.moderator and not self._moderated:
            raise InputError('a moderator needs "order: moderated" or "order: hands".', "moderator")
        if self._moderated and self._visibility.type != "all":
            raise InputError('a moderator must hear everyone. Use "visibility: all".', "visibility")
        if not others(agents, self._moderator(agents), *self.officers):
            raise InputError("no seat is left to speak. Add another agent.")

    def forecast(self, agents: Sequence[Agent]) -> Forecast:
        seats, rounds = others(agents, self._moderator(agents), *self.officers), self.rounds or 3
        turns, audiences = len(seats) * rounds, self._visibility.audiences(seats) or {}
        each_turn = 1 + self.requests + len(seats) * (self.order == "hands")
        questions = self.oversight(len(seats), rounds) + turns * each_turn * self._moderated
        heard = sum(len(audiences.get(seat, seats)) for seat in seats)
        return Forecast(turns, questions, heard / len(seats) ** 2)

    @property
    def _visibility(self) -> Visibility:
        return Visibility() if isinstance(self.visibility, str) else self.visibility

    @property
    def _moderated(self) -> bool:
        return self.order in ("moderated", "hands")

    def _moderator(self, agents: Sequence[Agent]) -> str | None:
        if self.moderator or not self._moderated:
            return self.moderator
        titles = {templates(language)["moderator.name"].casefold() for language in LANGUAGES}
        return next((agent.name for agent in agents if agent.name.casefold() in titles), None)
