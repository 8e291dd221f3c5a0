"""Seats filled by Python code and by people."""

import asyncio
import threading

import pytest
from stagehand import babble, of_type, said, seats, speakers, talk_of, text_of

from folkmoot import Agent, Conversation, InputError, Rounds, RunError
from folkmoot.core.model import ModelFault


def coded(name, reply):
    return type("Coded", (Agent,), {"reply": reply})(name, f"Role of {name}.")


def test_reply_gets_what_the_seat_heard_and_may_add_metadata():
    def reply(self, messages):
        return {"content": "+".join(m.content for m in messages), "metadata": {"n": len(messages)}}

    talk = Conversation([coded("Ann", reply), coded("Bo", reply)], "Topic")
    talk.add_message("a")
    talk.add_message("secret", audience=["Bo"])
    talk.run(max_turns=2)
    assert [(m.content, m.metadata) for m in talk.messages[2:]] == [
        ("a", {"n": 1}),
        ("a+secret+a", {"n": 3}),
    ]


async def test_an_async_reply_runs_on_the_callers_loop_and_calls_its_model():
    async def reply(self, messages):
        loops.append(asyncio.get_running_loop())
        mood = await self.agenerate("Pick a mood.", schema={"enum": ["calm", "cross"]})
        return {"content": await self.agenerate(f"Be {mood}."), "metadata": {"mood": mood}}

    loops = []
    talk, model = talk_of(["calm", "Peace."], agents=[coded("Ann", reply)])
    tokens = [event.text async for event in talk.stream(1) if event.type == "token"]
    assert loops == [asyncio.get_running_loop()]
    assert (talk.messages[0].metadata, "".join(tokens)) == ({"mood": "calm"}, "Peace.")
    assert text_of(model.requests[1]).endswith("Be calm.")
    assert talk.usage.calls == 2


def test_a_plain_reply_can_narrow_what_its_model_sees():
    agents = [*seats("Ann"), coded("Bo", lambda self, messages: Agent.reply(self, messages[-1:]))]
    talk, model = talk_of(babble, agents=agents)
    talk.add_message("EARLY")
    talk.run(max_turns=2)
    assert "EARLY" not in text_of(model.requests[1])
    assert talk.messages[1].content in text_of(model.requests[1])


def test_messages_can_be_handed_to_a_client_of_ones_own():
    def reply(self, messages):
        prompts.append(self.openai_messages(messages))
        return f"<think>private</think>Bo: reply {len(prompts)}"

    prompts = []
    talk, _ = talk_of(["one", "two"], agents=[*seats("Ann"), coded("Bo", reply)])
    talk.run(max_turns=4)
    assert [m["role"] for m in prompts[1]] == ["system", "user", "assistant", "user"]
    assert "Role of Bo." in prompts[1][0]["content"]
    assert prompts[1][2]["content"] == "reply 1"
    assert prompts[1][3]["content"].startswith("Ann: two")


def test_plain_replies_in_one_round_run_at_once():
    everyone = threading.Barrier(40, timeout=30)
    agents = [coded(f"S{n}", lambda self, _: f"{everyone.wait() * 0}") for n in range(40)]
    talk = Conversation(agents, "Topic", protocol=Rounds(rounds=1, order="concurrent"))
    assert len(talk.run().messages) == 40


async def awaits_a_cancelled_task(self, messages):
    task = asyncio.ensure_future(asyncio.sleep(9))
    task.cancel()
    await task


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (lambda self, _: 1 / 0, "ZeroDivisionError: division by zero (test_agents.py:"),
        (lambda self, _: 7, "must return text"),
        (lambda self, _: {"content": "x", "metadata": {"a": object()}}, "only JSON values"),
        (lambda self, _: exit(3), "SystemExit"),
        (lambda self, _: "", "empty"),
        (lambda self, _: None, "chose to pass"),
        (awaits_a_cancelled_task, "cancelled"),
    ],
)
def test_a_broken_agent_passes_and_the_others_go_on(reply, reason):
    talk, model = talk_of(babble, agents=[coded("Ann", reply), *seats("Bo")])
    assert talk.run().status == "finished"
    assert speakers(talk) == ["Bo"] * 3
    assert reason in of_type(talk, "pass")[0].reason
    assert not any(reason in text_of(request) for request in model.requests)


def test_an_agent_cannot_swallow_a_suspension_and_its_state_is_rolled_back():
    def reply(self, messages):
        self.state["turns"] = self.state.get("turns", 0) + 1
        try:
            return f"{self.generate('a')} {self.generate('b')} {self.state['turns']}"
        except BaseException:
            return "Swallowed."

    script = ["one", ModelFault("lasting", "Wrong key."), "two"]
    talk, model = talk_of(script, agents=[coded("Ann", reply)])
    assert talk.run(max_turns=1).status == "failed"
    assert talk.step().content == "one two 1"
    assert len(model.requests) == 3


def test_state_that_cannot_resume_is_warned_of_once():
    def reply(self, messages):
        self.state["seen"] = {len(messages)}
        return str(len(messages))

    talk = Conversation([coded("Ann", reply)], "Topic")
    talk.run()
    assert [note.warning for note in of_type(talk, "note")] == [True]


def test_misuse_of_the_model_from_an_agent_is_explained():
    async def reply(self, messages):
        return self.generate()

    talk, _ = talk_of(babble, agents=[coded("Ann", reply)])
    assert "await self.agenerate()" in talk.run().reason
    with pytest.raises(RunError, match="inside `reply`"):
        Agent("Ann").generate()


def test_driving_a_conversation_from_its_own_agent_is_refused():
    talk = Conversation([coded("Ann", lambda self, _: talk.step())], "Topic")
    assert "its own seats" in talk.run().reason


def test_a_person_is_waited_for_and_an_answer_given_twice_counts_once(tmp_path):
    def opened():
        agents = [*seats("Ann"), Agent("You", human=True)]
        return talk_of(babble, agents=agents, store=tmp_path / "r.db", run_id="r")[0]

    talk = opened()
    assert talk.run().status == "waiting"
    (question,) = talk.questions
    later = opened()
    assert later.answer("Ann: is right <think>", question=question.seq) is True
    assert later.run().status == "waiting"
    assert later.answer("Again.", question=question.seq) is False
    assert said(later)[1] == ("You", "Ann: is right <think>")
    assert speakers(later) == ["Ann", "You", "Ann"]


def test_two_open_questions_are_answered_in_reverse_and_work_runs_once():
    counter = []

    async def protocol(floor):
        async def branch(seat, floor):
            if seat == "Ann":
                await floor.record("count", lambda: counter.append(1))
            return (await floor.ask(seat, "Well?")).content

        return await floor.parallel(lambda f: branch("Ann", f), lambda f: branch("Bo", f))

    talk = Conversation(seats("Ann", "Bo", human=True), "Topic", protocol=protocol)
    assert talk.run().status == "waiting"
    with pytest.raises(InputError, match="which question"):
        talk.answer("Whose?")
    talk.answer("from Bo", seat="Bo")
    assert talk.run().status == "waiting"
    talk.answer("from Ann")
    assert (talk.run().result, counter) == (["from Ann", "from Bo"], [1])
    assert speakers(talk) == ["Ann", "Bo"]


def test_a_person_is_asked_again_when_a_choice_cannot_be_read():
    talk = Conversation(
        seats("Ann", human=True), "T", protocol=lambda f: f.choose("Ann", ["tea", "ale"])
    )
    talk.run()
    talk.answer("milk")
    assert talk.run().status == "waiting"
    assert "could not be read" in talk.questions[0].cue
    talk.answer("Tea")
    assert talk.run().result == "tea"


def test_a_blind_round_is_not_shown_while_a_person_is_still_to_answer():
    agents = [*seats("Ann"), Agent("You", human=True), *seats("Cy")]
    talk, model = talk_of(babble, agents=agents, protocol=Rounds(rounds=1, order="concurrent"))
    assert (talk.run(max_turns=1).status, talk.messages) == ("waiting", [])
    assert (talk.run().status, talk.messages, len(model.requests)) == ("waiting", [], 2)
    talk.answer("Mine.")
    assert (talk.run().status, len(model.requests)) == ("finished", 2)
    assert speakers(talk) == ["Ann", "You", "Cy"]


async def test_an_interrupted_plain_reply_does_not_count_twice():
    started, release = threading.Event(), threading.Event()

    def reply(self, messages):
        started.set()
        release.wait(30)
        self.state["n"] = self.state.get("n", 0) + 1
        return f"n={self.state['n']}"

    talk = Conversation([coded("Ann", reply)], "Topic")
    step = asyncio.create_task(talk.astep())
    await asyncio.to_thread(started.wait)
    step.cancel()
    await asyncio.wait([step])
    asyncio.get_running_loop().call_later(0.05, release.set)
    assert (await talk.astep()).content == "n=1"


def test_what_an_agent_does_to_a_message_reaches_nobody():
    def reply(self, messages):
        seen = dict(messages[0].metadata)
        messages[0].metadata[self.name] = True
        return str(seen)

    talk = Conversation([coded("Ann", reply), coded("Bo", reply)], "Topic")
    talk.add_message("Hello.")
    assert (talk.run(max_turns=2).result, talk.messages[0].metadata) == ("{}", {})


def test_a_growing_state_is_stored_as_its_changes_and_restored_whole():
    def reply(self, messages):
        self.state.setdefault("notes", []).append("x" * 100)
        self.state[f"only {len(messages)}"] = self.state.pop(f"only {len(messages) - 1}", None)
        return str(len(messages))

    talk = Conversation([coded("Ann", reply)], "Topic")
    talk.run(max_turns=50)
    assert max(len(str(event.state)) for event in of_type(talk, "response")) < 200
    fork = talk.fork(len(talk.events))
    fork.step()
    assert fork.agents[0].state == {"notes": ["x" * 100] * 51, "only 50": None}
