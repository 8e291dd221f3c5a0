"""How the CPU time of a talk with long-term memory grows with its length, and what recall costs.

    python benchmarks/long_memory.py

Ten times the turns should take at most twelve times the CPU. The model and the embedder are
stand-ins that take the same time for any prompt, so the growth is Folkmoot's own.
"""

import gc
import random
import statistics
import tempfile
import time
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy

from folkmoot import Agent, Conversation
from folkmoot.core.codec import encode
from folkmoot.core.embedder import Embedded
from folkmoot.core.model import Reply, Request
from folkmoot.core.recollections import Recollection
from folkmoot.core.usage import Usage
from folkmoot.store import open_store

LENGTHS, REPEATS, STORED = (140, 1400), 3, (10_000, 100_000)
_WORDS = [f"word{number}" for number in range(5000)]
_FREQUENCIES = numpy.cumsum([1 / rank for rank in range(1, len(_WORDS) + 1)]).tolist()


class Model:
    name = endpoint = "stand-in"
    takes_tools = takes_images = False

    def __init__(self, window: int | None = None) -> None:
        self.window, self._chance = window, random.Random(0)

    def cost(self, *_: int) -> float:
        return 0

    def speech(self) -> str:
        return " ".join(self._chance.choices(_WORDS, cum_weights=_FREQUENCIES, k=30)) + "."

    async def __call__(self, request: Request) -> Reply:
        fields = request.schema["properties"] if request.schema else {}
        if "importance" in fields:
            count = fields["importance"]["minItems"]
            text = encode({"importance": self._chance.choices(range(1, 11), k=count)})
        else:
            text = encode({"insights": [self.speech()]}) if fields else self.speech()
        return Reply(text, self.name, Usage(1, None, 0, 40, 0))


class Embedder:
    name, window = "stand-in", 512

    def cost(self, _: int) -> float:
        return 0

    def vector(self, text: str) -> Any:
        drawn = numpy.random.default_rng(zlib.crc32(text.encode())).standard_normal(384, "f")
        return drawn / numpy.linalg.norm(drawn)

    async def __call__(self, texts: Sequence[str]) -> Embedded:
        return Embedded([self.vector(text).tolist() for text in texts], Usage(1, 0, 0, 0, 0))


CASES: dict[str, dict[str, Any]] = {
    "a budget of 2,000 tokens": {"context": 2000},
    "a budget, embeddings": {"context": 2000, "embeddings": True},
    "a budget, embeddings, reflect": {"context": 2000, "embeddings": True, "reflect": True},
    "no budget": {},
    "no budget, embeddings": {"embeddings": True},
    "no budget, reflect": {"reflect": True},
    "no budget, embeddings, reflect": {"embeddings": True, "reflect": True},
    "a window of 32,768, embeddings": {"window": 32768, "embeddings": True},
}


def talk_in(
    folder: str,
    *,
    context: int | None = None,
    window: int | None = None,
    embeddings: bool = False,
    reflect: bool = False,
    seats: Sequence[str] = ("Ada", "Bo"),
) -> Conversation:
    return Conversation(
        [Agent(seat, memory={"long_term": seat, "reflect": reflect}) for seat in seats],
        "Fares",
        model=Model(window),
        embeddings=Embedder() if embeddings else "none",
        limits={"context": context} if context else None,
        store=Path(folder, "runs.db"),
    )


def seconds(talk: Conversation, turns: int) -> float:
    # One run's garbage must not be collected at the next one's expense.
    gc.collect()
    began, before = time.process_time(), len(talk.messages)
    talk.run(max_turns=turns)
    spent = time.process_time() - began
    assert len(talk.messages) == before + turns
    return spent


def measure(turns: int, case: dict[str, Any]) -> float:
    with tempfile.TemporaryDirectory() as folder, talk_in(folder, **case) as talk:
        return seconds(talk, turns)


def growth() -> None:
    print(f"{'CPU seconds':32}" + "".join(f"{turns:8,}" for turns in LENGTHS) + "   times")
    for label, case in CASES.items():
        measure(40, case)
        runs = [[measure(turns, case) for turns in LENGTHS] for _ in range(REPEATS)]
        short, long = map(statistics.median, zip(*runs, strict=True))
        print(f"{label:32}{short:8.2f}{long:8.2f}{long / short:8.1f}", flush=True)


def large_store(count: int) -> None:
    model, embedder = Model(), Embedder()
    with tempfile.TemporaryDirectory() as folder:
        store = open_store(Path(folder, "runs.db"))
        for first in range(0, count, 1000):
            texts = {f"old/{n}": model.speech() for n in range(first, first + 1000)}
            memories = [
                Recollection(key, text, 0, False, 5, embedder.name, embedder.vector(text).tobytes())
                for key, text in texts.items()
            ]
            store.remember("Ada", memories)
        for embeddings in (False, True):
            with talk_in(folder, embeddings=embeddings, seats=["Ada"]) as talk:
                opening, later = seconds(talk, 1), seconds(talk, 20) / 20
            by = "embeddings" if embeddings else "words"
            print(f"{count:9,}  {by:11}{opening:14.2f}{later * 1000:18.1f}", flush=True)


def main() -> None:
    growth()
    print("\n memories  by          first turn, s  a later turn, ms")
    for count in STORED:
        large_store(count)


if __name__ == "__main__":
    main()
