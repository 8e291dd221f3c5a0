from web_pages import press


def test_a_run_starts_from_the_gallery_with_the_forms_changes(visit, expect, service):
    page = visit()
    page.get_by_label("Filter scenarios").fill("teenagers")
    page.locator(".gallery a").click()
    page.get_by_label("Topic", exact=True).fill("Tea or coffee?")
    page.get_by_label("Name").first.fill("Zed")
    page.get_by_label("One model for every seat").fill("openai:chosen")
    page.reload()
    expect(page.get_by_label("Name").first).to_have_value("Zed")
    press(page, "Start")

    expect(page.locator(".ending")).to_contain_text("Finished")
    expect(page.locator("h1")).to_have_text("Tea or coffee?")
    expect(page.locator(".speech h3").first).to_have_text("Zed")
    assert {body["model"] for body in service.requests} == {"chosen"}


def test_the_editor_marks_an_error_at_its_line_and_will_not_start(visit, expect, site):
    page = visit("new")
    press(page, "YAML")
    box = page.get_by_label("The scenario, as YAML")
    box.fill("topic: Tea?\nagents:\n  - name: Ada\n    temprature: 1\n")
    press(page, "Start")

    expect(page.locator(".verdict")).to_contain_text('Did you mean "temperature"?')
    expect(page.locator(".wrong")).to_have_attribute("data-line", "4")
    press(page, "Line 4")
    assert "temprature" in box.evaluate("box => box.value.slice(box.selectionStart)").split()[0]
    assert site.get("/api/runs").json() == []

    box.fill("topic: Tea?\nagents:\n  - name: Ada\n")
    expect(page.locator(".verdict")).to_contain_text("Calls")
    expect(page.locator(".wrong")).to_have_count(0)


def test_the_forms_changes_carry_over_to_the_editor_and_back(visit, expect):
    page, topic = visit("new/judged-debate"), 'true: "tea" #1,\n{or} 茶'
    page.get_by_label("Topic", exact=True).fill(topic)
    press(page, "Add a seat")
    press(page, "YAML")
    assert "name: Seat 4" in page.get_by_label("The scenario, as YAML").input_value()
    press(page, "Form")
    expect(page.get_by_label("Topic", exact=True)).to_have_value(topic)
    expect(page.get_by_label("Name")).to_have_count(4)


def test_language_and_theme_follow_the_browser_and_a_choice_is_kept(visit, expect):
    page = visit(locale="zh-CN", color_scheme="dark")
    expect(page.locator("h1")).to_have_text("你需要决定什么？")
    expect(page.locator("body")).to_have_css("background-color", "rgb(23, 24, 27)")
    press(page, "English")
    press(page, "Switch between light and dark")
    page.reload()
    expect(page.locator("h1")).to_have_text("What do you need to decide?")
    expect(page.locator("body")).to_have_css("background-color", "rgb(250, 248, 244)")


def test_a_missing_run_says_so_and_leads_on(visit, expect):
    visit.tolerated = ["404"]
    page = visit("run/nothing")
    page.locator(".empty").get_by_role("link", name="Runs").click()
    expect(page.locator(".empty")).to_contain_text("No runs yet")
