"""Goes through the four stages, and holds a user's own stage to the same terms as a built-in."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from folkmoot.core.errors import RunError, suggest
from folkmoot.core.events import Message, Pass
from folkmoot.protocols.team.recruiting import line_up
from folkmoot.protocols.team.work import Verdict, Work
from folkmoot.text.authorship import one_line

Stage = Callable[[Work], Any]


async def solve(
    work: Work, *, recruit: Stage, decide: Stage, execute: Stage, evaluate: Stage
) -> None:
    floor, verdict = work.floor, Verdict(False)
    # Left unset, the result would be the last thing that anyone said.
    floor.set_result("")
    await floor.update({"accepted": False})
    while verdict.passed is False and work.round < work.team.rounds:
        work.round += 1
        work.execution = Verdict(None)
        await _assign(work, await _call(recruit, work))
        if await _adopt(work, await _call(decide, work)):
            work.execution = await verdict_of(work, "execute", await _call(execute, work))
            verdict = await verdict_of(work, "evaluate", await _call(evaluate, work))
        else:
            verdict = Verdict(False, work.advice, f"{work.solver} gave no answer")
        work.advice, accepted = verdict.text, verdict.passed is True
        told = f"{'Accepted' if accepted else 'Not accepted'} in round {work.round}: {verdict.why}."
        await floor.note(told, {"round": work.round, "accepted": accepted})
    if verdict.passed:
        await floor.update({"accepted": True})
    cause = "not_accepted" if verdict.passed is False else ""
    files = f" The files are in {floor.workspace}" if work.files else ""
    floor.set_result(work.answer or "", reason=told + files, cause=cause)


async def _call(stage: Stage, work: Work) -> Any:
    value = stage(work)
    return await value if inspect.isawaitable(value) else value


async def _assign(work: Work, given: object) -> None:
    given = {} if given is None else given
    if not isinstance(given, Mapping) or not all(isinstance(r, str) for r in given.values()):
        raise RunError(f'"recruit" must return a role for each seat by name, not {given!r:.60}.')
    seats = work.floor.seats
    for seat in given:
        if seat not in seats:
            raise RunError(
                f'"recruit" named "{seat}", who has no seat. {suggest(str(seat), seats)}'
            )
    roles = work.roles | {seat: one_line(role) for seat, role in given.items() if role.strip()}
    if roles != work.roles:
        work.roles = roles
        speaker = work.roster.recruiter or None
        await work.floor.tell(line_up(work), speaker=speaker, metadata={"roles": roles})


async def _adopt(work: Work, answer: object) -> bool:
    if isinstance(answer, str):
        answer = await work.floor.tell(answer, speaker=work.solver) if answer.strip() else None
    if answer is None or isinstance(answer, Pass):
        return False
    if not isinstance(answer, Message):
        raise RunError(f'"decide" must return a Message, text or None, not {answer!r:.60}.')
    # The reviews of an answer that is already the team's still hold.
    if work.answer is None or (answer.key, answer.content) != (work.answer.key, work.text):
        work.propose(answer)
    return True


async def verdict_of(work: Work, stage: str, given: object) -> Verdict:
    """Only True is a yes: text, a number or a forgotten `return` must not accept anything."""
    match given:
        case Verdict():
            return given
        case bool(passed):
            text = ""
        case (bool(passed), str(text)):
            pass
        case None if stage == "execute":
            return Verdict(None)
        case str(text) if stage == "execute":
            await _tell(work, text, None)
            return Verdict(None, text)
        case _:
            raise RunError(
                f'"{stage}" must return True or False, alone or with a text, not {given!r:.60}.'
            )
    await _tell(work, text, passed)
    said = text.strip().partition("\n")[0][:200].rstrip(".。")
    why = f"the check {'passed' if passed else 'failed'}"
    return Verdict(passed, text, f"{why} ({said})" if said else why)


async def _tell(work: Work, text: str, passed: bool | None) -> None:
    if text.strip():
        await work.floor.tell(text, metadata={"passed": passed})
