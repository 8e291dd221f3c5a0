"""A scenario's `vars`: values that fill `${name}` in its topic, roles, rules and cues."""

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from folkmoot.core.conforming import conformed
from folkmoot.core.errors import InputError, inside, suggest
from folkmoot.core.options import Path
from folkmoot.protocols import PROTOCOLS
from folkmoot.scenario.keys import MOST_NUMBERED, NO_TOPIC, Keys
from folkmoot.text.authorship import continued, quoted

_NAME = r"[^\W\d][\w-]*"
_SLOT = re.compile(rf"\$\{{({_NAME})\}}")
_PLACEHOLDER = re.compile(r"\{[^{}\n]+\}")
_CODE = re.compile(r"\.py *:", re.IGNORECASE)
# At the start of a line, these would read as a speaker's label or a notice of Folkmoot's.
_IMPOSING = re.compile(r"\s*[\[(（>]|[^\n]{1,80}(?::\s|：)")
_CUES = ("ask", "agenda", "output", "rubric", "description")

_NOT_PROSE = ("reply_schema", "parameters", "answer", "world", "track", "next", "where", "when")
_GIVEN_TOPIC = "given-topic"


class Variables:
    """Fills declared names in one pass, so that nothing in a value is ever read as a name."""

    def __init__(self, values: Mapping[str, str | None]) -> None:
        self._values = values

    @classmethod
    def of(cls, keys: Keys) -> "Variables":
        """For the seats of `keys`, whose topic has been filled in."""
        return cls({"topic": keys.topic} | keys.vars if keys.based_on else keys.vars)

    def used_in(self, text: str) -> list[str]:
        return [name for name in _SLOT.findall(text) if name in self._values]

    def without(self, text: str) -> str:
        """The text that the author wrote around the names."""
        return self._joined(text, lambda name, before: " ")

    def plain(self, text: str) -> str:
        """For a text that is marked as someone's words, whole, when it is shown."""
        return self._joined(text, lambda name, before: self._value(name))

    def marked(self, text: str, around: Callable[[str], str] = str) -> str:
        """For a text that goes into a prompt as it is. `around` changes the author's own parts."""

        def value(name: str, before: str) -> str:
            given, starts_line = self._value(name), not before.rpartition("\n")[2].strip()
            return quoted(given) if starts_line and _IMPOSING.match(given) else continued(given)

        return self._joined(text, value, around)

    def template(self, text: str) -> str:
        """For a text with placeholders of its own, which cannot tell a value's braces from them."""
        for name in self.used_in(text):
            if _PLACEHOLDER.search(self._value(name)):
                raise InputError(
                    f'the value of "{name}" has braces, which this template would fill in. Use '
                    f"${{{name}}} in a role, a rule or a cue instead."
                )
        return self.marked(text)

    def growth(self, text: str) -> int:
        """How many characters filling in adds."""
        return sum(len(self._value(name)) for name in self.used_in(text))

    def _value(self, name: str) -> str:
        # A scenario can be checked, though not run, while a value is missing.
        return f"<{name}>" if (value := self._values[name]) is None else value

    def _joined(
        self, text: str, value: Callable[[str, str], str], around: Callable[[str], str] = str
    ) -> str:
        parts, end = list[str](), 0
        for slot in _SLOT.finditer(text) if self._values else ():
            if slot[1] in self._values:
                parts += around(text[end : slot.start()]), value(slot[1], text[end : slot.start()])
                end = slot.end()
        return "".join([*parts, around(text[end:])])


def as_value(given: object) -> str | None:
    """A value is always text. One that Python or a data file gives as JSON is written as JSON."""
    if given is None or isinstance(given, str):
        return given if given is None else str(given)
    if isinstance(given, os.PathLike):
        return os.fsdecode(given)
    return json.dumps(given, ensure_ascii=False, default=str)


def require_declared(name: str, declared: Mapping[str, Any], *path: str | int) -> None:
    if name not in declared:
        hint = suggest(name, declared) if declared else 'Declare it under "vars" first.'
        raise InputError(f'the scenario has no variable "{name:.60}". {hint}', *path)


def likely_misspellings(data: Mapping[str, Any]) -> list[str]:
    """A warning for each undeclared `${name}` in the prose of a scenario that declares any."""
    if not (declared := data.get("vars")):
        return []
    seats = [[seat.get("role"), seat.get("stance")] for seat in data["agents"]]
    prose = texts_in([data["topic"], data.get("rules"), data.get("protocol"), seats])
    names = dict.fromkeys(name for text in prose for name in _SLOT.findall(text))
    return [
        f'${{{name}}} is not under "vars", so it is sent as it is. {suggest(name, declared)}'
        for name in names
        if name not in (*declared, "topic")
    ]


def missing_from(keys: Keys) -> list[str]:
    return [name for name, value in keys.vars.items() if value is None]


def how_to_give(names: list[str]) -> str:
    """Says that values are needed, and how to give the first."""
    listed, first = ", ".join(f'"{name}"' for name in names), names[0]
    return (
        f"a value for {listed}. Give it with --set vars.{first}=TEXT, with vars.{first}=@FILE or "
        f'@- for a file or standard input, or with vars={{"{first}": ...}} in Python.'
    )


def topic_of(data: Mapping[str, Any]) -> str:
    """The topic of checked data, with its values."""
    return Variables(data.get("vars", {})).plain(data["topic"])


def with_topic(data: Mapping[str, Any], topic: str) -> dict[str, Any]:
    """Where the whole topic is a variable called `topic`, that takes it."""
    declared = data.get("vars")
    if data.get("topic") == NO_TOPIC and isinstance(declared, Mapping) and "topic" in declared:
        return {**data, "vars": {**declared, "topic": topic}}
    return {**data, "topic": topic}


def with_literal_topic(data: Mapping[str, Any], topic: str) -> dict[str, Any]:
    """For a topic that is data, such as a chat or a bench's question, and must draw on no value."""
    declared = data.get("vars") or {}
    if not Variables(declared).used_in(topic):
        return with_topic(data, topic)
    return {**data, "topic": f"${{{_GIVEN_TOPIC}}}", "vars": {**declared, _GIVEN_TOPIC: topic}}


def filled_keys(keys: Keys) -> Keys:
    """With values in all but the seats, which are filled in together with their `{n}`."""
    if not keys.vars:
        return keys
    for name in keys.vars:
        if not re.fullmatch(_NAME, name):
            raise InputError(
                f'"{name:.60}" cannot name a variable. Use letters, digits, "_" and "-", and '
                "start with a letter.",
                "vars",
                name,
            )
    # A value is stored with its run and shown to models, so a key has no place here.
    conformed(dict.fromkeys(keys.vars, ""), Any, ("vars",))
    values = Variables(keys.vars)
    _check_size(keys, values)
    for index, seat in enumerate(keys.agents):
        with inside("agents", index, "template"):
            values.template(seat.template or "")
    prompts = {}
    for name, text in keys.prompts.items():
        with inside("prompts", name):
            prompts[name] = values.template(text)
    rules = [keys.rules] if isinstance(keys.rules, str) else keys.rules
    return replace(
        keys,
        topic=values.plain(keys.topic),
        rules=[values.marked(rule) for rule in rules],
        prompts=prompts,
        protocol=_protocol(keys.protocol, keys.vars),
    )


def texts_in(value: Any) -> Iterator[str]:
    """Every text in a JSON value, apart from the keys of mappings."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from texts_in(inner)


def _check_size(keys: Keys, values: Variables) -> None:
    size = sum(map(values.growth, texts_in([keys.topic, keys.rules, keys.prompts, keys.protocol])))
    for seat in keys.agents:
        size += seat.size * sum(
            map(values.growth, texts_in([seat.role, seat.stance, seat.template]))
        )
    if size > MOST_NUMBERED:
        raise InputError(
            f"filling in the variables makes more than {MOST_NUMBERED // 10**6} MB of text, which "
            'is the limit. Use a long value once, in "rules", or give it as a document.',
            "vars",
        )


def _protocol(written: Any, given: Mapping[str, str | None]) -> Any:
    """Only prose is filled in, so that no value can name code, a file or a model."""
    kind = str(written.get("type", "rounds")) if isinstance(written, dict) else ""
    if kind == "follow-up":
        return written | {"after": _protocol(written.get("after"), given)}
    own, values = ".py" in kind.lower(), Variables(given)
    material = Variables({name: value or "" for name, value in given.items()})

    def filled(value: Any, at: Path) -> Any:
        if isinstance(value, dict):
            return {key: filled(inner, (*at, key)) for key, inner in value.items()}
        if isinstance(value, list):
            return [filled(inner, (*at, index)) for index, inner in enumerate(value)]
        if not isinstance(value, str) or at == ("type",) or not values.used_in(value):
            return value
        if own or at == ("diff",):
            return material.plain(value)
        if at == ("describer",):
            return _describer(value, values)
        if any(key in at for key in _NOT_PROSE):
            return value
        if at[-1] == "message":
            return values.plain(value)
        return values.marked(value) if at[-1] in _CUES or at[0] in _CUES else value

    return filled(written, ()) if own or kind in PROTOCOLS else written


def _describer(text: str, values: Variables) -> str:
    with inside("protocol", "describer"):
        if _CODE.search(filled := values.template(text)):
            raise InputError("a variable cannot name a describer's code. Write file.py:name here.")
    # One word alone would be looked up as the name of a rule.
    return filled if " " in filled else f"{filled} "
