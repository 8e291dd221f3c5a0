"""The measures of a study's runs: one tidy table, and intervals whose unit is the run."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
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
from folkmoot.report.measures import Kind, MeasureRow, Series, SeriesKey, figure
from folkmoot.report.spreadsheet import measured, persona_headings, sheet_of

_OWN = ("condition", "row", "replicate", "run", "round", "seat", "question", "value")


class _Outcome(NamedTuple):
    """A run's value, and the least and most that its missing answers could have made it."""

    value: float | None
    least: float
    most: float


_Outcomes = dict[tuple[int, int], _Outcome]


class ObservedRun(NamedTuple):
    result: ArmResult
    measures: Sequence[Measure]
    exposure: Exposure
    cut_short: bool
    """It was stopped before the round whose measures are its outcome."""
    unasked: Collection[str]
    """The questions of a survey whose last round never came."""

    @classmethod
    def of(cls, result: ArmResult, events: Sequence[Event]) -> "ObservedRun":
        taken = [event for event in events if isinstance(event, Measure)]
        return cls(result, taken, Exposure(events), *_shortfall(events, taken))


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
        for (result, _, exposure, *_), row in table
    )
    return sheet_of([*headings, *more.headings], lines)


def _shortfall(events: Sequence[Event], taken: Sequence[Measure]) -> tuple[bool, Collection[str]]:
    protocol = next((e.scenario.get("protocol") for e in events if isinstance(e, Setup)), None)
    if not isinstance(protocol, Mapping) or protocol.get("type", "rounds") != "rounds":
        return False, ()
    reached, survey = max((each.round for each in taken), default=0), protocol.get("survey") or {}
    # A game that came to its own end has its outcome, in whichever round that was.
    finished = isinstance(events[-1], End) and events[-1].status == "finished"
    if surveyed := survey.get("rounds"):
        if reached >= max(surveyed):
            return False, ()
        return not finished, set(survey["questions"])
    return bool(taken) and reached < (1 if finished else protocol.get("rounds", 3) or 1), ()


def findings(
    observed: Sequence[ObservedRun], arms: Sequence[str], *, by_row: bool
) -> list[dict[str, Any]]:
    """For each measure, as each run last took it: the arms' means, and their paired differences."""
    (outcomes, missing), anchor = _final_outcomes(observed), reference_arm(arms)
    comparisons = max(1, len(outcomes) * (len(arms) - 1))
    units = partial(clustered, by_row=by_row)
    found = []
    for name, of in outcomes.items():
        means, effects = {}, []
        for arm, own in of.items():
            if given := {key: each.value for key, each in own.items() if each.value is not None}:
                means[arm] = _mean(units(given), 1) | {"missing": missing[name][arm]}
            gaps, *extremes = map(units, _differences(own, of.get(anchor, {})))
            if arm != anchor and gaps:
                effects.append(_effect(name, arm, anchor, gaps, extremes, comparisons))
        found.append({"measure": name, "arms": means, "comparisons": effects})
    return found


def _differences(own: _Outcomes, base: _Outcomes) -> Iterator[dict[tuple[int, int], float]]:
    """As measured; then had every missing answer favoured one side, and then the other."""
    pairs = {key: (ours, base[key]) for key, ours in own.items() if key in base}
    yield {
        key: ours.value - theirs.value
        for key, (ours, theirs) in pairs.items()
        if ours.value is not None and theirs.value is not None
    }
    yield {key: ours.least - theirs.most for key, (ours, theirs) in pairs.items()}
    yield {key: ours.most - theirs.least for key, (ours, theirs) in pairs.items()}


def _final_outcomes(
    observed: Sequence[ObservedRun],
) -> tuple[dict[str, dict[str, _Outcomes]], dict[str, Counter[str]]]:
    """By measure and arm: each run's outcome, and how many of the seats' answers are missing."""
    tables = [(run, measures.rows(run.measures)) for run in observed]
    # A question's kind is settled over all runs, since one run may not show every answer.
    pooled: dict[SeriesKey, list[MeasureRow]] = defaultdict(list)
    for run, table in tables:
        for row in table:
            pooled[row.key].append(row._replace(seat=f"{run.result.run}/{row.seat}"))
    kinds = {key: measures.series_by_key(own)[key[0], False] for key, own in pooled.items()}
    taken = [
        (run, None if run.cut_short or run.result.status == "failed" else measures.series_by_key(t))
        for run, t in tables
    ]
    outcomes: dict[str, dict[str, _Outcomes]] = defaultdict(lambda: defaultdict(dict))
    missing: dict[str, Counter[str]] = defaultdict(Counter)
    for key, whole in kinds.items():
        labels = sorted({label for round in whole.given for label in whole.summary(round)})
        title, (least, most) = measures.title_of(key, kinds), _range(whole)
        for run, series in taken:
            if series is not None and key not in series:
                continue
            last, given, lacking = _last_answers(run, (series or {}).get(key), whole.kind)
            for label in labels:
                name = f"{title}: {label}" if whole.kind == "choice" else title
                missing[name][run.result.arm] += lacking
                outcome = _Outcome(None, least, most)
                if last:
                    value, share = last.get(label, 0.0), lacking / (given + lacking)
                    bounds = (value + share * (end - value) for end in (least, most))
                    outcome = _Outcome(value, *bounds)
                outcomes[name][run.result.arm][run.result.key] = outcome
    return {name: of for name, of in outcomes.items() if _has_value(of.values())}, missing


def _last_answers(
    run: ObservedRun, series: Series | None, kind: Kind
) -> tuple[dict[str, float], int, int]:
    """Their summary, how many were given, and how many are missing."""
    if series is None:
        return {}, 0, 0
    round = max(series.given)
    given, lacking = len(series.given[round]), series.missing[round]
    if series.question in run.unasked and not series.of_world:
        return {}, 0, given + lacking
    return series._replace(kind=kind).summary(round), given, lacking


def _range(whole: Series) -> tuple[float, float]:
    """A number is taken to lie within those that were given."""
    if whole.kind != "number":
        return 0.0, 1.0
    given = [value for answers in whole.given.values() for value in answers.values()]
    return min(given), max(given)


def _has_value(arms: Iterable[_Outcomes]) -> bool:
    return any(each.value is not None for own in arms for each in own.values())


def _mean(values: Sequence[float], comparisons: int) -> dict[str, Any]:
    """Values that do not vary give no interval: one of no width would pass for certainty."""
    varied = not math.isclose(min(values), max(values), abs_tol=1e-12)
    _, low, high = (varied and mean_interval(values, comparisons)) or (None, None, None)
    return {"items": len(values), "mean": fmean(values), "low": low, "high": high}


def _verdict(differences: Sequence[float], comparisons: int) -> str:
    count, gap, low, high = _mean(differences, comparisons).values()
    if low is not None:
        shown = low > 0 or high < 0
    else:
        # The sign test needs no spread.
        shown = abs(gap) > 1e-12 and 2 * 0.5**count <= ALPHA / comparisons
    return ("higher" if gap > 0 else "lower") if shown else "inconclusive"


def _effect(
    name: str,
    arm: str,
    anchor: str,
    differences: Sequence[float],
    extremes: Iterable[Sequence[float]],
    comparisons: int,
) -> dict[str, Any]:
    count, gap, low, high = _mean(differences, comparisons).values()
    if low is not None:
        span = f"a difference of {figure(gap)}, from {figure(low)} to {figure(high)}"
    else:
        pairs = f"all {count:,} pairs" if count > 1 else "a single pair"
        span = f"a difference of {figure(gap)} in {pairs}, which gives no interval"
    verdict, pair = _verdict(differences, comparisons), f"{name}: {arm} against {anchor}"
    if verdict == "inconclusive":
        text = f"{pair} is inconclusive ({span})."
    elif any(_verdict(each, comparisons) != verdict for each in extremes):
        verdict = "withheld"
        text = f"{pair} has no verdict, as missing answers or stopped runs could turn it ({span})."
    else:
        text = f"{name}: {arm} is {verdict} than {anchor} ({span})."
    return {
        "arm": arm,
        "against": anchor,
        "difference": gap,
        "low": low,
        "high": high,
        "verdict": verdict,
        "text": text,
    }
