"""The keys of the `rounds` protocol."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from folkmoot.core.marks import Safe, SafeTemplate
from folkmoot.core.options import Count, Options, Text
from folkmoot.protocols.discussion import DiscussionRules
from folkmoot.protocols.rule_lookup import Choice
from folkmoot.protocols.simulation.actions import ActionRule
from folkmoot.protocols.simulation.events_and_surveys import ScheduledMessage, Share, Survey
from folkmoot.protocols.simulation.rules.visibility import Visibility

Power = Literal["step_in", "call_vote", "end"]
POWERS: tuple[Power, ...] = get_args(Power)


@dataclass(frozen=True, kw_only=True)
class Interlude(Options):
    """Rounds that have rules of their own, such as a spell of work in groups."""

    rounds: Safe[Sequence[Count]]
    """Which rounds, from 1."""
    order: Safe[Choice | None] = None
    """The order in those rounds."""
    visibility: Safe[Visibility | Choice | None] = None
    """Who hears whom in those rounds."""
    sample: Safe[Share | None] = None
    """The share of the seats that act in those rounds."""


@dataclass(frozen=True, kw_only=True)
class RoundPhase(Options):
    """A part of every round, such as the night, in which each seat has one turn."""

    name: Safe[Text]
    """While it lasts, the state has this as `phase`."""
    order: Safe[Choice | None] = None
    """The order in this phase."""
    visibility: Safe[Visibility | Choice | None] = None
    """Who hears whom in this phase."""
    sample: Safe[Share | None] = None
    """The share of the seats that act in this phase."""
    acting: SafeTemplate[Choice | None] = None
    """Which seats have turns in this phase."""


@dataclass(frozen=True, kw_only=True)
class RoundsOptions(DiscussionRules):
    rounds: Safe[Count | None] = 3
    """How many rounds. With null, they go on for as long as turns are asked for."""
    order: Safe[Choice] = "sequential"
    """Who acts when: sequential, random, concurrent, moderated, hands, or your own function."""
    sample: Safe[Share | None] = None
    """The share of the seats that act in a round, drawn anew each time. By default, all."""
    acting: SafeTemplate[Choice | None] = None
    """Which seats have turns: a path in the state, such as `living`, or your own function."""
    phases: Safe[Sequence[RoundPhase]] = ()
    """The parts of every round, in order."""
    describer: SafeTemplate[Choice] = "world"
    """What a seat is told before its turn: `world`, `none`, a template, or your own function."""
    keep_descriptions: Safe[bool] = True
    """With false, what the describer says is in that turn's prompt alone."""
    selector: Safe[Choice] = "ask-again"
    """What becomes of an invalid action: ask-again, drop, repair, or your own function."""
    updater: Safe[Choice] = "earshot"
    """Who hears a message: all in `earshot`, those it `mentions`, or as your own function says."""
    visibility: Safe[Visibility | Choice] = "all"
    """Who is in earshot: all, oneself, groups, rooms, a network, or as your own function says."""
    interludes: Safe[Sequence[Interlude]] = ()
    """Rounds with another order or visibility."""
    moderator: Safe[Text | None] = None
    """The seat that moderates. By default the one called Moderator, which is added if need be."""
    moderator_opens: Safe[bool] = False
    """The moderator opens the talk, whatever the order."""
    moderator_speaks: Safe[bool] = False
    """The moderator has a turn of its own before each speaker, as a teacher does."""
    moderator_may: Safe[Sequence[Power]] = POWERS
    """What the moderator can do besides pick the speaker."""
    requests: Safe[bool] = True
    """Under a moderator, ask each speaker whom it wants to hear next, and whether it is done."""
    actions: Safe[Sequence[Text | ActionRule]] = ()
    """What seats can do. With none, they simply speak."""
    world: Safe[dict[str, Any]] = field(default_factory=dict)
    """The state at the start: places, at, items, scores, clock, and any keys of your own."""
    setup: Safe[Choice | None] = None
    """Your function that prepares the world before the first round, as by dealing roles."""
    referee: Safe[Choice | None] = None
    """Your function that decides what comes of each batch of actions."""
    game_master: Safe[Text | None] = None
    """A seat that decides what comes of each action that is not built in."""
    events: Safe[Sequence[ScheduledMessage]] = ()
    """Messages that arrive at given rounds."""
    survey: Safe[Survey | None] = None
    """Typed questions for every seat, which leave no trace in its memory."""

    def interlude(self, number: int) -> Interlude | None:
        """The interlude that covers round `number`, if there is one."""
        return next((each for each in self.interludes if number in each.rounds), None)
