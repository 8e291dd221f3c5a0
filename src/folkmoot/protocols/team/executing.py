"""Tries the answer out: not at all, against tests, or with a seat's tools."""

from functools import partial
from typing import Any

from folkmoot.engine.floor import Floor
from folkmoot.protocols.team import harness
from folkmoot.protocols.team.work import Verdict, Work

_SHOWN = 2000
"""Characters of a test run that the seats are shown."""
_WHY = {
    "passed": "its tests passed, with {held} assertion(s)",
    "failed": "its tests failed",
    "no_code": "the answer holds no Python code",
    "no_tests": "no tests were written",
    "broken_tests": "the tests are not valid Python, so they never ran",
    "unchecked": "the tests asserted nothing about the code",
    "timeout": "the tests ran out of time",
    "memory": "the tests ran out of memory",
    "output": "the tests printed too much",
    "unsupported": "the sandbox lacks something that is used, so the code may be right ({cause})",
}


def none(work: Work) -> None:
    """The answer is words, and there is nothing to try."""


async def tools(work: Work) -> Verdict:
    """What came of a plan answers the task, so the report takes the plan's place."""
    floor, seat = work.floor, work.roster.executor
    cue = work.cue(seat, floor.prompt("team.carry_out"))
    report = await floor.ask(seat, cue, exhibits=work.exhibits(), verbatim=True, required=True)
    if not report:
        return Verdict(False, why=f"{seat} did not carry out the plan")
    work.propose(report)
    return Verdict(None)


async def tests(work: Work) -> Verdict:
    floor = work.floor
    if not (code := harness.code_in(work.text)):
        # The result should hold the code that the workspace does.
        if earlier := work.kept.get("code"):
            work.propose(earlier)
        return await _report(work, {"status": "no_code"})
    work.kept["code"] = work.answer
    await save(work, harness.SOLUTION, code)
    if not (checks := await _tests_for(work)):
        return await _report(work, {"status": "no_tests"})
    await save(work, harness.TESTS, harness.test_file(code, checks))
    trial = partial(harness.run_tests, code, checks, work.team.sandbox)
    return await _report(work, await floor.record("tests", trial, idempotent=True))


async def _tests_for(work: Work) -> str:
    floor, seat, earlier = work.floor, work.roster.executor, work.kept.get("tests", "")
    words = floor.prompt("team.test", again=floor.prompt("team.test_again") if earlier else "")
    said = await floor.ask(
        seat,
        work.cue(seat, words),
        verbatim=True,
        check=lambda said: (
            None if earlier or harness.tests_in(said.content) else floor.prompt("team.test_form")
        ),
    )
    checks: str = harness.tests_in(said.content) or earlier
    work.kept["tests"] = checks
    return checks


async def save(work: Work, name: str, text: str) -> None:
    written = work.kept.setdefault("written", {})
    data = f"{text.rstrip()}\n".encode()
    write = partial(_write, work.floor, work.solver, name, data, written.get(name))
    done = await work.floor.record(f"write {name}", write, idempotent=True)
    written[name] = data
    if isinstance(done, dict):
        await work.floor.note(done["warning"], warning=True)
    if name not in work.files:
        work.files.append(name)


def _write(
    floor: Floor, seat: str, name: str, data: bytes, earlier: bytes | None
) -> str | dict[str, str]:
    from folkmoot.tools.workspace import Workspace, fingerprint

    ours = None if earlier is None else fingerprint(earlier)
    kept = Workspace(floor.workspace, floor.privacy(), seat).write(name, data, ours)
    return {"warning": kept} if kept else name


async def _report(work: Work, found: dict[str, Any]) -> Verdict:
    status, held, detail = found["status"], found.get("held", 0), found.get("detail", "").strip()
    text = work.floor.prompt(
        f"team.tests_{status}", count=held, detail=work.floor.quote(detail[-_SHOWN:])
    )
    await work.floor.tell(text, metadata={"tests": status, "held": held})
    why = _WHY[status].format(held=held, cause=detail.rpartition("\n")[2][:200])
    return Verdict(status == "passed", text, why)


EXECUTE = {"none": none, "tests": tests, "tools": tools}
