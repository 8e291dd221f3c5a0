"""What each seat can do in one turn: its menu, its schema, and the check on its answer."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from folkmoot.core.codec import encode
from folkmoot.core.errors import InputError, suggest
from folkmoot.protocols.simulation.actions import BUILT_IN, CHOSEN, ActionRule, ActionSet
from folkmoot.protocols.simulation.scene import Action, LiveScene
from folkmoot.protocols.simulation.state_paths import collection_at, members, value_at
from folkmoot.text.authorship import one_line
from folkmoot.text.names import read_option
from folkmoot.text.schemas import Shape, Unreadable, object_schema, preferring

_MOST_LISTED = 30
_MOST_PEOPLE = 200
"""In a person's list of whom to whisper to. Among more, they type the name."""


class ActionOffers:
    """Each seat's choices are worked out once a turn, so that every rule sees the same ones."""

    def __init__(self, actions: ActionSet, scene: LiveScene) -> None:
        self.actions, self._scene = actions, scene
        self._shape = cache(lambda name: Shape(object_schema(actions.fields[name])))
        self._offered: dict[str, tuple[str, ...]] = {}
        self._choices: dict[tuple[str, str, str], list[Any]] = {}
        self._schemas: dict[tuple[str, ...], dict[str, Any]] = {}

    def renew(self) -> None:
        """Start on another turn."""
        self._offered, self._choices, self._schemas = {}, {}, {}

    def to(self, seat: str) -> tuple[str, ...]:
        """The actions that a seat can take."""
        if seat not in self._offered:
            rules = self.actions.rules.values()
            self._offered[seat] = tuple(rule.name for rule in rules if self._is_open(rule, seat))
        return self._offered[seat]

    def choices(self, seat: str, action: str, parameter: str) -> list[Any]:
        if (key := (seat, action, parameter)) not in self._choices:
            rule = self.actions.rules.get(action)
            if not rule or parameter not in rule.choices:
                known = [
                    f"{r.name}.{own}" for r in self.actions.rules.values() for own in r.choices
                ]
                hint = suggest(f"{action}.{parameter}", known) if known else "Declare them."
                raise InputError(f'"{action}" has no "choices" for "{parameter}". {hint}')
            self._choices[key] = self._drawn(rule, parameter, seat)
        return self._choices[key]

    def schema(self, seat: str, reach: Sequence[str] | None) -> dict[str, Any]:
        """One flat object, which weak models fill in more easily than a union."""
        if (offered := self.to(seat)) not in self._schemas:
            self._schemas[offered] = self._common(offered)
        schema = self._schemas[offered]
        own = self._at_hand(schema["properties"], seat, reach) | self._chosen_fields(seat)
        return schema | {"properties": schema["properties"] | own} if own else schema

    def menu(self, seat: str) -> str:
        scene, lines = self._scene, []
        for name in self.to(seat):
            rule = self.actions.rules[name]
            about = self._about(name)
            call = f"- {name}({', '.join(self.actions.fields[name])})"
            lines.append(f"{call}: {about}" if about else call)
            for key in rule.choices:
                listed = _shown(self.choices(seat, name, key))
                lines.append("  " + scene.prompt("action.choices", name=key, names=listed))
        return "\n".join(lines)

    def controls(self, seat: str, reach: Sequence[str] | None) -> list[dict[str, Any]]:
        """For a person, each action that is possible now."""
        controls = (self.control(seat, name, reach) for name in self.to(seat))
        return [
            each
            for each in controls
            if all(field.get("enum", True) for field in each["parameters"]["properties"].values())
        ]

    def control(self, seat: str, name: str, reach: Sequence[str] | None) -> dict[str, Any]:
        """An action whose parameters list the people, places and things at hand."""
        state, fields = self._scene.recorded, self.actions.fields[name]
        listed = {key: self.choices(seat, name, key) for key in self.actions.rules[name].choices}
        if name in BUILT_IN:
            people = self._scene.seats if reach is None else reach
            held = state.get("items", {}).get(seat, {})
            listed = {
                "place": list(state.get("places", ())),
                "item": [item for item, count in held.items() if count >= 1],
            }
            if len(people) <= _MOST_PEOPLE:
                listed["to"] = [other for other in people if other != seat]
        narrowed = {k: {"enum": listed[k]} if k in listed else kind for k, kind in fields.items()}
        about = self._about(name)
        return {"name": name, "description": about, "parameters": object_schema(narrowed)}

    def checked(self, action: Action) -> tuple[Action, str]:
        """The action with its arguments in their declared types, and what is wrong with it."""
        prompt, offered = self._scene.prompt, self.to(action.seat)
        if action.name not in offered:
            return action, prompt("action.not_now", name=action.name, names=list(offered))
        try:
            given = self._shape(action.name).read(encode(action.arguments), {})
        except Unreadable as problem:
            return action, prompt("action.malformed", name=action.name, problem=problem)
        for key in self.actions.rules[action.name].choices:
            choices = self.choices(action.seat, action.name, key)
            if (choice := self._meant(given[key], choices)) is None:
                name = one_line(str(given[key]))
                return action, prompt("action.no_choice", name=name, names=_shown(choices))
            given[key] = choice
        return replace(action, arguments=given), ""

    def _about(self, name: str) -> str:
        own = self.actions.rules[name].description
        return own or (self._scene.prompt(f"action.{name}") if name in BUILT_IN else "")

    def _is_open(self, rule: ActionRule, seat: str) -> bool:
        state = self._scene.recorded
        return (
            seat in self.actions.actors[rule.name]
            and all(value_at(state, path, seat) == value for path, value in rule.when.items())
            and all(self.choices(seat, rule.name, key) for key in rule.choices)
        )

    def _drawn(self, rule: ActionRule, parameter: str, seat: str) -> list[Any]:
        scene, source = self._scene, rule.choices[parameter]
        if isinstance(source, str):
            found = members(collection_at(scene.recorded, source, seat))
        else:
            found = source(scene, seat)
        many = isinstance(found, Iterable) and not isinstance(found, str)
        found = list(found) if many else found
        if not many or not all(isinstance(each, str) or type(each) is int for each in found):
            raise InputError(
                f'the choices for "{parameter}" in "{rule.name}" must be a list of texts or whole '
                f"numbers, not {found!r:.60}."
            )
        return [each for each in dict.fromkeys(found) if not (rule.others_only and each == seat)]

    def _meant(self, given: Any, choices: Sequence[Any]) -> Any:
        if given in choices:
            return choices[choices.index(given)]
        written = {str(choice): choice for choice in choices}
        # A seat that is not on offer must not be read as one with a shorter name.
        seats = {seat: seat for seat in self._scene.seats}
        name = read_option(str(given), written, seats)
        return None if name is None else written[name]

    def _common(self, offered: Sequence[str]) -> dict[str, Any]:
        declared, places = self.actions.fields, self._scene.recorded.get("places")
        fields = {key: kind for name in offered for key, kind in declared[name].items()}
        # Its own `count` may be 0, where that of `give` may not.
        fields |= {k: v for name in offered if name != "give" for k, v in declared[name].items()}
        if "move" in offered and places:
            fields["place"] = preferring({"type": "string"}, enum=list(places))
        always = [key for key in fields if all(key in declared[name] for name in offered)]
        named = {"action": {"type": "string", "enum": list(offered)}}
        return object_schema(named | fields, "action", *always)

    def _chosen_fields(self, seat: str) -> dict[str, Any]:
        """Where two actions share a parameter, it takes the choices of both."""
        joined: dict[str, list[Any]] = {}
        for name in self.to(seat):
            for key in self.actions.rules[name].choices:
                joined.setdefault(key, []).extend(self.choices(seat, name, key))
        fields = {}
        for key, choices in joined.items():
            whole = all(type(choice) is int for choice in choices)
            enum = list(dict.fromkeys(choices if whole else map(str, choices)))
            fields[key] = preferring(CHOSEN, type="integer" if whole else "string", enum=enum)
        return fields

    def _at_hand(
        self, fields: Mapping[str, Any], seat: str, reach: Sequence[str] | None
    ) -> dict[str, Any]:
        """The fields with only the people and the items that this seat can whisper to or give."""
        scene, offered = self._scene, self.to(seat)
        reach = scene.seats if reach is None else reach
        own = {key for name in offered if name not in BUILT_IN for key in self.actions.fields[name]}
        if "to" not in fields or own & BUILT_IN["give"].keys() or len(reach) > _MOST_LISTED:
            return {}
        people, narrowed = [other for other in reach if other != seat], {}
        held = {k: n for k, n in scene.recorded.get("items", {}).get(seat, {}).items() if n >= 1}
        barred = ("whisper", "give") if not people else () if held else ("give",)
        if possible := [name for name in offered if name not in barred]:
            narrowed["action"] = preferring(fields["action"], enum=possible)
        if people:
            narrowed["to"] = preferring(fields["to"], enum=people)
        if held and "item" in fields:
            narrowed["item"] = preferring(fields["item"], enum=list(held))
            narrowed["count"] = preferring(fields["count"], maximum=int(max(held.values())))
        return narrowed


def _shown(choices: Sequence[Any]) -> list[str]:
    """A choice may be a seat's own words, such as a proposal."""
    return [one_line(str(choice)) for choice in choices]
