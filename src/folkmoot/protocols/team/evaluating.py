"""Whether the work is accepted. Code decides, from typed answers, and silence is never a yes."""

from collections.abc import Mapping

from folkmoot.protocols.team.work import Verdict, Work
from folkmoot.text.schemas import object_schema

_SCORE = {"type": "integer", "minimum": 1, "maximum": 10}
_CRITERIA = ("correctness", "completeness")


def execution(work: Work) -> Verdict:
    if work.execution.passed is None:
        return Verdict(None, why="nothing checked it")
    return work.execution


async def review(work: Work) -> Verdict:
    if work.execution.passed is False or not work.critics:
        return execution(work)
    objectors = await work.review()
    absent = {agent.name for agent in work.floor.agents if agent.absent}
    silent = [seat for seat in work.critics if seat not in work.reviews and seat not in absent]
    if not objectors and not silent:
        return Verdict(True, why=_with_execution(work, "every critic agreed"))
    groups = {"objected": objectors, "gave no review": silent}
    why = ", and ".join(f"{_some(seats)} {what}" for what, seats in groups.items() if seats)
    return Verdict(False, "\n".join(work.reviews[seat][1] for seat in objectors), why)


async def rubric(work: Work) -> Verdict:
    if work.execution.passed is False:
        return work.execution
    floor, seat, mark = work.floor, work.roster.evaluator, work.team.pass_mark
    given = work.team.rubric or {name: floor.prompt(f"team.{name}") for name in _CRITERIA}
    criteria = given if isinstance(given, Mapping) else dict.fromkeys(given, "")
    lines = [f"- {name}: {about}" if about else f"- {name}" for name, about in criteria.items()]
    scores = object_schema(dict.fromkeys(criteria, _SCORE))
    said = await floor.ask(
        seat,
        floor.prompt("team.score", rubric="\n".join(lines), mark=mark),
        schema=object_schema({"advice": {"type": "string"}, "scores": scores}),
        remember=False,
        fresh=True,
        exhibits=work.exhibits(),
        purpose="evaluation",
    )
    if not said:
        return Verdict(False, why=f"{seat} gave no scores")
    given_scores = {name: said.data["scores"][name] for name in criteria}
    listed = ", ".join(f"{name} {score}/10" for name, score in given_scores.items())
    text = floor.prompt("team.scores", scores=listed, advice=said.data["advice"].strip())
    await floor.tell(text, speaker=seat, metadata={"scores": given_scores})
    if low := [name for name, score in given_scores.items() if score < mark]:
        return Verdict(False, text, f"{seat} scored it below {mark} on {', '.join(low)}")
    if "shortened" in said.flags:
        return Verdict(False, text, f"{seat} had room to read only a part of it")
    return Verdict(True, text, _with_execution(work, f"{seat} gave no score below {mark}"))


def _with_execution(work: Work, why: str) -> str:
    return f"{work.execution.why}, and {why}" if work.execution.passed else why


def _some(seats: list[str]) -> str:
    return ", ".join(seats) if len(seats) < 5 else f"{len(seats)} critics"


EVALUATE = {"review": review, "rubric": rubric, "execution": execution}
