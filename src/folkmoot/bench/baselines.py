"""Makes the scenarios of baselines and judges from the scenario under test."""

import itertools
import re
from bisect import bisect_right
from dataclasses import dataclass
from typing import Any

from folkmoot.bench.protocols import reference
from folkmoot.bench.wording import words
from folkmoot.core.limits import Limits
from folkmoot.core.marks import KeyMark, marks_of
from folkmoot.protocols.team import Team
from folkmoot.scenario import Scenario
from folkmoot.scenario.keys import Keys, Seat
from folkmoot.seats.agent import Agent
from folkmoot.text.templates import Wording, templates

BASELINES = ("solo", "revise", "vote")
MATCHED = ("revise", "vote")


@dataclass(frozen=True, slots=True)
class Solver:
    """The seat that stands alone in a baseline."""

    name: str
    role: str
    """Empty where its own is a part in a discussion, which would handicap it alone."""
    keys: dict[str, Any]
    shared: dict[str, Any]

    @property
    def model(self) -> Any:
        return self.keys.get("model") or self.shared.get("model")

    def scenario(self, kind: str, language: str, **options: Any) -> dict[str, Any]:
        name = self.name if self.role else words(language, "baseline.name")
        role = self.role or words(language, "baseline.role")
        seats = [{"name": name, "role": role, "verbatim": True, **self.keys}]
        if kind in MATCHED:
            # It never speaks, and no prompt names it. With one seat, a single empty reply would
            # fail the whole run, where a team would go on.
            model = {"model": self.model} if self.model else {}
            seats.append({"name": words(language, "baseline.clerk"), **model})
        protocol = {"type": reference("baseline", kind), "language": language, **options}
        prompts = dict(self.shared.get("prompts") or {})
        system = prompts.get("system") or templates(language)["system"]
        prompts["system"] = re.sub(r"\{company\}\n?", "", system)
        return self.shared | {"agents": seats, "protocol": protocol, "prompts": prompts}


def solver_of(scenario: Scenario) -> Solver:
    """A team's solver or, in any other scenario, the first seat that a model fills."""
    options, entries = scenario.options(code=False), scenario.keys.agents
    agents: list[Agent] = options["agents"]
    ends = list(itertools.accumulate(entry.size for entry in entries))
    written = {a.name: scenario.data["agents"][bisect_right(ends, n)] for n, a in enumerate(agents)}
    named, executor = agents[0].name if len(entries) == 1 else "", ""
    if isinstance(team := options["protocol"], Team):
        staff = team.added_seats(agents, Wording(scenario.keys.topic, "en", {}))
        roster = team.roster([*agents, *staff])
        named, executor = roster.solver, roster.executor
    agent = min(agents, key=lambda a: ("python" in written[a.name], a.name != named))
    keys = _inherited(written[agent.name], Seat)
    if "tools" not in keys and "tools" in written.get(executor, ()):
        keys["tools"] = written[executor]["tools"]
    shared = _inherited(scenario.data, Keys)
    # A baseline declares no variables, so it gets these with their values in them.
    shared |= {key: getattr(scenario.keys, key) for key in ("rules", "prompts") if key in shared}
    if limits := _inherited(scenario.data.get("limits") or {}, Limits):
        shared["limits"] = limits
    role = agent.role if agent.name == named and isinstance(agent.role, str) else ""
    return Solver(agent.name, role, keys, shared)


def _inherited(written: dict[str, Any], kind: type) -> dict[str, Any]:
    marks = marks_of(kind)
    return {key: value for key, value in written.items() if KeyMark.INHERITED in marks[key]}


def judge_scenario(kind: str, model: Any, topic: str, language: str, **options: Any) -> Any:
    seat = {"name": words(language, "judge.name"), "role": words(language, "judge.role")}
    return ({"model": model} if model else {}) | {
        "topic": topic,
        "language": language,
        "agents": [seat],
        "protocol": {"type": reference("judge", kind), "language": language, **options},
    }
