"""The scorers: what each asks of an answer, how it finds one, and what it is worth."""

import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from numbers import Real
from pathlib import Path
from string import ascii_uppercase
from typing import Any, Literal

from folkmoot.bench.data import TESTS, DataSet, Row, holds_tests, listed
from folkmoot.bench.scoring import extracting, listings, programs
from folkmoot.core import word_forms
from folkmoot.core.errors import InputError, suggest
from folkmoot.core.tracebacks import describe
from folkmoot.runtime.loop import call_user
from folkmoot.scenario.references import resolve

Status = Literal["ok", "failed", "unparsed", "unsupported", "unscored"]
NAMES = ("number", "choice", "exact", "code", "coverage", "rubric", "pairwise")
COMPARABLE = ("number", "choice", "exact")
"""Two answers to these are either the same or not."""
_SHORT_WORDS = 5
_FIGURES = re.compile(r"[-(]?\d[\d.,\s]*[-)]?")
"""Meant as a number, though it may have a decimal comma or an accountant's minus."""


@dataclass(frozen=True, slots=True)
class Mark:
    score: float
    status: Status = "ok"
    detail: str = ""


@dataclass(frozen=True, slots=True)
class Scorer:
    name: str
    """One of NAMES, or `file.py:function`."""
    criteria: tuple[str, ...] = ()
    function: Callable[..., Any] | None = None

    @property
    def judged(self) -> bool:
        return self.name in ("rubric", "pairwise")

    @property
    def instruction(self) -> str | None:
        """The prompt that tells every arm what form to answer in."""
        return None if self.function else f"format.{'prose' if self.judged else self.name}"

    def check(self, row: Row) -> None:
        """Raises InputError for a row that no answer could get right."""
        if self.name not in (*COMPARABLE, "code"):
            return
        if not row.targets:
            raise InputError(
                f"{row.place}: the {self.name} scorer needs a target, and this row has none. "
                "Fill it in, or name its field with --target."
            )
        if self.name == "code":
            programs.tests_of(row)
        elif None in _wanted(self.name, row):
            mend = {
                "number": "Write a number, with a point for decimals",
                "choice": "Write the option's letter or its text",
            }
            raise InputError(
                f"{row.place}: the {self.name} scorer cannot read the target {row.target!r:.40}. "
                f"{mend.get(self.name, 'Write some text')}, or choose another --scorer."
            )

    def extract(self, text: str, row: Row) -> str | None:
        return extract(self.name, text, row.options, programs.entry_point(row))

    def is_stated(self, text: str, row: Row) -> bool:
        """Whether the text offers an answer. A remark may hold a number without doing so."""
        offered = self.name == "code" or (self.name in COMPARABLE and extracting.marked(text))
        return bool(offered) and self.extract(text, row) is not None

    async def mark(self, answer: str, row: Row) -> Mark:
        """For every scorer but the judged ones."""
        if self.function:
            return await self._own(self.function, answer, row)
        if self.name == "code":
            return await _tested(answer, row)
        return _covered(answer, row) if self.name == "coverage" else _equal(self.name, answer, row)

    async def _own(self, function: Callable[..., Any], answer: str, row: Row) -> Mark:
        try:
            value = await call_user(function, answer, dict(row.fields), home=None)
        except Exception as error:
            return Mark(0, "unscored", f"{self.name} raised {describe(error)}")
        if value is None:
            return Mark(0, "unparsed", f"{self.name} found no answer.")
        value = value.item() if hasattr(value, "item") else value
        if not isinstance(value, Real) or not 0 <= float(value) <= 1:
            raise InputError(
                f"{self.name} must return a number from 0 to 1, a bool or None, not {value!r:.40}."
            )
        return Mark(float(value))


def scorer_named(name: str) -> Scorer:
    kind, _, criteria = name.partition(":")
    if kind == "rubric":
        return Scorer(kind, tuple(listed(criteria)))
    if ".py" in name:
        function = resolve(name, Path.cwd())
        try:
            inspect.signature(function).bind("", {})
        except TypeError:
            raise InputError(f"{name} must take two arguments: the answer and the row.") from None
        return Scorer(name, function=function)
    if name not in NAMES:
        raise InputError(f'there is no scorer "{name}". {suggest(name, NAMES)}')
    return Scorer(name)


def scorer_for(data: DataSet) -> Scorer:
    """The one that the data calls for."""
    targets = [str(target).strip() for row in data.rows for target in row.targets]
    if data.target in TESTS and holds_tests(targets):
        return Scorer("code")
    if not targets:
        return Scorer("coverage" if data.input == "concepts" else "rubric")
    if all(row.options for row in data.rows) or all(re.fullmatch("[A-J]", t) for t in targets):
        return Scorer("choice")
    # One mistyped number is an error to report, and no reason to change the scorer.
    figures = (extracting.only_number(t) is not None or _FIGURES.fullmatch(t) for t in targets)
    if sum(map(bool, figures)) >= min(0.8 * len(targets), max(2, len(targets) - 1)):
        return Scorer("number")
    short = sum(len(t.split()) <= _SHORT_WORDS and len(t) < 60 for t in targets)
    return Scorer("exact" if short >= 0.9 * len(targets) else "pairwise")


def extract(scorer: str, text: str, options: Sequence[str] = (), name: str = "") -> str | None:
    """The answer in one spelling, or None if there is none to be found."""
    if scorer == "number":
        return _spelt(extracting.number(text))
    if scorer == "choice":
        return extracting.choice(text, options)
    if scorer == "exact":
        return extracting.exact(text)
    if scorer == "code":
        return listings.code(text, name)
    return text.strip() or None


def _spelt(value: Fraction | None) -> str | None:
    if value is None:
        return None
    return str(value) if value.denominator == 1 else f"{float(value):.12g}"


def _wanted(scorer: str, row: Row) -> list[str | None]:
    if scorer == "number":
        return [_spelt(extracting.only_number(str(target))) for target in row.targets]
    if scorer == "exact":
        return [extracting.normal(str(target)) or None for target in row.targets]
    return [_option(str(target).strip(), row.options) for target in row.targets]


def _option(target: str, options: Sequence[str]) -> str | None:
    # A number is never taken as a position: some data sets count from 0, and some from 1.
    by_text = {extracting.normal(option): option for option in options}
    by_letter = dict(zip(ascii_uppercase, options or ascii_uppercase, strict=False))
    return by_text.get(extracting.normal(target)) or by_letter.get(target.strip("().").upper())


def _equal(scorer: str, answer: str, row: Row) -> Mark:
    wanted = [each for each in _wanted(scorer, row) if each is not None]
    if scorer == "number":
        return Mark(float(any(_close(Fraction(answer), Fraction(each)) for each in wanted)))
    return Mark(float(answer in wanted))


def _close(given: Fraction, wanted: Fraction) -> bool:
    """0.3333 will do for a third, but a whole number must be met."""
    slack = 1e-9 if wanted.denominator == 1 else min(1.0, abs(float(wanted))) / 1000
    return abs(given - wanted) <= slack


def _covered(answer: str, row: Row) -> Mark:
    concepts = listed(row.target) or listed(row.input) or [row.input]
    lacking = word_forms.missing(concepts, answer)
    detail = f"Missing: {', '.join(lacking)}" if lacking else ""
    return Mark(1 - len(lacking) / len(concepts), detail=detail)


async def _tested(answer: str, row: Row) -> Mark:
    passed, outcome = await programs.run_tests(answer, row)
    why = outcome.error.strip().rpartition("\n")[2]
    if outcome.status == "unsupported":
        return Mark(0, "unsupported", f"The sandbox lacks something that the code needs: {why}")
    ended = "It exited before the tests ended." if outcome.status == "ok" else outcome.status
    return Mark(1) if passed else Mark(0, detail=why or ended)
