import json
from pathlib import Path

import pytest
from fake_service import failure

CONFIG = """\
cnt_agents: 1
environment:
  env_type: task-basic
  max_rounds: 2
  rule: {role_assigner: {type: dummy}}
agents:
  - agent_type: solver
    name: Solver
    prepend_prompt_template: |-
      Solve this.
      ${task_description}
    llm: {model: fake, temperature: 0.25}
  - agent_type: evaluator
    name: Judge
    append_prompt_template: Judge ${solution}
    llm: {model: fake}
    output_parser: {type: mgsm-evaluator, dimensions: [Score]}
"""
BENCHMARK = ("agentverse", "benchmark", "--dataset_path", "rows.jsonl")
MINE = ("--tasks_dir", "tasks", "--task", "my/sums")


@pytest.fixture(autouse=True)
def config(own_folder):
    (file := Path("tasks/my/sums/config.yaml")).parent.mkdir(parents=True)
    file.write_text(CONFIG)
    return file


@pytest.fixture
def solving(service):
    def reply(body):
        asked = body["messages"][-1]["content"]
        return "Score: 1\nResponse: right" if asked.startswith("Judge") else f"Solved {asked[12:]}"

    service.script = reply
    return service


def rows(*records):
    Path("rows.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))


def results(folder="results/my/sums"):
    return [json.loads(line) for line in Path(folder, "results.jsonl").read_text().splitlines()]


def test_a_config_and_its_converted_file_make_the_same_requests(cli, spawn, solving, config):
    refused = cli("run", config)
    assert refused.status == 2 and "--topic" in refused.err
    ran = spawn(
        "agentverse", "tasksolving", *MINE, "--topic", "tea", "--json", "--seed", 1
    ).outcome()
    assert ran.of("end")[0]["result"] == "Solved tea" and ran.err.count("max_rounds: 2") == 1
    first, solving.requests = solving.requests, []
    assert cli("convert", config, "-o", "new.yaml").status == 0
    text = Path("new.yaml").read_text()
    assert text == cli("convert", config.parent).out
    assert '# - "max_rounds: 2" is honoured' in text and "|-\n        Solve this.\n" in text
    assert [cli("check", file).status for file in ("new.yaml", config)] == [0, 0]
    assert cli("run", "new.yaml", "--topic", "tea", "--json", "--seed", 1).status == 0
    assert solving.requests == first and first[0]["temperature"] == 0.25


def test_convert_overwrites_nothing_and_takes_only_a_config(cli, config):
    assert cli("convert", config, "--out", config).status == 2 and config.read_text() == CONFIG
    assert "needs no converting" in cli("convert", "debate").err


@pytest.mark.parametrize(
    ("command", "task", "bundled"),
    [
        ("simulation", "simulation/nlp_classroom_9players", "classroom"),
        ("simulation", None, "prisoners-dilemma"),
        ("tasksolving", None, "brainstorm"),
        ("tasksolving", "tasksolving/humaneval/gpt-4", "software-team"),
        ("tasksolving", "tasksolving/tool_using/24point", "24-game"),
    ],
)
def test_a_well_known_task_runs_its_counterpart_and_says_so(cli, service, command, task, bundled):
    named = ["--task", task] if task else []
    ran = cli("agentverse", command, *named, "--model", "openai:fake", "--max-turns", 1, "--json")
    assert ran.status == 0 and f'bundled "{bundled}"' in ran.err and service.requests


@pytest.mark.parametrize(
    ("words", "told"),
    [
        (["simulation", "--task", "simulation/db_diag"], "Pass --tasks_dir"),
        (["simulation", "--tasks_dir", "tasks", "--task", "my/sum"], 'Did you mean "my/sums"'),
        (["simulation-gui", "--share"], "--share is unsupported"),
        ([*BENCHMARK[1:], *MINE], "rows.jsonl cannot be read"),
    ],
)
def test_what_cannot_be_done_is_named(cli, words, told):
    refused = cli("agentverse", *words)
    assert refused.status == 2 and told in refused.err


def test_the_benchmark_writes_the_original_shape_and_goes_on_by_lines(cli, solving):
    records = [
        {"question": "q", "answer": None, "answer_number": 0},
        {"question": "g", "answer": "So #### 7"},
        {"inputs": "grid", "targets": ["2", "3"]},
        {"concepts": ["dog", "cat"]},
        {"prompt": "def f():", "test": "assert f()"},
        {"input": "Hi", "answer": "Ho"},
    ]
    rows(*records[:2])
    assert cli(*BENCHMARK, *MINE).status == 0
    with Path("results/my/sums/results.jsonl").open("a") as torn:
        torn.write('{"input": "gr')
    rows(*records)
    assert cli(*BENCHMARK, *MINE).status == 0 and len(solving.requests) == 12
    assert [row["label"] for row in results()] == [0, "7", "2", None, "assert f()", "Ho"]
    assert results()[3] == {
        "input": ["dog", "cat"],
        "response": "Solved ['dog', 'cat']",
        "label": None,
        "logs": [
            {"module": "Role Assigner", "content": ""},
            {"module": "Decision Maker", "content": "Solved ['dog', 'cat']"},
            {"module": "Executor", "content": ""},
            {"agent": "evaluator", "content": "right"},
            {"agent": "system", "content": "Accepted in round 1: Judge gave Score 1."},
        ],
    }
    assert Path("results/my/sums/config.yaml").read_text() == CONFIG
    rows(records[0])
    assert cli(*BENCHMARK, *MINE, "--overwrite").status == 0 and len(results()) == 1


def test_a_failed_row_is_written_but_a_dead_model_uses_up_no_rows(cli, solving):
    good, refusal = solving.script, failure(401)
    solving.script = lambda body: refusal if "bad" in json.dumps(body) else good(body)
    rows(*({"input": text} for text in ("bad", "a", "bad", "bad", "bad", "b")))
    assert cli(*BENCHMARK, *MINE, "--output_path", "out").status == 1
    assert [row["response"] for row in results("out")] == ["", "Solved a"]
    solving.script = good
    assert cli(*BENCHMARK, *MINE, "--output_path", "out").status == 0 and len(results("out")) == 6


def test_folkmoots_own_bench_takes_a_config(cli, solving, config):
    rows({"question": "4", "answer": "4"})
    ran = cli("bench", config, "--data", "rows.jsonl", "--out", "out", "--baselines", "solo")
    assert ran.status == 0
    assert json.loads(Path("out/summary.json").read_text())["arms"]["team"]["score"] == 1


def test_a_counterpart_that_is_no_team_logs_one_round(cli, service, tmp_path):
    (tmp_path / "rows.jsonl").write_text('{"input": "Name a colour."}\n')
    places = "--dataset_path", tmp_path / "rows.jsonl", "--output_path", tmp_path / "out"
    task = "--task", "tasksolving/brainstorming", "--model", "openai:fake"
    ran = cli("agentverse", "benchmark", *task, *places)
    assert ran.status == 0 and "\nRow 1 of 1, run " in ran.err
    row = json.loads((tmp_path / "out" / "results.jsonl").read_text())
    assert len(row["logs"]) == 5
    assert row["logs"][1] == {"module": "Decision Maker", "content": row["response"]}
