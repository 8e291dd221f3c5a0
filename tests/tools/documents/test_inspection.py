"""Files are checked before anything is paid for."""

import pytest
from stagehand import babble, talk_of

from folkmoot import Agent, InputError, Rounds
from folkmoot.tools.documents import cache as cache_module
from folkmoot.tools.documents import reading_cache
from folkmoot.tools.documents.inspection import inspect_documents


@pytest.fixture
def mixed(folder, sample, cache):
    files = {"a/bid.txt": "Nine days.", "empty.txt": "", "cut.pdf": b"%PDF-1.7 junk"}
    files |= {"photo.png": b"\x89PNG\r\n", "locked.pdf": sample("encrypted.pdf"), "huge.pdf": ""}
    docs = folder("docs", files)
    with (docs / "huge.pdf").open("wb") as huge:
        huge.truncate(10**11)
    return docs


def test_each_file_is_reported_with_its_cause(mixed):
    reports = inspect_documents([str(mixed)])
    assert [(r.name, r.kind, r.characters, r.problem.partition(".")[0]) for r in reports] == [
        ("a/bid.txt", "read", 10, ""),
        ("cut.pdf", "unreadable", 0, "is damaged, or is not a PDF"),
        ("empty.txt", "unreadable", 0, "is empty"),
        ("huge.pdf", "unreadable", 0, "is larger than 50 MB"),
        ("locked.pdf", "unreadable", 0, "is encrypted"),
        ("photo.png", "not a document", 0, "is of a kind that cannot be read"),
    ]
    assert [r.path for r in inspect_documents([f"{mixed}/**/b*.txt"])] == [mixed / "a/bid.txt"]
    with pytest.raises(InputError, match="no file or folder"):
        inspect_documents([str(mixed / "gone.pdf")])


async def test_a_file_is_parsed_once_until_it_or_the_readers_change(folder, seat, monkeypatch):
    reads, read_bytes = [], reading_cache.read_bytes
    monkeypatch.setattr(reading_cache, "read_bytes", lambda *a: reads.append(1) or read_bytes(*a))
    docs = folder("docs", {"bid.txt": "Nine days."})
    inspect_documents([str(docs)])
    assert (await seat(docs).sources("nine"), len(reads)) == (["bid.txt"], 1)
    folder("docs", {"bid.txt": "Eleven days."})
    assert (inspect_documents([str(docs)])[0].characters, len(reads)) == (12, 2)
    monkeypatch.setattr(reading_cache, "READERS_REVISION", -1)
    assert (inspect_documents([str(docs)])[0].characters, len(reads)) == (12, 3)


async def test_nothing_stays_in_the_cache_of_a_text_or_a_forgotten_file(folder, seat, cache):
    docs = folder("docs", {"bid.txt": "Quokka days."})
    ada = seat({"paths": docs, "texts": {"bid.txt": "Wombat days."}})
    assert len(set(await ada.sources("days"))) == 2

    def kept():
        held = b"".join(file.read_bytes() for file in cache.iterdir()).lower()
        return b"quokka" in held, b"wombat" in held

    assert kept() == (True, False)
    cache_module.forget(cache, lambda file: file == docs / "bid.txt")
    assert kept() == (False, False)


def test_the_last_seats_bad_files_are_named_before_any_call(mixed, folder, embedder):
    own = {"paths": folder("own", {"long.txt": "Fares fell. " * 100}), "whole": 0}
    agents = [Agent("Ann", {"generate": True}), Agent("Bo", documents=own)]
    agents.append(Agent("Cy", documents=mixed))
    talk, _ = talk_of(babble, agents=agents, embeddings=embedder, protocol=Rounds(rounds=1))
    talk.run()
    calls = [event for event in talk.events if event.type == "call"]
    before = " ".join(e.text for e in talk.events[: calls[0].seq] if e.type == "note")
    assert "embedding" in {each.purpose for each in calls}
    assert all(name in before for name in ("empty.txt", "cut.pdf", "huge.pdf"))


def test_a_seat_with_nothing_readable_stops_the_run_before_any_call(mixed):
    talk, model = talk_of(babble, agents=[Agent("Ann"), Agent("Bo", documents=mixed / "cut.pdf")])
    result = talk.run()
    assert result.status == "failed" and "cut.pdf is damaged" in result.reason
    assert model.requests == []


def test_files_that_are_all_given_whole_are_not_embedded(folder, embedder, cache):
    talk, _ = talk_of(babble, documents=folder("d", {"a.txt": "Nine days."}), embeddings=embedder)
    assert (talk.run(max_turns=3).usage.calls, embedder.embedded) == (3, [])
