"""The Python contract."""

import asyncio
import gc
import threading

import pytest
from fake_service import FakeService, Say
from stagehand import babble, of_type, prompts_to, said, seats, speakers, talk_of

from folkmoot import Agent, Conversation, InputError, Rounds, RunError
from folkmoot.runtime.loop import block_on
from folkmoot.testing import ScriptedModel


def test_step_run_and_added_messages():
    talk, model = talk_of(babble, "Ada", "Bo")
    talk.add_message("Keep it under $5,000.", speaker="user")
    assert said(talk) == [("user", "Keep it under $5,000.")]
    first = talk.step()
    assert (first.speaker, first.metadata, len(model.requests)) == ("Ada", {}, 1)
    result = talk.run(max_turns=4)
    assert [m.speaker for m in result.messages] == ["user", "Ada", "Bo", "Ada", "Bo", "Ada"]
    assert (result.status, result.usage.calls) == ("limit", 5)
    assert (result.result, result.author) == (talk.messages[-1].content, "Ada")
    assert "user: Keep it under $5,000." in prompts_to(model, "Bo")[0]


def test_a_bare_run_gives_three_rounds_and_more_can_be_asked_for():
    talk, _ = talk_of(babble, "Ada", "Bo")
    assert (talk.run().status, len(talk.messages)) == ("finished", 6)
    assert talk.step().speaker == "Ada"


def test_step_gives_none_at_the_end():
    talk, _ = talk_of(babble, "Ada", "Bo", protocol=Rounds(rounds=1))
    assert [message.speaker for message in iter(talk.step, None)] == ["Ada", "Bo"]
    assert (talk.step(), talk.status, len(of_type(talk, "end"))) == (None, "finished", 1)


def test_a_run_that_ends_on_its_last_allowed_turn_has_finished():
    talk, _ = talk_of(babble, "Ada", "Bo", protocol=Rounds(rounds=2))
    assert talk.run(max_turns=4).status == "finished"


def test_a_simultaneous_round_runs_whole_and_nothing_later_starts():
    talk, model = talk_of(babble, protocol=Rounds(order="concurrent"))
    seen = [(talk.step().speaker, len(model.requests)) for _ in range(4)]
    assert seen == [("Ann", 3), ("Bo", 3), ("Cy", 3), ("Ann", 6)]


def test_max_turns_shortens_a_round_and_its_rest_stays_blind():
    whole, _ = talk_of(babble, protocol=Rounds(order="concurrent"))
    talk, model = talk_of(babble, protocol=Rounds(order="concurrent"))
    assert len(talk.run(max_turns=4).messages) == len(model.requests) == 4
    talk.run()
    whole.run()
    assert said(talk) == said(whole)


def test_blocking_and_async_forms_mix_across_loops():
    talk, _ = talk_of(babble)

    async def in_a_notebook():
        talk.step()
        await talk.astep()

    talk.step()
    asyncio.run(in_a_notebook())
    asyncio.run(talk.arun(max_turns=2))
    assert speakers(talk) == ["Ann", "Bo", "Cy", "Ann", "Bo"]


async def test_the_stream_has_tokens_then_each_stored_event():
    talk, _ = talk_of(["Ann: <think>hm</think>First things first.", "Second."], "Ann", "Bo")
    talk.add_message("Go.")
    events = [event async for event in talk.stream(max_turns=2)]
    stored = [event for event in events if event.type not in ("token", "speaking")]
    assert stored == talk.events
    assert [event.seq for event in stored] == list(range(1, len(stored) + 1))
    spoken = "".join(e.text for e in events if e.type == "token" and e.seat == "Ann")
    assert spoken == "First things first."


async def test_replies_stream_only_when_someone_listens():
    talk, model = talk_of(babble)
    await talk.arun(max_turns=1)
    [_ async for _ in talk.stream(1, tokens=False)]
    [_ async for _ in talk.stream(1)]
    assert [request.on_text is not None for request in model.requests] == [False, False, True]


async def test_a_stream_waits_for_its_reader_and_can_be_left():
    talk, model = talk_of(babble, protocol=Rounds(rounds=2))
    stream = talk.stream()
    async for event in stream:
        if event.type == "message":
            await asyncio.sleep(0.05)
            talk.add_message("Noted.")
            break
    assert len(model.requests) == 1
    assert (await talk.arun()).status == "finished"
    assert speakers(talk) == ["Ann", "user", "Bo", "Cy", "Ann", "Bo", "Cy"]
    await stream.aclose()


async def test_cancelling_interrupts_and_the_run_goes_on_afterwards():
    asked, hang = threading.Event(), [True]

    async def answer(request):
        if request.seat == "Bo" and hang and hang.pop():
            asked.set()
            await asyncio.Event().wait()
        return babble(request)

    talk, _ = talk_of(answer, protocol=Rounds(rounds=1))
    running = asyncio.create_task(talk.arun())
    await asyncio.to_thread(asked.wait)
    talk.add_message("While Bo thinks.")
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
    assert talk.status == "interrupted"
    await talk.arun()
    assert speakers(talk) == ["Ann", "Bo", "user", "Cy"]


def test_reset_starts_a_new_run_and_deletes_nothing(tmp_path):
    talk, _ = talk_of(babble, store=tmp_path / "runs.db")
    talk.agents[0].state["n"] = 1
    old = talk.run(max_turns=2).run_id
    talk.reset()
    assert (talk.messages, talk.agents[0].state, talk.usage.calls) == ([], {}, 0)
    assert talk.step().speaker == "Ann"
    assert talk.run_id != old
    again, model = talk_of([], store=tmp_path / "runs.db", run_id=old)
    assert (len(again.run(max_turns=2).messages), model.requests) == (2, [])


def test_a_forgotten_conversation_frees_its_protocol():
    async def protocols():
        await asyncio.sleep(0.01)
        return sum("_conduct" in repr(task) for task in asyncio.all_tasks())

    talk, _ = talk_of(babble, scheduler=lambda step, agents: 0)
    talk.step()
    gc.collect()
    before = block_on(protocols(), "")
    del talk
    gc.collect()
    assert block_on(protocols(), "") == before - 1


def test_a_closed_conversation_says_so():
    with talk_of(babble)[0] as talk:
        talk.step()
    assert len(talk.messages) == 1
    with pytest.raises(RunError, match="closed"):
        talk.step()
    assert not of_type(talk, "end")


def test_a_function_scheduler_counts_only_the_seats_steps():
    steps = []

    def backwards(step, agents):
        steps.append(step)
        return None if step == 3 else len(agents) - 1 - step

    talk, _ = talk_of(babble, scheduler=backwards)
    talk.step()
    talk.add_message("Carry on.")
    assert talk.run().status == "finished"
    assert (speakers(talk), steps) == (["Cy", "user", "Bo", "Ann"], [0, 1, 2, 3])


def test_an_object_scheduler_sees_messages_added_between_steps():
    class Addressed:
        def __init__(self):
            self.updates = []

        def get_next_agent(self, conversation):
            wanted = conversation.messages[-1].content
            return next((agent for agent in conversation.agents if agent.name == wanted), None)

        def update_schedule(self, message):
            self.updates.append(message.speaker)

    talk, _ = talk_of(babble, scheduler=(scheduler := Addressed()))
    for name in ("Cy", "Ann"):
        talk.add_message(name)
        assert talk.step().speaker == scheduler.updates[-1] == name
    assert talk.step() is None


def test_a_scheduler_that_names_no_seat_is_told_so():
    talk, _ = talk_of(babble, scheduler=lambda step, agents: 7)
    with pytest.raises(InputError, match="index from 0 to 2"):
        talk.run()
    assert talk.status == "failed"


def test_each_seat_has_its_own_model_and_settings():
    own = ScriptedModel("Mine.")
    agents = [Agent("Ada", model=own, temperature=0.9, max_tokens=50), Agent("Bo")]
    talk, shared = talk_of("Ours.", agents=agents)
    talk.run(max_turns=2)
    assert own.requests[0].settings == {"temperature": 0.9, "max_tokens": 50}
    assert [request.settings for request in shared.requests] == [{}]


@pytest.mark.parametrize("streamed", [False, True])
async def test_seats_that_share_a_client_are_each_counted_once(streamed):
    with FakeService(Say("Fine.", usage=(80, 20))) as service:
        for _ in range(2):
            talk = Conversation(seats(), "Topic", model=service.spec())
            [_ async for _ in talk.stream(3, tokens=streamed)]
            assert (talk.usage.calls, talk.usage.tokens, talk.usage.cost) == (3, 300, None)


def test_missing_usage_is_unknown():
    with FakeService([Say("One."), Say("Two.", usage=None)]) as service:
        usage = Conversation(seats(), "Topic", model=service.spec()).run(max_turns=2).usage
    assert (usage.calls, usage.input_tokens, usage.output_tokens) == (2, None, None)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"agents": [Agent("Ann"), Agent("ann")]}, "two seats are called"),
        ({"agents": [Agent("Ann"), Agent("Bo", aliases=["Ann"])]}, "two seats are called"),
        ({"agents": []}, "1 to 200,000 seats"),
        ({"agents": ["Ann"]}, "not an Agent"),
        ({"topic": " "}, "topic must be"),
        ({"model": "opnai:x"}, '"openai"'),
        ({"limits": {"token": 5}}, 'Did you mean "tokens"'),
        ({"limits": {"turns": 0}}, "greater than or equal to 1"),
        ({"protocol": "debat"}, 'Did you mean "debate"'),
        ({"protocol": Rounds(order="randm")}, 'Did you mean "random"'),
        ({"protocol": {"type": "debate", "chair": "Anne"}}, 'Did you mean "Ann"'),
        ({"protocol": "debate", "scheduler": print}, "only one"),
        ({"prompts": {"trun": "x"}}, 'Did you mean "turn"'),
        ({"prompts": {"turn": "{nam}"}}, 'Did you mean "name"'),
        ({"language": "fr"}, "en, zh"),
        ({"run_id": "x"}, "store="),
    ],
)
def test_bad_arguments_are_refused_with_the_next_step(options, complaint):
    with pytest.raises(InputError, match=complaint):
        Conversation(**{"agents": seats(), "topic": "Topic"} | options)
