"""An upload that changes while it is being read."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from web_site import PAIR

READS = {
    "list": lambda site, draft: site.get(f"/api/uploads/{draft['upload']}"),
    "check": lambda site, draft: site.post("/api/checks", json=draft),
    "download": lambda site, draft: site.post("/api/downloads", json=draft),
    "save": lambda site, draft: site.post("/api/saved", json={"name": "Tea", "draft": draft}),
}


@pytest.mark.parametrize("read", READS.values(), ids=READS)
def test_files_can_be_removed_while_their_draft_is_read(site, read):
    upload = site.post("/api/uploads").json()["id"]
    files = [f"/api/uploads/{upload}/{n:02}.txt" for n in range(20)]
    for file in files:
        site.put(file, content=f"Leaf {file[-6:]}".encode())
    draft = {"text": json.dumps(PAIR), "upload": upload}
    with ThreadPoolExecutor() as pool:
        removals = pool.submit(lambda: [site.http.delete(file) for file in reversed(files)])
        replies = [read(site, draft)]
        while not removals.done():
            replies.append(read(site, draft))
    assert {reply.status_code for reply in removals.result()} == {204}
    assert [reply.text for reply in replies if not reply.is_success] == []
    assert [reply.text for reply in replies if b'"errors":[{' in reply.content] == []
