"""What a person is told while a model is made ready: plain ASCII, on standard error alone."""

import sys
from contextlib import suppress

_BAR_WIDTH = 24


def say(text: str) -> None:
    _write(text + "\n")


def size_in_words(size: int) -> str:
    if size >= 1e9:
        return f"{size / 1e9:.2f} GB"
    return f"{size / 1e6:.0f} MB" if size >= 1e6 else f"{size / 1e3:.0f} kB"


class ProgressBar:
    """Redrawn in place on a terminal, and one line for every tenth in a pipe.

    It is drawn from a thread that Ctrl-C abandons, so it must leave the terminal nothing to
    restore. That rules out rich's, which hides the cursor.
    """

    def __init__(self, total: int) -> None:
        self._total = max(total, 1)
        self._in_place = sys.stderr is not None and sys.stderr.isatty()
        self._steps = 1000 if self._in_place else 10
        self._drawn: int | None = None

    def show(self, done: int) -> None:
        share = min(done / self._total, 1.0)
        if (step := int(share * self._steps)) == self._drawn:
            return
        self._drawn = step
        bar = "#" * int(share * _BAR_WIDTH)
        amount = f"{size_in_words(done):>7} of {size_in_words(self._total)}"
        line = f"  [{bar:-<{_BAR_WIDTH}}] {int(share * 100):3}%  {amount}"
        _write(f"\r{line}" if self._in_place else f"{line}\n")

    def close(self) -> None:
        if self._in_place and self._drawn is not None:
            _write("\n")


def _write(text: str) -> None:
    if sys.stderr is None:
        return
    # A path may hold any character, and a closed pipe is no reason to lose a download.
    encoding = getattr(sys.stderr, "encoding", None) or "ascii"
    with suppress(OSError, ValueError):
        sys.stderr.write(text.encode(encoding, "backslashreplace").decode(encoding))
        sys.stderr.flush()
