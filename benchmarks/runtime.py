"""How fast the embedded runtime reads and writes on local:small, beside llama.cpp's own server.

    python benchmarks/runtime.py

It needs the model in 4 and in 8 bits, and downloads it once for each. llama.cpp comes from
conda-forge, through micromamba, mamba or conda, and is kept in Folkmoot's cache folder.
"""

import asyncio
import os
import random
import shutil
import socket
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace
from urllib.request import urlopen

from platformdirs import user_cache_path

from folkmoot.core.model import Request, Turn
from folkmoot.models import open_model
from folkmoot.models.embedded.catalog import SMALL, WINDOW
from folkmoot.models.embedded.server import thread_count
from folkmoot.models.embedded.weights import obtain

REPEATS, PROMPT_WORDS, REPLY_TOKENS = 3, 200, 48
WORDS = ("harbour", "ledger", "orchard", "signal", "timber", "quarry", "meadow", "anvil", "river")
ENDLESS = {"body": {"ignore_eos": True}}
OURS, THEIRS, SLOW = "Folkmoot", "conda-forge's llama-server", "Folkmoot, 8 bits on one thread"
BUSY = "Folkmoot, while another process takes a core"


def llama_server():
    home = user_cache_path("folkmoot", False) / "peers" / "llama.cpp"
    if not home.exists():
        if not (conda := next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)):
            sys.exit("This benchmark gets llama.cpp from conda-forge. Install micromamba first.")
        channel = ["--override-channels", "--channel", "conda-forge"]
        create = [conda, "create", "--yes", "--quiet", "--prefix", home, *channel]
        subprocess.run([*create, "llama.cpp=*=cpu*"], check=True)
    return home / "bin" / "llama-server"


@contextmanager
def running(*command):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*map(str, command)], **quiet) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def their_model():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = ["--threads", thread_count(), "--ctx-size", WINDOW, "--parallel", 1, "--port", port]
    with running(llama_server(), "--model", SMALL.path, *flags) as process:
        while process.poll() is None:
            with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/health"):
                break
            time.sleep(0.2)
        yield open_model({"name": "llamacpp:a", "base_url": f"http://127.0.0.1:{port}", **ENDLESS})


async def rates(model, seed, words=PROMPT_WORDS):
    """Tokens a second, read and written, as a listener finds them."""
    text = " ".join([f"{seed}.", *random.Random(seed).choices(WORDS, k=words), "Tell a story."])
    arrivals, began = [], time.perf_counter()
    request = Request([Turn("user", (text,))], {"max_tokens": min(words, REPLY_TOKENS)})
    reply = await model(replace(request, on_text=lambda _: arrivals.append(time.perf_counter())))
    read = reply.usage.input_tokens - reply.usage.cached_tokens
    written = reply.usage.output_tokens - 1
    return read / (arrivals[0] - began), written / (arrivals[-1] - arrivals[0])


async def main():
    coarse, fine = (obtain(replace(SMALL, precision=p), lambda: None) for p in ("Q4_0", "Q8_0"))
    ours, slow = (open_model({"name": f"local:{s.path}", **ENDLESS}) for s in (coarse, fine))
    threads = thread_count()
    with ExitStack() as stack:
        models = {OURS: ours, THEIRS: stack.enter_context(their_model()), SLOW: slow, BUSY: ours}
        for name, model in models.items():
            # A server starts at its first call, and takes its number of threads then.
            os.environ["FOLKMOOT_THREADS"] = str(1 if name == SLOW else threads)
            await rates(model, 0, words=8)
        found = {name: [] for name in models}
        # They take turns, so that a slow minute slows them all.
        for seed, name in enumerate([*models] * REPEATS, 1):
            spinner = running(sys.executable, "-c", "while True: pass")
            with spinner if name == BUSY else nullcontext():
                found[name].append(await rates(models[name], seed))
    medians = {n: [*map(statistics.median, zip(*each, strict=True))] for n, each in found.items()}
    print(f"Tokens a second on local:small, with {threads} threads")
    for name, (read, written) in medians.items():
        ratios = medians[OURS][0] / read, medians[OURS][1] / written
        beside = (
            "" if name == OURS else "; Folkmoot is {:.2f} and {:.2f} times that".format(*ratios)
        )
        print(f"{name}: reads {read:.1f}, writes {written:.1f}{beside}")


if __name__ == "__main__":
    asyncio.run(main())
