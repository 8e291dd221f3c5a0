"""Writes a bench's files from whatever it has finished."""

import json
from typing import Any

from folkmoot.bench.findings import study
from folkmoot.bench.findings.page import to_html
from folkmoot.bench.findings.summary import summarise
from folkmoot.bench.folder import OBSERVATIONS, REPORT, SUMMARY
from folkmoot.bench.runner import BenchRunner
from folkmoot.core.events import Measure


def write_outputs(bench: BenchRunner) -> dict[str, Any]:
    """Returns the summary."""
    folder, results, summary = bench.folder, bench.results, summarise(bench)
    # What an earlier command finished stays in the file, though this summary leaves it out.
    counted = {result.run for result in results}
    folder.keep_only([*results, *(r for r in folder.results() if r.run not in counted)])
    by_row = bench.plan.options.data is not None
    observed, complete = [], []
    for result in (each for each in results if each.arm in bench.plan.scenarios):
        events = bench.store.events(result.run)
        observed.append((result, [event for event in events if isinstance(event, Measure)]))
        if not study.fell_short(events):
            complete.append(observed[-1])
    summary["measures"] = study.findings(complete, [*bench.plan.scenarios], by_row=by_row)
    if short := len(observed) - len(complete):
        summary["notes"].append(
            f"{short:,} of {len(observed):,} runs stopped before their last measures, and are left "
            "out of the means."
        )
    measured = any(events for _, events in observed)
    if measured or not by_row:
        folder.write(OBSERVATIONS, study.observations(observed, by_row=by_row))
    if results and not measured and not bench.plan.scorer:
        summary["notes"].append(
            "Nothing was measured. Give the scenario a survey, or add --scorer."
        )
    folder.write(SUMMARY, json.dumps(summary, ensure_ascii=False, indent=2) + "\n")
    folder.write(REPORT, to_html(summary, results, bench.store))
    return summary
