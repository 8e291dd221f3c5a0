"""A multiple-choice row's options, however its data set writes them, and its target as a letter."""

import ast
import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from string import ascii_uppercase
from typing import Any, NamedTuple

from folkmoot.answers.extracting import normal
from folkmoot.bench.records import plain
from folkmoot.core.errors import InputError

_FIELDS = ("multiple_choice_targets", "choices", "options", "endings", "answer_choices", "选项")
_COLUMN = re.compile(r"(?:(?:options?|opt?|choices?|answer|ans|选项)_?)([a-z]|\d\d?)|([a-z])")
_STRING = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_NUMPY = re.compile(rf"({_STRING})(\s+(?=['\"]))?|\barray\(|,\s*dtype=[^)]*\)", re.DOTALL)
_LONGEST_CELL = 100_000


class Choices(NamedTuple):
    texts: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    """What the data calls each, where it does."""


def listed(value: Any) -> list[str]:
    """A list, or a cell that holds one, as JSON or Python or with `|`, lines, `;` or commas."""
    if isinstance(value := _unpacked(value), str):
        mark = next((mark for mark in ("[|]", "\n", "[;；]") if re.search(mark, value)), "[,，、]")
        value = re.split(mark, value)
    items = value if isinstance(value, list) else []
    return [text for item in items if item is not None and (text := _text(item))]


def options_of(fields: Mapping[str, Any], taken: Sequence[str | None]) -> Choices:
    """`taken` are the fields that hold the task and the target. Raises ValueError."""
    fields = {plain(k): v for k, v in fields.items() if plain(k) not in taken}
    for value in (fields.get(name) for name in _FIELDS):
        if (found := _from_field(_unpacked(value))).texts:
            return _checked(found)
    columns = {m[1] or m[2]: v for k, v in fields.items() if (m := _COLUMN.fullmatch(k))}
    for names in (ascii_uppercase.lower(), map(str, range(27)), map(str, range(1, 28))):
        run = []
        for name in names:
            if name not in columns:
                break
            run.append((name.upper(), columns[name]))
        if len(run) > 1:
            return _checked(_labelled(run))
    return Choices()


def letters_for(
    rows: Sequence[tuple[Sequence[Any], Choices]], first: int | None
) -> list[list[str]] | None:
    """Each row's targets as letters, all read in one way. None if no way fits them all.

    Raises InputError for positions that may count from 0 or from 1, unless `first` says which.
    """

    def read(way: str) -> list[list[str]] | None:
        found = [[_letter(_text(t), options, way) for t in targets] for targets, options in rows]
        return found if all(each and all(each) for each in found) else None

    if first is not None:
        return read(str(first))
    if letters := read("label") or read("letter") or read("text"):
        return letters
    from_zero, from_one = read("0"), read("1")
    if from_zero and from_one:
        raise InputError(
            "the targets are positions among the options, and nothing shows whether they count "
            "from 0 or from 1. Say which, with --first-option 0 or --first-option 1."
        )
    return from_zero or from_one or read("either")


def letter_of(target: Any, options: Choices) -> str:
    """Empty if it is neither an option's letter nor its text."""
    return _letter(_text(target), options, "either")


def _letter(target: str, options: Choices, way: str) -> str:
    texts, place = options.texts or tuple(ascii_uppercase), -1
    if way == "either":
        return _letter(target, options, "letter") or _letter(target, options, "text")
    if way in ("0", "1") and options.texts and re.fullmatch(r"\d\d?(?:\.0)?", target):
        place = int(float(target)) - int(way)
    elif way == "label" and target in options.labels:
        place = options.labels.index(target)
    elif way == "letter" and re.fullmatch(r"\(?[A-Za-z][).]?", target):
        place = ascii_uppercase.index(target.strip("().").upper())
    elif way == "text":
        alike = [text for text in options.texts if normal(text) == normal(target)]
        place = texts.index(target if target in alike else alike[0]) if alike else -1
    # Choices with the same text are one option.
    return ascii_uppercase[texts.index(texts[place])] if 0 <= place < len(texts) else ""


def _from_field(value: Any) -> Choices:
    if isinstance(value, dict) and isinstance(value.get("text"), list):
        return _labelled([*zip(value.get("label") or ascii_uppercase, value["text"], strict=False)])
    if isinstance(value, dict):
        return _labelled(sorted(value.items(), key=lambda pair: (len(pair[0]), pair[0])))
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        if not all(isinstance(item, dict) and "text" in item for item in value):
            raise ValueError('its options are objects with no "text". Make them a list of texts')
        return _labelled([(item.get("label", ""), item["text"]) for item in value])
    if isinstance(value, list):
        return Choices(_labelled([("", item) for item in value]).texts)
    return Choices(tuple(listed(value)))


def _labelled(pairs: Sequence[tuple[Any, Any]]) -> Choices:
    texts = ["" if text is None else _text(text) for _, text in pairs]
    while texts and not texts[-1]:
        texts.pop()
    if not all(texts):
        # Without it, every later option would have another letter.
        raise ValueError(f"option {texts.index('') + 1} is empty. Fill it in")
    return Choices(tuple(texts), tuple(_text(label) for label, _ in pairs[: len(texts)]))


def _checked(options: Choices) -> Choices:
    if len(options.texts) > len(ascii_uppercase):
        raise ValueError(f"it has {len(options.texts)} options, and 26 is the limit. Remove some")
    return options


def _unpacked(cell: Any) -> Any:
    """The list or mapping in a cell, which pandas writes as Python does, or as NumPy does."""
    if (
        not isinstance(cell, str)
        or cell.lstrip()[:1] not in ("[", "{")
        or len(cell) > _LONGEST_CELL
    ):
        return cell
    with suppress(ValueError, RecursionError):
        return json.loads(cell)

    def as_python(found: re.Match[str]) -> str:
        return found[1] + ", " * bool(found[2]) if found[1] else "(" if "array" in found[0] else ")"

    if re.fullmatch(r"\[[-+\d.e\s]+\]", cell := cell.strip()):
        return cell[1:-1].split()
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return json.loads(json.dumps(ast.literal_eval(_NUMPY.sub(as_python, cell))))
    return cell


def _text(value: Any) -> str:
    return str(value).strip()
