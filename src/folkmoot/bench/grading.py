"""Runs one row through every arm, and scores each arm's answer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from folkmoot.bench.conditions import TEAM
from folkmoot.bench.jobs import Ending, Engine, Job
from folkmoot.bench.plan import BenchPlan, Unit
from folkmoot.bench.results import ArmResult, is_estimated, tokens_of
from folkmoot.bench.scoring.scorers import Mark, Scorer
from folkmoot.core.events import End, Event, Message
from folkmoot.report.text import as_text
from folkmoot.report.usage import total_usage
from folkmoot.scenario.variables import topic_of
from folkmoot.store import SqliteStore


class Halt(Exception):
    """The bench cannot go on, and this row is left unfinished."""

    def __init__(self, ending: Ending) -> None:
        super().__init__(ending.reason)
        self.ending = ending


@dataclass(frozen=True, slots=True)
class Grader:
    plan: BenchPlan
    engine: Engine
    store: SqliteStore
    on_run: Callable[[], None]

    async def results(self, unit: Unit, known: Mapping[str, ArmResult]) -> list[ArmResult]:
        done = dict(known)
        for arm in self.plan.arms:
            if arm not in done:
                done[arm] = await self._run(arm, unit, done[TEAM].tokens if TEAM in done else 0)
                self.on_run()
        scorer = self.plan.scorer
        for arm in self.plan.arms if scorer and scorer.judged else ():
            if arm not in known and done[arm].status == "ok":
                done[arm] = await self._judged(done[arm], unit, done.get("solo"))
        return [done[arm] for arm in self.plan.arms]

    async def _run(self, arm: str, unit: Unit, tokens: int) -> ArmResult:
        job, scorer, row = self.plan.job(arm, unit, tokens), self.plan.scorer, unit.row
        ending, events = await self._performed(job)
        usage, said = total_usage(events), _result(events) if ending.kind == "done" else None
        result = ArmResult(
            arm=arm,
            row=row.number,
            repeat=unit.repeat,
            run=job.run,
            status="ok" if ending.kind == "done" else "failed",
            score=0.0 if scorer else None,
            target=row.target,
            tokens=tokens_of(events),
            estimated=is_estimated(events),
            calls=usage.calls,
            cost=usage.cost,
            detail="" if ending.kind == "done" else ending.reason,
            provisional=ending.kind == "outage",
            input=topic_of(job.scenario),
            response=None if said is None else as_text(said),
        )
        if scorer is None:
            return result
        if result.status == "ok":
            if (answer := scorer.extract(result.response or "", row)) is None:
                result = replace(result, status="unparsed", detail="The result holds no answer.")
            elif scorer.judged:
                return replace(result, answer=answer)
            else:
                result = _marked(replace(result, answer=answer), await scorer.mark(answer, row))
        if scorer.judged or arm in ("solo", "vote"):
            return result
        return replace(result, first_score=await self._first(scorer, events, result, unit))

    async def _first(
        self, scorer: Scorer, events: Sequence[Event], result: ArmResult, unit: Unit
    ) -> float | None:
        """A team's solver is known. Elsewhere it is the first seat to state an answer."""
        said = [e for e in events if isinstance(e, Message) and e.origin != "outside"]
        author = next((e.author for e in reversed(events) if isinstance(e, End)), None)
        solver = self.plan.solver
        said = (
            [m for m in said if solver.role and m.speaker == solver.name]
            or [m for m in said if m.origin == "seat" and scorer.is_stated(m.content, unit.row)]
            or [m for m in said if m.speaker == author]
        )
        if not said:
            return None
        if (answer := scorer.extract(said[0].content, unit.row)) == result.answer:
            return result.score
        return 0.0 if answer is None else (await scorer.mark(answer, unit.row)).score

    async def _judged(self, result: ArmResult, unit: Unit, solo: ArmResult | None) -> ArmResult:
        rival = None
        if self.plan.scorer and self.plan.scorer.name == "pairwise" and not unit.row.targets:
            if result.arm == "solo":
                return _marked(result, Mark(0.5, detail="It is what the others are compared with."))
            if not (rival := solo.answer if solo else None):
                return _marked(result, Mark(1, detail="There is no solo answer to compare with."))
        job = self.plan.judging(result.arm, unit, result.answer or "", rival)
        ending, events = await self._performed(job)
        mark = Mark(0, "unscored", f"The judge failed. {ending.reason}")
        if ending.kind == "done" and isinstance(verdict := _result(events), dict):
            mark = Mark(verdict["score"], detail=verdict["detail"])
        return replace(
            _marked(result, mark),
            provisional=ending.kind == "outage",
            judge_run=job.run,
            judge_tokens=tokens_of(events),
            judge_cost=total_usage(events).cost,
        )

    async def _performed(self, job: Job) -> tuple[Ending, list[Event]]:
        events = self.store.events(job.run)
        if any(isinstance(event, End) and event.status == "finished" for event in events):
            return Ending("done"), events
        ending = await self.engine.perform(job)
        if ending.kind in ("budget", "lasting"):
            raise Halt(ending)
        return ending, self.store.events(job.run)


def _marked(result: ArmResult, mark: Mark) -> ArmResult:
    return replace(result, score=float(mark.score), status=mark.status, detail=mark.detail)


def _result(events: Sequence[Event]) -> object:
    return next((event.result for event in reversed(events) if isinstance(event, End)), None)
