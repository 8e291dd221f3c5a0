import json
import re

from fake_service import Say, delta, events, failure, text_of
from web_pages import press
from web_site import PAIR, Held

ALONE = {"topic": "Tea?", "agents": [{"name": "Ada"}], "protocol": {"rounds": 1}}


def test_speakers_stream_side_by_side_through_a_reload(visit, expect, site, service):
    service.script = events(delta(content="So far, so good, and there is more "), then="hang")
    page = visit(site.start(PAIR | {"protocol": {"rounds": 1, "order": "concurrent"}}))
    drafts = page.locator(".draft .prose")
    expect(drafts).to_contain_text(["So far, so good"] * 2)
    before = drafts.all_text_contents()
    page.reload()
    expect(drafts).to_have_text(before)
    left, right = (draft.bounding_box() for draft in drafts.all())
    assert left["y"] == right["y"]

    press(page, "Stop")
    expect(drafts).to_have_count(0)
    service.script = "All of it."
    press(page, "Resume")
    expect(page.locator(".abreast .prose")).to_have_text(["All of it."] * 2)


def test_pause_step_and_an_interjection(visit, expect, site, service):
    service.script = held = Held()
    page = visit(site.start())
    expect(page.locator(".draft")).to_have_count(1)
    press(page, "Pause")
    expect(page.locator("#toast")).to_contain_text("It pauses once")
    held.release.set()
    speakers = page.locator(".sheet h3")
    expect(page.locator(".title .chip")).to_have_text("Paused")
    expect(speakers).to_have_text(["Ada"])
    expect(page.get_by_role("button", name="Resume")).to_be_focused()

    page.get_by_label("Say something from outside").fill("Be brief.")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Say something from outside")).to_have_value("")
    press(page, "Step")
    expect(speakers).to_have_text(["Ada", "user", "Bo"])
    assert "Be brief." in text_of(service.requests[-1]["messages"][-1])


def test_the_page_carries_on_after_the_server_restarts(visit, expect, site):
    visit.tolerated = ["net::ERR_"]
    run = site.start(max_turns=1)
    page = visit(run)
    expect(page.locator(".title .chip")).to_have_text("Paused")
    site.__exit__()
    expect(page.locator(".watch > .problem")).to_contain_text("Nothing is lost")
    site.__enter__()
    press(page, "Resume")
    expect(page.locator(".sheet h3")).to_have_text(["Ada", "Bo", "Ada", "Bo"])
    expect(page.locator(".watch > .problem")).to_be_hidden()


def test_a_new_token_is_explained_and_its_link_revives_the_page(visit, expect, site, monkeypatch):
    visit.tolerated = ["net::ERR_", "401"]
    page = visit(site.start(max_turns=1))
    expect(page.locator(".title .chip")).to_have_text("Paused")
    monkeypatch.setattr("web_site.TOKEN", "another")
    site.restart()
    expect(page.locator(".watch > .problem")).to_contain_text("A restart makes a new one")
    tab = visit(link=site.url)
    expect(tab.get_by_role("heading").first).to_have_text("Open the link that the server printed")
    expect(tab.locator("body")).to_have_css("max-width", "544px")
    page.context.new_page().goto(f"{site.url}/?token=another")
    expect(page.locator(".watch > .problem")).to_be_hidden()


def test_a_limit_is_raised_and_a_failure_is_tried_again(visit, expect, site, service):
    page = visit(site.start(limits={"turns": 1}))
    expect(page.locator(".ending")).to_contain_text("Most turns: 1.")
    service.script = failure(401, "invalid_api_key")
    press(page, "Resume")
    expect(page.get_by_label("Most turns")).to_have_value("2")
    page.get_by_label("Most turns").fill("")
    page.keyboard.press("Enter")
    expect(page.locator(".ending")).to_contain_text("Failed")
    expect(page.get_by_role("dialog")).to_have_count(0)
    service.script = "Fine."
    press(page, "Resume")
    page.get_by_role("dialog").get_by_role("button", name="Resume").click()
    expect(page.locator(".ending")).to_contain_text("Finished")


def test_markup_from_anyone_is_shown_as_text(visit, expect, site, service):
    script = "<script>document.title = 'ran'</script>"
    picture = f"{service.origin}/pixel.png"
    service.script = f'**Bold** {script} <img src="{picture}"> ![seen]({picture})\n\n```\nx<y\n```'
    page = visit(site.start(ALONE | {"topic": script, "agents": [{"name": "<i>Ada</i>"}]}))
    said = page.locator(".sheet .prose")
    expect(said).to_contain_text(f'{script} <img src="{picture}">')
    expect(said.locator("strong")).to_have_text("Bold")
    expect(said.locator("pre")).to_have_text("x<y")
    expect(page.locator("h1")).to_have_text(script)
    expect(page.locator(".sheet h3")).to_have_text("<i>Ada</i>")
    page.get_by_label("Show the prompt").click()
    expect(page.get_by_role("dialog")).to_contain_text(script)
    expect(page.locator("body :is(script, i), main img, dialog img")).to_have_count(0)
    assert not any("pixel" in seen.path for seen in service.seen)


def test_a_citation_opens_its_passage_by_keyboard(visit, expect, site, service):
    (site.folder / "pilot.txt").write_text("🚌 Last year ridership rose by a third, they say.")
    keys = ALONE | {"documents": "pilot.txt", "embeddings": False}
    (site.folder / "own.json").write_text(json.dumps(keys))
    search = Say(calls=[("document_search", {"query": "ridership"})])
    service.script = [search, 'We know "ridership rose by a third" [S1]. Costs fell [S7].']
    page = visit(site.start(scenario="own.json"))
    expect(page.locator(".tool summary")).to_contain_text("document_search")
    expect(page.locator(".cite.unknown")).to_have_text(re.compile(r"^\w+/S7$"))

    page.locator(".cite.verified").press("Enter")
    expect(page.locator("dialog mark")).to_have_text("ridership rose by a third")
    expect(page.locator("dialog .chip")).to_have_text("verified")
    page.keyboard.press("Escape")
    expect(page.locator(".cite.verified")).to_be_focused()


def test_a_fork_with_a_changed_message_stands_beside_its_parent(visit, expect, site, service):
    service.script = lambda body: "Agreed." if "Coffee" in str(body) else "Tea, then."
    run = site.start(PAIR | {"protocol": {"rounds": 1}})
    site.rest(run)
    page = visit(run)
    page.get_by_label("Fork from here").first.click()
    page.get_by_label("What Ada says").fill("Coffee!")
    press(page, "Fork")
    original, fork = (page.get_by_role("region", name=name) for name in ("Original", "Fork"))
    expect(original.locator(".sheet .prose")).to_have_text(["Tea, then.", "Tea, then."])
    expect(fork.locator(".sheet .prose")).to_have_text(["Coffee!", "Agreed."])


def test_a_run_is_exported(visit, site):
    run = site.start()
    site.rest(run)
    page = visit(run)
    press(page, "Export")
    with page.expect_download() as download:
        page.get_by_role("link", name=".md The transcript").click()
    assert "Fine." in download.value.path().read_text()


def test_stances_measures_and_rooms_are_drawn(visit, expect, site, service):
    def script(body):
        if not (shape := body.get("response_format")):
            return "Fine."
        known = {"side": "for", "trust": 4, "why": "So."}
        fields = shape["json_schema"]["schema"]["properties"]
        return {name: known.get(name) or field["enum"][0] for name, field in fields.items()}

    service.script = script
    protocol = {
        "rounds": 1,
        "track": {"side": ["for", "against"]},
        "survey": {"questions": {"trust": {"ask": "How far?", "answer": [1, 2, 3, 4]}}},
        "world": {"places": ["inn", "mill"], "at": {"Bo": "mill"}},
    }
    page = visit(site.start(PAIR | {"protocol": protocol}))
    expect(page.get_by_role("img", name="side").locator("path")).to_have_count(2)
    expect(page.get_by_role("img", name="trust").locator("path")).to_have_count(2)
    expect(page.get_by_role("img", name="inn: Ada; mill: Bo")).to_be_visible()
    expect(page.locator(".panel .bars tr")).to_have_count(2)


def test_a_long_run_keeps_few_elements_and_fits_a_phone(visit, expect, site):
    seats = [{"name": "Seat {n}", "count": 400}]
    run = site.start(ALONE | {"agents": seats, "protocol": {"rounds": 1, "visibility": "ring"}})
    site.rest(run)
    page = visit(run, viewport={"width": 360, "height": 700})
    first, last = (page.get_by_role("heading", name=f"Seat {n}", exact=True) for n in (1, 400))
    expect(first).to_be_in_viewport()
    press(page, "Latest")
    expect(last).to_be_in_viewport()
    expect(first).to_have_count(0)
    assert page.locator(".speech").count() < 150
    assert page.locator("main").evaluate("main => main.scrollWidth") == 360
    press(page, "Overview")
    expect(page.get_by_role("img", name="Who hears whom")).to_be_visible()


def test_the_ending_names_the_gaps(visit, expect, site, service):
    service.script = ["One.", "Two.", "Three.", Say("", "content_filter")]
    page = visit(site.start())
    expect(page.locator(".ending .caveat")).to_have_text(
        "Incomplete: Bo missed at least one turn: the service refused or filtered it."
    )


def test_a_changed_document_is_accepted_before_the_run_goes_on(visit, expect, site, tmp_path):
    upload = site.post("/api/uploads").json()["id"]
    site.put(f"/api/uploads/{upload}/tea.txt", content="Green tea is steamed.")
    site.rest(run := site.start(PAIR | {"embeddings": "none"}, upload=upload, max_turns=1))
    next(tmp_path.rglob("tea.txt")).write_text("Black tea is not.")
    visit.tolerated = ("400",)
    page = visit(run)
    press(page, "Resume")
    expect(page.locator("dialog")).to_contain_text("tea.txt (edited)")
    press(page, "Go on with the changed files")
    expect(page.locator(".title .chip")).to_have_text("Finished")
