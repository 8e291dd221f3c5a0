"""What the command line shows and saves when a run has failed, or has a gap."""

import json
import re
from pathlib import Path

import pytest
from fake_service import Say, failure

FILTERED = Say("", "content_filter")
GAP = "Bo missed at least one turn: the service refused or filtered it."


def failing(seat, fault, otherwise):
    return lambda body: fault if f"You are {seat}." in str(body) else otherwise(body)


@pytest.fixture
def debate(scenario):
    model = {"name": "openai:fake", "retries": 0}
    protocol = {"type": "debate", "chair": "Chair", "rounds": 1}
    return scenario("Chair", "Ada", "Bo", model=model, protocol=protocol)


def test_a_gap_comes_before_the_result_everywhere(cli, debate, service, echo):
    service.script = failing("Bo", FILTERED, echo)
    run = cli("run", debate, "--out", "verdict.md")
    result = cli("show", "last", "--json").of("end")[-1]["result"]
    assert Path("verdict.md").read_text() == f"[Incomplete] {GAP}\n\n{result}\n"
    exports = [cli("export", "last", "--format", kind) for kind in ("md", "html")]
    for shown in (run, cli("show", "last"), cli("resume", "last")):
        assert shown.out.index(GAP) < shown.out.index("Result, by Chair")
    markdown, html = (each.out for each in exports)
    assert markdown.index(GAP) < markdown.rindex(result)
    assert html.index(GAP) < html.index(result)
    assert GAP in cli("run", debate, "--json").err
    assert GAP not in cli("show", "last", "--as", "Ada").out


def test_a_typed_result_stays_json(cli, scenario, service):
    service.script = failing("Bo", FILTERED, lambda _: {"ok": True})
    schema = {"type": "object", "properties": {"ok": {"type": "boolean"}}}
    run = cli("run", scenario(protocol={"rounds": 1, "reply_schema": schema}), "--out", "ok.json")
    assert (json.loads(Path("ok.json").read_text()), GAP in run.out) == ({"ok": True}, True)


def test_a_speech_saved_at_a_limit_does_not_pass_for_the_verdict(cli, debate, service):
    cli("run", debate, "--max-turns", "2", "--out", "verdict.md")
    assert Path("verdict.md").read_text().startswith("[Incomplete] The run stopped at a limit")


def test_a_filtered_verdict_saves_no_file(cli, scenario, service):
    service.script = ["Looks fine, approve.", FILTERED]
    verdict = {"name": "verdict", "seat": "Bo", "reply_schema": {"type": "object"}}
    protocol = {"type": "workflow", "steps": [{"name": "review", "seat": "Ada"}, verdict]}
    run = cli("run", scenario(protocol=protocol), "--out", "verdict.json")
    assert (run.status, Path("verdict.json").exists()) == (1, False)


@pytest.mark.parametrize(
    ("flags", "gaps"),
    [
        (["--set", "agents.Bo.model.name=openai:other"], []),
        (["--set", "agents.Bo.absent=true"], [{"seat": "Bo", "cause": "absent"}]),
        (["--set", "on_outage=pass"], [{"seat": "Bo", "cause": "outage"}]),
    ],
)
def test_an_outage_saves_nothing_and_the_run_can_go_on(cli, scenario, service, echo, flags, gaps):
    service.script = lambda body: failure(503) if body["model"] == "down" else echo(body)
    bo = {"name": "Bo", "model": {"name": "openai:down", "retries": 0}}
    file = scenario("Chair", "Ada", bo, protocol={"type": "debate", "chair": "Chair", "rounds": 1})
    Path("verdict.md").write_text("Last week's.")
    run = cli("run", file, "--out", "verdict.md")
    assert (run.status, Path("verdict.md").read_text()) == (1, "Last week's.")
    assert "Result" not in run.out
    assert "--set agents.Bo.absent=true" in run.out + run.err
    resumed = cli("resume", "last", "--json", *flags)
    assert (resumed.status, resumed.of("end")[-1]["gaps"]) == (0, gaps)


def test_turns_that_were_refused_before_the_run_stopped_can_be_had_again(
    cli, scenario, service, echo
):
    service.script = lambda body: FILTERED if body["model"] == "fake" else echo(body)
    run = cli("run", scenario("Ada", "Bo", "Cy"))
    at = re.search(r"fork \w+ --at (\d+) --model MODEL", run.out + run.err)[1]
    fork = cli("fork", "last", "--at", at, "--model", "openai:other", "--json")
    assert (run.status, len(fork.said), fork.of("end")[-1]["gaps"]) == (1, 6, [])


def test_a_seat_that_the_result_needs_is_not_offered_as_one_to_leave_out(
    cli, scenario, service, echo
):
    service.script = lambda body: failure(503) if body["model"] == "down" else echo(body)
    chair = {"name": "Chair", "model": {"name": "openai:down", "retries": 0}}
    run = cli("run", scenario(chair, "Ada", "Bo", protocol={"type": "meeting"}))
    assert (run.status, "absent" in run.out + run.err) == (1, False)
    refused = cli("resume", "last", "--set", "agents.Chair.absent=true")
    assert (refused.status, "Chair cannot be absent" in refused.err) == (2, True)


def test_a_person_who_reads_through_a_pipe_sees_no_blind_proposal(cli, scenario, service):
    service.script = lambda body: "My secret plan."
    you = {"name": "You", "human": True}
    run = cli("run", scenario("Ada", "Bo", you, protocol={"type": "parliament"}))
    assert (run.status, "secret plan" in run.out) == (3, False)
