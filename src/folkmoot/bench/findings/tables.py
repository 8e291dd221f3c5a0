"""A summary's figures as rows of text, for the terminal and the report alike."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from folkmoot.bench.conditions import TEAM
from folkmoot.protocols.survey.figures import amount
from folkmoot.report.language import phrase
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


def wording(language: str) -> Callable[[str], str]:
    """What translates a report's headings and cells."""
    return partial(phrase, language=language, table="bench")


def arms_table(summary: Mapping[str, Any], language: str = "en") -> list[list[str]]:
    say = wording(language)
    scored = ["Score", "95% interval"] if summary["scorer"] else []
    table = [[*map(say, ("Arm", f"{summary['unit'].capitalize()}s", *scored, "Tokens", "Cost"))]]
    for name, arm in summary["arms"].items():
        score = ["" for _ in scored]
        if scored and arm["score"] is not None:
            score = [f"{arm['score']:.1%}", say(f"{arm['low']:.1%} to {arm['high']:.1%}")]
        tokens = f"{'about ' if arm['estimated'] else ''}{arm['tokens']:,}"
        used = {"tokens": say(tokens), "cost": price(arm["cost"], language)}
        if "match" in arm:
            used[arm["matched_by"]] += say(f" ({arm['match']:.0%} of team)")
        shown = phrase(name, language, "own_arm") if name == TEAM or "model" in arm else name
        table.append([shown, f"{arm['items']:,}", *score, *used.values()])
    if (judge := summary["judge"])["tokens"]:
        cost = price(judge["cost"], language)
        table.append([say("(judge)"), "", "", "", f"{judge['tokens']:,}", cost])
    return table


def price(cost: float | None, language: str) -> str:
    return phrase(dollars(cost), language, "amount")


def details(
    summary: Mapping[str, Any], language: str = "en"
) -> Iterator[tuple[str, list[list[str]]]]:
    """The further tables that this bench has something for, each with its heading."""
    arms, say = summary["arms"], wording(language)
    if len(summary["members"]) > 1:
        members = {**summary, "arms": summary["members"], "judge": {"tokens": 0}}
        header, *rows = arms_table(members, language)
        yield say("Each member alone"), [[say("Member"), *header[1:]], *rows]
    if (count := max(len(arm["rounds"]) for arm in arms.values())) > 1:
        rows = [[name, *(f"{each:.1%}" for each in arm["rounds"])] for name, arm in arms.items()]
        header = ["Arm", "Blind", *(f"Round {number}" for number in range(1, count))]
        padded = (row + [""] * (count + 1 - len(row)) for row in rows if row[1:])
        yield say("Score by round"), [[*map(say, header)], *padded]
    if rows := [
        [say(f"{seat}, in {name}"), *(f"{counts[key]:,}" for key in _CHANGES)]
        for name, arm in arms.items()
        for seat, counts in arm["seats"].items()
    ]:
        yield say("Who changed their answer"), [[*map(say, ("Seat", *_CHANGES.values()))], *rows]
    for field, groups in summary["by"].items() if summary["data"] else ():
        rows = [
            [value, f"{next(iter(own.values()))['items']:,}", *map(say, map(_score, own.values()))]
            for value, own in groups.items()
        ]
        yield say(f"Score by {field}"), [[field, say("Rows"), *arms], *rows]


def _score(arm: Mapping[str, Any]) -> str:
    return (
        ""
        if arm["score"] is None
        else f"{arm['score']:.0%} ({arm['low']:.0%} to {arm['high']:.0%})"
    )


def measure_tables(summary: Mapping[str, Any], language: str = "en") -> Iterator[MeasureTable]:
    """A study's one table, or a survey's: for everyone, by treatment, and by each column."""
    say, rows = wording(language), partial(_rows, language=language)
    if "respondents" not in summary:
        if found := summary["measures"]:
            unit = f"{summary['unit'].capitalize()}s"
            yield MeasureTable(say("Measures at the end of a run"), rows(found, unit, "Mean"), [])
        return
    yield MeasureTable(say("Answers"), rows(summary["measures"]), [])
    if found := [each for each in summary["treatments"] if each["kind"] != "text"]:
        yield MeasureTable(say("Answers by treatment"), rows(found), [])
    for column, groups in summary["groups"].items():
        found = [measure for own in groups.values() for measure in own if measure["kind"] != "text"]
        # One measure's groups belong side by side.
        places = {(m["question"], m["option"]): n for n, m in enumerate(summary["measures"])}
        found.sort(key=lambda each: places[each["question"], each["option"]])
        yield MeasureTable(say(f"Answers by {column}"), rows(found), _effects(found))


def questions_table(summary: Mapping[str, Any], language: str = "en") -> list[list[str]]:
    """Each wording of each of a survey's questions, and the conditions that had it."""
    asked: dict[str, dict[str, list[str]]] = {}
    for arm, questions in summary["questions"].items():
        for name, words in questions.items():
            asked.setdefault(name, {}).setdefault(words, []).append(arm)
    say, everywhere = wording(language), len(summary["questions"])
    return [[*map(say, ("Question", "Condition", "Wording"))]] + [
        [name, say("all") if len(arms) == everywhere else ", ".join(arms), words]
        for name, wordings in asked.items()
        for words, arms in wordings.items()
    ]


def verdicts(summary: Mapping[str, Any]) -> list[dict[str, Any]]:
    scored = summary["comparisons"] if summary["scorer"] else []
    return [*scored, *_effects([*summary["measures"], *summary.get("treatments", ())])]


def _effects(measures: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    return [effect for each in measures for effect in each["comparisons"]]


def _rows(
    measures: Sequence[Mapping[str, Any]],
    unit: str = "Answered",
    value: str = "Figure",
    *,
    language: str,
) -> list[list[str]]:
    say = wording(language)
    table = [[*map(say, ("Measure", "Condition", unit, "Missing", value, "95% interval"))]]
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
            names = phrase(each["measure"], language, "measure"), phrase(name, language, "arm")
            table.append([*names, f"{arm['items']:,}", f"{arm['missing']:,}", *map(say, figures)])
    return table
