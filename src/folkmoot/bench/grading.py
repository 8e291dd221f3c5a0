"""Runs one row through every arm, and scores each arm's answer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from folkmoot.bench.conditions import TEAM
from folkmoot.bench.jobs import Ending, Engine, Job
from folkmoot.bench.marking import marked, own_end, response_of, with_mark
from folkmoot.bench.plan import BenchPlan, Unit
from folkmoot.bench.results import ArmResult, cost_of, is_estimated, tokens_of
from folkmoot.bench.scoring.scorers import Mark
from folkmoot.core.events import End, Event
from folkmoot.report.usage import total_usage
from folkmoot.scenario.variables import topic_of
from folkmoot.store import RunStore


class Halt(Exception):
    """The bench cannot go on, and this row is left unfinished."""

    def __init__(self, ending: Ending) -> None:
        super().__init__(ending.reason)
        self.ending = ending


@dataclass(frozen=True, slots=True)
class Grader:
    plan: BenchPlan
    engine: Engine
    store: RunStore
    on_run: Callable[[], None]

    async def results(self, unit: Unit, known: Mapping[str, ArmResult]) -> list[ArmResult]:
        done = dict(known)
        for arm in self.plan.arms:
            if arm not in done:
                done[arm] = await self._run(arm, unit, done.get(TEAM))
                self.on_run()
        await self._judge(unit, done, [arm for arm in self.plan.arms if arm not in known])
        return [done[arm] for arm in self.plan.arms]

    async def rescored(self, unit: Unit, known: Mapping[str, ArmResult]) -> list[ArmResult]:
        """The same responses, marked by the plan's scorer. Only a judge is ever called."""
        assert self.plan.scorer
        done = {}
        for arm, result in known.items():
            fresh = replace(result, judge_run=None, judge_tokens=0, judge_cost=0.0)
            events = self.store.events(result.run)
            done[arm] = await marked(fresh, unit.row, self.plan.scorer, events)
        await self._judge(unit, done, list(done))
        return list(done.values())

    async def _run(self, arm: str, unit: Unit, team: ArmResult | None) -> ArmResult:
        plan, row = self.plan, unit.row
        ending, events = await self._performed(job := self._afresh(plan.job(arm, unit, team)))
        done, end = ending.kind == "done", own_end(events)
        events = events[: end.seq] if end and done else events
        result = ArmResult(
            arm=arm,
            member=member.name if (member := plan.member_of(arm)) else "",
            row=row.number,
            repeat=unit.repeat,
            run=job.run,
            status="ok" if done else "failed",
            score=None,
            target=row.target,
            gaps=end.gaps if end and done else [],
            tokens=tokens_of(events),
            estimated=is_estimated(events),
            calls=total_usage(events).calls,
            cost=cost_of(events, plan.price),
            detail="" if done else ending.reason,
            provisional=ending.kind == "outage" or _lost_a_seat(end),
            input=topic_of(job.scenario),
            response=response_of(events) if done else None,
        )
        return await marked(result, row, plan.scorer, events) if plan.scorer else result

    async def _judge(self, unit: Unit, done: dict[str, ArmResult], arms: list[str]) -> None:
        scorer, yardstick = self.plan.scorer, done.get(self.plan.solo_arms[0])
        for arm in arms if scorer and scorer.judged else ():
            if done[arm].status == "ok":
                done[arm] = await self._judged(done[arm], unit, yardstick)

    async def _judged(self, result: ArmResult, unit: Unit, solo: ArmResult | None) -> ArmResult:
        rival = None
        if self.plan.scorer and self.plan.scorer.name == "pairwise" and not unit.row.targets:
            if solo and result.arm == solo.arm:
                return with_mark(result, Mark(0.5, detail="The others are compared with it."))
            if not (rival := solo.answer if solo else None):
                return with_mark(result, Mark(0, "unscored", "There is no solo answer to compare."))
        job = self.plan.judging(result.arm, unit, result.answer or "", rival)
        ending, events = await self._performed(job)
        mark, end = Mark(0, "unscored", f"The judge failed. {ending.reason}"), own_end(events)
        if ending.kind == "done" and end and isinstance(verdict := end.result, dict):
            mark = Mark(verdict["score"], detail=verdict["detail"])
        return replace(
            with_mark(result, mark),
            provisional=ending.kind == "outage",
            judge_run=job.run,
            judge_tokens=tokens_of(events),
            judge_cost=total_usage(events).cost,
        )

    def _afresh(self, job: Job) -> Job:
        """A pass is final, so a run that went on through an outage is tried again as another."""
        run, tries = job.run, 1
        while _lost_a_seat(own_end(self.store.events(run))):
            run = f"{job.run}-try{(tries := tries + 1)}"
        return replace(job, run=run)

    async def _performed(self, job: Job) -> tuple[Ending, list[Event]]:
        events = self.store.events(job.run)
        if any(isinstance(event, End) and event.status == "finished" for event in events):
            return Ending("done"), events
        ending = await self.engine.perform(job)
        if ending.kind in ("budget", "lasting"):
            raise Halt(ending)
        return ending, self.store.events(job.run)


def _lost_a_seat(end: End | None) -> bool:
    return bool(end and end.status == "finished" and any(g["cause"] == "outage" for g in end.gaps))
