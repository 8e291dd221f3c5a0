"""One entry under `agents`, as a seat and the part that it plays."""

import re
from pathlib import Path
from typing import Any, NamedTuple, get_args

from folkmoot.agentverse.config.llms import model_keys
from folkmoot.agentverse.config.section import Section
from folkmoot.agentverse.protocols import plugins
from folkmoot.agentverse.protocols.parsers import PARSERS
from folkmoot.agentverse.protocols.parts import Keeping, Manipulator, MemoryType
from folkmoot.agentverse.protocols.wording import filled
from folkmoot.core.conforming import conformed
from folkmoot.core.errors import inside, suggest
from folkmoot.core.options import Count, parse
from folkmoot.seats.agent import Agent

_TEMPLATES = ("prompt_template", "prepend_prompt_template", "append_prompt_template")
_PLACEHOLDERS = (
    *("agent_name", "role_description", "env_description", "chat_history", "current_time"),
    *("tools", "tool_names", "tool_observation", "task_description", "advice", "solution"),
    *("cnt_critic_agents", "former_solution", "preliminary_solution", "chat_record", "result"),
    *("all_roles", "roles", "all_role_description", "tool_descriptions", "current_turn"),
    *("critic_opinions", "previous_sentence"),
)
_DOLLAR = re.compile(rf"\$\{{\w+\}}|\$(?:{'|'.join(_PLACEHOLDERS)})\b")
_BRACED = re.compile(rf"(?<!\{{)\{{(name|{'|'.join(_PLACEHOLDERS)})\}}(?!\}})")
_WITHIN_ROLE = {
    "police": ("interrogating_form",),
    "prisoner": ("personality", "relationship_with_another"),
}
IDLE = ("agent_type", "verbose", "async_mode")


class TranslatedAgent(NamedTuple):
    seat: dict[str, Any]
    part: dict[str, Any]


def entry_of(agent: Section, kind: str, folder: Path | None) -> TranslatedAgent:
    """What both kinds of config have. With no `folder`, no file is looked for."""
    if not (name := agent.text("name").strip()):
        raise agent.error('the key "name" is missing or empty. Add it.', "name")
    with inside(*agent.path):
        Agent(name)  # Checks the name.
    role = agent.text("role_description")
    if keys := _WITHIN_ROLE.get(kind):
        role = filled(role, {key: agent.text(key) for key in keys})
    # The protocol writes the whole prompt, history and all, as the cue.
    seat = {"name": name, "role": role, **model_keys(agent.child("llm")), "template": "{cue}"}
    part: dict[str, Any] = {
        "agent_type": kind,
        **{key: _template(agent, key) for key in _TEMPLATES},
    }
    part |= _parser(agent, folder) | {"memory": memory_of(agent, "memory")}
    part = {key: value for key, value in part.items() if value}
    if (attempts := agent.get("max_retry", int, 2)) < 2:
        part["ask_again"] = False
    elif attempts > 2:
        agent.differ('"max_retry" is capped: a reply that cannot be read is asked for once more.')
    return TranslatedAgent({key: value for key, value in seat.items() if value != ""}, part)


def _template(agent: Section, key: str) -> str:
    text = agent.text(key)
    if not _DOLLAR.search(text) and _BRACED.search(text):
        agent.differ("Names in plain braces, such as {chat_history}, are filled in as ${...} is.")
        text = _BRACED.sub(r"${\1}", text.replace("$", "$$")).replace("${name}", "${agent_name}")
    for name in re.findall(r"(?<!\$)\$\{(\w+)\}", text):
        if name not in _PLACEHOLDERS:
            agent.differ(f"${{{name}}} is not a placeholder, and is sent as it is written.")
    return text


def _parser(agent: Section, folder: Path | None) -> dict[str, Any]:
    section = agent.child("output_parser", "type")
    if not agent.has("output_parser") and "Action Input" in agent.text("prompt_template"):
        agent.differ(
            'An agent has no "output_parser", so others hear its "Action:" labels too. To take '
            'them off, add "output_parser: nlp_classroom_3players".'
        )
    name = section.text("type").strip() or (_by_folder(folder) if section.given else "dummy")
    if name not in PARSERS:
        found = folder and (name if ".py:" in name else plugins.find(name, folder))
        if not folder or not found:
            raise section.error(
                f'there is no parser "{name}". Put a .py file that registers it beside the '
                f"config's file, or use a built-in one. {suggest(name, PARSERS)}",
                "type",
            )
        with inside(*section.path):
            plugins.loaded(name := found, folder, agent.importer)
    options = {key: value for key, value in section.given.items() if key != "type"}
    if section.has("dimensions"):
        options["dimensions"] = section.get("dimensions", list[str])
    return {
        "output_parser": "" if name == "dummy" else name,
        "parser_options": conformed(options, Any, section.path),
    }


def _by_folder(folder: Path | None) -> str:
    """A mapping with no `type` means the parser that is named after the task."""
    names = ["/".join(folder.parts[-count:]) for count in (2, 1)] if folder else ["dummy"]
    return next((name for name in names if name in PARSERS), names[-1])


def memory_of(agent: Section, key: str) -> dict[str, Any]:
    memory = agent.child(key, "memory_type")
    kind = memory.choice("memory_type", get_args(MemoryType))
    keys = memory.picked(has_summary=bool, max_summary_tlength=Count)
    if kind == "summary":
        keys["prompt_template"] = memory.text("prompt_template")
        memory.differ("A summary memory is updated once before each turn, by the seat's own model.")
    if kind != "chat_history":
        keys = {"memory_type": kind, **keys}
    parse(Keeping, keys, *memory.path)
    memory.finish("llm", "prompt_template", "recursive")
    return keys


def manipulator_of(agent: Section) -> dict[str, Any]:
    section = agent.child("memory_manipulator", "memory_manipulator_type")
    kind = section.choice("memory_manipulator_type", get_args(Manipulator))
    keys = section.picked(importance_threshold=Count)
    section.finish()
    if kind == "basic":
        return {}
    agent.differ("Plans and reflections use Folkmoot's prompts, and recall by words in common.")
    return {"memory_manipulator": kind, **keys}
