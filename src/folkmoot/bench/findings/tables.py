"""A summary's figures as rows of text, for the terminal and the report alike."""

from collections.abc import Iterator, Mapping
from typing import Any

from folkmoot.report.measures import figure
from folkmoot.report.usage import dollars

_CHANGES = {
    "answered": "Answered again",
    "changed": "Changed",
    "turned_right": "Turned right",
    "turned_wrong": "Turned wrong",
}


def arms_table(summary: Mapping[str, Any]) -> list[list[str]]:
    scored = ["Score", "95% interval"] if summary["scorer"] else []
    table = [["Arm", f"{summary['unit'].capitalize()}s", *scored, "Tokens", "Cost"]]
    for name, arm in summary["arms"].items():
        score = ["" for _ in scored]
        if arm["score"] is not None:
            score = [f"{arm['score']:.1%}", f"{arm['low']:.1%} to {arm['high']:.1%}"]
        tokens = f"{'about ' if arm['estimated'] else ''}{arm['tokens']:,}"
        used = {"tokens": tokens, "cost": dollars(arm["cost"])}
        if "match" in arm:
            used[arm["matched_by"]] += f" ({arm['match']:.0%} of team)"
        table.append([name, f"{arm['items']:,}", *score, *used.values()])
    if (judge := summary["judge"])["tokens"]:
        table.append(["(judge)", "", "", "", f"{judge['tokens']:,}", dollars(judge["cost"])])
    return table


def details(summary: Mapping[str, Any]) -> Iterator[tuple[str, list[list[str]]]]:
    """The further tables that this bench has something for, each with its heading."""
    arms = summary["arms"]
    if len(summary["members"]) > 1:
        members = {**summary, "arms": summary["members"], "judge": {"tokens": 0}}
        header, *rows = arms_table(members)
        yield "Each member alone", [["Member", *header[1:]], *rows]
    if (count := max(len(arm["rounds"]) for arm in arms.values())) > 1:
        rows = [[name, *(f"{each:.1%}" for each in arm["rounds"])] for name, arm in arms.items()]
        header = ["Arm", "Blind", *(f"Round {number}" for number in range(1, count))]
        yield "Score by round", [header, *(r + [""] * (count + 1 - len(r)) for r in rows if r[1:])]
    if rows := [
        [f"{seat}, in {name}", *(f"{counts[key]:,}" for key in _CHANGES)]
        for name, arm in arms.items()
        for seat, counts in arm["seats"].items()
    ]:
        yield "Who changed their answer", [["Seat", *_CHANGES.values()], *rows]
    for field, groups in summary["by"].items():
        rows = [
            [value, f"{next(iter(own.values()))['items']:,}", *map(_score, own.values())]
            for value, own in groups.items()
        ]
        yield f"Score by {field}", [[field, "Rows", *arms], *rows]


def _score(arm: Mapping[str, Any]) -> str:
    return (
        ""
        if arm["score"] is None
        else f"{arm['score']:.0%} ({arm['low']:.0%} to {arm['high']:.0%})"
    )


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
