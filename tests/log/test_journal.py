import asyncio

import pytest
from stagehand import babble, talk_of

from folkmoot import Rounds
from folkmoot.core.errors import StoreError
from folkmoot.store import SqliteStore, open_store


@pytest.fixture
def transactions(monkeypatch):
    """Each one's events. It refuses any that holds a message of the run `doomed`."""
    seen, append = [], SqliteStore.append

    def watched(store, events):
        if any((event.run, event.type) == ("doomed", "message") for event in events):
            raise StoreError("No room.")
        append(store, events)
        seen.append(events)

    monkeypatch.setattr(SqliteStore, "append", watched)
    return seen


def test_a_turn_is_one_transaction(tmp_path, transactions):
    talk_of(babble, "Ann", "Bo", store=tmp_path)[0].run(max_turns=3)
    kinds = [[event.type for event in events] for events in transactions]
    assert kinds == [["start"], *[["call", "message"]] * 3, ["end"]]


async def test_runs_share_transactions_and_one_that_fails_stops_no_other(tmp_path, transactions):
    names, together = ["a", "doomed", "b"], asyncio.Barrier(3)

    async def speak(request):
        if len(request.turns) == 2:
            await together.wait()
        return babble(request)

    def talk(name):
        return talk_of(speak, "Ann", store=tmp_path, run_id=name, protocol=Rounds(rounds=3))[0]

    talks = list(map(talk, names))
    results = await asyncio.gather(*(each.arun() for each in talks))
    assert [(result.status, len(result.messages)) for result in results] == [
        ("finished", 3),
        ("failed", 0),
        ("finished", 3),
    ]
    assert any(len({event.run for event in events}) > 1 for events in transactions)
    for each in talks:
        assert open_store(tmp_path).events(each.run_id) == each.events
