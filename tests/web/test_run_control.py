import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from fake_service import Say, failure
from web_site import PAIR, Held, Site, until

from folkmoot import Agent, Conversation
from folkmoot.store import open_store
from folkmoot.testing import ScriptedModel
from folkmoot.web import log_cache, run_service

WITH_YOU = PAIR | {"agents": [{"name": "Ada"}, {"name": "You", "human": True}]}


def test_a_named_scenario_runs_with_its_overrides(site, service):
    seats = [{"name": "Cy", "role": "You doubt."}, {"name": "Di"}]
    run = site.start(
        scenario="brainstorm", topic="Soup?", model="openai:other", seats=seats, seed=7
    )
    now = site.rest(run)
    assert (now["status"], now["topic"], now["agents"]) == ("finished", "Soup?", ["Cy", "Di"])
    assert now["usage"]["calls"] == len(service.requests) == now["messages"]
    assert {request["model"] for request in service.requests} == {"other"}
    assert site.events(run, "start")[0]["seed"] == 7


def test_messages_come_with_safe_html(site, service):
    service.script = "**Hi** <script>alert(1)</script> ![x](http://a.example/x) [y](javascript:z)"
    now = site.rest(run := site.start())
    for html in (site.events(run, "message")[0]["html"], now["result_html"]):
        assert "<strong>Hi</strong> &lt;script&gt;" in html
        assert "<img" not in html
        assert 'href="javascript' not in html


def test_events_are_paged_with_no_gap(site):
    now = site.rest(run := site.start())
    page, seen = {"after": 0, "more": True}, []
    while page["more"]:
        page = site.get(f"{run}/events", params={"after": page["after"], "limit": 3}).json()
        seen += [event["seq"] for event in page["events"]]
    assert seen == list(range(1, now["seq"] + 1))


def test_search_covers_topics_and_messages_of_any_run_in_the_store(site):
    site.rest(site.start())
    model = ScriptedModel({"Cy": ["100% Rooibos 茶."]})
    Conversation([Agent("Cy")], "Drinks", model=model, store=site.store, run_id="own").run(1)

    def found(**query):
        return [each["topic"] for each in site.get("/api/runs", params=query).json()]

    assert found() == ["Drinks", "Tea?"]
    assert found(limit=1, offset=1) == found(q="tea?") == ["Tea?"]
    assert found(q="rooibos") == found(q="茶") == found(q="%") == ["Drinks"]
    assert found(q="speaker") == []
    assert not site.get("/api/runs/own").json()["steerable"]
    assert "Python program" in site.post("/api/runs/own/resume").json()["error"]["message"]


def test_a_pause_keeps_the_call_in_flight(site, service):
    service.script = held = Held()
    run = site.start()
    until(lambda: service.in_flight)
    assert site.post(f"{run}/pause").json()["status"] == "running"
    held.release.set()
    now = site.rest(run)
    assert (now["status"], now["messages"], len(service.requests)) == ("paused", 1, 1)
    site.post(f"{run}/resume")
    assert (site.rest(run)["status"], len(service.requests)) == ("finished", 4)


def test_a_stop_gives_up_the_call_in_flight_and_can_be_resumed(site, service):
    service.script = held = Held()
    run = site.start()
    until(lambda: service.in_flight)
    assert site.post(f"{run}/resume").status_code == 409
    assert site.post(f"{run}/stop").json()["status"] == "interrupted"
    until(lambda: not service.in_flight)
    held.release.set()
    site.post(f"{run}/resume")
    assert site.rest(run)["messages"] == 4


def test_steps_interjections_and_updates(site, service):
    run = site.start(max_turns=0)
    assert site.rest(run)["status"] == "paused"
    site.post(f"{run}/resume", json={"max_turns": 1})
    assert site.rest(run)["messages"] == 1
    site.post(f"{run}/messages", json={"content": "Psst.", "speaker": "Eve", "audience": ["Bo"]})
    assert site.post(f"{run}/updates", json={"patch": {"rain": 1}}).json()["status"] == "paused"
    assert site.get("/api/runs").json()[0]["status"] == "paused"
    site.restart()
    site.post(f"{run}/resume", json={"max_turns": 1})
    assert site.rest(run)["status"] == "paused"
    assert site.said(run) == [("Ada", "Fine."), ("Eve", "Psst."), ("Bo", "Fine.")]
    assert "Eve: Psst." in json.dumps(service.requests[1])
    assert site.events(run, "change")[0]["patch"] == {"rain": 1}


BO = {"name": "Bo"}
OWN = PAIR | {"model": "openai:top", "agents": [{"name": "Ada", "model": "openai:hers"}, BO]}


@pytest.mark.parametrize(
    ("draft", "used"),
    [
        ({}, ["fake", "fake"]),
        ({"text": "as it is offered"}, ["fake", "fake"]),
        ({"text": json.dumps(OWN)}, ["hers", "top"]),
        ({"seats": [OWN["agents"][0], BO]}, ["hers", "fake"]),
        ({"text": json.dumps(PAIR | {"model": "openai:typed"})}, ["typed", "typed"]),
        ({"seats": [BO | {"model": "openai:typed"}], "model": "openai:all"}, ["all", "all"]),
    ],
)
def test_the_servers_model_replaces_a_files_but_not_a_visitors(site, service, draft, used):
    (site.folder / "own.json").write_text(json.dumps(OWN))
    if draft.get("text") == "as it is offered":
        draft = {"text": site.get("/api/scenarios/own.json").json()["text"]}
    site.rest(site.start(scenario="own.json", max_turns=2, **draft))
    assert [body["model"] for body in service.requests] == used


def test_a_limit_can_be_raised(site):
    now = site.rest(run := site.start(limits={"turns": 1}))
    assert (now["status"], now["cause"]) == ("limit", "turns")
    assert site.post(f"{run}/resume", json={"limits": {"turn": 9}}).status_code == 400
    site.post(f"{run}/resume", json={"limits": {"turns": 9}})
    now = site.rest(run)
    assert (now["status"], now["limits"]) == ("finished", {"turns": 9})
    assert site.post(f"{run}/resume").status_code == 409
    assert site.post(f"{run}/messages", json={"content": "Late."}).status_code == 409


def test_a_failed_run_says_why_and_can_go_on(site, service):
    service.script = failure(401, "invalid_api_key")
    now = site.rest(run := site.start())
    assert now["status"] == "failed"
    assert "OPENAI_API_KEY" in now["reason"]
    service.script = "Fine."
    site.post(f"{run}/resume")
    assert site.rest(run)["status"] == "finished"


def test_a_ballot_that_allows_abstention_still_lists_its_options(site):
    people = [{"name": name, "human": True} for name in ("Al", "Bo")]
    protocol = {"type": "parliament", "abstain": True}
    run = site.start(PAIR | {"agents": people, "protocol": protocol})
    while questions := site.rest(run)["questions"]:
        asked = questions[0]
        text = min(asked["options"]) if asked["answer_schema"] else f"As {asked['seat']} says."
        site.post(f"{run}/answers/{asked['seq']}", json={"text": text})
    assert site.events(run, "tally")[0]["counts"] == {"Proposal A": 2, "Proposal B": 0}


def test_an_answer_posted_twice_counts_once_across_restarts(site):
    site.rest(run := site.start(WITH_YOU))
    site.restart()
    now = site.get(run).json()
    assert (now["status"], now["people"]) == ("waiting", ["You"])
    answer = f"{run}/answers/{now['questions'][0]['seq']}"
    assert site.post(answer, json={"text": "Green."}).json() == {"accepted": True}
    assert site.post(answer, json={"text": "Black."}).json() == {"accepted": False}
    assert site.rest(run)["status"] == "waiting"
    site.restart()
    assert site.post(answer, json={"text": "White."}).json() == {"accepted": False}
    assert [text for _, text in site.said(run)] == ["Fine.", "Green.", "Fine."]
    assert site.post(f"{run}/answers/1", json={"text": "No."}).status_code == 404


def test_an_answer_given_while_others_speak_is_not_lost(site, service):
    service.script = held = Held()
    run = site.start(WITH_YOU | {"protocol": {"rounds": 1, "order": "concurrent"}})
    (question,) = until(lambda: site.get(run).json()["questions"])
    assert site.post(f"{run}/answers/{question['seq']}", json={"text": "Me."}).json()["accepted"]
    held.release.set()
    assert site.rest(run)["status"] == "finished"
    assert site.said(run) == [("Ada", "Fine."), ("You", "Me.")]


def test_a_tool_waits_for_the_owners_approval(site, service):
    service.script = [Say(calls=[("calculator", {"expression": "6*7"})]), "It is 42."]
    seats = [{"name": "Ada", "tools": [{"use": "calculator", "approval": True}]}, {"name": "user"}]
    run = site.start({"topic": "Sums", "agents": seats, "protocol": {"rounds": 1}})
    (question,) = site.rest(run)["questions"]
    assert (question["kind"], question["options"]) == ("approval", ["yes", "no"])
    answer, namesake = f"{run}/answers/{question['seq']}", site.player(run, "user")
    assert namesake.get(run).json()["questions"] == []
    assert namesake.post(answer, json={"text": "yes"}).status_code == 404
    site.post(answer, json={"text": "yes"})
    assert site.rest(run)["status"] == "finished"
    assert "42" in site.events(run, "tool")[0]["text"]


def test_a_run_cut_by_a_shutdown_goes_on_after_it(site, service):
    service.script = held = Held()
    run = site.start()
    until(lambda: service.in_flight)
    site.restart()
    assert site.events(run, "end")[-1]["status"] == site.get(run).json()["status"] == "interrupted"
    held.release.set()
    site.post(f"{run}/resume")
    assert site.rest(run)["messages"] == 4


def test_a_run_that_no_longer_fits_its_log_says_so(site):
    code = "async def go(floor):\n    await floor.ask('Ada')\n    await floor.ask('Bo')\n"
    (site.folder / "own.py").write_text(code)
    (site.folder / "own.json").write_text(json.dumps(PAIR | {"protocol": "own.py:go"}))
    site.rest(run := site.start(scenario="own.json", max_turns=1))
    site.restart()
    (site.folder / "own.py").write_text("async def go(floor):\n    return 'Nothing.'\n")
    refused = site.post(f"{run}/resume", json={"accept_changes": True})
    assert "gone too far for this change" in refused.json()["error"]["message"]
    assert site.rest(run)["status"] == "paused"


def test_a_fork_can_reword_a_message_or_add_one(site, service):
    site.rest(run := site.start())
    before, at = site.events(run), site.events(run, "message")[0]["seq"]
    service.requests.clear()
    made = site.post(f"{run}/forks", json={"at": at, "content": "Coffee!"}).json()
    assert site.rest(fork := f"/api/runs/{made['run']}")["parent"] == run.rpartition("/")[2]
    assert site.said(fork)[0] == ("Ada", "Coffee!")
    assert ["Coffee!" in json.dumps(request) for request in service.requests] == [True] * 3
    made = site.post(f"{run}/forks", json={"at": at, "say": {"content": "Milk?"}}).json()
    site.rest(fork := f"/api/runs/{made['run']}")
    assert site.said(fork)[:2] == [("Ada", "Fine."), ("user", "Milk?")]
    assert site.events(run) == before


@pytest.mark.parametrize(
    "branch",
    [{"at": 99}, {"at": 1, "content": "x"}, {"at": 2, "say": {"content": "x", "audience": ["Z"]}}],
)
def test_a_bad_fork_leaves_no_run(site, branch):
    site.rest(run := site.start())
    assert site.post(f"{run}/forks", json=branch).status_code == 400
    assert len(site.get("/api/runs").json()) == 1


def test_only_so_many_runs_go_at_once(tmp_path, service):
    with Site(tmp_path, caps={"runs": 1}) as site:
        (question,) = site.rest(waiting := site.start(WITH_YOU))["questions"]
        service.script = Held()
        run, answer = site.start(), f"{waiting}/answers/{question['seq']}"
        assert site.post("/api/runs", json={"scenario": "debate"}).status_code == 429
        assert site.post(answer, json={"text": "Me."}).status_code == 429
        site.post(f"{run}/stop")
        assert site.post(answer, json={"text": "Me."}).json()["accepted"]


def test_memory_of_resting_runs_is_bounded(site, monkeypatch):
    monkeypatch.setattr(log_cache, "MOST_LOGS", 2)
    monkeypatch.setattr(run_service, "MOST_IDLE", 1)
    runs = [site.start(max_turns=turns) for turns in (1, 1, 1, None)]
    assert [site.rest(run)["messages"] for run in runs] == [1, 1, 1, 4]
    assert len(site.state.logs._kept) == 2
    assert (len(site.state.runs._idle), site.state.runs.active_runs) == (1, {})
    site.post(f"{runs[0]}/resume", json={"max_turns": 1})
    assert site.rest(runs[0])["messages"] == 2


def test_starts_with_one_key_make_one_run(site):
    with ThreadPoolExecutor() as pool:
        (run,) = {*pool.map(lambda _: site.start(key="once"), range(4))}
    site.rest(run)
    assert site.start(key="once") == run
    assert open_store(site.store).find(run[-12:-4]) == run[-12:]
    assert site.start(key="twice") != run
    assert len(site.get("/api/runs").json()) == 2
