"""Runs stored by each released format still open, and the unfinished ones still go on.

Never remake a fixture: add another for a new format. Each holds a finished run and an interrupted
one of every bundled protocol, made on `openai:fake`.
"""

import shutil
from pathlib import Path

import pytest
from fake_service import FakeService
from stagehand import answer_for

from folkmoot import Conversation
from folkmoot.core.events import FORMAT
from folkmoot.log.prompt_index import PromptIndex
from folkmoot.store import open_store

FIXTURES = Path(__file__).parent / "fixtures"
KINDS = (
    "rounds",
    "moderated",
    "world",
    "tools",
    "debate",
    "meeting",
    "parliament",
    "workflow",
    "team",
    "imported-simulation",
    "imported-task",
)


@pytest.fixture(params=range(1, FORMAT + 1))
def store(request, tmp_path):
    return open_store(shutil.copy(FIXTURES / f"format-{request.param}.db", tmp_path))


@pytest.mark.parametrize("kind", KINDS)
def test_a_finished_run_opens_whole(store, kind):
    events = store.events(f"{kind}-finished")
    prompts, calls = PromptIndex(events), [event for event in events if event.type == "call"]
    assert (events[0].topic, events[-1].status) == (
        "Should the bus be free? 公交应当免费吗？",
        "finished",
    )
    assert events[-1].usage.calls == len(calls)
    assert all(prompts.prompt_of(call)[0].role == "system" for call in calls)


@pytest.mark.parametrize("kind", KINDS)
def test_an_interrupted_run_goes_on(store, kind, monkeypatch):
    with FakeService(answer_for) as service:
        monkeypatch.setenv("OPENAI_BASE_URL", service.url)
        monkeypatch.setenv("OPENAI_API_KEY", "none")
        talk = Conversation.open(f"{kind}-interrupted", store=store.path)
        before, paid = talk.messages, talk.usage.calls
        result = talk.run()
    assert (result.status, result.messages[: len(before)]) == ("finished", before)
    assert result.usage.calls == paid + len(service.requests)
    assert paid and service.requests
