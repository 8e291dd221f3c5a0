"""Runs a simulation's turns, each through the five rules, and keeps its world up to date."""

import inspect
import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Any

from folkmoot.core.events import Message, Pass
from folkmoot.core.merge_patch import patched
from folkmoot.engine.floor import Floor
from folkmoot.protocols.discussion import Discussion
from folkmoot.protocols.rule_lookup import rule
from folkmoot.protocols.simulation import world
from folkmoot.protocols.simulation.action_pipeline import ActionPipeline, action_of
from folkmoot.protocols.simulation.actions import BUILT_IN, PARSERS, ActionSet
from folkmoot.protocols.simulation.game_master import adjudicate
from folkmoot.protocols.simulation.options import RoundsOptions
from folkmoot.protocols.simulation.rules.describer import describer_from
from folkmoot.protocols.simulation.rules.selector import SELECTORS
from folkmoot.protocols.simulation.rules.updater import UPDATERS
from folkmoot.protocols.simulation.rules.visibility import Earshot
from folkmoot.protocols.simulation.scene import LiveScene

_IDLE_ROUNDS = 100
"""Enough for a clock to come round to the hour at which some action opens."""


class Simulator(Discussion):
    def __init__(self, floor: Floor, options: RoundsOptions, seats: Sequence[str]) -> None:
        super().__init__(floor, options, seats)
        self.scene = LiveScene(floor, seats)
        self._options, agents = options, floor.agents
        self._seed = floor.random.getrandbits(64)
        self._parsers = {a.name: rule(a.parser, PARSERS, "parser") for a in agents if a.parser}
        self._by_hand = {a.name for a in agents if a.human and options.actions and not a.parser}
        for seat in self._by_hand:
            self._parsers[seat] = self._actions.typed_by_hand
        self._describer = describer_from(options.describer)
        self._selector = rule(options.selector, SELECTORS, "selector")
        self._updater = rule(options.updater, UPDATERS, "updater")
        self._referee = rule(options.referee, {}, "referee")
        self._usual = self._earshot = Earshot(
            options.visibility, self.scene, self.chance("network")
        )
        self._idle = 0
        self._typed = bool(options.actions)
        # Doing the same thing again is a strategy, and no sign of a stall.
        self._stall = "off" if self._typed else options.stall
        # Speech that no rule can change is left alone, and so can be streamed.
        ordinary = (options.selector, options.updater) == ("ask-again", "earshot")
        self._screened = self._typed or bool(self._parsers) or not ordinary

    @cached_property
    def _actions(self) -> ActionSet:
        return ActionSet(self._options.actions or ["speak"], self._floor.agents)

    def chance(self, *purpose: object) -> random.Random:
        """A random stream of its own, so that adding an event does not change who is sampled."""
        return random.Random("/".join(map(str, (self._seed, *purpose))))

    async def begin(self) -> None:
        floor, declared = self._floor, world.opening_state(self._options.world, self._speakers)
        if declared:
            await floor.ready()
            # What the program has set before the first step stands.
            await floor.update(patched(declared, floor.state))
        self.scene.refresh()
        await self._measure()

    async def open_round(self) -> None:
        """Wait until the round is wanted, then advance the clock and deliver its events."""
        scene, options = self.scene, self._options
        await self.look()
        if self._idle >= _IDLE_ROUNDS:
            self.ended = self.ended or f"No seat could act for {_IDLE_ROUNDS} rounds."
        if self.ended:
            return
        scene.round += 1
        self._idle += 1
        interlude = options.interlude(scene.round)
        self._earshot = self._usual
        if interlude and interlude.visibility is not None:
            self._earshot = Earshot(
                interlude.visibility, scene, self.chance("network", scene.round)
            )
        world.tick(scene)
        await scene.commit()
        for number, event in enumerate(options.events):
            if event.round == scene.round:
                seats = {*event.seats, *self._speakers}
                players = [agent for agent in self._floor.agents if agent.name in seats]
                await event.deliver(self._floor, players, self.chance("event", number))

    async def look(self) -> None:
        """Take in any change that the program has made, and see whether the world is over."""
        await self._floor.ready()
        self.scene.refresh()
        self._check_over()

    async def speak_all(
        self, seats: Sequence[str], cues: Mapping[str, str | None] | None = None, **special: Any
    ) -> list[Message | Pass]:
        await self.look()
        able = [s for s in seats if not self._typed or self._actions.offered(self.scene, s)]
        if self.ended or not able:
            return []
        self._idle = 0
        answers = await super().speak_all(able, cues, **special)
        await self._settle([answer for answer in answers if answer])
        return answers

    async def close_round(self) -> None:
        await super().close_round()
        await self._measure()

    def finish(self, result: Any = None) -> None:
        """With actions, the last thing that everyone heard says more than someone's last move."""
        if self._typed and (said := self._floor.messages):
            last = next((each for each in reversed(said) if each.audience is None), said[-1])
            result = replace(last, data=None)
        super().finish(result)

    async def _ask(self, seats: Sequence[str], cues: Mapping[str, str]) -> list[Message | Pass]:
        circles, scene = self._earshot.of(seats), self.scene
        if not self._screened:
            return await self._ask_for_speech(seats, cues, circles)
        pipeline = ActionPipeline(
            scene,
            self._actions,
            self._parsers,
            self._selector,
            self._updater,
            circles,
            self._typed,
            partial(self.chance, "reply"),
        )
        schema_for = cache(lambda offered: self._actions.schema(scene, offered))

        def schema(seat: str) -> Any:
            if seat in self._parsers or not self._typed:
                return None if seat in self._parsers else self._options.reply_schema
            common = schema_for(self._actions.offered(scene, seat))
            return self._actions.narrowed(common, scene, seat, circles.get(seat))

        def check(message: Message) -> str | None:
            spoken = pipeline.edit(message) if self._options.no_repeats else None
            return pipeline.complaint(message) or (self._repeat_in(spoken) if spoken else None)

        return await self._floor.ask_all(
            seats,
            cues,
            schema=schema,
            audience=circles,
            check=check,
            lenient=True,
            edit=pipeline.edit,
            max_words=self._options.max_words,
        )

    def _situation(self, seat: str) -> list[str]:
        scene, lines = self.scene, [self._describer(self.scene, seat) or ""]
        if self._typed or seat in self._parsers:
            menu = self._actions.menu(scene, self._actions.offered(scene, seat))
            lines.append(scene.prompt("action.menu", actions=menu))
        if self._parsers.get(seat) is PARSERS["labels"]:
            lines.append(scene.prompt("action.labels"))
        if seat in self._by_hand:
            lines.append(scene.prompt("action.by_hand"))
        if self._options.updater == "mentions":
            lines.append(scene.prompt("action.mentions"))
        return [line for line in lines if line]

    async def _settle(self, said: Sequence[Message]) -> None:
        scene, master = self.scene, self._options.game_master
        if not self._screened and not self._referee:
            return
        scene.refresh()
        actions = [action_of(m, typed=self._typed or m.speaker in self._parsers) for m in said]
        for message, action in zip(said, actions, strict=True):
            world.carry_out(scene, action)
            if master and action.name not in BUILT_IN:
                await adjudicate(self._floor, scene, master, message)
        if self._referee and inspect.isawaitable(waiting := self._referee(scene, actions)):
            await waiting
        await scene.commit()
        self._check_over()

    def _more_is_scheduled(self) -> bool:
        options, now = self._options, self.scene.round
        survey = options.survey
        # A survey after every round, or whatever a referee has in store, lasts to the final one.
        if options.rounds and (self._referee or (survey and survey.rounds is None)):
            return True
        rounds = [number for interlude in options.interludes for number in interlude.rounds]
        rounds += (survey and survey.rounds) or ()
        return max(rounds, default=0) >= now or any(each.round > now for each in options.events)

    def _check_over(self) -> None:
        if over := self.scene.state.get("over"):
            self.ended = over if isinstance(over, str) else "The world has ended the run."

    async def _measure(self) -> None:
        scene, survey = self.scene, self._options.survey
        values = scene.take_measures()
        for seat, score in scene.state.get("scores", {}).items():
            values.setdefault(seat, {}).setdefault("score", score)
        if survey and survey.is_due(scene.round):
            for seat, answers in (await survey.take(self._floor, self._speakers)).items():
                values.setdefault(seat, {}).update(answers)
        if values:
            await self._floor.measure(scene.round, values)
