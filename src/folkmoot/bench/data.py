"""A data set's rows: what the arms are shown, and what only the scorer sees."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from folkmoot.bench.options import Choices, letter_of, letters_for, options_of
from folkmoot.bench.records import Record, plain, read_records
from folkmoot.core.errors import InputError, suggest
from folkmoot.report.text import as_text

INPUTS = (
    *("input", "inputs", "question", "prompt", "problem", "task", "concepts", "topic", "问题"),
    *("question_stem", "ctx"),
)
TESTS = ("test", "tests", "test_list")
TARGETS = (
    *(*TESTS, "answer_number", "target", "targets", "answer", "answers"),
    *("label", "expected", "reference", "答案"),
    *("answerkey", "answer_key", "answer_index", "correct_answer", "gold"),
)
_TOTALS = ("total", "totals", "sum", "合计", "总计")
_TABLES = (".csv", ".tsv")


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
    labels: tuple[str, ...] = ()
    """What the data calls its options, where it does."""

    @property
    def targets(self) -> list[Any]:
        """Any one of them is right."""
        if isinstance(self.target, list):
            return self.target
        return [] if self.target is None else [self.target]

    def get(self, name: str) -> Any:
        return _value(self.fields, name)

    def group(self, name: str) -> str:
        value = self.get(plain(name))
        return "(none)" if value is None else as_text(value).strip()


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
    rows = [_row(n, each, file, asked or "", wanted, declared) for n, each in enumerate(records, 1)]
    if file.suffix.lower() in _TABLES and rows[-1].input.strip(" :").casefold() in _TOTALS:
        raise InputError(f"{rows[-1].place}: this looks like a row of totals. Remove it.")
    return DataSet(rows, asked or "", wanted)


def lettered(data: DataSet, first: int | None) -> DataSet:
    """For multiple choice: the same rows, with each target as its option's letter."""
    given = [(row.targets, Choices(row.options, row.labels)) for row in data.rows]
    found = letters_for(given, first)
    if found is None and first is not None:
        raise InputError(f"with --first-option {first}, each target must be an option's position.")
    # A target that cannot be read stays as it is, for the scorer to name.
    found = found or [[letter_of(t, options) or t for t in targets] for targets, options in given]
    rows = [
        replace(row, target=letters[0] if len(letters) == 1 else letters or None)
        for row, letters in zip(data.rows, found, strict=True)
    ]
    return replace(data, rows=rows)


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


def _row(
    number: int, record: Record, file: Path, asked: str, wanted: str | None, variables: set[str]
) -> Row:
    place, fields = f"{file}:{record[0]}", record[1]
    if (given := _value(fields, asked) if asked else "") is None:
        raise InputError(f'{place}: this row has no "{asked}". Fill it in, or remove the row.')
    offered = dict(fields)
    if isinstance(given, dict) and {"stem", "choices"} <= given.keys():
        given, offered["choices"] = given["stem"], given["choices"]
    if isinstance(given, list) and all(isinstance(item, str) for item in given):
        given = ", ".join(given)
    text = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
    try:
        options = options_of(offered, (asked, wanted, *variables))
    except ValueError as problem:
        raise InputError(f"{place}: {problem}.") from None
    if options.texts and not _shows(text, options.texts):
        lines = zip(ascii_uppercase, options.texts, strict=False)
        text += "\n\n" + "\n".join(f"{letter}. {option}" for letter, option in lines)
    target = _value(fields, wanted) if wanted else None
    return Row(number, text, target, options.texts, fields, place, options.labels)


def _shows(text: str, options: Sequence[str]) -> bool:
    """Whether the task already lists its options, each at the end of a line."""
    return all(re.search(rf"(?m)(?<!\w){re.escape(option)}\s*$", text) for option in options)


def _value(fields: Mapping[str, Any], name: str) -> Any:
    return next((v for k, v in fields.items() if plain(k) == name and not _blank(v)), None)


def _blank(value: Any) -> bool:
    return value is None or value == [] or (isinstance(value, str) and not value.strip())
