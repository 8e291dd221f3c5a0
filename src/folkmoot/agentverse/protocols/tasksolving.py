"""Task solving: the team's loop, with stages that speak through a config's own templates."""

from collections.abc import Sequence
from dataclasses import dataclass

from folkmoot.agentverse.protocols.deciding import DECISION_MAKERS
from folkmoot.agentverse.protocols.executing import EXECUTORS
from folkmoot.agentverse.protocols.options import TaskSolvingOptions
from folkmoot.agentverse.protocols.panel import TaskPanel
from folkmoot.agentverse.protocols.parts import check_parts
from folkmoot.agentverse.protocols.staffing import assign_roles, evaluate
from folkmoot.core.errors import InputError, suggest
from folkmoot.engine.floor import Floor
from folkmoot.protocols.interface import BundledProtocol, Forecast
from folkmoot.protocols.team.loop import solve
from folkmoot.protocols.team.options import TeamOptions
from folkmoot.protocols.team.work import Roster, Work
from folkmoot.seats.agent import Agent

STAGES = {
    "role_assigner": ("role_description", "role_description_name", "dummy"),
    "decision_maker": tuple(DECISION_MAKERS),
    "executor": tuple(EXECUTORS),
    "evaluator": ("basic", "basic-message", "none", "dummy"),
}
"""The first of each is its default."""


def offices_for(
    role_assigner: str, decision_maker: str, executor: str, evaluator: str
) -> list[str]:
    """The agent types that these stages call on, beside the critics."""
    needed = {
        "solver": True,
        "role_assigner": role_assigner != "dummy",
        "executor": executor in ("code-test", "tool-using"),
        "evaluator": evaluator.startswith("basic"),
        "manager": decision_maker == "dynamic",
    }
    return [office for office, used in needed.items() if used]


@dataclass(frozen=True, kw_only=True)
class TaskSolving(TaskSolvingOptions, BundledProtocol):
    """The result is the last plan, and the end's reason says whether it was accepted."""

    kind = "agentverse:tasksolving"

    def __post_init__(self) -> None:
        for key, known in STAGES.items():
            if (name := getattr(self, key)) not in known:
                raise InputError(f'there is no {key} "{name}". {suggest(name, known)}', key)

    async def __call__(self, floor: Floor) -> None:
        solver = self.seats("solver")[0]
        roster = Roster([solver, *self.seats("critic")], solver, "", solver, "")
        panel = TaskPanel(work := Work(floor, TeamOptions(rounds=self.max_turn), roster), self)
        await solve(
            work,
            recruit=lambda _: assign_roles(panel),
            decide=lambda _: DECISION_MAKERS[self.decision_maker](panel),
            execute=lambda _: EXECUTORS[self.executor](panel),
            evaluate=lambda _: evaluate(panel),
        )

    def check(self, agents: Sequence[Agent]) -> None:
        check_parts(self.parts, agents)
        for office in offices_for(*(getattr(self, key) for key in STAGES)):
            if not self.seats(office):
                raise InputError(f'no part has "agent_type: {office}". Add one.', "parts")

    def forecast(self, agents: Sequence[Agent]) -> Forecast:
        critics, others = len(self.seats("critic")), len(agents) - len(self.seats("critic"))
        repeated = self.decision_maker in ("vertical-solver-first", "concurrent", "horizontal-tool")
        return Forecast((self.max_turn + 2) // 2 * (others + critics + repeated * (critics + 1)))

    @property
    def runs_code(self) -> bool:
        return self.executor == "code-test"
