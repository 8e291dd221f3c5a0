"""How long `document_search` takes over 100,000 passages.

    python benchmarks/search.py [--passages N]

The text is made up, with word frequencies that follow Zipf's law, and a fifth of it is Chinese.
The passages' vectors are random, since exact search takes as long whatever they hold. It is timed
with a random vector for the query, and then with the embedded model making one.
"""

import argparse
import asyncio
import statistics
import tempfile
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

from folkmoot.core.embedder import Embedded, Embedder
from folkmoot.core.tool import ToolContext
from folkmoot.core.usage import Usage
from folkmoot.models import open_embedder
from folkmoot.runtime.loop import call_user
from folkmoot.tools.documents import open_documents

QUERIES = 200
PER_FILE = 200
generator = np.random.default_rng(0)


class RandomVectors:
    name, window = "random", 512

    def cost(self, tokens: int) -> float:
        return 0.0

    async def count(self, texts: Sequence[str]) -> list[int]:
        return [1] * len(texts)

    async def __call__(self, texts: Sequence[str]) -> Embedded:
        rows = generator.standard_normal((len(texts), 384), np.float32)
        return Embedded(list(rows / np.linalg.norm(rows, axis=1, keepdims=True)), Usage())


class Language:
    def __init__(self, letters: str, lengths: tuple[int, int], space: str) -> None:
        spelt = generator.integers(len(letters), size=(50_000, lengths[1]))
        sizes = generator.integers(*lengths, size=len(spelt))
        self._words = [
            "".join(letters[at] for at in row[:size])
            for row, size in zip(spelt, sizes, strict=True)
        ]
        self._shares = np.cumsum(1 / np.arange(1, len(spelt) + 1))
        self._space = space

    def text(self, words: int) -> str:
        ranks = np.searchsorted(self._shares, generator.random(words) * self._shares[-1])
        return self._space.join(self._words[rank] for rank in ranks)


async def measure(folder: Path, passages: int) -> None:
    english = Language("abcdefghijklmnopqrstuvwxyz", (3, 9), " ")
    chinese = Language("".join(map(chr, range(0x4E00, 0x4E00 + 3000))), (1, 4), "")
    languages = [english] * 4 + [chinese]
    for number in range(passages // PER_FILE):
        language = languages[number % 5]
        # Each paragraph is over half a passage long, so it becomes exactly one.
        size = 500 if language is english else 280
        text = "\n\n".join(language.text(250)[:size] for _ in range(PER_FILE))
        (folder / f"{number}.txt").write_text(text, encoding="utf-8")

    def lend(embedder: Embedder) -> ToolContext:
        return ToolContext("seat", lambda: folder, partial(call_user, home=None), embedder, print)

    for step in ("first indexing, with no model", "loading the index again"):
        tool = None
        began = time.perf_counter()
        # The index is thrown away, whereas the embedded model stays in the usual cache.
        with patch("platformdirs.user_cache_path", return_value=folder / ".cache"):
            [tool] = await open_documents([folder])(lend(RandomVectors()))
        print(f"{step}: {time.perf_counter() - began:.1f} s")

    for label, embedder in (("without", RandomVectors()), ("with", open_embedder(None))):
        await embedder(["Load the model."])
        times = []
        for number in range(QUERIES):
            query = languages[number % 5].text(int(generator.integers(3, 13)))
            began = time.perf_counter()
            output = await tool.run({"query": query}, lend(embedder))
            times.append((time.perf_counter() - began) * 1000)
            assert len(output.passages) == 5
        print(
            f"{QUERIES} searches of {passages:,} passages, {label} the query's embedding: median "
            f"{statistics.median(times):.0f} ms, 95th percentile "
            f"{statistics.quantiles(times, n=20)[-1]:.0f} ms, slowest {max(times):.0f} ms"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--passages", type=int, default=100_000)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(measure(Path(folder), given.passages))


if __name__ == "__main__":
    main()
