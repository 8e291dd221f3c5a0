"""Each measure by round, laid out for the page to draw as SVG."""

import math
from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import NamedTuple

from folkmoot.core.events import Event
from folkmoot.report.measures import WORLD, Series, figure, label_of, series
from folkmoot.report.view import COLOURS, Colours

WIDTH, HEIGHT = 680, 240
LEFT, _RIGHT, _TOP, _BOTTOM = 56, 16, 12, 28
_WIDEST_LEVEL = 9
_MOST_ROUND_MARKS = 12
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


class Plot(NamedTuple):
    question: str
    title: str
    lines: list[PlotLine]
    """Empty for answers in free text."""
    levels: list[tuple[float, str]]
    rounds: list[tuple[float, int]]
    missing: str
    table: list[list[str]]


def plots(events: Iterable[Event], colours: Colours) -> list[Plot]:
    return [_plot(each, colours) for each in series(events)]


def _plot(measure: Series, colours: Colours) -> Plot:
    rounds, curves = list(measure.given), _curves(measure, colours)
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

    def line(name: str, style: str, curve: Mapping[int, float]) -> PlotLine:
        # A round with no answer leaves a gap: joining across it would make a value up.
        stretches = (run for known, run in groupby(rounds, curve.__contains__) if known)
        path = "".join("M" + "L".join(f"{x(n)} {y(curve[n])}" for n in run) for run in stretches)
        points = [PlotPoint(x(n), y(v), f"{name}, round {n}: {shown(v)}") for n, v in curve.items()]
        return PlotLine(name, style, path, points)

    table = [["Round", *(name for name, _ in curves), "Answered", "Missing"]]
    for n in rounds:
        cells = (shown(curve[n]) if n in curve else "" for curve in curves.values())
        table.append([str(n), *cells, f"{len(measure.given[n]):,}", f"{measure.missing[n]:,}"])
    if measure.of_world:
        table = [["Round", "Value"], *([str(n), written(n)] for n in rounds)]
    missing = measure.missing.total()
    asked = missing + sum(map(len, measure.given.values()))
    title = _TITLES.get(measure.kind, "free text, which is not plotted")
    if measure.of_world and curves:
        title = "of the whole world"
    elif is_number and ("mean", "mean") not in curves:
        title = "by seat"
    return Plot(
        measure.question,
        title,
        [line(name, style, curve) for (name, style), curve in curves.items()],
        [
            (y(level), _level(level, levels[1] - levels[0]) if is_number else shown(level))
            for level in levels
        ],
        [(x(n), n) for n in rounds[:: math.ceil(len(rounds) / _MOST_ROUND_MARKS)]],
        f"{missing:,} of {asked:,} missing",
        table,
    )


def _curves(measure: Series, colours: Colours) -> dict[tuple[str, str], dict[int, float]]:
    """The values by round of each line, under its name and style."""
    summaries = {n: summary for n in measure.given if (summary := measure.summary(n))}
    names = dict.fromkeys(name for summary in summaries.values() for name in summary)
    curves = {
        (name, f"c{place}"): {n: summary.get(name, 0) for n, summary in summaries.items()}
        for place, name in enumerate(names)
    }
    seats = dict.fromkeys(seat for answers in measure.given.values() for seat in answers)
    if measure.kind != "number":
        return curves
    if measure.of_world:
        return {("value", "mean"): curves["mean", "c0"]}
    mean = {("mean", "mean"): curves["mean", "c0"]}
    if len(seats) > COLOURS:
        return mean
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
