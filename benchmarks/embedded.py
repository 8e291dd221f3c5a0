"""How long the embedded models keep a listener waiting, once their weights are on disk.

    python benchmarks/embedded.py [MODEL]

MODEL is local:tiny unless named. FOLKMOOT_THREADS applies as usual.
"""

import asyncio
import json
import statistics
import subprocess
import sys
import time

TURNS, REPEATS, PASSAGES = 7, 3, 40


async def listen(model: str) -> None:
    """Print, for each turn, when it was asked for and when its first and last words came."""
    from folkmoot import Agent, Conversation

    roles = {"Ada": "You run the city's buses.", "Bo": "You guard the city's budget."}
    seats = [Agent(name, role, max_tokens=60) for name, role in roles.items()]
    talk = Conversation(seats, "Should buses be free?", model=model, seed=1)
    times = {}
    async for event in talk.stream(TURNS):
        if event.type in ("speaking", "token"):
            times.setdefault(event.type, time.time())
        elif event.type == "call" and "token" in times:
            rate = event.usage.output_tokens / (time.time() - times["token"])
            print(json.dumps([times.pop("speaking"), times.pop("token"), rate]))


def measure(model: str) -> tuple[float, float, float]:
    began = time.time()
    output = subprocess.check_output([sys.executable, __file__, model, "--listen"])
    turns = [json.loads(line) for line in output.splitlines()]
    later = statistics.median(first - asked for asked, first, _ in turns[1:])
    return turns[0][1] - began, later, statistics.median(rate for _, _, rate in turns)


async def passages_a_second() -> float:
    from folkmoot.models import open_embedder

    embedder = open_embedder(None)
    await embedder(["Load the model."])
    texts = [f"Route {n} runs late on most wet mornings in winter. " * 10 for n in range(PASSAGES)]
    began = time.perf_counter()
    await embedder(texts)
    return PASSAGES / (time.perf_counter() - began)


def main(model: str = "local:tiny", listening: str = "") -> None:
    if listening:
        return asyncio.run(listen(model))
    measure(model)  # It may have to download and convert the weights.
    runs = [measure(model) for _ in range(REPEATS)]
    cold, later, rate = map(statistics.median, zip(*runs, strict=True))
    print(f"{model}: first word {cold:.1f} s after Python starts, {later:.2f} s in later turns")
    print(f"{model}: writes {rate:.0f} tokens a second")
    print(f"Embedding: {asyncio.run(passages_a_second()):.1f} passages of 100 words a second")
    return None


if __name__ == "__main__":
    main(*sys.argv[1:])
