import threading

import pytest

from folkmoot.core.errors import InputError
from folkmoot.core.model import ModelFault
from folkmoot.core.options import json_schema
from folkmoot.core.passages import Passage
from folkmoot.core.tool import ToolError
from folkmoot.tools.documents import DocumentOptions, listing, open_documents

FILES = {
    "en.md": "Ridership rose to 8,400 as the experi-\nment went on.",
    "zh.txt": "免费乘车并没有减少大桥上的拥\n堵。猫也坐车。",
    "deep/ko.txt": "야간 버스는 일주일에 많은 승객을 태웠다.",
    "other.txt": "The café near the depot is closing.",
}


@pytest.mark.parametrize(
    ("query", "source"),
    [
        ("RIDERSHIP", "en.md"),
        ("experiments", "en.md"),
        ("8400", "en.md"),
        ("ｃａｆｅ", "other.txt"),
        ("拥堵", "zh.txt"),
        ("猫", "zh.txt"),
        ("승객", "deep/ko.txt"),
        ('depot" OR NEAR(* -x ^ col:\x00 \ud800', "other.txt"),
    ],
    ids=ascii,
)
async def test_keywords(seat, folder, query, source):
    ada = seat(folder("docs", FILES))
    assert await ada.sources(query) == [source]
    assert not ada.warnings


async def test_the_tool(seat, folder):
    entry = {"paths": folder("docs", FILES), "description": "Search the audit."}
    ada = await seat(entry).ready()
    tool = ada.tool
    listed = 'The files: "en.md", "other.txt", "zh.txt", "deep/ko.txt".'
    assert (tool.name, tool.description) == ("document_search", f"Search the audit. {listed}")
    assert tool.idempotent and tool.cites
    assert await ada.search("depot") == [Passage(FILES["other.txt"], "other.txt", "line 1", 0)]
    for query in ("zebra", "?!"):
        assert (await tool.run({"query": query}, ada.context)).text == "Nothing was found."
    for arguments in ({}, {"query": " "}, {"query": ["a"]}):
        with pytest.raises(ToolError, match='"query"'):
            await tool.run(arguments, ada.context)


async def test_embeddings_find_what_keywords_miss(seat, folder, embedder):
    ada = seat({"paths": folder("docs", FILES), "results": 1}, embedder=embedder)
    assert await ada.sources("idershi") == ["en.md"]
    assert not ada.warnings


async def test_ties_go_by_file_whatever_was_indexed_first(seat, folder):
    await seat(docs := folder("docs", {"c.txt": "bus 3", "d.txt": "bus 1"})).ready()
    folder("docs", {"b.txt": "bus 2", "a.txt": "bus 1"})
    assert await seat(docs).sources("bus") == ["a.txt", "b.txt", "c.txt"]


async def test_a_private_corpus_is_searched_with_the_shared_one_and_by_no_other_seat(
    seat, folder, embedder
):
    shared = folder("shared", {"notes.txt": "The levy pays.", "more.txt": "The bus is late."})
    private = folder("for", {"notes.txt": "The secret levy doubles."})
    ada, bo = seat(private, shared, embedder=embedder), seat(shared, embedder=embedder)
    assert await ada.sources("secret levy") == ["for/notes.txt", "shared/notes.txt", "more.txt"]
    assert await bo.sources("secret levy") == ["notes.txt", "more.txt"]


async def test_two_corpora_rank_as_one_would(seat, folder):
    texts = {f"{n}.txt": "bus " * (n % 3 + 1) + "levy " * (n % 2) + "x" * n for n in range(9)}
    whole = folder("whole", texts)
    parts = [whole / "0.txt", whole / "1.txt"], str(whole / "[2-8].txt")
    assert await seat(*parts).search("bus levy") == await seat(whole).search("bus levy")


async def test_every_passage_fits_the_window(seat, folder, embedder):
    embedder.window = 40
    text = " ".join(f"Word{number}" for number in range(100)) + "很长的句子" * 30
    ada = seat({"paths": folder("docs", {"a.txt": text}), "results": 50}, embedder=embedder)
    passages = await ada.search("Word7")
    assert max(await embedder.count(embedder.embedded)) <= 40
    assert all(text.startswith(passage.text, passage.start) for passage in passages)
    assert all(f"Word{number}" in " ".join(embedder.embedded) for number in range(99))


@pytest.mark.parametrize("calls", [0, 1], ids=["indexing", "searching"])
async def test_a_failing_embedder_leaves_keywords(seat, folder, embedder, calls):
    embedder.fault, embedder.calls_left = ModelFault("unreachable", "No route."), calls
    ada = seat(folder("docs", FILES), embedder=embedder)
    assert await ada.sources("depot") == ["other.txt"]
    assert ada.warnings == ["Documents are searched by keywords alone: No route."]


async def test_unreadable_files_are_named_on_every_run(seat, folder, sample, embedder):
    bad = {name: sample(name) for name in ("scanned.pdf", "encrypted.pdf")}
    bad |= {"a.png": b"1", "b.exe": b"2", "cut.docx": b"PK"}
    docs = folder("docs", FILES | bad | {".git/config": "depot", "~$lock.docx": b"x"})
    for _ in range(2):
        ada = seat(docs, embedder=embedder)
        assert ".git/config" not in await ada.sources("depot")
        assert [name for name in bad if str(docs / name) in " ".join(ada.warnings)] == list(bad)
        assert len(ada.warnings) == 4
        del ada


async def test_a_corpus_with_nothing_readable_is_an_error(seat, folder, sample, tmp_path):
    with pytest.raises(ToolError, match=r"in scans\. a\.pdf has no text") as raised:
        await seat(folder("scans", {"a.pdf": sample("scanned.pdf")})).ready()
    assert str(tmp_path) not in str(raised.value)
    with pytest.raises(ToolError, match="Put some files there"):
        await seat(folder("none", {})).ready()


async def test_too_many_files_are_an_error(seat, folder, monkeypatch):
    monkeypatch.setattr(listing, "MOST_FILES", 3)
    with pytest.raises(ToolError, match="more than 3 files"):
        await seat(folder("docs", FILES)).ready()


async def test_paths_may_be_relative_patterns_or_look_like_patterns(seat, folder, monkeypatch):
    monkeypatch.chdir(folder("docs [old]", FILES | {"b[1].md": "depot one", ".x/c.txt": "승객"}))
    assert await seat("**/*.txt").sources("승객 ridership") == ["deep/ko.txt"]
    assert await seat(DocumentOptions(["b[1].md"])).sources("depot") == ["b[1].md"]


@pytest.mark.parametrize(
    ("entry", "message", "path"),
    [
        (["docs", "dcos"], 'Did you mean "docs"', (0, "paths", 1)),
        ("docs/*.pdf", "no file matches", (0, "paths", 0)),
        ("https://example.org/a.pdf", "read_page", (0, "paths", 0)),
        ({"paths": "docs", "sise": 100}, 'Did you mean "size"', (0, "sise")),
        ({"paths": "docs", "size": 100, "overlap": 60}, "half", (0, "overlap")),
        ({"retriever": "a.py:f"}, "Pass the function", (0, "retriever")),
        ({}, '"texts" or a "retriever"', (0,)),
        (7, "must be paths", (0,)),
    ],
)
def test_bad_entries(folder, tmp_path, monkeypatch, entry, message, path):
    folder("docs", FILES)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message) as raised:
        open_documents([entry])
    assert raised.value.path == path


def test_opening_touches_nothing(folder, cache):
    open_documents([folder("docs", FILES)])
    assert not cache.parent.exists()


def test_every_option_is_described():
    assert all("description" in key for key in json_schema(DocumentOptions)["properties"].values())


async def test_a_retriever_is_one_call_plain_or_async(seat, folder):
    threads = []

    def plain(query, limit):
        threads.append(threading.current_thread())
        yield from [f"{query} {limit}", {"text": "two", "source": "db", "location": "id 2"}]

    async def later(query, limit):
        return [Passage("three", "wiki")]

    ada = seat([plain, {"retriever": later, "results": 4}], folder("docs", {"a.txt": "bus"}))
    assert await ada.search("bus") == [
        Passage("bus", "a.txt", "line 1", 0),
        Passage("bus 4", "retriever"),
        Passage("three", "wiki"),
        Passage("two", "db", "id 2"),
    ]
    assert threading.current_thread() not in threads


@pytest.mark.parametrize(
    ("retriever", "told"),
    [(lambda query, limit: {}["db://secret"], "secret"), (lambda query, limit: [7], "not 7")],
)
async def test_a_retrievers_failure_is_explained_to_the_user_alone(seat, retriever, told):
    ada = seat(retriever)
    with pytest.raises(ToolError, match="The search failed") as raised:
        await ada.search("bus")
    assert told not in str(raised.value)
    assert told in ada.warnings[0]
