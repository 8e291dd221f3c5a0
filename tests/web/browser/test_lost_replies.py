"""On a bad connection, a run gets what the page showed, and gets it once."""

from pathlib import Path

import pytest
from web_pages import Delayed, press, scenario_of, started, upload
from web_site import PAIR


@pytest.fixture(autouse=True)
def failures_are_expected(visit):
    visit.tolerated = ["net::ERR_"]


@pytest.fixture
def page(visit, expect):
    """A draft with one file."""
    page = visit("new")
    page.get_by_label("Topic", exact=True).fill("Tea?")
    upload(page, ("good.txt", b"Assam."))
    expect(page.locator(".files button")).to_have_count(1)
    return page


def documents(site, page):
    return [Path(each).name for each in scenario_of(site, started(page)).get("documents", ())]


def test_a_file_that_seemed_to_fail_and_was_removed_is_not_used(page, site):
    sending = Delayed(page, "**/secret.txt", delivered=True)
    upload(page, ("secret.txt", b"Oolong."))
    sending.fail()
    press(page, "Remove secret.txt")
    press(page, "Start")
    assert documents(site, page) == ["good.txt"]


@pytest.mark.parametrize("delivered", [False, True])
def test_a_file_whose_removal_failed_is_not_used(page, site, expect, delivered):
    removal = Delayed(page, "**/good.txt", delivered=delivered)
    press(page, "Remove good.txt")
    press(page, "Start")
    removal.fail()
    assert documents(site, page) == []


def test_a_listed_file_that_the_server_has_lost_holds_the_start(page, site, expect):
    next(site.store.parent.glob("*-web/uploads/*/good.txt")).unlink()
    press(page, "Start")
    expect(page.locator(".files .problem")).to_contain_text("It is not on the server.")
    assert site.get("/api/runs").json() == []


def test_start_again_opens_the_run_that_was_started_without_a_late_file(page, site, expect):
    start = Delayed(page, "**/api/runs", delivered=True)
    press(page, "Start")
    start.caught()
    upload(page, ("late.txt", b"Oolong."))
    expect(page.locator("#toast")).to_contain_text("does not get that file")
    start.fail()
    press(page, "Start")
    assert documents(site, page) == ["good.txt"]
    assert len(site.get("/api/runs").json()) == 1


def test_save_asks_for_the_name_at_once_and_waits_for_the_file(page, site, expect):
    sending = Delayed(page, "**/slow.txt")
    upload(page, ("slow.txt", b"Oolong."))
    press(page, "Save")
    page.get_by_role("dialog").get_by_role("button", name="Save").click()
    sending.release()
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert site.get("/api/saved").json()[0]["files"] == ["good.txt", "slow.txt"]


def test_words_typed_while_a_follow_up_is_sent_are_the_next_one(visit, site, expect):
    site.rest(run := site.start())
    page = visit(run)
    first = Delayed(page, "**/follow-ups")
    box = page.get_by_label("Ask a follow-up")
    box.fill("First?")
    box.press("Enter")
    page.keyboard.type("Sec")
    first.release()
    expect(page.locator(".say textarea")).to_have_value("Sec")
    page.keyboard.type("ond?")
    expect(page.locator(".say textarea")).to_have_value("Second?")


def test_an_answer_that_was_taken_is_not_called_unsent(visit, site, expect):
    site.rest(run := site.start(PAIR | {"agents": [{"name": "Cy", "human": True}, {"name": "Bo"}]}))
    page = visit(run)
    answer = Delayed(page, "**/answers/*", delivered=True)
    page.get_by_label("Your answer").fill("Green.")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Your answer")).to_have_value("")
    answer.fail()
    expect(page.locator("#toast")).to_contain_text("does not answer")
    expect(page.get_by_role("dialog")).to_have_count(0)
