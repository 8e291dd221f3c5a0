"""Times one entrant in this process, and prints the figures as JSON.

    python timing.py ENTRANT talk|stream SEATS TURNS TALKS

An entrant is a module with `async def talk(roles, topic, turns)`, which has the seats take turns on
the whole history and returns the number of replies. Its `stream` does the same, and hands
each piece of text to a fourth argument. OPENAI_BASE_URL names the service.
"""

import asyncio
import importlib
import json
import os
import sys
import time

WORDS_A_REPLY = 60
ROLE = "Weigh what the others have said, and answer with one new point about the town's buses. " * 6


async def measure(talk, seats: int, turns: int, talks: int) -> dict[str, float]:
    roles = {f"Seat{n}": f"You are seat {n}. {ROLE}" for n in range(seats)}
    await talk(roles, "A first talk, to load whatever is loaded late.", seats)
    cpu, wall = time.process_time(), time.perf_counter()
    replies = await asyncio.gather(*(talk(roles, f"Route {n}", turns) for n in range(talks)))
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    if replies != [turns] * talks:
        sys.exit(f"Only {sum(replies)} of {turns * talks} turns were taken.")
    return {"cpu": cpu * 1000 / sum(replies), "wall": wall}


def listened_to(stream):
    """A talk that counts its replies by the words that reached the consumer."""

    async def talk(roles, topic, turns):
        pieces = []
        await stream(roles, topic, turns, pieces.append)
        # Every word has a space after it, but a library may strip a reply's last.
        return min(turns, "".join(pieces).count(" ") // (WORDS_A_REPLY - 1))

    return talk


async def main() -> None:
    began = time.perf_counter()
    entrant = importlib.import_module(f"with_{sys.argv[1]}")
    imported = time.perf_counter() - began
    talk = listened_to(entrant.stream) if sys.argv[2] == "stream" else entrant.talk
    figures = await measure(talk, *map(int, sys.argv[3:]))
    print(json.dumps(figures | {"import": imported}), flush=True)
    # Closing each library's connections in its own way would measure nothing.
    os._exit(0)


asyncio.run(main())
