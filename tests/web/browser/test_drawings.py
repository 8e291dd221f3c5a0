"""Drawings and reports show real values, and say what is missing."""

import csv
import json
import re
from xml.etree import ElementTree

import pytest
from fake_service import failure
from stagehand import answer_for
from web_pages import downloaded, own_file, press
from web_site import PAIR

from folkmoot import RunError
from folkmoot.bench import run_bench, tune

HEARD = {"heard": {"ask": "Have you heard?", "answer": "boolean"}}
CROWD = PAIR | {"agents": [{"name": "P{n}", "count": 30}]}


def asker(body):
    return re.search(r"You are (\w+)\.", str(body))[1]


def drawing(page, name):
    return page.locator(".panel figure", has=page.locator("figcaption b", has_text=name))


def test_prices_are_drawn_only_where_there_was_a_sale(visit, expect, site, service):
    def trade(body):
        name, round = asker(body), int(re.findall(r"This is round (\d)", str(body))[-1])
        if name in ("Ines", "Jonas"):
            return {"action": "offer", "price": 6}
        return {"action": "bid", "price": 8 if round in (1, 3) and name != "Mei" else 1}

    service.script = trade
    site.rest(run := site.start(scenario="market"))
    prices = drawing(page := visit(run), "price")
    dots = prices.locator("circle")
    expect(dots).to_have_count(8)
    assert len({(dot.get_attribute("cx"), dot.get_attribute("cy")) for dot in dots.all()}) == 8
    assert not any("L" in line.get_attribute("d") for line in prices.locator(".line path").all())

    dots.first.hover()
    expect(prices.locator(".readout")).to_have_text(re.compile(r"Round 1:( \w+ 7( ·)?){4}$"))
    prices.get_by_role("img").press("ArrowRight")
    expect(prices.locator(".readout")).to_have_text("Round 2: no value")

    prices.get_by_role("button").click()
    sheet = downloaded(page, page.get_by_role("button", name=".csv")).read_text("utf-8-sig")
    rows = list(csv.reader(sheet.splitlines()))[1:]
    assert sorted((round, price) for round, _, price in rows) == [("1", "7")] * 4 + [("3", "7")] * 4
    picture = ElementTree.parse(downloaded(page, page.get_by_role("button", name=".svg")))
    assert len(picture.findall(".//{*}circle")) == 8


def test_missing_answers_are_counted(visit, expect, site, service):
    def answer(body):
        return {"heard": True} if int(asker(body)[1:]) <= 10 else "I would rather not."

    service.script = lambda body: answer(body) if "response_format" in body else answer_for(body)
    protocol = {"rounds": 1, "order": "concurrent", "survey": {"questions": HEARD}}
    site.rest(run := site.start(CROWD | {"protocol": protocol}))
    heard = drawing(visit(run), "heard")
    expect(heard.locator(".readout")).to_have_text("Round 1: yes 100% (10 of 10) · 20 missing")
    expect(heard.locator(".missing")).to_have_text("40 missing, of 60 asked for")


def test_a_rumour_that_nobody_has_heard_is_at_nought_and_the_csv_has_every_answer(
    visit, expect, site, service
):
    service.script = lambda body: (
        {"heard": False, "belief": 1} if "response_format" in body else "Hm."
    )
    site.rest(run := site.start(scenario="opinion"))
    heard = drawing(page := visit(run), "heard")
    expect(heard.locator(".readout")).to_have_text("Round 3: yes 0% (0 of 100)")
    bottom = heard.locator(".grid").first.get_attribute("y1")
    assert [dot.get_attribute("cy") for dot in heard.locator("circle").all()] == [bottom] * 4

    press(page, "Export")
    for name in (".csv A table", "Measures"):
        sheet = downloaded(page, page.get_by_role("link", name=name).first).read_text("utf-8-sig")
        assert sum(bool(row["question"]) for row in csv.DictReader(sheet.splitlines())) == 800


def test_a_surveys_answers_are_drawn_and_its_report_is_listed(visit, expect, site, service):
    service.script = lambda body: {"heard": int(asker(body)[1:]) <= 6}
    keys = CROWD | {"protocol": {"type": "survey", "questions": HEARD}}
    page = visit(site.start(keys))
    expect(drawing(page, "heard").locator("tr")).to_have_text(["yes20% (6)", "no80% (24)"])
    run_bench(site.folder / own_file(site, keys), out=site.folder / "poll", model="openai:fake")
    page.get_by_role("link", name="Benchmarks").click()
    expect(page.locator(".bench .chip")).to_have_text("Survey")
    expect(page.locator(".bench tbody tr")).to_contain_text("20%")
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Open the report").click()
    expect(opened.value.locator("main")).to_contain_text("Have you heard?")


def sums(site, count):
    rows = (json.dumps({"input": f"What is {n} + 0?", "target": str(n)}) for n in range(count))
    (file := site.folder / "rows.jsonl").write_text("\n".join(rows))
    return file


def knowing(body):
    return f"\\boxed{{{re.search(r'What is ([0-9]+)', str(body))[1]}}}"


def test_a_bench_that_stopped_says_so(visit, expect, site, service):
    refused = failure(401, "invalid_api_key")
    service.script = lambda body: (
        knowing(body) if re.search("What is [01] ", str(body)) else refused
    )
    file = site.folder / own_file(
        site, PAIR | {"agents": [{"name": "Ada"}], "protocol": {"rounds": 1}}
    )
    options = {"scorer": "number", "baselines": [], "model": "openai:fake"}
    with pytest.raises(RunError):
        run_bench(file, data=sums(site, 7), out=site.folder / "out", **options)
    card = visit("benches").locator(".bench")
    expect(card.locator(".problem")).to_contain_text("It stopped after 2 of 7.")
    assert card.locator(".problem").bounding_box()["y"] < card.locator(".bars").bounding_box()["y"]


def test_a_tuned_panel_is_listed_with_its_scenario(visit, expect, site, service):
    service.script = knowing
    seats = [{"name": name, "model": f"openai:{name}"} for name in ("big", "small")]
    file = site.folder / own_file(site, {"topic": "Sums.", "agents": seats})
    tune(file, data=sums(site, 60), out=site.folder / "tuned", scorer="number")
    page = visit("benches")
    said = json.loads((site.folder / "tuned/summary.json").read_text())["text"]
    expect(page.locator(".bench")).to_contain_text(said)
    expect(page.locator(".bench .bars")).to_contain_text("100%")
    assert (
        "type: panel"
        in downloaded(page, page.get_by_role("link", name="scenario.yaml")).read_text()
    )


def test_a_teams_inner_talk_is_shown_to_the_owner_alone(visit, expect, site, service):
    service.script = ["**Inner** doubt.", "We say tea.", "Agreed."]
    own_file(site, PAIR | {"protocol": {"rounds": 1}}, "team.json")
    seats = [{"name": "Board", "scenario": "team.json"}, {"name": "Cy"}]
    page = visit(
        site.start(scenario=own_file(site, PAIR | {"agents": seats, "protocol": {"rounds": 1}}))
    )
    expect(page.locator(".inner h3")).to_have_text(["Ada", "Bo"])
    expect(page.locator(".inner strong")).to_have_text("Inner")
    expect(page.locator(".inner small").first).to_have_text("within Board")
    page.get_by_label("See as").select_option("Cy")
    expect(page.locator(".sheet .prose")).to_have_text(["We say tea.", "Agreed."])
