"""Turns what was written into plain JSON, reading each bare scalar as its key wants it."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from folkmoot.core.codec import valid_text
from folkmoot.core.errors import InputError
from folkmoot.core.options import Path

DEEPEST = 50
TOO_DEEP = f"lists and mappings are nested more than {DEEPEST} deep, which is the limit."

# The core schema of YAML 1.2, less the values that JSON cannot hold.
_WORDS: dict[str, bool | None] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_WHOLE = re.compile(r"[-+]?[0-9]{1,40}|(0o[0-7]{1,40}|0x[0-9a-fA-F]{1,40})")
_FRACTION = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_CREDENTIAL = re.compile(r"(?i)(.*[-_])?api[-_ ]?(key|token)|(access|auth|secret)[-_]?(key|token)")


class Bare(str):
    """A scalar without quotes. Only its key can say whether `1.10` is a number or text."""

    __slots__ = ()


@dataclass(slots=True)
class Wanted:
    """What a type allows, across the branches of a union."""

    scalars: set[type] = field(default_factory=set)
    item: Any = Any
    value: Any = Any
    record: Any = None
    function: bool = False


def conformed(value: Any, kind: Any, path: Path = ()) -> Any:
    """A copy of `value` in JSON's types. Whatever else is wrong with it is left for `parse`."""
    if len(path) > DEEPEST:
        raise InputError(TOO_DEEP, *path)
    wanted = wanted_by(kind)
    if isinstance(value, Mapping):
        if wanted.record:
            return _record(value, wanted.record, path)
        # A model's `body` has rules of its own, which allow `${NAME}`.
        for key, inner in value.items() if wanted.value is Any and "body" not in path else ():
            if isinstance(inner, str):
                _refuse_credential(_text(key), path)
        return {_text(k): conformed(v, wanted.value, (*path, _text(k))) for k, v in value.items()}
    if isinstance(value, list | tuple):
        return [conformed(item, wanted.item, (*path, at)) for at, item in enumerate(value)]
    return _scalar(value, wanted.scalars, path)


def _refuse_credential(key: str, path: Path) -> None:
    if _CREDENTIAL.fullmatch(key):
        raise InputError(
            f'"{key}" does not belong in a scenario, which is stored with its run. Put the key in '
            'an environment variable, and name that variable in the model\'s "api_key_env".',
            *path,
            key,
        )


def _record(given: Mapping[Any, Any], kind: type, path: Path) -> dict[str, Any]:
    hints, blank_is_default = hints_of(kind)
    record = {}
    for written, value in given.items():
        if (key := _text(written)) not in hints:
            _refuse_credential(key, path)
            if value == "" and " " in key:
                raise InputError(
                    f'unknown key "{key:.60}". Inside {{...}}, text with a comma needs quotes.',
                    *path,
                    key,
                )
        value = conformed(value, hints.get(key, Any), (*path, key))
        # A key whose contents are all commented out is as good as absent.
        if value is not None or key not in blank_is_default:
            record[key] = value
    return record


def _scalar(value: Any, allowed: set[type], path: Path) -> Any:
    if isinstance(value, Bare):
        meant = _meaning(value)
        switch = bool in allowed and isinstance(meant, bool)
        value = str(value) if str in allowed and meant is not None and not switch else meant
    if isinstance(value, str):
        return _text(value)
    if isinstance(value, bool):
        if allowed & {int, float} and bool not in allowed:
            number = "a number" if float in allowed else "a whole number"
            raise InputError(f'"{path[-1]}" must be {number}, not {str(value).lower()}.', *path)
    elif isinstance(value, int | float) and -math.inf < value < math.inf:
        return str(value) if str in allowed else value
    elif value is not None:
        raise InputError(f"a scenario holds only what JSON can, not {value!r:.60}.", *path)
    return value


def _meaning(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if whole := _WHOLE.fullmatch(text):
        return int(text, 0 if whole[1] else 10)
    if _FRACTION.fullmatch(text) and math.isfinite(number := float(text)):
        return number
    return str(text)


def _text(value: object) -> str:
    return valid_text(str(value))


@cache
def hints_of(kind: Any) -> tuple[dict[str, Any], set[str]]:
    """Each key's type, and the keys that have a default and give null no meaning."""
    hints = get_type_hints(kind)
    return {key.name: hints[key.name] for key in fields(kind)}, {
        key.name
        for key in fields(kind)
        if (key.default, key.default_factory) != (MISSING, MISSING)
        and NoneType not in wanted_by(hints[key.name]).scalars
    }


@cache
def wanted_by(kind: Any) -> Wanted:
    wanted, branches = Wanted(), [kind]
    while branches:
        branch = branches.pop()
        origin, arguments = get_origin(branch), get_args(branch)
        if origin is Annotated:
            branches.append(arguments[0])
        elif origin in (Union, UnionType):
            branches += arguments
        elif origin is Literal:
            wanted.scalars.update(map(type, arguments))
        elif origin in (dict, Mapping):
            wanted.value = arguments[1]
        elif origin in (list, tuple, Sequence):
            wanted.item = arguments[0]
        elif origin is Callable:
            wanted.function = True
        elif is_dataclass(branch):
            wanted.record = branch
        else:
            wanted.scalars.add(branch)
    return wanted
