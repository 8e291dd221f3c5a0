"""The extractor of `financial-report`, and the check of its report. Every figure is fictional."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from folkmoot import Message, Work

_LEDGER = """quarter,account,amount
Q1,sales,612000
Q1,sales,228000
Q1,goods,504000
Q1,overheads,231000
Q2,sales,790000
Q2,sales,260000
Q2,goods,672000
Q2,overheads,294000
"""
_EN = {
    "heading": "Fictional figures, in dollars:",
    "rows": "Revenue|Gross profit|Operating profit|Gross margin",
    "row": "- {name}: {first} in Q1, {second} in Q2",
    "change": ", a change of {:+.3g}%",
    "fictional": "fictional",
    "unknown": "These figures are not in the accounts: {}. Quote only the extractor's.",
    "few": "Quote at least three of the extractor's figures.",
    "unmarked": "Say that the figures are fictional.",
    "wrong": "The accounts do not say this: {} Give each figure just after its own name.",
    "sound": "Every figure is in the accounts, under its own name.",
}
_ZH = {
    "heading": "以下数据纯属虚构，单位为元：",
    "rows": "营业收入|毛利|营业利润|毛利率",
    "row": "- {name}：第一季度 {first}，第二季度 {second}",
    "change": "，变动 {:+.3g}%",
    "fictional": "虚构",
    "unknown": "账目里没有这些数字：{}。请只引用提取员的数字。",
    "few": "请至少引用提取员的三个数字。",
    "unmarked": "请注明数据是虚构的。",
    "wrong": "这与账目不符：{}请把每个数字紧接在所属科目之后。",
    "sound": "每个数字都与所属科目相符。",
}
_SCALES = {"k": 10**3, "thousand": 10**3, "万": 10**4, "m": 10**6, "million": 10**6}
_FIGURE = re.compile(
    r"(?<![A-Za-z\d])(\d+(?:,\d{3})*(?:\.\d+)?) ?(%|％|万|(?:percent|thousand|million|k|m)\b)?",
    re.IGNORECASE,
)

_NAMES = {
    r"(?:operating|net) margin|net (?:profit|income)|costs?\b|overheads|净利|成本|费用": (),
    r"(?:gross )?(?:profit )?margin|毛利率|利润率": (3,),
    r"gross profit|毛利润?": (1,),
    r"operating (?:profit|income)|[营经][业营]利润": (2,),
    r"profit|利润": (1, 2),
    r"revenue|sales|turnover|收入|营收|销售额": (0,),
}
"""What a report may call the statement's rows."""
_NAME = re.compile("|".join(f"({name})" for name in _NAMES), re.IGNORECASE)
_UP = r"\b(?:r[io]sen?|gr[eo]w\w*|increas\w+|climbed|jumped|improved|up)\b|增|升|涨|提高"
_DOWN = r"\b(?:f[ae]ll\w*|drop\w*|declin\w+|decreas\w+|shrank|slipped|down)\b|降|减|跌|下滑"
_MOVE = re.compile(f"({_UP})|{_DOWN}", re.IGNORECASE)
_QUARTER = r"(?:(q1|first quarter|一季度)|q2|second quarter|二季度)"
_BREAK = re.compile(r"[,;，；](?!\d)|\b(?:but|while|and|despite)\b|但|而")
_SUPPOSING = re.compile(
    r"\b(?:if|may|might|could|should|will|would|must|risk)\b|[若应需]|如果|可能|风险"
)


class _Row(NamedTuple):
    first: Decimal
    second: Decimal
    is_share: bool = False

    @property
    def change(self) -> Decimal:
        return 100 * self.second / self.first - 100


def extract(messages: Sequence[Message]) -> str:
    return _statement(_EN)


def extract_zh(messages: Sequence[Message]) -> str:
    return _statement(_ZH)


def check(work: Work) -> tuple[bool, str]:
    return _check(work.text, _EN)


def check_zh(work: Work) -> tuple[bool, str]:
    return _check(work.text, _ZH)


def _rows() -> list[_Row]:
    totals = Counter[tuple[str, str]]()
    for entry in csv.DictReader(_LEDGER.splitlines()):
        totals[entry["quarter"], entry["account"]] += int(entry["amount"])

    def results(quarter: str) -> list[Decimal]:
        sales = Decimal(totals[quarter, "sales"])
        gross = sales - totals[quarter, "goods"]
        return [sales, gross, gross - totals[quarter, "overheads"], 100 * gross / sales]

    return list(map(_Row, results("Q1"), results("Q2"), [False, False, False, True]))


def _statement(words: dict[str, str]) -> str:
    lines = [words["heading"]]
    for name, row in zip(words["rows"].split("|"), _rows(), strict=True):
        form = "{:.0f}%" if row.is_share else "{:,}"
        line = words["row"].format(
            name=name, first=form.format(row.first), second=form.format(row.second)
        )
        lines.append(line if row.is_share else line + words["change"].format(float(row.change)))
    return "\n".join(lines)


def _check(report: str, words: dict[str, str]) -> tuple[bool, str]:
    known = {_value(figure) for figure in _figures(_statement(words))}
    quoted = {_value(figure): figure[0].strip() for figure in _figures(report)}
    faults = []
    if unknown := [written for value, written in quoted.items() if value not in known]:
        faults.append(words["unknown"].format("; ".join(unknown)))
    elif wrong := _misstatements(report):
        faults.append(words["wrong"].format(" ".join(wrong)))
    if len(quoted) - len(unknown) < 3:
        faults.append(words["few"])
    if words["fictional"] not in report.casefold():
        faults.append(words["unmarked"])
    return not faults, "\n".join(faults) or words["sound"]


def _figures(text: str) -> list[re.Match[str]]:
    """Each amount or percentage. Small counts and years are not figures."""
    found = _FIGURE.finditer(text)
    return [each for each in found if each[2] or not re.fullmatch(r"\d\d?|(19|20)\d\d", each[1])]


def _value(figure: re.Match[str]) -> tuple[Decimal, bool]:
    """Its size, and whether it is a percentage."""
    unit = (figure[2] or "").lower()
    size = Decimal(figure[1].replace(",", "")) * _SCALES.get(unit, 1)
    return size, bool(unit) and unit not in _SCALES


def _misstatements(report: str) -> list[str]:
    """The sentences that give a figure the wrong name, quarter or sign, or a row the wrong way."""
    wrong, rows = [], list[_Row]()
    for sentence in re.split(r"(?<=[.!?])\s+|(?<=[。！？\n])", report):
        text = re.sub(r"[*_$]", "", sentence.casefold())
        names, sound = list(_NAME.finditer(text)), True
        for figure in _figures(text):
            sound &= any(
                _agrees(row, figure) for row in _named(figure, names) or rows * (not names)
            )
        for name in () if _SUPPOSING.search(text) else names:
            move = _MOVE.search(_NAME.split(_BREAK.split(text[name.end() :])[0])[0][:16])
            if move and (named := _rows_of(name)):
                sound &= any(_moves(row, move) for row in named)
        # "It fell by 20%" speaks of the row that was named last.
        rows = _rows_of(names[-1]) if names else rows
        if not sound:
            wrong.append(sentence.strip())
    return wrong


def _rows_of(name: re.Match[str]) -> list[_Row]:
    return [_rows()[row] for row in list(_NAMES.values())[(name.lastindex or 1) - 1]]


def _named(figure: re.Match[str], names: list[re.Match[str]]) -> list[_Row]:
    """The rows that it is given to: as in `a 25% rise in sales`, or else by the name before it."""
    text = figure.string
    for name in names:
        link = text[figure.end() : name.start()]
        if name.start() >= figure.end() and re.fullmatch(r" ?(?:\w+ )?(?:in|of) |的| ?", link):
            return _rows_of(name)
    before = [name for name in names if name.end() <= figure.start()]
    listed = before if "respectively" in text or "分别" in text else before[-1:]
    return [row for name in listed for row in _rows_of(name)]


def _agrees(row: _Row, figure: re.Match[str]) -> bool:
    (size, is_share), text = _value(figure), figure.string
    lead, rest = _BREAK.split(text[: figure.start()])[-1], _BREAK.split(text[figure.end() :])[0]
    sign = re.search(r"(?<![\dk%万元])[-−+]\Z", lead)
    near = _NAME.split(lead)[-1]
    for move in filter(None, (_MOVE.match(rest.lstrip()), *list(_MOVE.finditer(near))[-1:])):
        if not _moves(row, move):
            return False
    if is_share and not row.is_share:
        return size == abs(row.change) and (not sign or (sign[0] == "+") == (row.change > 0))
    if (
        is_share != row.is_share
        or (sign and sign[0] != "+")
        or re.search(r"loss|亏", near + rest[:6])
    ):
        return False
    if quarter := (
        re.match(rf"\D{{,9}}\bin (?:the )?{_QUARTER}| ?\({_QUARTER}\)", rest)
        or re.search(r"(?:(\bfrom|[从由])|(?<!compared )\bto|[至到]) ?\Z", lead)
        or re.search(rf"{_QUARTER}\D*\Z", lead)
    ):
        return size == (row.first if any(quarter.groups()) else row.second)
    return size in (row.first, row.second)


def _moves(row: _Row, move: re.Match[str]) -> bool:
    return bool(move[1]) == (row.change > 0)
