"""Finds the answer in a result. Every arm of a bench, and every count, goes through these."""

import re
from collections.abc import Sequence
from fractions import Fraction
from string import ascii_uppercase

from folkmoot.answers import numerals
from folkmoot.answers.notation import plain, untexed
from folkmoot.answers.symbolic import is_formula

_BRACE = re.compile(r"(?P<box>\\(?:boxed|fbox)\s*)?\{|\}")
_ANNOUNCED = re.compile(
    r"(?im)(?:\banswer\b[\"*_ ]*(?:is\b|would be\b|[:=])|^####(?= *[-$\d])|答案?\s*(?:是|为|:))"
    r"(?:[\s:*_]|\\\[|\$\$|, [a-z ]{1,20},)*(?=(?P<said>.{0,1000}))"
)
_LATEST = 10
"""How many announcements are read. A model caught in a loop makes thousands."""
_VERDICT = re.compile(
    r"(?i)(?:\w+ly |indeed |also )?(?:correct|right|verified|confirmed|consistent|valid)\b(?!:)"
    r"|正确的|对的"
)
_REASON = re.compile(r"[.,;] |。| (?:because|since|which|as(?! follows)) |因为")
_SENTENCE = re.compile(r"\. |。| (?:because|since|which|as) |因为")
_NEXT_STEP = re.compile(r"(?:[,;] +| ?(?:->|→) ?| (?=and |then |so ))(?:(?:and|then|so) )*")
_CHECKING = re.compile(r"(?i)check|confirm|verif|验")
_OPERATION = re.compile(r"(?:plus|minus|times|less|add\w*|(?:subtract|multipl|divid)\w+|[+*×÷/]) ")
_ASIDE = re.compile(r"(?<=[^-+*/=^×(\s]) ?(?<![\\^t])\(|(?<=t) \(")
_CHOSEN = re.compile(
    r"(?i:\bI(?:'d|'ll| would| will)? (?:choose|pick|select|go with)"
    r"|\b(?:correct|best|right) (?:option|choice) is|(?<![不别])选择?(?![项择]))[ :*]*(.+)"
    r"|(?:^|[.,] )(?i:option |choice )?[(*]*([A-Z])[)*]* is (?:the )?(?:correct|right|best)\b",
    re.MULTILINE,
)
_LETTER = re.compile(
    r"(?i:option |choice |选项?)?\W*([A-Z](?=$|[.):,*。一-鿿]| [-(]| is\b)|[a-z](?=\W*$))"
)
_ANOTHER = re.compile(
    r"[)*]*\s*(?:,? ?(?:or|and)\b|[,/&、和或])\s*[(*]*([A-Z])(?=$|[.),*。一-鿿]| (?:or|and|are)\b)"
)
_QUANTITY = re.compile(
    r"[-$€£¥]{0,2}\d[\d,./ ]*(?:%|[a-z]{1,12}|[一-鿿]{1,3})?"
    r"|[零一二两三四五六七八九十百千万亿]+[一-鿿]?"
)
_SHORTENED = re.compile(r"(?i)(?:\b[a-z]|\b(?:st|mt|ft|dr|mrs?|ms|prof|jr|sr|vs|gen|inc|co))$")


def marked(text: str) -> str | None:
    """What the text gives as its answer: the last box, or the line after the last "answer is"."""
    text = plain(text)
    return _boxed(text) or next((each["said"].strip() for each in _announced(text)), None)


def number(text: str) -> Fraction | None:
    """The marked number, or else the last one."""
    text = plain(text)
    if box := _boxed(text):
        return numerals.whole(box)
    announced = _announced(text)
    for each in announced:
        if not _VERDICT.match(each["said"]) and numerals.holds_number(_head(each["said"])):
            return _carried_through(each["said"])
    if announced and not _VERDICT.match(announced[0]["said"]):
        # What came before "the answer is unknown" is only working.
        return numerals.last(text[announced[0].end("said") :])
    for each in announced:
        text = text[: each.start()] + text[each.end("said") :]
    return numerals.last(text)


def only_number(text: str) -> Fraction | None:
    """A target's value: nothing but a number, or a worked solution that ends in `#### N`."""
    return numerals.only(plain(text.rpartition("####")[2]))


def choice(text: str, options: Sequence[str] = ()) -> str | None:
    """The one option named. With no options listed, a letter."""
    text = plain(text).strip()
    box, announced = _last_box(text), _announced(text)[:1]
    marks = [(each.start(), each["said"].strip()) for each in announced]
    # A box within an announcement is what it announces.
    if box and any(each.start() < box[0] < each.end("said") for each in announced):
        marks = []
    if marks := sorted([*marks, *filter(None, [box])], reverse=True):
        named = (_named(mark, options, stated=True) for _, mark in marks)
        return next(filter(None, named), None)
    for found in reversed(list(_CHOSEN.finditer(text))):
        if option := _named(found[1] or found[2], options, stated=True):
            return option
    return _named(text.rpartition("\n")[2], options, stated=False)


def exact(text: str) -> str | None:
    if box := _boxed(plain(text)):
        return normal(box) or None
    if mark := marked(text):
        stops = (stop.start() for stop in re.finditer(r"\.[*\"”]* |。", mark))
        text = mark[: next((at for at in stops if not _SHORTENED.search(mark[:at])), None)]
    return re.sub(r"\A\((\w)\)\Z", r"\1", normal(text)) or None


def formula(text: str, *, numeric: bool = False) -> str | None:
    """The marked answer as it is written, if it is a formula; with `numeric`, one with no names."""
    mark = marked(text) or ("" if numeric else text)
    mark = re.sub(r"\A\\[(\[]|\\[)\]]\Z", "", mark.rstrip(" .。").strip("$* ")).strip()
    named = re.search("[a-df-zA-Z]", re.sub(r"\\[a-zA-Z]+", "", mark.rpartition("=")[2]))
    return mark if is_formula(mark) and not (numeric and named) else None


def is_quantity(answer: str) -> bool:
    """Whether it is a number, with at most a currency before it and a unit after."""
    return bool(_QUANTITY.fullmatch(answer)) and numerals.whole(answer) is not None


def normal(text: str) -> str:
    """Without case, spacing, emphasis, quotes or a closing stop."""
    text = " ".join(untexed(plain(text)).casefold().split())
    return text.lstrip("*_`\"'“‘ ").rstrip("*_`\"'”’ .!。")


def _boxed(text: str) -> str | None:
    return box[1] if (box := _last_box(text)) else None


def _last_box(text: str) -> tuple[int, str] | None:
    """Where it starts, and what it holds."""
    opened, boxes = list[re.Match[str]](), list[tuple[int, int]]()
    for brace in _BRACE.finditer(text):
        if brace[0] != "}":
            opened.append(brace)
        elif opened and (opening := opened.pop())["box"]:
            boxes.append((opening.end(), brace.start()))
    filled = ((at, text[at:end].strip()) for at, end in sorted(boxes)[::-1])
    return next((box for box in filled if box[1]), None)


def _announced(text: str) -> list[re.Match[str]]:
    """The latest first. "The answer is correct" counts only if nothing else is announced."""
    found = [each for each in _ANNOUNCED.finditer(text) if each["said"].strip()][::-1][:_LATEST]
    return [each for each in found if not _VERDICT.match(each["said"])] or found


def _head(said: str) -> str:
    """Without the reason or the aside that follows an answer."""
    clause = _REASON.split(said)[0]
    head = _ASIDE.split(clause)[0]
    return head if numerals.holds_number(head) else clause


def _carried_through(said: str) -> Fraction | None:
    """The announced number or, in a chain of sums that each use the last result, the final one."""
    value = numerals.first(head := _head(said))
    steps = _NEXT_STEP.split(_SENTENCE.split(said)[0])[1:] if "=" in head else []
    for step in steps:
        if value is None or _OPERATION.match(step):
            return None
        if _CHECKING.search(step) or not numerals.works_on(step, value):
            break
        value = numerals.first(_head(step))
    return value


def _named(said: str, options: Sequence[str], stated: bool) -> str | None:
    said = untexed(said).strip()
    if said.startswith("A:") and any(_holds(said[2:], option) for option in options):
        # It echoes a task written as "Q: ... A:", and does not choose the first option.
        said = said[2:]
    names = dict(zip(ascii_uppercase, options or ascii_uppercase, strict=False))
    # A letter alone is a letter, though another option's text may be that letter.
    if (bare := said.strip("()*. ")) in names:
        return names[bare]
    if same := [option for option in options if normal(option) == normal(said)]:
        return next((option for option in same if option == said.rstrip(".")), same[0])
    clause = re.split(r"[.;] |。| (?:because|since) |因为", said)[0] if stated else said
    letter = _LETTER.match(clause)
    if letter and letter[1].upper() in names:
        if _ANOTHER.match(clause, letter.end()):
            return None
        # "A is wrong" opens with a letter and does not choose it.
        if not re.match(r" is(?! (?:the )?(?:correct|right|best)\b)", clause[letter.end() :]):
            return names[letter[1].upper()]
    if not options:
        letters = set(
            re.findall(r"(?<![A-Za-z])(?:[B-H]|A(?! (?!or|and|is)[a-z]))(?![\w])", clause)
        )
        return letters.pop() if len(letters) == 1 else None
    named = _held(clause, options)
    if stated and len(named) > 1:
        named = _held(
            re.split(r" \((?!or\b)|, (?=(?:as|which|not|so|given)\b)", clause)[0], options
        )
    return named[0] if len(named) == 1 else None


def _held(text: str, options: Sequence[str]) -> list[str]:
    named = [option for option in options if _holds(text, option)]
    # "New York City" also names "New York".
    return [one for one in named if not any(one != other and one in other for other in named)]


def _holds(text: str, option: str) -> bool:
    pattern = rf"(?<![a-z\d]){re.escape(normal(option))}(?![a-z\d]|\.\d)"
    return bool(re.search(pattern, normal(text)))
