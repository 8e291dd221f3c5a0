"""Answers a question that is put to a finished run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from folkmoot.core.events import Message
from folkmoot.engine.floor import Floor
from folkmoot.protocols.tracking import last_reminders

_SHORT_QUESTION = 300


@dataclass(frozen=True, slots=True)
class FollowUp:
    """Who answers, and how. The defaults are safe for a protocol that keeps secrets."""

    members: Sequence[str] | None = None
    """The seats that answer, blind and at once. By default all but the lead. People never do."""
    lead: str | None = None
    """The seat that then sums up."""
    public: bool = False
    """Whether all hear the answers. If not, only the lead does."""
    shows_result: bool = False
    """Whether the seats are shown the run's result, which they have not heard."""
    roles: Mapping[str, str] = field(default_factory=dict)
    """For a seat whose part the protocol gave it, a line that restates it."""
    max_words: int | None = None
    """The length of a member's answer."""


def plan_of(protocol: object, floor: Floor) -> FollowUp:
    plan: FollowUp = getattr(protocol, "follow_up", lambda _: FollowUp())(floor)
    return plan


async def follow_up(
    protocol: object, floor: Floor, result: Any, question: Message
) -> Message | str:
    """Answer a message from outside. `result` is given for the first follow-up only."""
    plan = plan_of(protocol, floor)
    agents = {agent.name: agent for agent in floor.agents if not agent.human}
    lead = plan.lead if plan.lead in agents else None
    invited = agents if plan.members is None else plan.members
    members = [name for name in invited if name in agents and name != lead]
    if question.audience is not None:
        members, lead = [name for name in agents if name in question.audience], None
    if not members:
        members, lead = [lead] if lead else list(agents), None
    shown = plan.shows_result and isinstance(result, str)
    exhibits = [floor.exhibit("follow_up.result", result)] if shown else []

    # A small model that has just read a long result has forgotten the question.
    restated = floor.quote(question.content) if len(question.content) <= _SHORT_QUESTION else ""
    stands = last_reminders(protocol, floor)

    def cue(prompt: str, seat: str) -> str:
        asked = floor.prompt(prompt, name=seat, asker=question.speaker)
        return "\n".join(filter(None, (plan.roles.get(seat), stands.get(seat), asked, restated)))

    audience = question.audience if plan.public else [lead] if lead else []
    answers = await floor.ask_all(
        members,
        {seat: cue("follow_up.answer", seat) for seat in members},
        audience=audience,
        exhibits=exhibits,
        purpose="follow-up",
        max_words=plan.max_words,
        required="majority",
        final=not lead and len(members) == 1,
    )
    given = [answer for answer in answers if answer]
    if lead and (
        summary := await floor.ask(
            lead,
            cue("follow_up.sum_up", lead),
            audience=None if plan.public else (),
            exhibits=exhibits,
            verbatim=True,
            max_words=0,
            purpose="follow-up",
            required=not agents[lead].absent,
            final=True,
        )
    ):
        return summary
    if len(given) == 1:
        return given[0]
    return "\n\n".join(
        floor.prompt("follow_up.line", name=a.speaker, text=a.content) for a in given
    )
