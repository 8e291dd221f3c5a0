"""Chats and nested teams from a script."""

import json

from fake_service import Say, failure


def test_a_script_starts_a_chat_and_sends_it_messages(cli, scenario, service):
    service.script = [Say(calls=[("hand_off", {"to": "Bo"})]), "Refunded."]
    started = cli("run", scenario({"name": "Ada", "handoffs": "Bo"}, "Bo", protocol="chat"))
    assert (started.status, service.requests) == (3, []) and '--say "TEXT"' in started.out
    sent = cli("resume", "last", "--say", "Refund me.", "--json")
    assert (sent.status, sent.of("end")[-1]["result"]) == (0, "Refunded.")
    assert cli("resume", "last").status == cli("replay", "last").status == 0
    assert len(service.requests) == 2


def test_a_message_that_was_refused_does_not_block_the_next(cli, scenario, service):
    service.script = lambda body: "Fine." if "Sorry" in str(body) else failure(400)
    cli("run", scenario("Ada", protocol="chat"))
    assert cli("resume", "last", "--say", "Rude words.").status == 1
    assert cli("resume", "last", "--say", "Sorry.", "--json").of("end")[-1]["result"] == "Fine."


def test_a_teams_talk_is_shown_within_the_run_and_as_a_run_of_its_own(cli, scenario, service):
    service.script = ["INNER.", "Our advice.", "Decided."]
    scenario("Ida", "Jo", name="legal.json", protocol={"rounds": 1}, model="openai:other")
    file = scenario({"name": "Legal", "scenario": "legal.json"}, "Bo", protocol={"rounds": 1})
    assert "3 calls" in cli("check", file).out
    ran = cli("run", file, "--model", "openai:fake")
    assert "Ida (within Legal)" in ran.out and {r["model"] for r in service.requests} == {"fake"}
    assert "Legal/Ida" in cli("show", "last").out
    assert "INNER" not in cli("show", "last", "--as", "Bo", "--json").out
    answer = cli("show", "last", "--json").of("message")[0]["seq"]
    inside = ("show", "last", "--inside", str(answer))
    spoken = cli(*inside, "--json").of("message")
    assert [said["content"] for said in spoken] == ["INNER.", "Our advice."]
    assert "You are Jo" in cli(*inside, "--prompt", str(spoken[1]["seq"])).out
    assert cli("show", "last", "--inside", "1").status == 2
    assert cli("replay", "last").status == 0


def test_the_bench_counts_a_teams_calls(cli, scenario, service, tmp_path):
    service.script = Say("Answer: 4", usage=(10, 5))
    scenario("Ida", "Jo", name="inner.json", protocol={"rounds": 1})
    file = scenario({"name": "Team", "scenario": "inner.json"}, protocol={"rounds": 1})
    (tmp_path / "rows.jsonl").write_text('{"question": "2 + 2?", "answer": "4"}\n')
    assert cli("bench", file, "--data", "rows.jsonl", "--out", "out").status == 0
    team = json.loads((tmp_path / "out" / "summary.json").read_text())["arms"]["team"]
    assert (team["score"], team["tokens"]) == (1, 30)
