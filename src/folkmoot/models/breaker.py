"""What this process has learned about the health of each model at each endpoint."""

from time import monotonic

from folkmoot.core.model import ModelFault

REST_SECONDS = 30.0
"""How long an open breaker waits between probes."""
FORGET_SECONDS = 300.0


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


_breakers: dict[tuple[str, str], Breaker] = {}


def breaker_for(endpoint: str, model: str) -> Breaker:
    return _breakers.get((endpoint, model)) or _breakers.setdefault((endpoint, model), Breaker())
