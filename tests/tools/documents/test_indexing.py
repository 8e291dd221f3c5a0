import asyncio
import gc
import os
import random
import sqlite3
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace

import pytest

from folkmoot.tools.documents import cache as cache_module
from folkmoot.tools.documents import indexing, progress, reading_cache

FILES = {f"{number:02}.txt": f"Route {number} serves stop{number}." for number in range(40)}


class BudgetReached(BaseException):
    pass


@pytest.fixture
def reads(monkeypatch):
    names, read_bytes = [], reading_cache.read_bytes

    def spy(data, name):
        names.append(name)
        return read_bytes(data, name)

    monkeypatch.setattr(reading_cache, "read_bytes", spy)
    return names


async def test_seats_share_one_pass(seat, folder, embedder, reads, monkeypatch):
    loads, load = [], indexing.Index
    monkeypatch.setattr(indexing, "Index", lambda copy: loads.append(1) or load(copy))
    docs = folder("docs", FILES)
    seats = await asyncio.gather(*(seat(docs, embedder=embedder).ready() for _ in range(5)))
    seats.append(await seat(str(docs), embedder=embedder).ready())
    assert (len(loads), len(reads), len(embedder.embedded)) == (1, 40, 40)


async def test_only_what_changed_is_read_and_embedded(seat, folder, embedder, reads, capsys):
    docs = folder("docs", FILES)
    await seat(docs, embedder=embedder).ready()
    capsys.readouterr()

    os.utime(docs / "03.txt", (0, 0))
    reads.clear()
    embedder.embedded.clear()
    await seat(docs, embedder=embedder).ready()
    assert (reads, embedder.embedded, capsys.readouterr().err) == ([], [], "")

    (docs / "00.txt").unlink()
    (docs / "01.txt").rename(docs / "moved.txt")
    folder("docs", {"02.txt": "Route 2 serves the zoo."})
    ada = await seat(docs, embedder=embedder).ready()
    assert (reads, embedder.embedded) == (["02.txt", "moved.txt"], ["Route 2 serves the zoo."])
    assert (await ada.sources("stop1"))[0] == "moved.txt"
    assert "00.txt" not in await ada.sources("stop0")


async def test_only_slow_work_shows_progress_and_a_long_wait_gets_advice(monkeypatch, capsys):
    def work(seconds):
        with progress.progress("Embedding", 100, "Or skip it.") as advance:
            for _ in range(100):
                clock.now += seconds
                advance(1)
        return capsys.readouterr()

    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(progress, "monotonic", lambda: clock.now)
    assert work(0.01) == ("", "")
    out, err = work(2)
    advice, first, *rest = err.splitlines()
    assert (out, advice, len(rest)) == ("", "Or skip it.", 7)
    assert first == "Embedding [------------------------] 3 of 100, 3 min left"
    assert rest[-1] == "Embedding [########################] 100 of 100"


def age(cache, days):
    for file in cache.glob("*"):
        os.utime(file, (0, file.stat().st_mtime - days * 86_400))
        if file.name.startswith("vectors"):
            changed = file.stat().st_mtime
            with closing(sqlite3.connect(file)) as database, database:
                database.execute("UPDATE used SET day = day - ?", (days,))
            os.utime(file, (0, changed))


def kept(cache):
    return b"".join(file.read_bytes() for file in cache.iterdir())


async def test_what_no_run_has_used_for_a_month_is_deleted(seat, folder, embedder, cache, reads):
    old, used = folder("old", {"a.txt": "Forgotten."}), folder("used", {"b.txt": "Wanted."})
    for docs in (old, used):
        await seat(docs, embedder=embedder).ready()
    for still_there in (True, False):
        age(cache, 20)
        gc.collect()
        await seat(used, embedder=embedder).ready()
        assert (b"Forgotten" in kept(cache)) is still_there
    await seat(old, embedder=embedder).ready()
    assert reads == ["a.txt", "b.txt", "a.txt"]
    assert embedder.embedded == ["Forgotten.", "Wanted.", "Forgotten."]


async def test_a_full_cache_loses_its_oldest_but_not_todays(seat, folder, cache, monkeypatch):
    for word in ("Oldest", "Middle", "Newest"):
        age(cache, 2)
        await seat(folder(word.lower(), {"a.txt": word})).ready()
    size = sum(file.stat().st_size for file in cache.iterdir()) // 3 + 20
    for room, left in ((2 * size, [b"Middle", b"Newest"]), (0, [b"Newest"])):
        monkeypatch.setattr(cache_module, "MOST_BYTES", room)
        cache_module.prune(cache)
        assert [each for each in (b"Oldest", b"Middle", b"Newest") if each in kept(cache)] == left


async def test_old_words_are_forgotten_but_not_by_a_run_in_progress(seat, folder):
    ada = await seat(docs := folder("docs", {"a.txt": "old words"})).ready()
    folder("docs", {"a.txt": "newer words"})
    assert await seat(docs).sources("old") == []
    assert (await ada.search("old"))[0].text == "old words"


@pytest.mark.parametrize("stop", [BudgetReached, asyncio.CancelledError])
async def test_an_interruption_keeps_the_work_done(seat, folder, embedder, reads, stop):
    embedder.fault, embedder.calls_left = stop(), 1
    ada = seat(folder("docs", FILES), embedder=embedder)
    with pytest.raises(stop):
        await ada.ready()
    embedder.fault = None
    await ada.ready()
    assert (len(reads), len(embedder.embedded), ada.warnings) == (40, 40, [])


DAMAGE = {
    "replaced": lambda data: b"not a database" * 100,
    "cut short": lambda data: data[: len(data) // 2],
    "emptied": lambda data: b"",
    "overwritten": lambda data: data[:5000] + random.Random(0).randbytes(len(data[5000:])),
    "altered": lambda data: data.replace(b"serves stop7", b"closes stop7"),
}


@pytest.mark.parametrize("damage", DAMAGE)
async def test_a_damaged_index_is_rebuilt(seat, folder, embedder, cache, damage):
    docs = folder("docs", FILES)
    before = await seat(docs, embedder=embedder).search("stop7")
    gc.collect()
    for file in cache.iterdir():
        file.write_bytes(DAMAGE[damage](file.read_bytes()))
    ada = seat(docs, embedder=embedder)
    assert await ada.search("stop7") == before
    assert {"being rebuilt" in each for each in ada.warnings} == (
        set() if damage == "emptied" else {True}
    )


async def test_a_model_that_changed_under_its_name_is_noticed(seat, folder, embedder):
    docs = folder("docs", FILES)
    await seat(docs, embedder=embedder).ready()
    embedder.dimensions = 128
    ada, bo = seat(docs, embedder=embedder), seat(docs, embedder=embedder)
    assert await ada.sources("stop7") == ["07.txt"]
    assert "no longer the model" in ada.warnings[0]
    assert (len(await bo.sources("stop7")), bo.warnings) == (5, [])


async def test_a_cache_that_cannot_be_written_is_done_without(seat, folder, embedder, cache):
    cache.parent.write_text("A file where the folder should be.")
    ada = seat(folder("docs", FILES), embedder=embedder)
    assert (await ada.sources("stop7"))[0] == "07.txt"
    assert "cannot be kept" in ada.warnings[0]


PROGRAM = """
import asyncio, os, pathlib, sys, platformdirs
from folkmoot.core.tool import ToolContext
from folkmoot.tools.documents import cache, open_documents

docs, folder, fatal = sys.argv[1:]
platformdirs.user_cache_path = lambda *a, **k: pathlib.Path(folder)
terms_of = cache.terms_of

def spy(text):
    if fatal in text:
        os._exit(9)
    print("indexed", flush=True)
    return terms_of(text)

async def main():
    context = ToolContext("Ada", pathlib.Path, asyncio.to_thread, None, lambda text: None)
    [tool] = await open_documents([docs])(context)
    print((await tool.run({"query": "stop39"}, context)).passages[0].source)

cache.terms_of = spy
asyncio.run(main())
"""


def test_a_killed_process_and_then_two_at_once_index_each_file_once(folder, cache):
    def start(fatal):
        command = [sys.executable, "-c", PROGRAM, folder("docs", {}), cache.parent, fatal]
        return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)

    folder("docs", FILES)
    killed = start("stop10")
    assert (killed.communicate()[0].count("indexed"), killed.returncode) == (10, 9)
    printed = [process.communicate()[0] for process in [start("never"), start("never")]]
    assert all(each.endswith("39.txt\n") for each in printed)
    assert sorted(each.count("indexed") for each in printed) == [0, 30]
