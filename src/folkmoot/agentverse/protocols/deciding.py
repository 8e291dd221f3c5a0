"""The decision makers. Each is an order of turns, and a rule on who remembers what."""

from collections.abc import Awaitable, Callable, Sequence
from difflib import SequenceMatcher

from folkmoot.agentverse.protocols.memories import aside
from folkmoot.agentverse.protocols.panel import PLAN, TaskPanel, objections
from folkmoot.core.events import Message

MOST_LAPS = 4
"""Turns that each critic may have in a discussion that nobody ends."""


async def _vertical(panel: TaskPanel) -> Message | None:
    solver = panel.work.solver
    reviews = await panel.review(panel.work.critics, [solver])
    return await panel.solve([solver], critic_opinions=panel.quoted(objections(reviews)))


async def _solver_first(panel: TaskPanel) -> Message | None:
    work = panel.work
    if not (draft := await panel.solve(work.members)):
        return None
    asked = work.critics
    for _ in range(panel.rules.max_inner_turns):
        reviews = await panel.review(asked, work.members)
        if raised := objections(reviews):
            revised = await panel.solve(work.members, critic_opinions=panel.quoted(raised))
            if not revised:
                break
            draft, asked = revised, work.critics
        elif not (asked := _silent(asked, reviews)):
            break
    return draft


def _silent(asked: Sequence[str], reviews: Sequence[Message]) -> list[str]:
    """They have not agreed, so the review is not over."""
    return [seat for seat in asked if all(review.speaker != seat for review in reviews)]


async def _in_turn(panel: TaskPanel) -> None:
    for critic in panel.work.critics:
        await panel.review([critic], panel.work.members, any_words=True)


async def _horizontal(panel: TaskPanel) -> Message | None:
    await _in_turn(panel)
    return await panel.solve(())


async def _brainstorming(panel: TaskPanel) -> Message | None:
    await _in_turn(panel)
    members = panel.work.members
    summary = await panel.solve(members, {"label": "Summary From Previous Discussion"})
    # The memories take in the summary only when they are next brought up to date.
    for seat in members if summary else ():
        panel.troupe.memories[seat].clear()
    return summary


async def _concurrent(panel: TaskPanel) -> Message | None:
    work, last = panel.work, list[Message]()
    asked = work.critics
    for _ in range(panel.rules.max_inner_turns):
        reviews = await panel.review(asked, work.critics)
        if raised := objections(reviews):
            last, asked = raised, work.critics
        elif not (asked := _silent(asked, reviews)):
            break
    await panel.forward(last, work.solver)
    return await panel.solve(work.members, critic_opinions=panel.quoted(last))


async def _central(panel: TaskPanel) -> Message | None:
    work = panel.work
    voices = await panel.review(work.critics[:1], (), any_words=True)
    return await panel.solve((), chat_record="\n".join(voice.content for voice in voices))


async def _dynamic(panel: TaskPanel) -> Message | None:
    work, manager, picked = panel.work, panel.rules.seats("manager")[0], list[Message]()
    for _ in work.members:
        if not (raised := objections(await panel.review(work.critics, ()))):
            continue
        cue = await panel.prompt(
            manager, critic_opinions=panel.quoted(raised), previous_sentence=panel.quoted(picked)
        )
        if choice := await aside(panel.floor, manager, cue, "choice"):
            likeness = [_likeness(panel.troupe.names[each.speaker], choice) for each in raised]
            picked.append(raised[likeness.index(max(likeness))])
    await panel.forward(picked, work.solver)
    return await panel.solve([work.solver], critic_opinions=panel.quoted(picked))


def _likeness(name: str, choice: str) -> tuple[bool, float]:
    name, choice = name.casefold(), choice.casefold()
    return name in choice, SequenceMatcher(None, name, choice[:500]).ratio()


async def _with_tools(panel: TaskPanel) -> Message | None:
    work = panel.work
    panel.troupe.catch_up()
    panel.troupe.memories[work.solver].clear()
    for turn, critic in enumerate(work.critics * MOST_LAPS, 1):
        said = await panel.review([critic], work.members, any_words=True)
        if turn >= len(work.critics) and any("end" in each.metadata for each in said):
            break
    return await panel.solve(())


async def _dummy(panel: TaskPanel) -> Message | None:
    plan = panel.delivery(panel.floor.topic, (), {"stage": "decide"}, *PLAN)
    return await panel.troupe.tell(panel.work.solver, plan)


DECISION_MAKERS: dict[str, Callable[[TaskPanel], Awaitable[Message | None]]] = {
    "vertical": _vertical,
    "vertical-solver-first": _solver_first,
    "horizontal": _horizontal,
    "brainstorming": _brainstorming,
    "concurrent": _concurrent,
    "central": _central,
    "dynamic": _dynamic,
    "horizontal-tool": _with_tools,
    "dummy": _dummy,
}


def advised(panel: TaskPanel) -> list[str]:
    """Who finds the evaluator's advice in its history. The others have only `${advice}`."""
    members, critics = panel.work.members, panel.work.critics
    return {
        **dict.fromkeys(("vertical-solver-first", "horizontal", "brainstorming"), members),
        "central": critics[:1],
        "horizontal-tool": critics,
    }.get(panel.rules.decision_maker, [])
