"""A chaired meeting that works through an agenda and ends in a document."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from annotated_types import Ge

from folkmoot.core.errors import InputError
from folkmoot.core.events import Message
from folkmoot.core.marks import Safe, SafeName
from folkmoot.core.model import BRIEF_TEXT
from folkmoot.core.options import Count, Text
from folkmoot.core.seats import is_model
from folkmoot.engine.floor import Floor
from folkmoot.protocols.discussion import Discussion, DiscussionRules
from folkmoot.protocols.follow_up import FollowUp
from folkmoot.protocols.interface import Forecast, others, require_present, require_seats
from folkmoot.protocols.members_questions import MembersQuestions
from folkmoot.seats.agent import Agent
from folkmoot.text.authorship import continued, one_line
from folkmoot.text.refusals import is_refusal
from folkmoot.text.schemas import object_schema

_TEXT, _YES_NO = {"type": "string"}, {"type": "boolean"}
_RECORDED = ("decision", "agreement", "disagreement")
_LISTED = re.compile(r"^\s*(?:[-*•]\s|\d+[.)、．])\s*(.+)", re.MULTILINE)
_JSON = re.compile(r'\{\s*"')
_ANOTHER = object_schema({"more": _YES_NO, "item": _TEXT}, "more")


@dataclass(frozen=True, kw_only=True)
class Meeting(DiscussionRules):
    """A protocol in which a chair takes the members through an agenda, and keeps minutes.

    The result is the chair's final document.
    """

    kind = "meeting"
    dated = True

    chair: Safe[Text | None] = None
    """The seat that leads. By default, the first."""
    agenda: Safe[Sequence[Text]] = ()
    """The items. With none, the chair draws them up and decides when to close."""
    output: Safe[Sequence[Text]] = ()
    """The final document's sections. By default decisions, owners, risks and dissent."""
    rounds: Safe[Count] = 2
    """The most rounds on one item: the first, and those that the chair adds by probing."""
    order: SafeName[Literal["sequential", "concurrent"]] = "sequential"
    """Whether members answer one after another, or blind and at once."""
    max_items: Safe[Count] = 5
    """The most items on an agenda that the chair draws up."""
    questions: Safe[Annotated[int, Ge(0)]] = 0
    """The most questions that members may put to one another on one item."""

    async def __call__(self, floor: Floor) -> None:
        await _MeetingRun(floor, self).hold()

    def chair_of(self, agents: Sequence[Agent]) -> str:
        """The name of the chair among these seats."""
        return self.chair or agents[0].name

    def members_of(self, agents: Sequence[Agent]) -> list[str]:
        """The names of the seats that answer the chair."""
        return others(agents, self.chair_of(agents), *self.officers)

    def follow_up(self, floor: Floor) -> FollowUp:
        return FollowUp(lead=self.chair_of(floor.agents), public=True)

    def check(self, agents: Sequence[Agent]) -> None:
        super().check(agents)
        require_seats(agents, [self.chair], "chair")
        if not self.members_of(agents):
            raise InputError("a meeting needs a member besides its chair. Add an agent.")
        if self.questions and len(self.members_of(agents)) < 2:
            raise InputError(
                "members can question one another only if there are two. Add an agent, or remove "
                '"questions".',
                "questions",
            )
        require_present(agents, [self.chair_of(agents)], "a chair")
        require_present(agents, self.members_of(agents), "a member")

    def forecast(self, agents: Sequence[Agent]) -> Forecast:
        members, items = len(self.members_of(agents)), len(self.agenda) or self.max_items
        rounds = items * (1 + self.rounds) // 2
        questions = rounds + 2 * (not self.agenda) + self.added_questions(members, rounds)
        exchanges = min(items * self.questions, rounds * members)
        questions += rounds * members * bool(self.questions)
        questions += 2 * exchanges * (bool(self.track) + bool(self.fact_checker))
        return Forecast(rounds * (members + 1) + 2 * exchanges + 1, questions)


class _MeetingRun:
    def __init__(self, floor: Floor, meeting: Meeting) -> None:
        self._floor, self._meeting = floor, meeting
        self._chair, self._members = (
            meeting.chair_of(floor.agents),
            meeting.members_of(floor.agents),
        )
        self._talk = Discussion(floor, meeting, self._members)
        self._minutes: list[Message] = []
        """Shown to the chair again if a cut has taken them, so that no decision is lost."""
        self._answered = False
        self._questions = MembersQuestions(floor, self._talk, self._members)

    async def hold(self) -> None:
        floor, meeting = self._floor, self._meeting
        agenda = list(meeting.agenda) or await self._draw_up_agenda()
        while len(self._minutes) < len(agenda) and not self._talk.ended:
            closing = await self._take_up(agenda[len(self._minutes)])
            floor.set_result(self._minutes_so_far())
            self._talk.change_subject()
            if closing:
                break
            if not meeting.agenda and len(self._minutes) == len(agenda) < meeting.max_items:
                agenda += await self._other_business()
        sections = list(meeting.output) or floor.prompt("meeting.sections").splitlines()
        cue = floor.prompt("meeting.document", sections="\n".join(f"- {s}" for s in sections))
        document = await floor.ask(
            self._chair,
            cue,
            reminders=self._minutes,
            verbatim=True,
            max_words=0,
            required=True,
            final=True,
        )
        self._talk.finish(document)

    def _minutes_so_far(self) -> str:
        return "\n\n".join(minute.content for minute in self._minutes)

    async def _draw_up_agenda(self) -> list[str]:
        floor, most = self._floor, self._meeting.max_items
        schema = object_schema({"items": {"type": "array", "items": _TEXT, "minItems": 1}})
        cue = floor.prompt("meeting.agenda", limit=most)
        answer = await floor.ask(self._chair, cue, schema=schema, remember=False, purpose="agenda")
        drawn = answer.data["items"] if answer else _LISTED.findall(answer.prose)
        drawn = [item for item in map(one_line, drawn) if item]
        if not (agenda := drawn[:most]):
            await floor.note(f"{self._chair} drew up no agenda, so the topic is it.", warning=True)
            agenda = [one_line(floor.topic)]
        items = "\n".join(f"{number}. {item}" for number, item in enumerate(agenda, 1))
        told = floor.prompt("meeting.announce", items=items)
        if left_over := drawn[most:]:
            told += "\n" + floor.prompt("meeting.left_over", items="; ".join(left_over))
        await floor.tell(told, speaker=self._chair, metadata={"agenda": agenda})
        return agenda

    async def _take_up(self, item: str) -> bool:
        """Discuss one item and minute it. True if the chair then closes the meeting."""
        floor, number = self._floor, len(self._minutes) + 1
        cue = floor.prompt("meeting.open", number=number, item=item)
        await floor.ask(self._chair, cue, reminders=self._minutes)
        questions_left = self._meeting.questions
        for rounds_left in reversed(range(self._meeting.rounds)):
            speeches = await self._hear_members(item)
            questions_left -= await self._questions.hear(item, speeches, questions_left)
            minute = await self._minute(item, may_probe=rounds_left > 0 and not self._talk.ended)
            if minute.get("then") != "probe":
                break
            await floor.ask(self._chair, floor.prompt("meeting.probe", item=item))
        if minute.get("then") == "rule":
            cue = floor.prompt("meeting.rule", item=item, decision=continued(minute["decision"]))
            await floor.ask(self._chair, cue, verbatim=True)
        recorded = {key: str(minute.get(key, "")).strip() for key in _RECORDED}
        if recorded["disagreement"] in (recorded["agreement"], recorded["decision"]):
            # A small model fills the field with a copy, which would put the decision in dispute.
            recorded["disagreement"] = ""
        lines = {
            k: text and floor.prompt(f"meeting.{k}", text=text) for k, text in recorded.items()
        }
        text = floor.prompt("meeting.minute", number=number, item=item, **lines)
        metadata = {"minute": {"item": item, **recorded}}
        self._minutes.append(await floor.tell(text, speaker=self._chair, metadata=metadata))
        return bool(minute.get("close_meeting"))

    async def _hear_members(self, item: str) -> list[Message]:
        talk, said = self._talk, list[Message]()
        cues = {s: self._floor.prompt("meeting.answer", name=s, item=item) for s in self._members}
        # A chair that nobody has answered has held no meeting. A person may choose to pass.
        present = [a for a in self._floor.agents if a.name in cues and not a.absent]
        last = present[-1].name if all(map(is_model, present)) else None
        if self._meeting.order == "concurrent":
            needed = int(bool(last) and not self._answered)
            answers = await talk.speak_all(self._members, cues, required=needed)
            said = [answer for answer in answers if isinstance(answer, Message)]
        else:
            for member, cue in cues.items():
                if not talk.ended:
                    required = member == last and not (self._answered or said)
                    if speech := await talk.speak(member, cue, required=required):
                        said.append(speech)
        self._answered |= bool(said)
        await talk.close_round()
        return said

    async def _minute(self, item: str, *, may_probe: bool) -> dict[str, Any]:
        floor = self._floor
        fields: dict[str, Any] = dict.fromkeys(_RECORDED, BRIEF_TEXT)
        ways = ["next", "rule", "probe"] if may_probe else ["next", "rule"]
        fields["then"] = {"type": "string", "enum": ways}
        if not self._meeting.agenda:
            fields["close_meeting"] = _YES_NO
        answer = await floor.ask(
            self._chair,
            floor.prompt(
                "meeting.record",
                item=item,
                probe=floor.prompt("meeting.may_probe") if may_probe else "",
                close="" if self._meeting.agenda else floor.prompt("meeting.may_close"),
            ),
            schema=object_schema(fields, "decision"),
            remember=False,
            purpose="minutes",
            check=self._lacks_a_decision,
        )
        if answer:
            unrecorded = floor.prompt("meeting.unrecorded")
            return {**answer.data, "decision": answer.data["decision"].strip() or unrecorded}
        # Broken JSON is no minute, and neither is a refusal, or prose that was cut off.
        spoilt = _JSON.search(answer.prose) or is_refusal(answer.prose)
        whole = answer.cause != "capped" and not spoilt
        return {"decision": (whole and answer.prose) or floor.prompt("meeting.unrecorded")}

    def _lacks_a_decision(self, minute: Message) -> str | None:
        due = minute.data.get("then") != "probe" and not minute.data["decision"].strip()
        return self._floor.prompt("meeting.undecided") if due else None

    async def _other_business(self) -> list[str]:
        cue = self._floor.prompt("meeting.another")
        answer = await self._floor.ask(
            self._chair,
            cue,
            schema=_ANOTHER,
            remember=False,
            reminders=self._minutes,
            purpose="agenda",
        )
        item = one_line(answer.data.get("item", "")) if answer and answer.data["more"] else ""
        return [item] if item else []
