import random

import pytest
from diff_cases import values_for
from fake_service import wire_server

from folkmoot import Conversation
from folkmoot.core.codec import as_json
from folkmoot.scenario import bundled, load, restore
from folkmoot.testing import ScriptedModel

NAMES = [listing.name for listing in bundled()]


@pytest.fixture(scope="module")
def strict():
    with wire_server("--strict") as url:
        yield url


def transcript(result):
    return result.status, result.result, [(said.speaker, said.content) for said in result.messages]


def test_each_comes_in_both_languages_with_a_description_and_no_model():
    english = [name for name, language, _ in bundled() if language == "en"]
    assert sorted(NAMES) == sorted([*english, *(f"{name}-zh" for name in english)])
    for name, _, description in bundled():
        data = load(name).data
        assert description == data["description"]
        assert as_json(data) == data
        assert not any("model" in holder for holder in (data, *data["agents"]))


def test_the_demo_is_a_chair_and_two_sides():
    model = ScriptedModel(lambda request: f"Point {request.seed}.")
    said = Conversation.from_file("debate", model=model).run().messages
    assert [message.speaker for message in said] == ["Chair", *["Maya", "Tom"] * 2, "Chair"]


def finishes_and_resumes(server, name):
    scenario = load(name).overridden({"embeddings": "none"} | values_for(name))
    model = {"name": "compatible:wire", "base_url": str(server)}
    with Conversation._of(scenario.amended(model=model), seed=1) as talk:
        whole = transcript(talk.run())
        assert whole[0] == "finished"
        assert whole[1]
        # The server's actions are random, and in the town some are impossible.
        faults = ("retry",) if name.startswith("town") else ("pass", "retry")
        assert not [event for event in talk.events if event.type in faults]
        events = talk.events
        forks = 1 if len(events) > 500 else 6 if len(events) > 60 else len(events)
        for event in random.Random(name).sample(events, forks):
            with talk.fork(event.seq) as fork:
                assert transcript(fork.run()) == whole, f"from event {event.seq}"
                assert fork.state == talk.state
    assert not [counter for counter in server.stats() if counter.startswith("status_4")]
    return events


@pytest.mark.parametrize("name", NAMES)
def test_each_finishes_on_a_strict_server_and_goes_on_from_any_event(strict, name):
    assert finishes_and_resumes(strict, name)[-1].type == "end"


@pytest.fixture(scope="module")
def thinker():
    with wire_server("--strict", "--thinks", 1500, "--fixed-sampling") as url:
        yield url


@pytest.mark.parametrize("cap", [None, 200], ids=["as bundled", "with max_tokens"])
@pytest.mark.parametrize("name", NAMES)
def test_none_loses_a_turn_on_a_model_that_thinks_and_refuses_temperature(thinker, name, cap):
    seats = load(name).data["agents"]
    changes = {f"agents.{n}.max_tokens": cap for n, s in enumerate(seats) if "python" not in s}
    changes |= {"embeddings": "none"} | ({"agents.0.count": 10} if "personas" in seats[0] else {})
    changes |= values_for(name)
    model = {"name": f"compatible:{name}-{cap}", "base_url": str(thinker)}
    with Conversation.from_file(name, model=model, overrides=changes, seed=1) as talk:
        result = talk.run()
    assert (result.status, result.gaps) == ("finished", [])
    assert [event.reason for event in talk.events if event.type == "pass"] == []


@pytest.mark.parametrize("name", NAMES)
def test_none_caps_tokens(name):
    assert not any("max_tokens" in seat for seat in load(name).data["agents"])


@pytest.mark.parametrize("name", ["evidence-debate", "evidence-debate-zh"])
def test_those_with_tools_do_so_on_a_server_that_calls_them(name):
    with wire_server("--strict", "--call-tools") as server:
        events = finishes_and_resumes(server, name)
    assert len({event.seat for event in events if event.type == "tool"}) == 2


@pytest.mark.parametrize(
    ("name", "choices", "last"),
    [
        ("support-routing", ["billing", "approve"], "notify"),
        ("support-routing", ["technical", *["back to technical"] * 2], "escalate"),
        ("support-routing-zh", ["账务", "退回账务", "通过"], "通知"),
        ("support-routing-zh", ["技术", "退回技术", "退回技术"], "转人工"),
    ],
)
def test_a_ticket_ends_with_a_notice_and_its_result_is_the_reply(name, choices, last):
    left = iter(choices)
    model = ScriptedModel(lambda ask: {"choice": next(left)} if ask.schema else f"No. {ask.seed}")
    result = Conversation.from_file(name, model=model).run()
    assert result.messages[-1].speaker == last
    assert result.result == result.messages[-3].content


@pytest.mark.parametrize(
    "gone", ["/gone/lib/folkmoot/scenario/bundled", r"C:\Gone\Lib\folkmoot\scenario\bundled"]
)
def test_a_run_finds_bundled_python_after_the_package_has_moved(gone):
    scenario = load("support-routing")
    restored = restore(scenario.data, gone)
    assert restored.folder == scenario.folder
    assert restored.options()["protocol"].steps[-1].run.__name__ == "escalate"
