"""An output never destroys an input, and is written whole or not at all."""

import json
import resource
from pathlib import Path

import platformdirs
import pytest
from fake_service import failure

INPUTS = ("talk.json", "seat.py", "sibling.py", "notes/a.txt", "people.csv", "home/runs.db")


@pytest.fixture
def project(scenario, service, tmp_path, monkeypatch):
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda *_, **__: tmp_path / "cache")
    Path("notes").mkdir()
    Path("notes/a.txt").write_text("Fares are high.")
    Path("sibling.py").write_text("WORDS = 'Hello.'\n")
    Path("seat.py").write_text("def reply(messages):\n    import sibling\n    return 'Hello.'\n")
    Path("people.csv").write_text("name,age\nCy,40\n")
    Path("role.txt").write_text("You drive a bus.")
    seats = "Ada", {"name": "Bo", "python": "seat.py:reply"}, {"personas": "people.csv"}
    return scenario(*seats, documents="notes", embeddings="none")


@pytest.mark.parametrize("link", [None, Path.symlink_to, Path.hardlink_to])
def test_no_command_writes_over_an_input(cli, project, service, link):
    assert cli("run", project, "--max-turns", 1).status == 0
    calls, setting = len(service.requests), ("--set", "agents.Ada.role=@role.txt")
    commands = [
        (["run", project, *setting], "role.txt"),
        (["run", "."], "home/runs.db-wal"),
        (["resume", "last", *setting], "role.txt"),
        (["fork", "last", "--at", 2, *setting], "role.txt"),
        (["export", "last", "--format", "md"], "home/runs.db"),
    ]
    for words, also in commands:
        for name in (*INPUTS, also):
            out = Path("link" if link else name)
            if link and Path(name).exists():
                link(out, Path(name).absolute())
            elif link:
                continue
            before = None if "runs.db" in name else Path(name).read_bytes()
            refused = cli(*words, "--out", out)
            assert (refused.status, "would overwrite" in refused.err) == (2, True), (words, name)
            assert before is None or Path(name).read_bytes() == before
            Path("link").unlink(missing_ok=True)
    assert (len(service.requests), len(cli("runs", "--json").events)) == (calls, 1)


def test_a_scenario_that_was_edited_or_is_completed_by_a_setting_is_spared(cli, scenario, service):
    cli("run", scenario())
    assert cli("resume", "last", "--out", scenario(topic="Trams")).status == 2
    Path("part.yaml").write_text("model: openai:fake\n")
    words = "--topic", "T", "--set", "agents=[{name: Ada}]", "--out", "part.yaml"
    assert "would overwrite" in cli("run", "part.yaml", *words).err


def test_a_result_so_far_among_the_documents_is_replaced_on_resume(cli, project):
    cli("run", project, "--max-turns", 1, "--out", "notes/result.txt")
    before = Path("notes/result.txt").read_text()
    assert cli("resume", "last", "--out", "notes/result.txt").status == 0
    assert Path("notes/result.txt").read_text() != before


def test_an_earlier_output_is_replaced_through_its_link_and_keeps_its_mode(cli, scenario, service):
    Path("real.txt").touch(0o600)
    Path("out.txt").symlink_to("real.txt")
    assert cli("run", scenario(), "--out", "out.txt").status == 0
    assert Path("out.txt").is_symlink() and Path("real.txt").read_text()
    assert Path("real.txt").stat().st_mode & 0o777 == 0o600


def test_an_export_can_go_to_a_pipe(cli, spawn, scenario, service):
    cli("run", scenario())
    assert "Ada" in spawn("export", "last", "--format", "md", "--out", "/dev/stdout").outcome().out


@pytest.mark.parametrize("name", ["results.jsonl", "summary.json", "bench.json", ".lock"])
def test_a_bench_never_writes_over_its_data(cli, scenario, service, name):
    Path("res").mkdir()
    (data := Path("res", name)).write_text(rows := '{"input": "1+1?", "target": "2"}\n')
    refused = cli("bench", scenario(), "--data", data, "--out", "res", "--overwrite")
    assert (refused.status, "would overwrite" in refused.err, data.read_text()) == (2, True, rows)


def test_a_bench_never_writes_over_its_scenario(cli, scenario, service):
    assert cli("bench", scenario(name="bench.json"), "--out", ".", "--overwrite").status == 2
    assert json.loads(Path("bench.json").read_text())["topic"] == "Buses"


def test_an_agentverse_benchmark_keeps_its_data_and_its_old_results(cli, service):
    Path("res").mkdir()
    for name in ("res/results.jsonl", "data.jsonl"):
        Path(name).write_text(rows := '{"input": "Hello?"}\n')
    words = "agentverse", "benchmark", "--task", "tasksolving/gsm8k", "--model", "openai:fake"
    words += "--output_path", "res", "--overwrite", "--dataset_path"
    assert "would overwrite" in cli(*words, "res/results.jsonl").err
    service.script = failure(401)
    assert cli(*words, "data.jsonl").status == 1
    assert Path("res/results.jsonl").read_text() == rows


def files_up_to(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def test_a_full_disk_leaves_the_earlier_export_and_no_part(cli, spawn, scenario, service):
    service.script = "word " * 20_000
    cli("run", scenario())
    Path("out").mkdir()
    Path("out/run.md").write_text("Earlier.")
    words = "export", "last", "--out", "out/run.md"
    exported = spawn(*words, preexec_fn=files_up_to(50_000)).outcome()
    assert (exported.status, "left as it was" in exported.err) == (1, True)
    assert spawn("new", "out/new.yaml", preexec_fn=files_up_to(10)).outcome().status == 2
    assert [path.read_text() for path in Path("out").iterdir()] == ["Earlier."]
