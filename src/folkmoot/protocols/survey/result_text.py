"""A survey's result: a Markdown table for each question, padded so that a terminal shows it too."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from folkmoot.engine.floor import Floor
from folkmoot.protocols.survey.figures import AnswerKind, SurveyFigure, amount
from folkmoot.text.escaping import markdown_text


def result_text(
    floor: Floor,
    questions: Mapping[str, tuple[str, AnswerKind]],
    answers: Mapping[str, Mapping[str, Any]],
    groups: Mapping[str, Sequence[str]],
) -> str:
    """`questions` has each one's wording and kind. `groups` get rows of their own, after all."""
    people = sum(agent.human for agent in floor.agents)
    source = "questionnaire.with_people" if people else "questionnaire.simulated"
    parts = [floor.prompt(source, count=f"{len(answers):,}", people=f"{people:,}")]
    for name, (wording, kind) in questions.items():
        rows = [floor.prompt("questionnaire.headings").split("|")]
        for group, seats in [("", [*answers]), *groups.items()]:
            figures = kind.figures({seat: [answers[seat][name]] for seat in seats})
            for option, found in figures.items():
                label = option or floor.prompt(f"questionnaire.kind_{kind.name}")
                if group:
                    label = floor.prompt("questionnaire.within", answer=label, group=group)
                rows.append([_plain(label), *_cells(floor, found, kind)])
        parts += [f"{_plain(name)}: {_plain(wording)}", "\n".join(_table(rows))]
    return "\n\n".join(parts)


def _cells(floor: Floor, found: SurveyFigure, kind: AnswerKind) -> list[str]:
    mean, low, high = (
        "" if value is None else amount(value, is_share=kind.name != "number")
        for value in found[2:]
    )
    span = low and floor.prompt("questionnaire.span", low=low, high=high)
    if mean and not span and found.items > 1:
        span = floor.prompt("questionnaire.alike")
    return [mean, span, f"{found.items:,}", f"{found.missing:,}"]


def _table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    for number, row in enumerate(rows):
        gaps = [" " * (width - _width(cell)) for width, cell in zip(widths, row, strict=True)]
        figures = (gap + cell for gap, cell in zip(gaps[1:], row[1:], strict=True))
        yield f"| {' | '.join([row[0] + gaps[0], *figures])} |"
        if not number:
            yield f"|{'-' * (widths[0] + 2)}|" + "".join(f"{'-' * (w + 1)}:|" for w in widths[1:])


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text)


def _plain(text: str) -> str:
    return markdown_text(" ".join(text.split()))
