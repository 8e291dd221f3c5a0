"""From a question and files to a memo."""

from pathlib import Path
from types import SimpleNamespace

import docx
import pytest
from councillors import BID, MOVE, OPTIONS, councillors
from fake_service import text_of
from stagehand import answer_for
from web_pages import Delayed, downloaded, press, scenario_of, started, upload
from web_site import Site

QUOTED = 'The bid says "Nordpak charges 0.36 euros a carton" [S1].'


def council(body):
    fields = body.get("response_format", {}).get("json_schema", {}).get("schema", {})
    if "ranking" in fields.get("properties", ()):
        return {
            "reason": "Cheaper.",
            "ranking": [MOVE, *(each for each in OPTIONS if each != MOVE)],
        }
    if {"options", "needed", "viewpoints"} & {*fields.get("properties", ())}:
        return councillors([()] * 3)(SimpleNamespace(schema=fields))
    asked = "lead time?" in text_of(body["messages"][-1])
    return answer_for(body) if fields else "Three weeks at least." if asked else QUOTED


def test_a_question_and_a_file_give_a_memo_that_takes_a_follow_up(visit, expect, site, service):
    service.script = council
    page = visit()
    page.get_by_label("Your question").fill("Which supplier?")
    upload(page, ("bid.txt", BID.encode()))
    expect(page.locator(".files")).to_contain_text("1 kB")
    page.reload()
    press(page, "Decide")

    memo = page.get_by_role("region", name="Memo")
    expect(memo.locator(".lead")).to_contain_text(MOVE)
    memo.locator("a.source").first.click()
    expect(memo.locator(".sources li")).to_be_focused()
    expect(memo.locator(".sources li")).to_contain_text("bid.txt")
    assert site.get(started(page)).json()["protocol"] == "council"

    page.get_by_label("Ask a follow-up").fill("And the lead time?")
    page.keyboard.press("Enter")
    expect(memo).to_contain_text("Three weeks at least.")
    saved = docx.Document(downloaded(page, memo.get_by_role("link", name=".docx")))
    assert "And the lead time?" in [paragraph.text for paragraph in saved.paragraphs]
    press(page, "Transcript")
    expect(page.locator(".sheet .ending")).to_have_count(1)

    page.get_by_role("link", name="Start", exact=True).click()
    expect(page.get_by_label("Your question")).to_have_value("")


def test_a_file_reaches_the_run_though_the_question_is_typed_while_it_is_sent(visit, site, service):
    service.script = council
    page = visit()
    first = Delayed(page, "**/api/uploads")
    upload(page, ("bid.txt", BID.encode()))
    first.caught()
    page.get_by_label("Your question").fill("Which supplier?")
    first.release()
    press(page, "Decide")
    site.rest(run := started(page))
    assert [Path(name).name for name in scenario_of(site, run)["documents"]] == ["bid.txt"]


def test_a_late_memo_does_not_replace_a_newer_one(visit, expect, site, service):
    service.script = council
    page = visit()
    first = Delayed(page, "**/memo", delivered=True)
    page.get_by_label("Your question").fill("Which supplier?")
    press(page, "Decide")
    first.caught()
    page.get_by_label("Ask a follow-up").fill("And the lead time?")
    page.keyboard.press("Enter")
    memo = page.get_by_role("region", name="Memo")
    expect(memo).to_contain_text("Three weeks at least.")
    with page.expect_request_finished(lambda request: request.url.endswith("/memo")):
        first.release()
    press(page, "Transcript")
    press(page, "Memo")
    expect(memo).to_contain_text("Three weeks at least.")


class TestWithNoModel:
    @pytest.fixture
    def site(self, tmp_path, monkeypatch):
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        with Site(tmp_path, model=None) as served:
            yield served

    def test_it_says_what_is_downloaded_and_how_to_use_a_key(self, visit, expect):
        page = visit()
        notice = page.locator(".notice")
        expect(notice).to_contain_text("unsloth/Qwen3.5-2B-GGUF (1.28 GB)")
        expect(notice).to_contain_text("OPENAI_API_KEY")
        page.get_by_text("Options and model").click()
        page.get_by_label("One model for every seat").fill("anthropic:some")
        expect(notice).to_have_count(0)
        expect(page.locator(".verdict")).to_contain_text("ANTHROPIC_API_KEY")
