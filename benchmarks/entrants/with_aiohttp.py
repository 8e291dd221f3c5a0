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


async def talk(roles, topic, turns):
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    views = {name: [{"role": "system", "content": f"{roles[name]} {topic}"}] for name in roles}
    for speaker in islice(cycle(roles), turns):
        body = msgspec.json.encode({"model": "gpt-4o-mini", "messages": views[speaker]})
        async with session().post(url, data=body) as response:
            said = msgspec.json.decode(await response.read())["choices"][0]["message"]
        heard = {"role": "user", "content": f"{speaker}: {said['content']}"}
        for name, view in views.items():
            view.append(said if name == speaker else heard)
    return len(view) - 1
