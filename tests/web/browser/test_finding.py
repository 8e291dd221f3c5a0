"""Search, links to messages, and forks."""

import pytest
from web_pages import PHONE, downloaded, press
from web_site import PAIR

from folkmoot import Agent, Conversation, Rounds

TEXT = "They sell ÉCLAIRS here, and the best coffee in town."


@pytest.mark.parametrize("words", ["éclairs", "coffee eclairs", '"best coffee"'])
def test_a_search_leads_to_the_message(visit, expect, site, service, words):
    service.script = ["Best not.", "No coffee.", TEXT, "Fine."]
    site.rest(run := site.start())
    site.rest(site.start(topic="Cocoa?"))
    page = visit("runs")
    page.get_by_role("searchbox").fill(words)
    expect(page.locator(".list h2")).to_have_text(["Tea?"])
    expect(page.locator(".excerpt")).to_have_text([f"Ada {TEXT}"])
    expect(page.locator(".excerpt mark")).to_have_text(
        "best coffee" if "best" in words else "ÉCLAIRS"
    )
    page.locator(".excerpt").click()
    expect(page.locator(".sought")).to_contain_text(TEXT)

    page.go_back()
    page.get_by_role("searchbox").fill(run[-12:-4])
    expect(page.locator(".excerpt")).to_have_count(0)
    expect(page.locator(".list h2")).to_have_text(["Tea?"])


class Counter(Agent):
    said = 0

    async def reply(self, messages):
        Counter.said += 1
        return f"This is remark {Counter.said}." + " It runs on." * (Counter.said % 40)


def test_one_message_of_ten_thousand_is_found_and_has_a_link(visit, expect, site):
    Counter.said, seats = 0, [Counter(f"Seat {n}") for n in range(100)]
    protocol = Rounds(rounds=100, stall="off", visibility="oneself")
    run = Conversation(seats, "Fares", protocol=protocol, store=site.store).run().run_id
    page = visit("runs?q=remark+6543", permissions=["clipboard-read", "clipboard-write"])
    page.locator("a.run").click()
    expect(page.locator(".sought")).to_contain_text("remark 6543.")
    expect(page.locator(".sought")).to_be_in_viewport()

    press(page, "Find")
    page.get_by_role("searchbox").fill("REMARK 9001")
    expect(page.get_by_role("dialog")).to_contain_text("1 message")
    page.locator(".excerpt").click()
    expect(page.locator(".sought")).to_contain_text("remark 9001.")
    page.locator(".sought").get_by_label("Copy a link").click()
    expect(page.locator("#toast")).to_contain_text("copied")
    link = page.evaluate("navigator.clipboard.readText()")
    assert f"#/run/{run}?at=" in link
    page.goto("about:blank")
    page.goto(link)
    expect(page.locator(".sought")).to_contain_text("remark 9001.")
    expect(page.locator(".sought")).to_be_in_viewport()


def test_an_action_is_not_offered_for_rewording(visit, expect, site, service):
    service.script = {"action": "speak", "text": "Morning."}
    site.rest(run := site.start(scenario="town", max_turns=1, limits={"turns": 2}))
    page = visit(run)
    page.get_by_label("Fork from here").click()
    expect(page.get_by_role("dialog").get_by_role("textbox")).to_have_count(1)
    press(page, "Fork")
    expect(page.get_by_role("region", name="Fork").locator(".sheet .prose")).to_have_text(
        "Morning."
    )


def test_a_reworded_message_is_marked_and_its_run_links_to_the_fork(visit, expect, site):
    site.rest(run := site.start())
    first = site.events(run, "message")[0]["seq"]
    fork = site.post(f"{run}/forks", json={"at": first, "content": "Coffee!"}).json()["run"]
    page = visit(run)
    press(page, "1 fork")
    page.get_by_role("link", name=fork).click()
    page.get_by_role("link", name="Open").last.click()
    expect(page.locator(".speech:has(.flag)")).to_contain_text(["Coffee!\nreworded by the user"])
    press(page, "Export")
    for format, mark in ((".md The", "reworded"), (".html One", "reworded"), (".csv", "edited")):
        assert mark in downloaded(page, page.get_by_role("link", name=format)).read_text()


def test_a_fork_within_a_round_parts_at_its_message(visit, expect, site, service):
    service.script = "Tea is the better drink of the two. " * 30
    seats = [{"name": "Seat {n}", "count": 6}]
    site.rest(
        run := site.start(
            PAIR | {"agents": seats, "protocol": {"rounds": 1, "order": "concurrent"}}
        )
    )
    page = visit(run, viewport=PHONE)
    page.get_by_label("Fork from here").nth(3).click()
    press(page, "Fork")
    for name in ("Original", "Fork"):
        branch = page.get_by_role("region", name=name)
        expect(branch.locator(".lead")).to_have_text("3 earlier messages are the same in both.")
        expect(branch.locator(".sheet h3")).to_have_text(["Seat 5", "Seat 6"])
        expect(branch.locator(".parting")).to_be_in_viewport()
