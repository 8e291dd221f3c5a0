"""A survey: every seat answers the same questions once, alone."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any

from annotated_types import MinLen

from folkmoot.core.codec import encode
from folkmoot.core.errors import InputError, inside
from folkmoot.core.events import Message, Pass
from folkmoot.core.marks import Safe
from folkmoot.core.options import Text
from folkmoot.engine.floor import Floor
from folkmoot.protocols.field_types import field_schema
from folkmoot.protocols.interface import BundledProtocol, Forecast, require_present
from folkmoot.protocols.simulation.events_and_surveys import ScheduledMessage, SurveyQuestion
from folkmoot.protocols.survey.figures import AnswerKind, option_label
from folkmoot.protocols.survey.forms import Form, Ordering, deal_forms
from folkmoot.protocols.survey.result_text import result_text
from folkmoot.seats.agent import Agent
from folkmoot.text.schemas import Shape, object_schema
from folkmoot.text.tokens import estimate

# For the estimate.
_INSTRUCTION_TOKENS = 20
_ANSWER_WORDS = 5
_TEXT_WORDS = 30


@dataclass(frozen=True, kw_only=True)
class Questionnaire(BundledProtocol):
    """A protocol in which every seat answers the same questions in one call, alone.

    No seat is told of any other. The result is a table of the answers, with 95% intervals.
    """

    kind = "survey"

    questions: Safe[Annotated[dict[Text, SurveyQuestion], MinLen(1)]]
    """By the name that each has in the results."""
    question_order: Safe[Ordering] = "listed"
    """`mirrored` reverses it for half the seats. `balanced` puts each in each place as often."""
    option_order: Safe[Ordering] = "listed"
    """The same for each question's options. A scale of numbers is only ever reversed."""
    events: Safe[Sequence[ScheduledMessage]] = ()
    """Treatments: messages that all or some of the seats get before the questions."""

    async def __call__(self, floor: Floor) -> str:
        # Otherwise a limit would make one seat's answers the result so far.
        floor.set_result("")
        fields, seed = self._fields(), floor.random.getrandbits(64)
        forms = deal_forms(floor.seats, fields, self.question_order, self.option_order, seed)
        treatments = await self._treat(floor, seed)
        await floor.note(
            "The survey's orders and treatments are drawn.",
            {"survey": {"treatments": treatments, **self._orders(forms)}},
        )
        versions = dict.fromkeys(forms.values())
        cues = {form: self._cue(floor, form) for form in versions}
        schemas = {form: form.schema(fields) for form in versions}
        replies = await floor.ask_all(
            cue={seat: cues[form] for seat, form in forms.items()},
            schema=lambda seat: schemas[forms[seat]],
            audience=(),
            purpose="survey",
            lenient=True,
            edit=partial(_salvaged, Shape(object_schema(fields))),
            tools=False,
        )
        answers = {}
        for seat, reply in zip(floor.seats, replies, strict=True):
            answers[seat] = {name: reply.data.get(name) if reply else None for name in fields}
            if reply and "unreadable" in reply.flags:
                lack = "A seat's reply could be read only in part. The rest counts as missing."
                await floor.note(lack, gap=(seat, "unreadable"))
        await floor.measure(1, answers)
        groups = {
            floor.prompt(f"questionnaire.{side}", event=name): seats
            for name, sides in treatments.items()
            for side, seats in sides.items()
        }
        asked = {name: (self.questions[name].ask, kind) for name, kind in self.kinds().items()}
        return result_text(floor, asked, answers, groups)

    def kinds(self) -> dict[str, AnswerKind]:
        """What each question's answers can be."""
        return {name: AnswerKind.of(field) for name, field in self._fields().items()}

    def check(self, agents: Sequence[Agent]) -> None:
        require_present(agents, [agent.name for agent in agents], "somebody's answers")
        _refuse_shared_memories(agents)
        for name, field in self._fields().items():
            options = [*map(option_label, field.get("enum", ()))]
            if len(set(options)) < len(options):
                raise InputError(
                    f'"{name}" has the same option twice. Remove one.', "questions", name, "answer"
                )
        for number, event in enumerate(self.events):
            with inside("events", number):
                event.check(agents)
                if event.round != 1:
                    raise InputError(
                        "a survey has no rounds: its events come before the questions. Remove "
                        '"round".',
                        "round",
                    )

    def forecast(self, agents: Sequence[Agent]) -> Forecast:
        fields = self._fields()
        asked = [f"- {name}: {question.ask}" for name, question in self.questions.items()]
        options = [encode(field["enum"]) for field in fields.values() if "enum" in field]
        shown = estimate("\n".join([*asked, *options, encode(object_schema(fields))]))
        told = sum(
            estimate(event.message) * (event.share or 1) * len(event.among(agents))
            for event in self.events
        )
        words = sum(
            _TEXT_WORDS if k.name == "text" else _ANSWER_WORDS for k in self.kinds().values()
        )
        material = _INSTRUCTION_TOKENS + shown + round(told / len(agents))
        return Forecast(len(agents), share=1 / len(agents), exhibit=material, words=words)

    def _fields(self) -> dict[str, dict[str, Any]]:
        return {
            name: field_schema(question.answer, "questions", name, "answer")
            for name, question in self.questions.items()
        }

    async def _treat(self, floor: Floor, seed: int) -> dict[str, dict[str, list[str]]]:
        """Deliver the events. For each that went by lot: who got it, and who might have."""
        drawn: dict[str, tuple[set[str], set[str]]] = {}
        for number, event in enumerate(self.events):
            told = await event.deliver(floor, floor.agents, random.Random(f"{seed}/event/{number}"))
            if event.share:
                got, eligible = drawn.setdefault(event.name or str(number + 1), (set(), set()))
                got.update(told.audience or ())
                eligible.update(event.among(floor.agents))
        return {
            name: {"with": sorted(got), "without": sorted(eligible - got)}
            for name, (got, eligible) in drawn.items()
            if eligible - got
        }

    def _orders(self, forms: Mapping[str, Form]) -> dict[str, Any]:
        """Each version of the survey once, and the number of each seat's."""
        if self.question_order == self.option_order == "listed":
            return {}
        numbers = {form: number for number, form in enumerate(dict.fromkeys(forms.values()))}
        return {
            "forms": [form.questions for form in numbers],
            "seats": {seat: numbers[form] for seat, form in forms.items()},
        }

    def _cue(self, floor: Floor, form: Form) -> str:
        lines = [
            floor.prompt(
                "questionnaire.choice" if options else "questionnaire.question",
                name=name,
                ask=self.questions[name].ask,
                options=" / ".join(map(option_label, options)),
            )
            for name, options in form.questions
        ]
        return floor.prompt("questionnaire.ask", questions="\n".join(lines))


def _refuse_shared_memories(agents: Sequence[Agent]) -> None:
    owners: dict[str, str] = {}
    for agent in agents:
        keys = agent.memory
        name = (
            keys.get("long_term") if isinstance(keys, Mapping) else getattr(keys, "long_term", "")
        )
        if name and (other := owners.setdefault(str(name), agent.name)) != agent.name:
            raise InputError(
                f'{other} and {agent.name} share the memory "{name}", but a survey\'s respondents '
                "must be alone. Give each its own `long_term` name."
            )


def _salvaged(shape: Shape, reply: Message) -> Message | Pass:
    """One answer that cannot be read does not spoil the seat's others."""
    if "unreadable" not in reply.flags:
        return reply
    found = shape.salvage(reply.content, {})
    if any(answer is not None for answer in found.values()):
        return replace(reply, data=found, flags=("unreadable",))
    if "truncated" in reply.flags:
        reason = "Its answers were cut off. Raise max_tokens."
        return Pass(seat=reply.speaker, cause="capped", reason=reason)
    return Pass(seat=reply.speaker, cause="unreadable", reason="Its answers could not be read.")
