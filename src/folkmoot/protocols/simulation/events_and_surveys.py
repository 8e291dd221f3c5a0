"""A simulation's scheduled messages and surveys."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from annotated_types import Gt, Le, MinLen

from folkmoot.core.events import Message
from folkmoot.core.marks import Safe
from folkmoot.core.options import Count, Options, Text
from folkmoot.engine.floor import Floor
from folkmoot.protocols.field_types import field_schema
from folkmoot.protocols.simulation.seat_filter import SeatFilter
from folkmoot.seats.agent import Agent
from folkmoot.text.schemas import object_schema

Share = Annotated[float, Gt(0), Le(1)]


def sampled(seats: Sequence[str], share: float | None, chance: random.Random) -> Sequence[str]:
    """At least one of the seats, in their order."""
    if share is None:
        return seats
    drawn = set(chance.sample(seats, max(1, round(share * len(seats)))))
    return [seat for seat in seats if seat in drawn]


@dataclass(frozen=True, kw_only=True)
class ScheduledMessage(SeatFilter):
    """A message that arrives as a round begins. By default, everyone hears it."""

    round: Safe[Count] = 1
    """From 1."""
    message: Safe[Text]
    """What the seats are told."""
    speaker: Safe[Text | None] = None
    """Whom it is from."""
    share: Safe[Share | None] = None
    """Only this share of the chosen seats, drawn from the run's seed."""
    name: Safe[Text | None] = None
    """What the results call it. The measures' CSV says who got it, under `event_NAME`."""

    async def deliver(
        self, floor: Floor, agents: Sequence[Agent], chance: random.Random
    ) -> Message:
        some = self.seats or self.where or self.share
        audience = sampled(self.among(agents), self.share, chance) if some else None
        mark = {"event": self.name or ""}
        return await floor.tell(
            self.message, speaker=self.speaker, audience=audience, metadata=mark
        )


@dataclass(frozen=True, kw_only=True)
class SurveyQuestion(Options):
    ask: Text
    """The question."""
    answer: Any = "boolean"
    """A list of choices, a JSON Schema, or a type: boolean, number, share, count or text."""


@dataclass(frozen=True, kw_only=True)
class Survey(Options):
    """Typed questions for every seat, asked before the first round and after chosen rounds."""

    questions: Safe[Annotated[dict[Text, SurveyQuestion], MinLen(1)]]
    """By the name that each has in the measures."""
    rounds: Safe[Sequence[Count] | None] = None
    """The rounds to ask after. By default, all."""

    def schema(self) -> dict[str, Any]:
        return object_schema(
            {
                name: field_schema(question.answer, "survey", "questions", name, "answer")
                for name, question in self.questions.items()
            }
        )

    def times(self, rounds: int) -> int:
        """How often it is taken in so many rounds."""
        return 1 + (rounds if self.rounds is None else sum(n <= rounds for n in set(self.rounds)))

    def is_due(self, after: int) -> bool:
        return after == 0 or self.rounds is None or after in self.rounds

    async def take(self, floor: Floor, seats: Sequence[str]) -> dict[str, dict[str, Any]]:
        """Each seat's answers. An unreadable one is None."""
        listed = "\n".join(f"- {name}: {question.ask}" for name, question in self.questions.items())
        return await floor.survey(seats, floor.prompt("survey", questions=listed), self.schema())
