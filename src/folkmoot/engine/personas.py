"""Has a model write the role of each seat that asked for one."""

from functools import partial

from folkmoot.engine.floor import Floor


async def write_personas(floor: Floor, personas: dict[str, str]) -> None:
    wanting = [agent for agent in floor.agents if not isinstance(agent.role, str)]

    async def write(name: str, branch: Floor) -> None:
        cue = branch.prompt("persona", name=name, tools="")
        written = await branch.ask(
            name, cue, remember=False, fresh=True, verbatim=True, purpose="persona"
        )
        if written:
            personas[name] = written.content
        else:
            await branch.note(f"{name} has no persona: {written.reason}", warning=True)

    if wanting:
        await floor.parallel(*(partial(write, agent.name) for agent in wanting))
