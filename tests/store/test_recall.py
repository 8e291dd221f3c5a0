"""Recall from a large long-term memory, in either store."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from stagehand import babble, of_type, talk_of

from folkmoot import Agent, delete_run
from folkmoot.core.embedder import Embedded
from folkmoot.core.recollections import EVERYONE, Recollection
from folkmoot.core.usage import Usage
from folkmoot.seats import memory_store
from folkmoot.store import SqliteStore, sqlite

KEY = "Where is the key to the boat?"


class Themes:
    """An embedder that knows only whether a text is about keys."""

    name, window = "themes", 512

    def __init__(self):
        self.embedded = 0

    def cost(self, tokens):
        return 0

    async def __call__(self, texts):
        self.embedded += len(texts) - 1
        vectors = [[1, 0] if "key" in text or "钥匙" in text else [0, 1] for text in texts]
        return Embedded(vectors, Usage(1, 0, 0, 0, 0))


def remember(store, *texts, run="old"):
    memories = [
        Recollection(f"{run}/{n}", text, 0, importance=5, hearers=EVERYONE)
        for n, text in enumerate(texts)
    ]
    store.remember("ann", memories)


def talking(store, topic=KEY, names=("Ann",), embeddings="none", script=babble, **memory):
    agents = [Agent(name, memory={"long_term": "ann", "recall": 1, **memory}) for name in names]
    return talk_of(script, agents=agents, topic=topic, store=store, embeddings=embeddings)[0]


def recalled(talk, turns=1):
    talk.run(max_turns=turns)
    return [text for record in of_type(talk, "record")[-turns:] for text in record.value]


@pytest.mark.parametrize(
    ("topic", "oldest", "filler"),
    [
        (KEY, "Bo: A spare boat key hangs in my shed.", "Bo: Where is the bus to the {}th street?"),
        ("小船的钥匙在哪里？", "李: 备用钥匙挂在船棚。", "李: 去{}号街的小巴在哪里？"),
    ],
)
def test_the_oldest_of_thousands_is_recalled(store, topic, oldest, filler):
    remember(store, oldest, *map(filler.format, range(2500)))
    assert recalled(talking(store, topic)) == [oldest]


def test_the_oldest_is_recalled_by_meaning_and_each_is_embedded_once(store):
    remember(store, "钥匙在门垫下面。", *(f"Bus {n} was late." for n in range(2500)))
    embedder = Themes()
    assert recalled(talking(store, embeddings=embedder), 2)[1] == "钥匙在门垫下面。"
    assert embedder.embedded == 2501
    assert recalled(talking(store.another(), embeddings=embedder)) == ["钥匙在门垫下面。"]
    assert embedder.embedded == 2503


def test_what_is_in_the_prompt_is_not_recalled_again(store):
    texts = ["The key.", "The boat key,\n> over\n> lines.", "The boat key is long. " * 99, "Rain."]
    remember(store, *texts)
    shown = recalled(talking(store), 7)
    assert len(shown) == len(set(shown)) == len(texts)


def test_a_turn_reads_no_more_from_a_large_memory_than_from_a_small_one(store, monkeypatch):
    def rows_a_turn(count):
        remember(store, *(f"Boat {count} {n}." for n in range(count)), run=f"r{count}")
        talk = talking(store, reflect=True)
        talk.run(max_turns=2)
        rows.clear()
        talk.run(max_turns=1)
        return len(rows)

    def counted(*row):
        rows.append(row)
        return Recollection(*row)

    rows = []
    monkeypatch.setattr("folkmoot.store.run_store.Recollection", counted)
    assert 0 < rows_a_turn(1000) <= rows_a_turn(30) + 2 < 20


@pytest.mark.parametrize("last", [True, False])
def test_a_deleted_run_is_forgotten_by_a_talk_that_has_indexed_it(store, last):
    first = talking(store, script="The boat key is in Zanzibar.")
    first.run(max_turns=1)
    remember(store, *["Rain is due."] * (not last))
    going_on = talking(store, type="last", messages=1)
    assert recalled(going_on) == ["Ann: The boat key is in Zanzibar."]
    delete_run(first.run_id, store=store)
    remember(store, "The boat key is in the shed.", run="later")
    assert recalled(going_on) == recalled(talking(store)) == ["The boat key is in the shed."]
    if isinstance(store, SqliteStore):
        # The talk that went on has recorded what it recalled.
        delete_run(going_on.run_id, store=store)
        files = [file for file in store.path.parent.rglob("*") if file.is_file()]
        assert not [file for file in files if b"zanzibar" in file.read_bytes().lower()]


def test_indexes_are_let_go_when_there_are_too_many_and_are_made_again(store, monkeypatch):
    monkeypatch.setattr(memory_store, "MOST_INDEXED", 1)
    remember(store, "The boat key is in the shed.", "Rain is due.")
    for name in ("Ann", "Bo", "Ann"):
        assert recalled(talking(store, names=[name])) == ["The boat key is in the shed."]
    assert len(memory_store._indexes[store]) == 1


@pytest.fixture
def released(tmp_path):
    """A store in the first layout, with a memory that does not say who heard it."""
    path = Path(shutil.copy(Path(__file__).parent / "fixtures" / "format-1.db", tmp_path))
    with closing(sqlite3.connect(path)) as database, database:
        assert database.execute("PRAGMA user_version").fetchone() == (1,)
        database.execute(
            "INSERT INTO memories VALUES ('ann', 'r/1', 'A key.', 2, 0, 7, 'e', x'01')"
        )
    return path


OLD = Recollection("r/1", "A key.", 2, False, 7, "e", b"\1")


def test_a_released_stores_memories_are_kept_for_a_seat_that_holds_the_name_alone(released):
    store = SqliteStore(released)
    assert store.memories("ann", 9) == [OLD]
    assert recalled(talking(store, names=["Ann", "Bo"])) == []
    assert recalled(talking(store, names=["Cy"])) == ["A key."]


def test_a_released_store_that_is_read_only_gives_its_memories_unchanged(released, monkeypatch):
    monkeypatch.setattr(sqlite, "is_read_only", lambda _: True)
    before, store = released.read_bytes(), SqliteStore(released)
    assert store.memories("ann", 9, start="r/1") == store.memories_by_id("ann", ["r/1"]) == [OLD]
    assert released.read_bytes() == before
