"""Rounds, in each of which every seat has one turn: from a plain talk to a simulated world."""

import itertools
import random
from collections.abc import Sequence
from dataclasses import dataclass

from folkmoot.core.arguments import listed
from folkmoot.core.errors import InputError, inside
from folkmoot.engine.floor import Floor
from folkmoot.protocols.follow_up import FollowUp
from folkmoot.protocols.interface import Forecast, others, require_seats
from folkmoot.protocols.rule_lookup import rule
from folkmoot.protocols.simulation.actions import PARSERS, ActionSet
from folkmoot.protocols.simulation.events_and_surveys import sampled
from folkmoot.protocols.simulation.moderation import Moderation
from folkmoot.protocols.simulation.options import Interlude, RoundsOptions
from folkmoot.protocols.simulation.rules.describer import describer_from
from folkmoot.protocols.simulation.rules.order import MODERATED, ORDERS
from folkmoot.protocols.simulation.rules.selector import SELECTORS
from folkmoot.protocols.simulation.rules.updater import UPDATERS
from folkmoot.protocols.simulation.rules.visibility import Visibility, visibility_from
from folkmoot.protocols.simulation.simulator import Simulator
from folkmoot.protocols.simulation.world import opening_state
from folkmoot.seats.agent import Agent
from folkmoot.text.templates import LANGUAGES, Wording, templates


@dataclass(frozen=True, kw_only=True)
class Rounds(RoundsOptions):
    """A protocol in which every seat has one turn a round. It is the default.

    With `actions`, a `world` and rules for who hears whom, it is a simulation. The result is the
    last message.
    """

    kind = "rounds"
    revision = 2

    async def __call__(self, floor: Floor) -> None:
        seats = self._players(floor.agents)
        talk, moderator = Simulator(floor, self, seats), self._moderator(floor.agents) or ""
        moderation = Moderation(floor, talk, self, moderator)
        await talk.begin()
        for _ in itertools.count() if self.rounds is None else range(self.rounds):
            await talk.open_round()
            if not talk.ended:
                await self._round(talk, moderation)
                await talk.close_round()
            if talk.ended:
                break
        talk.finish()

    async def _round(self, talk: Simulator, moderation: Moderation) -> None:
        scene = talk.scene
        own = self.interlude(scene.round) or Interlude(rounds=())
        order = own.order or self.order
        seats = sampled(scene.seats, own.sample or self.sample, talk.chance("sample", scene.round))
        if order in MODERATED:
            await moderation.round(len(seats), hands=order == "hands")
            return
        for batch in rule(order, ORDERS, "order")(scene, seats):
            await talk.speak_all(listed(batch))
            if talk.ended:
                return

    def added_seats(self, agents: Sequence[Agent], wording: Wording) -> list[Agent]:
        if not self._moderated or self._moderator(agents):
            return []
        return [Agent(templates(wording.language)["moderator.name"], wording("moderator.role"))]

    def follow_up(self, floor: Floor) -> FollowUp:
        public = self.visibility == "all" and not (self.interludes or self.actions or self.events)
        return FollowUp(self._players(floor.agents), self._moderator(floor.agents), public)

    def check(self, agents: Sequence[Agent]) -> None:
        super().check(agents)
        require_seats(agents, [self.moderator], "moderator")
        require_seats(agents, [self.game_master], "game_master")
        if (self.moderator or self.moderator_speaks) and not self._moderated:
            raise InputError('a moderator needs "order: moderated" or "order: hands".', "moderator")
        if not (seats := self._players(agents)):
            raise InputError("no seat is left to speak. Add another agent.")
        if self.actions and self.reply_schema:
            raise InputError('"actions" already give replies a shape. Remove this.', "reply_schema")
        self._check_rules(agents)
        with inside("world"):
            opening_state(self.world, seats)
        for number, event in enumerate(self.events):
            with inside("events", number):
                event.check(agents)
                self._require_rounds([event.round], "round")
        if self.survey:
            self.survey.schema()
            self._require_rounds(self.survey.rounds or (), "survey", "rounds")

    def forecast(self, agents: Sequence[Agent]) -> Forecast:
        seats, rounds = self._players(agents), self.rounds or 3
        turns = max(1, round(len(seats) * (self.sample or 1))) * rounds
        each_turn = 1 + self.requests + len(seats) * (self.order == "hands")
        surveys = self.survey.times(rounds) if self.survey else 0
        questions = self.added_questions(len(seats), rounds) + surveys * len(seats)
        questions += turns * (each_turn * self._moderated + bool(self.game_master))
        visibility, traits = visibility_from(self.visibility), {a.name: a.traits for a in agents}
        visibility = visibility if isinstance(visibility, Visibility) else Visibility()
        circles = visibility.fixed(seats, traits, random.Random(0))
        heard = sum(len(circles.get(seat, seats)) for seat in seats)
        return Forecast(turns * (1 + self.moderator_speaks), questions, heard / len(seats) ** 2)

    def _check_rules(self, agents: Sequence[Agent]) -> None:
        describer_from(self.describer)
        rule(self.selector, SELECTORS, "selector")
        rule(self.updater, UPDATERS, "updater")
        rule(self.referee, {}, "referee")
        for parser in {agent.parser for agent in agents}:
            rule(parser, PARSERS, "parser")
        offered = ActionSet(self.actions, agents).rules
        for name, key in (("move", "places"), ("give", "items")):
            if name in offered and key not in self.world:
                raise InputError(f'"{name}" needs "{key}" in the world. Add them.', "actions")
        self._check_stage(self, agents)
        for number, interlude in enumerate(self.interludes):
            with inside("interludes", number):
                self._check_stage(interlude, agents)
                self._require_rounds(interlude.rounds, "rounds")

    def _check_stage(self, stage: RoundsOptions | Interlude, agents: Sequence[Agent]) -> None:
        rule(stage.order, ORDERS, "order")
        if isinstance(visibility := visibility_from(stage.visibility), Visibility):
            with inside("visibility"):
                visibility.check(agents)
                if visibility.type == "rooms" and "places" not in self.world:
                    raise InputError('rooms need "places" in the world. Add them.')

    def _require_rounds(self, numbers: Sequence[int], *path: str) -> None:
        if self.rounds and (late := max(numbers, default=0)) > self.rounds:
            raise InputError(f"there are {self.rounds} rounds, so round {late} never comes.", *path)

    def _players(self, agents: Sequence[Agent]) -> list[str]:
        return others(agents, self._moderator(agents), self.game_master, *self.officers)

    @property
    def _moderated(self) -> bool:
        return self.order in MODERATED or any(each.order in MODERATED for each in self.interludes)

    def _moderator(self, agents: Sequence[Agent]) -> str | None:
        if self.moderator or not self._moderated:
            return self.moderator
        titles = {templates(language)["moderator.name"].casefold() for language in LANGUAGES}
        return next((agent.name for agent in agents if agent.name.casefold() in titles), None)
