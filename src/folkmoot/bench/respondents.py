"""Who answers in a bench of surveys, and what they are asked. It is known before anything runs."""

import re
import unicodedata
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from folkmoot.bench.records import plain
from folkmoot.core.codec import encode
from folkmoot.core.errors import InputError, suggest
from folkmoot.protocols import Questionnaire
from folkmoot.protocols.survey.figures import AnswerKind, option_label
from folkmoot.scenario import Scenario

_BLANK = "(none)"


class Respondent(NamedTuple):
    seat: str
    traits: Mapping[str, Any]

    @property
    def identity(self) -> Hashable:
        """What makes it the same in two conditions. "Person 1" of two tables is two people."""
        named = self.seat in (" ".join(str(value).split()) for value in self.traits.values())
        return self.seat if named else (self.seat, encode(sorted(self.traits.items())))

    def group(self, column: str) -> str:
        cells = (value for name, value in self.traits.items() if plain(name) == plain(column))
        value = next(cells, None)
        return _BLANK if value is None else " ".join(option_label(value).split()) or _BLANK


class SurveyArm(NamedTuple):
    respondents: list[Respondent]
    questions: dict[str, AnswerKind]
    wording: dict[str, str]


def survey_arms(scenarios: Mapping[str, Scenario]) -> dict[str, SurveyArm]:
    """Empty unless every arm is a survey, since only there is each seat alone."""
    arms = {}
    for name, scenario in scenarios.items():
        keys = scenario.data.get("protocol")
        if not isinstance(keys, dict) or keys.get("type") != Questionnaire.kind:
            return {}
        options = scenario.options(code=False)
        people = [Respondent(agent.name, agent.traits) for agent in options["agents"]]
        survey: Questionnaire = options["protocol"]
        wording = {key: question.ask for key, question in survey.questions.items()}
        arms[name] = SurveyArm(people, survey.kinds(), wording)
    _require_like_answers(arms)
    return arms


def groups_by(column: str, arms: Mapping[str, SurveyArm]) -> dict[str, dict[str, list[Respondent]]]:
    """Each arm's respondents, for each value of a column. "Nurse" and "nurse" are one value."""
    spellings: dict[str, str] = {}
    groups: dict[str, dict[str, list[Respondent]]] = {}
    for name, arm in arms.items():
        for person in arm.respondents:
            value = person.group(column)
            value = spellings.setdefault(_spelling(value), value)
            groups.setdefault(value, {}).setdefault(name, []).append(person)
    return {value: groups[value] for value in sorted(groups, key=_in_order)}


def check_columns(columns: Sequence[str], arms: Mapping[str, SurveyArm], most: int) -> None:
    known = {name: None for arm in arms.values() for who in arm.respondents for name in who.traits}
    for column in columns:
        if plain(column) not in map(plain, known):
            hint = suggest(column, known) if known else "Give the seats `personas` or `traits`."
            raise InputError(f'--by: the personas have no column "{column}". {hint}')
        if (count := len(groups_by(column, arms))) > most:
            raise InputError(
                f'--by: "{column}" has {count:,} values, and the limit is {most}. Name a column '
                "with fewer."
            )


def _spelling(value: str) -> str:
    """Less what typing or a spreadsheet adds: full-width letters, a full stop, or 12.0 for 12."""
    return re.sub(r"(?<=\d)\.0+$|[.。]$", "", unicodedata.normalize("NFKC", value).casefold())


def _in_order(value: str) -> tuple[bool, int, str]:
    """9 comes before 10, and the blanks come last."""
    return value == _BLANK, len(value) if value.isdecimal() else 99, value.casefold()


def _require_like_answers(arms: Mapping[str, SurveyArm]) -> None:
    first: dict[str, tuple[str, AnswerKind]] = {}
    for name, arm in arms.items():
        for question, kind in arm.questions.items():
            other, theirs = first.setdefault(question, (name, kind))
            if kind._replace(options=()) != theirs._replace(options=()):
                raise InputError(
                    f'the question "{question}" has another type or range of answer in {name} '
                    f"than in {other}, so they cannot be compared. Give both the same `answer`, or "
                    "rename the question in one."
                )
