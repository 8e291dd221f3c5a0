import os
from functools import partial

import pytest
from aiohttp import web

from folkmoot.core.tool import ToolContext
from folkmoot.runtime.loop import call_user
from folkmoot.tools import open_toolkit


class Bench:
    """Opens entries and calls their tools, as the engine would."""

    def __init__(self, folder):
        self.folder, self.warnings = folder, []
        folder.mkdir()
        call = partial(call_user, home=None)
        self.context = ToolContext("Ada", lambda: folder, call, None, self.warnings.append)

    async def tools(self, entry):
        return {tool.name: tool for tool in await open_toolkit(entry)(self.context)}

    async def tool(self, entry):
        [tool] = (await self.tools(entry)).values()
        return tool

    async def call(self, entry, tool=None, /, **arguments):
        chosen = (await self.tools(entry))[tool] if tool else await self.tool(entry)
        return await chosen.run(arguments, self.context)


@pytest.fixture
def bench(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name == "SEARXNG_URL":
            monkeypatch.delenv(name)
    return Bench(tmp_path / "workspace")


class Site:
    """A server on loopback. It gives `answers` in turn, and then the last of them again."""

    def __init__(self):
        self.answers, self.requests, self.bodies = [{"text": "Hello."}], [], []

    async def handle(self, request):
        self.requests.append(request)
        self.bodies.append(await request.read())
        answer = self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
        return await answer(request) if callable(answer) else web.Response(**answer)


@pytest.fixture
async def new_site():
    runners = []

    async def start():
        site = Site()
        runner = web.ServerRunner(web.Server(site.handle), shutdown_timeout=0.01)
        runners.append(runner)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        site.port = runner.addresses[0][1]
        site.url = f"http://127.0.0.1:{site.port}"
        return site

    yield start
    for runner in runners:
        await runner.cleanup()


@pytest.fixture
async def site(new_site):
    return await new_site()
