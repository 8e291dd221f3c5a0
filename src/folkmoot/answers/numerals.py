"""Reads figures, Chinese numerals and a little arithmetic. In doubt, it reads nothing."""

import re
from fractions import Fraction

from folkmoot.answers.notation import untexed
from folkmoot.core.tool import ToolError
from folkmoot.tools.calculator import evaluate

_DIGITS = r"(?:\d{1,3}(?:[,' ]\d{3})+(?!\d)|\d{1,60})(?:\.\d{1,60})?|\.\d{1,60}"
_FIGURE = (
    rf"[$€£¥]?(?P<digits>{_DIGITS})(?P<power>[eE][-+]?\d{{1,2}}(?!\d))?"
    r"(?: *(?P<scale>thousand|million|billion)\b)?"
)
_NUMBER = re.compile(
    rf"(?<![A-Za-z\d.])(?P<minus>(?<![)%])-)?{_FIGURE}(?: ?/ ?(?P<under>[1-9]\d{{0,60}}))?"
)
_MIXED = re.compile(r"(?<![\d.,/])(\d{1,20})(?: +| and )(\d{1,9})/(\d{1,9})(?![\d/]|\.\d)")
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9}
_UNIT = re.compile(
    r"(?:\s*(?:[%°€£¥]|(?:[A-Za-z]{2,}|(?<![A-Za-z])[mgshlLCF]|[一-鿿])(?:\^\(?[23]\)?)?"
    r"(?:/[A-Za-z]+)?))"
)
_NO_UNIT = re.compile(r"\\|[π√∞]|\b(?:pi|sqrt|sin|cos|tan|log|ln|squared|cubed|factorial)\b")
_SIGNS = r"plus|minus|times|(?:multiplied|divided) by"
_GOES_ON = re.compile(
    rf"%?\)?(?: ?[A-Za-z]+)? ?(?:[-+*/^x]|or|to|{_SIGNS}) ?[(\d]|[\^!]\S|\s*[\\π√]"
)
_DASH = re.compile(
    r" - (?=(?:1(?: [A-Za-z]+)? (?:is|was|has|remains)|[\d.]+(?: [A-Za-z]+){0,2}"
    r" (?:are|were|have|had|remain))\b(?! \d))"
)
"""A clause follows it, so it is punctuation and no minus sign."""
_DASH_OR_MINUS = re.compile(r"[\d.,]+ - [\d.]+(?: [A-Za-z]+){2}")
_MAX_BITS = 1000
"""Keeps every value within a float's range."""
_MAX_CHARACTERS = 200

_HAN_DIGITS = {sign: n for n, sign in enumerate("零一二三四五六七八九")} | {"两": 2, "〇": 0}
_HAN_UNITS = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "亿": 10**8}
_HAN_SIGNS = "".join([*_HAN_DIGITS, *_HAN_UNITS])
_HAN_WORDS = re.compile(
    rf"一[共起定样些般直下致切]|[统唯]一|第[{_HAN_SIGNS}]+|百分之|十分(?![钟之])|千[克瓦卡]"
    r"|(?<=\d) ?千米"
)
_HAN_RUN = re.compile(
    rf"(?:(?:{_DIGITS})(?: ?(?=[十百千万亿]))?|[{_HAN_SIGNS}]|点(?=[零一二三四五六七八九])){{1,40}}"
)


def arithmetic(text: str) -> str:
    """With TeX, mixed numbers and Chinese multipliers spelt as plain arithmetic."""
    text = re.sub(r"\^\s*\{?\\circ\}?", "°", text.replace("{,}", ","))
    text = re.sub(r"\\(?:left|right|displaystyle)\b|\*\*(?!\d)|(?<![\d)*])\*\*", "", text)
    text = re.sub(r"\\(?:times|cdot)(?![a-z])|[×·]", "*", re.sub(r"\\div|÷", "/", text))
    text = re.sub(r"\\(?:text|math)[a-z]*\{([^{}]*)\}", r" \1", text)
    text = re.sub(r"\\([dt]?frac) ?(\d)(\d)", r"\\\1{\2}{\3}", text)
    text = re.sub(r"(?<=\d)(?: |\\[, ])*\\[dt]?frac\{(\d+)\}\{(\d+)\}", r" \1/\2", text)
    for _ in range(4):
        text = re.sub(r"\^\{([^{}]*)\}", r"^(\1)", text)
        text = re.sub(r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}", r"((\1)/(\2))", text)
    text = re.sub(r"\\approx|≈", "=", untexed(text))
    return _from_han(_HAN_WORDS.sub("个", text), figures=True).strip()


def whole(text: str) -> Fraction | None:
    """The value of a text that is one number or sum, with at most a name before and units after."""
    text = arithmetic(text).rpartition("=")[2]
    if _NO_UNIT.search(text):
        return None
    text = _spelt_out(text)
    text = re.sub(r"^(?:[A-Za-z]{2,}:? +|[一-鿿] *)+", "", text.strip()).rstrip(" .。")
    units = next((u.start() for u in _UNIT.finditer(text) if u[0].strip() not in _SCALES), None)
    if units is not None and _UNIT.sub("", text[units:]).strip():
        return None
    return _evaluated(text[:units])


def first(clause: str) -> Fraction | None:
    """The number that a clause opens with, or the result of the sum that it opens with."""
    text = _spelt_out(arithmetic(clause))
    while "=" in text:
        left, _, right = text.partition("=")
        if re.search(r"\d", left) and not _is_working(left):
            break
        text = right.strip()
    text = _DASH.split(text.partition("=")[0])[0]
    if _DASH_OR_MINUS.match(text):
        return None
    if (value := whole(text)) is not None:
        return value
    text = _unmixed(text)
    found = _NUMBER.search(text)
    if not found or _GOES_ON.match(text, found.end()) or _NO_UNIT.search(text[: found.start()]):
        return None
    return _value(found)


def works_on(clause: str, value: Fraction) -> bool:
    """Whether a clause is a sum, with its result, in which `value` is used."""
    left, equals, _ = _spelt_out(arithmetic(clause)).partition("=")
    used = [abs(_value(found)) for found in _NUMBER.finditer(left)]
    return bool(equals) and len(used) > 1 and abs(value) in used and _is_working(left)


def last(text: str) -> Fraction | None:
    """The last number in a text that marks none."""
    text = _slashed(text)
    if found := list(_NUMBER.finditer(text)):
        # An exponent is only a part of a number.
        raised = text[: found[-1].start()].endswith(("^", "^("))
        return None if raised else _value(found[-1])
    # Numerals are parts of everyday words too, so one counts only where it is given as a result.
    numeral = rf"负?[{_HAN_SIGNS}][{_HAN_SIGNS}点分之]*"
    if re.fullmatch(rf"{numeral}\w?。?", text):
        return whole(text)
    given = re.findall(rf"[是为有共于得剩]下? ?({numeral})", text)
    return next((whole(each) for each in reversed(given) if each != "一"), None)


def only(text: str) -> Fraction | None:
    """The value of a text that is nothing but a number."""
    text = _slashed(text)
    return _value(found) if (found := _NUMBER.fullmatch(text.strip(" \n%€£¥"))) else None


def holds_number(text: str) -> bool:
    return bool(re.search(rf"[\d{_HAN_SIGNS}]", arithmetic(text)))


def _is_working(left: str) -> bool:
    """Whether what stands before `=` is a sum, perhaps with words for signs and with units."""
    left = re.sub(rf"(?<=[\d ])x(?![a-z])|{_SIGNS}|(?:(?<=%)|(?<=/\d)) of ", "*", left)
    # With no sign, as in "5 hours = 300 minutes", the answer is what comes first.
    if re.search(r"[-+*]| / ", left.strip()[1:]):
        left = re.sub(r"(?<=[\d)])(?:%| ?[A-Za-z]{2,})", "", left)
    return _evaluated(f"({left})") is not None


def _value(found: re.Match[str]) -> Fraction:
    value = _figure(found) / int(found["under"] or 1)
    return -value if found["minus"] else value


def _figure(found: re.Match[str]) -> Fraction:
    digits = re.sub("[,' ]", "", found["digits"])[:_MAX_CHARACTERS]
    return Fraction(digits + (found["power"] or "")) * _SCALES.get(found["scale"], 1)


def _slashed(text: str) -> str:
    """With every simple fraction, in TeX or mixed, spelt as 3/4 is."""
    return re.sub(r"\(\((-?\d+)\)/\((\d+)\)\)", r"\1/\2", _unmixed(arithmetic(text)))


def _unmixed(text: str, form: str = "{}") -> str:
    def joined(found: re.Match[str]) -> str:
        units, over, under = map(int, found.groups())
        return form.format(f"{units * under + over}/{under}") if over < under else found[0]

    return _MIXED.sub(joined, text)


def _evaluated(text: str) -> Fraction | None:
    # "3-4" may be a range.
    if len(text) > _MAX_CHARACTERS or re.fullmatch(r"\s*[\d.]+-[\d.]+\s*", text):
        return None
    source = re.sub(_FIGURE, lambda found: f"({_figure(found)})", _unmixed(text, "({})"))
    source = source.replace("^", "**").strip()
    if "//" in source or not re.fullmatch(r"[-+*/()\d ]+", source):
        return None
    try:
        value = evaluate(source)
    except (ToolError, SyntaxError, ValueError, ArithmeticError, RecursionError, MemoryError):
        return None
    if isinstance(value, float):
        # It has been rounded, as a root is.
        return None
    return value if max(map(int.bit_length, value.as_integer_ratio())) <= _MAX_BITS else None


def _spelt_out(text: str) -> str:
    """With Chinese numerals as figures, unless it has figures, which are likelier to be meant."""
    if not re.search(r"\d", text):
        # Before another numeral, 一个 is an article.
        text = re.sub(rf"(?<![{_HAN_SIGNS}])一个(?=.*[{_HAN_SIGNS}])", "个", text)
        text = _from_han(text, figures=False)
    return re.sub(r"(\d+)分之(\d+)", r"\2/\1", text).replace("负", "-")


def _from_han(text: str, figures: bool) -> str:
    """Rewrites the numerals that begin with a figure, as 3万5千 does, or else all of them."""

    def spelt(found: re.Match[str]) -> str:
        run = found[0]
        if not re.search("[十百千万亿点]", run) if run[0].isdigit() else figures or run[0] in "点.":
            return run
        value = _han(run)
        return str(value) if value.denominator == 1 else f"{float(value):.12g}"

    return _HAN_RUN.sub(spelt, text)


def _han(run: str) -> Fraction:
    run = run.translate({ord(sign): str(n) for sign, n in _HAN_DIGITS.items()} | {ord("点"): "."})
    parts: list[tuple[Fraction, int]] = []
    unit = 1
    for digits, sign in re.findall(r"(\d*\.\d+|\d+|)([十百千万亿]?)", re.sub("[,' ]", "", run)):
        count = Fraction(digits[:60] or 0)
        if not sign:
            # 两万五 leaves out the next unit down. 两万零五 does not.
            parts.append((count * (unit // 10 if len(digits) == 1 and unit > 1 else 1), 1))
            unit = 1
            continue
        unit = _HAN_UNITS[sign]
        while parts and parts[-1][1] < unit:
            count += parts.pop()[0]
        parts.append((Fraction(min((count or 1) * unit, 10**100)), unit))
    return sum((value for value, _ in parts), Fraction())
