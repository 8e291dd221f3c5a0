"""Chooses a panel on one part of the rows, and tests that choice on the rest."""

from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist
from typing import Literal, NamedTuple

from folkmoot.bench.findings.verdicts import against_best
from folkmoot.bench.plan import BenchPlan
from folkmoot.bench.tuning.designs import Design, Sheet, designs, play
from folkmoot.core.errors import InputError
from folkmoot.models import open_model
from folkmoot.protocols.survey.intervals import ALPHA, Interval

MARGIN = 0.03
"""A cheaper panel must be shown to be no further than this below every single model."""
_LEAST_SAVING = 0.1
_LEAST_CHANCE = 0.1
_ONE_SIDED = 0.5
"""As a number of comparisons, it puts all of the 5% below the interval."""

Verdict = Literal["cheaper", "better", "none"]


@dataclass(frozen=True, slots=True)
class Goal:
    most_accurate: bool = False
    """If not, the cheapest that is as accurate as the best single model."""
    max_cost: float | None = None
    """For one answer, in the sheet's unit."""
    max_share: float | None = None
    """The same, as a share of what the best single model costs."""


def goal_of(plan: BenchPlan, most_accurate: bool, max_cost: float | str | None) -> Goal:
    if max_cost is None:
        return Goal(most_accurate)
    text = str(max_cost).strip().lstrip("$")
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        number = 0
    if not 0 < number < float("inf"):
        raise InputError(
            "--max-cost takes US dollars for one answer, or a share of the best single model's "
            f'cost, as in 0.002 or 60%, and not "{max_cost}".'
        )
    if text.endswith("%"):
        return Goal(True, max_share=number / 100)
    models = [open_model(each.keys.agents[0].model) for each in plan.scenarios.values()]
    prices = {model.name: model.cost(1000, 1000) for model in models}
    if None in prices.values() or not any(prices.values()):
        unpriced = next((name for name, price in prices.items() if price is None), "a model")
        raise InputError(
            f"--max-cost in dollars needs a price for {unpriced}. Give its mapping a `price`, "
            "or give a share, such as 60%."
        )
    return Goal(True, max_cost=number)


class Tried(NamedTuple):
    design: Design
    score: float
    cost: float


class Choice(NamedTuple):
    verdict: Verdict
    single: Design
    """The best single model within the goal's cost."""
    challenger: Design | None
    """What looked best on the first part, if anything beat `single` there."""
    difference: Interval | None
    """Between the challenger and the best of the single models, on the held-out part."""
    tried: list[Tried]
    affordable: bool = True
    capped: bool = False
    """Some single models cost too much to count."""

    @property
    def picked(self) -> Design:
        return self.challenger if self.challenger and self.verdict != "none" else self.single


def choose(first: Sheet, held_out: Sheet, goal: Goal) -> Choice:
    """Only one panel meets the held-out rows, so however many were tried, luck has one chance."""
    tried = [_tried(design, first) for design in designs(first)]
    singles = tried[: len(first.seats)]
    ceiling = min(
        float("inf") if goal.max_cost is None else goal.max_cost,
        float("inf") if goal.max_share is None else goal.max_share * _best(singles).cost,
    )
    if not (rivals := [each for each in singles if each.cost <= ceiling]):
        return Choice("none", min(singles, key=_thrift).design, None, None, tried, False)
    single, within = _best(rivals), [each for each in tried if each.cost <= ceiling]
    if goal.most_accurate:
        challenger = _best(within)
    else:
        cheaper = (each for each in within if each.cost <= (1 - _LEAST_SAVING) * single.cost)
        hopes = [(_hope(each, single, first, len(held_out.scores)), each) for each in cheaper]
        hope, challenger = max(hopes, key=lambda pair: pair[0], default=(0, single))
        challenger = challenger if hope else single
    # With nothing to claim, no test is at stake, and all the rows may speak.
    fallback = max(rivals, key=lambda each: _overall(each, first, held_out)).design
    capped = len(rivals) < len(singles)
    if challenger is single:
        return Choice("none", fallback, None, None, tried, capped=capped)
    played = play(challenger.design, held_out)
    others = [each.design for each in rivals if each is not challenger]
    sides = 1 if goal.most_accurate else _ONE_SIDED
    gap = against_best(
        played.scores.tolist(), [play(other, held_out).scores.tolist() for other in others], sides
    )
    saves = played.costs.mean() <= (1 - _LEAST_SAVING) * play(single.design, held_out).costs.mean()
    verdict: Verdict = "none"
    if goal.most_accurate and gap.low > 0:
        verdict = "better"
    elif not goal.most_accurate and saves and gap.low > -MARGIN and gap.value > -MARGIN / 2:
        verdict = "cheaper"
    against = fallback if verdict == "none" else single.design
    return Choice(verdict, against, challenger.design, gap, tried, capped=capped)


def _overall(single: Tried, *parts: Sheet) -> tuple[float, float]:
    return sum(float(play(single.design, each).scores.sum()) for each in parts), -single.cost


def _tried(design: Design, sheet: Sheet) -> Tried:
    played = play(design, sheet)
    return Tried(design, float(played.scores.mean()), float(played.costs.mean()))


def _hope(panel: Tried, single: Tried, first: Sheet, rows: int) -> float:
    """The saving, times the chance that `rows` more will show the panel to be as accurate.

    The cheapest that merely ties on these rows is most often one that has been lucky on them.
    """
    differences = play(panel.design, first).scores - play(single.design, first).scores
    variance = float(differences.var()) + 2 / len(differences)
    needed = max(-MARGIN / 2, NormalDist().inv_cdf(1 - ALPHA) * sqrt(variance / rows) - MARGIN)
    spread = sqrt(variance / len(differences) + variance / rows)
    chance = NormalDist().cdf((panel.score - single.score - needed) / spread)
    return chance * (single.cost - panel.cost) if chance >= _LEAST_CHANCE else 0


def _best(tried: list[Tried]) -> Tried:
    return max(tried, key=lambda each: (round(each.score, 9), -each.cost))


def _thrift(each: Tried) -> tuple[float, float]:
    return each.cost, -each.score
