"""The actions that a scenario declares: how they are read, and put into words."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from folkmoot.core.errors import InputError, inside
from folkmoot.core.marks import Safe, SafeTemplate
from folkmoot.core.options import Text
from folkmoot.protocols.field_types import field_schema, field_schemas
from folkmoot.protocols.rule_lookup import Choice
from folkmoot.protocols.simulation.scene import Action, Scene
from folkmoot.protocols.simulation.seat_filter import SeatFilter
from folkmoot.seats.agent import Agent
from folkmoot.text.names import read_option

_AT_LEAST_ONE = {"type": "integer", "minimum": 1}
CHOSEN = {"type": ["string", "integer"]}
"""The type of a parameter under `choices`."""
BUILT_IN: dict[str, dict[str, Any]] = {
    "speak": {"text": "speech"},
    "whisper": {"to": "text", "text": "speech"},
    "wait": {},
    "raise_hand": {},
    "move": {"place": "text"},
    "give": {"to": "text", "item": "text", "count": _AT_LEAST_ONE},
}
_LABEL = r"^[ \t*_#>-]*(?:{})[ *_]*[:：][ *_]*"
_NAME = re.compile(_LABEL.format("action|行动|动作") + "(.*)", re.IGNORECASE | re.MULTILINE)
_INPUT = re.compile(
    _LABEL.format("action[ _]input|行动输入|动作输入") + "(.*)",
    re.IGNORECASE | re.MULTILINE | re.DOTALL,
)
_NEXT_LABEL = re.compile(
    "\n" + _LABEL.format("thought|observation|action|思考|想法|观察|行动|动作"),
    re.IGNORECASE | re.MULTILINE,
)
_NOT_PLAIN = re.compile(
    _LABEL.format(
        "thoughts?|reasoning|observation|action[ _]input|思考|想法|观察|行动输入|动作输入"
    )
    + r"|\bAction[*_]*[:：]|[\"']action[\"']\s*:",
    re.IGNORECASE | re.MULTILINE,
)


@dataclass(frozen=True, kw_only=True)
class ActionRule(SeatFilter):
    """An action that seats can attempt. By default, every seat can, at any time."""

    name: Safe[Text]
    """Your own, or one that code settles: speak, whisper, wait, raise_hand, move or give."""
    description: Safe[str] = ""
    """What the seats are told of it."""
    parameters: Safe[dict[str, Any]] = field(default_factory=dict)
    """A name for each, with its choices, its type or a JSON Schema."""
    choices: SafeTemplate[dict[str, Choice]] = field(default_factory=dict)
    """Parameters whose choices change: for each, a path in the state or your own function."""
    others_only: Safe[bool] = False
    """A seat's own name is left out of its `choices`."""
    when: Safe[dict[str, Any]] = field(default_factory=dict)
    """Values that the world's state must have, as in {phase: night}."""
    private: Safe[bool] = False
    """Nobody else sees the attempt."""


class ActionSet:
    """The declared actions, checked."""

    def __init__(self, declared: Sequence[str | ActionRule], agents: Sequence[Agent]) -> None:
        self.rules: dict[str, ActionRule] = {}
        self.fields: dict[str, dict[str, Any]] = {}
        self.actors: dict[str, set[str]] = {}
        for index, each in enumerate(declared):
            with inside("actions", index):
                self._add(ActionRule(name=each) if isinstance(each, str) else each, agents)

    def read(self, seat: str, said: Any) -> Action:
        """From a typed answer, or from what a parser gave. The rest is for `problem` to judge."""
        if isinstance(said, str):
            return Action(seat, "speak", {"text": said})
        given = dict(said)
        written = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(given.pop("action", "")))
        name = read_option(written, self.rules, {}) or written
        fields = self.fields.get(name, {})
        if "input" in given and "input" not in fields:
            given = _from_input(str(given.pop("input")), fields) | given
        if name == "give":
            given.setdefault("count", 1)
        return Action(seat, name, {key: given[key] for key in fields if key in given})

    def _add(self, rule: ActionRule, agents: Sequence[Agent]) -> None:
        name = rule.name
        if name in self.rules:
            raise InputError(f'the action "{name}" is listed twice. Remove one.')
        if name in BUILT_IN and (rule.parameters or rule.choices):
            raise InputError(
                f'"{name}" is built in, with its own parameters. Rename yours.', "name"
            )
        if "action" in (*rule.parameters, *rule.choices):
            raise InputError('a parameter cannot be called "action". Rename it.', "parameters")
        if twice := [key for key in rule.choices if key in rule.parameters]:
            raise InputError(f'"{twice[0]}" is under "parameters" too. Keep one.', "choices")
        if rule.others_only and not rule.choices:
            raise InputError('"others_only" needs "choices". Add them.', "others_only")
        fields = dict.fromkeys(rule.choices, CHOSEN)
        fields |= field_schemas(BUILT_IN.get(name, rule.parameters), "parameters")
        for other, theirs in self.fields.items():
            if clash := [k for k in fields if k in theirs and not _alike(theirs[k], fields[k])]:
                raise InputError(
                    f'"{clash[0]}" has another type in "{other}". Rename it, or make them alike.',
                    "parameters",
                )
        rule.check(agents)
        self.rules[name], self.fields[name] = rule, fields
        self.actors[name] = set(rule.among(agents))


def _alike(one: Any, other: Any) -> bool:
    """A `count` of your own can stand beside that of `give`, which cannot be 0."""
    counts = (_AT_LEAST_ONE, field_schema("count"))
    return bool(one == other or (one in counts and other in counts))


def is_plain(text: str) -> bool:
    """Whether a reply is simply speech. A thought, or JSON, was not meant to be heard."""
    return not _NOT_PLAIN.search(text)


def labelled(text: str) -> dict[str, str] | str | None:
    """Reads `Action: Speak` and `Action Input: Hello`, wherever they stand, or plain words."""
    given = _INPUT.search(text)
    values = _NEXT_LABEL.split(given[1])[0].strip() if given else ""
    if not (name := _NAME.search(text)):
        return values or (text if is_plain(text) else None)
    return {"action": name[1].strip(" *_`."), "input": values}


def _from_input(text: str, fields: Mapping[str, Any]) -> dict[str, Any]:
    """A JSON object, or the values in order with commas between, the last one taking the rest."""
    try:
        if isinstance(value := json.loads(text), dict) and value.keys() & fields.keys():
            return value
    except (ValueError, RecursionError):
        pass
    values = re.split(r"\s*[,，]\s*", text, maxsplit=len(fields) - 1) if len(fields) > 1 else [text]
    return dict(zip(fields, filter(None, values), strict=False))


def in_words(scene: Scene, action: Action) -> str:
    """What the others hear of an action."""
    if action.name == "speak":
        # Only a real action opens with a bracket.
        return f'"{action.text}"' if re.match(r'[\s"]*[\[［【]', action.text) else action.text
    if action.name in BUILT_IN:
        return scene.prompt(f"done.{action.name}", **action.arguments)
    details = [f"{key}: {value}" for key, value in action.arguments.items() if key != "text"]
    return f"[{', '.join([action.name, *details])}] {action.text}".strip()


PARSERS = {"labels": labelled}
