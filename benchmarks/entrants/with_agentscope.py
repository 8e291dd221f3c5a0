"""AgentScope, with its formatter for several agents. It stores nothing."""

import os
from functools import cache
from itertools import cycle, islice

from agentscope.agent import Agent
from agentscope.credential import OpenAICredential
from agentscope.formatter import OpenAIMultiAgentFormatter
from agentscope.message import UserMsg
from agentscope.model import OpenAIChatModel


@cache
def model():
    access = OpenAICredential(api_key="none", base_url=os.environ["OPENAI_BASE_URL"])
    formatter = OpenAIMultiAgentFormatter()
    return OpenAIChatModel(access, "gpt-4o-mini", stream=False, formatter=formatter)


async def talk(roles, topic, turns):
    seats, said = [Agent(name, role, model()) for name, role in roles.items()], []
    for seat in seats:
        await seat.observe(UserMsg("user", topic))
    for speaker in islice(cycle(seats), turns):
        said.append(await speaker.reply())
        for listener in seats:
            if listener is not speaker:
                await listener.observe(said[-1])
    return sum(bool(message.get_text_content()) for message in said)
