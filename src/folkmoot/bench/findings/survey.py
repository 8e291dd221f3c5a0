"""What a bench of surveys shows. Each seat answered alone, so the unit is the respondent."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from folkmoot.bench.findings.contrasts import compared
from folkmoot.bench.findings.study import ObservedRun
from folkmoot.bench.findings.summary import reference_arm
from folkmoot.bench.respondents import Respondent, SurveyArm, groups_by
from folkmoot.protocols.survey.figures import AnswerKind, Replies, Sample

_NOT_PEOPLE = (
    "These are a model's answers, and not people's. The intervals cover chance, and not how far "
    "the model differs from real people."
)


class _Side(NamedTuple):
    """Some respondents of one arm, and their answers by question."""

    questions: Mapping[str, AnswerKind]
    replies: Mapping[str, Replies]


class _Table(NamedTuple):
    """Sides whose figures are shown together, each compared with the `anchor`."""

    sides: Mapping[str, _Side]
    anchor: str
    scope: str = ""
    """Which respondents these are, if not all."""
    labels: tuple[tuple[str, str], ...] = ()
    """The same for programs, as keys of each measure."""

    def measures(self) -> Iterator[tuple[str, str, AnswerKind, dict[str, Sample]]]:
        """Each question, or option of one, with a sample from each side that was asked it."""
        for question in {name: None for side in self.sides.values() for name in side.questions}:
            found: dict[str, dict[str, Sample]] = defaultdict(dict)
            for name, side in self.sides.items():
                if question in side.questions:
                    kind = side.questions[question]
                    for option, sample in kind.samples(side.replies[question]).items():
                        found[option][name] = sample
            for option, samples in found.items():
                yield question, option, kind, samples

    def rivals(self, question: str, option: str) -> list[str]:
        """The sides to compare. Of two options, the second would only repeat the first."""
        kinds = {
            name: s.questions[question] for name, s in self.sides.items() if question in s.questions
        }
        offered = [name for name, kind in kinds.items() if option in (kind.options or [""])]
        if self.anchor not in offered or (base := kinds[self.anchor]).name == "text":
            return []
        is_second = base.options[1:] == (option,)
        return [
            name
            for name in offered
            if name != self.anchor and not (is_second and {*kinds[name].options} == {*base.options})
        ]


def add_findings(
    summary: dict[str, Any],
    arms: Mapping[str, SurveyArm],
    observed: Sequence[ObservedRun],
    columns: Sequence[str],
) -> None:
    """Puts them in a summary that has only the runs' usage, and any scorer's scores."""
    runs = {name: [run for run in observed if run.result.arm == name] for name in arms}
    anchor = reference_arm([*arms])

    def table(people: Mapping[str, Sequence[Respondent]], scope: str = "") -> _Table:
        sides = {
            name: _side(arms[name], [(run, own) for run in runs[name]])
            for name, own in people.items()
        }
        return _Table(sides, anchor, scope)

    whole = table({name: arm.respondents for name, arm in arms.items()})
    treated = [each for name, arm in arms.items() for each in _treated(name, arm, runs)]
    summary["measures"], *effects = _findings([whole, *treated])
    summary["treatments"] = [measure for each in effects for measure in each]
    groups = {
        (column, value): table(people, f"{column} = {value}")
        for column in columns
        for value, people in groups_by(column, arms).items()
    }
    # They are corrected among themselves, so that asking for groups changes no other verdict.
    summary["groups"], summary["by"] = ({column: {} for column in columns} for _ in range(2))
    for (column, value), found in zip(groups, _findings([*groups.values()]), strict=True):
        summary["groups"][column][value] = found
    summary["questions"] = {name: arm.wording for name, arm in arms.items()}
    summary["notes"] = [_NOT_PEOPLE, *summary["notes"], *_unmatched_options(whole)]
    summary["respondents"] = len({who.identity for arm in arms.values() for who in arm.respondents})
    if not summary["scorer"]:
        _fill_in_scores(summary, whole, groups)


def _unmatched_options(table: _Table) -> Iterator[str]:
    for question, base in table.sides[table.anchor].questions.items():
        for name, side in table.sides.items():
            own = side.questions.get(question, base).options
            if lone := sorted({*own} ^ {*base.options}):
                yield (
                    f"{question}: {name} and {table.anchor} are not compared on "
                    f"{', '.join(lone)}, which only one of them offers. To compare them, give "
                    "both the same options."
                )


def _fill_in_scores(
    summary: dict[str, Any], whole: _Table, groups: Mapping[tuple[str, str], _Table]
) -> None:
    """The keys that every bench has. The score is the share of yes to the first such question."""
    scored = next((each["question"] for each in summary["measures"] if each["kind"] == "yes"), "")

    def score(side: _Side) -> dict[str, Any]:
        found = {"items": len(next(iter(side.replies.values()))), "score": None}
        if scored not in side.questions:
            return found | {"low": None, "high": None}
        share = side.questions[scored].figures(side.replies[scored])[""]
        return found | {"score": share.mean, "low": share.low, "high": share.high}

    for name, side in whole.sides.items():
        summary["arms"][name] |= score(side)
    for (column, value), table in groups.items():
        summary["by"][column][value] = {name: score(side) for name, side in table.sides.items()}
    summary["unit"] = "respondent"
    summary["comparisons"] = [
        {"measure": each["measure"]} | effect
        for each in summary["measures"]
        for effect in each["comparisons"]
    ]


def _side(arm: SurveyArm, asked: Sequence[tuple[ObservedRun, Sequence[Respondent]]]) -> _Side:
    """A run that stopped has no measures, and all its answers are missing."""
    replies = {question: defaultdict[Hashable, list[Any]](list) for question in arm.questions}
    for run, people in asked:
        answers = run.measures[-1].values if run.measures else {}
        for person in people:
            identity, own = person.identity, answers.get(person.seat, {})
            for question, given in replies.items():
                given[identity].append(own.get(question))
    return _Side(arm.questions, replies)


def _treated(
    name: str, arm: SurveyArm, runs: Mapping[str, Sequence[ObservedRun]]
) -> Iterator[_Table]:
    """For each event that went by lot: those who got it, against those who might have."""
    people = {person.seat: person for person in arm.respondents}
    drawn = [(run, run.exposure.design.get("treatments", {})) for run in runs[name]]
    for event in {event: None for _, events in drawn for event in events}:
        sides = {
            title: _side(
                arm,
                [
                    (run, [people[seat] for seat in events[event][side]])
                    for run, events in drawn
                    if event in events
                ],
            )
            for side, title in (("with", "treated"), ("without", "untreated"))
        }
        scope = f"event {event}, in {name}" if len(runs) > 1 else f"event {event}"
        yield _Table(sides, "untreated", scope, (("event", event), ("condition", name)))


def _findings(tables: Sequence[_Table]) -> list[list[dict[str, Any]]]:
    """Each table's measures. All their comparisons hold together at 95%."""
    measures = [[*table.measures()] for table in tables]
    count = sum(
        len(table.rivals(question, option))
        for table, own in zip(tables, measures, strict=True)
        for question, option, _, _ in own
    )
    return [
        [_measure(table, *each, count) for each in own]
        for table, own in zip(tables, measures, strict=True)
    ]


def _measure(
    table: _Table,
    question: str,
    option: str,
    kind: AnswerKind,
    samples: Mapping[str, Sample],
    comparisons: int,
) -> dict[str, Any]:
    name = f"{question}: {option}" if option else question
    name += f" ({table.scope})" if table.scope else ""
    blank = dict.fromkeys(("mean", "low", "high") if kind.name == "text" else ())
    return {
        "measure": name,
        "question": question,
        "option": option or None,
        "kind": kind.name,
        **dict(table.labels),
        "arms": {side: sample.figure()._asdict() | blank for side, sample in samples.items()},
        "comparisons": [
            compared(name, side, table.anchor, samples[side], samples[table.anchor], comparisons)
            for side in table.rivals(question, option)
        ],
    }
