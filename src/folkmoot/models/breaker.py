"""The health of one model at one endpoint: a circuit breaker, and a count of failures."""

import math
from dataclasses import dataclass
from time import monotonic

from folkmoot.core.model import ModelFault

REST_SECONDS = 30.0
"""How long an open breaker waits between probes."""
FORGET_SECONDS = 300.0
STRIKES = 3
"""One stray error must not cost every seat at an endpoint its cache."""


class Breaker:
    """Opens when a call has used up its retries and no other call was answered meanwhile.

    Counting failures in a row would misfire: errors come back faster than replies, so a healthy
    service under load often produces dozens of them before its first answer.
    """

    def __init__(self) -> None:
        self.answers = 0
        self._cause: ModelFault | None = None
        self._failed_at = self._probed_at = 0.0

    @property
    def cause(self) -> ModelFault | None:
        """The fault that opened it, or None while it is closed."""
        return self._cause if monotonic() - self._failed_at < FORGET_SECONDS else None

    def answered(self) -> None:
        self.answers += 1
        self._cause = None

    def gave_up(self, fault: ModelFault, answers_at_start: int) -> None:
        if self.answers == answers_at_start:
            # A copy, since the original's traceback would keep its whole prompt alive.
            self._cause = ModelFault(fault.kind, str(fault))
            self._failed_at = self._probed_at = monotonic()

    def take_probe(self) -> bool:
        """True for one caller after each rest."""
        if monotonic() - self._probed_at < REST_SECONDS:
            return False
        self._probed_at = monotonic()
        return True


@dataclass(slots=True)
class Strikes:
    """Failures in a row, by which a load balancer takes an endpoint out for a rest."""

    count: int = 0
    failed_at: float = -math.inf

    @property
    def down(self) -> bool:
        return self.count >= STRIKES and monotonic() - self.failed_at < REST_SECONDS
