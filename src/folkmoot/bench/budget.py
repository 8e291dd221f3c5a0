"""One budget, and one limit on calls in flight, for every run of a bench."""

import asyncio
import math
from collections.abc import AsyncIterator, Iterable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Protocol

from folkmoot.core.events import Call, Event
from folkmoot.core.limits import Limits
from folkmoot.core.model import Model, ModelFault, Reply, Request
from folkmoot.core.suspension import Suspension
from folkmoot.core.usage import Usage
from folkmoot.log.inner_logs import calls_in
from folkmoot.log.ledger import REPLY_ROOM, Ledger
from folkmoot.models.wrapper import Wrapper
from folkmoot.text.tokens import estimate, weigh_turns

SPENT = "The bench's budget is spent."


@dataclass(frozen=True, slots=True)
class Claim:
    """A call that is about to be made. It can be sent between processes, as a Model cannot."""

    name: str
    endpoint: str
    prompt: int
    cap: int | None
    rates: tuple[float, float]
    """US dollars for a token in, and for one out."""

    def cost(self, input_tokens: int, output_tokens: int, /) -> float:
        return input_tokens * self.rates[0] + output_tokens * self.rates[1]


class BudgetAccount(Protocol):
    def admitted(self, claim: Claim) -> AbstractAsyncContextManager[list[Usage]]:
        """Waits for room, or raises Suspension. The caller adds what it used to the list."""


class Budget:
    """The account that holds the budget. It never shortens a reply, which would change a score."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.tokens, self.cost = 0, 0.0
        self.empty = False
        self._longest = 0
        self._ledger = Ledger(limits, (), _no_model)
        self._gates: dict[str, asyncio.Semaphore] = {}

    def recall(self, events: Iterable[Event], model: Model) -> None:
        """Count what was spent before. `model` prices the calls whose service gave no usage."""
        for call in calls_in(events):
            if not call.reused:
                self._count(_filled(call.usage, call.estimate, call.text + call.reasoning, model))

    def rows_affordable(self, done: int) -> float:
        """How many rows may be under way, so that the budget is not left in half-finished ones.

        Half of what the rest would pay for, since rows vary.
        """
        pairs = (self.limits.tokens, self.tokens), (self.limits.cost, self.cost)
        room = [
            (most - used) * done / used / 2 if used else math.inf if done else 1
            for most, used in pairs
            if most
        ]
        return max(1, min(room, default=math.inf))

    def likely(self, claim: Claim) -> Usage:
        """For a call that was made, and never heard of again."""
        reply = min(claim.cap or self._longest, self._longest)
        return Usage(1, claim.prompt, 0, reply, claim.cost(claim.prompt, reply))

    @asynccontextmanager
    async def admitted(self, claim: Claim) -> AsyncIterator[list[Usage]]:
        gate = self._gates.setdefault(claim.endpoint, asyncio.Semaphore(self.limits.concurrency))
        bill: list[Usage] = []
        async with gate, AsyncExitStack() as stack:
            if self._ledger.metered and not self.empty:
                cap = claim.cap or max(REPLY_ROOM, 2 * self._longest)
                room = self._ledger.reserved(claim, claim.prompt, cap, flexible=not claim.cap)
                try:
                    await stack.enter_async_context(room)
                except Suspension:
                    self.empty = True
            if self.empty:
                raise Suspension("limit", SPENT)
            try:
                yield bill
            finally:
                for usage in bill:
                    self._count(usage)
                    self._ledger.learn(claim, claim.prompt, usage.input_tokens)

    def _count(self, usage: Usage) -> None:
        self.tokens += usage.tokens or 0
        self.cost += usage.cost or 0
        self._longest = max(self._longest, usage.output_tokens or 0)
        self._ledger.count(Call(seat="", purpose="", model="", usage=usage, estimate=0, size=None))


class Meter:
    """Takes one run's calls past the BudgetAccount, and notes what went wrong with them."""

    def __init__(self, account: BudgetAccount) -> None:
        self.account = account
        self.lasting = ""
        """A fault that every other row would meet too."""
        self.refused = self.outage = False

    def __call__(self, model: Model) -> Model:
        return _Metered(model, self)


class _Metered(Wrapper):
    def __init__(self, inner: Model, meter: Meter) -> None:
        super().__init__(inner)
        self._meter = meter

    async def __call__(self, request: Request) -> Reply:
        size = max(1, weigh_turns(request.turns) + estimate(str(request.tools or "")))
        reading = self.cost(size, 0) or 0
        rates = reading / size, ((self.cost(size, 1000) or 0) - reading) / 1000
        claim = Claim(self.name, self.endpoint, size, request.settings.get("max_tokens"), rates)
        try:
            async with self._meter.account.admitted(claim) as bill:
                reply = await self.inner(request)
                bill.append(_filled(reply.usage, size, reply.text + reply.reasoning, self))
                return reply
        except Suspension:
            self._meter.refused = True
            raise
        except ModelFault as fault:
            if fault.kind in ("lasting", "unreachable"):
                self._meter.lasting = str(fault)
                # Not a pass, which would be final, and would be scored.
                raise Suspension("failed", str(fault), "model") from None
            self._meter.outage |= fault.kind in ("passing", "throttled")
            raise


def _filled(usage: Usage, prompt: int, text: str, model: Model) -> Usage:
    """With estimates for what the service did not report."""
    read = prompt if usage.input_tokens is None else usage.input_tokens
    written = estimate(text) if usage.output_tokens is None else usage.output_tokens
    cost = (model.cost(read, written) or 0) if usage.cost is None else usage.cost
    return Usage(1, read, 0, written, cost)


def _no_model(_: str) -> Model:
    raise AssertionError("Every call is priced before the ledger sees it.")
