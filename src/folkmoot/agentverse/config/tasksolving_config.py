"""Translates a task-solving config."""

import copy
import json
import os
import re
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, get_args

from annotated_types import Ge, Le

from folkmoot.agentverse import tool_names
from folkmoot.agentverse.config.entries import IDLE, TranslatedAgent, entry_of
from folkmoot.agentverse.config.section import Section
from folkmoot.agentverse.protocols.deciding import MOST_LAPS
from folkmoot.agentverse.protocols.parts import Office, Whole
from folkmoot.agentverse.protocols.tasksolving import STAGES, TaskSolving, offices_for
from folkmoot.core.options import Amount, Count
from folkmoot.text.names import fold

_FLAGS = (
    "role_assign_only_once",
    "add_execution_result_to_critic",
    "add_execution_result_to_solver",
)
_USUAL_TOOLS = ("python", "web_search", "read_page", "files")
_Members = Annotated[int, Ge(1), Le(100)]


def tasksolving(config: Section, environment: Section, folder: Path | None) -> dict[str, Any]:
    rule = environment.child("rule")
    stages = {key: rule.child(key, "type") for key in STAGES}
    kinds = {key: stages[key].choice("type", known, key) for key, known in STAGES.items()}
    protocol = {"type": TaskSolving.kind, "max_turn": _rounds(config, environment), **kinds}
    protocol |= stages["decision_maker"].picked(max_inner_turns=Whole)
    protocol |= stages["executor"].picked(timeout=Amount)
    for flag in (flag for flag in _FLAGS if rule.get(flag, bool)):
        protocol[flag] = True
        rule.differ(f'"{flag}: true" is honoured. AgentVerse never read it.')
    agents = _by_office(config)
    entries = _entries(config, agents, offices_for(**kinds), kinds["executor"], folder)
    data: dict[str, Any] = {"topic": config.text("task_description").strip()}
    sources = [stages["executor"], stages["decision_maker"], *agents.values()]
    if kinds["executor"] == "tool-using" or any(each.has("tool_config") for each in sources):
        tools = _tools(config, sources, folder)
        protocol["tool_names"] = [*tools, tool_names.SUBMIT]
        for entry in entries if kinds["executor"] == "tool-using" else ():
            if entry.part["agent_type"] == "executor":
                entry.seat["tools"] = [*map(tool_names.entry, tools), "agentverse:submit_task"]
                data["limits"] = {
                    "tool_calls": stages["executor"].get("max_tool_call_times", Count, 10)
                }
    _caution(config, [environment, rule, stages["decision_maker"]], protocol)
    for section in (environment, rule, *stages.values()):
        section.finish("env_type", "cnt_agents", "num_agents", "tool_config", "tool_retrieval")
    parts = {entry.seat["name"]: entry.part for entry in entries}
    return data | {"agents": [e.seat for e in entries], "protocol": protocol | {"parts": parts}}


def _rounds(config: Section, environment: Section) -> int:
    inner, outer = (each.get("max_rounds", Count) for each in (environment, config))
    said = inner or outer
    rounds: int = environment.get("max_turn", Count) or said or 10
    if said and said != rounds:
        config.differ(f'"max_rounds: {said}" has no effect beside "max_turn: {rounds}".')
    elif said and said != 10 and not environment.has("max_turn"):
        config.differ(f'"max_rounds: {said}" is honoured. AgentVerse ignored it, and allowed 10.')
    return rounds


def _by_office(config: Section) -> dict[str, Section]:
    agents = {}
    for agent in config.children("agents"):
        if not agent.has("agent_type"):
            raise agent.error(
                f'"agent_type" is missing. Add one of: {", ".join(get_args(Office))}.'
            )
        office = agent.choice("agent_type", get_args(Office), "task's agent_type")
        if office in agents:
            config.differ(f"Only the last {office} is used, as in AgentVerse.")
        agents[office] = agent
    return agents


def _entries(
    config: Section, agents: dict[str, Section], used: list[str], executor: str, folder: Path | None
) -> list[TranslatedAgent]:
    """The solver, its critics, and then those whom a stage calls on."""
    members = config.get("cnt_agents", _Members, 1)
    counts = {"solver": 1, "critic": members - 1} | dict.fromkeys(used, 1)
    if executor == "tool-using":
        counts["executor"] = members
    entries, taken = [], set[str]()
    for office, count in ((office, count) for office, count in counts.items() if count):
        if office not in agents:
            raise config.error(f'no agent has "agent_type: {office}". Add one.', "agents")
        first = entry_of(agent := agents[office], office, folder)
        first.part["max_history"] = agent.get("max_history", Whole, 3 if office == "critic" else 5)
        agent.finish(*IDLE, "tool_config")
        for _ in range(count):
            entries.append(entry := copy.deepcopy(first))
            entry.seat["name"] = _unused(first.seat["name"], taken, numbered=count > 1)
    return entries


def _unused(name: str, taken: set[str], *, numbered: bool) -> str:
    stem = re.sub(r"\s+\d+$", "", name)
    names = [f"{stem} {n}" for n in range(1, len(taken) + 2)]
    if not numbered:
        names.insert(0, name)
    taken.add(fold(free := next(each for each in names if fold(each) not in taken)))
    return free


def _tools(config: Section, sources: list[Section], folder: Path | None) -> list[str]:
    written = next(filter(None, [each.text("tool_config") for each in sources]), "")
    if not (file := written and folder and _near(written, folder)):
        config.differ(
            f'The tool_config "{written}" was not found near the config, so the tools are '
            f"Folkmoot's {', '.join(_USUAL_TOOLS)}. No tool server is contacted."
        )
        return list(_USUAL_TOOLS)
    try:
        names = [str(tool["name"]) for tool in json.loads(file.read_bytes())["tools_json"]]
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        raise next(each for each in sources if each.has("tool_config")).error(
            f'{file} must be JSON with "tools_json", a list of functions that each have a "name".',
            "tool_config",
        ) from None
    return tool_names.mapped([name for name in names if name != tool_names.SUBMIT], config.differ)


def _near(written: str, folder: Path) -> Path | None:
    """The path starts at AgentVerse's root, and any part of that tree may have been copied."""
    parts = PureWindowsPath(written).parts
    tails = [Path(written), *(Path(*parts[start:]) for start in range(len(parts)))]
    places = (root / tail for tail in tails for root in (folder, *folder.parents))
    return next((place for place in (*places, Path(written)) if os.path.isfile(place)), None)  # noqa: PTH113


def _caution(config: Section, holders: list[Section], protocol: dict[str, Any]) -> None:
    inner, deciding = protocol.get("max_inner_turns", 3), protocol["decision_maker"]
    for said in [each.get("max_criticizing_rounds", Whole) for each in (config, *holders)]:
        if said not in (None, inner) and deciding in ("vertical-solver-first", "concurrent"):
            config.differ(
                f'"max_criticizing_rounds: {said}" has no effect, as in AgentVerse: there are up '
                f'to {inner} reviews in a round. To change that, set "max_inner_turns".'
            )
    if deciding == "horizontal-tool":
        config.differ(
            f"A discussion that nobody ends stops after {MOST_LAPS} turns for each critic."
        )
    told = {
        "code-test": "The tests run in a sandbox. The model's file path and command are not used.",
        "coverage-test": "Words are matched by Folkmoot's list of their forms, and not by spaCy.",
    }
    if protocol["executor"] in told:
        config.differ(told[protocol["executor"]])
