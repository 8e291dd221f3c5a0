"""What a listener costs: CPU time for each streamed word, and the wait for a turn's first.

    python benchmarks/streaming.py

The service begins at once and then sends a word every millisecond or so, each in its own packet.
So the wait, from a seat being given the floor until its first word is read, is all overhead.
"""

import asyncio
import statistics
import tempfile
import time

from loopback import WORDS_A_REPLY, serving

from folkmoot import Agent, Conversation

TURNS = 100


async def measure(address: str, turns: int, *, tokens: bool) -> tuple[float, list[float]]:
    """CPU milliseconds a turn, and each turn's wait in milliseconds."""
    seats = [Agent(f"Seat {n}", "You argue about buses.") for n in range(4)]
    model, waits = {"name": "openai:gpt-4o-mini", "base_url": address}, []
    with tempfile.TemporaryDirectory() as folder:
        talk, began = Conversation(seats, "Fares", model=model, store=folder), time.process_time()
        async for event in talk.stream(turns, tokens=tokens):
            if event.type == "speaking":
                asked = event.time
            elif event.type == "token" and event.first:
                waits.append((time.time() - asked) * 1000)
        assert len(talk.messages) == turns
        return (time.process_time() - began) * 1000 / turns, waits


async def main() -> None:
    with serving(pause=0.001) as address:
        await measure(address, 4, tokens=True)
        whole, _ = await measure(address, TURNS, tokens=False)
        streamed, waits = await measure(address, TURNS, tokens=True)
    print(
        f"CPU a turn, with a listener: {whole:.1f} ms for whole messages, {streamed:.1f} streamed"
    )
    print(f"CPU for each streamed word: {(streamed - whole) / WORDS_A_REPLY:.2f} ms")
    high = statistics.quantiles(waits, n=20)[-1]
    print(f"First word: median {statistics.median(waits):.1f} ms, 95th percentile {high:.1f} ms")


if __name__ == "__main__":
    asyncio.run(main())
