"""Judges score the sides unnamed and in both orders, and code finds the winner."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from folkmoot.core.events import Message
from folkmoot.engine.floor import Floor
from folkmoot.engine.typed import object_schema
from folkmoot.protocols.announcing import citation_note
from folkmoot.protocols.anonymity import letter, masker, replacer, unnamed

_CRITERIA = ("logic", "evidence", "rebuttal")
_POINTS = {"type": "integer", "minimum": 1, "maximum": 10}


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
    ) -> None:
        self._floor, self._jurors = floor, jurors
        self._sides = {" & ".join(members): members for members in sides}
        self._rubric = rubric or {name: floor.prompt(f"rubric.{name}") for name in _CRITERIA}

    async def verdict(self, said: Sequence[Message], findings: Mapping[str, Message]) -> Message:
        floor, sides = self._floor, list(self._sides)
        speeches = [self._annotated(speech, findings.get(speech.key)) for speech in said]
        cards: dict[str, list[Scorecard]] = defaultdict(list)
        for order in (sides, sides[::-1]):
            for juror, card in (await self._score(order, speeches)).items():
                cards[juror].append(card)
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

    def _annotated(self, speech: Message, finding: Message | None) -> Message:
        # The note on citations comes first, where condensing leaves it alone.
        checked = self._floor.prompt("judge.finding", text=finding.content) if finding else ""
        parts = citation_note(self._floor, speech), speech.content, checked
        return replace(speech, content="\n".join(filter(None, parts)))

    async def _score(
        self, order: Sequence[str], speeches: Sequence[Message]
    ) -> dict[str, Scorecard]:
        """The letters follow the order too, so that a liking for "A" also cancels out."""
        floor = self._floor
        labels = {
            side: floor.prompt("judge.side", letter=letter(n)) for n, side in enumerate(order)
        }
        sides = {seat: labels[side] for side in order for seat in self._sides[side]}
        mask = masker(floor, unnamed(floor, floor.seats) | sides)
        exhibits = [
            floor.prompt(
                "judge.speech", side=labels[side], number=number, text=mask(speech.content)
            )
            for side in order
            for number, speech in enumerate(
                (speech for speech in speeches if speech.speaker in self._sides[side]), 1
            )
        ]
        rubric = "\n".join(f"- {name}: {meaning}" for name, meaning in self._rubric.items())
        points = object_schema(dict.fromkeys(self._rubric, _POINTS))
        fields = dict.fromkeys(labels.values(), points) | {"reason": {"type": "string"}}
        answers = await floor.ask_all(
            self._jurors,
            floor.prompt("judge.score", rubric=rubric, sides=list(labels.values())),
            schema=object_schema(fields, *labels.values()),
            remember=False,
            exhibits=exhibits,
            fresh=True,
            purpose="judging",
        )
        unmask = replacer({label: side for side, label in labels.items()})
        return {
            answer.speaker: Scorecard(
                {side: answer.data[label] for side, label in labels.items()},
                unmask(answer.data.get("reason", "")),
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


def _choice(cards: Sequence[Scorecard]) -> str | None:
    """A judge counts only if it picked the same side in both orders."""
    return cards[0].winner if len(cards) == 2 and cards[0].winner == cards[1].winner else None
