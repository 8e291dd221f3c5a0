"""Makes the scenarios of baselines and judges from the scenario under test."""

import itertools
import re
from bisect import bisect_right
from dataclasses import dataclass
from typing import Any

from folkmoot.bench.protocols import reference
from folkmoot.bench.wording import words
from folkmoot.protocols.team import Team
from folkmoot.scenario import Scenario
from folkmoot.seats.agent import Agent
from folkmoot.text.templates import Wording, templates

BASELINES = ("solo", "revise", "vote")
MATCHED = ("revise", "vote")
_SEAT_KEYS = (
    *("model", "temperature", "max_tokens", "top_p", "presence_penalty", "frequency_penalty"),
    *("max_words", "reasoning", "stop", "tools", "documents", "evidence", "python"),
)
_SHARED_KEYS = (
    *("model", "rules", "prompts", "documents", "evidence", "embeddings", "images"),
    "on_outage",
)
_LIMITS = ("context", "tool_calls", "tool_result")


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
        staff = team.staff(agents, Wording(scenario.keys.topic, "en", {}))
        roster = team.roster([*agents, *staff])
        named, executor = roster.solver, roster.executor
    agent = min(agents, key=lambda a: ("python" in written[a.name], a.name != named))
    keys = {key: value for key, value in written[agent.name].items() if key in _SEAT_KEYS}
    if "tools" not in keys and "tools" in written.get(executor, ()):
        keys["tools"] = written[executor]["tools"]
    shared = {key: value for key, value in scenario.data.items() if key in _SHARED_KEYS}
    if limits := {k: v for k, v in (scenario.data.get("limits") or {}).items() if k in _LIMITS}:
        shared["limits"] = limits
    role = agent.role if agent.name == named and isinstance(agent.role, str) else ""
    return Solver(agent.name, role, keys, shared)


def judge_scenario(kind: str, model: Any, topic: str, language: str, **options: Any) -> Any:
    seat = {"name": words(language, "judge.name"), "role": words(language, "judge.role")}
    return ({"model": model} if model else {}) | {
        "topic": topic,
        "language": language,
        "agents": [seat],
        "protocol": {"type": reference("judge", kind), "language": language, **options},
    }
