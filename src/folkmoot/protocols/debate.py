"""A debate: the chair opens, the sides speak, the chair closes, and the judges score."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import MinLen

from folkmoot.core.errors import InputError
from folkmoot.core.events import Message
from folkmoot.core.options import Count, Text
from folkmoot.engine.agent import Agent
from folkmoot.engine.floor import Floor
from folkmoot.protocols.bundled import Forecast, others, require_seats
from folkmoot.protocols.conduct import Conduct, Talk
from folkmoot.protocols.judging import Jury

Phase = Literal["opening", "rebuttal", "cross-examination", "closing"]
Sides = list[list[str]]


@dataclass(frozen=True, kw_only=True)
class Debate(Conduct):
    """The result is the verdict, or else the chair's closing, or else the last speech."""

    kind = "debate"

    rounds: Count = 2
    """How many times each debater speaks. With phases, how many rounds of rebuttal."""
    chair: Text | None = None
    """The seat that opens and closes."""
    judge: Text | Sequence[Text] | None = None
    """The seat that scores the sides, or several as a jury."""
    phases: Sequence[Phase] = ()
    """Any of opening, rebuttal, cross-examination and closing, in the order to hold them."""
    rubric: Annotated[dict[Text, Text], MinLen(1)] | None = None
    """What judges score from 1 to 10, with its meaning. By default logic, evidence, rebuttal."""

    async def __call__(self, floor: Floor) -> None:
        debaters, sides = self._debaters(floor.agents), self._sides(floor.agents)
        talk, speeches = Talk(floor, self, debaters), []
        if self.chair:
            await floor.ask(self.chair, floor.prompt("debate.open", names=debaters))
        for turns in self._rounds(floor, debaters, sides):
            for seat, cue in turns:
                if not talk.ended and (speech := await talk.speak(seat, cue)):
                    speeches.append(speech)
            if talk.ended:
                break
            await talk.close_round()
        result: Message | None = speeches[-1] if speeches else None
        if self.chair:
            closing = await floor.ask(self.chair, floor.prompt("debate.close"), verbatim=True)
            result = closing or result
        spoke = {speech.speaker for speech in speeches}
        if self._jurors and sum(not spoke.isdisjoint(side) for side in sides) < 2:
            talk.ended = "Fewer than two sides spoke, so there was nothing to judge."
        elif self._jurors:
            result = await Jury(floor, self._jurors, sides, self.rubric).verdict(
                speeches, talk.findings
            )
        talk.finish(result)

    def _rounds(
        self, floor: Floor, debaters: Sequence[str], sides: Sides
    ) -> Iterator[list[tuple[str, str]]]:
        """Each round's speakers and cues."""
        phases: Sequence[str] = self.phases
        for phase in phases or ["speak"]:
            if phase == "cross-examination":
                yield list(_cross_examination(floor, debaters, sides))
                continue
            rounds = self.rounds if phase in ("speak", "rebuttal") else 1
            for number in range(1, rounds + 1):
                prompt = "debate.opening" if (phase, number) == ("speak", 1) else f"debate.{phase}"
                yield [
                    (s, floor.prompt(prompt, name=s, round=number, rounds=rounds)) for s in debaters
                ]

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

    def forecast(self, agents: Sequence[Agent]) -> Forecast:
        debaters = len(self._debaters(agents))
        lengths = {"rebuttal": self.rounds, "cross-examination": 2}
        rounds = sum(lengths.get(phase, 1) for phase in self.phases) or self.rounds
        questions = 2 * len(self._jurors) + self.oversight(debaters, rounds)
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


def _cross_examination(
    floor: Floor, debaters: Sequence[str], sides: Sides
) -> Iterator[tuple[str, str]]:
    """Each debater questions its counterpart on the next side, who answers at once."""
    for asker in debaters:
        side = next(number for number, members in enumerate(sides) if asker in members)
        opponents = sides[(side + 1) % len(sides)]
        witness = opponents[sides[side].index(asker) % len(opponents)]
        yield asker, floor.prompt("debate.question", name=asker, opponent=witness)
        yield witness, floor.prompt("debate.answer", name=witness, opponent=asker)
