"""What Folkmoot costs beside a bare loop and two peers, on the same work.

    python benchmarks/overhead.py [--no-peers] [--repeats N]

Each measurement is a new process, and the entrants take turns, so that a busy moment falls on all.
The peers are installed once, each in an environment of its own in Folkmoot's cache folder.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from environments import python_with
from loopback import serving

PEERS = {
    "agentscope": ["agentscope==2.0.11"],
    "langgraph": ["langgraph==1.3.6", "langchain-openai==1.8.11"],
}
LONG = 4, 400, 1
MANY = 3, 6, 200
"""Seats, turns and talks."""
LATENCY = 0.2
_NO_TELEMETRY = {"OTEL_SDK_DISABLED": "true", "DO_NOT_TRACK": "1", "LANGSMITH_TRACING": "false"}


def measure(
    python: Path, entrant: str, address: str, work: tuple[int, ...], job: str = "talk"
) -> dict[str, float]:
    timing = Path(__file__).resolve().parent / "entrants" / "timing.py"
    service = {"OPENAI_BASE_URL": address, "OPENAI_API_KEY": "none"}
    with tempfile.TemporaryDirectory() as folder:
        command = [python, timing, entrant, job, *map(str, work)]
        output = subprocess.check_output(
            command, cwd=folder, env=os.environ | _NO_TELEMETRY | service
        )
    return json.loads(output.splitlines()[-1])


def entrants(description: str, repeats: int) -> tuple[dict[str, Path], int]:
    """From the command line: each entrant's interpreter, and how often to measure it."""
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    parser.add_argument("--no-peers", action="store_true", help="install and run no peer")
    parser.add_argument("--repeats", type=int, default=repeats, help="take the median of this many")
    options = parser.parse_args()
    pythons = dict.fromkeys(["folkmoot", "aiohttp"], Path(sys.executable))
    pythons |= {peer: python_with(PEERS[peer]) for peer in PEERS if not options.no_peers}
    return pythons, options.repeats


def main() -> None:
    pythons, repeats = entrants(__doc__, repeats=5)
    rows = {name: [] for name in pythons}
    with serving() as instant, serving(LATENCY) as slow:
        for _ in range(repeats):
            for name, python in pythons.items():
                long, many = measure(python, name, instant, LONG), measure(python, name, slow, MANY)
                rows[name].append((long["cpu"], many["wall"], many["import"]))
    print(f"{'':12}{'long talk, CPU ms a turn':>26}{'200 talks, wall s':>20}{'import, s':>12}")
    for name, runs in rows.items():
        cpu, wall, imported = map(statistics.median, zip(*runs, strict=True))
        print(f"{name:12}{cpu:26.2f}{wall:20.2f}{imported:12.2f}")
    print(f"No client can finish the 200 talks in under {LATENCY * MANY[1]:.1f} s.")


if __name__ == "__main__":
    main()
