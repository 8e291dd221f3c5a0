"""The CPU time and memory that `folkmoot run` needs for a crowd.

    python benchmarks/crowd.py [--agents 1000 10000 100000] [--repeats N]

The agents sit in groups of ten and speak in three concurrent rounds, with the store on. Each run
is a process of its own, and its figures include starting Python. The model is loopback.py in
another process, which is not counted.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from loopback import serving

from folkmoot.store import open_store

ROUNDS = 3


class Cost(NamedTuple):
    cpu: float
    wall: float
    memory: float
    store: float


def scenario(agents: int, address: str) -> dict[str, object]:
    groups = {"type": "groups", "size": 10}
    return {
        "topic": "Should the city make buses free?",
        "model": {"name": "vllm:crowd", "base_url": address},
        "agents": [{"name": "Resident {n}", "count": agents, "role": "You ride the bus."}],
        "protocol": {"rounds": ROUNDS, "order": "concurrent", "visibility": groups},
        "seed": 1,
    }


def measure(agents: int, address: str) -> Cost:
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        (home / "crowd.json").write_text(json.dumps(scenario(agents, address)), encoding="utf-8")
        began = time.monotonic()
        run = subprocess.Popen(
            [sys.executable, "-m", "folkmoot", "run", "crowd.json"],
            cwd=home,
            env=os.environ | {"FOLKMOOT_HOME": name},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
        )
        _, status, used = os.wait4(run.pid, 0)
        wall, run.returncode = time.monotonic() - began, os.waitstatus_to_exitcode(status)
        stored = sum(file.stat().st_size for file in home.glob("runs.db*"))
        if run.returncode:
            sys.exit(f"The run of {agents:,} agents ended with status {run.returncode}.")
        [summary] = open_store(home / "runs.db").summaries()
        if (summary.status, summary.messages) != ("finished", agents * ROUNDS):
            sys.exit(f"The run is {summary.status}, with only {summary.messages:,} messages.")
    peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(used.ru_utime + used.ru_stime, wall, peak / 1e6, stored / 1e6)


def main() -> None:
    parser = argparse.ArgumentParser(description="What `folkmoot run` needs for a crowd.")
    parser.add_argument("--agents", type=int, nargs="+", default=[1000, 10_000, 100_000])
    parser.add_argument("--repeats", type=int, default=3, help="report the median of this many")
    options = parser.parse_args()
    if not hasattr(os, "wait4"):
        sys.exit("This benchmark reads a process's use with wait4, which this system lacks.")
    print(" agents  CPU s  times the first  wall s  peak MB  store MB")
    first = 0.0
    with serving() as address:
        for agents in options.agents:
            runs = [measure(agents, address) for _ in range(options.repeats)]
            cost = Cost(*map(statistics.median, zip(*runs, strict=True)))
            first = first or cost.cpu
            print(
                f"{agents:7,} {cost.cpu:6.1f} {cost.cpu / first:16.1f} {cost.wall:7.1f} "
                f"{cost.memory:8.0f} {cost.store:9.0f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
