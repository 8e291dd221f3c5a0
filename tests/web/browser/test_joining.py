import json

import pytest
from fake_service import Say, text_of
from web_pages import press

TABLE = {
    "topic": "Tea?",
    "agents": [{"name": "Ada"}, {"name": "Cy", "human": True}],
    "protocol": {"rounds": 1},
}


def test_a_person_takes_a_seat_and_a_reload_keeps_their_words(visit, expect):
    page = visit("new")
    page.get_by_label("Topic", exact=True).fill("Fares?")
    page.get_by_label("A person").first.check()
    press(page, "Start")
    page.get_by_label("Your answer").fill("Make them free.")
    page.reload()
    page.get_by_label("Your answer").press("Enter")
    expect(page.locator(".sheet .prose")).to_have_text(["Make them free.", "Fine."])
    press(page, "Pass")
    expect(page.locator(".sheet .remark:not(.warning)")).to_contain_text("Seat 1 passes.")


@pytest.mark.parametrize("abstain", [False, True])
def test_a_person_ranks_proposals_in_a_form(visit, expect, site, abstain):
    people = [{"name": name, "human": True} for name in ("Al", "Bo")]
    protocol = {"type": "parliament", "method": "borda", "abstain": abstain}
    page = visit(site.start(TABLE | {"agents": people, "protocol": protocol}))
    for name in ("Al", "Bo"):
        card = page.get_by_role("form", name=f"Your turn · {name}")
        card.get_by_label("Your answer").fill(f"Do as {name} says.")
        card.get_by_role("button", name="Send").click()
    for name in ("Al", "Bo"):
        card = page.get_by_role("form", name=f"Your turn · {name}")
        card.get_by_label("1.").select_option(label="Proposal B")
        expect(card.get_by_label("2.").locator("option:checked")).to_have_text("Proposal A")
        card.get_by_role("button", name="Send").click()
    expect(page.locator(".tally .won")).to_have_text("Proposal B2")


def test_a_long_ballot_on_a_phone_keeps_its_buttons_in_sight(visit, expect, site, service):
    service.script = lambda body: Say("{}") if "response_format" in body else "Tea. " * 200
    run = site.start(TABLE | {"protocol": {"type": "parliament", "method": "borda"}})
    page = visit(run, viewport={"width": 360, "height": 640})
    page.get_by_label("Your answer").fill("Green.")
    press(page, "Send")
    ballot = page.locator(".question:has(.shape)")
    expect(ballot.get_by_role("button", name="Send")).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize(("choice", "ran"), [("Allow", True), ("Refuse", False)])
def test_a_tool_waits_for_approval(visit, expect, site, service, choice, ran):
    service.script = [Say(calls=[("calculator", {"expression": "6*7"})]), "Done."]
    seat = {"name": "Ada", "tools": [{"use": "calculator", "approval": True}]}
    page = visit(site.start(TABLE | {"agents": [seat]}))
    expect(page.locator(".cue")).to_have_text('Ada asks to run calculator({"expression": "6*7"}).')
    page.get_by_label("Why not?").fill("ok")
    press(page, choice)
    expect(page.locator(".sheet .prose")).to_have_text("Done.")
    assert ("42" in text_of(service.requests[-1]["messages"][-1])) is ran
    expect(page.locator(".tool.failed")).to_have_count(0 if ran else 1)


def test_a_players_page_gets_no_whisper(visit, expect, site):
    run = site.start(TABLE, max_turns=0)
    site.rest(run)
    owner = visit(run, permissions=["clipboard-read", "clipboard-write"])
    owner.get_by_label("Say something from outside").fill("The password is oolong.")
    owner.get_by_label("Who hears it").select_option("Ada")
    with owner.expect_response("**/messages"):
        press(owner, "Send")
    press(owner, "Resume")
    expect(owner.locator(".speech.private")).to_contain_text("whispers to Ada")
    press(owner, "Invite")
    press(owner, "Copy the link")
    expect(owner.get_by_role("dialog")).to_contain_text("Copied.")

    player = visit(link=owner.evaluate("navigator.clipboard.readText()"))
    wire, heard = player.context.new_cdp_session(player), []
    wire.on("Network.eventSourceMessageReceived", lambda event: heard.append(event["data"]))
    wire.send("Network.enable")
    player.reload()
    player.get_by_label("Your answer").fill("Green, please.")
    expect(player.locator("nav a, [title^=Fork], [title^=Show], select:visible")).to_have_count(0)
    press(player, "Send")
    expect(player.locator(".sheet .prose")).to_have_text(["Fine.", "Green, please."])
    assert "Green, please." in json.dumps(heard)
    assert "oolong" not in json.dumps(heard) + player.content()

    owner.keyboard.press("Escape")
    owner.get_by_label("See as").select_option("Cy")
    expect(owner.locator(".sheet .prose")).to_have_text(["Fine.", "Green, please."])


def test_a_chat_is_held_on_the_page(visit, expect, site, service):
    service.script = [Say(calls=[("hand_off", {"to": "Bo"})]), "Refunded.", "Goodbye."]
    agents = [{"name": "Ada", "handoffs": ["Bo"]}, {"name": "Bo"}]
    page = visit(site.start(TABLE | {"agents": agents, "protocol": "chat"}))
    said = []
    for text, answer in (("Refund me.", "Refunded."), ("Thanks.", "Goodbye.")):
        page.get_by_label("Your message").fill(text)
        page.get_by_label("Your message").press("Enter")
        said += [text, answer]
        expect(page.locator(".sheet .prose")).to_have_text(said)
        page.reload()
    expect(page.locator(".sheet .remark:not(.warning)")).to_contain_text("Ada hands off to Bo.")
