"""Finds the answer in a result. Every arm, and the vote's count, goes through these."""

import re
import unicodedata
from collections.abc import Sequence
from fractions import Fraction
from string import ascii_uppercase

_BOX = re.compile(r"\\(?:boxed|fbox)\s*\{")
_ANNOUNCED = re.compile(
    r"(?im)(?:\banswer\b[\"*_ ]*(?:is\b|would be\b|[:=])|^####(?= *[-$\d])|答案?\s*(?:是|为|:))"
    r"[\s:*_]*"
)
_DIGITS = r"(?:\d{1,3}(?:[,' ]\d{3})+(?!\d)|\d{1,60})(?:\.\d{1,60})?|\.\d{1,60}"
_NUMBER = re.compile(
    rf"(?<![A-Za-z\d.])(?P<minus>(?<![)%])-)?[$€£¥]?(?P<digits>{_DIGITS})"
    r"(?P<power>[eE][-+]?\d{1,2}(?!\d))?(?: ?/ ?(?P<under>[1-9]\d{0,60}))?"
    r"(?: ?(?P<scale>[万亿]|(?:thousand|million|billion)\b))?"
)
_SCALES = {"万": 10**4, "亿": 10**8, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_HAN_DIGITS = {sign: n for n, sign in enumerate("零一二三四五六七八九")} | {"两": 2, "〇": 0}
_HAN_UNITS = {"十": 10, "百": 100, "千": 1000}
_HAN_NUMBER = re.compile(
    r"(负)?([零〇一二两三四五六七八九十百千万亿]+)(?:点([零一二三四五六七八九]+))?"
)
_FENCED = re.compile(r"(?ms)^([ \t]*)```+ *([\w+-]*)[^\n]*\n(.*?)(?:```|\Z)")


def marked(text: str) -> str | None:
    """What the text gives as its answer: the last box, or the line after the last "answer is"."""
    text = _plain(text)
    for box in reversed(list(_BOX.finditer(text))):
        depth = 1
        for at in range(box.end(), len(text)):
            depth += {"{": 1, "}": -1}.get(text[at], 0)
            if not depth:
                if inner := text[box.end() : at].strip():
                    return inner
                break
    lines = [text[found.end() :].partition("\n")[0] for found in _ANNOUNCED.finditer(text)]
    return next((line.strip() for line in reversed(lines) if line.strip()), None)


def number(text: str) -> Fraction | None:
    """The marked number, or else the last one."""
    if (mark := marked(text)) is not None:
        # In "the answer is 3 + 4 = 7", the result follows the sign.
        clause = re.split(r"[.,;] |。", mark)[0]
        for part in (clause.rpartition("=")[2], mark):
            if found := _numbers(part):
                return found[0]
        if han := _HAN_NUMBER.search(mark):
            return _from_han(han)
        if _BOX.search(text):
            return None
    found = _numbers(_plain(text))
    return found[-1] if found else None


def only_number(text: str) -> Fraction | None:
    """A target's value: nothing but a number, or a worked solution that ends in `#### N`."""
    text = _untexed(_plain(text.rpartition("####")[2])).strip(" \n%€£¥")
    return _value(found) if (found := _NUMBER.fullmatch(text)) else None


def choice(text: str, options: Sequence[str] = ()) -> str | None:
    """The one option named. With no options listed, a letter."""
    mark = marked(text)
    said = _untexed(mark or _plain(text).strip().rpartition("\n")[2]).strip()
    if said.startswith("A:") and any(_holds(said[2:], option) for option in options):
        # It echoes a task written as "Q: ... A:", and does not choose the first option.
        said = said[2:]
    if same := [option for option in options if normal(option) == normal(said)]:
        return same[0]
    names = dict(zip(ascii_uppercase, options or ascii_uppercase, strict=False))
    letter = re.match(
        r"(?i:option |choice |选项?)?\W*([A-Z](?=$|[.):,*。]| [-(])|[a-z](?=\W*$))", said
    )
    if letter and letter[1].upper() in names:
        return names[letter[1].upper()]
    clause = re.split(r"[.;] |。| because ", said)[0] if mark else said
    if not options:
        letters = set(
            re.findall(r"(?<![A-Za-z])(?:[B-H]|A(?! (?!or|and|is)[a-z]))(?![\w])", clause)
        )
        return letters.pop() if len(letters) == 1 else None
    named = [option for option in options if _holds(clause, option)]
    # "New York City" also names "New York".
    named = [one for one in named if not any(one != other and one in other for other in named)]
    return named[0] if len(named) == 1 else None


def exact(text: str) -> str | None:
    return normal(marked(text) or text) or None


def normal(text: str) -> str:
    """Without case, spacing, emphasis, quotes or a closing stop."""
    text = " ".join(_untexed(_plain(text)).casefold().split())
    return text.lstrip("*_`\"'“‘ ").rstrip("*_`\"'”’ .!。")


def code(text: str, name: str = "") -> str | None:
    """The last Python block that defines `name`, or anything; without a fence, the whole text."""
    blocks = [
        re.sub(rf"(?m)^{indent}", "", body)
        for indent, language, body in _FENCED.findall(text)
        if language.lower() in ("", "py", "python", "python3") and body.strip()
    ]
    defines = re.compile(rf"(?m)^(?:def|class) {re.escape(name)}" + (r"\b" if name else ""))
    fitting = [block for block in blocks if defines.search(block)] or blocks
    if fitting:
        return str(fitting[-1])
    return text if re.search(r"(?m)^\s*(?:def|class|return|import|from) ", text) else None


def _plain(text: str) -> str:
    # NFKC would turn the 2 of "m²" into a digit, and "1，200" is two numbers.
    text = re.sub("[²³]", "", text).replace("，", ", ").replace("−", "-").replace("½", " 1/2")
    return unicodedata.normalize("NFKC", text)


def _untexed(text: str) -> str:
    text = re.sub(r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}", r"\1/\2", text)
    text = re.sub(r"\\(?:text|math)[a-z]*\{([^{}]*)\}", r"\1", text)
    return re.sub(r"\\[,!]|\\?\$|\\(?=[% ])|\\[()]", "", text.replace("{,}", ","))


def _numbers(text: str) -> list[Fraction]:
    return [_value(found) for found in _NUMBER.finditer(_untexed(text))]


def _value(found: re.Match[str]) -> Fraction:
    value = Fraction(re.sub("[,' ]", "", found["digits"])[:200] + (found["power"] or ""))
    value *= Fraction(_SCALES.get(found["scale"], 1), int(found["under"] or 1))
    return -value if found["minus"] else value


def _from_han(found: re.Match[str]) -> Fraction:
    total = group = digit = 0
    for sign in found[2]:
        if sign in _HAN_DIGITS:
            digit = digit * 10 + _HAN_DIGITS[sign]
        elif sign in _HAN_UNITS:
            group, digit = group + (digit or 1) * _HAN_UNITS[sign], 0
        else:
            total, group, digit = total + (group + digit) * _SCALES[sign], 0, 0
    decimals = "".join(str(_HAN_DIGITS[sign]) for sign in found[3] or "零")
    return Fraction(f"{'-' if found[1] else ''}{total + group + digit}.{decimals}")


def _holds(text: str, option: str) -> bool:
    pattern = rf"(?<![a-z\d]){re.escape(normal(option))}(?![a-z\d]|\.\d)"
    return bool(re.search(pattern, normal(text)))
