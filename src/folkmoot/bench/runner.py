"""Runs a bench's rows, many at once, until they or the budget run out."""

import asyncio
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from folkmoot.bench.budget import Budget
from folkmoot.bench.folder import Folder
from folkmoot.bench.grading import Grader, Halt
from folkmoot.bench.jobs import Engine
from folkmoot.bench.members import as_planned, best_is_known, best_member
from folkmoot.bench.plan import BenchPlan, Unit
from folkmoot.bench.results import ArmResult
from folkmoot.models import open_model
from folkmoot.store import RunStore

Stop = Literal["finished", "budget", "interrupted", "failed"]
Key = tuple[int, int]
_TICK = 1.0


@dataclass
class BenchRunner:
    plan: BenchPlan
    folder: Folder
    store: RunStore
    budget: Budget
    stop: Stop = "interrupted"
    reason: str = ""
    ran: int = 0
    """How many of the plan's runs have ended, in this command or an earlier one."""
    held: dict[Key, dict[str, ArmResult]] = field(default_factory=lambda: defaultdict(dict))
    """Every result so far, under its arm as the plan calls it."""
    _open: set[Key] = field(default_factory=set)
    """The units that have a result from an outage, and have not yet been tried again."""

    def __post_init__(self) -> None:
        self.folder.require_runs(self.store)
        stored = self.folder.results()
        self._hold(as_planned(self.plan, result) for result in stored)
        self._open = {result.key for result in stored if result.provisional}
        self.folder.keep_only(stored)
        self._count_runs()
        if self.plan.limits.tokens or self.plan.limits.cost:
            model = open_model(self.plan.members[0].model)
            for summary in self.store.summaries():
                if summary.start.run.startswith(f"{self.plan.id}-"):
                    self.budget.recall(self.store.events(summary.start.run), model)

    @property
    def results(self) -> list[ArmResult]:
        """Only of the rows that every arm has finished, since arms are compared row by row."""
        arms = self.plan.arms
        return [self.held[unit.key][arm] for unit in self._units(done=True) for arm in arms]

    @property
    def finished(self) -> int:
        return len(self._units(done=True))

    async def run(self, engine: Engine, on_progress: Callable[[], None]) -> None:
        began = time.monotonic()
        try:
            await self._run_arms(engine, on_progress, began)
            ready = self.stop == "finished" and self.plan.waiting_arms
            if ready and best_is_known(self.plan, self.results):
                self.plan = replace(self.plan, best=best_member(self.plan, self.results))
                self.stop = "interrupted"
                self._count_runs()
                await self._run_arms(engine, on_progress, began)
        except Exception as error:
            self.stop, self.reason = "failed", str(error)
            if not isinstance(error, Halt):
                raise
        finally:
            if not self.finished:
                # What the team and its members did can be reported without the other baselines.
                self.plan = replace(self.plan, best="")
            self.folder.note_time(time.monotonic() - began)

    async def rescore(self, engine: Engine, on_progress: Callable[[], None]) -> None:
        """Nothing changes unless every response has been marked."""
        grader, self.ran = Grader(self.plan, engine, self.store, lambda: None), 0
        slots, self._open = asyncio.Semaphore(self.plan.at_once), set()

        async def again(unit: Unit) -> list[ArmResult]:
            async with slots:
                results = await grader.rescored(unit, self.held[unit.key])
            self.ran += len(results)
            on_progress()
            return results

        try:
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(again(unit)) for unit in self.plan.units]
        except ExceptionGroup as errors:
            if not isinstance(halt := errors.exceptions[0], Halt):
                raise halt from None
            self.stop = "budget" if halt.ending.kind == "budget" else "failed"
            self.reason = str(halt)
            return
        self._hold(result for task in tasks for result in task.result())
        self.folder.rescored = True
        if self.plan.waiting_arms:
            ran = {result.member for result in self.all_results if result.arm not in self.plan.arms}
            best = best_member(self.plan, self.results)
            self.plan = replace(self.plan, best=best if best in ran else min(ran, default=""))
        self.stop = "budget" if self._units(done=False) else "finished"

    @property
    def all_results(self) -> list[ArmResult]:
        return [result for key in sorted(self.held) for result in self.held[key].values()]

    async def _run_arms(
        self, engine: Engine, on_progress: Callable[[], None], began: float
    ) -> None:
        grader = Grader(self.plan, engine, self.store, self._count_run)
        waiting, noted = deque(self._units(done=False)), 0.0
        running: set[asyncio.Task[bool]] = set()
        done = self.plan.size - len(waiting)
        try:
            while running or (waiting and not self.budget.empty):
                spent = time.monotonic() - began
                left = (self.plan.limits.seconds or float("inf")) - self.folder.seconds - spent
                if left <= 0:
                    break
                if spent - noted >= _TICK:
                    self.folder.note_time(noted := spent)
                room = min(self.plan.at_once, self.budget.rows_affordable(done))
                while waiting and len(running) + 1 <= room and not self.budget.empty:
                    running.add(asyncio.create_task(self._take(grader, waiting.popleft())))
                ended, running = await asyncio.wait(
                    running, timeout=min(left, _TICK), return_when=asyncio.FIRST_COMPLETED
                )
                if errors := [error for task in ended if (error := task.exception())]:
                    raise errors[0]
                done += sum(task.result() for task in ended)
                on_progress()
            self.stop = "finished" if done == self.plan.size else "budget"
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)

    def _units(self, *, done: bool) -> list[Unit]:
        arms = set(self.plan.arms)
        return [unit for unit in self.plan.units if (arms <= self._known(unit).keys()) == done]

    def _known(self, unit: Unit) -> dict[str, ArmResult]:
        """The other arms may depend on one that is tried again. Their runs are reused."""
        return {} if unit.key in self._open else self.held[unit.key]

    def _hold(self, results: Iterable[ArmResult]) -> None:
        for result in results:
            self.held[result.key][result.arm] = result

    def _count_runs(self) -> None:
        arms = self.plan.arms
        self.ran = sum(len(self._known(unit).keys() & arms) for unit in self.plan.units)

    def _count_run(self) -> None:
        self.ran += 1

    async def _take(self, grader: Grader, unit: Unit) -> bool:
        known = self._known(unit)
        try:
            results = await grader.results(unit, known)
        except Halt as halt:
            # Calls in flight on other rows are paid for, and may yet finish those rows.
            if halt.ending.kind != "budget":
                raise
            return False
        self.folder.add(result for result in results if result.arm not in known)
        if unit.key in self._open:
            self._open.remove(unit.key)
            self.held[unit.key].clear()
        self._hold(results)
        return True
