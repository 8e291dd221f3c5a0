"""Judges score the sides unnamed and in both orders, and code finds the winner."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from statistics import fmean
from typing import NamedTuple

from folkmoot.citations.judges_note import note_on
from folkmoot.citations.labels import Rename, qualified
from folkmoot.core.events import Message
from folkmoot.engine.floor import Floor
from folkmoot.protocols.anonymity import letter, masker, numbered, replacer, unnamed
from folkmoot.text.authorship import Framed, continued, one_line
from folkmoot.text.schemas import REASON, object_schema

_CRITERIA = ("logic", "evidence", "rebuttal")
_POINTS = {"type": "integer", "minimum": 1, "maximum": 10}


class DebateSpeech(NamedTuple):
    message: Message
    phase: str
    """Opening, speak, rebuttal, question, answer or closing."""


Exchange = list[tuple[int, DebateSpeech]]
"""Numbered speeches that are read together: a question and its answer, or one alone."""


class Scorecard(NamedTuple):
    scores: dict[str, dict[str, int]]
    """By side, then by criterion."""
    reason: str

    @property
    def winner(self) -> str | None:
        totals = {side: sum(points.values()) for side, points in self.scores.items()}
        best = [side for side, total in totals.items() if total == max(totals.values())]
        return best[0] if len(best) == 1 else None


class Jury:
    def __init__(
        self,
        floor: Floor,
        jurors: Sequence[str],
        sides: Sequence[Sequence[str]],
        rubric: Mapping[str, str] | None,
        findings: Mapping[str, Message],
    ) -> None:
        """`findings` are the fact-checker's, by the key of the speech."""
        self._floor, self._jurors, self._findings = floor, jurors, findings
        self._sides = {" & ".join(members): members for members in sides}
        self._rubric = rubric or {name: floor.prompt(f"rubric.{name}") for name in _CRITERIA}

    async def verdict(self, rounds: Sequence[Sequence[DebateSpeech]]) -> Message:
        floor, sides, numbers = self._floor, list(self._sides), count(1)
        exchanges = [_exchanges((next(numbers), each) for each in held) for held in rounds]
        cards: dict[str, list[Scorecard]] = defaultdict(list)
        present = {agent.name for agent in floor.agents if not agent.absent}
        jurors, majority = self._jurors, len(present.intersection(self._jurors)) // 2 + 1
        for step in (1, -1):
            reading = [each for held in exchanges for exchange in held[::step] for each in exchange]
            scored = await self._score(jurors, majority, sides[::step], reading)
            for juror, card in scored.items():
                cards[juror].append(card)
            jurors = list(scored)
        ballots = {juror: _choice(cards[juror]) for juror in self._jurors}
        tally = await floor.count(ballots, sides, floor.prompt("judge.question"), tie="none")
        every = [card for juror in self._jurors for card in cards[juror]]
        means = {
            side: {
                name: round(fmean(c.scores[side][name] for c in every), 2) for name in self._rubric
            }
            for side in (sides if every else ())
        }
        lines = [
            floor.prompt("judge.won", winner=tally.winner)
            if tally.winner
            else floor.prompt("judge.undecided"),
            *(
                floor.prompt(
                    "judge.scores", side=side, scores=[f"{k} {v:g}" for k, v in scores.items()]
                )
                for side, scores in means.items()
            ),
            *(self._opinion(juror, cards[juror]) for juror in self._jurors),
        ]
        return await floor.tell(
            "\n".join(lines),
            speaker=self._jurors[0] if len(self._jurors) == 1 else floor.prompt("judge.jury"),
            metadata={"winner": tally.winner, "scores": means, "judges": ballots},
        )

    def _shown(self, said: Message, rename: Rename) -> str:
        """A speech with the checks on it, which alone are not marked as someone's words."""
        floor, finding = self._floor, self._findings.get(said.key)
        checked = finding and floor.prompt(
            "judge.finding", text=continued(qualified(finding, rename))
        )
        # The note on citations comes first, where condensing leaves it alone.
        parts = note_on(said, floor.prompt, rename), floor.quote(qualified(said, rename)), checked
        return "\n".join(filter(None, parts))

    async def _score(
        self, jurors: Sequence[str], required: int, order: Sequence[str], reading: Exchange
    ) -> dict[str, Scorecard]:
        """The letters follow the order too, so that a liking for "A" also cancels out."""
        floor = self._floor
        labels = {
            side: floor.prompt("judge.side", letter=letter(n)) for n, side in enumerate(order)
        }
        sides = {seat: labels[side] for side in order for seat in self._sides[side]}
        mask = masker(floor, unnamed(floor, floor.seats) | sides)
        rename = numbered(floor, [seat for side in order for seat in self._sides[side]])
        stances = {agent.name: agent.stance for agent in floor.agents}
        exhibits = [
            floor.prompt("debate.argues", name=labels[side], stance=mask(stance))
            for side in order
            if (stance := stances[self._sides[side][0]])
        ]
        exhibits += [
            floor.prompt(
                "judge.speech",
                side=sides[said.speaker],
                number=number,
                phase=floor.prompt(f"phase.{phase}"),
                text=mask(self._shown(said, rename)),
            )
            for number, (said, phase) in reading
        ]
        rubric = "\n".join(f"- {name}: {meaning}" for name, meaning in self._rubric.items())
        points = object_schema(dict.fromkeys(self._rubric, _POINTS))
        fields = {"reason": REASON} | dict.fromkeys(labels.values(), points)
        answers = await floor.ask_all(
            jurors,
            floor.prompt("judge.score", rubric=rubric, sides=list(labels.values())),
            schema=object_schema(fields),
            remember=False,
            exhibits=list(map(Framed, exhibits)),
            fresh=True,
            purpose="judging",
            required=required,
        )
        unmask = replacer({label: side for side, label in labels.items()})
        return {
            answer.speaker: Scorecard(
                {side: answer.data[label] for side, label in labels.items()},
                unmask(one_line(answer.data.get("reason", ""))),
            )
            for answer in answers
            if answer
        }

    def _opinion(self, juror: str, cards: Sequence[Scorecard]) -> str:
        if choice := _choice(cards):
            return self._floor.prompt(
                "judge.for", name=juror, winner=choice, reason=cards[0].reason
            )
        if len(cards) < 2:
            return self._floor.prompt("judge.absent", name=juror)
        level = cards[0].winner == cards[1].winner
        return self._floor.prompt("judge.level" if level else "judge.flipped", name=juror)


def _exchanges(speeches: Iterable[tuple[int, DebateSpeech]]) -> list[Exchange]:
    found: list[Exchange] = []
    for number, speech in speeches:
        if not (speech.phase == "answer" and found and found[-1][-1][1].phase == "question"):
            found.append([])
        found[-1].append((number, speech))
    return found


def _choice(cards: Sequence[Scorecard]) -> str | None:
    """A judge counts only if it picked the same side in both orders."""
    return cards[0].winner if len(cards) == 2 and cards[0].winner == cards[1].winner else None
