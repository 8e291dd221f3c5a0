"""Tunes a panel on recorded replies, and then benches it against the best model on other rows.

python benchmarks/tuning.py FILE

FILE is JSON Lines, or those gzipped, each with a `question`, its `options`, the `answer`, and
`replies` by model. docs/tune.md says where ours came from.
"""

import asyncio
import gzip
import json
import os
import random
import re
import socket
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

from aiohttp import web

from folkmoot.bench import run_bench, tune

PRICES = {
    "gemini-pro": (1.25, 5),
    "gemini-flash": (0.075, 0.3),
    "llama-70b": (0.88, 0.88),
    "llama-8b": (0.18, 0.18),
    "deepseek": (0.14, 0.28),
    "jamba": (2, 8),
}
"""Assumed US dollars for a million tokens, in and out."""
SPLITS = 5
"""The rows are halved by lot so many times, since one halving may be lucky or not."""
_KEY = 12


def recorded(file: str) -> list[dict[str, Any]]:
    with (gzip.open if file.endswith(".gz") else open)(file, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def letters(text: str) -> str:
    return re.sub(r"\W", "", text)


async def serve(file: str) -> None:
    """Gives the reply that the model once gave to the question. A token is four bytes."""
    by_start = defaultdict(list)
    for row in recorded(file):
        options = "".join(f"{chr(65 + n)}{option}" for n, option in enumerate(row["options"]))
        task = letters(row["question"] + options)
        by_start[task[:_KEY]].append((task, letters(row["question"]), row["replies"]))

    async def complete(request: web.Request) -> web.Response:
        asked = await request.json()
        prompt = "\n".join(message["content"] for message in asked["messages"])
        topic = letters(prompt.partition(":")[2])
        fitting = (each for each in by_start[topic[:_KEY]] if topic.startswith(each[1]))
        text = max(fitting, key=lambda each: topic.startswith(each[0]))[2][asked["model"]]
        read, said = len(prompt.encode()) // 4, len(text.encode()) // 4
        choice = {"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        usage = {"prompt_tokens": read, "completion_tokens": said}
        return web.json_response({"choices": [choice], "usage": usage})

    app = web.Application()
    app.router.add_post("/v1/chat/completions", complete)
    await (runner := web.AppRunner(app, access_log=None)).setup()
    listener = socket.create_server(("127.0.0.1", 0))
    await web.SockSite(runner, listener).start()
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/v1", flush=True)
    await asyncio.Event().wait()


def measure(file: str, address: str, folder: Path, split: int) -> None:
    rows = recorded(file)
    random.Random(split).shuffle(rows)
    folder.mkdir()
    seats = [
        {
            "name": name,
            "model": {
                "name": f"vllm:{name}",
                "base_url": address,
                "price": dict(zip(("input", "output"), PRICES[name], strict=True)),
            },
        }
        for name in rows[0]["replies"]
    ]
    (folder / "seats.json").write_text(json.dumps({"topic": "A question", "agents": seats}))
    half = len(rows) // 2
    for name, part in (("tune", rows[:half]), ("other", rows[half:])):
        tasks = ({key: row[key] for key in ("question", "options", "answer")} for row in part)
        (folder / f"{name}.jsonl").write_text("".join(f"{json.dumps(t)}\n" for t in tasks))
    tuned = tune(folder / "seats.json", data=folder / "tune.jsonl", out=folder / "tuned")
    print(f"Tuned on {half:,} rows, of which {tuned['held_out']:,} were held out. {tuned['text']}")
    for each in tuned["agreement"]:
        right = f"{each['right'] / each['rows']:.0%} right on {each['rows']} rows"
        print(f"  {each['agreed']} of {each['asked']} agreed: {right}")
    scenario, other = folder / "tuned" / "scenario.yaml", folder / "other.jsonl"
    found = run_bench(scenario, data=other, out=folder / "bench", baselines=["solo"])
    team, solo = found["arms"]["team"], found["arms"]["solo"]
    print(
        f"On {team['items']:,} other rows: {team['score']:.1%} against {solo['score']:.1%} for "
        f"{solo['model']}, at {team['cost'] / solo['cost']:.0%} of its cost."
    )
    print(found["comparisons"][0]["text"], end="\n\n", flush=True)


def main(file: str) -> None:
    command = [sys.executable, __file__, "--serve", file]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
        tempfile.TemporaryDirectory() as folder,
    ):
        os.environ["FOLKMOOT_HOME"] = str(Path(folder, "home"))
        try:
            address = server.stdout.readline().strip()
            for split in range(SPLITS):
                measure(file, address, Path(folder, str(split)), split)
        finally:
            server.terminate()


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--serve", given]:
            asyncio.run(serve(given))
        case [given]:
            main(given)
        case _:
            print("The tuned figure needs recorded replies: make bench RECORDED=FILE")
