"""The least that could do it: no store, retries, prices or checks."""

import os
from functools import cache
from itertools import cycle, islice

import aiohttp
import msgspec


@cache
def session():
    kind = {"Content-Type": "application/json"}
    return aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0), headers=kind)


async def streamed(response, hear):
    pieces = []
    async for line in response.content:
        if line.startswith(b"data: {"):
            delta = msgspec.json.decode(line[6:])["choices"][0]["delta"]
            if piece := delta.get("content"):
                pieces.append(piece)
                hear(piece)
    return {"role": "assistant", "content": "".join(pieces)}


async def talk(roles, topic, turns, hear=None):
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    views = {name: [{"role": "system", "content": f"{roles[name]} {topic}"}] for name in roles}
    for speaker in islice(cycle(roles), turns):
        body = {"model": "gpt-4o-mini", "messages": views[speaker], "stream": bool(hear)}
        async with session().post(url, data=msgspec.json.encode(body)) as response:
            if hear:
                said = await streamed(response, hear)
            else:
                said = msgspec.json.decode(await response.read())["choices"][0]["message"]
        heard = {"role": "user", "content": f"{speaker}: {said['content']}"}
        for name, view in views.items():
            view.append(said if name == speaker else heard)
    return len(view) - 1


stream = talk
