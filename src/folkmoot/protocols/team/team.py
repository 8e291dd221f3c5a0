"""The team's keys, and who holds which office."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, islice
from typing import Annotated, Any, Literal

from annotated_types import Ge, Le

from folkmoot.core.errors import InputError
from folkmoot.core.options import Count, Text
from folkmoot.engine.floor import Floor
from folkmoot.protocols.bundled import Bundled, Forecast, require_seats
from folkmoot.protocols.simulation.rules.choosing import Choice, rule
from folkmoot.protocols.team.deciding import DECIDE
from folkmoot.protocols.team.evaluating import EVALUATE
from folkmoot.protocols.team.executing import EXECUTE
from folkmoot.protocols.team.loop import solve
from folkmoot.protocols.team.recruiting import RECRUIT
from folkmoot.protocols.team.work import Roster, Work
from folkmoot.seats.agent import Agent
from folkmoot.text.templates import LANGUAGES, Wording, templates

_STAGES: dict[str, Mapping[str, Any]] = {
    "recruit": RECRUIT,
    "decide": DECIDE,
    "execute": EXECUTE,
    "evaluate": EVALUATE,
}


@dataclass(frozen=True, kw_only=True)
class Team(Bundled):
    """The result is the team's last answer, and the end's reason says whether it was accepted."""

    kind = "team"

    rounds: Count = 3
    """The most times that the four stages are gone through."""
    recruit: Choice = "fixed"
    """`fixed` roles, `experts` that a model picks and revises on feedback, or a function."""
    decide: Choice = "critics"
    """A solver with `critics`, a `discussion` that it sums up, a `pipeline`, or a function."""
    execute: Choice = "none"
    """`none`, `tests` in the sandbox, `tools`, or a function."""
    evaluate: Choice | None = None
    """`review`, `rubric`, `execution` or a function. By default a rubric, if there is one or an
    evaluator, and otherwise review."""
    solver: Text | None = None
    """The seat that writes the answer. By default the first member, or in a pipeline the last."""
    recruiter: Text | None = None
    """The seat that picks experts. By default, one is added."""
    executor: Text | None = None
    """The seat that writes the tests or uses the tools. By default, the solver."""
    evaluator: Text | None = None
    """The seat that scores by the rubric. By default, one is added."""
    size: Annotated[int, Ge(1), Le(100)] | None = None
    """Seats are added until the team has this many members, for experts to be given to."""
    revisions: Annotated[int, Ge(0)] = 1
    """With `decide: critics`, how many times in a round the solver may answer objections."""
    rubric: dict[Text, str] | Sequence[Text] = ()
    """The criteria, or each with its meaning. By default, correctness and completeness."""
    pass_mark: Annotated[int, Ge(1), Le(10)] = 8
    """The least score out of 10 that is accepted, on every criterion."""
    sandbox: Literal["auto", "monty", "bubblewrap"] = "auto"
    """Where tests run."""

    async def __call__(self, floor: Floor) -> None:
        await solve(Work(floor, self, self.roster(floor.agents)), **self._stages())

    def staff(self, agents: Sequence[Agent], wording: Wording) -> list[Agent]:
        titles, taken = templates(wording.language), {agent.name for agent in agents}
        added = [
            Agent(titles[f"team.{office}"], wording(f"team.{office}_role"))
            for office, needed in self._offices.items()
            if needed and not self._holder(office, agents)
        ]
        names = (wording("team.expert", number=number) for number in count(1))
        wanted = max((self.size or 0) - len(self._members(agents)), 0)
        # Bounded, since a user's wording may leave the number out.
        free = (name for name in islice(names, len(taken) + wanted) if name not in taken)
        return [*(Agent(n, wording("team.expert_role")) for n in islice(free, wanted)), *added]

    def check(self, agents: Sequence[Agent]) -> None:
        self._stages()
        for office in ("solver", "recruiter", "executor", "evaluator"):
            require_seats(agents, [getattr(self, office)], office)
        if not self._members(agents):
            raise InputError('no seat is left to solve the task. Add an agent, or name a "solver".')
        idle = {
            "recruiter": (self.recruit == "fixed", '"recruit: experts"'),
            "size": (self.recruit == "fixed", '"recruit: experts"'),
            "executor": (self.execute == "none", '"execute: tests" or "execute: tools"'),
            "evaluator": (self.evaluate in ("review", "execution"), '"evaluate: rubric"'),
            "rubric": (self.evaluate in ("review", "execution"), '"evaluate: rubric"'),
        }
        for key, (unused, needs) in idle.items():
            if unused and getattr(self, key):
                raise InputError(f'"{key}" does nothing without {needs}. Remove it.', key)
        if self.evaluate == "execution" and self.execute in ("none", "tools"):
            raise InputError(
                '"evaluate: execution" needs "execute: tests", or a function that gives a verdict.',
                "evaluate",
            )

    def forecast(self, agents: Sequence[Agent]) -> Forecast:
        critics, rounds = len(self._members(agents)) - 1, (self.rounds + 2) // 2
        speeches = 1 + (self.execute in ("tests", "tools"))
        questions = sum(self._offices.values()) + critics * (self._evaluation == "review")
        if self.decide == "critics" and critics:
            speeches += self.revisions
            questions += self.revisions * critics
        handed = {"pipeline": 1, "critics": 0}.get(str(self.decide), rounds) * critics
        return Forecast(rounds * speeches + handed, rounds * questions)

    @property
    def _evaluation(self) -> Choice:
        return self.evaluate or ("rubric" if self.rubric or self.evaluator else "review")

    @property
    def _offices(self) -> dict[str, bool]:
        """Whether a built-in stage needs each of the seats that can be added."""
        return {"recruiter": self.recruit == "experts", "evaluator": self._evaluation == "rubric"}

    def _stages(self) -> dict[str, Callable[[Work], Any]]:
        chosen = {key: getattr(self, key) or self._evaluation for key in _STAGES}
        return {key: rule(choice, _STAGES[key], key) for key, choice in chosen.items()}

    def _holder(self, office: str, agents: Sequence[Agent]) -> str:
        if (named := getattr(self, office)) or not self._offices[office]:
            return named or ""
        titles = {templates(language)[f"team.{office}"] for language in LANGUAGES}
        return next((agent.name for agent in agents if agent.name in titles), "")

    def _members(self, agents: Sequence[Agent]) -> list[str]:
        officers = {self.executor, *(self._holder(office, agents) for office in self._offices)}
        return [a.name for a in agents if a.name == self.solver or a.name not in officers]

    def roster(self, agents: Sequence[Agent]) -> Roster:
        members = self._members(agents)
        solver = self.solver or members[-1 if self.decide == "pipeline" else 0]
        recruiter, evaluator = (self._holder(office, agents) for office in self._offices)
        return Roster(members, solver, recruiter, self.executor or solver, evaluator)
