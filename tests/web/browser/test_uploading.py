"""No upload is lost, shared or used in silence."""

import io
import shutil

import pypdf
from web_pages import Delayed, press, prompts_to, scenario_of, seat, started, upload

TEXT = "topic: Tea?\nagents:\n  - name: Ada\n    documents: mine.txt\n  - name: Bo\n"


def draft(visit):
    page = visit("new")
    page.get_by_label("Topic", exact=True).fill("Tea?")
    return page


def pdf(password=None):
    writer, data = pypdf.PdfWriter(), io.BytesIO()
    writer.add_blank_page(200, 200)
    if password:
        writer.encrypt(password)
    writer.write(data)
    return data.getvalue()


def test_the_others_stay_shared_when_one_is_made_private(visit, expect, site, service):
    page = visit("new")
    upload(page, ("mine.txt", b"Oolong is secret."), ("ours.txt", b"Assam is known."))
    press(page, "YAML")
    page.get_by_label("The scenario, as YAML").fill(TEXT)
    expect(page.locator(".files")).to_contain_text("only Ada")
    press(page, "Form")
    seat(page, 2).get_by_label("Role").fill("Pour.")
    press(page, "YAML")
    press(page, "Form")
    press(page, "Start")
    site.rest(started(page))
    read = {name: prompts_to(service, name)[0] for name in ("Ada", "Bo")}
    assert ["Oolong" in text for text in read.values()] == [True, False]
    assert ["Assam" in text for text in read.values()] == [True, True]


def test_a_paused_run_keeps_its_own_set_of_files(visit, expect, site, service):
    page = draft(visit)
    upload(page, ("first.txt", b"Oolong came first."))
    press(page, "Take one turn only")
    site.rest(earlier := started(page))
    page.go_back()
    upload(page, ("later.txt", b"Assam came later."))
    press(page, "Remove first.txt")
    expect(page.locator(".files li")).to_have_text(["later.txtall seats · 1 kB"])
    press(page, "Take one turn only")
    site.rest(started(page))
    assert ("Oolong" in str(service.requests[1]), "Assam" in str(service.requests[1])) == (
        False,
        True,
    )

    assert site.post(f"{earlier}/resume", json={"max_turns": 1}).status_code == 200
    site.rest(earlier)
    assert ("Oolong" in str(service.requests[2]), "Assam" in str(service.requests[2])) == (
        True,
        False,
    )


def test_two_files_of_one_name_both_stay(visit, expect, site, service):
    page = draft(visit)
    upload(page, ("notes.txt", b"Oolong."), ("notes.txt", b"Assam."), ("notes.txt", b"Oolong."))
    expect(page.locator(".files .grow")).to_have_text(["notes (2).txt", "notes.txt"])
    press(page, "Start")
    site.rest(started(page))
    assert all(tea in str(service.requests[0]) for tea in ("Oolong.", "Assam."))


def test_start_waits_for_an_upload(visit, expect, site):
    page = draft(visit)
    slow = Delayed(page, "**/uploads/*/slow.txt")
    upload(page, ("slow.txt", b"Oolong."))
    press(page, "Start")
    expect(page.get_by_role("button", name="Start", exact=True)).to_have_attribute(
        "aria-busy", "true"
    )
    slow.caught()
    assert site.get("/api/runs").json() == []
    slow.release()
    assert scenario_of(site, started(page))["documents"][0].endswith("slow.txt")


def test_start_waits_for_a_file_that_is_added_during_its_check(visit, expect, site):
    page = draft(visit)
    expect(page.locator(".verdict .figures")).to_be_visible()
    check, slow = Delayed(page, "**/api/checks"), Delayed(page, "**/uploads/*/slow.txt")
    press(page, "Start")
    check.caught()
    upload(page, ("slow.txt", b"Oolong."))
    slow.caught()
    with page.expect_request_finished(lambda request: request.url.endswith("/checks")):
        check.release()
    page.wait_for_timeout(200)
    assert site.get("/api/runs").json() == []
    slow.release()
    assert scenario_of(site, started(page))["documents"][0].endswith("slow.txt")


def test_start_waits_for_a_removal(visit, expect, site):
    page = draft(visit)
    upload(page, ("secret.txt", b"Oolong."), ("good.txt", b"Assam."))
    expect(page.locator(".files button")).to_have_count(2)
    removal = Delayed(page, "**/uploads/*/secret.txt")
    press(page, "Remove secret.txt")
    press(page, "Start")
    page.wait_for_timeout(500)
    assert site.get("/api/runs").json() == []
    removal.release()
    (document,) = scenario_of(site, started(page))["documents"]
    assert document.endswith("good.txt")


def test_a_file_with_no_text_is_named_at_once_and_can_be_removed(visit, expect, site):
    page = draft(visit)
    bad = {"scan.pdf": pdf(), "locked.pdf": pdf("secret"), "empty.txt": b""}
    upload(page, *bad.items(), ("good.txt", b"Oolong."))
    expect(page.locator(".files .problem")).to_contain_text(["scan.pdf", "password", "empty.txt"])
    press(page, "Start")
    expect(page.locator(".verdict")).to_contain_text("scan.pdf cannot be used")
    expect(page.locator("[aria-busy]")).to_have_count(0)
    assert site.get("/api/runs").json() == []
    for name in bad:
        press(page, f"Remove {name}")
    expect(page.locator(".files li")).to_have_count(1)
    press(page, "Start")
    assert site.rest(started(page))["gaps"] == []


def test_a_file_that_failed_or_has_gone_is_named_and_holds_the_start(visit, expect, site):
    visit.tolerated = ["404", "net::ERR_"]
    page = draft(visit)
    page.route("**/uploads/*/cut.txt", lambda route: route.abort())
    upload(page, ("fares.txt", b"Fares are high."), ("cut.txt", b"Lost."))
    expect(page.locator(".files .problem")).to_contain_text("does not answer")
    shutil.rmtree(site.state.settings.home / "uploads")
    page.reload()
    expect(page.locator(".files .problem")).to_contain_text(["not on the server"] * 2)
    press(page, "Start")
    expect(page.locator("#toast")).to_contain_text("fares.txt cannot be used")
    assert site.get("/api/runs").json() == []
