"""Who works on the task, as what."""

from folkmoot.protocols.team.work import Work
from folkmoot.text.schemas import object_schema


def fixed(work: Work) -> dict[str, str]:
    return {}


async def experts(work: Work) -> dict[str, str]:
    floor, recruiter = work.floor, work.roster.recruiter
    again = bool(work.roles and work.advice)
    if work.roles and not again:
        return {}
    shown = [line_up(work), floor.exhibit("team.advice", work.advice)]
    said = await floor.ask(
        recruiter,
        floor.prompt(
            "team.recruit",
            names=work.members,
            solver=work.solver,
            again=floor.prompt("team.recruit_again") if again else "",
        ),
        schema=object_schema({seat: {"type": "string"} for seat in work.members}),
        remember=False,
        exhibits=shown if again else (),
        purpose="recruiting",
    )
    if not said:
        await floor.note(f"{recruiter} named no experts, so the roles stay.", warning=True)
    return dict(said.data) if said else {}


def line_up(work: Work) -> str:
    floor = work.floor
    lines = [floor.prompt("team.role", name=seat, role=role) for seat, role in work.roles.items()]
    return floor.prompt("team.line_up", roles="\n".join(lines))


RECRUIT = {"fixed": fixed, "experts": experts}
