"""Makes the scenarios of baselines and judges from the scenario under test."""

import itertools
import json
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from folkmoot.bench.protocols import reference
from folkmoot.bench.wording import words
from folkmoot.core.limits import Limits
from folkmoot.core.marks import KeyMark, marks_of
from folkmoot.core.named_files import located
from folkmoot.models.factory import default_name
from folkmoot.protocols.panel_confidence import model_name
from folkmoot.protocols.team import Team
from folkmoot.scenario import Scenario
from folkmoot.scenario.keys import Keys, Seat
from folkmoot.seats.agent import Agent
from folkmoot.text.templates import Wording, templates

BASELINES = ("solo", "revise", "vote")
MATCHED = ("revise", "vote")
_CAPS = ("max_tokens", "max_words")
Entry = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Member:
    """One of a team's models, as it stands alone in a baseline with all that the team has."""

    name: str
    """The model's."""
    seat: str
    role: str
    """Empty where the seat's own is a part in a discussion, which would handicap it alone."""
    keys: Entry
    shared: Entry
    tests: Entry | None
    """How the team tries an answer out, if it does."""
    borrows: bool
    """It has tools, documents or tests that the solver's own seat lacks."""

    @property
    def model(self) -> Any:
        return self.keys.get("model") or self.shared.get("model")

    def scenario(self, kind: str, language: str, **options: Any) -> Entry:
        name = self.seat if self.role else words(language, "baseline.name")
        role = self.role or words(language, "baseline.role")
        seats = [{"name": name, "role": role, "verbatim": True, **self.keys}]
        if kind in MATCHED:
            # It never speaks, and no prompt names it. With one seat, a single empty reply would
            # fail the whole run, where a team would go on.
            model = {"model": self.model} if self.model else {}
            seats.append({"name": words(language, "baseline.clerk"), **model})
        options |= {"tests": self.tests} if self.tests else {}
        protocol = {"type": reference("baseline", kind), "language": language, **options}
        prompts = dict(self.shared.get("prompts") or {})
        system = prompts.get("system") or templates(language)["system"]
        prompts["system"] = re.sub(r"\{company\}\n?", "", system)
        return self.shared | {"agents": seats, "protocol": protocol, "prompts": prompts}


def members_of(scenario: Scenario) -> list[Member]:
    """One for each distinct model. First is a team's solver or, elsewhere, the first model seat."""
    options, entries = scenario.options(code=False), scenario.keys.agents
    agents: list[Agent] = options["agents"]
    ends = list(itertools.accumulate(entry.size for entry in entries))
    written = {a.name: scenario.data["agents"][bisect_right(ends, n)] for n, a in enumerate(agents)}
    named, executor, tests = agents[0].name if len(entries) == 1 else "", "", None
    if isinstance(team := options["protocol"], Team):
        staff = team.added_seats(agents, Wording(scenario.keys.topic, "en", {}))
        roster = team.roster([*agents, *staff])
        named, executor, tests = roster.solver, roster.executor, _tests_of(scenario, team)
    solver = min(agents, key=lambda a: ("python" in written[a.name], a.name != named))
    seats: list[Entry] = [written[solver.name], *scenario.data["agents"]]
    own, equipment = _inherited(seats[0], Seat), _equipment(seats)
    had = _equipment([{"tools": written.get(executor, {}).get("tools")} | own])
    role = solver.role if solver.name == named and isinstance(solver.role, str) else ""
    borrows = equipment != had or bool(tests)
    first = Member("", solver.name, role, own | equipment, _shared(scenario), tests, borrows)
    distinct: dict[str, Entry] = {}
    for seat in [each for each in seats if "python" not in each] or seats[:1]:
        # A model that reasons is, in effect, another and a stronger one.
        model = [seat.get("model") or first.shared.get("model"), seat.get("reasoning")]
        distinct.setdefault(json.dumps(model), seat)
    members = [first]
    if len(distinct) > 1:
        caps = _loosest_caps(distinct.values())
        members = [replace(first, keys=_uncapped(s) | caps | equipment) for s in distinct.values()]
    return _named(members)


def _tests_of(scenario: Scenario, team: Team) -> Entry | None:
    protocol = scenario.data.get("protocol")
    execute = protocol.get("execute") if isinstance(protocol, dict) else None
    if not isinstance(execute, str) or execute in ("none", "tools"):
        return None
    if ".py:" in execute:
        file, _, function = execute.rpartition(":")
        execute = f"{located(file, scenario.folder)}:{function}"
    return {"execute": execute, "rounds": team.rounds, "sandbox": team.sandbox}


def _shared(scenario: Scenario) -> Entry:
    shared = _inherited(scenario.data, Keys)
    # A baseline declares no variables, so it gets these with their values in them.
    shared |= {key: getattr(scenario.keys, key) for key in ("rules", "prompts") if key in shared}
    if limits := _inherited(scenario.data.get("limits") or {}, Limits):
        shared["limits"] = limits
    return shared


def _equipment(seats: Iterable[Entry]) -> Entry:
    """All the seats' tools and documents, each once."""
    found: dict[str, dict[str, Any]] = {"tools": {}, "documents": {}}
    for seat, (key, held) in itertools.product(seats, found.items()):
        given = seat.get(key) or []
        for each in given if isinstance(given, list) else [given]:
            held.setdefault(json.dumps(_identity(each), sort_keys=True), each)
    return {key: list(held.values()) for key, held in found.items() if held}


def _identity(entry: Any) -> Any:
    """Two entries for one built-in tool would give two tools of one name."""
    if isinstance(entry, Mapping) and "use" in entry and entry["use"] != "mcp":
        return entry.get("name") or entry["use"]
    return entry


def _uncapped(seat: Entry) -> Entry:
    return {key: value for key, value in _inherited(seat, Seat).items() if key not in _CAPS}


def _loosest_caps(seats: Iterable[Entry]) -> Entry:
    """A cap that suits a critic would cut short a whole answer."""
    given = {cap: [seat.get(cap) for seat in seats] for cap in _CAPS}
    return {cap: max(filter(None, values)) for cap, values in given.items() if all(values)}


def _named(members: Sequence[Member]) -> list[Member]:
    seen, named = Counter[str](), []
    for member in members:
        name = model_name(member.model or default_name() or "local")
        level = member.keys.get("reasoning")
        seen[name := f"{name}, reasoning {level}" if level and len(members) > 1 else name] += 1
        named.append(replace(member, name=name if seen[name] == 1 else f"{name} ({seen[name]})"))
    return named


def _inherited(written: Entry, kind: type) -> Entry:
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
