"""`--expect KEY=VALUE`: a gate that only a whole, typed result with those values passes."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from folkmoot.cli.screen import PipeClosed, Screen
from folkmoot.conversation import Conversation, scenario_of
from folkmoot.core.conforming import Bare, conformed
from folkmoot.core.errors import FolkmootError, InputError, suggest
from folkmoot.core.events import End, Event
from folkmoot.protocols.result_shapes import result_shapes
from folkmoot.report.caveats import caveats

UNMET = 4
"""The exit status."""
_WHOLE = "."
_NOT_A_RESULT = {
    "follow_up": "the run's last answer is to a follow-up question, and is not its result.",
    "out_of_visits": "a step of the workflow ran out of visits, so its work was not accepted.",
}


class _Expectation(NamedTuple):
    key: str
    text: str

    def __str__(self) -> str:
        return f"--expect {self.key}={self.text}"

    @property
    def meanings(self) -> list[Any]:
        """The value as text, and as whatever else it spells."""
        with suppress(ValueError, RecursionError):
            return [self.text, json.loads(self.text)]
        return [self.text, conformed(Bare(self.text), Any)] if self.text else [""]

    def unmet_by(self, result: Any) -> str:
        """What the result has instead, or nothing."""
        value, rest = result, "" if self.key == _WHOLE else self.key
        while rest:
            if not isinstance(value, dict | list):
                kind = "text, and not typed" if isinstance(value, str) else _shown(value)
                return f"{_passed(self.key, rest)} is {kind}."
            inner = value if isinstance(value, dict) else {str(n): v for n, v in enumerate(value)}
            key, after = _first_key(rest, inner)
            if key not in inner:
                hint = suggest(key, inner) if inner else "It is empty."
                return f'{_passed(self.key, rest)} has no "{key}". {hint}'
            value, rest = inner[key], after
        if any(_same(value, meaning) for meaning in self.meanings):
            return ""
        return f"{_passed(self.key, '')} is {_shown(value)}."

    def ruled_out_by(self, shape: dict[str, Any]) -> str:
        """Why no result of this shape could meet it, or nothing."""
        from jsonschema import Draft202012Validator
        from referencing import Registry

        schema: Any = shape
        rest = "" if self.key == _WHOLE else self.key
        while rest:
            schema, where = _resolved(schema, shape), _passed(self.key, rest)
            kind, fields = schema.get("type"), schema.get("properties", {})
            key, rest = _first_key(rest, fields)
            if kind == "array" and key.isdecimal():
                schema = {} if "prefixItems" in schema else schema.get("items", {})
            elif kind == "array":
                return f"{where} is a list. Name an item by its number from 0."
            elif isinstance(kind, str) and kind != "object":
                return f"{where} is of the type {kind}, which has no keys."
            elif key in fields:
                schema = fields[key]
            elif schema.get("additionalProperties") is False and "patternProperties" not in schema:
                return f'{where} cannot have "{key}". {suggest(key, fields)}'
            else:
                return ""
        validator = Draft202012Validator(shape, registry=Registry()).evolve(schema=schema)
        errors = [next(validator.iter_errors(meaning), None) for meaning in self.meanings]
        if None in errors or not (error := errors[-1]):
            return ""
        choices = [
            c if isinstance(c, str) else _shown(c) for c in _resolved(schema, shape).get("enum", ())
        ]
        why = suggest(self.text, choices) if choices else f"{error.message:.200}."
        return f"{_passed(self.key, '')} can never be that. {why}"


class Gate:
    """The `--expect` flags of one command. With none, it changes nothing."""

    def __init__(self, items: Sequence[str] | None) -> None:
        self._expected = []
        for item in items or ():
            key, equals, text = item.partition("=")
            if not equals or not key.strip():
                raise InputError(
                    f'--expect takes KEY=VALUE, as in --expect verdict=approve, not "{item:.60}".'
                )
            self._expected.append(_Expectation(key.strip(), text))

    def __bool__(self) -> bool:
        return bool(self._expected)

    def require_possible(self, talk: Conversation) -> None:
        """Raise InputError for a key or value that the scenario's declared shape rules out."""
        if not self or not (scenario := scenario_of(talk)):
            return
        shapes = result_shapes(scenario.options(code=False)["protocol"])
        for expected in self._expected:
            if shapes and all(reasons := [expected.ruled_out_by(shape) for shape in shapes]):
                raise InputError(f"{expected}: {reasons[-1]}")

    def status(self, status: int, events: Sequence[Event]) -> int:
        """The exit status of a command that would otherwise have `status`. Says what is unmet."""
        if status or not self:
            return status
        end = next((event for event in reversed(events) if isinstance(event, End)), None)
        problems = list(self._problems(end))
        # Whether anyone can read the reasons must not change the status.
        with suppress(PipeClosed, FolkmootError):
            for problem in problems:
                Screen(sys.stderr).line(f"Not as expected: {problem}", "red")
        return UNMET if problems else 0

    def _problems(self, end: End | None) -> Iterator[str]:
        if end is None or end.status != "finished":
            yield "the run stopped before its end, so it has no final result."
            return
        if end.cause in _NOT_A_RESULT:
            yield _NOT_A_RESULT[end.cause]
        for expected in self._expected:
            if instead := expected.unmet_by(end.result):
                yield f"{expected}, but {instead}"
        for caveat in caveats(end):
            yield f"the result is incomplete. {caveat}"


def _first_key(dotted: str, known: dict[str, Any]) -> tuple[str, str]:
    """A key may hold dots itself."""
    fitting = [key for key in known if f"{dotted}.".startswith(f"{key}.")]
    key = max(fitting, key=len, default=dotted.partition(".")[0])
    return key, dotted[len(key) + 1 :]


def _passed(key: str, rest: str) -> str:
    """The value that `key` has led to, with `rest` still to go."""
    path = key.removesuffix(rest).rstrip(".")
    return f'the result\'s "{path}"' if path else "the result"


def _resolved(schema: Any, shape: dict[str, Any]) -> dict[str, Any]:
    if isinstance(schema, dict) and "$ref" in schema:
        schema = shape.get("$defs", {}).get(schema["$ref"].removeprefix("#/$defs/"))
    return schema if isinstance(schema, dict) else {}


def _same(had: Any, wanted: Any) -> bool:
    """As in JSON, where `true` is not 1."""
    if isinstance(had, list) and isinstance(wanted, list):
        return len(had) == len(wanted) and all(map(_same, had, wanted))
    if isinstance(had, dict) and isinstance(wanted, dict):
        return had.keys() == wanted.keys() and all(_same(had[key], wanted[key]) for key in had)
    return isinstance(had, bool) == isinstance(wanted, bool) and bool(had == wanted)


def _shown(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 200 else f"{text[:200]}..."
