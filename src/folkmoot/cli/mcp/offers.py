"""The tools that the server offers: their arguments, and the run that a call stands for."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator, ValidationError

from folkmoot.cli.mcp.budget import CallBudget, budget_schema
from folkmoot.cli.mcp.folders import AllowedFolders
from folkmoot.conversation import Conversation
from folkmoot.core.errors import InputError, suggest
from folkmoot.core.seats import is_model
from folkmoot.protocols.council.framing import MOST_OPTIONS
from folkmoot.scenario import Scenario, load
from folkmoot.scenario.chats import is_chat
from folkmoot.scenario.originals import original
from folkmoot.scenario.question import council_for
from folkmoot.scenario.readiness import readiness
from folkmoot.scenario.scenario import asked
from folkmoot.store import RunStore
from folkmoot.tools.options import ToolOptions

LONGEST_TEXT = 1_000_000
MOST_PATHS = 200
_LONGEST_TOOL_NAME = 64
_DECIDE = (
    "Put a question to a council of language-model agents. They weigh the options, vote in secret, "
    "and return a memo in Markdown with a recommendation, the vote and any dissent."
)
_SLOW = "It makes many model calls, and may take minutes."

Arguments = Mapping[str, Any]


@dataclass(frozen=True)
class OfferedTool:
    name: str
    description: str
    schema: dict[str, Any]
    scenario_for: Callable[[Arguments], Scenario]
    warnings: Sequence[str]
    """What would stop a run, such as a missing key."""
    chat: bool = False

    def conversation(self, arguments: Arguments, store: RunStore) -> Conversation:
        """Raises InputError, before any model is called."""
        # Clients send null for an argument that the model left out.
        given = {key: value for key, value in arguments.items() if value is not None}
        if error := next(Draft202012Validator(self.schema).iter_errors(given), None):
            raise InputError(_explained(error))
        scenario = self.scenario_for(given)
        talk = Conversation.from_file(scenario, limits=given.get("budget"), store=store)
        if self.chat:
            talk.add_message(given["message"])
        return talk


def offers_of(
    sources: Sequence[str], models: Sequence[str], folders: AllowedFolders, budget: CallBudget
) -> list[OfferedTool]:
    """Raises InputError for a scenario that no call could run."""
    offers = {"decide": _decide(models, folders, budget)}
    for source in sources:
        scenario = budget.applied_to(load(source).amended(model=models[0] if models else None))
        if (name := _tool_name(source, scenario)) in offers:
            raise InputError(f'two tools would be called "{name}". Rename or leave out {source}.')
        offers[name] = _scenario_tool(name, scenario)
    return list(offers.values())


def _decide(models: Sequence[str], folders: AllowedFolders, budget: CallBudget) -> OfferedTool:
    def council(question: str, files: Sequence[str] = (), options: Sequence[str] = ()) -> Scenario:
        paths = folders.paths_of(files)
        return budget.applied_to(council_for(question, models, paths=paths, options=options))

    def scenario_for(given: Arguments) -> Scenario:
        return council(given["question"], given.get("files", ()), given.get("options", ()))

    keys = {
        "question": _text("What is to be decided, with all the background that the council needs."),
        "options": _texts(
            "What there is to choose between. By default the chair draws them up.", 2 * MOST_OPTIONS
        ),
    }
    if places := ", ".join(map(str, folders.folders)):
        keys["files"] = _texts(f"Files and folders to quote as evidence, in: {places}", MOST_PATHS)
    sample = council(_DECIDE)
    schema = _schema(keys, ["question"], sample)
    return OfferedTool("decide", f"{_DECIDE} {_SLOW}", schema, scenario_for, _checked(sample))


def _scenario_tool(name: str, scenario: Scenario) -> OfferedTool:
    declared, chat = scenario.keys.vars, is_chat(scenario)
    if _needs_person(scenario):
        raise InputError(
            f'"{name}" needs a person, for a seat or to approve a tool, and a tool call has no way '
            "to ask one. Leave it out, and use `folkmoot run` for it."
        )
    if taken := declared.keys() & {"budget", *(["message"] if chat else [])}:
        raise InputError(f'"{name}" has a variable "{min(taken)}", as its tool does. Rename it.')
    keys = {key: _text(f"The scenario's value for {key}.", blank=True) for key in declared}
    required = [key for key, default in declared.items() if default is None]
    takes_topic = "topic" not in declared and (scenario.lacks_topic or _takes_topic(scenario))
    if takes_topic:
        own = "" if scenario.lacks_topic else f" By default: {scenario.data['topic']:.300}"
        keys = {"topic": _text(f"The question or task.{own}")} | keys
        required += ["topic"] if scenario.lacks_topic else []
    if chat:
        keys = {"message": _text("The message to answer. Earlier calls are not remembered.")} | keys
        required.append("message")

    def scenario_for(given: Arguments) -> Scenario:
        values = {key: given[key] for key in declared if key in given}
        return asked(scenario, given.get("topic") if takes_topic else None, values)

    about = f"Run the conversation among language-model agents called {name}, and give its result."
    description = " ".join(filter(None, (about, scenario.keys.description, "" if chat else _SLOW)))
    schema = _schema(keys, required, scenario)
    return OfferedTool(name, description, schema, scenario_for, _checked(scenario), chat)


def _checked(scenario: Scenario) -> list[str]:
    """Raises InputError unless its seats, protocol and limits fit together. Gives any warnings."""
    options = scenario.options(code=False)
    with scenario.locating():
        Conversation(**options).close()
    own_code = [bool(seat.python) for seat in scenario.keys.agents for _ in range(seat.size)]
    pairs = zip(options["agents"], own_code, strict=True)
    seats = [agent for agent, code in pairs if agent.model or (is_model(agent) and not code)]
    return readiness(scenario, seats).warnings


def _tool_name(source: str, scenario: Scenario) -> str:
    file = scenario.file or Path(source).resolve()
    name = file.parent.name if file.stem.lower() in ("scenario", "config") else file.stem
    # What every model service accepts as the name of a tool.
    return re.sub(r"[^A-Za-z0-9_-]+", "_", name).strip("_")[:_LONGEST_TOOL_NAME] or "scenario"


def _takes_topic(scenario: Scenario) -> bool:
    cases = original(scenario.keys.based_on).cases if scenario.keys.based_on else []
    only_its_own = bool(cases and cases[0].refuse) and not (cases[0].when or cases[0].accepts)
    return not (only_its_own or is_chat(scenario) or any(case.var for case in cases))


def _needs_person(scenario: Scenario) -> bool:
    for seat in scenario.keys.agents:
        tools = seat.tools if isinstance(seat.tools, list) else [seat.tools]
        if seat.human or any(isinstance(tool, ToolOptions) and tool.approval for tool in tools):
            return True
    return False


def _text(description: str, *, blank: bool = False) -> dict[str, Any]:
    text = {"type": "string", "description": description, "maxLength": LONGEST_TEXT}
    return text if blank else text | {"pattern": r"\S"}


def _texts(description: str, most: int) -> dict[str, Any]:
    item = {"type": "string", "pattern": r"\S", "maxLength": 4096}
    return {"type": "array", "description": description, "items": item, "maxItems": most}


def _schema(keys: dict[str, Any], required: list[str], scenario: Scenario) -> dict[str, Any]:
    properties = keys | {"budget": budget_schema(scenario)}
    closed = {"required": required, "additionalProperties": False}
    return {"type": "object", "properties": properties} | closed


def _explained(error: ValidationError) -> str:
    """The library's own messages repeat the value, which may be huge."""
    name, rule = ".".join(map(str, error.path)), error.validator_value
    given: Any = error.instance
    schema: Any = error.schema
    match str(error.validator):
        case "additionalProperties":
            unknown = next(key for key in given if key not in schema["properties"])
            if unknown == "files" and "question" in schema["properties"]:
                return "this server may read no files. Ask its owner to add --allow-folder."
            return f'there is no argument "{unknown:.60}". {suggest(unknown, schema["properties"])}'
        case "required":
            missing = next(key for key in schema["required"] if key not in given)
            return f'the argument "{missing}" is missing. Add it.'
        case "maximum":
            return f'"{name}" can be at most {rule:,}. Only the server\'s owner can raise that.'
        case "maxLength" | "maxItems":
            unit = "characters" if isinstance(given, str) else "items"
            return f'"{name}" has {len(given):,} {unit}, and the limit is {rule:,}. Shorten it.'
        case "pattern":
            return f'"{name}" is empty. Fill it in.'
        case "exclusiveMinimum":
            return f'"{name}" must be more than 0.'
    return f'"{name}" must be of the JSON type {rule}, not {given!r:.60}.'
