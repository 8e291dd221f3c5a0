"""The kinds of answer: how each is found in a reply, and when two of a kind are the same."""

from collections.abc import Sequence
from fractions import Fraction
from string import ascii_uppercase

from folkmoot.answers import extracting, listings, symbolic
from folkmoot.core.errors import InputError, suggest

COMPARABLE = ("number", "choice", "exact")
"""Two answers of these kinds are either the same or not."""
KINDS = (*COMPARABLE, "code")


def extract_answer(
    text: str, kind: str = "exact", options: Sequence[str] = (), function: str = ""
) -> str | None:
    """Find the answer in a reply, as the bench and the `panel` protocol do.

    Args:
        text: The reply.
        kind: `number`, `choice`, `exact` or `code`.
        options: For `choice`, the options' texts, from A on. The answer is then a letter.
        function: For `code`, the name of the function that was asked for.

    Returns:
        The answer in one spelling, or None if the reply holds none.
    """
    _require_kind(kind)
    if kind == "number":
        return spelt(extracting.number(text)) or extracting.formula(text, numeric=True)
    if kind == "choice":
        named = extracting.choice(text, options)
        return ascii_uppercase[list(options).index(named)] if named and options else named
    if kind == "code":
        return listings.code(text, function)
    return extracting.formula(text) or extracting.exact(text)


def same_answer(one: str, other: str, kind: str = "exact") -> bool:
    """Say whether two extracted answers are the same. Formulas are compared by `math-verify`.

    Args:
        one: An answer.
        other: Another, or the right one. If it is a whole number, it must be met exactly.
        kind: As for `extract_answer`.
    """
    _require_kind(kind)
    if one == other or kind in ("choice", "code"):
        return one == other
    if kind == "number":
        given, wanted = value_of(one), value_of(other)
        return given is not None and wanted is not None and _close(given, wanted)
    if symbolic.is_formula(one) or symbolic.is_formula(other):
        return "".join(one.split()) == "".join(other.split()) or symbolic.equal(other, one)
    given, wanted = extracting.only_number(one), extracting.only_number(other)
    # A leading zero marks a code, and not a number.
    coded = any(each[:1] == "0" and each[1:2].isdigit() for each in (one, other))
    return given is not None and given == wanted and not coded


def value_of(answer: str) -> Fraction | None:
    """Of a number as `extract_answer` spells it."""
    try:
        return Fraction(answer)
    except (ValueError, ZeroDivisionError):
        return symbolic.value(answer)


def spelt(value: Fraction | None) -> str | None:
    if value is None:
        return None
    return str(value) if value.denominator == 1 else f"{float(value):.12g}"


def _close(given: Fraction, wanted: Fraction) -> bool:
    """0.3333 will do for a third, but a whole number must be met."""
    slack = 1e-9 if wanted.denominator == 1 else min(1.0, abs(float(wanted))) / 1000
    return abs(given - wanted) <= slack


def _require_kind(kind: str) -> None:
    if kind not in KINDS:
        raise InputError(f'there is no kind of answer "{kind}". {suggest(kind, KINDS)}')
