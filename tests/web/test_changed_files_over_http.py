"""The server refuses a run whose files have changed, and says how to go on."""

import shutil

from web_site import PAIR

from folkmoot import Conversation


def paused_with_an_upload(site, keys=PAIR):
    upload = site.post("/api/uploads").json()["id"]
    site.put(f"/api/uploads/{upload}/tea.txt", content="Green tea is steamed.")
    site.rest(run := site.start(keys | {"embeddings": "none"}, upload=upload, max_turns=1))
    return run


def edit(tmp_path):
    for file in tmp_path.rglob("tea.txt"):
        file.write_text("Black tea is not.")


def test_a_resume_or_fork_waits_until_the_change_is_accepted(site, tmp_path):
    run = paused_with_an_upload(site)
    edit(tmp_path)
    for route, body in (("forks", {"at": 3}), ("resume", {})):
        error = site.post(f"{run}/{route}", json=body).json()["error"]
        assert error["code"] == "files_changed"
        assert "tea.txt (edited)" in error["message"]
        went = site.post(f"{run}/{route}", json=body | {"accept_changes": True}).json()
        assert site.rest(after := f"/api/runs/{went['run']}")["status"] == "finished"
        assert "tea.txt (edited)" in site.events(after, "note")[0]["text"]


def test_a_player_is_not_told_which_files(site, tmp_path):
    run = paused_with_an_upload(site, PAIR | {"agents": [{"name": "You", "human": True}]})
    (question,) = site.rest(run)["questions"]
    edit(tmp_path)
    sent = site.player(run, "You").post(f"{run}/answers/{question['seq']}", json={"text": "Hello."})
    assert (sent.status_code, "tea.txt" in sent.text) == (409, False)


def test_uploads_are_found_beside_a_store_that_has_moved(site, tmp_path):
    run = paused_with_an_upload(site).rpartition("/")[2]
    (web,) = tmp_path.rglob("runs.db-web")
    shutil.copytree(web.parent, tmp_path / "moved", ignore=shutil.ignore_patterns("moved"))
    shutil.rmtree(web / "uploads")
    assert Conversation.open(run, store=tmp_path / "moved/runs.db").run().status == "finished"
