"""How the members arrive at an answer."""

from itertools import dropwhile

from folkmoot.core.events import Message
from folkmoot.protocols.team.work import Work


async def critics(work: Work) -> Message | None:
    answer = await work.solve()
    for _ in range(work.team.revisions if answer else 0):
        if not await work.review() or not await work.solve():
            break
    return answer and work.answer


async def discussion(work: Work) -> Message | None:
    floor = work.floor
    for seat in work.critics:
        words = floor.prompt("team.discuss_again" if work.answer else "team.discuss", name=seat)
        await floor.ask(seat, work.cue(seat, words))
    return await work.solve(floor.prompt("team.sum_up") if work.critics else None)


async def pipeline(work: Work) -> Message | None:
    """A hand-off stands in later rounds, unless its seat or an earlier one has a new role."""
    floor, done = work.floor, work.kept.setdefault("handed over", {})
    line = work.members[: work.members.index(work.solver) + 1]

    def stands(seat: str) -> bool:
        return bool(done.get(seat) == work.roles.get(seat, ""))

    for seat in dropwhile(stands, line[:-1]):
        words = floor.prompt("team.hand_off", name=seat, next=line[line.index(seat) + 1])
        if await floor.ask(seat, work.cue(seat, words), verbatim=True):
            done[seat] = work.roles.get(seat, "")
    return await work.solve()


DECIDE = {"critics": critics, "discussion": discussion, "pipeline": pipeline}
