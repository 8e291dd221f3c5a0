"""`--set` on each command that takes it."""

import io
import json
import shlex
from pathlib import Path

import pytest

from folkmoot import Conversation, InputError
from folkmoot.store import default_path, open_store

KEY = "sk-Abc123Abc123Abc123Abc123"
CONFIG = """\
environment: {env_type: basic, max_turns: 2}
agents:
  - {agent_type: conversation, name: Ada, prompt_template: "${chat_history}"}
"""


def sets(*items):
    return [word for item in items for word in ("--set", item)]


def logs():
    store = open_store(default_path())
    return {each.start.run: store.events(each.start.run) for each in store.summaries()}


@pytest.fixture
def held(cli, service):
    """The scenario that a new run holds."""

    def start(*words):
        ran = cli("run", *words, "--max-turns", 0, "--json")
        assert ran.status == 0, ran.err
        return ran.of("setup")[-1]["scenario"]

    return start


@pytest.mark.parametrize(
    "text",
    [
        *("Cats: better than dogs? #1", "No", "1.10", "true", "[Draft] plan", "[a, b]", "{k: v}"),
        *("a=b", "公交应该免费吗？", "~", "'quoted'", " two\nlines ", "*star"),
    ],
)
def test_text_stays_as_typed(held, scenario, text):
    assert held(scenario(), *sets(f"topic={text}"))["topic"] == text


@pytest.mark.parametrize(
    ("item", "seat"),
    [
        ("temperature=0.9", {"temperature": 0.9}),
        ("verbatim=true", {"verbatim": True}),
        ("role=No", {"role": "No"}),
        ("role=", {"role": ""}),
        ("role={bio}", {"role": "{bio}"}),
        ("role={a: b} is your format", {"role": "{a: b} is your format"}),
        ("role={generate: true}", {"role": {"generate": True}}),
        ("role=@@ada", {"role": "@ada"}),
        ("stop=[1.10, b]", {"stop": ["1.10", "b"]}),
        ("stop=[A] or [B]", {"stop": "[A] or [B]"}),
        ("traits={age: 40, tags: [a]}", {"traits": {"age": 40, "tags": ["a"]}}),
        ("model=ollama:qwen3", {"model": "ollama:qwen3"}),
        ("model.timeout=9", {"model": {"name": "openai:fake", "timeout": 9}}),
        ("model={name: ollama:q, tools: false}", {"model": {"name": "ollama:q", "tools": False}}),
    ],
)
def test_a_value_is_read_as_its_key_wants(held, scenario, item, seat):
    seats = held(scenario("Dr", "Dr. Bo"), *sets(f"agents.Dr. Bo.{item}"))["agents"]
    assert seats == [{"name": "Dr"}, {"name": "Dr. Bo", **seat}]


def test_null_removes_and_the_last_setting_wins(held, scenario):
    file = scenario({"name": "Ada", "top_p": 1}, "Bo", "Cy", limits={"turns": 5, "tokens": 900})
    seats = ["agents.Cy=null", "agents.*.max_tokens=5", "agents.Bo.max_tokens=7"]
    limits = ["limits={turns: null}", "limits={seconds: 9}"]
    data = held(file, *sets(*seats, "agents.Ada.top_p=null", *limits))
    assert data["agents"] == [{"name": "Ada", "max_tokens": 5}, {"name": "Bo", "max_tokens": 7}]
    assert data["limits"] == {"tokens": 900, "seconds": 9}


def test_settings_go_on_top_of_the_other_flags(cli, service, scenario):
    file = scenario("Ada", {"name": "Bo", "model": "openai:own"}, protocol={"rounds": 1})
    given = sets("agents.Ada.model=openai:y", "model.body.x=1", "seed=2", "agents.Bo.top_p=0.5")
    priced = ["--budget", "cost=1", "--set", "agents.*.model.price={input: 1, output: 1}"]
    ran = cli("run", file, *given, *priced, "--model", "openai:x", "--seed", 1, "--json")
    sent = [[body.get(key) for key in ("model", "x", "top_p")] for body in service.requests]
    assert sent == [["y", None, None], ["x", 1, 0.5]]
    assert ran.of("start")[0]["seed"] == 2


def test_an_option_reaches_the_default_model(held, scenario, monkeypatch):
    monkeypatch.setenv("FOLKMOOT_MODEL", "openai:usual")
    data = held(scenario(model=None), *sets("model.timeout=900"))
    assert data["model"] == {"name": "openai:usual", "timeout": 900}


def test_it_mends_a_file_and_changes_one_use_of_an_alias(cli, held):
    Path("s.yaml").write_text(
        "agents:\n- {name: Ada, model: &m {name: 'openai:x'}}\n- {name: Bo, model: *m, top_p: 7}\n"
    )
    assert 's.yaml:3: "top_p" is 7' in cli("check", "s.yaml", *sets("topic=T")).err
    data = held("s.yaml", *sets("topic=T", "agents.Bo.top_p=1", "agents.Bo.model.context=900"))
    assert [seat["model"].get("context") for seat in data["agents"]] == [None, 900]


def test_it_changes_an_imported_config(held):
    Path("config.yaml").write_text(CONFIG)
    data = held("config.yaml", "--model", "openai:x", *sets("topic=T", "agents.Ada.top_p=0.5"))
    assert (data["topic"], data["agents"][0]["top_p"]) == ("T", 0.5)


def test_paths_start_from_the_current_folder(held, scenario, tmp_path):
    Path("sub").mkdir()
    Path("notes.md").write_text("Buses are red.")
    Path("people.csv").write_text("name\nEve\n")
    Path("mine.py").write_text("def reply(messages):\n    return 'Hi'\n")
    given = sets("documents=[notes.md]", "embeddings=none", "agents.Bo.python=mine.py:reply")
    given += sets("agents.Ada.personas=people.csv", "model.fallback=[local:m.gguf]")
    data = held(scenario(name="sub/talk.json"), *given)
    assert data["documents"] == [str(tmp_path / "notes.md")]
    assert data["model"]["fallback"] == [f"local:{tmp_path / 'm.gguf'}"]
    assert data["agents"][0]["personas"]["rows"] == [{"name": "Eve"}]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_a_file_or_standard_input_gives_text(held, scenario, monkeypatch, encoding):
    Path("topic.txt").write_bytes("[公交应该免费吗]\r\nk: v\r\n".encode(encoding))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"null\n")))
    data = held(scenario(), *sets("topic=@topic.txt", "rules=@-"))
    assert (data["topic"], data["rules"]) == ("[公交应该免费吗]\nk: v", "null")


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ("agents.Ada.temprature=1", 'Did you mean "temperature"'),
        ("agents.Ada.temprature=null", 'Did you mean "temperature"'),
        ("protocl.rounds=1", 'Did you mean "protocol"'),
        ("agents.Adda.role=x", 'Did you mean "Ada"'),
        ("agents.R 2.role=x", "can only be changed together"),
        ("agents.Ada.temperature=hot", "must be a number"),
        ("agents.Ada.temperature=", "must be a number"),
        ("agents.Ada.tools=[calculator", "not valid YAML"),
        ("agents.Ada.tools=[calculater]", 'Did you mean "calculator"'),
        ("protocol.order=randm", 'Did you mean "random"'),
        ("model=olama:x", "ollama"),
        ("topic=@gone.txt", "write @@"),
        ("topic=@empty.txt", "is empty"),
        ("topic=@big.txt", "larger than 10 MB"),
        ("topic=@binary.txt", "not text"),
        ("model.api_key=hunter2", "does not belong"),
        ("model.headers.Authorization=Bearer hunter2", "holds a credential"),
        ("model={name: x, headers: {Authorization: Bearer hunter2}", "not valid YAML"),
        ("model.base_url=http://me:hunter2@localhost/v1", "holds a credential"),
        ("conditions.c.model.headers.Authorization=Bearer hunter2", "holds a credential"),
        (f"model.api_key_env={KEY}", "not the key itself"),
        (f"model.timeout={KEY}", "must be a number"),
        (f"model={KEY}", "[hidden]"),
    ],
)
def test_a_mistake_names_its_flag_and_stores_nothing(cli, service, scenario, item, message):
    for name, content in {"empty": b"\n", "big": b"a" * 10_000_001, "binary": b"PK\3\0"}.items():
        if name in item:
            Path(f"{name}.txt").write_bytes(content)
    file = scenario("Ada", {"name": "R {n}", "count": 3})
    ran = cli("run", file, *sets("description=fine", item))
    assert ran.status == 2
    assert ran.err.startswith(f"Error: --set {item.partition('=')[0]}: ")
    assert message in ran.err
    assert "hunter2" not in ran.err
    assert KEY not in ran.err
    assert logs() == {}


def test_a_flag_without_a_key_is_not_echoed(cli, scenario):
    ran = cli("check", scenario(), *sets("hunter2"))
    assert (ran.status, "KEY=VALUE" in ran.err, "hunter2" in ran.err) == (2, True, False)


def test_a_resume_keeps_the_change(cli, service, scenario):
    cli("run", scenario(), "--max-turns", 3)
    given = sets("protocol.rounds=3", "agents.Bo.role=Be brief.", "agents.Bo.top_p=0.5")
    stopped = cli("resume", "last", *given, "--max-turns", 0)
    assert cli(*shlex.split(stopped.out.splitlines()[-1].partition("folkmoot ")[2])).status == 0
    assert [body.get("top_p") for body in service.requests] == [None] * 3 + [0.5, None, 0.5]
    assert "Be brief." in service.requests[-1]["messages"][0]["content"]


@pytest.mark.parametrize("command", [["resume", "last"], ["fork", "last", "--at", 8]])
@pytest.mark.parametrize("kind", ["rounds", "debate"])
@pytest.mark.parametrize(
    ("item", "message"),
    [
        ("topic=Trams", "began with the topic"),
        ("agents.Bo.name=Cy", "began with the agents"),
        ("protocol=parliament", "start a new run"),
        ("seed=2", "began with the seed 1"),
        ("protocol.rounds=1", "Fork it at an earlier event"),
    ],
)
def test_what_the_log_cannot_take_leaves_no_trace(
    cli, service, scenario, command, kind, item, message
):
    cli("run", scenario(protocol={"type": kind, "rounds": 2}), "--seed", 1, "--budget", "turns=3")
    before = logs()
    ran = cli(*command, *sets(item, "limits.turns=1"))
    assert (ran.status, logs(), len(service.requests)) == (2, before, 3)
    assert f"--set {item.partition('=')[0]}" in ran.err
    assert message in ran.err
    resumed = cli("resume", "last", "--budget", "turns=none", "--json")
    assert resumed.of("end")[-1]["status"] == "finished"


@pytest.mark.parametrize("name", ["24-game", "debate", "evidence-debate", "maths"])
def test_a_harmless_change_fits_the_log_of_any_protocol(cli, service, name):
    given = ["--model", "openai:fake", *sets("embeddings=none", "topic=Use 1, 2, 3 and 4")]
    cli("run", name, *given, "--max-turns", 2)
    ran = cli(
        "fork",
        "last",
        "--at",
        len(*logs().values()),
        *sets("agents.*.top_p=0.5"),
        "--json",
        "--max-turns",
        0,
    )
    assert ran.status != 2, ran.err
    assert ran.of("setup")[-1]["scenario"]["agents"][0]["top_p"] == 0.5


def test_a_change_that_breaks_the_protocol_is_not_stored(cli, service, own_protocol):
    ask = "await floor.ask('Ada')"
    cli("run", own_protocol("1 / floor.agents[0].traits.get('n', 1)", ask, ask), "--max-turns", 1)
    before = logs()
    ran = cli("resume", "last", *sets("agents.Ada.traits.n=0"))
    assert (ran.status, "ZeroDivisionError" in ran.err, logs()) == (2, True, before)


def test_a_person_can_answer_and_change_a_key_at_once(cli, service, scenario):
    cli("run", scenario({"name": "You", "human": True}, "Bo"))
    ran = cli("resume", "last", "--say", "Hi", *sets("protocol.rounds=1"), "--json")
    assert (ran.status, [speaker for speaker, _ in ran.said]) == (0, ["You", "Bo"])


def test_a_finished_run_is_changed_by_the_fork_that_is_offered(cli, service, scenario):
    cli("run", scenario())
    ((run, before),) = logs().items()
    ran = cli("resume", run, *sets("protocol.rounds=3"))
    assert ran.status == 2
    offered = shlex.split(ran.err.partition("folkmoot ")[2])
    assert len(cli(*offered[:-1], "protocol.rounds=3", "--json").said) == 6
    assert len(cli("fork", run, "--at", 4, *sets("protocol.rounds=1"), "--json").said) == 2
    assert logs()[run] == before


def test_a_bench_applies_it_to_every_arm_and_remembers_it(cli, service, scenario):
    conditions = {"both": {"model": "openai:other"}, "alone": {"agents.Bo": None}}
    file = scenario(protocol={"rounds": 1}, conditions=conditions)
    words = ["bench", file, "--out", "out", "--vary", "agents.Ada.top_p=0.1,0.2"]
    given = sets("model.body.x=1", "agents.Bo.role=Be brief.")
    assert cli(*words, *given).status == 0
    assert len(json.loads(Path("out/summary.json").read_text())["arms"]) == 4
    assert cli(*words, *given).status == 0
    assert [body["x"] for body in service.requests] == [1] * 6
    changed = cli(*words, *given, *sets("agents.Ada.max_tokens=9"))
    assert (changed.status, "a different bench" in changed.err) == (2, True)
    assert "--vary has this key too" in cli(*words, *sets("agents.Ada.top_p=1")).err


def test_a_number_means_the_same_seat_in_every_arm(cli, service, scenario):
    file = scenario("Ada", "Bo", "Cy", protocol={"rounds": 1}, conditions={"c": {"agents.0": None}})
    given = sets("agents.0.top_p=0.1", "agents.1.top_p=0.5")
    assert cli("bench", file, "--out", "out", *given).status == 0
    assert [body.get("top_p") for body in service.requests] == [0.5, None]


def test_a_bench_warns_when_a_setting_undoes_a_condition(cli, scenario, caplog):
    file = scenario(conditions={"short": {"protocol.rounds": 1}})
    assert cli("bench", file, "--dry-run", *sets("protocol.rounds=5")).status == 0
    assert '--set protocol.rounds replaces what the condition "short" sets' in caplog.text


def test_python_has_the_same_through_overrides(service, scenario, tmp_path):
    store = tmp_path / "runs.db"
    talk = Conversation.from_file(scenario(), overrides={"topic": "[a, b]"}, store=store)
    assert talk.topic == "[a, b]"
    talk.run(max_turns=1)
    with pytest.raises(InputError, match=r'overrides\["topic"\].*began with the topic'):
        Conversation.open(store=store, overrides={"topic": "Trams"})
    again = Conversation.open(store=store, overrides={"protocol": {"rounds": 1}})
    assert len(again.run().messages) == 2
    with pytest.raises(InputError, match="has finished"):
        Conversation.open(store=store, overrides={"protocol.rounds": 2})
