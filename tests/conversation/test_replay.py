"""A replay works out again whatever the protocol worked out, and a resume fills no gap."""

import pytest
from stagehand import babble, talk_of

from folkmoot import RunError


def game(tmp_path, points=1, ballot="a", hearer="Ann", result="won", more=False):
    async def protocol(floor):
        await floor.ask("Ann")
        await floor.update({"points": points})
        await floor.count({"Ann": ballot}, ["a", "b"])
        await floor.tell("Scored.", audience=[hearer])
        if more:
            await floor.update({"bonus": 1})
        return result

    return talk_of(babble, protocol=protocol, store=tmp_path / "runs.db", run_id="game")[0]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"points": 2, "result": "lost"}, """world at event 4 differs: it was '{"points":1}'"""),
        (
            {"ballot": "b"},
            "The tally at event 5 differs: it was 'winner: a', and is now 'winner: b'",
        ),
        ({"hearer": "Bo"}, "The message at event 6 differs: it was 'audience: "),
        ({"result": "lost"}, "The result at event 7 differs: it was 'won', and is now 'lost'"),
        ({"more": True}, "The run finished at event 7, and the protocol now goes on"),
    ],
)
def test_replay_reports_the_first_thing_that_is_worked_out_differently(tmp_path, change, words):
    game(tmp_path).run()
    assert game(tmp_path).replay() is None
    assert words in game(tmp_path, **change).replay()


@pytest.mark.parametrize("changed", ["a turn for a wait", "one more seat"])
def test_a_changed_protocol_is_refused_before_it_stores_a_new_speech(tmp_path, changed):
    def program(change):
        async def protocol(floor):
            await (floor.ask("Cy") if change == "a turn for a wait" else floor.ready())
            await floor.ask_all(["Ann", "Bo"] if change == "one more seat" else ["Ann"])
            for _ in range(2):
                await floor.ask("Cy" if change else "Bo")

        return talk_of(babble, protocol=protocol, store=tmp_path / "runs.db", run_id="r")

    (talk, _) = program(None)
    talk.run(2)
    again, model = program(changed)
    with pytest.raises(RunError, match="The log was left as it was"):
        again.run()
    assert (again.events, model.requests) == (talk.events, [])
