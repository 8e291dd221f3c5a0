"""Whether a turn costs more, in CPU time or in the store, as a talk under a budget grows long.

python benchmarks/long_runs.py
"""

import gc
import sqlite3
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

from loopback import serving

from folkmoot import Agent, Conversation

LENGTHS, BUDGET, REPEATS = (400, 4000), 8000, 5
_SIZE = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"


def measure(address: str, turns: int) -> tuple[float, float]:
    """Milliseconds and kilobytes a turn."""
    seats = [Agent(f"Seat {n}", "You argue about buses.") for n in range(4)]
    model = {"name": "openai:gpt-4o-mini", "base_url": address}
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "runs.db")
        began = time.process_time()
        with Conversation(
            seats, "Fares", model=model, limits={"context": BUDGET}, store=store
        ) as t:
            assert len(t.run(max_turns=turns).messages) == turns
        cpu = time.process_time() - began
        with closing(sqlite3.connect(store)) as database:
            [(size,)] = database.execute(_SIZE)
    return cpu * 1000 / turns, size / 1000 / turns


def main() -> None:
    runs = {turns: [] for turns in LENGTHS}
    with serving() as address:
        measure(address, 8)
        for turns in LENGTHS * REPEATS:
            # One run's garbage must not be collected at the next one's expense.
            gc.collect()
            runs[turns].append(measure(address, turns))
    print(" turns  CPU ms a turn  times the first  store kB a turn")
    first = 0.0
    for turns, figures in runs.items():
        cpu, size = map(statistics.median, zip(*figures, strict=True))
        first = first or cpu
        print(f"{turns:6,} {cpu:14.2f} {cpu / first:16.2f} {size:16.2f}")


if __name__ == "__main__":
    main()
