"""A data set's rows: what the arms are shown, and what only the scorer sees."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from folkmoot.bench.records import Record, plain, read_records
from folkmoot.core.errors import InputError, suggest

INPUTS = ("input", "inputs", "question", "prompt", "problem", "task", "concepts", "topic", "问题")
TESTS = ("test", "tests", "test_list")
TARGETS = (
    *(*TESTS, "answer_number", "target", "targets", "answer", "answers"),
    *("label", "expected", "reference", "答案"),
)
_TOTALS = ("total", "totals", "sum", "合计", "总计")
_TABLES = (".csv", ".tsv")
_OPTIONS = ("multiple_choice_targets", "choices", "options")


@dataclass(frozen=True, slots=True)
class Row:
    number: int
    """Its place among the rows, from 1."""
    input: str
    """The task. Apart from the fields that fill variables, only this reaches an arm."""
    target: Any = None
    options: tuple[str, ...] = ()
    fields: Mapping[str, Any] = field(default_factory=dict)
    place: str = ""
    """The file and line, for errors."""

    @property
    def targets(self) -> list[Any]:
        """Any one of them is right."""
        if isinstance(self.target, list):
            return self.target
        return [] if self.target is None else [self.target]

    def get(self, name: str) -> Any:
        return _value(self.fields, name)


@dataclass(frozen=True, slots=True)
class DataSet:
    rows: list[Row]
    input: str = ""
    target: str | None = None


def read_data(
    file: Path, input: str | None = None, target: str | None = None, variables: Iterable[str] = ()
) -> DataSet:
    """With a field for one of the scenario's `variables`, the rows need no task of their own."""
    declared = {plain(name) for name in variables}
    given = [*declared, *(plain(name) for name in (input, target) if name)]
    records = read_records(file, {*INPUTS, *TARGETS, *given})
    filled = {plain(k): k for _, record in records for k, v in record.items() if not _blank(v)}
    asked = _field(input, INPUTS, filled, f"{file}", "--input")
    if asked is None and declared.isdisjoint(filled):
        raise InputError(
            f"{file} has no field that looks like the task. Name it with --input. "
            f"The fields are: {', '.join(filled.values())}."
        )
    untested = [n for n in TESTS if not holds_tests(_value(fields, n) for _, fields in records)]
    usual = [n for n in TARGETS if n not in (asked, *untested)]
    wanted = _field(target, usual, filled, f"{file}", "--target")
    if wanted in declared:
        raise InputError(
            f'"{wanted}" is both the target and a variable of the scenario, which would give the '
            "answer away. Rename one, or name another --target."
        )
    if wanted and wanted == asked:
        raise InputError("--input and --target name one field, which would give the answer away.")
    rows = [_row(n, record, file, asked or "", wanted) for n, record in enumerate(records, 1)]
    if file.suffix.lower() in _TABLES and rows[-1].input.strip(" :").casefold() in _TOTALS:
        raise InputError(f"{rows[-1].place}: this looks like a row of totals. Remove it.")
    return DataSet(rows, asked or "", wanted)


def listed(value: Any) -> list[str]:
    """A list, or a cell that holds one: as JSON, or with `|`, lines, `;` or commas between."""
    if isinstance(value, str):
        with suppress(ValueError):
            value = json.loads(value) if value.lstrip().startswith("[") else value
    if isinstance(value, str):
        mark = next((mark for mark in ("[|]", "\n", "[;；]") if re.search(mark, value)), "[,，、]")
        value = re.split(mark, value)
    items = value if isinstance(value, list) else []
    return [str(item).strip() for item in items if not _blank(item)]


def holds_tests(values: Iterable[Any]) -> bool:
    """A field called `test` may only name a split of the data."""
    items = (item for value in values for item in (value if isinstance(value, list) else [value]))
    return any(re.search(r"\b(?:assert|def)\b", str(item)) for item in items)


def _field(
    given: str | None, usual: Iterable[str], filled: Mapping[str, str], file: str, flag: str
) -> str | None:
    if given is None:
        return next((name for name in usual if name in filled), None)
    if plain(given) not in filled:
        raise InputError(f'{flag}: {file} has no "{given}". {suggest(given, filled.values())}')
    return plain(given)


def _row(number: int, record: Record, file: Path, asked: str, wanted: str | None) -> Row:
    place, fields = f"{file}:{record[0]}", record[1]
    if (given := _value(fields, asked) if asked else "") is None:
        raise InputError(f'{place}: this row has no "{asked}". Fill it in, or remove the row.')
    if isinstance(given, list) and all(isinstance(item, str) for item in given):
        given = ", ".join(given)
    text = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
    named = (listed(_value(fields, name)) for name in _OPTIONS if name != wanted)
    options = next(filter(None, named), [])
    if options and not _shows(text, options):
        lettered = zip(ascii_uppercase, options, strict=False)
        text += "\n\n" + "\n".join(f"{letter}. {option}" for letter, option in lettered)
    target = _value(fields, wanted) if wanted else None
    return Row(number, text, target, tuple(options), fields, place)


def _shows(text: str, options: Sequence[str]) -> bool:
    """Whether the task already lists its options, each at the end of a line."""
    return all(re.search(rf"(?m)(?<!\w){re.escape(option)}\s*$", text) for option in options)


def _value(fields: Mapping[str, Any], name: str) -> Any:
    return next((v for k, v in fields.items() if plain(k) == name and not _blank(v)), None)


def _blank(value: Any) -> bool:
    return value is None or value == [] or (isinstance(value, str) and not value.strip())
