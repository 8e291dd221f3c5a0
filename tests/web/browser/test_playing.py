"""A person in a seat, and an owner who steers."""

import pytest
from fake_service import Say, failure
from stagehand import answer_for
from web_pages import Delayed, own_file, press, prompts_to
from web_site import PAIR, Held, until

CY = {"name": "Cy", "human": True}
TOWN = {
    "topic": "The fair.",
    "agents": [CY, {"name": "Tilda"}, {"name": "Sunil"}],
    "protocol": {
        "rounds": 1,
        "actions": ["speak", "whisper", "move", "give", "wait"],
        "world": {"places": ["square", "bakery"], "items": {"Cy": {"apple": 3}}},
    },
}
TABLE = PAIR | {"agents": [CY, {"name": "Ada"}, {"name": "Bo"}]}


@pytest.fixture
def play(visit, site, service):
    """Gives Cy's own page, and the run."""

    def play(keys=TOWN, **draft):
        service.script = lambda body: {"action": "wait"} if "response_format" in body else "Fine."
        site.rest(run := site.start(keys, **draft))
        return visit(link=site.post(f"{run}/players", json={"seat": "Cy"}).json()["link"]), run

    return play


def first_message(site, run):
    said = until(lambda: site.events(run, "message"))[0]
    return said["data"], said["audience"]


@pytest.mark.parametrize("typed", ["whisper(Tilda, do not buy)", "whisper Tilda, do not buy"])
def test_a_typed_whisper_is_heard_by_one(play, site, service, typed):
    page, run = play()
    page.get_by_label("Your words").first.fill(typed)
    page.keyboard.press("Enter")
    whisper = {"action": "whisper", "to": "Tilda", "text": "do not buy"}
    assert first_message(site, run) == (whisper, ["Tilda", "Cy"])
    site.rest(run)
    assert ["do not buy" in prompts_to(service, name)[0] for name in ("Tilda", "Sunil")] == [
        True,
        False,
    ]


@pytest.mark.parametrize("typed", ["Wait until you hear this", "Speak up, Sunil", "move bakery"])
def test_speech_is_speech(play, site, typed):
    page, run = play()
    page.get_by_label("Your words").first.fill(typed)
    press(page, "Send")
    assert first_message(site, run) == ({"action": "speak", "text": typed}, None)


def test_actions_are_controls_and_a_reload_keeps_a_whisper_private(play, site, expect):
    page, run = play()
    page.get_by_label("whisper").check()
    page.get_by_role("combobox", name="To").select_option(label="Sunil")
    page.get_by_role("textbox", name="Your words").fill("Psst.")
    page.reload()
    press(page, "Send")
    assert first_message(site, run)[1] == ["Sunil", "Cy"]


def test_an_action_that_is_refused_keeps_what_was_filled_in(play, site, expect):
    page, run = play()
    page.get_by_label("give").check()
    page.get_by_role("combobox", name="To").select_option(label="Tilda")
    page.get_by_label("How many").fill("9")
    press(page, "Send")
    expect(page.locator(".cue")).to_contain_text("You do not have that many.")
    page.get_by_label("How many").fill("2")
    press(page, "Send")
    assert first_message(site, run)[0] == {
        "action": "give",
        "to": "Tilda",
        "item": "apple",
        "count": 2,
    }


def test_what_was_filled_in_is_kept_when_the_refusal_overtakes_the_reply(play, expect):
    page, _ = play()
    answer = Delayed(page, "**/answers/*", delivered=True)
    page.get_by_label("give").check()
    page.get_by_role("combobox", name="To").select_option(label="Tilda")
    page.get_by_label("How many").fill("9")
    press(page, "Send")
    expect(page.locator(".cue")).to_contain_text("You do not have that many.")
    expect(page.get_by_label("give")).to_be_checked()
    expect(page.get_by_label("How many")).to_have_value("9")
    answer.release()


def test_a_sent_answer_takes_no_more_input_unless_the_sending_fails(play, visit, expect):
    visit.tolerated = ["net::ERR_"]
    page, _ = play(TABLE | {"protocol": {"rounds": 2}})
    answer = Delayed(page, "**/answers/*")
    box = page.get_by_label("Your answer")
    box.fill("Green.")
    box.press("Enter")
    expect(box).to_be_disabled()
    expect(page.get_by_role("button", name="Pass")).to_be_disabled()
    answer.fail()
    expect(box).to_be_focused()
    expect(box).to_have_value("Green.")


def test_the_focus_goes_from_a_sent_answer_to_the_next_turn(play, expect):
    page, _ = play(PAIR | {"agents": [CY, {"name": "Ada"}], "protocol": {"rounds": 2}})
    page.get_by_label("Your answer").fill("Green.")
    page.keyboard.press("Enter")
    expect(page.locator(".sheet .prose")).to_have_text(["Green.", "Fine."])
    expect(page.get_by_label("Your answer")).to_have_value("")
    expect(page.get_by_label("Your answer")).to_be_focused()


def test_typing_on_after_an_answer_is_not_a_word_from_outside(visit, site, service, expect):
    service.script = held = Held()
    page = visit(site.start(TABLE))
    page.get_by_label("Your answer").fill("Green.")
    page.keyboard.press("Enter")
    outside = page.get_by_label("Say something from outside")
    expect(outside).to_be_visible()
    page.keyboard.type("And")
    expect(outside).to_have_value("")
    held.release.set()


def test_words_that_arrive_after_another_answer_are_given_back(play, visit, expect):
    page, run = play(TABLE)
    answer = Delayed(page, "**/answers/*")
    page.get_by_label("Your answer").fill("Half a thought")
    press(page, "Send")
    press(visit(run + "?as=Cy"), "Pass")
    expect(page.get_by_label("Your answer")).to_have_value("")
    answer.release()
    expect(page.get_by_role("dialog")).to_contain_text("Half a thought")


def test_a_player_is_told_the_rules_and_payoffs_and_presses_a_choice(play, site, expect):
    seats = [CY | {"role": "You trust nobody."}, {"name": "Victor", "role": "You bluff."}]
    page, run = play(scenario="prisoners-dilemma", seats=seats)
    expect(page.locator(".briefing")).to_contain_text("You trust nobody.")
    expect(page.locator(".briefing")).to_contain_text("the defector gains 5")
    expect(page.locator(".cue")).to_contain_text("You have 0 points.")
    assert "You bluff." not in page.content()
    press(page, "cooperate")
    assert first_message(site, run) == ({"action": "cooperate"}, ["Cy"])


def test_a_player_can_read_the_seats_documents_and_no_others(play, site, expect):
    for name in ("mine", "hers", "ours"):
        (site.folder / f"{name}.txt").write_text(f"The {name} leaf.")
    seats = [
        CY | {"documents": "mine.txt", "stance": "For tea."},
        {"name": "Ada", "documents": "hers.txt"},
    ]
    page, _ = play(scenario=own_file(site, PAIR | {"agents": seats, "documents": "*.txt"}))
    press(page, "Role and documents")
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("For tea.")
    assert sorted(dialog.locator("summary").all_text_contents()) == ["mine.txt", "ours.txt"]
    dialog.get_by_text("mine.txt").click()
    expect(dialog).to_contain_text("The mine leaf.")


def test_the_recipient_stays_with_the_words(visit, expect, site):
    site.rest(run := site.start(max_turns=1))
    page = visit(run)
    page.get_by_label("Who hears it").select_option("Bo")
    page.get_by_label("Say something from outside").fill("Only you.")
    page.reload()
    press(page, "Send")
    assert until(lambda: site.events(run, "post"))[0]["to"] == ["Bo"]


def test_a_message_that_is_sent_again_is_stored_once(visit, expect, site):
    visit.tolerated = ["net::ERR_"]
    site.rest(run := site.start(max_turns=1))
    page = visit(run)
    page.route("**/messages", lambda route: (route.fetch(), route.abort()), times=1)
    page.get_by_label("Say something from outside").fill("Once.")
    press(page, "Send")
    expect(page.locator("#toast")).to_contain_text("does not answer")
    page.reload()
    press(page, "Send")
    expect(page.get_by_label("Say something from outside")).to_have_value("")
    assert [post["content"] for post in site.events(run, "post")] == ["Once."]


@pytest.mark.parametrize("protocol", ["parliament", {"rounds": 1, "order": "concurrent"}])
def test_a_message_after_the_last_turn_is_heard(visit, expect, site, service, protocol):
    held = Held()

    async def script(body):
        await held(body)
        return "Noted." if "the budget" in str(body) else answer_for(body)

    service.script = script
    page = visit(run := site.start(PAIR | {"protocol": protocol}))
    expect(page.locator(".draft")).to_have_count(2)
    page.get_by_label("Say something from outside").fill("Mind the budget.")
    press(page, "Send")
    expect(page.locator("#toast")).to_contain_text("Sent.")
    held.release.set()
    expect(page.locator(".ending")).to_contain_text("Finished")
    said = [content for _, content in site.said(run)]
    assert said[2:] == ["Mind the budget.", "Noted.", "Noted."]
    assert site.get(run).json()["result"] in said[:2]


def approving(site, service, calls):
    sums = [("calculator", {"expression": f"{n}*7"}) for n in range(calls)]
    service.script = [Say(calls=sums), "Done."]
    seats = [{"name": "Ada", "tools": [{"use": "calculator", "approval": True}]}, {"name": "Bo"}]
    site.rest(run := site.start(PAIR | {"agents": seats}))
    return run


@pytest.mark.parametrize("clicks", [2, 1])
def test_a_double_click_allows_one_call(visit, expect, site, service, clicks):
    page = visit(run := approving(site, service, 2))
    allow = page.get_by_role("button", name="Allow")
    expect(allow).to_have_count(2)
    box = allow.last.bounding_box()
    page.mouse.move(box["x"] + 5, box["y"] + 5)
    page.mouse.down()
    page.mouse.up()
    until(lambda: page.locator(".question").count() < 2)
    page.mouse.down(click_count=clicks)
    page.mouse.up(click_count=clicks)
    expect(allow).to_be_enabled()
    assert allow.bounding_box() == box
    assert len(site.events(run, "response")) == 1


@pytest.mark.parametrize(("order", "chip"), [("Stop", "Stopped"), ("Pause", "Paused")])
def test_a_players_answer_does_not_start_what_the_owner_stopped(
    play, visit, expect, site, service, order, chip
):
    player, run = play(TABLE)
    press(owner := visit(run), order)
    expect(player.locator(".title .chip")).to_have_text(chip)
    site.restart()
    visit.tolerated = ["net::ERR_"]
    player.get_by_label("Your answer").fill("Green.")
    press(player, "Send")
    expect(player.locator("#toast")).to_contain_text("when its owner resumes it")
    expect(player.locator(".drafts")).to_contain_text("Cy answered.")
    assert (site.rest(run)["status"] != "finished", service.requests) == (True, [])
    press(owner, "Resume")
    expect(player.locator(".sheet .prose")).to_have_text(["Green.", "Fine.", "Fine."])


def test_a_step_that_reaches_a_person_pauses_after_them(play, visit, expect, site, service):
    player, run = play(TABLE, max_turns=0)
    press(visit(run), "Step")
    player.get_by_label("Your answer").fill("Green.")
    press(player, "Send")
    expect(player.locator(".sheet .prose")).to_have_text(["Green."])
    assert (site.rest(run)["status"], service.requests) == ("paused", [])


def test_seeing_as_a_seat_the_owner_can_act_at_a_limit_and_a_failure(visit, expect, site, service):
    page = visit(site.start(limits={"turns": 1}) + "?as=Bo")
    expect(page.locator(".ending")).to_contain_text("Most turns: 1.")
    service.script = failure(401, "invalid_api_key")
    press(page, "Resume")
    page.get_by_label("Most turns").fill("")
    page.keyboard.press("Enter")
    expect(page.locator(".ending")).to_contain_text("OPENAI_API_KEY")
    expect(page.get_by_role("button", name="Resume")).to_be_visible()


def test_seeing_as_a_seat_the_owner_can_approve_and_a_fork_keeps_the_view(
    visit, expect, site, service
):
    page = visit(approving(site, service, 1) + "?as=Bo")
    press(page, "Allow")
    expect(page.locator(".ending")).to_contain_text("Finished")
    page.get_by_label("Fork from here").first.click()
    press(page, "Fork")
    expect(page.locator(".branch")).to_contain_text(["Only what this seat said and heard: Bo."] * 2)
    page.get_by_role("link", name="Open").last.click()
    expect(page.get_by_label("See as")).to_have_value("Bo")
    expect(page.locator(".tool")).to_have_count(0)


def test_the_owner_answers_for_a_guest_only_on_purpose(play, visit, expect):
    player, run = play(TABLE)
    player.get_by_label("Your answer").fill("Half a thought")
    owner = visit(run)
    expect(owner.locator(".awaited")).to_contain_text("Waiting for Cy.")
    expect(owner.locator(".question")).to_have_count(0)
    owner.locator(".awaited a").click()
    press(owner, "Pass")
    expect(player.get_by_role("dialog")).to_contain_text("Half a thought")
