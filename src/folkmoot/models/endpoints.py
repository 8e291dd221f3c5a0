"""What this process has learnt of the services that it calls. All conversations share it."""

import asyncio
from collections import Counter, defaultdict
from weakref import WeakKeyDictionary

from folkmoot.core.model import Model
from folkmoot.models.accepted_settings import Learnt
from folkmoot.models.breaker import Breaker, Strikes
from folkmoot.models.dialect import Dialect
from folkmoot.models.providers import Provider
from folkmoot.models.throttle import Throttle


class Endpoints:
    """The health, rate limits and quirks of each endpoint. `ENDPOINTS` is the only instance."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """Forget everything, as in a new process."""
        self.reached: set[str] = set()
        """The endpoints that have ever responded."""
        self.breakers = defaultdict[tuple[str, str], Breaker](Breaker)
        self.strikes = defaultdict[tuple[str, str], Strikes](Strikes)
        """Both by endpoint and model."""
        self.placed = Counter[str]()
        """Seats sent to each endpoint, so that small conversations do not all take the first."""
        self.dialects: dict[tuple[str, str, Dialect], Dialect] = {}
        """By endpoint, model and expected dialect: what the server turned out to take."""
        self.settings: Learnt = {}
        self.untyped: set[tuple[str, str, bool]] = set()
        """The endpoint, model and use of tools with which a vendor has refused a schema."""
        self.clients: dict[str, tuple[Provider, Model]] = {}
        """The client of each model that has only a name, so that its route is worked out once."""
        self._throttles = WeakKeyDictionary[asyncio.AbstractEventLoop, dict[str, Throttle]]()

    def throttle(self, endpoint: str) -> Throttle:
        # Conversations all call from one loop. Keeping other loops apart spares a lock.
        throttles = self._throttles.setdefault(asyncio.get_running_loop(), {})
        return throttles.get(endpoint) or throttles.setdefault(endpoint, Throttle())


ENDPOINTS = Endpoints()
