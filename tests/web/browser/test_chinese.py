"""A Chinese page, or a Chinese run, has no English of ours."""

import re

import pytest
from fake_service import Say
from web_pages import downloaded, upload

PARLIAMENT = {
    "topic": "喝茶还是咖啡？",
    "agents": [{"name": name} for name in "甲乙丙"],
    "protocol": "parliament",
}


def english_in(text):
    return re.findall(r"[A-Za-z]{2,}(?: [A-Za-z]{2,})+", text)


def script(body):
    if "你是丙" in str(body):
        return Say("", "content_filter")
    schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
    return (
        {"reason": "更好。", "choice": schema["properties"]["choice"]["enum"][0]}
        if schema
        else "喝茶。"
    )


@pytest.mark.parametrize("locale", ["zh-CN", "en-GB"])
def test_a_chinese_runs_reasons_and_notes_are_chinese(visit, expect, site, service, locale):
    service.script = script
    page = visit(site.start(PARLIAMENT), locale=locale)
    expect(page.locator(".ending .caveat")).to_contain_text("丙")
    ours = page.locator(".remark, .speech small, .tally > p, .ending .faint, .caveat")
    assert ours.count() > 6
    assert english_in("\n".join(ours.all_text_contents())) == []


def test_the_whole_page_and_its_export_are_chinese(visit, expect, site, service):
    service.script = script
    page = visit(site.start(PARLIAMENT), locale="zh-CN")
    expect(page.locator(".ending")).to_be_visible()
    expect(page.locator("figure")).to_have_count(2)
    assert english_in(page.locator("body").inner_text()) == []
    page.get_by_role("button", name="导出").click()
    assert (
        english_in(downloaded(page, page.get_by_role("link", name=".md Markdown")).read_text())
        == []
    )


def test_a_forms_errors_are_chinese(visit, expect):
    page = visit("new/debate-zh", locale="zh-CN")
    page.get_by_label("轮数").fill("0")
    upload(page, ("空.txt", b""))
    expect(page.locator(".verdict .problem")).to_have_count(2)
    assert english_in("\n".join(page.locator(".problem").all_text_contents())) == []
