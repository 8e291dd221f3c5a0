import copy

import pytest

from folkmoot import Conversation, InputError
from folkmoot.scenario import estimate, from_data, load

DATA = {
    "topic": "t",
    "model": "ollama:a",
    "agents": [{"name": "Ada", "role": "x", "stop": ["a", "b"]}, {"name": "Dr. Bo", "top_p": 1}],
    "protocol": "debate",
    "limits": {"turns": 5, "tokens": 900},
}
HEAD = "topic: t\nagents: [{name: Ada}, {name: Bo}]\nprotocol: debate\nconditions:\n  control:\n"


@pytest.mark.parametrize(
    ("overrides", "key", "value"),
    [
        ({"protocol.rounds": 4}, "protocol", {"type": "debate", "rounds": 4}),
        ({"model": {"context": 99}}, "model", {"name": "ollama:a", "context": 99}),
        ({"limits": {"turns": None, "cost": 1}}, "limits", {"tokens": 900, "cost": 1}),
        ({"prompts.debate.open": "Go."}, "prompts", {"debate.open": "Go."}),
        ({"agents": [{"name": "Cy"}]}, "agents", [{"name": "Cy"}]),
        (
            {"agents.Ada": None, "agents.1.top_p": 0, "agents.Dr. Bo.role": "y"},
            "agents",
            [{"name": "Dr. Bo", "top_p": 0, "role": "y"}],
        ),
        (
            {"agents": {"Ada": {"stop": ["c"], "role": None}, 1: None}},
            "agents",
            [{"name": "Ada", "stop": ["c"]}],
        ),
    ],
)
def test_overrides_change_what_they_name_and_nothing_else(overrides, key, value):
    scenario = from_data(copy.deepcopy(DATA))
    assert scenario.overridden(overrides).data == DATA | {key: value}
    assert scenario.data == DATA


def test_the_result_is_checked():
    with pytest.raises(InputError, match='Did you mean "temperature"'):
        from_data(DATA).overridden({"agents.0.temprature": 1})


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("agents.Adda.role: x", 'Did you mean "Ada"'),
        ("agents.0.temperature: 9", '"temperature" is 9'),
        ("protocol.rouds: 2", 'Did you mean "rounds"'),
        ("protocol: {judge: Cy}", 'there is no seat "Cy"'),
        ("agents.Bo.python: gone.py:f", "there is no file"),
        ("model.api_key: abc", "does not belong"),
    ],
)
def test_a_bad_condition_is_caught_at_its_line(write, line, message):
    file = write(f"{HEAD}  other:\n    topic: u\n    {line}\n    seed: 1\n")
    with pytest.raises(InputError, match=rf"^s\.yaml:8: .*{message}"):
        estimate(load(file))


def test_a_run_ignores_its_conditions_but_stores_no_credential_in_them(write, refusal):
    assert Conversation.from_file(write(f"{HEAD}  other: {{topic: u}}")).topic == "t"
    assert load("s.yaml").keys.conditions == {"control": {}, "other": {"topic": "u"}}
    leak = "    model: {name: 'openai:x', headers: {Authorization: Bearer abc}}"
    assert refusal(HEAD + leak).startswith('s.yaml:6: "headers.Authorization" holds a credential')


@pytest.mark.parametrize(("key", "kept"), [("model.name", True), ("model", False)])
def test_a_new_name_for_a_seats_model_keeps_the_shared_address(key, kept):
    shared = {"name": "vllm:a", "base_url": "http://127.0.0.1:9/v1"}
    scenario = from_data(DATA | {"model": shared})
    talk = Conversation.from_file(scenario, overrides={f"agents.Ada.{key}": "vllm:b"})
    assert ("127.0.0.1:9" in repr(talk.agents[0].model)) == kept
