"""The measures of a study's runs: one tidy table, and intervals whose unit is the run."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import Any

from folkmoot.bench.findings.intervals import ALPHA, mean_interval
from folkmoot.bench.findings.summary import reference_arm
from folkmoot.bench.findings.verdicts import clustered
from folkmoot.bench.results import ArmResult
from folkmoot.core.events import End, Event, Measure, Setup
from folkmoot.report import measures
from folkmoot.report.measures import figure
from folkmoot.report.spreadsheet import measured, persona_headings, sheet_of

Observed = Sequence[tuple[ArmResult, Sequence[Measure]]]
_Values = dict[str, dict[tuple[int, int], float]]
_OWN = ("condition", "row", "replicate", "run", "round", "seat", "question", "value")


def observations(observed: Observed, *, by_row: bool) -> str:
    table = [(result, row) for result, events in observed for row in measures.rows(events)]
    traits = [*dict.fromkeys(name for _, row in table for name in row.traits)]
    columns = persona_headings(traits, _OWN)
    headings = ["condition", *(["row"] if by_row else []), *_OWN[2:6], *columns, *_OWN[6:]]
    lines: Iterable[list[Any]] = (
        [
            *([result.arm, result.row] if by_row else [result.arm]),
            *(result.repeat, result.run, row.round, row.seat),
            *(measured(row.traits.get(name)) for name in traits),
            *(row.question, measured(row.value)),
        ]
        for result, row in table
    )
    return sheet_of(headings, lines)


def fell_short(events: Sequence[Event]) -> bool:
    """Whether a run stopped before the round whose measures are its outcome."""
    protocol = next((e.scenario.get("protocol") for e in events if isinstance(e, Setup)), None)
    if not isinstance(protocol, Mapping) or protocol.get("type", "rounds") != "rounds":
        return False
    rounds = {event.round for event in events if isinstance(event, Measure)}
    surveyed: list[int] | None = (protocol.get("survey") or {}).get("rounds")
    if surveyed:
        return max(rounds, default=0) < max(surveyed)
    # A game that came to its own end has its outcome, in whichever round that was.
    finished = isinstance(events[-1], End) and events[-1].status == "finished"
    return bool(rounds) and max(rounds) < (1 if finished else protocol.get("rounds", 3) or 1)


def findings(observed: Observed, arms: Sequence[str], *, by_row: bool) -> list[dict[str, Any]]:
    """For each measure, as each run last took it: the arms' means, and their paired differences."""
    values, anchor = _final_values(observed), reference_arm(arms)
    comparisons = max(1, len(values) * (len(arms) - 1))
    units = partial(clustered, by_row=by_row)
    found = []
    for name, of in values.items():
        base = of.get(anchor, {})
        paired = {
            arm: units({key: value - base[key] for key, value in own.items() if key in base})
            for arm, own in of.items()
            if arm != anchor
        }
        effects = [_effect(name, a, anchor, d, comparisons) for a, d in paired.items() if d]
        means = {arm: _mean(units(own), 1) for arm, own in of.items()}
        found.append({"measure": name, "arms": means, "comparisons": effects})
    return found


def _final_values(observed: Observed) -> dict[str, _Values]:
    # A question's kind is settled over all runs, since one run may not show every answer.
    pooled = [
        replace(event, values={f"{result.run}/{seat}": v for seat, v in event.values.items()})
        for result, events in observed
        for event in events
    ]
    kinds = {each.question: each for each in measures.series(pooled)}
    labels = {
        question: sorted({label for round in each.given for label in each.summary(round)})
        for question, each in kinds.items()
    }
    values: dict[str, _Values] = defaultdict(lambda: defaultdict(dict))
    for result, events in observed:
        for each in measures.series(events) if result.status != "failed" else ():
            kind = kinds[each.question].kind
            if last := each._replace(kind=kind).summary(max(each.given)):
                for label in labels[each.question]:
                    name = f"{each.question}: {label}" if kind == "choice" else each.question
                    values[name][result.arm][result.key] = last.get(label, 0.0)
    return values


def _mean(values: Sequence[float], comparisons: int) -> dict[str, Any]:
    """Values that do not vary give no interval: one of no width would pass for certainty."""
    varied = not math.isclose(min(values), max(values), abs_tol=1e-12)
    _, low, high = (varied and mean_interval(values, comparisons)) or (None, None, None)
    return {"items": len(values), "mean": fmean(values), "low": low, "high": high}


def _effect(
    name: str, arm: str, anchor: str, differences: Sequence[float], comparisons: int
) -> dict[str, Any]:
    count, gap, low, high = _mean(differences, comparisons).values()
    if low is not None:
        shown, span = low > 0 or high < 0, f"{figure(gap)}, from {figure(low)} to {figure(high)}"
    else:
        # The sign test needs no spread.
        shown = abs(gap) > 1e-12 and 2 * 0.5**count <= ALPHA / comparisons
        pairs = f"all {count:,} pairs" if count > 1 else "a single pair"
        span = f"{figure(gap)} in {pairs}, which gives no interval"
    verdict = ("higher" if gap > 0 else "lower") if shown else "inconclusive"
    if verdict == "inconclusive":
        text = f"{name}: {arm} against {anchor} is inconclusive (a difference of {span})."
    else:
        text = f"{name}: {arm} is {verdict} than {anchor} (a difference of {span})."
    return {
        "arm": arm,
        "against": anchor,
        "difference": gap,
        "low": low,
        "high": high,
        "verdict": verdict,
        "text": text,
    }
