import random
from itertools import pairwise

import pytest

from folkmoot.tools.documents import splitting
from folkmoot.tools.documents.reading import read_bytes
from folkmoot.tools.documents.splitting import passages_of

PIECES = ["bus ", "fares rose. ", "客流量增长。", "승객이 ", "🚌", "\n", "\n\n", "\n    ", "x" * 70]


@pytest.mark.parametrize("seed", range(20))
def test_passages_fit_and_lose_nothing(seed, monkeypatch):
    monkeypatch.setattr(splitting, "_STRETCH", 1000)
    rng = random.Random(seed)
    document = read_bytes("".join(rng.choices(PIECES, k=400)).encode(), "a.txt")
    size = rng.randint(50, 400)
    overlap = rng.choice([0, size // 8, size // 2])
    passages = passages_of(document, "a.txt", size, overlap)
    covered = set()
    for passage in passages:
        assert 0 < len(passage.text) <= size
        assert document.text.startswith(passage.text, passage.start)
        assert passage.location.startswith("line")
        covered.update(range(passage.start, passage.start + len(passage.text)))
    assert all(at in covered or each.isspace() for at, each in enumerate(document.text))
    for first, second in pairwise(passages):
        assert first.start + len(first.text) - second.start <= overlap


def test_neighbours_overlap_and_a_heading_stays_with_its_text():
    text = "# Fares\n\n" + " ".join(f"Fare {number} rose." for number in range(40))
    first, second, *_ = passages_of(read_bytes(text.encode(), "a.md"), "a.md", 200, 40)
    assert first.text.startswith("# Fares\n\nFare 0")
    assert second.start < len(first.text)


def test_rows_stay_whole():
    table = "Route,Riders\n" + "".join(f"R{number},{number}\n" for number in range(2, 60))
    for passage in passages_of(read_bytes(table.encode(), "a.csv"), "a.csv", 120, 0):
        rows = [line.rpartition("; Riders: ")[2] for line in passage.text.splitlines()]
        assert passage.location in (f"rows {rows[0]}-{rows[-1]}", f"row {rows[0]}")
