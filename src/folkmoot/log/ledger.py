"""Counts every call, and keeps a run within its limits."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from typing import Protocol

from folkmoot.core.events import Call, End, Event, Inner, Message, Pass, Retry
from folkmoot.core.limits import Limits
from folkmoot.core.model import Model
from folkmoot.core.suspension import Suspension
from folkmoot.core.usage import Spent, Usage
from folkmoot.text.tokens import estimate

REPLY_ROOM = 4096
"""Tokens allowed for a reply whose seat sets no max_tokens, where some number is needed."""
_SHORTEST_CAP = 256


class Priced(Protocol):
    @property
    def name(self) -> str: ...

    def cost(self, input_tokens: int, output_tokens: int, /) -> float | None: ...


def prompt_budget(limits: Limits, window: int | None, cap: int | None) -> int | None:
    if window is None:
        return limits.context
    reply = min(cap, window // 2) if cap else min(REPLY_ROOM, window // 4)
    return min(limits.context or window, window - reply)


class Ledger:
    """A run's limits, and its tokens, cost, turns, time and calls in flight."""

    whose = ""
    """Where the limits are set, if not on the run."""

    def __init__(
        self,
        limits: Limits,
        recorded: Iterable[Event],
        model_of: Callable[[str], Model],
        earlier: Spent | None = None,
    ) -> None:
        """`earlier` is what was spent before the recorded events."""
        self.set_limits(limits)
        self.usage = Usage()
        self._model_of = model_of
        self._turns: set[str] = set()
        # Unlike `usage`, these fill in estimates for what a service did not report.
        self._tokens = self._held_tokens = 0
        self._cost = self._held_cost = 0.0
        self._in_flight = self._longest_reply = 0
        self._skew: dict[str, float] = {}
        self._queue, self._settled = asyncio.Lock(), asyncio.Event()
        self._seconds = 0.0
        self._since: float | None = None
        self._earlier_turns = 0
        if earlier:
            self.add(earlier)
            self._earlier_turns, self._seconds = earlier.turns, earlier.seconds
        self._recall(recorded)

    def set_limits(self, limits: Limits) -> None:
        self.limits = limits
        self.slots = asyncio.Semaphore(limits.concurrency)
        """One is held by each seat that is answering."""

    @property
    def spent(self) -> Spent:
        turns = self._earlier_turns + len(self._turns)
        return Spent(self.usage, self._tokens, self._cost, turns, self.seconds)

    def count(self, call: Call) -> None:
        self.add(self.charge_for(call))
        if not call.reused:
            self._longest_reply = max(self._longest_reply, _reply_size(call))

    def add(self, spent: Spent) -> None:
        self.usage += spent.usage
        self._tokens += spent.tokens
        self._cost += spent.cost

    def charge_for(self, call: Call) -> Spent:
        used = call.usage
        if call.reused:
            return Spent(used)
        prompt = call.estimate if used.input_tokens is None else used.input_tokens
        reply, cost = _reply_size(call), used.cost
        if cost is None and self.priced:
            cost = self._model_of(call.seat).cost(prompt, reply)
        return Spent(used, prompt + reply, cost or 0)

    @property
    def priced(self) -> bool:
        return bool(self.limits.cost)

    def take_turn(self, key: str) -> None:
        if key not in self._turns:
            if (most := self.limits.turns) and self.turns_left < 1:
                raise self._reached("turns", f"{most:,} turn{'s' * (most > 1)}")
            self._turns.add(key)

    @property
    def turns_left(self) -> float:
        return (self.limits.turns or math.inf) - self._earlier_turns - len(self._turns)

    @property
    def seconds(self) -> float:
        return self._seconds + (0 if self._since is None else time.monotonic() - self._since)

    def run_clock(self, running: bool) -> None:
        self._seconds, self._since = self.seconds, time.monotonic() if running else None

    def out_of_time(self) -> Suspension:
        return self._reached("seconds", f"{self.limits.seconds:g} seconds")

    @property
    def metered(self) -> bool:
        return bool(self.limits.tokens or self.limits.cost)

    def learn(self, model: Priced, predicted: int, size: int | None) -> None:
        """Note how far a prompt's size was underrated, so that later reservations allow for it."""
        worst = max(1.0, (size or 0) / max(predicted, 1))
        self._skew[model.name] = max(worst, (self._skew.get(model.name, 1.0) + worst) / 2)

    @asynccontextmanager
    async def reserved(
        self, model: Priced, prompt: int, cap: int, *, flexible: bool, least: int = 0
    ) -> AsyncIterator[int]:
        """Set aside the most that a call can use, and give its reply cap.

        Calls queue in order. One that does not fit waits for those in flight, which usually use
        less than they set aside. Only a call that cannot fit alone stops the run. A
        `flexible` cap is lowered first: to `least` at most or, without that, to what replies take.
        """
        async with self._queue:
            while True:
                # Until a model has counted one prompt, a crowd of guesses could all be too low.
                size = int(prompt * self._skew.get(model.name, 8.0 if self._in_flight else 1.0))
                if not self._in_flight or not self._shortfall(model, size, cap):
                    break
                self._settled.clear()
                await self._settled.wait()
            shortest = least or max(_SHORTEST_CAP, 2 * self._longest_reply) if flexible else cap
            while (short := self._shortfall(model, size, cap)) and cap > shortest:
                cap = max(shortest, cap * 3 // 4)
            if short:
                raise short
        tokens, cost = size + cap, model.cost(size, cap) or 0
        self._hold(1, tokens, cost)
        try:
            yield cap
        finally:
            self._hold(-1, -tokens, -cost)
            self._settled.set()

    def _hold(self, calls: int, tokens: int, cost: float) -> None:
        self._in_flight += calls
        self._held_tokens += tokens
        self._held_cost += cost

    def _shortfall(self, model: Priced, prompt: int, cap: int) -> Suspension | None:
        tokens, dollars = self.limits.tokens or math.inf, self.limits.cost
        if self._tokens + self._held_tokens + prompt + cap > tokens:
            spent = f"{self._tokens:,} are used, and the next call may take {prompt + cap:,}"
            return self._reached("tokens", f"{tokens:,} tokens ({spent})")
        if (
            dollars
            and self._cost + self._held_cost + (due := model.cost(prompt, cap) or 0) > dollars
        ):
            spent = f"${self._cost:.4f} is spent, and the next call may take ${due:.4f}"
            return self._reached("cost", f"${dollars:g} ({spent})")
        return None

    def _reached(self, key: str, amount: str) -> Suspension:
        reason = f"Reached the limit of {amount}. Raise limits.{key}{self.whose} and resume."
        return Suspension("limit", reason, key)

    def _recall(self, recorded: Iterable[Event]) -> None:
        began = None
        for event in recorded:
            if isinstance(event, Call):
                self.count(event)
            elif isinstance(event, Inner | Retry) and event.spent:
                self.add(event.spent)
            elif isinstance(event, Message | Pass) and _is_turn(event):
                self._turns.add(event.key)
            if isinstance(event, End):
                self._seconds, began = event.seconds, None
            elif isinstance(event, Call):
                # A killed run wrote no end, so its calls stand in for the clock.
                start = event.time - event.seconds
                self._seconds += event.time - max(start, began or start)
                began = event.time


def _reply_size(call: Call) -> int:
    reported = call.usage.output_tokens
    return estimate(call.text + call.reasoning) if reported is None else reported


def _is_turn(event: Event) -> bool:
    # A side job has a key below its turn's.
    return event.op == "ask" and "/" not in event.key
