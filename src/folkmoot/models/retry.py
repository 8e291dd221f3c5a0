"""Tries a call again after a fault that may pass."""

import random
from asyncio import sleep
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

from folkmoot.core.model import Model, ModelFault, Reply, Request
from folkmoot.models.breaker import Breaker
from folkmoot.models.endpoints import ENDPOINTS
from folkmoot.models.throttle import LONGEST_RETRY_AFTER
from folkmoot.models.wrapper import Wrapper

_T = TypeVar("_T")

FIRST_DELAY = 0.25
LONGEST_DELAY = 8.0
RETRIES_IF_NEVER_REACHED = 4
RETRIES_WHILE_RESTING = 2

_WORTH_RETRYING = ("passing", "throttled", "unreachable")

# Its own generator: jitter must neither follow nor disturb a seed that the user set.
_jitter = random.Random()


class Retrying(Wrapper):
    """Retries a model. With `has_fallback`, it fails at once while the breaker is open."""

    def __init__(self, inner: Model, retries: int, *, has_fallback: bool = False) -> None:
        super().__init__(inner)
        self._retries, self._has_fallback = retries, has_fallback

    def __call__(self, request: Request) -> Awaitable[Reply]:
        return with_retries(
            partial(self.inner, request),
            self.name,
            self.endpoint,
            self._retries,
            has_fallback=self._has_fallback,
            on_retry=request.on_retry,
        )


async def with_retries(
    attempt: Callable[[], Awaitable[_T]],
    name: str,
    endpoint: str,
    retries: int,
    *,
    has_fallback: bool = False,
    on_retry: Callable[[str, str, float], None] | None = None,
) -> _T:
    breaker = ENDPOINTS.breakers[endpoint, name]
    if has_fallback and (cause := breaker.cause) and not breaker.take_probe():
        raise ModelFault(cause.kind, f"{name} is resting after this: {cause}")
    answers, retried = breaker.answers, 0
    while True:
        try:
            answer = await attempt()
        except ModelFault as fault:
            if fault.kind not in ("unreachable", "lasting"):
                ENDPOINTS.reached.add(endpoint)
            told = fault.retry_after or 0.0
            if fault.kind not in _WORTH_RETRYING or told > LONGEST_RETRY_AFTER:
                raise
            if retried >= _allowance(retries, endpoint, breaker, has_fallback):
                breaker.gave_up(fault, answers)
                raise
            wait = _delay(retried, told)
            if on_retry:
                on_retry(name, str(fault), wait)
        else:
            ENDPOINTS.reached.add(endpoint)
            breaker.answered()
            return answer
        await sleep(wait)
        retried += 1


def _allowance(retries: int, endpoint: str, breaker: Breaker, has_fallback: bool) -> int:
    if breaker.cause:
        return 0 if has_fallback else min(retries, RETRIES_WHILE_RESTING)
    if endpoint not in ENDPOINTS.reached:
        return min(retries, RETRIES_IF_NEVER_REACHED)
    return retries


def _delay(retried: int, told: float) -> float:
    """Never sooner than the service asked, and never in step with other calls."""
    backoff = min(FIRST_DELAY * 2.0 ** min(retried, 32), LONGEST_DELAY)
    return max(backoff * _jitter.uniform(0.5, 1), told + min(told, 4) * _jitter.uniform(0, 0.25))
