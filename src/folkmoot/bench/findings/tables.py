"""A summary's figures as rows of text, for the terminal and the report alike."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from folkmoot.protocols.survey.figures import amount
from folkmoot.report.measures import figure
from folkmoot.report.usage import dollars

_CHANGES = {
    "answered": "Answered again",
    "changed": "Changed",
    "turned_right": "Turned right",
    "turned_wrong": "Turned wrong",
}


class MeasureTable(NamedTuple):
    heading: str
    rows: list[list[str]]
    verdicts: list[dict[str, Any]]
    """Those that are not among the bench's main ones."""


def arms_table(summary: Mapping[str, Any]) -> list[list[str]]:
    scored = ["Score", "95% interval"] if summary["scorer"] else []
    table = [["Arm", f"{summary['unit'].capitalize()}s", *scored, "Tokens", "Cost"]]
    for name, arm in summary["arms"].items():
        score = ["" for _ in scored]
        if scored and arm["score"] is not None:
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
    for field, groups in summary["by"].items() if summary["data"] else ():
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


def measure_tables(summary: Mapping[str, Any]) -> Iterator[MeasureTable]:
    """A study's one table, or a survey's: for everyone, by treatment, and by each column."""
    if "respondents" not in summary:
        if found := summary["measures"]:
            unit = f"{summary['unit'].capitalize()}s"
            yield MeasureTable("Measures at the end of a run", _rows(found, unit, "Mean"), [])
        return
    yield MeasureTable("Answers", _rows(summary["measures"]), [])
    if found := [each for each in summary["treatments"] if each["kind"] != "text"]:
        yield MeasureTable("Answers by treatment", _rows(found), [])
    for column, groups in summary["groups"].items():
        found = [measure for own in groups.values() for measure in own if measure["kind"] != "text"]
        # One measure's groups belong side by side.
        places = {(m["question"], m["option"]): n for n, m in enumerate(summary["measures"])}
        found.sort(key=lambda each: places[each["question"], each["option"]])
        yield MeasureTable(f"Answers by {column}", _rows(found), _effects(found))


def questions_table(summary: Mapping[str, Any]) -> list[list[str]]:
    """Each wording of each of a survey's questions, and the conditions that had it."""
    asked: dict[str, dict[str, list[str]]] = {}
    for arm, questions in summary["questions"].items():
        for name, wording in questions.items():
            asked.setdefault(name, {}).setdefault(wording, []).append(arm)
    return [["Question", "Condition", "Wording"]] + [
        [name, "all" if len(arms) == len(summary["questions"]) else ", ".join(arms), wording]
        for name, wordings in asked.items()
        for wording, arms in wordings.items()
    ]


def verdicts(summary: Mapping[str, Any]) -> list[dict[str, Any]]:
    scored = summary["comparisons"] if summary["scorer"] else []
    return [*scored, *_effects([*summary["measures"], *summary.get("treatments", ())])]


def _effects(measures: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    return [effect for each in measures for effect in each["comparisons"]]


def _rows(
    measures: Sequence[Mapping[str, Any]], unit: str = "Answered", value: str = "Figure"
) -> list[list[str]]:
    table = [["Measure", "Condition", unit, "Missing", value, "95% interval"]]
    for each in measures:
        is_share = each.get("kind") in ("yes", "choice")
        shown = partial(amount, is_share=is_share) if "kind" in each else figure
        for name, arm in each["arms"].items():
            if arm["mean"] is None:
                figures = ["free text" if each["kind"] == "text" else "", ""]
            elif arm["low"] is None:
                figures = [shown(arm["mean"]), "all alike" if arm["items"] > 1 else ""]
            else:
                figures = [shown(arm["mean"]), f"{shown(arm['low'])} to {shown(arm['high'])}"]
            table.append(
                [each["measure"], name, f"{arm['items']:,}", f"{arm['missing']:,}", *figures]
            )
    return table
