"""Turns answers into figures with intervals. A respondent counts once, however often asked."""

from collections.abc import Hashable, Mapping, Sequence
from statistics import fmean
from typing import Any, Literal, NamedTuple

from folkmoot.core.codec import encode
from folkmoot.protocols.survey.intervals import mean_interval, score_interval

Replies = Mapping[Hashable, Sequence[Any]]
"""Each respondent's answers to one question, one for each time it was asked. None is missing."""

_LARGEST = 1e100
"""Beyond this, a number's square would soon overflow."""


class SurveyFigure(NamedTuple):
    """A share or a mean, with its 95% interval and the counts behind it."""

    items: int
    """How many respondents answered."""
    missing: int
    """How many answers are missing."""
    mean: float | None
    low: float | None
    high: float | None


class Sample(NamedTuple):
    """One number for each answer: its value, or 1 or 0 for whether it is a certain option."""

    values: Mapping[Hashable, Sequence[float | None]]
    is_share: bool
    least: float | None
    most: float | None

    @property
    def missing(self) -> int:
        return sum(value is None for own in self.values.values() for value in own)

    def means(self, filler: float | None = None) -> dict[Hashable, float]:
        """One for each respondent that answered. `filler` stands in for a missing answer."""
        found = {}
        for person, own in self.values.items():
            filled = (filler if value is None else value for value in own)
            if given := [value for value in filled if value is not None]:
                found[person] = fmean(given)
        return found

    def figure(self) -> SurveyFigure:
        if not (values := [*self.means().values()]):
            return SurveyFigure(0, self.missing, None, None, None)
        if self.is_share:
            return SurveyFigure(len(values), self.missing, *score_interval(values))
        # An interval of no width would pass for certainty.
        if not (span := None if alike(values) else mean_interval(values)):
            return SurveyFigure(len(values), self.missing, fmean(values), None, None)
        low = span.low if self.least is None else max(span.low, self.least)
        high = span.high if self.most is None else min(span.high, self.most)
        return SurveyFigure(len(values), self.missing, span.value, low, high)


class AnswerKind(NamedTuple):
    """What a question's answers can be. It comes from the question, and never from the answers."""

    name: Literal["yes", "number", "choice", "text"]
    options: tuple[str, ...] = ()
    least: float | None = None
    most: float | None = None

    @classmethod
    def of(cls, field: Mapping[str, Any]) -> "AnswerKind":
        options, kind = field.get("enum", ()), field.get("type")
        if kind == "boolean":
            return cls("yes")
        if options and all(type(option) in (int, float) for option in options):
            return cls("number", (), min(options), max(options))
        if options:
            return cls("choice", tuple(dict.fromkeys(map(option_label, options))))
        if kind in ("number", "integer"):
            least = field.get("minimum", field.get("exclusiveMinimum"))
            return cls("number", (), least, field.get("maximum", field.get("exclusiveMaximum")))
        return cls("text")

    def samples(self, replies: Replies) -> dict[str, Sample]:
        """One for each option of a choice, or else one under "". Text gives only its counts."""
        return {option: self._sample(replies, option) for option in self.options or [""]}

    def figures(self, replies: Replies) -> dict[str, SurveyFigure]:
        found = {option: sample.figure() for option, sample in self.samples(replies).items()}
        if self.name == "text":
            return {"": found[""]._replace(mean=None, low=None, high=None)}
        return found

    def _sample(self, replies: Replies, option: str) -> Sample:
        values = {who: [self._number(each, option) for each in own] for who, own in replies.items()}
        if self.name == "number":
            return Sample(values, False, self.least, self.most)
        return Sample(values, True, 0, 1)

    def _number(self, answer: Any, option: str) -> float | None:
        if answer is None:
            return None
        if self.name in ("choice", "text"):
            return float(option_label(answer) == option)
        return float(answer) if abs(answer) < _LARGEST else None


def option_label(option: Any) -> str:
    return option if isinstance(option, str) else encode(option)


def alike(values: Sequence[float]) -> bool:
    """Whether they differ by no more than rounding."""
    return max(values) - min(values) <= 1e-12 * max(1, *map(abs, values))


def amount(number: float, *, is_share: bool = False) -> str:
    if is_share:
        return f"{number:.1%}"
    return f"{number:,.2f}" if 0.01 <= abs(number) < 1e12 else f"{number + 0.0:.2g}"
