"""What streaming costs beside a bare loop and two peers, and the wait for a turn's first word.

    python benchmarks/streaming.py [--no-peers] [--repeats N]

The service sends each word in a packet of its own, and each entrant hands all the text to a
consumer. The service begins at once, so the wait, from a seat being given the floor until its
first word is read, is all overhead.
"""

import asyncio
import statistics
import tempfile
import time

from loopback import WORDS_A_REPLY, serving
from overhead import entrants, measure

from folkmoot import Agent, Conversation

PACES = {0: 100, 0.001: 40, 0.02: 4}
"""Seconds between words, and the turns to take at that pace."""
SEATS = 4


async def first_word_waits(address: str, turns: int) -> list[float]:
    """In milliseconds, after a round that loads whatever is loaded late."""
    seats = [Agent(f"Seat {n}", "You argue about buses.") for n in range(SEATS)]
    model, waits = {"name": "openai:gpt-4o-mini", "base_url": address}, []
    with tempfile.TemporaryDirectory() as folder:
        talk = Conversation(seats, "Fares", model=model, store=folder)
        async for event in talk.stream(SEATS + turns):
            if event.type == "speaking":
                asked = event.time
            elif event.type == "token" and event.first:
                waits.append((time.time() - asked) * 1000)
    return waits[SEATS:]


def main() -> None:
    pythons, repeats = entrants(__doc__, repeats=3)
    cpu = {name: {pause: [] for pause in PACES} for name in pythons}
    for pause, turns in PACES.items():
        with serving(pause=pause) as address:
            for _ in range(repeats):
                for name, python in pythons.items():
                    figures = measure(python, name, address, (SEATS, turns, 1), "stream")
                    cpu[name][pause].append(figures["cpu"])
    print(f"CPU ms for a streamed turn of {WORDS_A_REPLY} words, and times the bare loop's:")
    print(f"{'':12}" + "".join(f"{f'{pause * 1000:g} ms apart':>20}" for pause in PACES))
    bare = [statistics.median(runs) for runs in cpu["aiohttp"].values()]
    for name, paces in cpu.items():
        pairs = zip(map(statistics.median, paces.values()), bare, strict=True)
        print(f"{name:12}" + "".join(f"{own:12.2f}{own / least:7.2f}x" for own, least in pairs))
    with serving(pause=0.001) as address:
        waits = asyncio.run(first_word_waits(address, 100))
    high = statistics.quantiles(waits, n=20)[-1]
    print(f"First word: median {statistics.median(waits):.1f} ms, 95th percentile {high:.1f} ms")


if __name__ == "__main__":
    main()
