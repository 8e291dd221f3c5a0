"""Has a model write the role of each seat that asked for one."""

import asyncio
from functools import partial

from folkmoot.core.suspension import Suspension
from folkmoot.engine.floor import Floor
from folkmoot.engine.run import Run


async def write_personas(floor: Floor, run: Run) -> None:
    if wanting := [agent.name for agent in floor.agents if not isinstance(agent.role, str)]:
        await floor.parallel(*(partial(_write, run, seat) for seat in wanting))


async def _write(run: Run, seat: str, floor: Floor) -> None:
    words, tools = run.cast.wording_of(seat), await _tools(run, seat)
    cue = words("persona", name=seat, tools=tools and words("seat.tools", tools=tools))
    written = await floor.ask(
        seat, cue, remember=False, fresh=True, verbatim=True, purpose="persona"
    )
    if written:
        run.services.seats[seat].persona = written.content
    else:
        await floor.note(f"{seat} has no persona: {written.reason}", warning=True)


async def _tools(run: Run, seat: str) -> str:
    while True:
        listing = run.pace.launch(run.services.toolsets.list_for(seat))
        await asyncio.wait([listing])
        try:
            if not listing.cancelled():
                toolset = listing.result()
                return ", ".join(tool.name for tool in toolset.tools) if toolset else ""
        except Suspension as suspension:
            run.pace.suspend(suspension)
        await run.pace.park()
