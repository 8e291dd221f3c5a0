"""Writes the files of `tune`: the scenario, the summary and the report."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from folkmoot.bench.findings import chart
from folkmoot.bench.findings.output_files import write_results
from folkmoot.bench.findings.page import page_words
from folkmoot.bench.findings.tables import price, wording
from folkmoot.bench.folder import FORMAT, REPORT, SUMMARY
from folkmoot.bench.plan import BenchPlan, with_rule
from folkmoot.bench.runner import BenchRunner
from folkmoot.bench.tuning.candidates import panel_of
from folkmoot.bench.tuning.choosing import Goal, choose
from folkmoot.bench.tuning.outcome import TUNED, outcome_of
from folkmoot.bench.tuning.sheets import parts_of
from folkmoot.bench.wording import words
from folkmoot.core.errors import InputError
from folkmoot.core.named_files import located, mentioned_in
from folkmoot.protocols.panel_confidence import model_name
from folkmoot.report.language import phrase, translated
from folkmoot.report.standalone import standalone
from folkmoot.scenario.converting import as_yaml
from folkmoot.text.templates import language_of

SCENARIO = "scenario.yaml"
_WORDS = ("name", "role", "stance", "topic", "rules", "prompts", "texts", "vars", "protocol")


def require_own(out: Path) -> None:
    if (out / SCENARIO).exists() and not (out / "bench.json").exists():
        raise InputError(f"{out} holds a {SCENARIO} that tune did not write. Name another --out.")


def write_tuned(bench: BenchRunner, goal: Goal) -> dict[str, Any]:
    """Returns the summary. It has no verdict if too few rows are finished."""
    plan, folder, results = bench.plan, bench.folder, write_results(bench)
    costs = [result.cost for result in results]
    summary: dict[str, Any] = {
        "format": FORMAT,
        "bench": plan.id,
        "scenario": plan.options.scenario,
        "data": str(plan.options.data),
        "scorer": plan.scorer and plan.scorer.name,
        "language": plan.language,
        "status": bench.stop,
        "planned": plan.size,
        "finished": bench.finished,
        "spent": None if None in costs else sum(cost or 0 for cost in costs),
        "verdict": None,
        "text": "Too few rows are finished to choose a panel.",
        "notes": [],
    }
    if parts := parts_of(plan, results):
        choice = choose(parts.first, parts.held_out, goal)
        summary |= outcome_of(choice, parts, list(plan.scenarios), goal)
        folder.write(SCENARIO, _scenario(plan, summary, folder.path))
    stopped = ""
    if bench.stop != "finished":
        stopped = f"It stopped after {bench.finished:,} of {plan.size:,} rows."
        summary["notes"].append(stopped)
    for name in plan.scenarios:
        own = (each for each in results if each.arm == name and not each.provisional)
        if lost := sum(each.status == "failed" for each in own):
            summary["notes"].append(f"{name} failed on {lost:,} rows, which count against it.")
    if any(result.provisional for result in results):
        summary["notes"].append("Rows that met an outage are left out. The same command retries.")
    folder.write(SUMMARY, json.dumps(summary, ensure_ascii=False, indent=2) + "\n")
    if parts:
        folder.write(REPORT, _page(summary, stopped))
    return summary


def panels_table(summary: Mapping[str, Any], language: str = "en") -> list[list[str]]:
    priced, say = summary["cost_unit"] == "dollars", wording(language)
    spent = "Cost of 1,000" if priced else "Tokens an answer"
    rows = [[*map(say, ("Panel", "Score", "95% interval", spent))]]
    for name, each in _panels(summary, language).items():
        runs, span = each["items"], say(f"{each['low']:.1%} to {each['high']:.1%}")
        cost = (
            price(each["cost"] * 1000 / runs, language)
            if priced
            else f"{each['tokens'] / runs:,.0f}"
        )
        rows.append([name, f"{each['score']:.1%}", span, cost])
    return rows


def agreement_table(summary: Mapping[str, Any], language: str = "en") -> list[list[str]]:
    say = wording(language)
    return [[*map(say, ("Agreement", "Rows", "Right"))]] + [
        [say(f"{e['agreed']} of {e['asked']}"), f"{e['rows']:,}", f"{e['right'] / e['rows']:.0%}"]
        for e in summary["agreement"]
    ]


def _panels(summary: Mapping[str, Any], language: str) -> dict[str, Any]:
    """The cheapest first."""
    others = [*summary["frontier"], *filter(None, [summary["challenger"]])]
    named = {each["name"]: each for each in (*summary["candidates"].values(), *others)}
    ordered = sorted(named.values(), key=lambda each: (each["cost"] or 0, each["tokens"]))
    picked = summary[TUNED]["name"]
    titles = (each["name"] + " (picked)" * (each["name"] == picked) for each in ordered)
    return {phrase(t, language, "panel"): each for t, each in zip(titles, ordered, strict=True)}


def _page(summary: Mapping[str, Any], stopped: str) -> str:
    panels = _panels(summary, language := summary["language"])
    arms = {k: v | {"runs": v["items"], "estimated": False} for k, v in panels.items()}
    folder = Path(chart.__file__).parent
    return standalone(folder / "tuned.html", folder / "page.css")(
        **page_words(language),
        summary=summary,
        stopped=stopped,
        title=Path(summary["scenario"]).stem or summary["scenario"],
        data=Path(summary["data"]).name,
        frame=chart,
        chart=chart.chart_of(arms, zoomed=True),
        panels=panels_table(summary, language),
        agreement=agreement_table(summary, language),
    )


def _scenario(plan: BenchPlan, summary: dict[str, Any], out: Path) -> str:
    assert plan.scorer and plan.scorer.instruction
    data = panel_of(plan, summary[TUNED]["stages"], summary[TUNED]["weights"])
    data = _from_there(data, plan.first.folder, out)
    # The seats were measured with this rule, so they keep it.
    language = data.get("language") or language_of(plan.data.rows[0].input)
    data["rules"] = with_rule(data, words(language, plan.scorer.instruction))
    data["protocol"] |= {} if plan.scorer.name == "choice" else {"answer": plan.scorer.name}
    if all("model" in seat for seat in data["agents"]):
        models = {seat["name"]: model_name(seat["model"]) for seat in data["agents"]}
        measured = {"kind": plan.scorer.name, "models": models, "agreement": summary["agreement"]}
        data["protocol"]["measured"] = measured
    else:
        summary["notes"].append(
            "The scenario carries no measured confidence, since the default model can change. "
            "Name the seats' models to get it."
        )
    description = translated(summary["text"], plan.language)
    return as_yaml({"description": description} | data, ["Written by folkmoot tune."])


def _from_there(data: Any, folder: Path, out: Path) -> Any:
    """The scenario with its paths starting from `out`."""
    kinds: Any = "code", "documents", "images", "workspace", "model"
    paths = {e.written for e in mentioned_in(data, *kinds) if e.kind != "model" or "." in e.written}

    def moved(path: str) -> str:
        return Path(os.path.relpath(located(path, folder), out.resolve())).as_posix()

    def changed(value: Any) -> Any:
        if isinstance(value, dict):
            inner = {k: v if k in _WORDS else changed(v) for k, v in value.items()}
            return inner | ({"cwd": moved(value.get("cwd") or ".")} if "command" in value else {})
        if isinstance(value, list):
            return list(map(changed, value))
        if not isinstance(value, str):
            return value
        before, colon, after = value.rpartition(":")
        if before == "local" and after in paths and located(after, folder).exists():
            return f"local:{moved(after)}"
        return (
            moved(value)
            if value in paths
            else moved(before) + colon + after
            if before in paths
            else value
        )

    return changed(data)
