"""`financial-report` holds each figure against its name, quarter and direction."""

import runpy

import pytest

from folkmoot import Conversation
from folkmoot.scenario.sources import BUNDLED
from folkmoot.testing import ScriptedModel

ACCOUNTS = runpy.run_path(str(BUNDLED / "accounts.py"))
TRUE = "Fictional, 虚构. Gross profit rose 12.5% from 336,000 to 378,000.\n"


def reason(report):
    name = "financial-report" if report.isascii() else "financial-report-zh"
    model = ScriptedModel(lambda _: TRUE + report)
    return Conversation.from_file(name, model=model).run().reason


@pytest.mark.parametrize(
    "report",
    [
        "Revenue fell 25% to 84,000; operating profit was 1,050,000, a loss of -840,000.",
        "Revenue fell 25%.",
        "Revenue fell.",
        "Revenue was 84,000.",
        "Revenue was -$840,000.",
        "Revenue went from 1,050,000 to 840,000.",
        "Revenue was 1,050,000 in Q1.",
        "Q2 revenue was 840,000.",
        "There was a 25% drop in sales.",
        "Operating profit changed by +20%.",
        "Operating profit was a loss of 84,000.",
        "Operating profit is a worry. It rose 20%.",
        "Net profit was 84,000.",
        "Gross margin improved to 36%.",
        "营业收入下降25%。",
        "营业利润为105万元。",
        "第一季度营业利润为84,000元。",
    ],
)
def test_a_true_figure_in_a_false_statement_is_refused(report):
    assert reason(report).startswith("Not accepted")


@pytest.mark.parametrize(
    "report",
    [
        ACCOUNTS["extract"]([]),
        ACCOUNTS["extract_zh"]([]),
        "Revenue rose 25% to $1,050,000, but operating profit fell 20% to $84,000.",
        "**Revenue** grew from $840,000 in Q1 to $1,050,000 in Q2 (+25%).",
        "Despite a 25% increase in revenue, operating profit was down 20%.",
        "Gross margin slipped from 40% to 36%. If revenue falls, we are at risk.",
        "Operating profit in Q2 was 84,000, compared to 105,000 in Q1.",
        "Q2 operating profit was 84,000, down from 105,000.",
        "Operating profit is a worry. It fell 20%.",
        "Revenue and gross profit grew by 25% and 12.5% respectively.",
        "| Revenue | 840,000 | 1,050,000 | +25% |",
        "第二季度营业收入为105万元，增长25%；毛利率由40%降至36%，营业利润下降20%。",
    ],
)
def test_a_true_report_is_accepted(report):
    assert reason(report).startswith("Accepted")
