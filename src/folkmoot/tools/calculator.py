"""Arithmetic on a parsed expression, in fractions for as long as the result is rational."""

import ast
import math
import operator
import unicodedata
from collections.abc import Callable, Sequence
from decimal import Context, Decimal, Inexact
from fractions import Fraction
from typing import Any

from folkmoot.core.errors import suggest
from folkmoot.core.tool import Output, Tool, ToolContext, ToolError
from folkmoot.tools.descriptions import built_in
from folkmoot.tools.options import ToolOptions

Number = Fraction | float

# With both caps, the work is small enough to be done on the engine's loop.
_LONGEST = 2000
_MOST_BITS = 10_000
_SPELLINGS = str.maketrans({"^": "**", "×": "*", "÷": "/", "−": "-", "π": "pi"})
_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"


async def tools(options: ToolOptions) -> Sequence[Tool]:
    async def calculator(context: ToolContext, expression: str) -> Output:
        return Output(calculate(expression))

    return [built_in(calculator, functions=", ".join(_FUNCTIONS))]


def calculate(expression: str) -> str:
    if len(expression) > _LONGEST:
        raise ToolError(f"The expression is longer than {_LONGEST} characters. Split it up.")
    # Normalising would turn 5² into 52.
    if any(character in _SUPERSCRIPTS for character in expression):
        raise ToolError("Write a power with **, as in 5**2.")
    text = " ".join(unicodedata.normalize("NFKC", expression).translate(_SPELLINGS).split())
    text = text.removesuffix("=")
    try:
        return _shown(evaluate(text))
    except (SyntaxError, RecursionError, MemoryError):
        raise ToolError("That is not an expression. Write one such as 2 * (3 + 4).") from None
    except ZeroDivisionError:
        raise ToolError("That divides by zero.") from None
    except ArithmeticError:
        raise ToolError("A number in that is too large to work with.") from None
    except (ValueError, TypeError) as error:
        raise ToolError(f"That cannot be worked out: {error}.") from None


def evaluate(expression: str) -> Number:
    """The value of arithmetic in Python's notation. It raises what `calculate` puts into words."""
    return _value(ast.parse(expression, mode="eval").body, expression.encode())


def _value(node: ast.expr, source: bytes) -> Number:
    value: Any
    match node:
        case ast.Constant(int(value)) if not isinstance(value, bool):
            pass
        case ast.Constant(float()):
            # From the digits as written, so that 0.1 is a tenth.
            written = Decimal(source[node.col_offset : node.end_col_offset].decode())
            _afford(abs(written.adjusted()) * math.log2(10))
            value = Fraction(written)
        case ast.Name(name) | ast.Attribute(ast.Name("math"), name):
            value = _known(name, _CONSTANTS)
        case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
            value = _OPERATORS[type(sign)](_value(operand, source))
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            value = _OPERATORS[type(sign)](_value(left, source), _value(right, source))
        case ast.Call(ast.Name(name) | ast.Attribute(ast.Name("math"), name), arguments, []):
            if len(arguments) == 1 and isinstance(arguments[0], ast.List | ast.Tuple):
                arguments = arguments[0].elts
            value = _known(name, _FUNCTIONS)(*(_value(each, source) for each in arguments))
        case ast.Tuple():
            raise ToolError("Give one expression, with no commas inside its numbers.")
        case _:
            raise ToolError("Only numbers, arithmetic and the listed functions can be used.")
    return _bounded(value)


def _bounded(value: Number | int) -> Number:
    if isinstance(value, float):
        if not math.isfinite(value):
            raise OverflowError
        return value
    exact = Fraction(value)
    _afford(_bits(exact))
    return exact


def _known(name: str, table: dict[str, Any]) -> Any:
    if name not in table:
        raise ToolError(f'"{name}" is not known. {suggest(name, table)}')
    return table[name]


def _bits(number: Fraction) -> float:
    return math.log2(max(abs(number.numerator), number.denominator))


def _afford(bits: float) -> None:
    if bits > _MOST_BITS:
        raise OverflowError


def _whole(number: Number) -> int:
    if number != int(number):
        raise ValueError("a whole number is needed")
    return int(number)


def _power(number: Number, exponent: Number) -> Number:
    exact = isinstance(number, Fraction) and isinstance(exponent, Fraction)
    if (
        exact
        and exponent == int(exponent)
        and _bits(Fraction(number)) * math.fabs(exponent) <= _MOST_BITS
    ):
        return number ** int(exponent)
    if number == 0 and exponent < 0:
        raise ZeroDivisionError
    rounded = math.pow(number, exponent)
    if rounded == 0 and number != 0:
        raise ValueError("the result is too close to zero")
    return rounded


def _root(number: Number) -> Number:
    if isinstance(number, Fraction) and number >= 0:
        root = Fraction(math.isqrt(number.numerator), math.isqrt(number.denominator))
        if root * root == number:
            return root
    return math.sqrt(number)


def _round(number: Number, places: Number = Fraction(0)) -> Number:
    """Halves go away from zero, as on paper, and not to the even neighbour."""
    _afford(math.fabs(places) * math.log2(10))
    scale = Fraction(10) ** _whole(places)
    size = math.floor(abs(Fraction(number)) * scale + Fraction(1, 2)) / scale
    return size if number >= 0 else -size


def _arrangements(total: Number, chosen: Number | None = None) -> int:
    n, k = _whole(total), _whole(total if chosen is None else chosen)
    if 0 < k <= n:
        _afford(k * math.log2(n) / 2)
    return math.perm(n, k)


def _combinations(total: Number, chosen: Number) -> int:
    n, k = _whole(total), _whole(chosen)
    if (fewer := min(k, n - k)) > 0:
        _afford(fewer * (math.log2(n) - math.log2(fewer)))
    return math.comb(n, k)


def _folded(step: Callable[[Any, Any], Any]) -> Callable[..., Number]:
    """Checks the size at each step, since many large terms would take long before any check."""

    def fold(first: Number, *rest: Number) -> Number:
        for number in rest:
            first = _bounded(step(first, number))
        return first

    return fold


def _shown(number: Number) -> str:
    if isinstance(number, float):
        return f"{number:.15g}"
    if number.denominator == 1:
        return str(number.numerator)
    context = Context(prec=40)
    digits = context.divide(number.numerator, number.denominator)
    if not context.flags[Inexact]:
        return f"{digits:f}" if digits.adjusted() > -20 else str(digits)
    near = Context(prec=15).plus(digits)
    return f"{number} (about {near})" if _bits(number) < 40 else f"about {near}"


_sum = _folded(operator.add)
_CONSTANTS = {"pi": math.pi, "e": math.e, "tau": math.tau}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
}
_ROUNDED = "exp log log2 log10 cbrt sin cos tan asin acos atan atan2 hypot degrees radians"
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "round": _round,
    "floor": math.floor,
    "ceil": math.ceil,
    "min": _folded(min),
    "max": _folded(max),
    "sum": _sum,
    "mean": lambda *numbers: _sum(*numbers) / len(numbers),
    "sqrt": _root,
    "pow": _power,
    "factorial": lambda number: _arrangements(number),
    "comb": _combinations,
    "perm": _arrangements,
    "gcd": _folded(lambda a, b: math.gcd(_whole(a), _whole(b))),
    "lcm": _folded(lambda a, b: math.lcm(_whole(a), _whole(b))),
    "ln": math.log,
    **{name: getattr(math, name) for name in _ROUNDED.split()},
}
