"""A progress bar on standard error, for work that turns out to be slow."""

import asyncio
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from time import monotonic

_WIDTH = 24
_ON_A_TERMINAL = 0.5, 0.1
_IN_A_PIPE = 5.0, 30.0
"""Seconds before the first line, and between lines."""
_LONG = 60


@contextmanager
def progress(label: str, total: int, advice: str = "") -> Iterator[Callable[[int], None]]:
    """Gives the function that counts work done. `advice` is given if over a minute is left."""
    in_place = sys.stderr is not None and sys.stderr.isatty()
    grace, pause = _ON_A_TERMINAL if in_place else _IN_A_PIPE
    began = monotonic()
    done, due, shown = 0, began + grace, ""

    def advance(amount: int) -> None:
        nonlocal advice, done, due, shown
        done += amount
        if (now := monotonic()) < due and not (shown and done == total):
            return
        due = now + pause
        line = f"{label} [{'#' * (done * _WIDTH // total):-<{_WIDTH}}] {done:,} of {total:,}"
        if (left := (now - began) * (total - done) / done if done else 0) > _LONG:
            line += f", {round(left / 60)} min left"
            if advice:
                _write(f"\r{advice:{len(shown)}}\n" if in_place else f"{advice}\n")
                advice = ""
        _write(f"\r{line:{len(shown)}}" if in_place else f"{line}\n")
        shown = line

    # The bar must appear during a long first step, and not only after it.
    first = asyncio.get_running_loop().call_later(grace + 0.1, advance, 0)
    try:
        yield advance
    finally:
        first.cancel()
        if shown and in_place:
            _write("\n")


def _write(text: str) -> None:
    # A closed pipe is no reason to lose an index.
    if sys.stderr is not None:
        with suppress(OSError, ValueError):
            sys.stderr.write(text)
            sys.stderr.flush()
