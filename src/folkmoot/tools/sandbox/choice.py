"""Picks a sandbox, and lets only so many programs run at once."""

import asyncio
import os
import threading
from typing import Literal
from weakref import WeakKeyDictionary

from folkmoot.tools.environment import NotSetUp
from folkmoot.tools.sandbox import bubblewrap, monty
from folkmoot.tools.sandbox.outcome import Allowance, Outcome

Sandbox = Literal["auto", "monty", "bubblewrap"]

SECONDS = 10.0
MEGABYTES = 512

_slots: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore] = WeakKeyDictionary()
_looking = threading.Lock()


def choose_sandbox(wanted: Sandbox = "auto") -> Literal["monty", "bubblewrap"]:
    """The sandbox to use, or a ToolError. The first call blocks while it tries bubblewrap out."""
    if wanted != "monty":
        if not (obstacle := bubblewrap.obstacle()):
            return "bubblewrap"
        if wanted == "bubblewrap":
            raise NotSetUp(f'{obstacle} Or use "sandbox: monty".')
    # Monty finds its program through sysconfig, whose first use is not safe across threads.
    with _looking:
        if obstacle := monty.obstacle():
            raise NotSetUp(obstacle)
    return "monty"


async def run_python(
    code: str,
    *,
    seconds: float = SECONDS,
    megabytes: int = MEGABYTES,
    characters: int = 20_000,
    sandbox: Sandbox = "auto",
) -> Outcome:
    """Run a program in a process of its own, and keep the first `characters` that it prints.

    Whatever the program does is an Outcome. ToolError means that the sandbox itself is at fault.
    """
    chosen = await asyncio.to_thread(choose_sandbox, sandbox)
    run = bubblewrap.run if chosen == "bubblewrap" else monty.run
    # A model's JSON can hold half a surrogate pair, which no source file could.
    code = code.encode(errors="replace").decode()
    # More programs than processors would spend their seconds waiting for one another.
    room = asyncio.Semaphore(max(2, os.cpu_count() or 1))
    async with _slots.setdefault(asyncio.get_running_loop(), room):
        return await run(code, Allowance(seconds, megabytes, characters))
