"""The measures of a study's runs: one tidy table, and intervals whose unit is the run."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import Any, NamedTuple

from folkmoot.bench.findings.summary import reference_arm
from folkmoot.bench.findings.verdicts import clustered
from folkmoot.bench.results import ArmResult
from folkmoot.core.events import End, Event, Measure, Setup
from folkmoot.protocols.survey.intervals import ALPHA, mean_interval
from folkmoot.report import measures
from folkmoot.report.exposure import Exposure, ExposureColumns
from folkmoot.report.measures import MeasureRow, SeriesKey, figure
from folkmoot.report.spreadsheet import measured, persona_headings, sheet_of

_Values = dict[str, dict[tuple[int, int], float]]
_OWN = ("condition", "row", "replicate", "run", "round", "seat", "question", "value")


class ObservedRun(NamedTuple):
    result: ArmResult
    measures: Sequence[Measure]
    exposure: Exposure

    @classmethod
    def of(cls, result: ArmResult, events: Sequence[Event]) -> "ObservedRun":
        return cls(result, [e for e in events if isinstance(e, Measure)], Exposure(events))


def observations(observed: Sequence[ObservedRun], *, by_row: bool) -> str:
    table = [(run, row) for run in observed for row in measures.rows(run.measures)]
    traits = [*dict.fromkeys(name for _, row in table for name in row.traits)]
    more = ExposureColumns([run.exposure for run in observed])
    columns = persona_headings(traits, [*_OWN, *more.headings])
    headings = ["condition", *(["row"] if by_row else []), *_OWN[2:6], *columns, *_OWN[6:]]
    lines: Iterable[list[Any]] = (
        [
            *([measured(result.arm), result.row] if by_row else [measured(result.arm)]),
            *(result.repeat, result.run, row.round, measured(row.seat)),
            *(measured(row.traits.get(name)) for name in traits),
            *map(measured, (row.question, row.value, *more.cells(exposure, row))),
        ]
        for (result, _, exposure), row in table
    )
    return sheet_of([*headings, *more.headings], lines)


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


def findings(
    observed: Sequence[ObservedRun], arms: Sequence[str], *, by_row: bool
) -> list[dict[str, Any]]:
    """For each measure, as each run last took it: the arms' means, and their paired differences."""
    (values, missing), anchor = _final_values(observed), reference_arm(arms)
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
        means = {
            arm: _mean(units(own), 1) | {"missing": missing[name][arm]} for arm, own in of.items()
        }
        found.append({"measure": name, "arms": means, "comparisons": effects})
    return found


def _final_values(
    observed: Sequence[ObservedRun],
) -> tuple[dict[str, _Values], dict[str, Counter[str]]]:
    """By measure and arm: each run's value, and how many of the seats' answers are missing."""
    tables = [(run.result, measures.rows(run.measures)) for run in observed]
    # A question's kind is settled over all runs, since one run may not show every answer.
    pooled: dict[SeriesKey, list[MeasureRow]] = defaultdict(list)
    for result, table in tables:
        for row in table:
            pooled[row.key].append(row._replace(seat=f"{result.run}/{row.seat}"))
    kinds = {key: measures.series_by_key(own)[key[0], False] for key, own in pooled.items()}
    labels = {
        key: sorted({label for round in each.given for label in each.summary(round)})
        for key, each in kinds.items()
    }
    values: dict[str, _Values] = defaultdict(lambda: defaultdict(dict))
    missing: dict[str, Counter[str]] = defaultdict(Counter)
    for result, table in tables:
        for key, each in measures.series_by_key(table if result.status != "failed" else ()).items():
            kind, round = kinds[key].kind, max(each.given)
            title = measures.title_of(key, kinds)
            last = each._replace(kind=kind).summary(round)
            for label in labels[key]:
                name = f"{title}: {label}" if kind == "choice" else title
                missing[name][result.arm] += each.missing[round]
                if last:
                    values[name][result.arm][result.key] = last.get(label, 0.0)
    return values, missing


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
