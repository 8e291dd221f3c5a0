"""The scorers: what each asks of an answer, how it finds one, and what it is worth."""

import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any, Literal

from folkmoot.answers import extracting, symbolic
from folkmoot.answers.comparing import COMPARABLE, KINDS, extract_answer, same_answer, spelt
from folkmoot.bench.data import TESTS, DataSet, Row, holds_tests
from folkmoot.bench.options import Choices, letter_of, listed
from folkmoot.bench.scoring import programs
from folkmoot.core import word_forms
from folkmoot.core.errors import InputError, suggest
from folkmoot.core.tracebacks import describe
from folkmoot.runtime.loop import call_user
from folkmoot.scenario.references import resolve

Status = Literal["ok", "failed", "unparsed", "unsupported", "unscored"]
NAMES = ("number", "choice", "exact", "code", "coverage", "rubric", "pairwise")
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
        elif self.name != "choice" and any(
            map(symbolic.is_formula, filter(None, _wanted(self.name, row)))
        ):
            symbolic.require(f"{row.place}: the target")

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
        if self.name == "coverage":
            return _covered(answer, row)
        return await _equal(self.name, answer, row)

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
    brief = (len(t.split()) <= _SHORT_WORDS and len(t) < 60 for t in targets)
    short = sum(each or symbolic.is_formula(t) for each, t in zip(brief, targets, strict=True))
    return Scorer("exact" if short >= 0.9 * len(targets) else "pairwise")


def extract(scorer: str, text: str, options: Sequence[str] = (), name: str = "") -> str | None:
    """The answer in one spelling, or None if there is none to be found."""
    return extract_answer(text, scorer, options, name) if scorer in KINDS else text.strip() or None


def _wanted(scorer: str, row: Row) -> list[str | None]:
    """The targets, spelt as `extract` would spell them."""
    targets = [str(target).strip() for target in row.targets]
    if scorer == "choice":
        return [letter_of(target, Choices(row.options)) or None for target in targets]
    if scorer == "exact":
        return [extracting.formula(each) or extracting.normal(each) or None for each in targets]
    boxed = (extracting.formula(rf"\boxed{{{each}}}", numeric=True) for each in targets)
    return [spelt(extracting.only_number(t)) or box for t, box in zip(targets, boxed, strict=True)]


async def _equal(scorer: str, answer: str, row: Row) -> Mark:
    wanted = [each for each in _wanted(scorer, row) if each is not None]

    def mark() -> Mark:
        return Mark(float(any(same_answer(answer, each, scorer) for each in wanted)))

    if scorer == "choice" or not any(map(symbolic.is_formula, [answer, *wanted])):
        return mark()
    if not symbolic.available() and answer not in wanted:
        return Mark(0, "unscored", 'It is a formula. Install the extra "bench", and --rescore.')
    found: Mark = await call_user(mark, home=None)
    return found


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
