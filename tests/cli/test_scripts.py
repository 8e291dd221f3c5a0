"""Variables, gates and copies, as a script uses them."""

import io
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from diff_cases import BINARY, SMALL, large
from fake_service import FakeService
from stagehand import answer_for

SHAPE = {
    "type": "object",
    "properties": {
        "verdict": {"enum": ["approve", "reject"]},
        "score": {"$ref": "#/$defs/Score"},
        "safe": {"type": "boolean"},
        "code": {"type": "string"},
        "notes": {"type": "array", "items": {"type": "object"}},
    },
    "additionalProperties": False,
    "$defs": {"Score": {"type": "integer", "maximum": 10}},
}
ANSWER = {"verdict": "approve", "score": 1, "safe": True, "code": "007", "notes": [{"a.b": None}]}
APPROVE = {"findings": [], "verdict": "approve"}
STEP = {"name": "judge", "seat": "Ada", "reply_schema": SHAPE}
HOMEWORK = "Should homework be abolished?"


@pytest.fixture
def answering(monkeypatch):
    """Starts a service, and gives the list of its prompts."""
    services, prompts = [], []

    def start(answer):
        def reply(body):
            prompts.append("\n".join(turn["content"] for turn in body["messages"]))
            said = answer(body) if callable(answer) else answer
            return said if isinstance(said, str) else json.dumps(said)

        services.append(service := FakeService(reply).__enter__())
        monkeypatch.setenv("OPENAI_BASE_URL", service.url)
        monkeypatch.setenv("OPENAI_API_KEY", "sk-not-a-real-key")
        monkeypatch.setenv("FOLKMOOT_MODEL", "openai:fake")
        return prompts

    yield start
    for service in services:
        service.__exit__(None, None, None)


@pytest.fixture
def pipe(monkeypatch):
    return lambda data: monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))


@pytest.fixture
def workflow(scenario):
    return lambda *steps, **keys: scenario(
        protocol={"type": "workflow", "steps": steps or [STEP], **keys}
    )


@pytest.fixture
def with_vars(scenario):
    seat = {"name": "Ada", "role": "You see <${x}>."}
    return scenario(seat, vars={"x": None}, protocol={"rounds": 1})


@pytest.mark.parametrize(
    "value", ["007", "1.10", "no", "a: b", "[1,  2]", "{a: 1}", "~", "# x", "", "a=b"]
)
def test_a_value_stays_as_typed(cli, answering, with_vars, value):
    prompts = answering("Fine.")
    assert cli("run", with_vars, "--set", f"vars.x={value}").status == 0
    assert f"You see <{value}>." in prompts[0]


def test_check_says_what_a_run_needs_and_the_run_insists(cli, with_vars):
    checked, ran = cli("check", with_vars), cli("run", with_vars)
    assert (checked.status, ran.status) == (0, 2)
    assert "vars.x=TEXT" in checked.out
    assert "--set vars.x=TEXT" in ran.err
    assert "needs" not in cli("check", with_vars, "--set", "vars.x=1").out
    assert cli("check", "code-review").status == 0
    assert '${xx} is not under "vars"' in cli("check", with_vars, "--set", "rules=${xx}").err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "gb18030"])
@pytest.mark.parametrize("source", ["@-", "@x.txt"])
def test_a_value_is_read_in_any_encoding(cli, answering, with_vars, pipe, encoding, source):
    prompts, text = answering("Fine."), "我们今天下午讨论一下这个问题"
    Path("x.txt").write_bytes(data := f"{text}\r\nnull\r\n".encode(encoding))
    pipe(data)
    assert cli("run", with_vars, "--set", f"vars.x={source}").status == 0
    assert f"You see <{text}\n> null>." in prompts[0]


@pytest.mark.parametrize(
    ("data", "error"),
    [
        (b"", "is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "is not text"),
        (b"x" * 10_000_001, "is larger"),
    ],
    ids=["empty", "binary", "huge"],
)
def test_bad_standard_input_is_named(cli, with_vars, pipe, data, error):
    pipe(data)
    outcome = cli("run", with_vars, "--set", "vars.x=@-")
    assert outcome.status == 2
    assert f"--set vars.x: standard input {error}" in outcome.err


def test_standard_input_that_is_closed_or_named_twice_is_an_error(
    cli, with_vars, pipe, monkeypatch
):
    pipe(b"text")
    assert "only once" in cli("run", with_vars, "--set", "vars.x=@-", "--set", "topic=@-").err
    sys.stdin.close()
    assert "cannot be read" in cli("run", with_vars, "--set", "vars.x=@-").err
    monkeypatch.setattr(sys, "stdin", None)
    assert cli("run", with_vars, "--set", "vars.x=@-").status == 2


@pytest.mark.parametrize(
    "item", ["verdict=approve", "score=1", "score=1.0", "safe=True", "code=007", "notes.0.a.b=null"]
)
def test_a_met_expectation_passes(cli, answering, workflow, item):
    answering(ANSWER)
    assert cli("run", workflow(), "--expect", item, "--expect", "safe=true").status == 0


@pytest.mark.parametrize(
    ("item", "said"),
    [
        ("verdict=reject", 'but the result\'s "verdict" is "approve".'),
        ("code=7", '"code" is "007"'),
        ("notes=[]", '"notes" is [{"a.b": null}]'),
        ("notes.1.a=x", '"notes" has no "1"'),
        ("notes.0.c=null", '"notes.0" has no "c"'),
    ],
)
def test_an_unmet_one_says_what_the_result_had(cli, answering, workflow, item, said):
    answering(ANSWER)
    outcome = cli("run", workflow(), "--json", "--expect", "safe=true", "--expect", item)
    assert (outcome.status, outcome.events[-1]["status"]) == (4, "finished")
    assert said in outcome.err


@pytest.mark.parametrize(
    ("item", "said"),
    [
        ("verdikt=approve", 'Did you mean "verdict"?'),
        ("verdict=aprove", 'Did you mean "approve"?'),
        ("score=11", "maximum of 10"),
        ("score=true", "not of type 'integer'"),
        ("safe=1", "not of type 'boolean'"),
        ("code.x=1", "has no keys"),
        ("notes.first=1", "is a list"),
        ("verdict", "takes KEY=VALUE"),
    ],
)
def test_an_impossible_one_is_refused_before_any_call(cli, answering, workflow, item, said):
    prompts = answering(ANSWER)
    outcome = cli("run", workflow(), "--expect", item)
    assert (outcome.status, prompts) == (2, [])
    assert said in outcome.err
    assert cli("runs", "--json").out == ""


def test_text_that_looks_like_json_is_not_a_typed_result(cli, answering, scenario):
    answering(ANSWER)
    outcome = cli("run", scenario("Ada", protocol={"rounds": 1}), "--expect", "verdict=approve")
    assert outcome.status == 4
    assert "is text" in outcome.err


@pytest.mark.parametrize("stop", [["--max-turns", 1], ["--budget", "turns=1"]])
def test_a_run_that_stopped_at_a_limit_never_passes(cli, answering, workflow, stop):
    answering(ANSWER)
    file = workflow(STEP, STEP | {"name": "again"})
    outcome = cli("run", file, "--json", "--expect", "verdict=approve", *stop)
    assert (outcome.status, outcome.events[-1]["result"]) == (4, ANSWER)
    assert "--expect verdict=approve" in outcome.err


def test_a_result_with_a_gap_never_passes(cli, answering, workflow):
    answering(lambda body: ANSWER if "response_format" in body else "")
    file = workflow({"name": "check", "seat": "Bo", "otherwise": "judge"}, STEP)
    outcome = cli("run", file, "--json", "--expect", "verdict=approve")
    assert (outcome.status, outcome.events[-1]["result"]) == (4, ANSWER)
    assert "Not as expected: the result is incomplete. Bo" in outcome.err


@pytest.mark.parametrize("otherwise", [None, "tell"])
def test_a_workflow_out_of_visits_never_passes(cli, answering, workflow, otherwise):
    answering(ANSWER)
    loop = STEP | {"next": "judge", "max_visits": 2, "otherwise": otherwise}
    file = workflow(loop, {"name": "tell", "seat": "Bo"}, result="judge")
    outcome = cli("run", file, "--json", "--expect", "verdict=approve")
    assert (outcome.status, outcome.events[-1]["result"]) == (4, ANSWER)


def test_failed_and_waiting_runs_keep_their_own_statuses(cli, answering, workflow):
    answering("No JSON here.")
    gate = "--json", "--expect", "verdict=approve"
    assert cli("run", workflow(), *gate).status == 1
    assert cli("run", workflow(), *gate, "--set", "agents.Ada.human=true").status == 3


def test_a_closed_pipe_never_opens_the_gate(spawn, answering, workflow):
    answering(ANSWER)
    process = spawn("run", workflow(), "--expect", "verdict=reject", stderr=subprocess.STDOUT)
    process.stdout.close()
    assert process.wait() in (4, 130)


@pytest.mark.parametrize("how", [["--set", "vars.diff=@-"], ["--set", "topic=@-"], []])
def test_a_piped_diff_is_reviewed(cli, answering, pipe, how):
    prompts = answering(APPROVE)
    pipe(large().encode())
    assert cli("run", "code-review", *how, "--expect", "verdict=approve").status == 0
    assert "+value_20_99 = " in "".join(prompts)


@pytest.mark.parametrize(
    ("text", "status"),
    [(SMALL, 0), (SMALL + BINARY, 4), (SMALL[:-30], 4), ("", 2), ("Approve.", 2)],
)
def test_the_review_gate(spawn, answering, text, status):
    answering(APPROVE)
    Path("in").write_text(text)
    with Path("in").open() as stdin:
        gate = "--set", "vars.diff=@-", "--expect", "verdict=approve"
        assert spawn("run", "code-review", *gate, stdin=stdin).outcome().status == status


def test_the_manuals_commands_do_what_it_says(cli, answering, pipe):
    page = (Path(__file__).parents[2] / "docs/scripts.md").read_text(encoding="utf-8")
    triage, review = (
        shlex.split(c) for c in re.findall(r"(?m)^(?:git diff . )?folkmoot (.*)", page)
    )
    Path("triage.yaml").write_text(page.partition("```yaml\n")[2].partition("```")[0])
    Path("ticket.txt").write_text("The shop is down.")
    for urgent, status in ((False, 0), (True, 4)):
        prompts = answering({"urgent": urgent})
        assert cli(*triage).status == status
    assert "The ticket says: The shop is down." in prompts[-1]
    answering(APPROVE)
    pipe(SMALL.encode())
    assert cli(*review).status == 0


def test_a_dot_is_the_whole_result(cli, answering, workflow):
    answering({"answer": "yes"})
    file = workflow(STEP | {"reply_schema": {"type": "string", "enum": ["yes", "no"]}})
    statuses = [cli("run", file, "--expect", f".={word}").status for word in ("yes", "no", "so")]
    assert statuses == [0, 4, 2]


def bench(cli, source, rows, *more):
    Path("rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return cli("bench", source, "--data", "rows.jsonl", "--out", "out", "--scorer", "exact", *more)


def test_a_benchs_columns_fill_variables_in_every_arm(cli, answering, scenario):
    prompts = answering("Answer: x")
    seat = {"name": "Ada", "role": "You are from ${city}."}
    keys = {"topic": "Translate ${text}", "rules": "Use ${style}.", "protocol": {"rounds": 1}}
    file = scenario(seat, vars={"text": None, "city": "Leeds", "style": "prose"}, **keys)
    rows = [{"text": "${city}", "answer": "x"}, {"text": 1.5, "City": "${style}", "answer": "y"}]
    assert bench(cli, file, rows, "--baselines", "solo").status == 0
    for topic, city in (("${city}", "Leeds"), ("1.5", "${style}")):
        own = [prompt for prompt in prompts if f"Translate {topic}\n" in prompt]
        assert len(own) == 2
        assert all(f"You are from {city}." in prompt and "Use prose." in prompt for prompt in own)
    assert '"input":"Translate 1.5"' in Path("out/results.jsonl").read_text()


def test_a_baseline_is_shown_a_value_that_only_a_cue_has(cli, answering, scenario):
    prompts = answering("Answer: x")
    steps = [{"name": "one", "seat": "Ada", "ask": "Sort ${ticket}"}]
    file = scenario(vars={"ticket": None}, protocol={"type": "workflow", "steps": steps})
    assert (
        bench(cli, file, [{"ticket": "It is down", "answer": "x"}], "--baselines", "solo").status
        == 0
    )
    assert ["It is down" in prompt for prompt in prompts] == [True, True]


def test_a_benchs_question_draws_on_no_variable(cli, answering, with_vars):
    prompts = answering("Answer: x")
    assert bench(cli, with_vars, [{"question": "Say ${x}!", "x": "1", "answer": "x"}]).status == 0
    assert "Say ${x}!" in prompts[0]
    assert "You see <1>." in prompts[0]


def test_a_bench_refuses_bad_rows_before_any_call(cli, answering, with_vars):
    prompts = answering("Answer: x")
    rows = [{"question": "1 2 3 4", "x": "1", "answer": "x"}, {"question": "Why?", "answer": "x"}]
    assert 'rows.jsonl:2: this row has no "x"' in bench(cli, with_vars, rows).err
    assert 'rows.jsonl:2: "24-game" cannot take' in bench(cli, "24-game", rows).err
    assert "give the answer away" in bench(cli, with_vars, rows[:1], "--target", "x").err
    assert "has a field of this name" in bench(cli, with_vars, rows, "--set", "vars.x=2").err
    assert prompts == []


def test_a_varied_value_stays_as_typed(cli, answering, with_vars):
    prompts = answering("Fine.")
    assert cli("bench", with_vars, "--out", "out", "--vary", "vars.x=1.10,007").status == 0
    assert sorted(prompt.partition("<")[2].partition(">")[0] for prompt in prompts) == [
        "007",
        "1.10",
    ]


def test_a_benchs_question_refits_a_bundled_scenario(cli, answering):
    prompts = answering(answer_for)
    rows = [{"question": HOMEWORK, "answer": "x"}, {"question": "该不该养猫？", "answer": "x"}]
    assert bench(cli, "debate", rows, "--baselines", "solo").status == 0
    assert not any("remote" in prompt.lower() or "远程" in prompt for prompt in prompts)
    assert any("正方" in prompt for prompt in prompts)


def test_a_copy_runs_from_another_folder(cli, answering):
    answering(answer_for)
    Path("mine").mkdir()
    assert "support_desk.py" in cli("new", "mine/desk.yaml", "--from", "support-routing").out
    assert cli("run", "mine/desk.yaml").status == 0
    assert cli("new", "mine/zh.yaml", "--from", "support-routing", "--language", "zh").status == 0
    assert "分单员" in Path("mine/zh.yaml").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "taken", ["scenario.yaml", "evidence/en/for/workforce-fictional.md", "evidence/en/for"]
)
def test_a_copy_overwrites_nothing_and_leaves_nothing_if_it_cannot_be_made(cli, taken):
    Path(taken).parent.mkdir(parents=True, exist_ok=True)
    Path(taken).write_text("mine")
    before = set(Path().rglob("*"))
    assert cli("new", "--from", "evidence-debate").status == 2
    assert (Path(taken).read_text(), set(Path().rglob("*"))) == ("mine", before)


def test_an_unknown_original_gets_a_suggestion(cli):
    assert 'Did you mean "meeting"?' in cli("new", "--from", "meetin").err
