import csv
import io
import re
from dataclasses import replace

import pytest

from folkmoot.core.events import Measure, Start
from folkmoot.report import measures_to_csv, to_csv, to_html, to_markdown
from folkmoot.report.measures import rows
from folkmoot.report.plots import HEIGHT, plots
from folkmoot.report.view import Colours


def log(*rounds, traits=None, question="q"):
    """Each round is a list of the seats' answers to one question."""
    seats = tuple(f"S{n}" for n in range(len(rounds[0])))
    events = [Start(run="r", seq=1, topic="T", agents=seats)]
    for number, answers in enumerate(rounds):
        values = {seat: {question: answer} for seat, answer in zip(seats, answers, strict=True)}
        known = traits if traits and not number else {}
        events.append(Measure(seq=number + 2, round=number, values=values, traits=known))
    return events


def plot_of(*rounds):
    [plot] = plots(log(*rounds), Colours(()))
    return plot


def test_rows_carry_the_persona_to_later_rounds_and_keep_what_is_missing():
    found = rows(log([1, 2], [None, 0], traits={"S0": {"age": "30"}}))
    assert found[2:] == [(1, "S0", {"age": "30"}, "q", None), (1, "S1", {}, "q", 0)]


def test_the_sheet_is_tidy_and_holds_no_formula():
    traits = {"S0": {"=x": "=1+1", "round": "late", "debt": "-3.5"}}
    text = measures_to_csv(log([-2, None, True, "@cmd", "-1+1"], traits=traits))
    sheet = list(csv.DictReader(io.StringIO(text)))
    assert [row["value"] for row in sheet] == ["-2", "", "true", "'@cmd", "'-1+1"]
    assert list(sheet[0].items())[5:] == [
        ("'=x", "'=1+1"),
        ("persona_round", "late"),
        ("debt", "-3.5"),
    ]


@pytest.mark.parametrize(
    ("answers", "words"),
    [
        ([True, False, None], "50% yes (1 missing)"),
        (["bus", "bus", "tram", "bus"], "75% bus, 25% tram"),
        ([1, 2, 3, 4, 10, None], "mean 4 (1 missing)"),
        ([3, 0], "S0 = 3, S1 = 0"),
        (["word " * 20], "1 answered"),
        ([None, None], "0 answered (2 missing)"),
    ],
)
def test_a_round_is_summed_up_in_a_line(answers, words):
    assert f"*At the start, q: {words}.*" in to_markdown(log(answers))


def test_a_round_with_no_answer_is_a_gap_and_not_a_zero():
    plot = plot_of([True, False], [None, None], [True, None])
    [line] = plot.lines
    assert [point.words for point in line.points] == ["yes, round 0: 50%", "yes, round 2: 100%"]
    assert ("L" in line.path, plot.missing) == (False, "3 of 6 missing")


def test_few_seats_get_a_line_each_and_many_only_their_mean():
    assert [line.name for line in plot_of([1, 2, 3]).lines] == ["S0", "S1", "S2", "mean"]
    assert [line.name for line in plot_of(list(range(9))).lines] == ["mean"]


def test_a_choice_that_nobody_made_in_a_round_has_no_share_there():
    assert plot_of(["a", "b"], ["a", "a"]).table[2] == ["1", "100%", "0%", "2", "0"]


@pytest.mark.parametrize("values", [(0, 0), (-5, 5), (1e-9, 3e-9), (1e299, -1e299), (7, 7.0000001)])
def test_any_range_of_numbers_fits_the_frame(values):
    [line] = plot_of(*([value] for value in values)).lines
    assert [0 <= point.y <= HEIGHT for point in line.points] == [True, True]


def test_questions_and_answers_stay_text_in_the_page():
    page = to_html(log(["<i>a", '"><b>'], question='"><script>'))
    assert page.count("<svg viewBox") == 1
    assert not re.search(r'<script|<i>|"><b>[^&]| style=', page)


def test_the_worlds_values_have_a_line_a_plot_and_rows_with_no_seat():
    events = [Start(run="r", seq=1, topic="T", agents=("Ada",))]
    for n, price in enumerate([2.5, None, 4]):
        world = {"price": price, "open": n < 2, "mood": "calm"}
        events.append(Measure(seq=n + 2, round=n, values={"Ada": {"price": 9}}, world=world))
    told = "After round 2, price: Ada = 9; price (world): 4; open: false; mood: calm."
    assert told in to_markdown(events)
    _, price, is_open, _ = plots(events, Colours(()))
    assert price.table == [["Round", "Value"], ["0", "2.5"], ["1", ""], ["2", "4"]]
    assert [(line.name, len(line.points)) for line in price.lines] == [("value", 2)]
    assert is_open.table[-1] == ["2", "false"]
    assert "<b>price (world)</b>" in to_html(events)
    assert measures_to_csv(events).splitlines()[2] == '"r",0,"","price",2.5'


def market(*rounds):
    """Each round is a mapping of the seats that traded to their price. All have a score."""
    events = [Start(run="r", seq=1, topic="T", agents=tuple("ABCD"))]
    for number, prices in enumerate(rounds, 1):
        values = {seat: {"score": number} for seat in "ABCD"}
        for seat, price in prices.items():
            values[seat]["price"] = price
        events.append(Measure(seq=number + 1, round=number, values=values))
    return next(each for each in plots(events, Colours("ABCD")) if each.question == "price")


def test_a_round_with_no_sale_has_no_price_and_those_without_one_are_named():
    plot = market({"A": 5, "B": 5}, {}, {"A": 7, "C": 7})
    assert [line.name for line in plot.lines if "L" in line.path] == []
    assert plot.table[2] == ["2", "", "", "", "", "0", "0"]
    assert plot.gaps == [
        "Round 1: no value for C.",
        "Round 2: no value.",
        "Round 3: no value for B.",
    ]


def test_a_survey_of_everyone_lacks_nothing_between_its_rounds():
    start, first, last = log([1, 2], [3, 4])
    [plot] = plots([start, first, replace(last, round=4)], Colours(()))
    assert (plot.gaps, ["L" in line.path for line in plot.lines]) == ([], [True, True])


def test_the_page_names_a_seat_that_never_answered():
    assert "Round 0, 1: no value for S1." in to_html(log([1, None], [2, None]))


def test_seats_with_the_same_value_can_all_be_seen():
    plot = market({"A": 5, "B": 5}, {"A": 6, "B": 6})
    buyer, seller = (line.points for line in plot.lines)
    for one, other in zip(buyer, seller, strict=True):
        assert (one.y, other.x - one.x) == (other.y, pytest.approx(7))
    [stripe] = plot.stripes
    assert (stripe.style, stripe.path) == ("c0", plot.lines[1].path)


def test_no_two_lines_have_one_colour():
    events = log([1, *[None] * 7, 2])
    [plot] = plots(events, Colours(events[0].agents))
    assert len({line.style for line in plot.lines}) == 2


def test_if_all_say_no_the_share_is_nought_and_if_none_answers_there_is_none():
    assert plot_of([False, False]).table[1] == ["0", "0%", "2", "0"]
    assert (plot_of([None]).title, plot_of([None]).lines) == ("no answers", [])


def test_the_runs_sheet_has_its_measures_and_a_seats_view_has_none():
    events = log([-2, None, "=1"], [True, 0, "bus"])
    sheet = list(csv.DictReader(io.StringIO(to_csv(events))))
    assert list(sheet[0])[-2:] == ["round", "question"]
    assert {(row["type"], row["question"]) for row in sheet} == {("measure", "q")}
    assert [(row["round"], row["speaker"], row["content"]) for row in sheet] == [
        *[("0", "S0", "-2"), ("0", "S1", ""), ("0", "S2", "'=1")],
        *[("1", "S0", "true"), ("1", "S1", "0"), ("1", "S2", "bus")],
    ]
    assert len(to_csv(events, "S0").splitlines()) == 1


def test_a_chinese_line_leaves_the_seats_answers_as_they_are():
    assert "开始时，q：50% 是（缺失 1 个）。" in to_markdown(
        log([True, False, None]), language="zh"
    )
    assert "开始时，q：100% yes。" in to_markdown(log(["yes"]), language="zh")
