"""Runs a bench's rows, many at once, until they or the budget run out."""

import asyncio
import time
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from folkmoot.bench.budget import Budget
from folkmoot.bench.folder import Folder
from folkmoot.bench.grading import Grader, Halt
from folkmoot.bench.jobs import Engine
from folkmoot.bench.plan import BenchPlan, Unit
from folkmoot.bench.results import ArmResult
from folkmoot.models import open_model
from folkmoot.store import SqliteStore

Stop = Literal["finished", "budget", "interrupted", "failed"]
_TICK = 1.0


@dataclass
class BenchRunner:
    plan: BenchPlan
    folder: Folder
    store: SqliteStore
    budget: Budget
    stop: Stop = "interrupted"
    reason: str = ""
    ran: int = 0
    """How many of the plan's runs have ended, in this command or an earlier one."""
    _known: dict[tuple[int, int], dict[str, ArmResult]] = field(default_factory=dict)
    _done: dict[tuple[int, int], list[ArmResult]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.folder.require_runs(self.store)
        held: dict[tuple[int, int], dict[str, ArmResult]] = defaultdict(dict)
        for result in self.folder.results():
            held[result.key][result.arm] = result
        arms = self.plan.arms
        for unit in self.plan.units:
            # The other arms may depend on the one that is tried again. Their runs are reused.
            known = held[unit.key]
            self._known[unit.key] = {} if any(r.provisional for r in known.values()) else known
            self.ran += len(self._known[unit.key].keys() & arms)
            if all(arm in self._known[unit.key] for arm in arms):
                self._done[unit.key] = [known[arm] for arm in arms]
        self.folder.keep_only(result for each in held.values() for result in each.values())
        if self.plan.limits.tokens or self.plan.limits.cost:
            model = open_model(self.plan.solver.model)
            for summary in self.store.summaries():
                if summary.start.run.startswith(f"{self.plan.id}-"):
                    self.budget.recall(self.store.events(summary.start.run), model)

    @property
    def results(self) -> list[ArmResult]:
        """Only of the rows that every arm has finished, since arms are compared row by row."""
        return [result for key in sorted(self._done) for result in self._done[key]]

    @property
    def finished(self) -> int:
        return len(self._done)

    async def run(self, engine: Engine, on_progress: Callable[[], None]) -> None:
        grader, began = Grader(self.plan, engine, self.store, self._count_run), time.monotonic()
        waiting = deque(unit for unit in self.plan.units if unit.key not in self._done)
        running: set[asyncio.Task[None]] = set()
        noted = 0.0
        try:
            while running or (waiting and not self.budget.empty):
                spent = time.monotonic() - began
                left = (self.plan.limits.seconds or float("inf")) - self.folder.seconds - spent
                if left <= 0:
                    break
                if spent - noted >= _TICK:
                    self.folder.note_time(noted := spent)
                room = min(self.plan.at_once, self.budget.rows_affordable(self.finished))
                while waiting and len(running) + 1 <= room and not self.budget.empty:
                    running.add(asyncio.create_task(self._take(grader, waiting.popleft())))
                ended, running = await asyncio.wait(
                    running, timeout=min(left, _TICK), return_when=asyncio.FIRST_COMPLETED
                )
                if errors := [error for task in ended if (error := task.exception())]:
                    raise errors[0]
                on_progress()
            self.stop = "finished" if self.finished == len(self._known) else "budget"
        except Exception as error:
            self.stop, self.reason = "failed", str(error)
            if not isinstance(error, Halt):
                raise
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)
            self.folder.note_time(time.monotonic() - began)

    def _count_run(self) -> None:
        self.ran += 1

    async def _take(self, grader: Grader, unit: Unit) -> None:
        known = self._known[unit.key]
        try:
            results = await grader.results(unit, known)
        except Halt as halt:
            # Calls in flight on other rows are paid for, and may yet finish those rows.
            if halt.ending.kind != "budget":
                raise
        else:
            self.folder.add(result for result in results if result.arm not in known)
            self._done[unit.key] = results
