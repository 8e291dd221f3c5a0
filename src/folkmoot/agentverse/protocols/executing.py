"""The executors: tests in the sandbox, the coverage of some words, or seats with tools."""

import re
from collections.abc import Awaitable, Callable
from functools import partial

from folkmoot.agentverse.protocols.actions import as_object
from folkmoot.agentverse.protocols.labels import ParsedReply, ParserError, pair
from folkmoot.agentverse.protocols.panel import TaskPanel
from folkmoot.agentverse.protocols.parsers import pairs_in
from folkmoot.agentverse.protocols.troupe import Delivery
from folkmoot.agentverse.tool_names import SUBMIT
from folkmoot.core.events import Message
from folkmoot.core.word_forms import missing
from folkmoot.protocols.team import harness
from folkmoot.protocols.team.executing import save
from folkmoot.protocols.team.work import Verdict
from folkmoot.text.reply_markup import calls_in

_SHOWN = 2000


def _result(panel: TaskPanel, text: str) -> Delivery:
    work, rules = panel.work, panel.rules
    receivers = rules.seats("evaluator") if rules.evaluator == "basic-message" else []
    if rules.add_execution_result_to_critic:
        receivers += work.critics
    if rules.add_execution_result_to_solver:
        receivers.append(work.solver)
    return panel.delivery(text, receivers, {"stage": "execute"}, "result")


async def _reported(panel: TaskPanel, text: str) -> Verdict:
    await panel.troupe.tell(None, _result(panel, text))
    return Verdict(None, text)


async def _none(panel: TaskPanel) -> Verdict:
    return Verdict(None)


async def _code_test(panel: TaskPanel) -> Verdict:
    work, floor = panel.work, panel.floor
    code = harness.code_in(work.text) or work.text
    await save(work, "tmp/main.py", code)
    found = {"status": "no_tests"}
    if tests := work.kept.get("tests") or await _write_tests(panel):
        work.kept["tests"] = tests
        trial = partial(harness.run_tests, code, tests, "auto", seconds=panel.rules.timeout)
        found = await floor.record("tests", trial, idempotent=True)
    detail, count = found.get("detail", "").strip()[-_SHOWN:], found.get("held", 0)
    told = floor.prompt(f"team.tests_{found['status']}", count=count, detail=detail)
    return await _reported(panel, told)


async def _write_tests(panel: TaskPanel) -> str:
    def deliver(said: Message, reading: ParsedReply) -> Delivery:
        if not (tests := harness.tests_in(reading.text)):
            raise ParserError("tests")
        return Delivery(tests, ())

    seat = panel.rules.seats("executor")[0]
    if said := (await panel.troupe.ask({seat: await panel.prompt(seat)}, deliver))[seat]:
        await save(panel.work, "tmp/test_main.py", said.content)
    return said.content


async def _coverage(panel: TaskPanel) -> Verdict:
    words, wanted = panel.troupe.words, concepts_in(panel.floor.topic)
    absent = missing(wanted, panel.work.text)
    share = f"{1 - len(absent) / max(len(wanted), 1):.0%}"
    left = ", ".join(absent) or words("coverage.none")
    return await _reported(panel, words("coverage.result", share=share, missing=left))


def concepts_in(task: str) -> list[str]:
    """A list as Python, JSON or a person writes it. Words that lead up to it are no part of it."""
    listing = found[1] if (found := re.search(r"\[(.*)\]", task, re.S)) else task
    listing = re.split("[:：]", listing)[-1].strip()
    items = re.split("[,，、;\n]" if re.search("[,，、;\n]", listing) else r"\s+", listing)
    return list(dict.fromkeys(filter(None, (item.strip(" \t\"'.。") for item in items))))


async def _with_tools(panel: TaskPanel) -> Verdict:
    troupe, tasks = panel.troupe, _tasks(panel)
    prompts = {
        seat: await panel.prompt(seat, solution="\n".join(own)) for seat, own in tasks.items()
    }

    def result(seat: str, text: str) -> Delivery:
        given = _result(panel, text)
        return Delivery(text, [*(given.receivers or ()), seat], given.metadata, given.shown)

    def deliver(said: Message, reading: ParsedReply) -> Delivery:
        return result(said.speaker, _submitted(panel, said.key) or reading.text or said.content)

    reports = []
    for seat, said in (await troupe.ask(prompts, deliver)).items():
        # A model may well have nothing to add to what it has submitted.
        if not said and (conclusion := _submitted(panel, said.key)):
            said = await troupe.tell(seat, result(seat, conclusion))
        reports += [said] if said else []
    return Verdict(None, panel.quoted(reports))


def _tasks(panel: TaskPanel) -> dict[str, list[str]]:
    """By executor. Each keeps to one name for the run, unless there are more names than seats."""
    seats, known = panel.rules.seats("executor"), panel.work.kept.setdefault("executors", {})
    plans = [*filter(None, map(pair, pairs_in(panel.work.text)))]
    tasks: dict[str, list[str]] = {}
    for name, task in plans or [(seats[0], panel.work.text)]:
        if name not in known:
            free = [seat for seat in seats if seat not in tasks]
            known[name] = min(free or seats, key=list(known.values()).count)
        if known[name] not in tasks:
            panel.troupe.names[known[name]] = name
        tasks.setdefault(known[name], []).append(task)
    return tasks


def _submitted(panel: TaskPanel, turn: str) -> str:
    """The turn's calls are over, so a rerun finds the same ones."""
    made = (call for each in panel.floor.calls if each.key == turn for call in calls_in(each))
    given = [as_object(call.arguments) or {} for call in made if call.name == SUBMIT]
    return str(given[-1].get("conclusion") or "").strip() if given else ""


EXECUTORS: dict[str, Callable[[TaskPanel], Awaitable[Verdict]]] = {
    "none": _none,
    "dummy": lambda panel: _reported(panel, panel.work.text),
    "code-test": _code_test,
    "coverage-test": _coverage,
    "tool-using": _with_tools,
}
