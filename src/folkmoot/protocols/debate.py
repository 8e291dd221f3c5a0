"""A debate: the chair opens, the sides speak, the chair closes, and the judges score."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

from annotated_types import MinLen

from folkmoot.core.errors import InputError, RunError
from folkmoot.core.events import Message, Pass
from folkmoot.core.marks import Safe
from folkmoot.core.options import Count, Text
from folkmoot.engine.floor import Floor
from folkmoot.protocols.discussion import Discussion, DiscussionRules
from folkmoot.protocols.follow_up import FollowUp
from folkmoot.protocols.interface import Forecast, others, require_present, require_seats
from folkmoot.protocols.judging import DebateSpeech, Jury
from folkmoot.seats.agent import Agent
from folkmoot.text.templates import NAMED

Phase = Literal["opening", "rebuttal", "cross-examination", "closing"]
Sides = list[list[str]]


class _Turn(NamedTuple):
    seat: str
    phase: str
    cue: str


@dataclass(frozen=True, kw_only=True)
class Debate(DiscussionRules):
    """A protocol in which sides argue in turn, with an optional chair and judges.

    The result is the verdict, or else the chair's closing, or else the last speech.
    """

    kind = "debate"
    revision = 2

    rounds: Safe[Count] = 2
    """How many times each debater speaks. With phases, how many rounds of rebuttal."""
    chair: Safe[Text | None] = None
    """The seat that opens and closes."""
    judge: Safe[Text | Sequence[Text] | None] = None
    """The seat that scores the sides, or several as a jury."""
    phases: Safe[Sequence[Phase]] = ()
    """Any of opening, rebuttal, cross-examination and closing, in the order to hold them."""
    rubric: Safe[Annotated[dict[Text, Text], MinLen(1)] | None] = None
    """What judges score from 1 to 10, with its meaning. By default logic, evidence, rebuttal."""

    async def __call__(self, floor: Floor) -> None:
        debaters, sides = self._debaters(floor.agents), self._sides(floor.agents)
        talk = Discussion(floor, self, debaters)
        if self.chair:
            await floor.ask(self.chair, _introduction(floor, debaters))
        debate = _DebateRun(talk, sides, least=2 if self._jurors else 1)
        rounds = await debate.hold(list(self._rounds(floor, debaters, sides)))
        result: Message | Pass = [speech.message for said in rounds for speech in said][-1]
        if self.chair:
            cue, final = floor.prompt("debate.close"), not self._jurors
            result = await floor.ask(
                self.chair, cue, verbatim=True, max_words=0, required=final, final=final
            )
        if self._jurors:
            jury = Jury(floor, self._jurors, sides, self.rubric, talk.findings)
            result = await jury.verdict(rounds)
        talk.finish(result)

    def _rounds(self, floor: Floor, debaters: Sequence[str], sides: Sides) -> Iterator[list[_Turn]]:
        # A seat whose stance is tracked is free to change it.
        stances = {agent.name: "" if self.track else agent.stance for agent in floor.agents}

        def turn(seat: str, phase: str, opponent: str, **values: int) -> _Turn:
            stance, words = stances[seat], floor.prompt
            task = "debate.oppose" if stance and opponent else "debate.reply"
            cue = words(
                f"debate.{phase}",
                name=seat,
                opponent=opponent,
                position=stance and words("debate.position", stance=stance),
                task=words(task, opponent=opponent, stance=stance),
                **values,
            )
            return _Turn(seat, phase, cue)

        opponents = _opponents(sides)
        phases: Sequence[str] = self.phases
        for phase in phases or ["speak"]:
            if phase == "cross-examination":
                yield [
                    each
                    for seat in debaters
                    for each in (
                        turn(seat, "question", opponents[seat]),
                        turn(opponents[seat], "answer", seat),
                    )
                ]
                continue
            rounds = self.rounds if phase in ("speak", "rebuttal") else 1
            for number in range(1, rounds + 1):
                now = "opening" if (phase, number) == ("speak", 1) else phase
                yield [turn(s, now, opponents[s], round=number, rounds=rounds) for s in debaters]

    def follow_up(self, floor: Floor) -> FollowUp:
        return FollowUp(lead=self.chair, public=True)

    def check(self, agents: Sequence[Agent]) -> None:
        super().check(agents)
        require_seats(agents, [self.chair], "chair")
        require_seats(agents, self._jurors, "judge")
        if not self._debaters(agents):
            raise InputError("no seat is left to debate. Add agents besides the chair and judge.")
        if len(self._sides(agents)) < 2 and (self._jurors or "cross-examination" in self.phases):
            raise InputError(
                "judging and cross-examination need two sides or more. Add a debater, or give the "
                "debaters different stances."
            )
        require_present(agents, self._debaters(agents), "a debater")
        if self._jurors:
            require_present(agents, self._jurors, "a judge")
            for side in self._sides(agents) if len(self._sides(agents)) == 2 else ():
                require_present(agents, side, "two sides")
        elif self.chair:
            require_present(agents, [self.chair], "the chair's closing")

    def forecast(self, agents: Sequence[Agent]) -> Forecast:
        debaters = len(self._debaters(agents))
        lengths = {"rebuttal": self.rounds, "cross-examination": 2}
        rounds = sum(lengths.get(phase, 1) for phase in self.phases) or self.rounds
        questions = 2 * len(self._jurors) + self.added_questions(debaters, rounds)
        return Forecast(debaters * rounds + 2 * bool(self.chair), questions)

    @property
    def _jurors(self) -> list[str]:
        return list(
            dict.fromkeys([self.judge] if isinstance(self.judge, str) else self.judge or ())
        )

    def _debaters(self, agents: Sequence[Agent]) -> list[str]:
        return others(agents, self.chair, *self.officers, *self._jurors)

    def _sides(self, agents: Sequence[Agent]) -> Sides:
        """Seats with one stance are one side. A seat with none is a side of its own."""
        debaters, sides = set(self._debaters(agents)), dict[tuple[str, str], list[str]]()
        for agent in agents:
            if agent.name in debaters:
                stance = agent.stance.strip().casefold()
                sides.setdefault((stance, "" if stance else agent.name), []).append(agent.name)
        return list(sides.values())


def _introduction(floor: Floor, debaters: Sequence[str]) -> str:
    """The chair is told each one's stance, which is public, and not its role, which is its own."""
    named = [agent for agent in floor.agents if agent.name in debaters[:NAMED] and agent.stance]
    lines = [floor.prompt("debate.argues", name=each.name, stance=each.stance) for each in named]
    return floor.prompt("debate.open", names=debaters, positions="\n".join(lines))


class _DebateRun:
    """Runs a debate's rounds. At `least` so many sides must be heard for there to be a result."""

    def __init__(self, talk: Discussion, sides: Sides, *, least: int) -> None:
        self._talk, self._least = talk, least
        self._side = {seat: number for number, side in enumerate(sides) for seat in side}
        self._turns_left = Counter[int]()
        self._heard: set[int] = set()

    async def hold(self, programme: Sequence[Sequence[_Turn]]) -> list[list[DebateSpeech]]:
        talk, rounds, phase = self._talk, list[list[DebateSpeech]](), ""
        self._turns_left.update(self._side[turn.seat] for turns in programme for turn in turns)
        for turns in programme:
            # A stall ends the rounds of one phase, and never skips a later phase.
            if talk.stalled and turns[0].phase != phase:
                talk.change_subject()
            phase = turns[0].phase
            if not talk.ended:
                # Whoever opens after hearing another tends to copy them. Later rounds answer it.
                blind = phase == "opening" and turns is not programme[-1]
                rounds.append(await self._round(turns, blind=blind))
            if not talk.ended:
                await talk.close_round()
        if len(self._heard) < self._least:
            raise RunError(f"Too few sides spoke for there to be a result. {talk.ended}".strip())
        return rounds

    async def _round(self, turns: Sequence[_Turn], *, blind: bool) -> list[DebateSpeech]:
        """If it is `blind`, each side hears the others only after it has spoken."""
        talk, speeches = self._talk, list[DebateSpeech]()
        for seat, phase, cue in turns:
            side, held = self._side[seat], list[Message]()
            if blind:
                held = [s.message for s in speeches if self._side[s.message.speaker] != side]
                held += [talk.findings[said.key] for said in held if said.key in talk.findings]
            self._turns_left[side] -= 1
            if talk.ended:
                break
            if said := await talk.speak(seat, cue, unheard=held, required=self._last_chance()):
                self._heard.add(side)
                speeches.append(DebateSpeech(said, phase))
        return speeches

    def _last_chance(self) -> bool:
        """Whether too few sides will have been heard, unless this turn gives a speech."""
        short = len(self._heard) < self._least
        return short and len(self._heard | set(+self._turns_left)) < self._least


def _opponents(sides: Sides) -> dict[str, str]:
    """Each debater's counterpart on the next side; nobody, if there is only one side."""
    return {
        seat: "" if rivals is side else rivals[place % len(rivals)]
        for side, rivals in zip(sides, [*sides[1:], sides[0]], strict=True)
        for place, seat in enumerate(side)
    }
