"""Shares the seats among several servers of one model."""

from collections import Counter
from collections.abc import Sequence
from time import monotonic

from folkmoot.core.model import Model, ModelFault, Reply, Request
from folkmoot.models.breaker import STRIKES
from folkmoot.models.endpoints import ENDPOINTS
from folkmoot.models.wrapper import Wrapper


class LoadBalancer(Wrapper):
    """Keeps each seat to one endpoint, which holds its prompt's prefix, until that one fails.

    A call tries each endpoint once at most. Waiting and trying again is for the wrapper outside.
    """

    def __init__(self, copies: Sequence[Model]) -> None:
        super().__init__(copies[0])
        self._copies = copies
        self._homes: dict[str, Model] = {}
        self._load = Counter[Model]()

    @property
    def endpoint(self) -> str:
        return " and ".join(copy.endpoint for copy in self._copies)

    async def __call__(self, request: Request) -> Reply:
        # When all seem to be down, any of them may be the first to come back.
        left = self._up(self._copies) or list(self._copies)
        hopeless = not self._up(left)
        copy = self._settle(request.seat, left)
        while True:
            strikes = ENDPOINTS.strikes[copy.endpoint, self.name]
            try:
                reply = await copy(request)
            except ModelFault as fault:
                if fault.kind not in ("unreachable", "passing"):
                    raise
                strikes.count += STRIKES if fault.kind == "unreachable" else 1
                strikes.failed_at = monotonic()
                left.remove(copy)
                if not (choices := self._up(left) or left * hopeless):
                    raise
                copy = self._settle(request.seat, choices)
                if request.on_retry:
                    request.on_retry(self.name, f"{fault} Moving to {copy.endpoint}.", 0.0)
            else:
                strikes.count = 0
                return reply

    def _up(self, copies: Sequence[Model]) -> list[Model]:
        return [copy for copy in copies if not ENDPOINTS.strikes[copy.endpoint, self.name].down]

    def _settle(self, seat: str, choices: Sequence[Model]) -> Model:
        """The seat's own endpoint if it is among these, or else the emptiest, from now on."""
        if (home := self._homes.get(seat)) is not None:
            if home in choices:
                return home
            self._load[home] -= 1
        home = min(choices, key=lambda copy: (self._load[copy], ENDPOINTS.placed[copy.endpoint]))
        self._homes[seat] = home
        self._load[home] += 1
        ENDPOINTS.placed[home.endpoint] += 1
        return home
