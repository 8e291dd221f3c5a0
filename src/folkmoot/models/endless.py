"""Limits on a reply that keeps coming and never ends."""

import math
from time import monotonic

from folkmoot.core.model import ModelFault

LARGEST_RESPONSE = 64 * 2**20
MOST_BLANKS, BLANK_SECONDS = 50, 30
"""White space must pass both: a table's padding comes fast, and a pause has few pieces."""
LONGEST_STREAM = 3600
TIMEOUTS_IN_A_STREAM = 6


class StreamWatch:
    """Watches one streamed reply, and raises ModelFault once it has no end in sight."""

    def __init__(self, model: str, timeout: float) -> None:
        self._model, self._blanks, self._blank_since = model, 0, 0.0
        self._longest = max(LONGEST_STREAM, TIMEOUTS_IN_A_STREAM * timeout)
        self._deadline = monotonic() + self._longest

    def advance(self, *, blank: bool) -> bool:
        """Take a piece. False if it was only white space, which does not put off the timeout."""
        now = monotonic()
        self._blanks = self._blanks + 1 if blank else 0
        if self._blanks == 1:
            self._blank_since = now
        if self._blanks > MOST_BLANKS and now - self._blank_since > BLANK_SECONDS:
            raise self._fault(
                f"it has sent only white space for {BLANK_SECONDS} s. Try again, or another model."
            )
        if now > self._deadline:
            raise self._fault(
                f'it has gone on for {self._longest:,.0f} s. Set "max_tokens", or raise "timeout".'
            )
        return not blank

    def _fault(self, how: str) -> ModelFault:
        # It counts as an outage, and is not retried: each try would take as long, and be paid for.
        message = f"The reply of {self._model} has no end in sight: {how}"
        return ModelFault("passing", message, retry_after=math.inf)


def too_large(model: str) -> ModelFault:
    return ModelFault("refused", f'The reply of {model} has no end in sight. Set "max_tokens".')
