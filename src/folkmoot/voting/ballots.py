"""A vote: the paper that each voter gets, and the tally of what comes back."""

import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, NamedTuple

from annotated_types import Ge, Le

from folkmoot.core.errors import InputError, suggest
from folkmoot.core.events import Message, Pass, Tally
from folkmoot.core.marks import Safe
from folkmoot.core.options import Options
from folkmoot.text.authorship import continued, quoted
from folkmoot.text.schemas import REASON, Shape, object_schema
from folkmoot.text.templates import Wording
from folkmoot.voting.counting import METHODS, TOP_SCORE, Ballot

_FIELDS = {"plurality": "choice", "approval": "approve", "score": "scores"}


@dataclass(frozen=True, kw_only=True)
class VoteRules(Options):
    method: Safe[Literal["plurality", "approval", "borda", "runoff", "condorcet", "score"]] = (
        "plurality"
    )
    """How ballots are marked and counted."""
    secret: Safe[bool] = False
    """Keep who voted for what out of the tally."""
    quorum: Safe[Annotated[float, Ge(0)] | None] = None
    """Ballots needed: a share of the voters up to 1, or a number above 1. With none, the run
    stops unless more than half give a ballot."""
    threshold: Safe[Annotated[float, Ge(0), Le(1)]] = 0
    """The share of support that the winner needs."""
    abstain: Safe[bool] = False
    """Offer voters the choice to abstain. The tally also counts a missing ballot as one."""
    tie: Safe[Literal["lot", "first", "none"]] = "lot"
    """A tie goes by a seeded `lot`, to the option listed `first`, or to `none`."""


def choice_schema(options: Sequence[str]) -> dict[str, Any]:
    return object_schema({"choice": {"type": "string", "enum": list(options)}})


class Paper(NamedTuple):
    """What one voter is shown, and the shape of its ballot."""

    exhibits: list[str]
    cue: str
    shape: Shape


@dataclass(frozen=True, slots=True)
class Poll:
    """One vote: its rules, its options and its question."""

    rules: VoteRules
    options: Sequence[str]
    question: str
    weights: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.weights and self.rules.method not in ("plurality", "approval"):
            raise InputError("weights work only with the methods plurality and approval.")

    def orders(
        self, voters: Sequence[str], barred: Mapping[str, Sequence[str]], chance: random.Random
    ) -> dict[str, list[str]]:
        """Rotations of one shuffle, so that each option stands in each place equally often."""
        ring = chance.sample(self.options, len(self.options))
        orders = {}
        for number, voter in enumerate(voters):
            own = [option for option in barred.get(voter, ()) if option in ring]
            laps, start = divmod(number, len(ring))
            # Starting after one's own option keeps the balance when everyone has one.
            start = ring.index(own[0]) if own else start
            turned = ring[start:] + ring[:start]
            if order := [o for o in turned[:: -1 if laps % 2 else 1] if o not in own]:
                orders[voter] = order
        return orders

    def paper(
        self, order: Sequence[str], texts: Mapping[str, str], words: Wording, *, reason: bool
    ) -> Paper:
        how = words(f"vote.{_FIELDS.get(self.rules.method, 'ranking')}")
        cue = words(
            "vote.paper",
            question=self.question,
            options="\n".join(f"- {continued(option)}" for option in order),
            how=f"{words('vote.reason')}\n{how}" if reason else how,
            abstain=words("vote.abstain") if self.rules.abstain else "",
        )
        shown = [
            words("vote.option", name=continued(o), text=quoted(texts[o]))
            for o in order
            if o in texts
        ]
        return Paper(shown, cue, Shape(self.schema(order, reason=reason)))

    def schema(self, order: Sequence[str], *, reason: bool) -> dict[str, Any]:
        return object_schema(({"reason": REASON} if reason else {}) | self._fields(order))

    def marks(self, answer: Message | Pass) -> Any:
        return answer.data[_FIELDS.get(self.rules.method, "ranking")] if answer else None

    def reasons_in(self, answers: Iterable[Message | Pass]) -> dict[str, str]:
        """By voter. A reason would give a secret ballot away."""
        given = () if self.rules.secret else (answer for answer in answers if answer)
        return {a.speaker: reason for a in given if (reason := a.data.get("reason", "").strip())}

    def count(
        self, marks: Mapping[str, Any], barred: Mapping[str, Iterable[str]], chance: random.Random
    ) -> Tally:
        rules, options = self.rules, self.options
        ballots = [
            self._ballot(voter, marked, set(barred.get(voter, ())))
            for voter, marked in marks.items()
            if marked
        ]
        # Drawn whether or not it is needed, so that the random stream does not depend on the vote.
        lot = chance.sample(options, len(options))
        count = METHODS[rules.method](lot if rules.tie == "lot" else options, ballots)
        leader, tied = count.leaders[0], count.tied or count.leaders
        quorum = rules.quorum
        needed = 1 if quorum is None else quorum if quorum > 1 else quorum * len(marks)
        outcome: Any = "won" if len(tied) == 1 else "tied" if rules.tie == "none" else "tie broken"
        if len(ballots) < needed - 1e-9:
            outcome = "no quorum"
        elif count.support[leader] < rules.threshold - 1e-9:
            outcome = "below threshold"
        return Tally(
            method=rules.method,
            counts={option: count.counts[option] for option in options},
            winner=leader if outcome in ("won", "tie broken") else None,
            abstained=len(marks) - len(ballots),
            question=self.question,
            voters=len(marks),
            outcome=outcome,
            tied=tuple(option for option in options if option in tied and len(tied) > 1),
            tie_rule=rules.tie,
            rounds=count.rounds,
            pairs=count.pairs,
            ballots=None if rules.secret else {v: marked or None for v, marked in marks.items()},
        )

    def _ballot(self, voter: str, marked: Any, barred: set[str]) -> Ballot:
        # A repeated option counts where it first stands: not every server enforces uniqueness.
        named = list(dict.fromkeys([marked] if isinstance(marked, str) else marked))
        for option in named:
            if option not in self.options or option in barred:
                hint = suggest(str(option), (o for o in self.options if o not in barred))
                raise InputError(f'{voter} cannot vote for "{option}". {hint}')
        scores = marked if isinstance(marked, Mapping) else {}
        return Ballot(named, barred, scores, self.weights.get(voter, 1))

    def _fields(self, order: Sequence[str]) -> dict[str, Any]:
        method, option = self.rules.method, {"type": "string", "enum": list(order)}
        marks: dict[str, Any] = {"type": "array", "items": option, "maxItems": len(order)}
        if method == "plurality":
            marks = option
        elif method == "score":
            points = {"type": "integer", "minimum": 1, "maximum": TOP_SCORE}
            marks = object_schema(dict.fromkeys(order, points))
        else:
            marks["minItems"] = 1 if method == "approval" else len(order)
        if self.rules.abstain:
            marks = {"anyOf": [marks, {"type": "null"}]}
        return {_FIELDS.get(method, "ranking"): marks}
