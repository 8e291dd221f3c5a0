"""Making a scenario in the form, and keeping it."""

import json
import zipfile

import pytest
from stagehand import answer_for
from web_pages import downloaded, own_file, press, scenario_of, seat, started, upload
from web_site import PAIR

from folkmoot import Agent, Conversation, InputError
from folkmoot.scenario import load


def topic(page):
    return page.get_by_label("Topic", exact=True)


def editor(page):
    press(page, "YAML")
    return page.get_by_label("The scenario, as YAML")


def debate(page):
    page.get_by_label("Chair").select_option("Ann")
    press(page, "Add a seat")
    page.get_by_role("group", name="Judges").get_by_label("Seat 4").check()
    seat(page, 2).get_by_label("Stance").fill("Tea.")
    seat(page, 3).get_by_label("Stance").fill("Coffee.")
    page.get_by_label("closing").check()
    page.get_by_label("opening").check()
    return {"chair": "Ann", "judge": ["Seat 4"], "phases": ["opening", "closing"]}


def meeting(page):
    page.get_by_label("Chair").first.select_option("Bo")
    page.get_by_label("Agenda").fill("Price\n\nTaste")
    page.get_by_label("Headings of the final document").fill("Choice\nCosts")
    return {"chair": "Bo", "agenda": ["Price", "Taste"], "output": ["Choice", "Costs"]}


def parliament(page):
    page.get_by_label("Voting").select_option("borda")
    return {"method": "borda"}


def panel(page):
    page.get_by_label("Options").fill("Tea\nCoffee")
    return {"options": ["Tea", "Coffee"]}


def chat(page):
    seat(page, 1).get_by_role("group", name="May hand off to").get_by_label("Cy").check()
    return {}


@pytest.mark.parametrize("fill_in", [debate, meeting, parliament, panel, chat])
def test_each_kind_is_built_from_nothing(visit, site, service, fill_in):
    service.script = answer_for
    page = visit("new")
    topic(page).fill("Tea or coffee?")
    page.get_by_label("Kind").select_option(fill_in.__name__)
    press(page, "Add a seat")
    for number, name in enumerate(["Ann", "Bo", "Cy"], 1):
        seat(page, number).get_by_label("Name").fill(name)
    keys = fill_in(page)
    press(page, "Start")

    run = started(page)
    assert site.rest(run)["status"] == ("waiting" if fill_in is chat else "finished")
    assert scenario_of(site, run)["protocol"] == {"type": fill_in.__name__, **keys}
    assert scenario_of(site, run)["agents"][0].get("handoffs") == (
        ["Cy"] if fill_in is chat else None
    )


def test_references_follow_a_renamed_chair_and_the_agenda_follows_the_topic(visit, expect, site):
    page = visit("new/meeting")
    name = seat(page, 1).get_by_label("Name")
    name.fill("")
    name.blur()
    # On its way, the new name is a heading and then another seat's.
    name.press_sequentially("Scope")
    name.fill("Tester")
    name.fill("Zed")
    expect(page.get_by_label("Chair").first).to_have_value("Zed")
    topic(page).fill("Where should the summer party be?")
    expect(seat(page, 2).get_by_label("Name")).to_have_value("Planner")
    agenda = page.get_by_label("Agenda")
    assert "1.0" not in agenda.input_value()
    agenda.fill("Venue")
    shown = [each.input_value() for each in page.get_by_label("Role").all()]
    press(page, "Take one turn only")

    ran = scenario_of(site, started(page))
    assert (ran["protocol"]["chair"], ran["protocol"]["agenda"]) == ("Zed", ["Venue"])
    assert [each["role"] for each in ran["agents"]] == shown
    assert "to-do" not in json.dumps(ran["agents"])


RENAME_ALL = """async (keys) => {
  const { withSeatRenamed } = await import("/page/compose/renaming.js");
  return keys.agents.reduce((before, { name, count }, n) => {
    if (!name || count) return before;
    const after = withSeatRenamed(before, name, `New ${n}`);
    return { ...after, agents: after.agents.with(n, { ...after.agents[n], name: `New ${n}` }) };
  }, keys);
}"""


def test_every_seat_of_every_bundled_scenario_can_be_renamed(visit, site):
    def checked(name, text):
        return site.post("/api/checks", json={"scenario": name, "text": text}).json()

    page = visit("runs")
    page.locator(".empty h2").wait_for()
    for name in (each["name"] for each in site.get("/api/scenarios").json()):
        before = checked(name, site.get(f"/api/scenarios/{name}").json()["text"])
        after = checked(name, json.dumps(page.evaluate(RENAME_ALL, before["written"])))
        assert [e["message"] for e in after["errors"]] == [
            e["message"] for e in before["errors"]
        ], name


def test_every_key_is_shown_and_can_be_changed(visit, expect, site):
    page = visit("new/town")
    expect(seat(page, 1).get_by_label("temperature", exact=True)).to_have_value("0.8")
    page.get_by_role("group", name="at", exact=True).get_by_label("Owen").fill("bakery")
    press(page, "Remove visibility")
    press(page, "Take one turn only")
    protocol = scenario_of(site, started(page))["protocol"]
    assert (protocol["world"]["at"]["Owen"], "visibility" in protocol) == ("bakery", False)


def test_an_error_is_at_its_field(visit, expect):
    page = visit("new/debate")
    page.get_by_role("textbox", name="Rounds").fill("many")
    expect(page.locator(".field:has([aria-invalid=true])")).to_contain_text("whole number")
    expect(page.get_by_role("textbox", name="Rounds")).to_have_attribute("aria-invalid", "true")
    page.get_by_role("textbox", name="Rounds").fill("1")
    seat(page, 3).get_by_label("Name").fill("maya")
    press(page, "Start")
    expect(seat(page, 3)).to_contain_text("two seats are called")
    press(page, "Show")
    expect(seat(page, 3).get_by_label("Name")).to_be_focused()


@pytest.mark.parametrize(
    "line",
    [
        "protocol: {round: 2}",
        "protocol: {type: debat}",
        "protocol: {survey: {question: a}}",
        "    tools: [calculater]",
    ],
)
def test_a_slip_gets_the_words_of_check(visit, expect, tmp_path, line):
    (file := tmp_path / "slip.yaml").write_text(f"topic: Tea?\nagents:\n  - name: Ada\n{line}\n")
    with pytest.raises(InputError) as said, Conversation.from_file(file):
        pass
    page = visit("new")
    editor(page).fill(file.read_text())
    expect(page.locator(".verdict .problem")).to_have_text(
        f"Line 4 {str(said.value).partition(':4: ')[2]}"
    )


def test_a_typed_model_is_kept_though_the_file_had_it(visit, expect, site, service):
    keys = PAIR | {"agents": [{"name": name, "model": "openai:big"} for name in ("Ada", "Bo")]}
    page = visit(f"new/{own_file(site, keys)}")
    expect(seat(page, 2).get_by_label("Model")).to_have_value("")
    seat(page, 1).get_by_label("Model").fill("openai:big")
    press(page, "Start")
    site.rest(started(page))
    assert [body["model"] for body in service.requests] == ["big", "fake"] * 2


def test_comments_outlive_a_change_in_the_form(visit, expect):
    page = visit("new")
    editor(page).fill("# Mine.\ntopic: Tea?  # Or not.\nagents:\n  - name: Ada\n")
    press(page, "Form")
    seat(page, 1).get_by_label("Role").fill("Brew.")
    expect(editor(page)).to_have_value(
        "# Mine.\ntopic: Tea?  # Or not.\nagents:\n  - name: Ada\n    role: Brew.\n"
    )


def test_a_draft_outlives_its_tab_and_a_saved_one_the_browser(visit, expect, site, service):
    page = visit("new")
    topic(page).fill("Fares?")
    upload(page, ("fares.txt", b"Fares are high."))
    seat(page, 1).get_by_label("fares.txt").check()
    tab = page.context.new_page()
    page.close()
    tab.goto(site.url)
    tab.get_by_role("link", name="Fares?").click()
    press(tab, "Save")
    tab.get_by_label("Call it").fill("Mine")
    tab.keyboard.press("Enter")
    expect(tab.locator("h1")).to_have_text("Mine")

    site.restart()
    other = visit()
    other.get_by_role("link", name="Mine").click()
    expect(other.locator(".files")).to_contain_text("only Seat 1")
    press(other, "Start")
    assert site.rest(started(other))["status"] == "finished"
    assert ["Fares are high." in str(body) for body in service.requests[:2]] == [True, False]

    other.goto(site.url)
    press(other, "Delete “Mine”")
    press(other, "Delete it for good")
    expect(other.get_by_role("link", name="Mine")).to_have_count(0)
    assert site.get("/api/saved").json() == []


def test_a_download_runs_from_its_own_folder(visit, expect, tmp_path):
    page = visit("new/market")
    upload(page, ("prices.txt", b"Flour was dear last year."))
    page.get_by_role("textbox", name="Rounds").fill("2")
    saved = downloaded(page, page.get_by_role("button", name="Download"))
    with zipfile.ZipFile(saved) as archive:
        archive.extractall(tmp_path / "kept")
    scenario = load(tmp_path / "kept")
    assert (scenario.data["protocol"]["rounds"], scenario.data["documents"]) == (2, ["prices.txt"])
    Conversation.from_file(scenario).close()
    assert "# Only the seat itself" in (tmp_path / "kept/scenario.yaml").read_text()


def test_any_run_can_be_run_again(visit, expect, site, service, tmp_path):
    service.script = answer_for
    (tmp_path / "rules.py").write_text("def order(scene, seats):\n    return ['Bo', 'Ada']\n")
    (tmp_path / "tea.txt").write_text("Tea is a leaf.")
    keys = PAIR | {"documents": "tea.txt", "protocol": {"rounds": 1, "order": "rules.py:order"}}
    (file := tmp_path / "elsewhere.json").write_text(json.dumps(keys))
    first = Conversation.from_file(file, store=site.store, model="openai:own").run()
    page = visit(f"run/{first.run_id}")
    page.get_by_role("link", name="Run again").click()
    topic(page).fill("Coffee?")
    press(page, "Start")
    site.rest(run := started(page))
    assert [name for name, _ in site.said(run)] == ["Bo", "Ada"]
    assert scenario_of(site, run) == keys | {"topic": "Coffee?", "model": "openai:own"}

    program = Conversation([Agent("Cy")], "Milk?", model="openai:own", store=site.store).run(1)
    page = visit(f"new?run={program.run_id}")
    expect(page.locator("header p").last).to_contain_text("came from a Python program")
    expect(seat(page, 1).get_by_label("Name")).to_have_value("Cy")


def test_a_renamed_seat_follows_a_new_topic_into_its_world(visit, expect, site):
    page = visit("new/town")
    seat(page, 1).get_by_label("Name").fill("Mei")
    topic(page).fill("Should the co-op allow dogs?")
    expect(page.get_by_role("group", name="at", exact=True).get_by_label("Mei")).to_have_value(
        "cafe"
    )
    expect(page.locator(".verdict")).to_contain_text("Calls")


def test_two_tabs_on_one_draft_keep_both_changes(visit, expect):
    first = visit("new")
    topic(first).fill("Tea?")
    second = first.context.new_page()
    second.goto(first.url)
    seat(second, 1).get_by_label("Role").fill("Brew.")
    expect(seat(first, 1).get_by_label("Role")).to_have_value("Brew.")
    seat(first, 2).get_by_label("Role").fill("Pour.")
    first.reload()
    expect(seat(first, 1).get_by_label("Role")).to_have_value("Brew.")
    expect(seat(first, 2).get_by_label("Role")).to_have_value("Pour.")
