"""What the stages of task solving share: the prompts, and the solver's and the critics' turns."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from folkmoot.agentverse.protocols.labels import ParsedReply
from folkmoot.agentverse.protocols.options import TaskSolvingOptions
from folkmoot.agentverse.protocols.troupe import Delivery, Troupe
from folkmoot.agentverse.protocols.wording import filled
from folkmoot.agentverse.tool_names import DESCRIBED
from folkmoot.core.events import Message
from folkmoot.protocols.team.work import Work
from folkmoot.text.authorship import continued, one_line

_END = re.compile(r"\[END\][\s\"'*.。]*\Z", re.IGNORECASE)
PLAN = ("solution", "former_solution", "preliminary_solution")
_REVIEWS = ("chat_record", "critic_opinions", "previous_sentence")


class TaskPanel:
    def __init__(self, work: Work, rules: TaskSolvingOptions) -> None:
        self.work, self.rules, self.floor = work, rules, work.floor
        self.troupe = Troupe(work.floor, rules.parts)
        for seat in work.members:
            self.troupe.roles[seat] = self.troupe.roles[seat] or self.troupe.words("expert")

    async def prompt(self, seat: str, **own: object) -> str:
        """The text that goes before the history, the history, and the text that goes after."""
        await self.troupe.ready()
        part = self.rules.parts[seat]
        history = await self.troupe.memories[seat].recall(part.max_history)
        values = self._values(seat) | {"chat_history": "\n".join(history)} | own
        before, after = part.prepend_prompt_template, part.append_prompt_template
        if part.uses("chat_history") or part.agent_type == "manager":
            history = []
        pieces = [filled(before, values), filled(part.prompt_template, values), *history]
        return "\n\n".join(filter(str.strip, [*pieces, filled(after, values)]))

    def _values(self, seat: str) -> dict[str, object]:
        work, names, roles = self.work, self.troupe.names, self.troupe.roles
        plan, words = work.text or "No solution yet.", self.troupe.words
        tools = (name for name in self.rules.tool_names if name in DESCRIBED)
        cast = "\n".join(f"{names[critic]}: {roles[critic]}" for critic in work.critics)
        return {
            **dict.fromkeys(_REVIEWS, ""),
            **dict.fromkeys(PLAN, plan),
            **dict.fromkeys(("all_roles", "roles"), cast),
            "task_description": self.floor.topic,
            "advice": work.advice or "No advice yet.",
            "cnt_critic_agents": len(work.members),
            "agent_name": names[seat],
            "role_description": roles[seat],
            "all_role_description": "\n".join(roles[member] for member in work.members),
            "tool_descriptions": "\n".join(f"- {name}: {words(f'tool.{name}')}" for name in tools),
            "result": work.execution.text,
            "current_turn": 1,
        }

    def delivery(
        self, text: str, receivers: Sequence[str], facts: Mapping[str, Any], *slots: str
    ) -> Delivery:
        """What the whole team hears is public. Otherwise it is also for templates with `slots`."""
        if set(self.work.members) <= set(receivers):
            return Delivery(text, receivers, facts, self.floor.seats)
        readers = [seat for seat, part in self.rules.parts.items() if part.uses(*slots)]
        return Delivery(text, receivers, facts, readers)

    async def solve(
        self, receivers: Sequence[str], metadata: Mapping[str, Any] | None = None, **own: object
    ) -> Message | None:
        def deliver(said: Message, reading: ParsedReply) -> Delivery | str:
            facts = {"stage": "decide", **(metadata or {})}
            given = self.delivery(reading.text, receivers, facts, *PLAN)
            return given if reading.text.strip() else "Its answer was empty."

        seat = self.work.solver
        prompts = {seat: await self.prompt(seat, **own)}
        said = (await self.troupe.ask(prompts, deliver, required=True))[seat]
        if said:
            self.work.propose(said)
        return said or None

    async def review(
        self, critics: Sequence[str], receivers: Sequence[str], *, any_words: bool = False
    ) -> list[Message]:
        """The reviews that were given. Objections are delivered, or with `any_words` all text."""

        def deliver(said: Message, reading: ParsedReply) -> Delivery:
            agree, text = reading.agree is True, _END.sub("", reading.text).strip()
            facts: dict[str, Any] = {"stage": "review", "agree": agree}
            facts |= {"end": True} if _END.search(said.content) else {}
            if text and (any_words or not agree):
                return self.delivery(text, receivers, facts, *_REVIEWS)
            if agree or "end" in facts:
                return Delivery(said.content, (), facts)
            return self.delivery(self.troupe.words("critic.objection"), receivers, facts, *_REVIEWS)

        prompts = {seat: await self.prompt(seat) for seat in critics}
        return [said for said in (await self.troupe.ask(prompts, deliver)).values() if said]

    async def forward(self, reviews: Sequence[Message], seat: str) -> None:
        for review in reviews:
            await self.troupe.tell(review.speaker, Delivery(review.content, [seat]))

    def quoted(self, reviews: Sequence[Message]) -> str:
        names = self.troupe.names
        return "\n".join(f"[{one_line(names[r.speaker])}]: {continued(r.content)}" for r in reviews)


def objections(reviews: Sequence[Message]) -> list[Message]:
    return [review for review in reviews if not review.metadata["agree"]]
