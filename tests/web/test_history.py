import json
from pathlib import Path

from fake_service import Say
from web_site import PAIR, Site

from folkmoot import Agent, Conversation


def test_own_scenarios_are_listed_without_running_their_python(site, tmp_path):
    text = "topic: 茶？\ndescription: Mine.\nagents:\n  - {name: Ada, python: 'trap.py:f'}\n"
    for name in ("a/own.yaml", ".hidden/own.yaml", "../outside.yaml"):
        (site.folder / name).parent.mkdir(exist_ok=True)
        (site.folder / name).write_text(text, encoding="utf-8")
    (site.folder / "a/trap.py").write_text(f"open({str(tmp_path / 'sprung')!r}, 'w')")
    (site.folder / "keys.yaml").write_text("password: x")
    (site.folder / "broken.yaml").write_text("agents: [")
    (site.folder / "link.yaml").symlink_to(tmp_path / "outside.yaml")
    listed = {each["name"]: each for each in site.get("/api/scenarios").json()}
    assert [n for n in listed if listed[n]["source"] == "own"] == ["broken.yaml", "a/own.yaml"]
    assert (listed["a/own.yaml"]["language"], listed["debate"]["protocol"]) == ("zh", "debate")
    assert site.get("/api/scenarios/a/own.yaml").json()["text"] == text
    for name in ("keys.yaml", "link.yaml", "..%2Foutside.yaml"):
        assert site.get(f"/api/scenarios/{name}").status_code == 404
    assert not (tmp_path / "sprung").exists()


def test_what_visitors_and_models_write_is_never_the_users_own(tmp_path, monkeypatch, service):
    monkeypatch.setenv("FOLKMOOT_HOME", str(tmp_path / "served"))
    text = json.dumps(PAIR)
    service.script = [Say(calls=[("write_file", {"path": "a.json", "content": text})]), "Done."]
    with Site(tmp_path) as site:
        site.put(f"/api/uploads/{site.post('/api/uploads').json()['id']}/a.json", content=text)
        site.rest(site.start(PAIR | {"agents": [{"name": "Ada", "tools": "files"}]}, max_turns=1))
        assert len(list(site.folder.rglob("a.json"))) == 2
        assert {each["source"] for each in site.get("/api/scenarios").json()} == {"bundled"}


def test_a_check_gives_a_line_or_an_estimate(site, service):
    def check(text):
        return site.post("/api/checks", json={"text": text}).json()

    good = "topic: Tea?\nagents:\n  - name: Ada\n  - name: Bo\n"
    (typo,) = check(good + "    temprature: 1\n")["errors"]
    assert typo == {
        "line": 5,
        "path": ["agents", 1, "temprature"],
        "message": 'unknown key "temprature". Did you mean "temperature"?',
    }
    assert check(good + "protocol: [\n")["errors"][0]["line"] == 5
    assert check(good + "protocol: {type: debate, chair: Cy}\n")["errors"][0]["line"] == 5
    assert (check(good)["errors"], check(good)["estimate"]["calls"]) == ([], 6)
    assert service.seen == site.get("/api/runs").json() == []


def test_a_check_names_the_models_and_warns_of_a_missing_key(site, monkeypatch):
    monkeypatch.delenv("DEEPSEEK_API_KEY", raising=False)
    seats = [{"name": "Ada"}, {"name": "Bo", "model": "deepseek:x"}]
    check = site.post("/api/checks", json={"text": json.dumps(PAIR), "seats": seats}).json()
    assert (check["errors"], check["models"]) == ([], ["openai:fake", "deepseek:x"])
    assert ["DEEPSEEK_API_KEY" in warning for warning in check["warnings"]] == [True]


def test_a_run_that_was_replaced_under_its_id_is_read_afresh(site):
    for words in ("Old.", "New.", "Newer."):
        site.state.logs.store.delete("same")
        seats, options = [Agent("Ada")], {"store": site.store, "run_id": "same"}
        with Conversation(seats, topic="Tea?", **options) as talk:
            for _ in words:
                talk.add_message(words)
        assert site.said("/api/runs/same") == [("user", words)] * len(words)


def test_the_prompt_behind_a_message_is_the_one_that_was_sent(site, service):
    site.rest(run := site.start())
    last = site.events(run, "message")[-1]["seq"]
    (exchange,) = site.get(f"{run}/prompts/{last}").json()
    shown = [{key: turn[key] for key in ("role", "content")} for turn in exchange["prompt"]]
    assert shown == service.requests[-1]["messages"]
    assert site.get(f"{run}/prompts/{last}?as=Ada").status_code == 400


def test_a_citation_opens_an_uploaded_passage_at_its_quotation(site, service):
    upload = site.post("/api/uploads").json()["id"]
    site.put(f"/api/uploads/{upload}/tea.txt", content="🍵 Green tea is steamed by hand. So.")
    search = Say(calls=[("document_search", {"query": "green tea"})])
    service.script = [search, 'It says "tea is steamed by hand" [S1], and more [S7].', "Fine."]
    site.rest(run := site.start(PAIR | {"embeddings": "none"}, upload=upload, max_turns=1))
    address = f"{run}/citations/{site.events(run, 'message')[0]['seq']}"
    found, unknown = site.get(address).json()
    assert (found["citation"]["status"], found["passage"]["source"]) == ("verified", "tea.txt")
    assert found["parts"] == ["🍵 Green ", "tea is steamed by hand", ". So."]
    assert (unknown["citation"]["status"], unknown["passage"]) == ("unknown", None)
    assert site.player(run, "Bo").get(address).json()[0]["passage"] is None


def test_uploaded_sheets_and_slides_are_given_whole_and_their_citations_open(site, service):
    upload = site.post("/api/uploads").json()["id"]
    for name in ("budget.xlsx", "deck.pptx"):
        sample = Path(__file__).parents[1] / "tools/documents/samples" / name
        site.put(f"/api/uploads/{upload}/{name}", content=sample.read_bytes())
    service.script = ['It says "Share: 12.5%" [S1] and "Mention the penalty clause" [S3].']
    site.rest(run := site.start(PAIR | {"embeddings": "none"}, upload=upload, max_turns=1))
    found = site.get(f"{run}/citations/{site.events(run, 'message')[0]['seq']}").json()
    assert [(each["passage"]["location"], each["parts"][1]) for each in found] == [
        ("sheet Budget, rows 1-13", "Share: 12.5%"),
        ("slide 1", "Mention the penalty clause"),
    ]


def test_an_export_is_a_download_of_the_stored_log(site):
    site.rest(run := site.start())
    export = site.get(f"{run}/export?format=jsonl")
    assert export.headers["content-disposition"].startswith("attachment")
    assert export.text.splitlines() == site.state.logs.store.lines(run.rpartition("/")[2])


def test_bench_reports_are_found_and_served_without_scripts(site, tmp_path):
    (out := site.folder / "out" / "第 1").mkdir(parents=True)
    arms = {"team": {"score": 1}}
    (out / "summary.json").write_text(json.dumps({"arms": arms}))
    for file in (out / "report.html", out / "a.html", out / "a.py", site.folder / "other.html"):
        file.write_text("<p>Hi")
    (out / "link.html").symlink_to(site.folder / "other.html")
    (bench,) = site.get("/api/benches").json()
    assert (bench["name"], bench["arms"]) == ("out/第 1", arms)
    policy = site.get(bench["report"]).headers["content-security-policy"]
    assert "sandbox" in policy and "script" not in policy
    names = ("a.html", "a.py", "link.html", "..%2F..%2Fother.html", "%00.html")
    codes = [site.get(bench["report"].replace("report.html", name)).status_code for name in names]
    assert codes == [200, 404, 404, 404, 404]


def test_an_agentverse_config_is_edited_as_a_scenario_on_the_servers_model(site):
    seat = {"agent_type": "conversation", "name": "Ada", "prompt_template": "${chat_history}"}
    config = {
        "environment": {"env_type": "sim-basic"},
        "agents": [seat | {"llm": {"model": "gpt-4"}}],
    }
    (site.folder / "config.yaml").write_text(json.dumps(config))

    def check(**draft):
        return site.post("/api/checks", json={"scenario": "config.yaml"} | draft).json()

    written = site.get("/api/scenarios/config.yaml").json()
    assert (written["protocol"], written["topic"]) == ("imported", "served")
    for edit in ({"text": written["text"]}, {"seats": check()["scenario"]["agents"]}):
        found = check(topic="Tea?", **edit)
        assert (found["errors"], found["models"]) == ([], ["openai:fake"])


def test_a_check_keeps_the_keys_of_a_draft_that_cannot_run(site):
    (site.folder / "own.json").write_text(json.dumps(PAIR | {"documents": "missing"}))
    found = site.post("/api/checks", json={"scenario": "own.json"}).json()
    assert (len(found["errors"]), found["scenario"]["topic"]) == (1, "Tea?")
