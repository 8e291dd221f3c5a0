import json
import shlex
from pathlib import Path

import pytest
from fake_service import Say, failure, wire_server

from folkmoot.store import default_path

PERSON = {"name": "You", "human": True}


def next_command(text):
    """The words of the last command that was suggested."""
    line = [line for line in text.splitlines() if " with: " in line][-1]
    words = shlex.split(line.partition(" with: ")[2])
    return words[words.index("folkmoot") + 1 :]


def test_json_is_exactly_the_stored_log(cli, scenario, service):
    ran = cli("run", scenario(), "--json", "--topic", "Trams", "--seed", 7)
    assert (ran.status, ran.err) == (0, f"Calls to openai:fake go to {service.url}\n")
    assert ran.out == cli("show", "last", "--json").out
    assert (ran.events[0]["topic"], ran.events[0]["seed"]) == ("Trams", 7)
    assert [speaker for speaker, _ in ran.said] == ["Ada", "Bo"] * 2
    assert not any(body.get("stream") for body in service.requests)


def test_what_a_protocol_prints_stays_out_of_the_json(cli, own_protocol, service):
    ran = cli("run", own_protocol("print('chatter')", "await floor.ask('Ada')"), "--json", "-v")
    assert ran.events[-1]["status"] == "finished"
    assert "chatter" in ran.err
    assert "Ada has the floor" in ran.err


def test_max_turns_is_this_commands_allowance(cli, scenario, service):
    whole = cli("run", scenario(), "--json").said
    first = cli("run", scenario(), "--json", "--max-turns", 1)
    second = cli("resume", "last", "--json", "--max-turns", 1)
    rest = cli(*next_command(second.err))
    assert [part.events[-1]["status"] for part in (first, second, rest)] == [
        "limit",
        "limit",
        "finished",
    ]
    assert first.said + second.said + rest.said == whole
    assert first.out + second.out + rest.out == cli("show", "last", "--json").out


@pytest.mark.parametrize("budget", ["turns=2", "tokens=10"])
def test_the_command_printed_at_a_limit_goes_on(cli, scenario, service, budget):
    stopped = cli("run", scenario(), "--budget", budget, "--out", "my result.md")
    assert (stopped.status, "Reached the limit" in stopped.out) == (0, True)
    assert "Finished." in cli(*next_command(stopped.out)).out
    last = cli("show", "last", "--json").said[-1][1]
    assert Path("my result.md").read_text() == f"{last}\n"


def test_a_wrong_key_fails_and_a_right_one_resumes(cli, scenario, service, echo, monkeypatch):
    whole = cli("run", scenario(), "--json").said
    refusal = failure(401, "invalid_api_key", "Incorrect API key: sk-not-a-real-key")
    service.script = lambda body: (
        echo(body) if service.seen[-1].headers["Authorization"] == "Bearer sk-right" else refusal
    )
    failed = cli("run", scenario())
    assert (failed.status, "OPENAI_API_KEY" in failed.err) == (1, True)
    assert "sk-not-a-real-key" not in failed.out + failed.err
    assert "0 calls" not in failed.out
    monkeypatch.setenv("OPENAI_API_KEY", "sk-right")
    assert cli(*next_command(failed.out), "--json").said == whole


def test_faults_leave_the_transcript_of_a_calm_run(cli, scenario, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-any")
    file, runs = scenario("Ada", "Bo", "Cy", protocol={"rounds": 2, "order": "concurrent"}), []
    for flags in ((), ("--fail-rate", 0.3, "--seed", 1)):
        with wire_server("--strict", *flags) as url:
            monkeypatch.setenv("OPENAI_BASE_URL", url)
            assert cli("run", file).status == 0
        runs.append(cli("show", "last", "--json"))
    assert runs[1].of("retry")
    assert runs[0].said == runs[1].said


def test_a_finished_run_is_left_as_it_is(cli, scenario, service):
    ran = cli("run", scenario(), "--json")
    again = cli("resume", "last", "--json", "--model", "openai:other")
    assert (again.status, again.events) == (0, ran.events[-1:])
    assert "has finished" in again.err
    assert ran.said[-1][1] in cli("resume", "last").out
    assert cli("show", "last", "--json").out == ran.out


def test_say_adds_a_message_and_model_replaces_the_model(cli, scenario, service):
    cli("run", scenario(), "--max-turns", 1)
    resumed = cli("resume", "last", "--say", "Be brief.", "--model", "openai:other", "--json")
    assert resumed.said[0] == ("user", "Be brief.")
    assert service.requests[1]["model"] == "other"
    assert "Be brief." in json.dumps(service.requests[1])


def test_an_answer_given_twice_counts_once(cli, scenario, service):
    waiting = cli("run", scenario("Ada", PERSON), "--json")
    assert (waiting.status, waiting.events[-1]["status"]) == (3, "waiting")
    assert cli("resume", "last", "--json").events == waiting.events[-1:]
    answer = "resume", "last", "--json", "--to", waiting.of("question")[0]["seq"], "--say"
    assert cli(*answer, "Mine.").status == 3
    twice = cli(*answer, "Again.")
    assert (twice.status, "answered already" in twice.err) == (3, True)
    assert cli("resume", "last", "--say", "Last.").status == 0
    said = cli("show", "last", "--json").said
    assert [text for speaker, text in said if speaker == "You"] == ["Mine.", "Last."]


def test_two_open_questions_each_get_a_command(cli, scenario):
    people = [{"name": name, "human": True} for name in ("Ann", "Ben")]
    waiting = cli("run", scenario(*people, protocol={"rounds": 1, "order": "concurrent"}))
    assert "Ann (is asked)" in waiting.out
    assert cli("resume", "last", "--say", "Whose?").status == 2
    assert cli(*next_command(waiting.out)[:-1], "Ben's.").status == 3
    assert cli("resume", "last", "--as", "Ann", "--say", "Ann's.").status == 0
    assert cli("show", "last", "--json").said == [("Ann", "Ann's."), ("Ben", "Ben's.")]


def test_a_fork_prints_its_whole_log_and_leaves_its_parent(cli, scenario, service):
    parent = cli("run", scenario(), "--json")
    run, at = parent.events[0]["run"], parent.of("message")[0]["seq"]
    fork = cli("fork", run[:6], "--at", at, "--say", "Turn.", "--model", "openai:b", "--json")
    assert fork.out == cli("show", "last", "--json").out
    assert fork.events[0]["parent"] == run
    assert fork.said[:2] == [parent.said[0], ("user", "Turn.")]
    assert service.requests[-1]["model"] == "b"
    assert cli("show", run, "--json").out == parent.out


def test_a_fork_from_every_event_ends_as_its_parent_did(cli, scenario, service):
    parent = cli("run", scenario(protocol={"rounds": 1}), "--json")
    for event in parent.events:
        fork = cli("fork", event["run"], "--at", event["seq"], "--json")
        assert (fork.status, fork.said) == (0, parent.said)
        assert fork.out == cli("show", "last", "--json").out


def test_a_fork_can_answer_a_question_another_way(cli, scenario, service):
    at = cli("run", scenario(PERSON, "Bo", protocol={"rounds": 1}), "--json").of("question")[0]
    cli("resume", "last", "--say", "Yes.")
    assert cli("fork", "last", "--at", 1, "--as", "You", "--say", "No.").status == 2
    assert len(cli("runs", "--json").events) == 1
    fork = cli("fork", "last", "--at", at["seq"], "--as", "You", "--say", "No.")
    assert (fork.status, "You\n  No.\n" in fork.out) == (0, True)


def test_replay_makes_no_request_and_finds_an_edit(cli, scenario, service):
    ran = cli("run", scenario(), "--json")
    edited = scenario({"name": "Ada", "role": "You are terse."}, "Bo")
    same = cli("replay", "last", "--json")
    changed = cli("replay", "last", "--json", "--scenario", edited)
    assert (same.status, same.out) == (0, ran.out)
    assert (changed.status, changed.out) == (1, ran.out)
    assert "You are terse" in changed.err
    assert len(service.requests) == 4
    assert cli("show", "last", "--json").out == ran.out


def test_the_cache_spares_a_second_run(cli, scenario, service):
    first, second = (cli("run", scenario(), "--cache", "--json") for _ in range(2))
    assert (first.said, len(service.requests)) == (second.said, 4)


def test_ask_holds_a_parliament_that_can_be_resumed(cli, service):
    def member(body):
        if form := body.get("response_format"):
            return {"choice": min(form["json_schema"]["schema"]["properties"]["choice"]["enum"])}
        return f"Answer of {body['model']}."

    words = "ask", "Why?", "--model", "openai:a", "--model", "openai:a", "--model", "openai:b"
    service.script = failure(401, "invalid_api_key")
    failed = cli(*words, "--out", "answer.md")
    assert (failed.status, Path("answer.md").exists()) == (1, False)
    service.script = member
    resumed = cli(*next_command(failed.out), "--json")
    assert [name for name, _ in resumed.said] == ["openai:a (1)", "openai:a (2)", "openai:b"]
    assert resumed.of("tally")[0]["winner"] == "Proposal A"
    assert Path("answer.md").read_text() == resumed.events[-1]["result"] + "\n"


def test_a_typed_result_is_saved_as_json(cli, own_protocol):
    cli("run", own_protocol("return {'plan': ['你好']}"), "--out", "plan.json")
    assert json.loads(Path("plan.json").read_bytes()) == {"plan": ["你好"]}


def test_a_protocols_exception_is_one_message_with_its_line(cli, own_protocol):
    file = own_protocol("pass", "raise KeyError('oops')")
    failed = cli("run", file)
    assert failed.status == 1
    assert len(failed.err.splitlines()) == 1
    assert "oops" in failed.err
    assert "mine.py:3" in failed.err
    assert "Traceback" in cli("run", file, "-v").err


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["run", "debat"], 'Did you mean "debate"'),
        (["run", "talk.json", "--budget", "token=5"], 'Did you mean "tokens"'),
        (["run", "talk.json", "--budget", "tokens=many"], "takes a number"),
        (["run", "talk.json", "--budget", "tokens=-1"], "tokens"),
        (["run", "talk.json", "--budget", "cost=nan"], "cost"),
        (["run", "talk.json", "--budget", "cost=1"], "price"),
        (["run", "talk.json", "--max-turns", "-1"], "--max-turns"),
        (["run", "talk.json", "--model", "opnai:x"], "openai"),
        (["run", "talk.json", "--topic", " "], "topic"),
        (["run", "talk.json", "--out", "no/such/folder.md"], "no folder"),
        (["run", "talk.json", "--jsn"], "--json"),
        (["ask", "Why?"], "--model"),
        (["ask", "Why?", "--model", "openai:a", "--method", "bordo"], "borda"),
        (["resume", "last", "--to", "3"], "--say"),
        (["rnu"], "run"),
    ],
)
def test_bad_input_exits_2_before_any_call(cli, scenario, service, words, complaint):
    scenario()
    refused = cli(*words)
    assert (refused.status, refused.out, service.requests) == (2, "", [])
    assert complaint in refused.err
    assert cli("runs", "--json").out == ""


def test_out_never_overwrites_the_store(cli, scenario, service):
    service.script = Say("Kept.")
    cli("run", scenario())
    assert cli("export", "last", "--format", "md", "--out", default_path()).status == 2
    assert "Kept." in cli("show", "last").out


def test_replies_from_the_cache_are_counted_apart(cli, scenario, service):
    first, second = (cli("run", scenario(), "--cache", "--seed", 1).out for _ in range(2))
    assert ("4 calls" in first, "from the cache" in first) == (True, False)
    assert (" calls" in second, "Replies from the cache: 4." in second) == (False, True)


@pytest.mark.parametrize("abstain", [False, True])
def test_a_ranking_is_asked_for_and_taken_as_a_plain_list(cli, scenario, abstain):
    people = [{"name": name, "human": True} for name in ("Al", "Bo")]
    cli(
        "run",
        scenario(*people, protocol={"type": "parliament", "method": "borda", "abstain": abstain}),
    )
    asked = [cli("resume", "last", "--as", name, "--say", name).out for name in ("Al", "Bo")]
    assert "Answer with a list, separated by commas, from: Proposal" in asked[-1]
    for name in ("Al", "Bo"):
        ended = cli("resume", "last", "--as", name, "--say", "Proposal B, Proposal A", "--json")
    assert ended.of("tally")[0]["counts"] == {"Proposal A": 0, "Proposal B": 2}
