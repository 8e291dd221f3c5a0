"""What was measured in a run: as tidy rows, and summed up by round."""

import json
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping
from functools import partial
from statistics import fmean
from typing import Any, Literal, NamedTuple

from folkmoot.core.events import Event, Measure
from folkmoot.report.language import full_stop, joined, phrase
from folkmoot.report.text import brief

Kind = Literal["yes", "number", "choice", "text"]
SeriesKey = tuple[str, bool]
"""A measure's name, and whether it is the world's."""
WORLD = ""
"""In place of a seat's name, for a value that belongs to none."""
_MOST_NAMED = 4
_MOST_CHOICES = 8
_LONGEST_CHOICE = 40


class MeasureRow(NamedTuple):
    round: int
    seat: str
    traits: Mapping[str, Any]
    """The columns of the seat's persona."""
    question: str
    value: Any
    """None if the seat was asked and gave no usable answer."""

    @property
    def key(self) -> SeriesKey:
        return self.question, self.seat == WORLD


def rows(events: Iterable[Event]) -> list[MeasureRow]:
    """A row for each value of each `measure` event, in the log's order."""
    measures = [event for event in events if isinstance(event, Measure)]
    traits = {seat: columns for measure in measures for seat, columns in measure.traits.items()}
    return [
        MeasureRow(measure.round, seat, traits.get(seat, {}), question, value)
        for measure in measures
        for seat, values in [*measure.values.items(), (WORLD, measure.world)]
        for question, value in values.items()
    ]


class Series(NamedTuple):
    """One question's answers, by round and then by seat."""

    question: str
    kind: Kind
    given: dict[int, dict[str, Any]]
    missing: Counter[int]
    of_world: bool = False
    seats: tuple[str, ...] = ()
    """Those that were measured in any round, whether or not they gave a value."""

    def summary(self, round: int) -> dict[str, float]:
        """The mean, or each answer's share of those given. Empty if there is neither."""
        values = list(self.given[round].values())
        if not values or self.kind == "text":
            return {}
        if self.kind == "choice":
            counts = Counter(map(label_of, values))
            return {choice: count / len(values) for choice, count in counts.most_common()}
        # Divided first, so that the largest numbers do not overflow.
        mean = fmean(value / len(values) for value in values) * len(values)
        return {"yes" if self.kind == "yes" else "mean": mean}

    def in_words(self, round: int, language: str = "en") -> str:
        say = partial(phrase, language=language)
        summary, answered = self.summary(round), len(self.given[round])
        if self.of_world and answered:
            value = self.given[round][WORLD]
            parts = [
                figure(value) if self.kind == "number" else brief(label_of(value), _LONGEST_CHOICE)
            ]
        elif self.kind == "number" and answered <= _MOST_NAMED:
            parts = [f"{seat} = {figure(value)}" for seat, value in self.given[round].items()]
        elif self.kind == "number":
            parts = [say(f"mean {figure(mean)}") for mean in summary.values()]
        elif self.kind == "yes":
            parts = [f"{share:.0%} {say('yes')}" for share in summary.values()]
        else:
            parts = [f"{share:.0%} {choice}" for choice, share in summary.items()]
        told = joined(parts, language, ", ") or say(f"{answered:,} answered")
        missing = say(f" ({self.missing[round]:,} missing)") if self.missing[round] else ""
        return joined([self.question, told + missing], language, ": ")


def round_in_words(measure: Measure, language: str = "en") -> str:
    when = f"After round {measure.round}" if measure.round else "At the start"
    told = [each.in_words(measure.round, language) for each in series([measure], language)]
    what = joined(told, language, "; ") or phrase("nothing was measured", language)
    return joined([phrase(when, language), what], language, ", ") + full_stop(language)


def series(events: Iterable[Event], language: str = "en") -> list[Series]:
    found = series_by_key(rows(events))
    return [each._replace(question=title_of(key, found, language)) for key, each in found.items()]


def series_by_key(table: Iterable[MeasureRow]) -> dict[SeriesKey, Series]:
    given: dict[SeriesKey, dict[int, dict[str, Any]]] = defaultdict(dict)
    missing: dict[SeriesKey, Counter[int]] = defaultdict(Counter)
    seats: dict[SeriesKey, dict[str, None]] = defaultdict(dict)
    for row in table:
        seats[row.key][row.seat] = None
        answers = given[row.key].setdefault(row.round, {})
        if row.value is None:
            missing[row.key][row.round] += 1
        else:
            answers[row.seat] = row.value
    return {
        key: Series(
            key[0],
            _kind(rounds.values()),
            dict(sorted(rounds.items())),
            missing[key],
            key[1],
            tuple(seats[key]),
        )
        for key, rounds in given.items()
    }


def title_of(key: SeriesKey, keys: Container[SeriesKey], language: str = "en") -> str:
    """The world's value of some name is told apart from the seats' values of that name."""
    name, of_world = key
    return phrase(f"{name} (world)", language) if of_world and (name, False) in keys else name


def label_of(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def figure(number: float) -> str:
    return f"{number:,.0f}" if 1e3 <= abs(number) < 1e12 else f"{number + 0.0:.3g}"


def _kind(rounds: Iterable[Mapping[str, Any]]) -> Kind:
    values = [value for answers in rounds for value in answers.values()]
    if all(isinstance(value, bool) for value in values):
        return "yes"
    if all(isinstance(value, int | float) and abs(value) < 1e300 for value in values):
        return "number"
    labels = set(map(label_of, values))
    few = len(labels) <= _MOST_CHOICES and max(map(len, labels)) <= _LONGEST_CHOICE
    return "choice" if few else "text"
