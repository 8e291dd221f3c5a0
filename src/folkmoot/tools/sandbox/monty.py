"""Monty: a subset of Python, on an interpreter that has no way to reach files or the network."""

import ast
import asyncio
import builtins
import re
import sys
from typing import TYPE_CHECKING

from folkmoot.core.python_source import parsed
from folkmoot.tools.sandbox.outcome import Allowance, Outcome, Printout, Status

if TYPE_CHECKING:
    from pydantic_monty import ResourceLimits

_LAST = "_last_value_"


def obstacle() -> str:
    try:
        from pydantic_monty import AsyncMonty

        AsyncMonty()
    except (ImportError, OSError):
        return "Monty does not load. Run: pip install --force-reinstall pydantic-monty"
    return ""


async def run(code: str, allowed: Allowance) -> Outcome:
    import pydantic_monty as monty

    printout = Printout(allowed.characters)
    limits: ResourceLimits = {
        "max_feed_duration_secs": allowed.seconds,
        "max_total_sleep_secs": allowed.seconds,
        "max_memory": allowed.megabytes << 20,
    }

    def hear(stream: str, text: str) -> None:
        printout.add(text)
        # Monty would hold an exception from here until the program had ended.
        if printout.flooded and not deadline.expired():
            deadline.reschedule(0)

    # The repr is made inside, where a huge or endless one meets the limits.
    shown = f"None if {_LAST} is None else repr({_LAST})[:{allowed.characters}]"
    try:
        async with (
            monty.AsyncMonty(min_processes=0, max_checkouts_per_worker=1) as pool,
            pool.checkout(
                limits=limits, os_policy={"sleep_system_max": allowed.seconds}
            ) as session,
            asyncio.timeout(allowed.seconds) as deadline,
        ):
            await session.feed_run(_keeping_last(code), inputs={_LAST: None}, print_callback=hear)
            value = await session.feed_run(shown, print_callback=hear)
    except TimeoutError:
        return printout.outcome("timeout")
    except (monty.MontyRuntimeError, monty.MontySyntaxError) as error:
        trace = error.display().replace("<python-input-0>", "main.py").replace(f"{_LAST} = ", "")
        if "<python-input-1>" in trace:
            # The last value could not be shown, and the frames are ours.
            trace = trace.rpartition("\n")[2]
        return printout.outcome(_status(error.exception()), error=trace[-allowed.characters :])
    except monty.MontyError as error:
        late = isinstance(error, monty.MontyCrashedError) and error.timed_out
        return printout.outcome("timeout" if late else "error", error=str(error))
    return printout.outcome("ok", value if isinstance(value, str) else None)


def _keeping_last(code: str) -> str:
    """The same lines, with a last expression assigned to a name."""
    if (tree := parsed(code)) is None:
        return code
    if not tree.body:
        # Monty binds no inputs for an empty program.
        return "pass"
    if not isinstance(last := tree.body[-1], ast.Expr):
        return code
    lines = code.encode().splitlines(keepends=True)
    line, at = lines[last.lineno - 1], last.col_offset
    lines[last.lineno - 1] = line[:at] + f"{_LAST} = ".encode() + line[at:]
    return b"".join(lines).decode()


def _status(error: BaseException) -> Status:
    if isinstance(error, MemoryError):
        return "memory"
    if isinstance(error, TimeoutError) and "limit exceeded" in str(error):
        return "timeout"
    return "unsupported" if _is_a_gap(error) else "error"


def _is_a_gap(error: BaseException) -> bool:
    """Whether Monty lacks something, as opposed to the code being wrong."""
    text = str(error)
    if isinstance(error, NameError) and (found := re.match(r"name '(\w+)' is not", text)):
        return hasattr(builtins, found[1])
    if found := re.match(r"module '([\w.]+)' has no attribute '(\w+)'", text):
        return hasattr(sys.modules.get(found[1]), found[2])
    if found := re.match(r"(?:type object )?'(\w+)' (?:object )?has no attribute '(\w+)'", text):
        return hasattr(getattr(builtins, found[1], None), found[2])
    owned_up = isinstance(error, RuntimeError) and re.search(r"(?i)monty|not supported in", text)
    return isinstance(error, ImportError) or bool(owned_up)
