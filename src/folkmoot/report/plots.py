"""Each measure by round, laid out for the page to draw as SVG."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby, pairwise
from typing import NamedTuple

from folkmoot.core.events import Event
from folkmoot.report.language import phrase
from folkmoot.report.measures import WORLD, Series, figure, label_of, series
from folkmoot.report.text import some_names
from folkmoot.report.view import COLOURS, Colours

WIDTH, HEIGHT = 680, 240
LEFT, _RIGHT, _TOP, _BOTTOM = 56, 16, 12, 28
_WIDEST_LEVEL = 9
_MOST_ROUND_MARKS = 12
_MOST_ROUNDS = 10_000
_DOT, _DASH = 7, 6
_TITLES = {"yes": "share saying yes", "choice": "share of each answer", "number": "mean"}


class PlotPoint(NamedTuple):
    x: float
    y: float
    words: str


class PlotLine(NamedTuple):
    name: str
    style: str
    path: str
    points: list[PlotPoint]


class PlotStripe(NamedTuple):
    """Dashes of a line's colour, over a stretch that a later line would hide."""

    style: str
    path: str
    dashes: str


class Plot(NamedTuple):
    question: str
    title: str
    lines: list[PlotLine]
    """Empty for answers in free text."""
    levels: list[tuple[float, str]]
    rounds: list[tuple[float, int]]
    missing: str
    table: list[list[str]]
    stripes: list[PlotStripe]
    gaps: list[str]
    """Sentences that name the rounds and the seats with no value."""
    has_legend: bool


_Curves = dict[tuple[str, str], dict[int, float]]
"""The values by round of each line, under its name and style."""


def plots(events: Iterable[Event], colours: Colours, language: str = "en") -> list[Plot]:
    found = series(events, language)
    everyone = {seat for each in found if not each.of_world for seat in each.seats}
    return [_plot(_with_skipped(each, len(everyone)), colours, language) for each in found]


def _with_skipped(measure: Series, everyone: int) -> Series:
    """With the rounds in which there was nothing to measure, such as one with no sale.

    A survey asks everyone in rounds of its choosing, and so lacks nothing in between.
    """
    given, first, last = measure.given, min(measure.given), max(measure.given)
    whole = all(len(given[n]) + measure.missing[n] == everyone for n in given)
    if (whole and not measure.of_world) or last - first > _MOST_ROUNDS:
        return measure
    return measure._replace(given={n: given.get(n, {}) for n in range(first, last + 1)})


def _plot(measure: Series, colours: Colours, language: str) -> Plot:
    say = partial(phrase, language=language)
    rounds, curves = list(measure.given), _curves(measure, colours, language)
    is_number = measure.kind == "number"
    values = [value for curve in curves.values() for value in curve.values()]
    levels = _levels(min(values), max(values)) if is_number else [0, 0.25, 0.5, 0.75, 1]

    def shown(value: float) -> str:
        return figure(value) if is_number else f"{value:.0%}"

    def written(number: int) -> str:
        value = measure.given[number].get(WORLD, "")
        return value if isinstance(value, str) else (figure if is_number else label_of)(value)

    def x(number: int) -> float:
        along = (number - rounds[0]) / (rounds[-1] - rounds[0]) if len(rounds) > 1 else 0.5
        return round(LEFT + 12 + along * (WIDTH - LEFT - _RIGHT - 12), 1)

    def y(value: float) -> float:
        up = (value - levels[0]) / (levels[-1] - levels[0])
        return round(HEIGHT - _BOTTOM - up * (HEIGHT - _BOTTOM - _TOP), 1)

    def dot(style: str, number: int, value: float) -> float:
        """Equal values stand side by side."""
        alike = [own for (_, own), curve in curves.items() if curve.get(number) == value]
        width = _DOT * (len(alike) - 1)
        first = max(LEFT + _DOT, min(x(number) - width / 2, WIDTH - _DOT - width))
        return round(first + _DOT * alike.index(style), 1)

    def line(name: str, style: str, curve: Mapping[int, float]) -> PlotLine:
        # A round with no answer leaves a gap: joining across it would make a value up.
        stretches = (run for known, run in groupby(rounds, curve.__contains__) if known)
        path = "".join("M" + "L".join(f"{x(n)} {y(curve[n])}" for n in run) for run in stretches)
        points = [
            PlotPoint(dot(style, n, v), y(v), say(f"{name}, round {n}: {shown(v)}"))
            for n, v in curve.items()
        ]
        return PlotLine(name, style, path, points)

    table = [[say("Round"), *(name for name, _ in curves), say("Answered"), say("Missing")]]
    for n in rounds:
        cells = (shown(curve[n]) if n in curve else "" for curve in curves.values())
        table.append([str(n), *cells, f"{len(measure.given[n]):,}", f"{measure.missing[n]:,}"])
    if measure.of_world:
        table = [[say("Round"), say("Value")], *([str(n), written(n)] for n in rounds)]
    missing = measure.missing.total()
    asked = missing + sum(map(len, measure.given.values()))
    stripes = [
        PlotStripe(style, f"M{x(a)} {y(start)}L{x(b)} {y(end)}", _dashes(place, len(styles)))
        for (a, start, b, end), styles in _stretches(curves, rounds).items()
        for place, style in enumerate(styles[:-1])
    ]
    names = [name for name, _ in curves]
    return Plot(
        measure.question,
        say(_title(measure, curves)),
        [line(name, style, curve) for (name, style), curve in curves.items()],
        [
            (y(level), _level(level, levels[1] - levels[0]) if is_number else shown(level))
            for level in levels
        ],
        [(x(n), n) for n in rounds[:: math.ceil(len(rounds) / _MOST_ROUND_MARKS)]],
        say(f"{missing:,} of {asked:,} missing"),
        table,
        stripes,
        [*map(say, _gaps(measure))],
        names[1:] != [] or not {*names} & {*map(say, ("yes", "mean", "value"))},
    )


def _title(measure: Series, curves: _Curves) -> str:
    if not any(measure.given.values()):
        return "no answers"
    if measure.of_world and curves:
        return "of the whole world"
    if measure.kind == "number" and not any(style == "mean" for _, style in curves):
        return "by seat"
    return _TITLES.get(measure.kind, "free text, which is not plotted")


def _stretches(
    curves: _Curves, rounds: Sequence[int]
) -> dict[tuple[int, float, int, float], list[str]]:
    """The styles of the lines that go from one value in a round to one in the next."""
    found = defaultdict(list)
    for (_, style), curve in curves.items():
        # The mean is dashed, and so hides nothing.
        for a, b in pairwise(rounds) if style != "mean" else ():
            if a in curve and b in curve:
                found[a, curve[a], b, curve[b]].append(style)
    return found


def _dashes(place: int, count: int) -> str:
    """Every `count`th dash, from the one at `place`."""
    return f"0 {_DASH * place} {_DASH} {_DASH * (count - place - 1)}"


def _gaps(measure: Series) -> Iterator[str]:
    rounds = defaultdict(list)
    for number, given in measure.given.items():
        if len(given) < len(measure.seats):
            lacking = tuple(seat for seat in measure.seats if seat not in given) if given else ()
            rounds[lacking].append(str(number))
    for seats, numbers in rounds.items():
        when = ", ".join(numbers)
        yield (
            f"Round {when}: no value for {some_names(seats)}."
            if seats
            else f"Round {when}: no value."
        )


def _curves(measure: Series, colours: Colours, language: str) -> _Curves:
    summaries = {n: summary for n in measure.given if (summary := measure.summary(n))}
    names = dict.fromkeys(name for summary in summaries.values() for name in summary)
    curves = {
        (name, f"c{place}"): {n: summary.get(name, 0) for n, summary in summaries.items()}
        for place, name in enumerate(names)
    }
    seats = dict.fromkeys(seat for answers in measure.given.values() for seat in answers)
    if measure.kind == "yes":
        return {(phrase(name, language), style): curve for (name, style), curve in curves.items()}
    if measure.kind != "number":
        return curves
    if measure.of_world:
        return {(phrase("value", language), "mean"): curves["mean", "c0"]}
    mean = {(phrase("mean", language), "mean"): curves["mean", "c0"]}
    if len(seats) > COLOURS:
        return mean
    # Among more seats than there are colours, two of these may have the same.
    if len({colours[seat] for seat in seats}) < len(seats):
        colours = Colours([*seats])
    own = {
        (seat, f"c{colours[seat]}"): {
            n: got[seat] for n, got in measure.given.items() if seat in got
        }
        for seat in seats
    }
    return own | mean if len(seats) > 2 else own


def _level(value: float, step: float) -> str:
    """With as many decimals as the others, unless that is too wide for the margin."""
    plain = f"{value:,.{max(0, -math.floor(math.log10(step) + 1e-6))}f}"
    return plain if len(plain) <= _WIDEST_LEVEL else f"{value:.4g}"


def _levels(low: float, high: float) -> list[float]:
    """Round numbers that enclose the values."""
    if high - low <= max(abs(high) * 1e-6, 1e-12):
        margin = max(abs(high) / 10, 1)
        low, high = low - margin, high + margin
    unit = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(unit * times for times in (1, 2, 5, 10, 20) if (high - low) / (unit * times) <= 5)
    return [n * step for n in range(math.floor(low / step), math.ceil(high / step) + 1)]
