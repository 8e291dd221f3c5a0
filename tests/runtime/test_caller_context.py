"""The user's code runs with the context variables of whoever is driving at that time."""

import asyncio
import itertools
import threading
from contextvars import Context, ContextVar

import pytest
from stagehand import said, seats

from folkmoot import Agent, Conversation
from folkmoot.testing import ScriptedModel, call

USER = ContextVar("user", default="nobody")


def as_user(name, function, *arguments):
    context = Context()
    if name:
        context.run(USER.set, name)
    return context.run(function, *arguments)


def watched(seen):
    """Each turn of its protocol goes through every kind of the user's code."""

    def note(what):
        seen.append((what, USER.get()))
        return what

    def plain_tool() -> str:
        return note("plain tool")

    async def async_tool() -> str:
        return note("async tool")

    class Plain(Agent):
        def reply(self, messages):
            return note("plain seat")

    class Async(Agent):
        async def reply(self, messages):
            return note("async seat")

    script = itertools.cycle([call("plain_tool"), call("async_tool"), "Done."])

    def model(request):
        note("model")
        return next(script)

    async def protocol(floor):
        for _ in range(4):
            await floor.ready()
            note("protocol")
            await floor.record("work", lambda: note("record"))
            await floor.ask_all()

    agents = [Agent("Ann", tools=[plain_tool, async_tool]), Plain("Bo"), Async("Cy")]
    return Conversation(agents, "Who?", model=ScriptedModel(model), protocol=protocol)


async def streamed(talk):
    async for _ in talk.stream(3):
        pass


def in_a_thread(talk):
    name = USER.get(None)
    thread = threading.Thread(target=as_user, args=(name, talk.run, 3))
    thread.start()
    thread.join()


@pytest.mark.parametrize(
    "drive",
    [
        lambda talk: [talk.step() for _ in range(3)],
        lambda talk: asyncio.run(talk.arun(3)),
        lambda talk: asyncio.run(streamed(talk)),
        in_a_thread,
    ],
    ids=["step", "arun", "stream", "thread"],
)
def test_all_of_the_users_code_runs_as_the_present_caller(drive):
    talk = watched(seen := [])
    for name in ("alice", "bob", None, "carol"):
        as_user(name, drive, talk)
        assert len({what for what, _ in seen}) == 7
        assert {who for _, who in seen} == {name or "nobody"}
        seen.clear()


def test_branches_and_what_follows_them_run_as_the_present_caller():
    async def branch(floor):
        await floor.ask("Ann")
        await floor.ask("Bo")

    async def protocol(floor):
        await floor.parallel(branch)
        return USER.get()

    model = ScriptedModel(lambda request: USER.get())
    talk = Conversation(seats(), "Who?", model=model, protocol=protocol)
    as_user("alice", talk.step)
    assert as_user(None, talk.run).result == "nobody"
    assert said(talk) == [("Ann", "alice"), ("Bo", "nobody")]


def test_a_protocols_own_value_lasts_and_its_reset_brings_back_no_earlier_caller():
    async def protocol(floor):
        token = USER.set("clerk")
        await floor.ask("Ann")
        await floor.ask("Bo")
        USER.reset(token)
        await floor.ask("Cy")

    model = ScriptedModel(lambda request: USER.get())
    talk = Conversation(seats(), "Who?", model=model, protocol=protocol)
    as_user("alice", talk.step)
    as_user("bob", talk.run)
    assert [words for _, words in said(talk)] == ["clerk", "clerk", "bob"]
