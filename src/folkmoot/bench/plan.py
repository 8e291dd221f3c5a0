"""What a bench is to run, checked in full before anything is paid for."""

import copy
import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from folkmoot.answers.comparing import COMPARABLE
from folkmoot.bench.baselines import BASELINES, MATCHED, Member, judge_scenario, members_of
from folkmoot.bench.conditions import TEAM, variants
from folkmoot.bench.data import DataSet, Row, lettered, read_data
from folkmoot.bench.jobs import Job
from folkmoot.bench.options import listed
from folkmoot.bench.records import plain
from folkmoot.bench.respondents import SurveyArm, check_columns, survey_arms
from folkmoot.bench.results import ArmResult
from folkmoot.bench.row_scenarios import check_rows, for_row, whole_task
from folkmoot.bench.scoring import programs
from folkmoot.bench.scoring.scorers import Scorer, scorer_for, scorer_named
from folkmoot.bench.wording import words
from folkmoot.conversation import Conversation
from folkmoot.core.errors import InputError, suggest
from folkmoot.core.limits import Limits
from folkmoot.core.model import Model
from folkmoot.core.named_files import located
from folkmoot.models import open_model
from folkmoot.scenario import Scenario, restore
from folkmoot.scenario.inputs import python_files, readable_files
from folkmoot.scenario.overlay import Setting
from folkmoot.text.templates import language_of

MOST_RUNS = 1_000_000
MOST_GROUPS = 200
_ROWS_AT_ONCE = 32
_GOLDEN = 0.618034


@dataclass(frozen=True, slots=True, kw_only=True)
class BenchOptions:
    """The command line's options."""

    scenario: str
    data: Path | None = None
    input: str | None = None
    target: str | None = None
    scorer: str | None = None
    judge: str | None = None
    baselines: Sequence[str] = ()
    vary: Sequence[str] = ()
    settings: Sequence[Setting] = ()
    model: str | None = None
    limit: int | None = None
    repeats: int = 1
    seed: int | None = None
    budget: dict[str, Any] = field(default_factory=dict)
    by: Sequence[str] = ()
    first_option: int | None = None

    def __post_init__(self) -> None:
        for key in ("baselines", "by", "vary"):
            given = getattr(self, key)
            items = [given] if isinstance(given, str) else given
            parts = items if key == "vary" else (p for item in items for p in item.split(","))
            object.__setattr__(self, key, [*dict.fromkeys(filter(None, map(str.strip, parts)))])
        if min(self.repeats, 1 if self.limit is None else self.limit) < 1:
            raise InputError("--limit and --repeats must be 1 or more.")
        if self.first_option not in (None, 0, 1):
            raise InputError("--first-option is 0 or 1: the number of the data's first option.")


@dataclass(frozen=True, slots=True)
class Unit:
    """One row in one repeat. Every arm runs it, and the arms are compared on it."""

    row: Row
    repeat: int

    @property
    def key(self) -> tuple[int, int]:
        return self.row.number, self.repeat


@dataclass(frozen=True, slots=True)
class BenchPlan:
    options: BenchOptions
    scenarios: dict[str, Scenario]
    data: DataSet
    scorer: Scorer | None
    members: list[Member]
    limits: Limits
    seed: int
    id: str = ""
    """What the ids of its runs begin with."""
    best: str = ""
    """The best member, once all have been tried. `revise` and `vote` wait for it."""
    surveys: dict[str, SurveyArm] = field(default_factory=dict)
    """The arms' respondents and questions, if the respondent is the unit."""
    _models: dict[str, Model] = field(default_factory=dict)

    @property
    def arms(self) -> list[str]:
        """Those that can run now. With several members, a baseline's has its member's name."""
        baselines = self.options.baselines
        if len(self.members) == 1 or not baselines:
            return [*self.scenarios, *baselines]
        matched = [f"{arm}: {self.best}" for arm in baselines if arm in MATCHED and self.best]
        return [*self.scenarios, *self.solo_arms, *matched]

    @property
    def solo_arms(self) -> list[str]:
        several = len(self.members) > 1
        return [f"solo: {member.name}" for member in self.members] if several else ["solo"]

    @property
    def waiting_arms(self) -> list[str]:
        waits = len(self.members) > 1 and not self.best
        return [arm for arm in self.options.baselines if arm in MATCHED and waits]

    def member_of(self, arm: str) -> Member | None:
        """None for an arm that is no baseline."""
        name = arm.partition(": ")[2]
        own = (each for each in self.members if name in ("", each.name))
        return None if arm in self.scenarios else next(own, None)

    def price(self, model: str, read: int, written: int) -> float | None:
        """Of a call that came with no cost, as one from the cache does."""
        if not self._models:
            for keys in (scenario.keys for scenario in self.scenarios.values()):
                for choice in (seat.model or keys.model for seat in keys.agents):
                    self._models.setdefault((opened := open_model(choice)).name, opened)
        return found.cost(read, written) if (found := self._models.get(model)) else None

    @property
    def units(self) -> list[Unit]:
        return [*map(self.unit, range(self.size))]

    @property
    def size(self) -> int:
        """How many units there are."""
        rows = len(self.data.rows)
        return min(rows, self.options.limit or rows) * self.options.repeats

    @property
    def runs(self) -> int:
        """Not counting a judge's."""
        return self.size * (len(self.arms) + len(self.waiting_arms))

    def unit(self, index: int) -> Unit:
        row, repeat = divmod(index, self.options.repeats)
        return Unit(self.data.rows[row], repeat + 1)

    @property
    def may_measure(self) -> bool:
        """False only where it is plain that the runs will give no figure to compare."""
        return bool(self.scorer) or any(
            python_files(each.data, each.folder) or _has_survey(each.data.get("protocol"))
            for each in self.scenarios.values()
        )

    @property
    def at_once(self) -> int:
        given = self.options.budget.get("concurrency")
        return int(given or min(_ROWS_AT_ONCE, self.limits.concurrency))

    @property
    def first(self) -> Scenario:
        return next(iter(self.scenarios.values()))

    @property
    def language(self) -> str:
        """That of the first run, which the report is written in."""
        first = self.first
        keys = (for_row(first, self.data, self.data.rows[0]) if self.options.data else first).keys
        return keys.language or language_of(keys.topic)

    def job(self, arm: str, unit: Unit, team: ArmResult | None = None) -> Job:
        """`team` is its result on this unit, for a baseline that is matched to what it used."""
        scenario, row = self.scenarios.get(arm, self.first), unit.row
        scenario = for_row(scenario, self.data, row) if self.options.data else scenario
        keys, member = scenario.keys, self.member_of(arm)
        language = keys.language or language_of(keys.topic)
        if member is None:
            run = self._run_id(arm, unit, None)
            data = _on_its_own(scenario.data, run) | self._counted_alike(scenario, row)
        else:
            if keys.vars or keys.based_on:
                member = next((m for m in members_of(scenario) if m.name == member.name), member)
            kind = arm.partition(": ")[0]
            options = self._matching(kind, unit, member, team)
            inputs = options.get("dollars") or options.get("tokens")
            run = self._run_id(arm, unit, (inputs, "equipped") if member.borrows else inputs)
            data = member.scenario(kind, language, **options)
            data["topic"] = whole_task(scenario, self.data, row)
        data |= {"language": language}
        if self.scorer and self.scorer.instruction:
            data["rules"] = with_rule(data, words(language, self.scorer.instruction))
        # Conditions share a seed. A baseline has its own, so the cache never joins two of them.
        seed = _digest(self.seed, *unit.key, "" if arm in self.scenarios else arm)
        workspace = scenario.keys.workspace
        copied = str(located(workspace, scenario.folder)) if workspace else None
        return Job(run, data, str(scenario.folder), int(seed[:7], 16), copied)

    def judging(self, arm: str, unit: Unit, answer: str, rival: str | None = None) -> Job:
        assert self.scorer
        row = unit.row
        scenario = for_row(self.first, self.data, row) if self.options.data else self.first
        task = whole_task(scenario, self.data, row)
        language = scenario.keys.language or language_of(scenario.keys.topic)
        reference = str(row.targets[0]) if row.targets else rival or ""
        options: dict[str, Any] = {"answer": answer, "reference": reference}
        if self.scorer.name == "rubric":
            own = self.scorer.criteria or listed(row.get("rubric"))
            options["criteria"] = [*(own or listed(words(language, "judge.criteria")))]
        model = self.options.judge or self.members[0].model
        data = judge_scenario(self.scorer.name, model, task, language, **options)
        run = self._run_id(f"judge-{arm}", unit, (answer, reference))
        return Job(run, data, str(self.first.folder), int(_digest(self.seed, *unit.key)[:7], 16))

    def _counted_alike(self, scenario: Scenario, row: Row) -> dict[str, Any]:
        """A panel reads its seats' answers as the scorer does, unless it says otherwise."""
        protocol = scenario.data.get("protocol")
        keys = protocol if isinstance(protocol, dict) else {"type": protocol}
        if keys.get("type") != "panel" or not self.scorer or self.scorer.name not in COMPARABLE:
            return {}
        return {"protocol": {"answer": self.scorer.name, "options": [*row.options]} | keys}

    def _matching(
        self, arm: str, unit: Unit, member: Member, team: ArmResult | None
    ) -> dict[str, Any]:
        # Answers come whole, so rounding to the nearest would err the same way on every row.
        # Steps of the golden ratio spread the threshold evenly, and the errors cancel.
        row = unit.row
        leeway = round((0.5 + (row.number + unit.repeat - 2) * _GOLDEN) % 1 * 0.98 + 0.01, 3)
        options: dict[str, Any] = {}
        if arm in MATCHED:
            options = {"tokens": team.tokens if team else 0, "leeway": leeway}
            if team and team.cost and (rates := rates_of(member)):
                options["dollars"] = [round(team.cost, 12), *rates]
        if arm == "vote" and self.scorer:
            options["scorer"] = "own" if self.scorer.function else self.scorer.name
            options |= {"options": [*row.options], "name": programs.entry_point(row)}
        return options

    def _run_id(self, arm: str, unit: Unit, inputs: object) -> str:
        """A run that depends on another's outcome gets a new id if that one is tried again."""
        name = re.sub(r"[^a-z\d]+", "-", arm.lower()).strip("-")[:40]
        mark = "" if name == arm and inputs is None else f"-{_digest(arm, inputs)[:6]}"
        return f"{self.id}-{name or 'arm'}-{unit.row.number}-{unit.repeat}{mark}"


def rates_of(member: Member) -> list[float]:
    """US dollars for a token in and for one out, or nothing if it is free or has no price."""
    model = open_model(member.model)
    rates = [(model.cost(*tokens) or 0) / 1000 for tokens in ((1000, 0), (0, 1000))]
    return rates if any(rates) else []


def with_rule(scenario: dict[str, Any], rule: str) -> list[str]:
    rules = scenario.get("rules", [])
    return list(dict.fromkeys([rules, rule] if isinstance(rules, str) else [*rules, rule]))


def make_plan(options: BenchOptions, scenarios: dict[str, Scenario] | None = None) -> BenchPlan:
    """`scenarios` are the arms, if they are not the options' scenario and its conditions."""
    for name in options.baselines:
        if name not in BASELINES:
            raise InputError(f'there is no baseline "{name}". {suggest(name, BASELINES)}')
    own = bool(options.data or options.baselines)
    scenarios = scenarios or variants(
        options.scenario, options.vary, options.model, options.settings, own=own
    )
    if taken := {name for name in scenarios if name.partition(": ")[0] in BASELINES}:
        raise InputError(f'"{taken.pop()}" is the name of a baseline. Rename that condition.')
    first = next(iter(scenarios.values()))
    data, scorer = _data_and_scorer(options, first)
    concurrency = (first.keys.limits or Limits()).concurrency
    limits = Limits(**{"concurrency": concurrency} | options.budget)
    by_scenario = options.seed is None or ("seed",) in first.settings
    seed = (first.keys.seed if by_scenario else options.seed) or 0
    if options.data and data.input and (topic := first.settings.get(("topic",))):
        raise topic.fault("with --data, each row is the topic. Leave one of them out.")
    for each in scenarios.values():
        _refuse_people(each)
        # A scenario that is made for data may have no topic of its own.
        if options.data:
            check_rows(each, data, options.limit)
        _check(for_row(each, data, data.rows[0]) if options.data else each, limits)
        if options.data and options.data.resolve() in readable_files(each.data, each.folder):
            raise InputError(
                f"the seats could read the answers in {options.data}, which is among the "
                "scenario's documents or in its workspace. Move it elsewhere."
            )
    members = members_of(for_row(first, data, data.rows[0]) if options.data else first)
    if surveys := {} if options.data else survey_arms(scenarios):
        check_columns(options.by, surveys, MOST_GROUPS)
    elif options.by and not options.data:
        raise InputError(
            "--by splits rows of data, or a survey's respondents. Add --data FILE, or use the "
            "protocol `survey` in every condition. Seats that talk together cannot be split."
        )
    else:
        _check_groups(options.by, data)
    plan = BenchPlan(options, scenarios, data, scorer, members, limits, seed, surveys=surveys)
    if plan.runs > MOST_RUNS:
        raise InputError(
            f"rows, repeats and arms come to {plan.runs:,} runs, and a bench's limit is "
            f"{MOST_RUNS:,}. Lower --repeats or --limit, or have fewer arms."
        )
    unit = plan.unit(0)
    ready = replace(plan, best=members[0].name)
    jobs = [plan.job(arm, unit) for arm in ready.arms if arm not in scenarios]
    for job in [*jobs, plan.judging(TEAM, unit, "-")] if scorer and scorer.judged else jobs:
        _check(restore(job.scenario, job.folder), limits)
    return plan


def _data_and_scorer(options: BenchOptions, scenario: Scenario) -> tuple[DataSet, Scorer | None]:
    scorer = scorer_named(options.scorer) if options.scorer else None
    if options.data:
        data = read_data(options.data, options.input, options.target, scenario.keys.vars)
        scorer = scorer or scorer_for(data)
    else:
        data = DataSet([Row(1, scenario.keys.topic, place="the topic")])
        if options.input or options.target or options.limit:
            raise InputError("--input, --target and --limit are about data. Add --data FILE.")
        if options.baselines and not scorer:
            raise InputError("baselines need something to be scored on. Add --data FILE.")
    if options.judge and not (scorer and scorer.judged):
        raise InputError("--judge does nothing without --scorer rubric or pairwise. Remove it.")
    if scorer is None:
        return data, None
    if scorer.name == "choice":
        data = lettered(data, options.first_option)
    for row in data.rows[: options.limit]:
        scorer.check(row)
        if scorer.name == "pairwise" and not row.targets and "solo" not in options.baselines:
            raise InputError(
                f"{row.place}: pairwise needs something to compare with. Name a reference answer "
                "with --target, or add --baselines solo."
            )
    return data, scorer


def _check_groups(fields: Sequence[str], data: DataSet) -> None:
    known = dict.fromkeys(name for row in data.rows for name in row.fields)
    for name in fields:
        if plain(name) not in map(plain, known):
            raise InputError(f'--by: the data has no field "{name}". {suggest(name, known)}')
        if (count := len({row.group(name) for row in data.rows})) > MOST_GROUPS:
            raise InputError(
                f'--by: "{name}" has {count:,} values, and the limit is {MOST_GROUPS}. Name a '
                "field with fewer."
            )


def _refuse_people(scenario: Scenario) -> None:
    if person := next((seat.name for seat in scenario.keys.agents if seat.human), None):
        raise InputError(f'a bench cannot wait for a person. Remove "human" from {person}.')


def _check(scenario: Scenario, limits: Limits) -> None:
    """Putting a conversation together finds wrong names, and prices that a budget lacks."""
    priced = scenario.amended(limits={"cost": limits.cost} if limits.cost else None)
    with priced.locating():
        Conversation(**priced.options())


def _has_survey(protocol: object) -> bool:
    return isinstance(protocol, dict) and any(map(protocol.get, ("survey", "questions", "world")))


def _on_its_own(data: dict[str, Any], run: str) -> dict[str, Any]:
    """Shared files or memories would let one run learn from another."""
    own = {key: value for key, value in data.items() if key != "workspace"}
    own["agents"] = [copy.copy(seat) for seat in data["agents"]]
    for seat in own["agents"]:
        if isinstance(memory := seat.get("memory"), dict) and memory.get("long_term"):
            seat["memory"] = memory | {"long_term": f"{memory['long_term']} {run}"}
    return own


def _digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()
