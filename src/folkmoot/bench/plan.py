"""What a bench is to run, checked in full before anything is paid for."""

import copy
import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from folkmoot.bench.baselines import BASELINES, MATCHED, Solver, judge_scenario, solver_of
from folkmoot.bench.conditions import TEAM, variants
from folkmoot.bench.data import DataSet, Row, listed, read_data
from folkmoot.bench.jobs import Job
from folkmoot.bench.row_scenarios import check_rows, for_row, whole_task
from folkmoot.bench.scoring import programs
from folkmoot.bench.scoring.scorers import Scorer, scorer_for, scorer_named
from folkmoot.bench.wording import words
from folkmoot.conversation import Conversation
from folkmoot.core.errors import InputError, suggest
from folkmoot.core.limits import Limits
from folkmoot.core.named_files import located
from folkmoot.scenario import Scenario, restore
from folkmoot.scenario.inputs import python_files, readable_files
from folkmoot.scenario.overlay import Setting
from folkmoot.text.templates import language_of

MOST_RUNS = 1_000_000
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
    solver: Solver
    limits: Limits
    seed: int
    id: str = ""
    """What the ids of its runs begin with."""

    @property
    def arms(self) -> list[str]:
        return [*self.scenarios, *self.options.baselines]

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
        return self.size * len(self.arms)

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

    def job(self, arm: str, unit: Unit, tokens: int = 0) -> Job:
        """`tokens` are the team's on this unit, for a baseline that is matched to them."""
        scenario, row = self.scenarios.get(arm, self.first), unit.row
        scenario = for_row(scenario, self.data, row) if self.options.data else scenario
        keys = scenario.keys
        language = keys.language or language_of(keys.topic)
        options = self._matching(arm, unit, tokens) if arm not in self.scenarios else {}
        run = self._run_id(arm, unit, options.get("tokens"))
        if arm in self.scenarios:
            data = _on_its_own(scenario.data, run)
        else:
            solver = solver_of(scenario) if keys.vars or keys.based_on else self.solver
            data = solver.scenario(arm, language, **options)
            data["topic"] = whole_task(scenario, self.data, row)
        data |= {"language": language}
        if self.scorer and self.scorer.instruction:
            rules, form = data.get("rules", []), words(language, self.scorer.instruction)
            data["rules"] = [rules, form] if isinstance(rules, str) else [*rules, form]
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
        model = self.options.judge or self.solver.model
        data = judge_scenario(self.scorer.name, model, task, language, **options)
        run = self._run_id(f"judge-{arm}", unit, (answer, reference))
        return Job(run, data, str(self.first.folder), int(_digest(self.seed, *unit.key)[:7], 16))

    def _matching(self, arm: str, unit: Unit, tokens: int) -> dict[str, Any]:
        # Answers come whole, so rounding to the nearest would err the same way on every row.
        # Steps of the golden ratio spread the threshold evenly, and the errors cancel.
        row = unit.row
        leeway = round((0.5 + (row.number + unit.repeat - 2) * _GOLDEN) % 1 * 0.98 + 0.01, 3)
        options: dict[str, Any] = {"tokens": tokens, "leeway": leeway} if arm in MATCHED else {}
        if arm == "vote" and self.scorer:
            options["scorer"] = "own" if self.scorer.function else self.scorer.name
            options |= {"options": [*row.options], "name": programs.entry_point(row)}
        return options

    def _run_id(self, arm: str, unit: Unit, inputs: object) -> str:
        """A run that depends on another's outcome gets a new id if that one is tried again."""
        name = re.sub(r"[^a-z\d]+", "-", arm.lower()).strip("-")[:40]
        mark = "" if name == arm and inputs is None else f"-{_digest(arm, inputs)[:6]}"
        return f"{self.id}-{name or 'arm'}-{unit.row.number}-{unit.repeat}{mark}"


def make_plan(options: BenchOptions) -> BenchPlan:
    for name in options.baselines:
        if name not in BASELINES:
            raise InputError(f'there is no baseline "{name}". {suggest(name, BASELINES)}')
    own = bool(options.data or options.baselines)
    scenarios = variants(options.scenario, options.vary, options.model, options.settings, own=own)
    if taken := set(scenarios) & set(BASELINES):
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
    solver = solver_of(for_row(first, data, data.rows[0]) if options.data else first)
    plan = BenchPlan(options, scenarios, data, scorer, solver, limits, seed)
    if plan.runs > MOST_RUNS:
        raise InputError(
            f"rows, repeats and arms come to {plan.runs:,} runs, and a bench's limit is "
            f"{MOST_RUNS:,}. Lower --repeats or --limit, or have fewer arms."
        )
    unit = plan.unit(0)
    jobs = [plan.job(arm, unit) for arm in options.baselines]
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
    for row in data.rows[: options.limit]:
        scorer.check(row)
        if scorer.name == "pairwise" and not row.targets and "solo" not in options.baselines:
            raise InputError(
                f"{row.place}: pairwise needs something to compare with. Name a reference answer "
                "with --target, or add --baselines solo."
            )
    return data, scorer


def _refuse_people(scenario: Scenario) -> None:
    if person := next((seat.name for seat in scenario.keys.agents if seat.human), None):
        raise InputError(f'a bench cannot wait for a person. Remove "human" from {person}.')


def _check(scenario: Scenario, limits: Limits) -> None:
    """Putting a conversation together finds wrong names, and prices that a budget lacks."""
    priced = scenario.amended(limits={"cost": limits.cost} if limits.cost else None)
    with priced.locating():
        Conversation(**priced.options())


def _has_survey(protocol: object) -> bool:
    return isinstance(protocol, dict) and any(map(protocol.get, ("survey", "world")))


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
