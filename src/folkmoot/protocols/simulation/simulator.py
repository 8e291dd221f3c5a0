"""Runs a simulation's turns, each through the five rules, and keeps its world up to date."""

import inspect
import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from folkmoot.core.events import Message, Pass
from folkmoot.core.merge_patch import patched
from folkmoot.core.seats import is_model
from folkmoot.engine.floor import Floor
from folkmoot.protocols.discussion import Discussion
from folkmoot.protocols.rule_lookup import rule
from folkmoot.protocols.simulation import world
from folkmoot.protocols.simulation.action_pipeline import ActionPipeline, action_of
from folkmoot.protocols.simulation.actions import BUILT_IN, PARSERS, ActionSet
from folkmoot.protocols.simulation.game_master import adjudicate
from folkmoot.protocols.simulation.offers import ActionOffers
from folkmoot.protocols.simulation.options import RoundPhase, RoundsOptions
from folkmoot.protocols.simulation.persons_actions import read_person
from folkmoot.protocols.simulation.rules.describer import describer_from
from folkmoot.protocols.simulation.rules.selector import SELECTORS
from folkmoot.protocols.simulation.rules.updater import UPDATERS
from folkmoot.protocols.simulation.rules.visibility import Earshot
from folkmoot.protocols.simulation.scene import LiveScene
from folkmoot.protocols.simulation.state_paths import MemberTest, collection_at

_IDLE_ROUNDS = 100
"""Enough for a clock to come round to the hour at which some action opens."""


class Simulator(Discussion):
    def __init__(self, floor: Floor, options: RoundsOptions, seats: Sequence[str]) -> None:
        super().__init__(floor, options, seats)
        self.scene = LiveScene(floor, seats)
        self.scene.rounds = options.rounds
        self._options, agents = options, floor.agents
        self._offers = ActionOffers(ActionSet(options.actions or ["speak"], agents), self.scene)
        self._programs = {a.name for a in agents if not (a.human or is_model(a))}
        self._seed = floor.random.getrandbits(64)
        self._parsers = {a.name: rule(a.parser, PARSERS, "parser") for a in agents if a.parser}
        self._by_hand = {a.name for a in agents if a.human and options.actions and not a.parser}
        for seat in self._by_hand:
            self._parsers[seat] = partial(read_person, self._offers, seat)
        self._describer = describer_from(options.describer)
        self._selector = rule(options.selector, SELECTORS, "selector")
        self._updater = rule(options.updater, UPDATERS, "updater")
        self._referee = rule(options.referee, {}, "referee")
        self._usual = self._of_round = self._earshot_for(options.visibility)
        self._of_phases = {
            phase.name: self._earshot_for(phase.visibility, phase.name)
            for phase in options.phases
            if phase.visibility is not None
        }
        self._listen_by(self._usual)
        self._acting, self._among = options.acting, MemberTest()
        self._idle = 0
        self._passed_over = False
        """In a phase, the last seats could not act, and nothing has happened since."""
        self._typed = bool(options.actions)
        # Doing the same thing again is a strategy, and no sign of a stall.
        self._stall = "off" if self._typed else options.stall
        # Speech that no rule can change is left alone, and so can be streamed.
        ordinary = (options.selector, options.updater) == ("ask-again", "earshot")
        self._screened = self._typed or bool(self._parsers) or not ordinary

    @property
    def ends_on_speech(self) -> bool:
        """Whether the last speech is the result as it was written, with nothing asked after it."""
        options = self._options
        follows = options.referee or options.rate or options.track or any(options.officers)
        surveyed = options.survey and options.survey.is_due(self.scene.round)
        replaced = self._screened or options.reply_schema or self.scene.result is not None
        return not (follows or surveyed or replaced)

    def chance(self, *purpose: object) -> random.Random:
        """A random stream of its own, so that adding an event does not change who is sampled."""
        return random.Random("/".join(map(str, (self._seed, *purpose))))

    async def begin(self) -> None:
        floor, declared = self._floor, world.opening_state(self._options.world, self._speakers)
        if declared:
            await floor.ready()
            # What the program has set before the first step stands.
            await floor.update(patched(declared, floor.state))
        if setup := rule(self._options.setup, {}, "setup"):
            await self.look()
            await settled(setup(self.scene))
            await self.scene.commit()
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
        self._of_round = self._usual
        if interlude and interlude.visibility is not None:
            self._of_round = self._earshot_for(interlude.visibility, scene.round)
        self._listen_by(self._of_round)
        world.tick(scene)
        await scene.commit()
        for number, event in enumerate(options.events):
            if event.round == scene.round:
                seats = {*event.seats, *self._speakers}
                players = [agent for agent in self._floor.agents if agent.name in seats]
                await event.deliver(self._floor, players, self.chance("event", number))

    async def open_phase(self, phase: RoundPhase) -> None:
        await self.catch_up()
        self._passed_over = False
        if not self.ended:
            self.scene.phase = self.scene.state["phase"] = phase.name
            self._acting = phase.acting or self._options.acting
            self._listen_by(self._of_phases.get(phase.name, self._of_round))
            await self.scene.commit()

    def acting(self, seats: Sequence[str]) -> list[str]:
        """Those of the seats that have turns, as the world now stands."""
        scene, source = self.scene, self._acting
        if isinstance(source, str):
            return [s for s in seats if self._among(collection_at(scene.recorded, source, s), s)]
        return [seat for seat in seats if source is None or source(scene, seat)]

    async def look(self) -> None:
        """Take in any change that the program has made, and see whether the world is over."""
        await self._floor.ready()
        self.scene.refresh()
        self._offers.renew()
        self._passed_over = False
        self._check_over()

    async def catch_up(self) -> None:
        """Look, unless nothing can have changed.

        Each look takes a key, so later keys would tell how many seats came before a secret turn.
        """
        if not self._passed_over:
            await self.look()

    async def speak_all(
        self, seats: Sequence[str], cues: Mapping[str, str | None] | None = None, **special: Any
    ) -> list[Message | Pass]:
        await self.catch_up()
        if self.ended:
            return []
        able = [s for s in self.acting(seats) if not self._typed or self._offers.to(s)]
        self._passed_over = bool(self._options.phases) and not able
        if not able:
            return []
        self._idle = 0
        if not self._options.keep_descriptions:
            special["situation"] = {seat: self._describer(self.scene, seat) or "" for seat in able}
        answers = await super().speak_all(able, cues, **special)
        await self._settle([answer for answer in answers if answer])
        return answers

    async def close_round(self) -> None:
        if self._options.phases:
            await self.catch_up()
        await super().close_round()
        await self._measure()

    def finish(self, result: Any = None) -> None:
        """With actions, the last thing that everyone heard says more than someone's last move."""
        if self.scene.result is not None:
            result = self.scene.result
        elif self._typed and (said := self._floor.messages):
            last = next((each for each in reversed(said) if each.audience is None), said[-1])
            result = replace(last, data=None)
        super().finish(result)

    def _earshot_for(self, visibility: Any, *purpose: object) -> Earshot:
        return Earshot(visibility, self.scene, self.chance("network", *purpose))

    def _listen_by(self, earshot: Earshot) -> None:
        self._earshot = earshot
        self.scene.consult(earshot, self._offers)

    async def _ask(self, seats: Sequence[str], cues: Mapping[str, str]) -> list[Message | Pass]:
        circles, scene = self._earshot.of(seats), self.scene
        if not self._screened:
            return await self._ask_for_speech(seats, cues, circles)
        pipeline = ActionPipeline(
            scene,
            self._offers,
            self._programs,
            self._parsers,
            self._selector,
            self._updater,
            circles,
            self._typed,
            partial(self.chance, "reply"),
        )

        def schema(seat: str) -> Any:
            if seat in self._parsers or not self._typed:
                return None if seat in self._parsers else self._options.reply_schema
            return self._offers.schema(seat, circles.get(seat))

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
            actions={
                s: self._offers.controls(s, circles.get(s)) for s in seats if s in self._by_hand
            },
            **self._special,
        )

    def _situation(self, seat: str) -> list[str]:
        scene, kept = self.scene, self._options.keep_descriptions
        lines = [self._describer(scene, seat) or ""] if kept else []
        if self._typed or seat in self._parsers:
            lines.append(scene.prompt("action.menu", actions=self._offers.menu(seat)))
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
        if self._referee:
            await settled(self._referee(scene, actions))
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
        values, of_world = scene.take_measures()
        for seat, score in scene.recorded.get("scores", {}).items():
            values.setdefault(seat, {}).setdefault("score", score)
        if survey and survey.is_due(scene.round):
            for seat, answers in (await survey.take(self._floor, self._speakers)).items():
                values.setdefault(seat, {}).update(answers)
        if values or of_world:
            await self._floor.measure(scene.round, values, world=of_world)


async def settled(value: Any) -> Any:
    """What a user's function gave, whether it is plain or async."""
    return await value if inspect.isawaitable(value) else value
