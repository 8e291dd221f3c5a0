"""AgentScope, with its formatter for several agents. It stores nothing."""

import os
from functools import cache
from itertools import cycle, islice

from agentscope.agent import Agent
from agentscope.credential import OpenAICredential
from agentscope.event import TextBlockDeltaEvent
from agentscope.formatter import OpenAIMultiAgentFormatter
from agentscope.message import Msg, UserMsg
from agentscope.model import OpenAIChatModel


@cache
def model(streams):
    access = OpenAICredential(api_key="none", base_url=os.environ["OPENAI_BASE_URL"])
    formatter = OpenAIMultiAgentFormatter()
    return OpenAIChatModel(access, "gpt-4o-mini", stream=streams, formatter=formatter)


async def streamed(speaker, hear):
    async for event in speaker.reply_stream(yield_final_msg=True):
        if isinstance(event, TextBlockDeltaEvent):
            hear(event.delta)
        elif isinstance(event, Msg):
            message = event
    return message


async def talk(roles, topic, turns, hear=None):
    seats, said = [Agent(name, role, model(bool(hear))) for name, role in roles.items()], []
    for seat in seats:
        await seat.observe(UserMsg("user", topic))
    for speaker in islice(cycle(seats), turns):
        said.append(await (streamed(speaker, hear) if hear else speaker.reply()))
        for listener in seats:
            if listener is not speaker:
                await listener.observe(said[-1])
    return sum(bool(message.get_text_content()) for message in said)


stream = talk
