"""The check of `24-game`. It reads an expression as a tree, and works it out in exact fractions."""

import ast
import operator
import re
import unicodedata
import warnings
from collections.abc import Callable
from fractions import Fraction

from folkmoot import RunError, Work

_TARGET = 24
_EN = {
    "none": 'No expression could be read. End with "Answer:" and one that uses only + - * / ( ).',
    "numbers": "{expression} does not use each of {numbers} exactly once.",
    "zero": "{expression} divides by zero.",
    "value": "{expression} comes to {value}.",
}
_ZH = {
    "none": "读不出算式。请在最后写上“答案：”和一个只含加减乘除与括号的算式。",
    "numbers": "{expression} 没有把 {numbers} 各用一次。",
    "zero": "{expression} 的除数为零。",
    "value": "{expression} 等于 {value}。",
}
_OPERATIONS: dict[type, Callable[[Fraction, Fraction], Fraction]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_SPELLINGS = {
    r"\\times|\\cdot|[×·]|(?<=[\d) ])x(?= ?[\d(])": "*",
    r"\\div|÷": "/",
    "[−–]": "-",
    r"\\left|\\right|\\[()[\],]|(?<![\d)])\*\*|\*\*(?![\d(])": " ",
    r"\\d?frac\{((?:[^{}]|\{[^{}]*\})*)\}\{((?:[^{}]|\{[^{}]*\})*)\}": r"((\1)/(\2))",
    r"\[": "(",
    r"\]": ")",
}


def check(work: Work) -> tuple[bool, str]:
    return _check(work.floor.topic, work.text, _EN)


def check_zh(work: Work) -> tuple[bool, str]:
    return _check(work.floor.topic, work.text, _ZH)


def _check(topic: str, answer: str, words: dict[str, str]) -> tuple[bool, str]:
    cards, expression, used = _cards(topic), _last_expression(answer), list[int]()
    try:
        with warnings.catch_warnings(action="ignore"):
            value = _value(ast.parse(expression, mode="eval").body, used)
    except (SyntaxError, ValueError):
        return False, words["none"]
    except ZeroDivisionError:
        return False, words["zero"].format(expression=expression)
    if sorted(used) != cards:
        numbers = ", ".join(map(str, cards))
        return False, words["numbers"].format(expression=expression, numbers=numbers)
    return value == _TARGET, words["value"].format(expression=expression, value=value)


def has_four_numbers(topic: str) -> bool:
    return len(_numbers(topic)) == 4


def _numbers(topic: str) -> list[int]:
    cards = sorted(map(int, re.findall(r"(?<!\d)\d{1,9}(?!\d| numbers| ?个数)", topic)))
    while len(cards) > 4 and _TARGET in cards:
        cards.remove(_TARGET)
    return cards


def _cards(topic: str) -> list[int]:
    if len(cards := _numbers(topic)) != 4:
        raise RunError('The topic must give four numbers, as in "Make 24 from 1, 2, 3 and 4".')
    return cards


def _last_expression(answer: str) -> str:
    """On the last line that has one, the longest: "(1 + 3) * 6 = 4 * 6" ends in a mere step."""
    text = unicodedata.normalize("NFKC", answer[-2000:])
    # Twice, for a fraction within a fraction.
    for spelling, plain in [*_SPELLINGS.items()] * 2:
        text = re.sub(spelling, plain, text)
    lines = text.splitlines()[::-1]
    # A line that gives the answer counts before any checking that follows it.
    for line in sorted(lines, key=lambda line: not re.search(r"(?i)answer|答案", line)):
        runs = [run.strip(" .") for run in re.findall(r"[\d(][\d.+\-*/() ]{2,150}", line)]
        if sums := [run for run in runs if re.search(r"[+\-*/][ (]*\d", run)]:
            return str(max(sums, key=lambda run: len(re.findall(r"\d+", run))))
    return ""


def _value(node: ast.expr, used: list[int]) -> Fraction:
    if isinstance(node, ast.Constant) and isinstance(node.value, int):
        used.append(node.value)
        return Fraction(node.value)
    if isinstance(node, ast.BinOp) and type(node.op) in _OPERATIONS:
        return _OPERATIONS[type(node.op)](_value(node.left, used), _value(node.right, used))
    raise ValueError("not one of the four operations")
