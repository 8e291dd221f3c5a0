"""What was stored with version 2 of the store still opens, and goes on. Never remake a fixture.

`store-2.db` and `postgres-2.sql` hold the same runs, made on `openai:fake`. `store-2.db-web` has a
scenario that was saved on the page.
"""

import shutil
from pathlib import Path

import psycopg
import pytest
from fake_service import FakeService
from stagehand import answer_for
from web_site import Site

from folkmoot import Conversation
from folkmoot.report import to_html, to_memo
from folkmoot.store import open_store

FIXTURES = Path(__file__).parent / "fixtures"
LENGTHS = {
    "chat": 37,
    "council": 52,
    "memory": 13,
    "nested": 18,
    "panel": 3,
    "person": 4,
    "survey": 9,
}


@pytest.fixture(autouse=True)
def service(monkeypatch):
    with FakeService(answer_for) as service:
        monkeypatch.setenv("OPENAI_BASE_URL", service.url)
        monkeypatch.setenv("OPENAI_API_KEY", "none")
        yield service


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, tmp_path):
    if request.param == "sqlite":
        return shutil.copy(FIXTURES / "store-2.db", tmp_path)
    with psycopg.connect(url := request.getfixturevalue("postgres_url")) as connection:
        connection.execute((FIXTURES / "postgres-2.sql").read_bytes())
    return url


def test_every_run_opens_whole(store):
    kept = open_store(store)
    logs = {each.start.run: kept.events(each.start.run) for each in kept.summaries()}
    assert {run: len(events) for run, events in logs.items()} == LENGTHS
    assert all("公交应当免费吗？" in to_html(events) for events in logs.values())
    assert b"Why?" in to_memo(logs["council"])
    assert {memory.hearers for memory in kept.memories("depot", 10)} == {'["Ada", "Bo"]'}


def test_the_unfinished_ones_go_on(store, service):
    chat = Conversation.open("chat", store=store)
    answered = chat.messages[-1].content
    assert (chat.send("Message 5.", key="k5").result, service.requests) == (answered, [])
    assert len(chat.send("Another.").messages) == 14

    person = Conversation.open("person", store=store)
    assert "You ride." in person.questions[0].briefing
    person.answer("whisper(Bo, Psst.)")
    assert person.run().messages[0].audience == ("Bo", "Cy")
    for run in ("nested", "panel"):
        # The team is a bundled scenario, which may since have been reworded.
        assert Conversation.open(run, store=store, accept_changes=True).run().status == "finished"


def test_a_saved_scenario_runs(tmp_path, service):
    with Site(tmp_path) as site:
        shutil.copytree(FIXTURES / "store-2.db-web", site.state.settings.home, dirs_exist_ok=True)
        (saved,) = site.get("/api/saved").json()
        draft = site.post(f"/api/saved/{saved['id']}/drafts").json()
        site.rest(f"/api/runs/{site.post('/api/runs', json=draft).json()['run']}")
    assert (saved["name"], "# Mine." in draft["text"]) == ("Fares 票价", True)
    assert "Fares are high." in str(service.requests[0])
