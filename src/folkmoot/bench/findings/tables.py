"""A summary's figures as rows of text, for the terminal and the report alike."""

from collections.abc import Mapping
from typing import Any

from folkmoot.report.measures import figure
from folkmoot.report.usage import dollars


def arms_table(summary: Mapping[str, Any]) -> list[list[str]]:
    scored = ["Score", "95% interval"] if summary["scorer"] else []
    table = [["Arm", f"{summary['unit'].capitalize()}s", *scored, "Tokens", "Cost"]]
    for name, arm in summary["arms"].items():
        score = ["" for _ in scored]
        if arm["score"] is not None:
            score = [f"{arm['score']:.1%}", f"{arm['low']:.1%} to {arm['high']:.1%}"]
        tokens = f"{'about ' if arm['estimated'] else ''}{arm['tokens']:,}"
        tokens += f" ({arm['match']:.0%} of team)" if "match" in arm else ""
        table.append([name, f"{arm['items']:,}", *score, tokens, dollars(arm["cost"])])
    if (judge := summary["judge"])["tokens"]:
        table.append(["(judge)", "", "", "", f"{judge['tokens']:,}", dollars(judge["cost"])])
    return table


def measures_table(summary: Mapping[str, Any]) -> list[list[str]]:
    return [
        ["Measure", "Condition", f"{summary['unit'].capitalize()}s", "Mean", "95% interval"]
    ] + [
        [each["measure"], name, f"{arm['items']:,}", figure(arm["mean"]), _span(arm)]
        for each in summary["measures"]
        for name, arm in each["arms"].items()
    ]


def verdicts(summary: Mapping[str, Any]) -> list[dict[str, Any]]:
    effects = (effect for each in summary["measures"] for effect in each["comparisons"])
    return [*summary["comparisons"], *effects]


def _span(arm: Mapping[str, Any]) -> str:
    if arm["low"] is None:
        return "all alike" if arm["items"] > 1 else ""
    return f"{figure(arm['low'])} to {figure(arm['high'])}"
