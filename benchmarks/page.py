"""How the web page copes with a finished run of 10,000 messages, in headless Chromium.

    python benchmarks/page.py

It needs the `dev` extra, and `chromium` on PATH.
"""

import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time

from playwright.sync_api import sync_playwright

from folkmoot import Agent, Conversation, Rounds
from folkmoot.testing import ScriptedModel

SEATS, ROUNDS, FRAMES = 10, 1000, 300
_QUIET = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
_SCROLL = """async (scroller, count) => {
  const times = [];
  for (let last = await new Promise(requestAnimationFrame); times.length < count; ) {
    scroller.scrollTop += 120;
    const now = await new Promise(requestAnimationFrame);
    times.push(now - last);
    last = now;
  }
  return times;
}"""


def stored_run(home: str) -> str:
    model = ScriptedModel("The night bus is late again, and the fare went up in spring. " * 5)
    seats, protocol = [Agent(f"Seat {n}") for n in range(SEATS)], Rounds(rounds=ROUNDS, stall="off")
    limits = {"context": 2000}
    talk = Conversation(seats, "Fares", model=model, protocol=protocol, limits=limits, store=home)
    assert len(talk.run().messages) == SEATS * ROUNDS
    return talk.run_id


def measure(chromium: str, link: str) -> None:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=_QUIET).new_page()
        began = time.perf_counter()
        page.goto(link)
        page.locator(".speech").first.wait_for()
        print(f"The first message shows after {time.perf_counter() - began:.1f} s")
        page.wait_for_load_state("networkidle")
        frames = page.get_by_role("region", name="Transcript").evaluate(_SCROLL, FRAMES)
        median, high = statistics.median(frames), statistics.quantiles(frames, n=20)[-1]
        print(f"A frame while scrolling: median {median:.0f} ms, 95th percentile {high:.0f} ms")
        print(f"Elements in the document: {page.locator('*').count():,}")


def main() -> None:
    if not (chromium := shutil.which("chromium")):
        print("The page was not measured, since there is no `chromium` on PATH.")
        return
    with tempfile.TemporaryDirectory() as home:
        run, environment = stored_run(home), os.environ | {"FOLKMOOT_HOME": home}
        environment.pop("FOLKMOOT_TOKEN", None)
        command = [sys.executable, "-m", "folkmoot", "serve", "--port", "0"]
        with subprocess.Popen(
            command, cwd=home, env=environment, stdout=subprocess.PIPE, text=True
        ) as server:
            try:
                links = (re.search(r"http\S+token=\S+", line) for line in server.stdout)
                measure(chromium, f"{next(filter(None, links))[0]}#/run/{run}")
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
