"""Writes a bench's files from whatever it has finished."""

import json
from typing import Any

from folkmoot.bench.conducting import Bench
from folkmoot.bench.findings import study
from folkmoot.bench.findings.page import to_html
from folkmoot.bench.findings.summary import summarise
from folkmoot.bench.folder import OBSERVATIONS, REPORT, SUMMARY
from folkmoot.core.events import Measure


def publish(bench: Bench) -> dict[str, Any]:
    """Returns the summary."""
    folder, results, summary = bench.folder, bench.results, summarise(bench)
    # What an earlier command finished stays in the file, though this summary leaves it out.
    counted = {result.run for result in results}
    folder.keep_only([*results, *(r for r in folder.results() if r.run not in counted)])
    by_row = bench.plan.wishes.data is not None
    observed = [
        (result, [event for event in bench.store.events(result.run) if isinstance(event, Measure)])
        for result in results
        if result.arm in bench.plan.scenarios
    ]
    summary["measures"] = study.findings(observed, [*bench.plan.scenarios], by_row=by_row)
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
