import pytest
from stagehand import babble, talk_of

from folkmoot import Agent, Conversation
from folkmoot.core.model import ModelFault
from folkmoot.testing import ScriptedModel


async def failing_work(floor):
    await floor.record("notice", lambda: 1 / 0)


@pytest.mark.parametrize(
    ("script", "options", "ending"),
    [
        (babble, {"limits": {"turns": 1}}, ("limit", "turns")),
        (babble, {"limits": {"tokens": 10}}, ("limit", "tokens")),
        (babble, {}, ("limit", "max_turns")),
        (babble, {"limits": {"context": 5}}, ("failed", "context")),
        ([ModelFault("lasting", "No key.")], {}, ("failed", "model")),
        ([ModelFault("refused", "No.")] * 2, {}, ("failed", "seats")),
        (babble, {"protocol": failing_work}, ("failed", "record")),
    ],
)
def test_an_ending_names_its_cause_in_a_word(script, options, ending):
    talk, _ = talk_of(script, "Ann", "Bo", **options)
    talk.run(max_turns=4)
    assert (talk.events[-1].status, talk.events[-1].cause) == ending


def test_a_protocol_that_only_waits_still_meets_its_time_limit():
    async def idle(floor):
        while True:
            await floor.ready()

    talk = Conversation(
        [Agent("Ann")], "T", model=ScriptedModel([]), protocol=idle, limits={"seconds": 0.01}
    )
    assert talk.run().status == "limit"
    assert talk.events[-1].cause == "seconds"
