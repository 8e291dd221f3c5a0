"""Rounds, in each of which every seat has one turn: from a plain talk to a simulated world."""

import itertools
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from folkmoot.core.errors import InputError, inside, suggest
from folkmoot.engine.floor import Floor
from folkmoot.protocols.follow_up import FollowUp
from folkmoot.protocols.interface import Forecast, others, require_seats
from folkmoot.protocols.rule_lookup import rule
from folkmoot.protocols.simulation.actions import PARSERS, ActionSet
from folkmoot.protocols.simulation.events_and_surveys import sampled
from folkmoot.protocols.simulation.moderation import Moderation
from folkmoot.protocols.simulation.options import Interlude, RoundPhase, RoundsOptions
from folkmoot.protocols.simulation.rules.describer import describer_from
from folkmoot.protocols.simulation.rules.order import MODERATED, ONE_BY_ONE, ORDERS
from folkmoot.protocols.simulation.rules.selector import SELECTORS
from folkmoot.protocols.simulation.rules.updater import UPDATERS
from folkmoot.protocols.simulation.rules.visibility import Visibility, visibility_from
from folkmoot.protocols.simulation.simulator import Simulator
from folkmoot.protocols.simulation.state_paths import require_start
from folkmoot.protocols.simulation.turn_taking import TurnTaking
from folkmoot.protocols.simulation.world import opening_state
from folkmoot.seats.agent import Agent
from folkmoot.text.templates import LANGUAGES, Wording, templates


@dataclass(frozen=True, kw_only=True)
class Rounds(RoundsOptions):
    """A protocol in which every seat has one turn a round. It is the default.

    With `actions`, a `world` and rules for who hears whom, it is a simulation. The result is the
    last message, unless a referee sets one.
    """

    kind = "rounds"
    revision = 3

    async def __call__(self, floor: Floor) -> None:
        seats = self._players(floor.agents)
        talk, moderator = Simulator(floor, self, seats), self._moderator(floor.agents) or ""
        moderation = Moderation(floor, talk, self, moderator)
        turns = TurnTaking(floor, talk)
        await talk.begin()
        for _ in itertools.count() if self.rounds is None else range(self.rounds):
            await talk.open_round()
            if not talk.ended:
                if self.moderator_opens and talk.scene.round == 1:
                    await moderation.open()
                await self._round(talk, moderation, turns)
                await talk.close_round()
            if talk.ended:
                break
        talk.finish()

    async def _round(self, talk: Simulator, moderation: Moderation, turns: TurnTaking) -> None:
        scene, phases = talk.scene, self.phases or [RoundPhase(name="")]
        own = self.interlude(scene.round) or Interlude(rounds=())
        for phase in phases:
            if phase.name:
                await talk.open_phase(phase)
            if talk.ended:
                return
            order = phase.order or own.order or self.order
            chance = talk.chance("sample", scene.round, *filter(None, [phase.name]))
            share, acting = phase.sample or own.sample or self.sample, talk.acting(scene.seats)
            seats = sampled(tuple(acting), share, chance) if acting else ()
            if order in MODERATED:
                await moderation.round(len(seats), hands=order == "hands")
            elif order in ONE_BY_ONE:
                last = scene.round == self.rounds and phase is phases[-1] and talk.ends_on_speech
                await turns.one_by_one(rule(order, ORDERS, "order")(scene, seats), last=last)
            else:
                await turns.in_batches(rule(order, ORDERS, "order")(scene, seats))

    def added_seats(self, agents: Sequence[Agent], wording: Wording) -> list[Agent]:
        if not self._has_moderator or self._moderator(agents):
            return []
        return [Agent(templates(wording.language)["moderator.name"], wording("moderator.role"))]

    def follow_up(self, floor: Floor) -> FollowUp:
        secrets = self.interludes or self.phases or self.actions or self.events or self.setup
        public = self.visibility == "all" and not secrets
        return FollowUp(self._players(floor.agents), self._moderator(floor.agents), public)

    def check(self, agents: Sequence[Agent]) -> None:
        super().check(agents)
        require_seats(agents, [self.moderator], "moderator")
        require_seats(agents, [self.game_master], "game_master")
        if (self.moderator_speaks or (self.moderator and not self.moderator_opens)) and (
            not self._moderated
        ):
            raise InputError('a moderator needs "order: moderated" or "order: hands".', "moderator")
        if not (seats := self._players(agents)):
            raise InputError("no seat is left to speak. Add another agent.")
        if self.actions and self.reply_schema:
            raise InputError('"actions" already give replies a shape. Remove this.', "reply_schema")
        self._check_rules(agents)
        with inside("world"):
            state = opening_state(self.world, seats)
        if not self.setup:
            self._check_paths(state)
        for number, event in enumerate(self.events):
            with inside("events", number):
                event.check(agents)
                self._require_rounds([event.round], "round")
        if self.survey:
            self.survey.schema()
            self._require_rounds(self.survey.rounds or (), "survey", "rounds")

    def forecast(self, agents: Sequence[Agent]) -> Forecast:
        seats, rounds = self._players(agents), self.rounds or 3
        shares = [phase.sample or self.sample for phase in self.phases] or [self.sample]
        turns = sum(max(1, round(len(seats) * (share or 1))) for share in shares) * rounds
        each_turn = 1 + self.requests + len(seats) * (self.order == "hands")
        surveys = self.survey.times(rounds) if self.survey else 0
        questions = self.added_questions(len(seats), rounds) + surveys * len(seats)
        questions += turns * (each_turn * self._moderated + bool(self.game_master))
        visibility, traits = visibility_from(self.visibility), {a.name: a.traits for a in agents}
        visibility = visibility if isinstance(visibility, Visibility) else Visibility()
        circles = visibility.fixed(seats, traits, random.Random(0))
        heard = sum(len(circles.get(seat, seats)) for seat in seats)
        speeches = turns * (1 + self.moderator_speaks) + self.moderator_opens
        return Forecast(speeches, questions, heard / len(seats) ** 2)

    def _check_rules(self, agents: Sequence[Agent]) -> None:
        describer_from(self.describer)
        rule(self.selector, SELECTORS, "selector")
        rule(self.updater, UPDATERS, "updater")
        rule(self.referee, {}, "referee")
        rule(self.setup, {}, "setup")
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
        for number, phase in enumerate(self.phases):
            with inside("phases", number):
                self._check_stage(phase, agents)
                if phase.name in (earlier.name for earlier in self.phases[:number]):
                    raise InputError(f'two phases are called "{phase.name}". Rename one.', "name")
        self._check_phase_names()

    def _check_phase_names(self) -> None:
        names = [phase.name for phase in self.phases]
        for number, action in enumerate(self.actions):
            wanted = None if isinstance(action, str) else action.when.get("phase")
            if names and wanted is not None and wanted not in names:
                problem = f'there is no phase "{wanted}". {suggest(str(wanted), names)}'
                raise InputError(problem, "actions", number, "when", "phase")

    def _check_paths(self, state: Mapping[str, Any]) -> None:
        paths: dict[tuple[str | int, ...], object] = {("acting",): self.acting}
        paths |= {("phases", at, "acting"): phase.acting for at, phase in enumerate(self.phases)}
        for at, action in enumerate(self.actions):
            choices = {} if isinstance(action, str) else action.choices
            paths |= {("actions", at, "choices", key): path for key, path in choices.items()}
        for place, path in paths.items():
            if isinstance(path, str):
                require_start(state, path, *place)

    def _check_stage(
        self, stage: RoundsOptions | Interlude | RoundPhase, agents: Sequence[Agent]
    ) -> None:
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
        orders = [each.order for each in self.interludes] + [each.order for each in self.phases]
        return any(order in MODERATED for order in (self.order, *orders))

    @property
    def _has_moderator(self) -> bool:
        return self._moderated or self.moderator_opens

    def _moderator(self, agents: Sequence[Agent]) -> str | None:
        if self.moderator or not self._has_moderator:
            return self.moderator
        titles = {templates(language)["moderator.name"].casefold() for language in LANGUAGES}
        return next((agent.name for agent in agents if agent.name.casefold() in titles), None)
