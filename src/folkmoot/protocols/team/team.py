"""The `team` protocol: checks its keys, and gives each seat its job."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, islice
from typing import Any

from folkmoot.core.errors import InputError
from folkmoot.engine.floor import Floor
from folkmoot.protocols.follow_up import FollowUp
from folkmoot.protocols.interface import BundledProtocol, Forecast, require_present, require_seats
from folkmoot.protocols.rule_lookup import Choice, rule
from folkmoot.protocols.team.deciding import DECIDE
from folkmoot.protocols.team.evaluating import EVALUATE
from folkmoot.protocols.team.executing import EXECUTE
from folkmoot.protocols.team.loop import solve
from folkmoot.protocols.team.options import TeamOptions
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
class Team(TeamOptions, BundledProtocol):
    """A protocol that solves a task in four stages: recruit, decide, execute and evaluate.

    They repeat until the work is accepted, or for `rounds`. The result is the team's last answer,
    and the end's reason says whether it was accepted.
    """

    kind = "team"
    added_seats_read = True

    async def __call__(self, floor: Floor) -> None:
        await solve(Work(floor, self, self.roster(floor.agents)), **self._stages())

    def added_seats(self, agents: Sequence[Agent], wording: Wording) -> list[Agent]:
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

    def follow_up(self, floor: Floor) -> FollowUp:
        roster = self.roster(floor.agents)
        return FollowUp(roster.members, roster.solver, public=True)

    def check(self, agents: Sequence[Agent]) -> None:
        self._stages()
        for office in ("solver", "recruiter", "executor", "evaluator"):
            require_seats(agents, [getattr(self, office)], office)
        if not self._members(agents):
            raise InputError('no seat is left to solve the task. Add an agent, or name a "solver".')
        roster = self.roster(agents)
        require_present(agents, [roster.solver], "a solver")
        if self._evaluation == "review":
            require_present(agents, [s for s in roster.members if s != roster.solver], "a review")
        elif self._evaluation == "rubric":
            require_present(agents, [roster.evaluator], "an evaluator")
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
        """Which of these seats are members, and which has each other job."""
        members = self._members(agents)
        solver = self.solver or members[-1 if self.decide == "pipeline" else 0]
        recruiter, evaluator = (self._holder(office, agents) for office in self._offices)
        return Roster(members, solver, recruiter, self.executor or solver, evaluator)
