"""What one agent does alone: answer once, revise its answer, or answer many times and vote."""

import re
from collections import Counter
from collections.abc import Sequence

from folkmoot.bench.results import tokens_of
from folkmoot.bench.scoring.scorers import COMPARABLE, extract
from folkmoot.bench.wording import words
from folkmoot.core.errors import RunError
from folkmoot.core.events import Message, Pass
from folkmoot.engine.floor import Floor

MOST_ANSWERS = 200
_MOST_PASSES = 3


async def solo(floor: Floor, language: str) -> Message:
    answer = await floor.ask(floor.seats[0], words(language, "baseline.solve"))
    return _answered([answer])[0]


async def revise(floor: Floor, language: str, tokens: int, leeway: float) -> Message:
    """Revises until `tokens` are used. `leeway` is the part of one answer that may go over."""
    seat, answers, spent, last = floor.seats[0], list[Message | Pass](), 0, 0
    while len(answers) < MOST_ANSWERS:
        cue = words(language, "baseline.revise" if any(answers) else "baseline.solve")
        answers.append(answer := await floor.ask(seat, cue, audience=[seat]))
        if answer:
            floor.set_result(answer)
        step = await _spent(floor) - spent
        # Each revision reads the ones before it, and so costs more than the last.
        spent, last, coming = spent + step, step, step + max(0, step - (last or step))
        stuck = len(answers) >= _MOST_PASSES and not any(answers[-_MOST_PASSES:])
        if stuck or not step or spent + coming * (1 - leeway) > tokens:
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
) -> Message:
    """Draws samples until `tokens` are used, as `revise` does, and counts their answers."""

    async def sample(branch: Floor) -> Message | Pass:
        # Off the record, so that no later sample reads it.
        cue = words(language, "baseline.solve")
        return await branch.ask(branch.seats[0], cue, remember=False, purpose="sample")

    drawn: list[Message | Pass] = []
    more = 1
    while more > 0:
        drawn += await floor.parallel(*[sample] * more)
        spent = await _spent(floor)
        left = int((tokens - spent) * len(drawn) / spent + leeway) if spent else 0
        # In waves, since the first sample alone is a poor guide to what the rest will cost.
        more = min(left, 3 * len(drawn), MOST_ANSWERS - len(drawn))
    samples = _answered(drawn)
    for said in samples:
        await floor.tell(said.content, speaker=said.speaker)
    answers = [extract(scorer, said.content, options, name) for said in samples]
    counts = Counter(answer for answer in answers if answer is not None)
    if not counts:
        return samples[0]
    winner = counts.most_common(1)[0][0] if scorer in COMPARABLE else _most_typical(counts)
    place = answers.index(winner)
    await floor.note(
        f"Sample {place + 1} is chosen. {counts[winner]} of {len(drawn)} gave its answer.",
        {"samples": len(drawn), "agreeing": counts[winner]},
    )
    return samples[place]


def _most_typical(counts: Counter[str]) -> str:
    """Code and prose seldom repeat, so take the answer that shares most words with the others."""
    bags = {answer: set(re.findall(r"[A-Za-z_\d]+|\S", answer.casefold())) for answer in counts}

    def support(answer: str) -> float:
        own = bags[answer]
        return sum(counts[other] * len(own & bag) / len(own | bag) for other, bag in bags.items())

    return max(counts, key=lambda answer: round(support(answer), 9))


async def _spent(floor: Floor) -> int:
    async def count() -> int:
        return tokens_of(floor.calls)

    return int(await floor.record("tokens used", count, idempotent=True))


def _answered(answers: Sequence[Message | Pass]) -> list[Message]:
    if said := [answer for answer in answers if isinstance(answer, Message)]:
        return said
    reasons = [answer.reason for answer in answers if isinstance(answer, Pass)]
    raise RunError(f"No answer was given. {reasons[-1]}")
