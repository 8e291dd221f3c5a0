"""The two exceptions that stop a protocol from outside, and that it cannot catch."""

from itertools import zip_longest

from folkmoot.core.errors import RunError
from folkmoot.core.events import Status


class Suspension(BaseException):
    """Stops a turn and leaves its key open. Not an Exception, so that agents do not swallow it."""

    def __init__(self, status: Status, reason: str, cause: str = "") -> None:
        super().__init__(reason)
        self.status, self.reason, self.cause = status, reason, cause


class Mismatch(BaseException):
    """The protocol does not do what the log says it did."""

    @classmethod
    def between(cls, where: str, then: str, now: str) -> "Mismatch":
        """For two different texts, quoted from shortly before they part."""
        parting = next(at for at, (a, b) in enumerate(zip_longest(then, now)) if a != b)
        start = max(0, parting - 30)
        was, is_now = (repr(t[start : start + 120]) if t else "nothing" for t in (then, now))
        return cls(f"{where} differs: it was {was}, and is now {is_now}")

    def as_error(self, run: str) -> RunError:
        return RunError(
            f"Run {run} cannot go on: {self}. The log was left as it was. Put the program back "
            "as it was when the run began, raise its protocol's `revision`, or start a new run."
        )
