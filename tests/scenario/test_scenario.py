import inspect
import subprocess
import sys
from dataclasses import fields

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from folkmoot import Agent, Conversation, InputError
from folkmoot.core.codec import as_json
from folkmoot.models import ModelSpec
from folkmoot.scenario import estimate, from_data, load, restore, starter
from folkmoot.scenario.keys import Seat
from folkmoot.testing import ScriptedModel

HEAD = "topic: Tea\nagents:\n  - name: Ada\n  - name: Bo\n"
KEY = "sk-Abc123def456ghi789jkl"


def talker():
    return ScriptedModel(lambda request: f"Point {request.seed}.")


def test_a_file_with_no_protocol_holds_three_rounds_and_finishes(write):
    talk = Conversation.from_file(write(HEAD), model=talker())
    speakers = [message.speaker for message in iter(talk.step, None)]
    assert (speakers, talk.status) == (["Ada", "Bo"] * 3, "finished")


def test_a_seat_takes_every_argument_of_an_agent():
    # In a file, a team's agents and protocol are a `scenario`.
    arguments = set(inspect.signature(Agent).parameters) - {"agents", "protocol"}
    assert {key.name for key in fields(Seat)} - {"count", "personas", "python"} == arguments


def test_a_seat_gets_its_settings():
    given = {"temperature": 0, "max_tokens": 7, "top_p": 0.5, "presence_penalty": -1, "stop": ["x"]}
    given |= {"role": {"generate": True}, "stance": "For", "verbatim": True, "human": True}
    scenario = from_data({"topic": "t", "agents": [{"name": "A", "aliases": "Al", **given}]})
    (agent,) = scenario.options()["agents"]
    assert {key: getattr(agent, key) for key in given} == given
    assert agent.aliases == ("Al",)
    assert scenario.options()["agents"][0] is not agent


def test_count_numbers_seats_and_leaves_other_braces(write):
    scenario = load(
        write("""
        topic: Is {n} or ${HOME} or {topic} worth $5?
        agents:
          - {name: "R{n}", count: 3, role: "No. {n} of {all} {{x}}", stance: "S{n}"}
          - {name: "Solo {n}"}
        """)
    )
    agents = scenario.options()["agents"]
    assert [agent.name for agent in agents] == ["R1", "R2", "R3", "Solo {n}"]
    assert (agents[1].role, agents[1].stance) == ("No. 2 of {all} {{x}}", "S2")
    assert len(scenario.data["agents"]) == 2
    Conversation.from_file("s.yaml", model=(model := talker())).step()
    assert "Is {n} or ${HOME} or {topic} worth $5?" in model.requests[0].turns[0].text


def test_a_hundred_thousand_seats_load():
    seats = [{"name": "R {n}", "count": 100_000}]
    assert estimate(from_data({"topic": "t", "agents": seats})).calls == 300_000


@pytest.mark.parametrize(
    ("tail", "line", "words"),
    [
        ("    temprature: 1", 5, 'unknown key "temprature". Did you mean "temperature"?'),
        ("    temperature: 3", 5, '"temperature" is 3'),
        ("    temperature: hot", 5, "must be a number"),
        ("    max_tokens: true", 5, "must be a whole number, not true"),
        ("    role: [a]", 5, '"role" must be text'),
        ("    role: {generat: true}", 5, 'Did you mean "generate"?'),
        ("    count: 2", 4, "needs {n}"),
        ("    model: olama:x", 5, 'Did you mean "ollama'),
        ("    model:\n      name: ollama:x\n      base_ur: x", 7, 'Did you mean "base_url"?'),
        ("  - role: r", 5, 'the key "name" is missing'),
        ("  - name:", 5, '"name" is missing or empty'),
        ("  - Cy", 5, 'item 3 of "agents"'),
        ("  - {name: 'R{n}', count: 1000000000}", 5, "the limit is 200,000"),
        ("  - {name: 'R{n}', count: 100000, role: '{n}" + "x" * 3000 + "'}", 5, "200 MB"),
        ("  - {name: 'R{n}', count: 50}\n  - name: r7\n  - name: Z", 6, 'called "r7"'),
        ("  - {name: 'R{n}', count: 9}\n  - {name: Z, model: x}\n  - name: Y", 6, '"x"'),
        ("langauge: en", 5, 'Did you mean "language"?'),
        ("language: cn", 5, "en, zh"),
        ("rounds: 2", 5, 'belongs under "protocol"'),
        ("limits:\n  turns: 5\n  token: 9", 7, 'Did you mean "tokens"?'),
        ("model: ollama:x\nseed: 1.5", 6, "whole number"),
        ("model: {name: 'compatible:x', base_url: 'http://a'}\nlimits: {cost: 1}", 6, "price"),
        ("prompts:\n  debate.opn: Hi", 6, 'Did you mean "debate.open"?'),
        ("protocol: debat", 5, 'Did you mean "debate"?'),
        ("protocol:\n  type:", 6, '"type" is empty'),
        ("protocol:\n  chair: Ada", 6, 'needs "type: debate or meeting'),
        ("  - {name: Cy, role: Be brief, and kind}", 5, "text with a comma needs quotes"),
        ("protocol:\n  typ: debate", 6, 'Did you mean "type"?'),
        ("protocol:\n  rounds: true", 6, "must be a whole number, not true"),
        ("protocol:\n  rounds: 0", 6, '"rounds" is 0'),
        ("protocol:\n  order: randm", 6, 'Did you mean "random"?'),
        ("protocol:\n  type: debate\n  chair: Adda", 7, 'Did you mean "Ada"?'),
        ("protocol:\n  type: workflow\n  steps:\n  - name: a\n    seat: Cy", 9, 'no seat "Cy"'),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_value_gets_its_line_and_the_nearest_good_one(refusal, tail, line, words):
    message = refusal(HEAD + tail)
    assert message.startswith(f"s.yaml:{line}: ")
    assert words in message
    assert message.count("s.yaml") == 1


@pytest.mark.parametrize(
    ("tail", "words"),
    [
        ("api_key: hunter2", "api_key_env"),
        ("    OPENAI_API_KEY: hunter2", "api_key_env"),
        ("model: {name: 'openai:x', api_key: hunter2}", "api_key_env"),
        ("model: {name: 'openai:x', fallback: [{name: 'xai:y', apiKey: hunter2}]}", "api_key_env"),
        ("    model: {name: 'openai:x', headers: {Authorization: hunter2}}", "credential"),
        ("model: {name: 'openai:x', base_url: 'http://me:hunter2@host/v1'}", "credential"),
        (f"model: {{name: 'openai:x', api_key_env: {KEY}}}", "not the key itself"),
        ("protocol: {type: 'own.py:f', api_key: hunter2}", "api_key_env"),
        ("model: [{name: 'openai:x', api_key: hunter2}]", "api_key_env"),
        (f"model: {KEY}", "hidden"),
    ],
)
def test_a_key_is_refused_and_not_repeated(refusal, tail, words):
    message = refusal(HEAD + tail)
    assert message.startswith("s.yaml:5: ")
    assert words in message
    assert "hunter2" not in message
    assert KEY not in message


def test_a_key_cannot_be_amended_in(write):
    with pytest.raises(InputError, match="credential"):
        load(write(HEAD)).amended(model={"name": "openai:x", "headers": {"x-api-key": "hunter2"}})


@pytest.mark.parametrize(
    "given", [{"topic": " "}, {"model": "olama:x"}, {"limits": {"turns": 0}}, {"seed": 2**70}]
)
def test_the_file_is_not_blamed_for_what_the_caller_gave(refusal, given):
    assert "s.yaml" not in refusal(HEAD + "model: ollama:x\nlimits: {turns: 3}", **given)


def test_one_model_replaces_all_and_limits_merge(write):
    tail = "    model: {name: 'xai:a', fallback: ['xai:b']}\nlimits: {turns: 5, tokens: 900}"
    original = load(write(HEAD + tail))
    before = as_json(original.data)
    changed = original.amended("远程办公", "ollama:c", {"turns": None, "seconds": 9})
    assert changed.data == {
        "topic": "远程办公",
        "agents": [{"name": "Ada"}, {"name": "Bo"}],
        "model": "ollama:c",
        "limits": {"tokens": 900, "seconds": 9},
    }
    assert original.data == original.amended().data == before
    assert Conversation(**changed.options()).topic == "远程办公"
    spec = ModelSpec(name="ollama:d", context=99)
    assert original.amended(model=spec).options()["model"] == spec


@pytest.mark.parametrize(("tail", "language"), [("", "zh"), ("language: en", "en")])
def test_the_language_follows_a_new_topic_unless_it_is_set(write, tail, language):
    talk = Conversation.from_file(write(HEAD + tail), topic="远程办公", model=talker())
    talk.step()
    assert talk.events[0].language == language


def test_a_model_object_is_kept_beside_the_data(write):
    original, model = load(write(HEAD + "    model: ollama:x")), talker()
    changed = original.amended(model=model).amended(limits={})
    assert changed.data == original.data
    assert changed.options()["model"] is model
    assert [agent.model for agent in changed.options()["agents"]] == [None, None]
    assert changed.amended(model="ollama:y").options()["model"] == "ollama:y"


def test_model_files_are_relative_to_whoever_named_them(write, tmp_path):
    tail = "model: {name: 'local:a.gguf', fallback: ['local:m/n/b.gguf', 'local:own/repo/c.gguf']}"
    write("", "pack/m/n/b.gguf")
    scenario, here = load(write(HEAD + tail, "pack/s.yaml")), tmp_path.resolve()
    model = scenario.options()["model"]
    assert [model.name, *model.fallback] == [
        f"local:{here / 'pack/a.gguf'}",
        f"local:{here / 'pack/m/n/b.gguf'}",
        "local:own/repo/c.gguf",
    ]
    assert scenario.amended(model="local:d.gguf").data["model"] == f"local:{here / 'd.gguf'}"


def test_a_run_holds_its_scenario_whatever_becomes_of_the_file(write, tmp_path):
    file, store = write(HEAD + "protocol: {rounds: 2, stop_phrase: 1.10}"), tmp_path / "runs.db"
    data = load(file).data
    assert restore(as_json(data), tmp_path).data == data
    with Conversation.from_file(file, model=talker(), store=store) as talk:
        talk.run(max_turns=1)
    write("broken: [")
    assert len(Conversation.open(store=store, model=talker()).run().messages) == 4


def test_data_that_json_cannot_hold_is_refused():
    with pytest.raises(InputError, match="only what JSON can") as refused:
        from_data({"topic": "t", "agents": [{"name": "A", "role": {1, 2}}]})
    assert refused.value.path == ("agents", 0, "role")


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_starter_runs_and_so_do_its_commented_keys(write, language):
    text = starter(language)
    assert Conversation.from_file(write(text), model=talker()).run().status == "finished"
    for start in ("model:", "limits:", "- {"):
        text = text.replace(f"# {start}", start)
    assert len(Conversation.from_file(write(text)).agents) == 8


RICH = """\
topic: Tea
model: {name: "ollama:x", fallback: ["ollama:y"], price: {input: 1, output: 2}}
agents:
  - &a {name: A, role: r, temperature: 1, aliases: [Al]}
  - {<<: *a, name: "B{n}", count: 2, aliases: []}
protocol:
  type: rounds
  visibility: {type: groups, groups: [[A, B1]]}
  track: {mood: [up, down]}
  reply_schema: {type: object}
prompts: {turn: Go}
limits: {turns: 5, cost: 1.5}
"""
PIECES = [*"[]{}:,-#&*!|>'\"%?\t\n ：\\", "", "null", "true", "-1", "[]", "{}", "1e999", "- "]


@settings(
    max_examples=150,
    deadline=None,
    derandomize=True,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.integers(0, len(RICH)), st.integers(0, 12), st.sampled_from(PIECES))
def test_a_mangled_file_loads_or_gets_a_located_error(write, at, length, piece):
    file = write((RICH[:at] + piece + RICH[at + length :]).encode())
    try:
        assert Conversation.from_file(file).agents
    except InputError as error:
        assert str(error).startswith("s.yaml:")


def test_importing_loads_no_heavy_library():
    code = "import sys, folkmoot.scenario; print({'pydantic', 'ruamel.yaml'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
