"""Translates a simulation's config."""

import ast
import re
from pathlib import Path
from typing import Any, get_args

from folkmoot.agentverse import tool_names
from folkmoot.agentverse.config.entries import (
    IDLE,
    TranslatedAgent,
    entry_of,
    manipulator_of,
    memory_of,
)
from folkmoot.agentverse.config.section import Section
from folkmoot.agentverse.protocols.options import Grouping
from folkmoot.agentverse.protocols.parts import Player, Whole
from folkmoot.agentverse.protocols.selectors import is_student
from folkmoot.agentverse.protocols.simulation import RULES, Simulation
from folkmoot.agentverse.protocols.tool_use import MOST_CALLS
from folkmoot.core.options import Count, Text

ENVIRONMENTS = (
    *("sim-basic", "basic", "prisoner_dilemma", "reflection", "pokemon"),
    *("sde_team_given_tests", "sde_team"),
)
_HANDS = re.compile(r"raise[ _]?(your |their |a )?hand|举手", re.IGNORECASE)
_TOWN_STEPS, _ENDLESS = 10, 1000
_TOWN_CLOCK = {"current_time": "2021-01-01 08:00:00", "time_delta": 300}


def simulation(config: Section, environment: Section, folder: Path | None) -> dict[str, Any]:
    kind = environment.choice("env_type", ENVIRONMENTS)
    agents = list(config.children("agents"))
    title = config.text("name").strip() or (folder and folder.name) or "A simulation"
    protocol: dict[str, Any] = {"type": Simulation.kind, "title": title}
    protocol |= {"max_turns": environment.get("max_turns", Count, 10)} | _rules(environment)
    protocol |= _world(environment, kind, agents, protocol["max_turns"])
    names = [agent.text("name").strip() for agent in agents]
    entries = [_entry(agent, names, folder) for agent in agents]
    for index, name in enumerate(names):
        if name in names[:index]:
            raise agents[index].error(f'two agents are called "{name}". Rename one.', "name")
    _caution(config, protocol, entries)
    environment.finish("task_name")
    return {
        "topic": title,
        "agents": [entry.seat for entry in entries],
        "protocol": protocol | {"parts": {e.seat["name"]: e.part for e in entries}},
    }


def _rules(environment: Section) -> dict[str, Any]:
    rule, keys = environment.child("rule"), dict[str, Any]()
    options: dict[str, dict[str, Any]] = {
        "visibility": {
            "grouping": Grouping,
            "student_per_group": Count,
            "num_discussion_turn": Count,
        },
        "describer": {"start_prompt": str, "end_prompt": str},
    }
    for key, known in RULES.items():
        section = rule.child(key, "type")
        keys[key] = section.choice("type", known, key)
        keys |= section.picked(**options.get(key, {})) if keys[key] == "classroom" else {}
        section.finish()
    rule.finish()
    return keys


def _world(environment: Section, kind: str, agents: list[Section], steps: int) -> dict[str, Any]:
    keys = environment.picked(current_time=str, time_delta=Whole)
    if own := next(filter(None, [agent.text("current_time") for agent in agents]), ""):
        keys.setdefault("current_time", own)
    if environment.has("unit_tests"):
        keys["unit_tests"] = _tests(environment)
    if kind != "pokemon":
        return keys
    steps = _TOWN_STEPS if steps > _ENDLESS else steps
    environment.differ(
        f"No game client drives the town: everyone acts in each of {steps} steps, and a move takes "
        'one step. For more, lower "max_turns" to the number wanted, up to 1,000.'
    )
    places = {
        place.get("name", Text, "-"): place.get("init_agents", list[Text], [])
        for place in environment.children("locations", "name")
    }
    return _TOWN_CLOCK | keys | {"max_turns": steps, "order": "concurrent", "locations": places}


def _tests(environment: Section) -> list[str]:
    given = environment.get("unit_tests", str | list[str])
    try:
        tests = ast.literal_eval(given.strip()) if isinstance(given, str) else given
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        tests = None
    if not isinstance(tests, list) or not all(isinstance(test, str) for test in tests):
        raise environment.error(
            '"unit_tests" must be a list of quoted statements, as in ["assert f(1) == 2"].',
            "unit_tests",
        )
    return [test for test in tests if test.strip()]


def _entry(agent: Section, names: list[str], folder: Path | None) -> TranslatedAgent:
    kind = agent.choice("agent_type", get_args(Player), "simulation's agent_type")
    seat, part = entry = entry_of(agent, kind, folder)
    if "prompt_template" not in part:
        raise agent.error(f'{seat["name"]} has no "prompt_template". Add one.', "prompt_template")
    part |= manipulator_of(agent)
    part.get("memory", {}).pop("has_summary", None)
    given = agent.get("receiver", str | list[str], ["all"])
    if "all" not in (receivers := [given] if isinstance(given, str) else given):
        part["receiver"] = [name for name in receivers if name in names]
        for name in (name for name in receivers if name not in names):
            agent.differ(f'The receiver "{name}" is not an agent, and is left out.')
    if kind == "tool":
        agent.differ(f"An agent may use {MOST_CALLS} tools in a turn, and not any number.")
        wanted = [
            tool.text("tool_name").strip(" ,") for tool in agent.children("tools", "tool_name")
        ]
        if tools := tool_names.mapped(wanted, agent.differ):
            seat["tools"] = list(map(tool_names.entry, tools))
        if memory := memory_of(agent, "tool_memory"):
            part["tool_memory"] = memory
    agent.finish(*IDLE)
    return entry


def _caution(config: Section, protocol: dict[str, Any], entries: list[TranslatedAgent]) -> None:
    raising = any(_HANDS.search(entry.part["prompt_template"]) for entry in entries)
    if raising and protocol["order"] != "classroom":
        config.differ(
            f'Raising a hand has no effect under the order "{protocol["order"]}". For that, set '
            'the order and the selector to "classroom".'
        )
    names = [entry.seat["name"] for entry in entries[1:]]
    if protocol["selector"] == "classroom" and any(map(is_student, names)):
        for name in (name for name in names if not is_student(name)):
            config.differ(f'Nobody hears {name}, whose name does not begin with "Student".')
    if protocol["selector"] == "sde_team_given_tests":
        config.differ("The tests run in a sandbox, and the tester's model is not called.")
    elif protocol["selector"] == "sde_team":
        config.differ("The tests run in a sandbox, and no BMTools server is contacted.")
