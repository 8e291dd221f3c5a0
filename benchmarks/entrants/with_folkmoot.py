"""Folkmoot, with its store on."""

from folkmoot import Agent, Conversation


async def talk(roles, topic, turns):
    seats = [Agent(name, role) for name, role in roles.items()]
    options = {"model": "openai:gpt-4o-mini", "limits": {"context": 120_000}, "store": "runs.db"}
    return len((await Conversation(seats, topic, **options).arun(max_turns=turns)).messages)
