"""Whether a request to a chat costs more as the chat grows long.

python benchmarks/long_chats.py
"""

import statistics
import tempfile
import time
from pathlib import Path

from loopback import serving

from folkmoot import Agent, Conversation

LENGTHS = (200, 2000, 20_000)
REQUESTS = 100
"""Those that follow each length. They span one whole stretch from a recap to the next."""
AGENTS = [
    Agent("Triage", "You greet customers.", handoffs="Billing"),
    Agent("Billing", "You answer for payments.", handoffs="Triage"),
]


def main() -> None:
    print("messages  open ms  request ms  slowest ms  times the first")
    with serving() as address, tempfile.TemporaryDirectory() as folder:
        model = {"name": "openai:gpt-4o-mini", "base_url": address}

        def opened() -> Conversation:
            store = Path(folder, "runs.db")
            return Conversation(
                AGENTS, "A shop", protocol="chat", model=model, store=store, run_id="c"
            )

        filling, sent, first = opened(), 0, 0.0
        for length in LENGTHS:
            while sent < length // 2:
                filling.send(f"Where is order {(sent := sent + 1)}?", key=str(sent))
            opens, requests = [], []
            for _ in range(REQUESTS):
                began = time.process_time()
                talk = opened()
                opens.append(time.process_time() - began)
                result = talk.send(f"Where is order {(sent := sent + 1)}?", key=str(sent))
                requests.append(time.process_time() - began)
                assert result.status == "finished" and result.usage.calls == sent
            opening, request = (statistics.mean(each) * 1000 for each in (opens, requests))
            first = first or request
            slowest = max(requests) * 1000
            times = f"{opening:8.1f} {request:11.1f} {slowest:11.1f}"
            print(f"{length:8,} {times} {request / first:16.2f}")


if __name__ == "__main__":
    main()
