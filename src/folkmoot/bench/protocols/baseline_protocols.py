"""What one agent does alone: answer once, revise its answer, or answer many times and vote."""

import inspect
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from folkmoot.answers.agreement import by_typicality
from folkmoot.answers.comparing import COMPARABLE
from folkmoot.bench.results import cost_of, tokens_of
from folkmoot.bench.scoring.scorers import extract
from folkmoot.bench.wording import words
from folkmoot.core.errors import RunError
from folkmoot.core.events import Message, Pass
from folkmoot.engine.floor import Floor
from folkmoot.protocols.panel import merged_on
from folkmoot.protocols.rule_lookup import rule
from folkmoot.protocols.team import Team, Work
from folkmoot.protocols.team.executing import EXECUTE
from folkmoot.protocols.team.loop import verdict_of
from folkmoot.scenario.references import resolve

MOST_ANSWERS = 200
_MOST_PASSES = 3
Tests = dict[str, Any] | None
"""The team's `execute`, `rounds` and `sandbox`."""


async def solo(floor: Floor, language: str, tests: Tests = None) -> Message:
    """With the team's tests, it may mend its answer as often as the team may."""
    trial, answers = _Trial(floor, tests), list[Message | Pass]()
    for _ in range(trial.rounds):
        cue = words(language, "baseline.revise" if answers else "baseline.solve")
        answers.append(answer := await floor.ask(floor.seats[0], trial.cue(cue)))
        if not answer or await trial.passes(answer):
            break
    return _answered(answers)[-1]


async def revise(
    floor: Floor,
    language: str,
    tokens: int,
    leeway: float,
    dollars: Sequence[float] = (),
    tests: Tests = None,
) -> Message:
    """Revises until it has used the team's `tokens`, or its `dollars` if those are given.

    `dollars` is that sum, and then the price of a token in and of one out. `leeway` is the part of
    one answer that may go over.
    """
    seat, answers, spent, last = floor.seats[0], list[Message | Pass](), 0.0, 0.0
    trial, most = _Trial(floor, tests), dollars[0] if dollars else tokens
    while len(answers) < MOST_ANSWERS:
        cue = words(language, "baseline.revise" if any(answers) else "baseline.solve")
        answers.append(answer := await floor.ask(seat, trial.cue(cue), audience=[seat]))
        if answer:
            floor.set_result(answer)
            await trial.passes(answer)
        step = await _spent(floor, dollars) - spent
        # Each revision reads the ones before it, and so costs more than the last.
        spent, last, coming = spent + step, step, step + max(0, step - (last or step))
        stuck = len(answers) >= _MOST_PASSES and not any(answers[-_MOST_PASSES:])
        if stuck or not step or spent + coming * (1 - leeway) > most:
            break
    return _answered(answers)[-1]


async def vote(
    floor: Floor,
    language: str,
    tokens: int,
    leeway: float,
    scorer: str,
    options: Sequence[str] = (),
    name: str = "",
    dollars: Sequence[float] = (),
    tests: Tests = None,
) -> Message:
    """Draws samples until it has used as much as `revise` would, and counts their answers."""
    trial, most = _Trial(floor, tests), dollars[0] if dollars else tokens

    async def sample(branch: Floor) -> Message | Pass:
        # Off the record, so that no later sample reads it.
        cue = trial.cue(words(language, "baseline.solve"))
        return await branch.ask(branch.seats[0], cue, remember=False, purpose="sample")

    drawn: list[Message | Pass] = []
    more = 1
    while more > 0:
        drawn += await floor.parallel(*[sample] * more)
        spent = await _spent(floor, dollars)
        # Writing the tests takes about as much as two samples.
        left = int((most - spent) * len(drawn) / spent + leeway) - 2 * bool(tests) if spent else 0
        # In waves, since the first sample alone is a poor guide to what the rest will cost.
        more = min(left, 3 * len(drawn), MOST_ANSWERS - len(drawn))
    samples = _answered(drawn)
    for said in samples:
        await floor.tell(said.content, speaker=said.speaker)
    answers = [extract(scorer, said.content, options, name) for said in samples]
    if scorer in COMPARABLE:
        answers = await merged_on(floor, answers, scorer)
    if not (counts := Counter(answer for answer in answers if answer is not None)):
        return samples[0]
    ranked = [a for a, _ in counts.most_common()] if scorer in COMPARABLE else by_typicality(counts)
    place = await trial.first_to_pass(samples, [answers.index(answer) for answer in ranked])
    agreeing = answers.count(answers[place])
    await floor.note(
        f"Sample {place + 1} is chosen. {agreeing} of {len(drawn)} gave its answer.",
        {"samples": len(drawn), "agreeing": agreeing},
    )
    return samples[place]


class _Trial:
    """Tries an answer out as the team would. With no tests, every answer passes."""

    def __init__(self, floor: Floor, tests: Tests) -> None:
        if tests and ".py:" in str(tests["execute"]):
            tests = tests | {"execute": resolve(tests["execute"], Path())}
        self._floor, self._team = floor, Team(**tests) if tests else None
        self.rounds = self._team.rounds if self._team else 1
        self._work = self._team and Work(floor, self._team, self._team.roster(floor.agents[:1]))

    def cue(self, cue: str) -> str:
        coding = self._team and self._team.execute == "tests"
        return self._floor.prompt("team.as_code", cue=cue) if coding else cue

    async def passes(self, answer: Message) -> bool:
        if not (self._team and (work := self._work)):
            return True
        work.round += 1
        work.propose(answer)
        given = rule(self._team.execute, EXECUTE, "execute")(work)
        given = await given if inspect.isawaitable(given) else given
        return (await verdict_of(work, "execute", given)).passed is not False

    async def first_to_pass(self, samples: Sequence[Message], places: Sequence[int]) -> int:
        for place in places[: self.rounds] if self._team else ():
            told = await self._floor.tell(samples[place].content, speaker=samples[place].speaker)
            if await self.passes(told):
                return place
        return places[0]


async def _spent(floor: Floor, dollars: Sequence[float]) -> float:
    def price(_: str, read: int, written: int) -> float:
        return read * dollars[1] + written * dollars[2]

    async def count() -> float:
        calls = [call for call in floor.calls if not dollars or call.purpose != "embedding"]
        return (cost_of(calls, price) or 0) if dollars else tokens_of(calls)

    return float(await floor.record("tokens used", count, idempotent=True))


def _answered(answers: Sequence[Message | Pass]) -> list[Message]:
    if said := [answer for answer in answers if isinstance(answer, Message)]:
        return said
    reasons = [answer.reason for answer in answers if isinstance(answer, Pass)]
    raise RunError(f"No answer was given. {reasons[-1]}")
