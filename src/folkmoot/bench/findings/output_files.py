"""Writes a bench's files from whatever it has finished."""

import json
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from folkmoot.bench.findings import study, survey
from folkmoot.bench.findings.page import to_html
from folkmoot.bench.findings.summary import summarise
from folkmoot.bench.folder import OBSERVATIONS, REPORT, SUMMARY
from folkmoot.bench.members import as_published, best_member
from folkmoot.bench.results import ArmResult
from folkmoot.bench.runner import BenchRunner
from folkmoot.core.codec import encode

_LONGEST_FIELD = 2000
"""Characters of a row's field that is repeated in each of its results."""


def write_outputs(bench: BenchRunner) -> dict[str, Any]:
    """Returns the summary."""
    folder, summary = bench.folder, summarise(bench)
    results = write_results(bench)
    by_row = bench.plan.options.data is not None
    observed = [
        study.ObservedRun.of(result, bench.store.events(result.run))
        for result in results
        if result.arm in bench.plan.scenarios
    ]
    if bench.plan.surveys:
        survey.add_findings(summary, bench.plan.surveys, observed, bench.plan.options.by)
    else:
        summary["measures"] = study.findings(observed, [*bench.plan.scenarios], by_row=by_row)
    if short := sum(run.cut_short for run in observed):
        summary["notes"].append(
            f"{short:,} of {len(observed):,} runs stopped before their last measures, and are left "
            "out of the means."
        )
    measured = any(run.measures for run in observed)
    if measured or not by_row:
        folder.write(OBSERVATIONS, study.observations(observed, by_row=by_row))
    if results and not (measured or bench.plan.scorer or bench.plan.surveys):
        summary["notes"].append(
            "Nothing was measured. Give the scenario a survey, or add --scorer."
        )
    folder.write(SUMMARY, json.dumps(summary, ensure_ascii=False, indent=2) + "\n")
    shown = [result for result in results if result.arm in summary["arms"]]
    folder.write(REPORT, to_html(summary, shown, bench.store))
    return summary


def write_results(bench: BenchRunner) -> list[ArmResult]:
    """Returns those that the figures cover. What an earlier command finished stays in the file."""
    plan, results = bench.plan, bench.results
    best, rows = best_member(plan, results), plan.data.rows
    brief = cache(lambda number: _brief(rows[number - 1].fields))

    def published(result: ArmResult) -> ArmResult:
        own = best if result.arm in plan.solo_arms else plan.best or best
        return replace(as_published(result, own), fields=brief(result.row))

    counted, covered = {id(result) for result in results}, list(map(published, results))
    others = (published(result) for result in bench.all_results if id(result) not in counted)
    bench.folder.keep_only([*covered, *others])
    bench.folder.settle()
    return covered


def _brief(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if len(encode(value)) <= _LONGEST_FIELD}
