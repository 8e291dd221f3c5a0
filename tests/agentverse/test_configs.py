import json
import sys
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from manual.pages import sample

from folkmoot import Conversation, InputError
from folkmoot.agentverse.protocols import wording
from folkmoot.scenario import from_data, json_schema, load
from folkmoot.scenario.checking import checked
from folkmoot.scenario.converting import converted
from folkmoot.testing import ScriptedModel
from folkmoot.text.templates import templates
from folkmoot.web.allowlist import vet

SHIPPED = Path(__file__).resolve().parents[3] / "shared" / "agentverse"
TUTORIAL = """\
environment:
  env_type: basic
  max_turns: 2
  rule:
    order: {type: sequential}
agents:
  - name: Teacher
    role_description: You teach for $5.
    prompt_template: *lesson
    llm: *model
    output_parser: shouting
  - name: Pupil
    prompt_template: *lesson
    llm: *model
prompt_templates:
  model: &model {llm_type: openai, model: some-model, top_p: 0.9}
  lesson: &lesson |-
    {name}: {role_description} $1 RaiseHand? Action Input: {action_input}
    {chat_history}
"""
PARSER = """\
from agentverse.parser import LLMResult, OutputParser, OutputParserError, output_parser_registry
from agentverse.utils import AgentFinish

@output_parser_registry.register("shouting")
class Shouting(OutputParser):
    def parse(self, output: LLMResult):
        if "!" not in output.content:
            raise OutputParserError(output.content)
        return AgentFinish({"output": output.content.upper()}, output.content)
"""


def test_a_tutorials_config_runs_with_the_parser_beside_it(play, write, caplog):
    write(PARSER, "my_parser.py")
    write("raise SystemExit('another script')", "main.py")
    run = play(TUTORIAL, ["hello", "hello!", "hi"])
    assert run.said == [("Teacher", "HELLO!"), ("Pupil", "hi")]
    tail = "$1 RaiseHand? Action Input: {action_input}\n"
    assert run.prompts("Teacher")[0] == f"Teacher: You teach for $5. {tail}"
    assert run.prompts("Pupil") == [f"Pupil:  {tail}[Teacher]: HELLO!"]
    assert run.model.requests[0].settings == {"top_p": 0.9}
    assert "agentverse" not in sys.modules
    for told in ("top_p: 0.9", "plain braces", 'no "output_parser"', "Raising a hand"):
        assert caplog.text.count(told) == 1


def test_max_rounds_in_both_places_is_one_difference(write, task, caplog):
    config = task(rounds=None) | {"max_rounds": 5}
    config["environment"]["max_rounds"] = 5
    load(write(json.dumps(config)))
    assert caplog.text.count("max_rounds") == 1


def test_limits_in_a_config_are_honoured(write, simulation):
    config = simulation("AB", 9) | {"limits": {"turns": 2}}
    result = Conversation.from_file(write(json.dumps(config)), model=ScriptedModel("Hi.")).run()
    assert (result.status, len(result.messages)) == ("limit", 2)


def test_a_parser_may_read_its_agent_and_the_step(play, write, simulation):
    code = "def stamp(a, world, text):\n    return f'{a.name} {world.cnt_turn}/{world.max_turns}'"
    write(code, "stamping.py")
    assert play(simulation("AB", 2, "stamp"), "Hi.").said == [("A", "A 0/2"), ("B", "B 1/2")]


def test_a_converted_file_finds_its_parser_from_another_folder(write, tmp_path):
    write(PARSER, "old/my_parser.py")
    text = converted(write(TUTORIAL, "old/config.yaml"), tmp_path / "new", None, None)
    assert "output_parser: ../old/my_parser.py:shouting" in text
    talk = Conversation.from_file(write(text, "new/s.yaml"), model=ScriptedModel("hi!"))
    assert talk.step().content == "HI!"


def test_what_is_added_to_a_chinese_config_is_chinese(play, simulation):
    agents = [{"name": "老师", "prompt_template": "你是${agent_name}。${chat_history}"}]
    run = play(
        simulation(agents, 1, "nlp_classroom_3players"), ["Thought：嗯", "Action：Speak\n你好"]
    )
    system, _, _, again = (turn.text for turn in run.model.requests[1].turns)
    assert system.startswith("你是") and again.startswith("无法读懂")
    assert run.said == [("老师", "你好")]
    assert templates("zh", wording.__file__).keys() == templates("en", wording.__file__).keys()


def test_the_manuals_parser_works(play, write, simulation):
    write(sample("agentverse.md", "# my_parser.py"), "my_parser.py")
    assert play(simulation("A", 1, "first_line"), "one\ntwo").said == [("A", "one")]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "prompt_templates:",
            "  - ...\nprompt_templates:",
            ':15: item 3 of "agents" is only "..."',
        ),
        ("type: sequential", "type: sequentail", ':5: the order "sequentail" is unsupported. Did'),
        ("env_type: basic", "env_type: minecraft", ':2: the env_type "minecraft" is unsupported'),
        ("max_turns: 2", "max_turns: many", ':3: "max_turns" must be a whole number'),
        ("shouting", "whispering", ':11: there is no parser "whispering". Put a .py file'),
        ("top_p: 0.9", "temperature: 3", ':16: "temperature" is 3'),
        ("name: Pupil", "name: Teacher", ':12: two agents are called "Teacher"'),
        ("&lesson", "&other", ":9: *lesson refers to no"),
        ("top_p: 0.9", "again: *model", ":16: *model refers to no"),
    ],
)
def test_a_mistake_is_named_at_its_line(refusal, write, old, new, message):
    write(PARSER, "my_parser.py")
    assert f"s.yaml{message}" in refusal(TUTORIAL.replace(old, new))


def test_a_config_from_no_file_runs_no_parser_and_is_vetted(write, task, simulation):
    write("open('ran', 'w').close()\ndef mine(text):\n    return text", "mine.py")
    for name in ("mine", "mine.py:mine"):
        with pytest.raises(InputError, match="there is no parser"):
            from_data(simulation("A", 1, name))
    harmless = checked(simulation("A", 1))[0]
    vet(harmless, None, None)
    harmless["protocol"]["parts"]["A"]["output_parser"] = "mine.py:mine"
    coding = checked(simulation("ABC", 1, selector="sde_team"))[0]
    for data in (harmless, coding, checked(task(executor="code-test"))[0]):
        with pytest.raises(InputError, match="sent over HTTP may not"):
            vet(data, None, None)
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("llm", "variables", "model", "told"),
    [
        ({"llm_type": "gpt-4"}, {}, "openai:gpt-3.5-turbo", "does not choose a model"),
        ({"model": "text-davinci-003"}, {}, "openai:text-davinci-003", "pass --model"),
        ({"llm_type": "local", "model": "vicuna-7b-v1.5"}, {}, "openai:vicuna-7b-v1.5", "--model"),
        ({"model": "ollama:qwen3", "api_key": "sk-hidden"}, {}, "ollama:qwen3", '"api_key"'),
        ({"llm_type": "azure_openai", "model": "m"}, {"AZURE_OPENAI_API_KEY": "k"}, "azure:m", ""),
        (
            {"llm_type": "vllm", "model": "m"},
            {"VLLM_BASE_URL": "http://gpu.invalid/v1"},
            {"name": "vllm:m", "base_url": "${VLLM_BASE_URL}"},
            "",
        ),
    ],
)
def test_an_llm_becomes_a_model(
    write, simulation, monkeypatch, caplog, llm, variables, model, told
):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    scenario = load(write(json.dumps(simulation([{"name": "A", "llm": llm}], 1))))
    Conversation.from_file(scenario, model="openai:other")
    assert "--model" not in caplog.text
    Conversation.from_file(scenario)
    data = scenario.data
    assert data["agents"][0]["model"] == model
    assert told in caplog.text and "sk-hidden" not in caplog.text + json.dumps(data)


def test_max_rounds_is_honoured_and_max_criticizing_rounds_is_not(write, task, caplog):
    config = task(rounds=None) | {"max_rounds": 5, "max_criticizing_rounds": 1, "colour": "red"}
    protocol = load(write(json.dumps(config))).options()["protocol"]
    assert (protocol.max_turn, protocol.max_inner_turns) == (5, 3)
    for told in ("max_rounds: 5", "max_criticizing_rounds: 1", '"colour" has no effect'):
        assert caplog.text.count(told) == 1


@pytest.mark.parametrize(
    "text", ["  a\n b", "a \n\n", "\n\ta\nb", "a\r\nb", "a\x07\nb", "a\n# b\n---\n", "null", "1.10"]
)
def test_any_text_survives_converting(write, simulation, text):
    file = write(json.dumps(simulation([{"name": "No", "prompt_template": text}], 1)))
    assert (
        load(write(converted(file, None, None, None).encode(), "out.yaml")).data == load(file).data
    )


def test_every_shipped_config_finishes_on_babble_and_converts_to_the_same_scenario(write):
    if not SHIPPED.is_dir():
        pytest.skip("needs ../shared/agentverse, which is not part of this repository")
    configs, schema = sorted(SHIPPED.rglob("config.yaml")), Draft202012Validator(json_schema())
    assert len(configs) >= 22
    for config in configs:
        text = converted(str(config), None, None, None)
        scenario = load(write(text.encode(), "moved/scenario.yaml"))
        assert scenario.data == load(config).data and schema.is_valid(scenario.data)
        assert str(SHIPPED) not in text
        model, topic = ScriptedModel("Some words."), "tea" if scenario.lacks_topic else None
        assert Conversation.from_file(scenario, model=model, topic=topic).run().status == "finished"
        assert len(model.requests) < 300
        assert not any("${" in request.turns[1].text for request in model.requests)
