"""When the store's log reaches the disk."""

import os
import threading

import pytest

from folkmoot import Agent, Conversation
from folkmoot.core.events import Message
from folkmoot.store import syncing
from folkmoot.testing import ScriptedModel


@pytest.fixture
def syncs(tmp_path, monkeypatch):
    """A semaphore that counts the syncs of the store's log."""
    counted, fsync, log = threading.Semaphore(0), os.fsync, tmp_path / "runs.db-wal"

    def watched(descriptor):
        fsync(descriptor)
        if log.exists() and os.path.samestat(os.fstat(descriptor), log.stat()):
            counted.release()

    monkeypatch.setattr(os, "fsync", watched)
    return counted


async def test_an_end_is_synced_before_it_is_shown_and_no_turn_is(tmp_path, syncs, monkeypatch):
    monkeypatch.setattr(syncing, "SYNC_SECONDS", 3600)
    model = ScriptedModel(["One.", "Two."])
    talk = Conversation([Agent("Ada")], "Buses", model=model, store=tmp_path / "runs.db")
    seen = [
        (event.type, syncs.acquire(blocking=False))
        async for event in talk.stream(2)
        if event.type in ("start", "end")
    ]
    assert seen == [("start", False), ("end", True)]
    assert not syncs.acquire(blocking=False)


def test_a_run_that_goes_quiet_is_synced_meanwhile(tmp_path, syncs, monkeypatch):
    monkeypatch.setattr(syncing, "SYNC_SECONDS", 0.01)

    class Slow(Agent):
        def reply(self, messages):
            return f"Synced: {syncs.acquire(timeout=60)}"

    talk = Conversation([Slow("Ada")], "Buses", store=tmp_path / "runs.db")
    said = [talk.step(), talk.step()]
    assert all(isinstance(m, Message) and m.content == "Synced: True" for m in said)
