"""A progress bar on standard error: redrawn on a terminal, a few plain lines in a pipe."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

_WIDTH = 24


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Gives the function that counts work done. With no work, it shows nothing."""
    in_place = sys.stderr is not None and sys.stderr.isatty()
    done, drawn = 0, -1

    def advance(amount: int) -> None:
        nonlocal done, drawn
        done += amount
        step = done * (200 if in_place else 5) // total
        if step != drawn:
            drawn = step
            line = f"{label} [{'#' * (done * _WIDTH // total):-<{_WIDTH}}] {done:,} of {total:,}"
            _write(f"\r{line}" if in_place else f"{line}\n")

    if total:
        advance(0)
    try:
        yield advance
    finally:
        if total and in_place:
            _write("\n")


def _write(text: str) -> None:
    # A closed pipe is no reason to lose an index.
    if sys.stderr is not None:
        with suppress(OSError, ValueError):
            sys.stderr.write(text)
            sys.stderr.flush()
