"""The extractor of `financial-report`, and the check of its report. Every figure is fictional."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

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
    "sound": "Every figure is in the accounts.",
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
    "sound": "每个数字都与账目相符。",
}
_SCALES = {"k": 10**3, "thousand": 10**3, "万": 10**4, "m": 10**6, "million": 10**6}
_FIGURE = re.compile(
    r"(?<![A-Za-z\d])(\d+(?:,\d{3})*(?:\.\d+)?) ?(%|％|万|(?:percent|thousand|million|k|m)\b)?",
    re.IGNORECASE,
)


def extract(messages: Sequence[Message]) -> str:
    return _statement(_EN)


def extract_zh(messages: Sequence[Message]) -> str:
    return _statement(_ZH)


def check(work: Work) -> tuple[bool, str]:
    return _check(work.text, _EN)


def check_zh(work: Work) -> tuple[bool, str]:
    return _check(work.text, _ZH)


def _statement(words: dict[str, str]) -> str:
    totals = Counter[tuple[str, str]]()
    for entry in csv.DictReader(_LEDGER.splitlines()):
        totals[entry["quarter"], entry["account"]] += int(entry["amount"])

    def results(quarter: str) -> list[Any]:
        sales = totals[quarter, "sales"]
        gross = sales - totals[quarter, "goods"]
        return [sales, gross, gross - totals[quarter, "overheads"], gross / sales]

    lines = [words["heading"]]
    for name, one, two in zip(words["rows"].split("|"), results("Q1"), results("Q2"), strict=True):
        form = "," if isinstance(one, int) else ".0%"
        change = words["change"].format(100 * two / one - 100) if isinstance(one, int) else ""
        lines.append(words["row"].format(name=name, first=f"{one:{form}}", second=f"{two:{form}}"))
        lines[-1] += change
    return "\n".join(lines)


def _check(report: str, words: dict[str, str]) -> tuple[bool, str]:
    """It finds a figure that was made up, but not a true one under the wrong name."""
    known, quoted = _figures(_statement(words)), _figures(report)
    unknown = [written for figure, written in quoted.items() if figure not in known]
    faults = [
        *[words["unknown"].format("; ".join(unknown))] * bool(unknown),
        *[words["few"]] * (len(quoted) - len(unknown) < 3),
        *[words["unmarked"]] * (words["fictional"] not in report.casefold()),
    ]
    return not faults, "\n".join(faults) or words["sound"]


def _figures(text: str) -> dict[tuple[Decimal, bool], str]:
    """Each amount or percentage, as it was written. Small counts and years are not figures."""
    found = {}
    for match in _FIGURE.finditer(text):
        digits, unit = match[1], (match[2] or "").lower()
        if unit or not re.fullmatch(r"\d{1,2}|(19|20)\d\d", digits):
            value = Decimal(digits.replace(",", "")) * _SCALES.get(unit, 1)
            found[value, bool(unit) and unit not in _SCALES] = match[0].strip()
    return found
