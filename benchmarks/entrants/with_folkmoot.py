"""Folkmoot, with its store on."""

from folkmoot import Agent, Conversation


def conversation(roles, topic):
    seats = [Agent(name, role) for name, role in roles.items()]
    options = {"model": "openai:gpt-4o-mini", "limits": {"context": 120_000}, "store": "runs.db"}
    return Conversation(seats, topic, **options)


async def talk(roles, topic, turns):
    return len((await conversation(roles, topic).arun(max_turns=turns)).messages)


async def stream(roles, topic, turns, hear):
    async for event in conversation(roles, topic).stream(turns):
        if event.type == "token":
            hear(event.text)
