"""Drafts that are saved, downloaded or made from a run."""

import json

import pytest
from web_site import PAIR

from folkmoot import delete_run

CODE = PAIR | {"agents": [{"name": "Ada", "python": "trap.py:f"}]}


def uploaded(site, **files):
    upload = site.post("/api/uploads").json()["id"]
    for name, text in files.items():
        site.put(f"/api/uploads/{upload}/{name.replace('_', '.')}", content=text)
    return upload


def saved(site, keys, upload):
    body = {"name": "Mine", "draft": {"text": json.dumps(keys), "upload": upload}}
    return f"/api/saved/{site.post('/api/saved', json=body).json()['id']}"


def test_a_saved_scenario_is_as_restricted_as_one_that_is_sent(site, tmp_path):
    trap = f"open({str(tmp_path / 'sprung')!r}, 'w')"
    draft = site.post(f"{saved(site, CODE, uploaded(site, trap_py=trap))}/drafts").json()
    for route in ("runs", "downloads"):
        refusal = site.post(f"/api/{route}", json=draft).json()["error"]["message"]
        assert "may not have Python code" in refusal
    assert {each["source"] for each in site.get("/api/scenarios").json()} == {"bundled"}
    assert not (tmp_path / "sprung").exists()


def test_a_run_vouches_only_for_what_it_had(site):
    site.rest(run := site.start(scenario="market", max_turns=0))
    draft = site.post(f"{run}/drafts").json()
    assert site.post("/api/checks", json=draft).json()["errors"] == []
    other = draft | {"text": draft["text"].replace("market_rules.py", "feed_rules.py")}
    assert site.post("/api/runs", json=other).status_code == 400


def test_deleting_a_run_takes_its_upload_and_leaves_the_copies(site, service):
    upload = uploaded(site, mine_txt="Oolong.", ours_txt="Assam.")
    keys = PAIR | {"agents": [{"name": "Ada", "documents": "mine.txt"}, {"name": "Bo"}]}
    kept = saved(site, keys, upload)
    site.rest(run := site.start(keys, upload=upload))
    site.put(f"/api/uploads/{upload}/later.txt", content="Ceylon.")
    again = site.post(f"{run}/drafts").json()
    delete_run(run.rpartition("/")[2], store=site.store)
    assert site.get(f"/api/uploads/{upload}").status_code == 404
    for draft in (again, site.post(f"{kept}/drafts").json()):
        service.seen.clear()
        site.rest(f"/api/runs/{site.post('/api/runs', json=draft).json()['run']}")
        read = [
            [tea in str(body) for tea in ("Oolong", "Assam", "Ceylon")] for body in service.requests
        ]
        assert read[:2] == [[True, True, False], [False, True, False]]


@pytest.mark.parametrize("shared", [".", "*.txt", {"paths": ["./"]}])
def test_a_folder_or_a_pattern_is_fixed_and_leaves_out_a_seats_own(site, service, shared):
    upload = uploaded(site, mine_txt="Oolong.", ours_txt="Assam.")
    keys = PAIR | {
        "documents": shared,
        "agents": [{"name": "Ada", "documents": "m*"}, {"name": "Bo"}],
    }
    site.rest(run := site.start(keys, upload=upload, max_turns=1))
    site.put(f"/api/uploads/{upload}/more.txt", content="Ceylon.")
    site.restart()
    assert site.post(f"{run}/resume").status_code == 200
    site.rest(run)
    read = [
        [tea in str(body) for tea in ("Oolong", "Assam", "Ceylon")] for body in service.requests
    ]
    assert read[:2] == [[True, True, False], [False, True, False]]


@pytest.mark.parametrize("topic", ["Should the town build a pool?", "镇上应该建游泳池吗？"])
def test_what_the_form_shows_for_a_new_topic_is_what_runs(site, topic):
    def checked(name, keys):
        return site.post("/api/checks", json={"scenario": name, "text": json.dumps(keys)}).json()

    for name in (e["name"] for e in site.get("/api/scenarios").json() if e["language"] == "en"):
        text = site.get(f"/api/scenarios/{name}").json()["text"]
        keys = site.post("/api/checks", json={"scenario": name, "text": text}).json()["written"]
        typed = checked(name, keys | {"topic": topic})
        shown = checked(name, typed["written"])
        assert (shown["scenario"], shown["written"]) == (typed["scenario"], typed["written"]), name
