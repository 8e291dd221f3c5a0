"""The actions that a scenario declares: how they are offered, read, checked and put into words."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from folkmoot.core.codec import encode
from folkmoot.core.errors import InputError, inside
from folkmoot.core.marks import Safe
from folkmoot.core.options import Text
from folkmoot.protocols.field_types import field_schemas
from folkmoot.protocols.simulation.scene import Action, Scene
from folkmoot.protocols.simulation.seat_filter import SeatFilter
from folkmoot.seats.agent import Agent
from folkmoot.text.names import read_option
from folkmoot.text.schemas import Shape, Unreadable, object_schema, preferring

BUILT_IN: dict[str, dict[str, Any]] = {
    "speak": {"text": "speech"},
    "whisper": {"to": "text", "text": "speech"},
    "wait": {},
    "raise_hand": {},
    "move": {"place": "text"},
    "give": {"to": "text", "item": "text", "count": "count"},
}
_MOST_LISTED = 30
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
    when: Safe[dict[str, Any]] = field(default_factory=dict)
    """Values that the world's state must have, as in {phase: night}."""
    private: Safe[bool] = False
    """Nobody else sees the attempt."""


class ActionSet:
    def __init__(self, declared: Sequence[str | ActionRule], agents: Sequence[Agent]) -> None:
        self.rules: dict[str, ActionRule] = {}
        self._fields: dict[str, dict[str, Any]] = {}
        self._actors: dict[str, set[str]] = {}
        for index, each in enumerate(declared):
            with inside("actions", index):
                self._add(ActionRule(name=each) if isinstance(each, str) else each, agents)

    def offered(self, scene: Scene, seat: str) -> tuple[str, ...]:
        return tuple(
            name
            for name, rule in self.rules.items()
            if seat in self._actors[name]
            and all(scene.state.get(key) == value for key, value in rule.when.items())
        )

    def schema(self, scene: Scene, offered: Sequence[str]) -> dict[str, Any]:
        """One flat object, which weak models fill in more easily than a union."""
        fields = {key: kind for name in offered for key, kind in self._fields[name].items()}
        if "move" in offered and scene.state.get("places"):
            fields["place"] = {"type": "string", "enum": list(scene.state["places"])}
        always = [key for key in fields if all(key in self._fields[name] for name in offered)]
        named = {"action": {"type": "string", "enum": list(offered)}}
        return object_schema(named | fields, "action", *always)

    def narrowed(
        self, schema: dict[str, Any], scene: Scene, seat: str, reach: Sequence[str] | None
    ) -> dict[str, Any]:
        """`schema` with only the people and the items that this seat can whisper to or give."""
        fields = dict(schema["properties"])
        offered, reach = fields["action"]["enum"], scene.seats if reach is None else reach
        own = {key for name in offered if name not in BUILT_IN for key in self._fields[name]}
        if "to" not in fields or own & BUILT_IN["give"].keys() or len(reach) > _MOST_LISTED:
            return schema
        people = [other for other in reach if other != seat]
        held = {k: n for k, n in scene.state.get("items", {}).get(seat, {}).items() if n >= 1}
        barred = ("whisper", "give") if not people else () if held else ("give",)
        if possible := [name for name in offered if name not in barred]:
            fields["action"] = preferring(fields["action"], enum=possible)
        if people:
            fields["to"] = preferring(fields["to"], enum=people)
        if held and "item" in fields:
            fields["item"] = preferring(fields["item"], enum=list(held))
            fields["count"] = preferring(fields["count"], maximum=int(max(held.values())))
        return schema | {"properties": fields}

    def menu(self, scene: Scene, offered: Sequence[str]) -> str:
        def line(name: str) -> str:
            about = self.rules[name].description
            about = about or (scene.prompt(f"action.{name}") if name in BUILT_IN else "")
            call = f"- {name}({', '.join(self._fields[name])})"
            return f"{call}: {about}" if about else call

        return "\n".join(map(line, offered))

    def read(self, seat: str, said: Any) -> Action:
        """From a typed answer, or from what a parser gave. The rest is for `problem` to judge."""
        if isinstance(said, str):
            return Action(seat, "speak", {"text": said})
        given = dict(said)
        written = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(given.pop("action", "")))
        name = read_option(written, self.rules, {}) or written
        fields = self._fields.get(name, {})
        if "input" in given and "input" not in fields:
            given = _from_input(str(given.pop("input")), fields) | given
        if name == "give":
            given.setdefault("count", 1)
        return Action(seat, name, {key: given[key] for key in fields if key in given})

    def typed_by_hand(self, text: str) -> str | dict[str, str]:
        """A person types an action's name and its values, as in `give Bo, apple, 2`, or speaks."""
        name, _, values = text.partition(" ")
        known = name.casefold() in map(str.casefold, self.rules)
        return {"action": name, "input": values} if known else text

    def checked(self, scene: Scene, action: Action) -> tuple[Action, str]:
        """The action with its arguments in their declared types, and what is wrong with it."""
        offered = self.offered(scene, action.seat)
        if action.name not in offered:
            return action, scene.prompt("action.not_now", name=action.name, names=list(offered))
        try:
            shape = Shape(object_schema(self._fields[action.name]))
            return replace(action, arguments=shape.read(encode(action.arguments), {})), ""
        except Unreadable as problem:
            return action, scene.prompt("action.malformed", name=action.name, problem=problem)

    def _add(self, rule: ActionRule, agents: Sequence[Agent]) -> None:
        name = rule.name
        if name in self.rules:
            raise InputError(f'the action "{name}" is listed twice. Remove one.')
        if name in BUILT_IN and rule.parameters:
            raise InputError(
                f'"{name}" is built in, with its own parameters. Rename yours.', "name"
            )
        if "action" in rule.parameters:
            raise InputError('a parameter cannot be called "action". Rename it.', "parameters")
        fields = field_schemas(BUILT_IN.get(name, rule.parameters), "parameters")
        for other, theirs in self._fields.items():
            if clash := [key for key in fields if theirs.get(key, fields[key]) != fields[key]]:
                raise InputError(
                    f'"{clash[0]}" has another type in "{other}". Rename it, or make them alike.',
                    "parameters",
                )
        rule.check(agents)
        self.rules[name], self._fields[name] = rule, fields
        self._actors[name] = set(rule.among(agents))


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
