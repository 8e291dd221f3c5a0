"""A verdict is against the best that one agent can do, or is not given."""

import json
import random
from pathlib import Path
from statistics import fmean

import pytest
from bench_cases import asked, boxed, knowing, prompt_of, rows, scenario, sums
from fake_service import Say, failure

from folkmoot.bench import run_bench
from folkmoot.bench.findings.verdicts import Scores, Side, compare


def seat(name, price=1, **keys):
    model = {"name": f"openai:{name}", "price": {"input": price, "output": price}}
    return {"name": name.title(), "model": model, **keys}


def uneven(body):
    """`strong` is always right, and the others every fourth time, alike."""
    return knowing(body) if body["model"] == "strong" or asked(body) % 4 == 0 else boxed(0)


MIXED = seat("weak"), seat("strong", 2), seat("dear", 7)


def verdicts(done):
    return {each["against"]: each["verdict"] for each in done.summary["comparisons"]}


def test_solo_is_the_best_member_and_the_others_are_matched_in_dollars(bench, service):
    service.script = uneven
    words = scenario(*MIXED, protocol="panel"), *sums(24), "--baselines", "solo,vote,revise"
    done = bench(*words)
    assert verdicts(done) == dict.fromkeys(("solo", "vote", "revise"), "worse")
    assert "team is worse than solo (openai:strong)" in done.out
    assert {name: each["score"] for name, each in done.summary["members"].items()} == {
        "openai:weak": 0.25,
        "openai:strong": 1,
        "openai:dear": 0.25,
    }
    for name in ("vote", "revise"):
        arm = done.arms[name]
        assert (arm["model"], arm["matched_by"], arm["calls"]) == ("openai:strong", "cost", 24 * 5)
        assert arm["cost"] == pytest.approx(done.arms["team"]["cost"])
    assert {r["member"] for r in done.results if r["arm"] in ("solo", "vote")} == {"openai:strong"}
    paid, lines = len(service.requests), done.results
    assert (bench(*words).results, len(service.requests)) == (lines, paid)


def test_a_budget_that_ends_early_still_compares_the_team_with_its_members(bench, service):
    service.script = uneven
    words = scenario(*MIXED, protocol="panel"), *sums(30), "--baselines", "vote"
    short = bench(*words, "--budget", "tokens=9000")
    assert (list(short.arms), short.summary["status"]) == (["team", "solo"], "budget")
    assert 0 < short.arms["solo"]["items"] < 30
    assert "vote must wait" in short.out
    assert bench(*words).arms["vote"]["items"] == 30
    assert len(service.requests) == 30 * (3 + 3 + 5)


def test_a_seat_that_reasons_is_a_member_of_its_own(bench, service):
    service.script = lambda body: knowing(body) if body["reasoning_effort"] == "high" else boxed(0)
    seats = {"name": "Quick", "reasoning": "low"}, {"name": "Deep", "reasoning": "high"}
    solo = bench(scenario(*seats), *sums(3), "--baselines", "solo").arms["solo"]
    assert (solo["model"], solo["score"]) == ("openai:fake, reasoning high", 1)


def test_after_an_outage_the_team_is_tried_again_and_vote_has_waited(bench, service):
    down, seats = [True], [each | {"model": each["model"] | {"retries": 0}} for each in MIXED]

    def script(body):
        return (
            failure(503) if down and body["model"] == "strong" and asked(body) < 4 else uneven(body)
        )

    service.script = lambda body: (
        boxed(2) if asked(body) == 1 and body["model"] == "weak" else script(body)
    )
    words = scenario(*seats, protocol="panel"), *sums(4), "--baselines", "vote"
    first = bench(*words)
    assert (first.arms["team"]["gaps"], "vote" in first.arms) == (3, False)
    down.clear()
    second = bench(*words)
    assert (second.arms["team"]["gaps"], second.arms["vote"]["model"]) == (0, "openai:strong")
    assert len([each for each in second.results if each["arm"] == "team"]) == 4


def test_picking_the_best_of_many_equals_misleads_no_more_often():
    chance = random.Random(3)

    def arm():
        scores = [float(chance.random() < 0.6) for _ in range(60)]
        return Scores(scores, scores, scores, 0)

    def misled():
        members = sorted((arm() for _ in range(6)), key=lambda each: -sum(each.given))
        found = compare(Side("team", [arm()]), Side("solo", members), 6, "row")
        return found["verdict"] in ("better", "worse")

    assert fmean(misled() for _ in range(300)) <= 0.05


def test_a_baseline_has_every_seats_tools_and_documents(bench, service):
    Path("notes.txt").write_text("The harbour closes at dusk.")
    researcher = {"name": "Researcher", "tools": ["calculator"], "documents": "notes.txt"}
    checker = {"name": "Checker", "tools": "calculator"}
    bench(scenario("Lead", researcher, checker), *sums(1), "--baselines", "solo")
    alone = service.requests[-1]
    assert {tool["function"]["name"] for tool in alone["tools"]} == {
        "calculator",
        "document_search",
    }
    assert "closes at dusk" in prompt_of(alone)


@pytest.mark.parametrize("baseline", ["solo", "revise", "vote"])
def test_a_baseline_has_the_teams_tests(bench, service, baseline):
    drafts = iter(range(1000))

    def script(body):
        if "test_..." in body["messages"][-1]["content"]:
            return Say("```python\ndef test_it():\n    assert two() == 2\n```", usage=(10, 10))
        sampling = baseline == "vote" and "Solver" in prompt_of(body) and next(drafts) == 1
        value = 2 if sampling or "were run, and failed" in prompt_of(body) else 1
        size = 10 if "Solver" in prompt_of(body) else 50
        return Say(f"```python\ndef two():\n    return {value}\n```", usage=(size, size))

    service.script = script
    team = {"type": "team", "execute": "tests", "evaluate": "execution"}
    data = rows({"task": "Write two().", "test": "assert two() == 2"})
    done = bench(
        scenario({"name": "Ada", "role": {"generate": True}}, "Bo", protocol=team),
        *data,
        "--baselines",
        baseline,
    )
    assert (done.arms["team"]["score"], done.arms[baseline]["score"]) == (1, 1)


def test_a_baseline_has_the_teams_own_check(bench, service):
    Path("check.py").write_text("def even(work):\n    return '{1}' not in work.text, 'It is odd.'")
    service.script = lambda body: knowing(body) if "It is odd." in prompt_of(body) else boxed(1)
    team = {"type": "team", "execute": "check.py:even", "evaluate": "execution"}
    done = bench(scenario("Ada", protocol=team), *sums(1), "--baselines", "solo")
    assert (done.arms["solo"]["score"], done.arms["solo"]["calls"]) == (1, 2)


@pytest.mark.parametrize(
    ("silent", "counted"), [(("Solver",), ("solo", "failed")), (("Ada", "Bo"), ("team", "gaps"))]
)
def test_what_failures_or_gaps_could_turn_gets_no_verdict(bench, service, silent, counted):
    def script(body):
        if any(f"You are {name}" in prompt_of(body) for name in silent):
            return ""
        return boxed(0) if "You are Solver" in prompt_of(body) else knowing(body)

    service.script = script
    done = bench(scenario(), *sums(20), "--baselines", "solo")
    assert verdicts(done) == {"solo": "withheld"}
    assert done.arms[counted[0]][counted[1]] == 20
    assert "is better" not in done.out + done.report


def test_a_failure_that_could_not_turn_it_leaves_the_verdict(bench, service):
    def script(body):
        if "You are Solver" in prompt_of(body):
            return "" if asked(body) == 1 else boxed(0)
        return knowing(body)

    service.script = script
    assert verdicts(bench(scenario(), *sums(20), "--baselines", "solo")) == {"solo": "better"}


def test_seats_that_never_change_their_minds_turn_nothing(bench, service):
    service.script = uneven
    team = bench(scenario(*MIXED[:2], protocol={"rounds": 2}), *sums(8)).arms["team"]
    assert (team["score"], team["turned_right"], team["turned_wrong"]) == (1, 0, 0)


def test_a_panels_score_by_round_and_who_changed(bench, service):
    def script(body):
        persuaded = body["model"] == "weak" and "Weigh the others" in prompt_of(body)
        return knowing(body) if persuaded else uneven(body)

    service.script = script
    done = bench(scenario(*MIXED, protocol={"type": "panel", "rounds": 1}), *sums(8))
    team = done.arms["team"]
    assert team["rounds"] == [0.25, 1]
    assert {seat: each["changed"] for seat, each in team["seats"].items()} == {
        "Weak": 6,
        "Strong": 0,
        "Dear": 0,
    }
    assert all(each in done.report for each in ("Score by round", "Weak, in team"))


def test_an_arm_that_the_cache_answers_has_its_own_cost(bench, service):
    talk = scenario(seat("one"), conditions={"same": {"description": "Again"}})
    done = bench(talk, *sums(3), "--cache")
    assert len(service.requests) == 3
    assert done.arms["same"]["cost"] == done.arms["team"]["cost"] == pytest.approx(3e-4)


def test_rows_keep_their_fields_and_are_scored_by_any(bench, service):
    service.script = uneven
    tasks = (
        {"id": f"q{n}", "Kind": "ab"[n % 2], "question": f"Double {n}.", "answer": 2 * n}
        for n in range(1, 9)
    )
    done = bench(scenario(), *rows(*tasks), "--by", "kind")
    assert done.results[0]["fields"]["id"] == "q1"
    groups = done.summary["by"]["kind"]
    assert {value: each["team"]["score"] for value, each in groups.items()} == {"a": 0.5, "b": 0}
    assert "Score by kind" in done.out
    assert "Kind" in bench(scenario(), "--data", "rows.jsonl", "--by", "kinds").err


def test_rescoring_calls_no_seat_and_can_change_the_best_member(bench, service):
    service.script = uneven
    words = scenario(*MIXED, protocol="panel"), *sums(8)
    bench(*words, "--baselines", "solo,vote")
    paid = len(service.requests)
    Path("zero.py").write_text("def score(answer, row):\n    return '{0}' in answer")
    assert "--rescore" in bench(*words, "--scorer", "zero.py:score").err
    done = bench("--rescore", "--scorer", "zero.py:score")
    assert (done.status, len(service.requests)) == (0, paid)
    assert {name: (arm["score"], arm.get("model")) for name, arm in done.arms.items()} == {
        "team": (0.75, None),
        "solo": (0.75, "openai:weak"),
        "vote": (0, "openai:strong"),
    }
    assert bench(*words, "--rescore", "--scorer", "number").arms["team"]["score"] == 0.25


def test_rescoring_takes_mended_targets_but_no_other_tasks(bench, service):
    talk = scenario()
    before = bench(talk, *rows({"question": "Double 1.", "answer": 3})).results
    assert bench(talk, *rows({"question": "Double 7.", "answer": 2}), "--rescore").status == 2
    Path("broken.py").write_text("def score(answer, row):\n    return 7")
    failed = bench(talk, *sums(1), "--rescore", "--scorer", "broken.py:score")
    assert (failed.status, failed.results) == (2, before)
    assert bench(talk, *sums(1), "--rescore").arms["team"]["score"] == 1
    assert bench(talk, *sums(1)).status == 0
    assert len(service.requests) == 3


def test_a_dry_run_of_your_own_protocol_counts_its_calls_and_runs_no_outside_work(bench, service):
    Path("own.py").write_text(
        "from pathlib import Path\n"
        "async def conduct(floor):\n"
        "    await floor.ask_all()\n"
        "    await floor.record('notify', lambda: Path('sent').touch())\n"
        "    return await floor.ask((await floor.vote(floor.seats)).winner)\n"
    )
    done = bench(scenario(*MIXED, protocol={"type": "own.py:conduct"}), *sums(10), "--dry-run")
    (line,) = [each.split() for each in done.out.splitlines() if each.startswith("team")]
    assert (line[1], line[3][0]) == ("70", "$")
    assert (service.seen, Path("sent").exists()) == ([], False)


def test_a_protocol_that_never_ends_has_no_estimate(bench, service, monkeypatch):
    monkeypatch.setattr("folkmoot.bench.rehearsal.MOST_CALLS", 20)
    Path("own.py").write_text(
        "async def go(floor):\n    while True:\n        await floor.ask('Ada')"
    )
    assert "unknown" in bench(scenario(protocol={"type": "own.py:go"}), *sums(1), "--dry-run").out


def test_the_bench_from_python(service):
    summary = run_bench(
        scenario(), data=sums(2)[1], out="out", baselines="solo", overrides={"protocol.rounds": 2}
    )
    assert summary == json.loads(Path("out/summary.json").read_text())
    assert (summary["arms"]["team"]["calls"], summary["arms"]["solo"]["score"]) == (12, 1)
