"""A panel: blind answers, optional rounds of revision, and a count of the answers by code."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Annotated, Literal

from annotated_types import Ge, Gt, Le, MaxLen

from folkmoot.answers import symbolic
from folkmoot.answers.agreement import answer_in, kind_of, merged, options_in
from folkmoot.core.errors import InputError
from folkmoot.core.events import Message, Pass
from folkmoot.core.marks import Safe
from folkmoot.core.options import Text
from folkmoot.engine.floor import Floor
from folkmoot.protocols.follow_up import FollowUp
from folkmoot.protocols.interface import BundledProtocol, Forecast, require_present, require_seats
from folkmoot.protocols.panel_confidence import Measured, confidence_in_words
from folkmoot.seats.agent import Agent
from folkmoot.text.authorship import one_line

MOST_MEMBERS = 200


@dataclass(frozen=True, kw_only=True)
class Panel(BundledProtocol):
    """A protocol in which seats answer blind, may revise, and have their answers counted by code.

    The result is the text of the winning answer, and then a line on how many agreed.
    """

    kind = "panel"

    rounds: Safe[Annotated[int, Ge(0), Le(1000)]] = 0
    """Rounds in which each seat reads the others' answers, and answers again."""
    stages: Safe[Sequence[Sequence[Text]]] = ()
    """Groups of seats. A later one is asked only if those so far disagree."""
    weights: Safe[dict[Text, Annotated[float, Gt(0), Le(1e6)]]] = field(default_factory=dict)
    """What a seat's answer counts for. By default, 1."""
    answer: Safe[Literal["choice", "number", "exact"] | None] = None
    """The kind of answer. By default a choice if there are options, and else as the replies are."""
    options: Safe[Annotated[Sequence[str], MaxLen(26)]] = ()
    """The options' texts, from A on. By default, the topic's lettered lines."""
    measured: Safe[Measured | None] = None
    """How often each degree of agreement was right, as `tune` writes it."""

    async def __call__(self, floor: Floor) -> None:
        count = _Count(floor, self)
        floor.set_result("")
        stages = self.stages or [floor.seats]
        for stage in stages:
            await count.hear(stage, last=stage is stages[-1])
            if count.unanimous:
                break
        # Stages are there to save calls, so a panel that has them stops once it agrees.
        for _ in range(self.rounds):
            if not (self.stages and count.unanimous):
                await count.revise()
        await count.declare()

    def follow_up(self, floor: Floor) -> FollowUp:
        spoke = (said.speaker for said in floor.messages if said.origin == "seat")
        return FollowUp(list(dict.fromkeys(spoke)), public=True, shows_result=True)

    def check(self, agents: Sequence[Agent]) -> None:
        if len(agents) > MOST_MEMBERS:
            raise InputError(f"a panel has at most {MOST_MEMBERS} seats, not {len(agents):,}.")
        staged = [seat for stage in self.stages for seat in stage]
        require_seats(agents, staged, "stages")
        require_seats(agents, self.weights, "weights")
        if not all(self.stages) or len(set(staged)) < len(staged):
            raise InputError("each stage needs a seat, and a seat can be in only one.", "stages")
        if idle := [agent.name for agent in agents if staged and agent.name not in staged]:
            raise InputError(f"{idle[0]} is in no stage. Put it in one, or remove it.", "stages")
        require_present(agents, [agent.name for agent in agents], "a member")

    def forecast(self, agents: Sequence[Agent]) -> Forecast:
        first = len(self.stages[0]) if self.stages else len(agents)
        # A later stage is asked about every other time.
        more = (len(agents) - first + len(agents) * self.rounds) / (2 if self.stages else 1)
        return Forecast(first + round(more), share=1 if self.rounds else 0.001)


def leader(
    answers: Mapping[str, str | None], weights: Mapping[str, float], precedence: Sequence[str]
) -> str | None:
    """The seat whose answer wins. Among answers and seats that are level, `precedence` decides."""
    support: dict[str | None, float] = {}
    for seat, answer in answers.items():
        support[answer] = support.get(answer, 0) + weights.get(seat, 1)
    voters = [seat for seat in precedence if answers.get(seat)]
    return max(voters, key=lambda seat: round(support[answers[seat]], 9), default=None)


async def merged_on(floor: Floor, answers: list[str | None], kind: str) -> list[str | None]:
    """Comparing formulas is slow, and may time out, so the outcome goes on the record."""
    if kind == "choice" or not any(map(symbolic.is_formula, filter(None, answers))):
        return merged(answers, kind)
    work = partial(merged, answers, kind)
    return list(await floor.record("compare formulas", work, idempotent=True))


class _Count:
    """The latest reply of each seat that has been asked, and the answer in it."""

    def __init__(self, floor: Floor, panel: Panel) -> None:
        self._floor, self._panel = floor, panel
        self._options = panel.options or options_in(floor.topic)
        self._kind: str = panel.answer or ("choice" if self._options else "")
        self._form = floor.prompt(f"panel.form_{self._kind or 'exact'}")
        self._said: dict[str, Message | Pass] = {}
        self._answers: dict[str, str | None] = {}
        self._precedence: list[str] = []
        """Later stages first, as they were called in to settle it. Within one, as listed."""
        self._rounds: list[str | None] = []
        """The key of the message that led after each round."""

    @property
    def unanimous(self) -> bool:
        return len(set(self._answers.values())) == 1 and all(self._answers.values())

    async def hear(self, stage: Sequence[str], *, last: bool) -> None:
        floor, given = self._floor, [said for said in self._said.values() if said]
        asked = {*self._said, *stage}
        present = sum(agent.name in asked and not agent.absent for agent in floor.agents)
        # Before the last stage, a seat that fails only has the next stage called in.
        needed = present // 2 + 1 - len(given) if last else len(stage) > 1
        replies = await floor.ask_all(
            stage,
            floor.prompt("panel.answer", form=self._form),
            unheard=given,
            required=max(0, min(int(needed), present - len(self._said))),
        )
        self._said |= zip(stage, replies, strict=True)
        self._precedence[:0] = stage
        self._rounds.clear()
        await self._read()

    async def revise(self) -> None:
        """A seat that gives nothing keeps the answer that it had."""
        cue, seats = self._floor.prompt("panel.revise", form=self._form), list(self._said)
        replies = await self._floor.ask_all(seats, cue, required="majority")
        kind = self._kind_now()
        for seat, reply in zip(seats, replies, strict=True):
            if reply and (answer_in(reply.content, kind, self._options) or not self._answers[seat]):
                self._said[seat] = reply
        await self._read()

    async def declare(self) -> None:
        floor, answers, weights = self._floor, self._answers, self._panel.weights
        if (winner := self._leader()) is None:
            first = next(said for seat in self._precedence if (said := self._said[seat]))
            problem = floor.prompt("panel.uncounted")
            await floor.note(problem, gap=(first.speaker, "unreadable"))
            floor.set_result(first, reason=problem)
            return
        ballots = {seat: answer and one_line(answer) for seat, answer in answers.items()}
        options = dict.fromkeys(filter(None, map(ballots.get, self._precedence)))
        await floor.count(ballots, options, weights=weights, tie="first")
        agreed, asked = list(answers.values()).count(answers[winner.speaker]), len(answers)
        share = floor.prompt(
            "panel.share", agreed=agreed, asked=asked, share=f"{agreed / asked:.0%}"
        )
        odds = confidence_in_words(
            floor, self._panel.measured, self._kinds_of(winner), agreed, asked
        )
        line = " ".join(filter(None, (share, odds)))
        found = {"answer": answers[winner.speaker], "agreed": agreed, "asked": asked}
        await floor.note(line, {"panel": found | {"rounds": self._rounds}})
        floor.set_result(replace(winner, content=f"{winner.content}\n\n{line}"), reason=line)

    def _kinds_of(self, winner: Message) -> set[str]:
        """What the answer is, whatever the panel was set to look for."""
        if self._options or self._kind == "choice":
            return {"choice"}
        stated = answer_in(winner.content, "exact") and "```" not in winner.content
        return {"exact", kind_of([winner.content])} if stated else set()

    def _kind_now(self) -> str:
        return self._kind or kind_of([said.content for said in self._said.values() if said])

    async def _read(self) -> None:
        kind, said = self._kind_now(), self._said.values()
        found = [answer_in(each.content, kind, self._options) if each else None for each in said]
        found = await merged_on(self._floor, found, kind)
        self._answers = dict(zip(self._said, found, strict=True))
        winner = self._leader()
        self._rounds.append(winner and winner.key)
        self._floor.set_result(winner or "")

    def _leader(self) -> Message | None:
        seat = leader(self._answers, self._panel.weights, self._precedence)
        return (self._said[seat] or None) if seat else None
