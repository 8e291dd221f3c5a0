import asyncio
import itertools
import json
import random
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from bench_cases import asked, boxed, dataset, knowing, prompt_of, rows, scenario, sums
from fake_service import Say, failure

from folkmoot.cli import main
from folkmoot.store import default_path

ALL = "--baselines", "solo,revise,vote"


def test_every_arm_is_scored_and_matched_to_the_team(bench, service):
    done = bench(scenario(), *sums(4), *ALL)
    assert done.status == 0
    assert {name: arm["tokens"] for name, arm in done.arms.items()} == {
        "team": 1200,
        "solo": 400,
        "revise": 1200,
        "vote": 1200,
    }
    for arm in done.arms.values():
        assert (arm["items"], arm["score"], arm["high"]) == (4, 1, 1)
        assert arm["low"] == pytest.approx(0.51, abs=0.01)
    assert "inconclusive" in done.out
    assert "16/16 runs" in done.err
    assert all(r"alone in \boxed{}" in prompt_of(body) for body in service.requests)
    alone = {prompt_of(b) for b in service.requests if "You are Solver" in prompt_of(b)}
    # Solo, each sample and the first of three revisions share one prompt.
    assert len(alone) == 4 * 3
    assert not any("Clerk" in prompt for prompt in alone)


def test_each_row_is_a_run_that_shows_and_replays(bench, service, capsys):
    for result in bench(scenario(), *sums(1), *ALL).results:
        assert main(["show", result["run"]]) == 0
        assert "Double 1." in capsys.readouterr().out
        assert main(["replay", result["run"]]) == 0


def test_a_baseline_is_the_solver_alone(bench, service):
    solver = {"name": "Sam", "role": "You add up.", "model": "openai:own", "temperature": 0.7}
    talk = scenario(
        "Critic",
        solver | {"tools": ["calculator"]},
        protocol={"type": "team", "solver": "Sam", "rounds": 1},
    )
    bench(talk, *sums(1), "--baselines", "solo")
    alone = service.requests[-2]
    assert (alone["model"], alone["temperature"]) == ("own", 0.7)
    assert alone["tools"][0]["function"]["name"] == "calculator"
    assert "You add up." in prompt_of(alone)
    assert "Critic" not in prompt_of(alone)


def test_the_result_is_scored_and_not_the_last_words(bench, service):
    Path("own.py").write_text(
        "async def conduct(floor):\n"
        "    answer = await floor.ask('Ada')\n"
        "    await floor.ask('Bo')\n"
        "    return answer\n"
    )
    service.script = lambda body: knowing(body) if "You are Ada" in prompt_of(body) else boxed(0)
    talk = scenario(protocol={"type": "own.py:conduct"})
    assert bench(talk, *sums(2)).arms["team"]["score"] == 1
    service.script = knowing
    talk = scenario(protocol={"type": "own.py:conduct"}, limits={"turns": 1})
    assert bench(talk, *sums(2), "--overwrite").arms["team"]["failed"] == 2


def test_five_voters_who_are_right_six_times_in_ten(bench, service):
    def voter(body):
        row = asked(body)
        chance = random.Random(f"{row}/{next(draws.setdefault(row, itertools.count()))}")
        return knowing(body) if chance.random() < 0.6 else boxed(-1)

    draws, service.script = {}, voter
    done = bench(scenario(*"ABCDE"), *sums(300), "--baselines", "vote", "--cache")
    assert done.arms["vote"]["calls"] == 5 * 300
    assert done.arms["vote"]["score"] == pytest.approx(0.683, abs=0.055)
    assert done.arms["vote"]["low"] < 0.683 < done.arms["vote"]["high"]
    assert done.arms["team"]["low"] < 0.6 < done.arms["team"]["high"]
    samples = [body for body in service.requests if "You are Solver" in prompt_of(body)]
    assert not any("It is" in prompt_of(body) for body in samples)


def test_the_totals_match_though_answers_come_whole(bench, service):
    def script(body):
        return knowing(body) if "You are Solver" in prompt_of(body) else Say("4", usage=(100, 20))

    service.script = script
    done = bench(scenario("Ada", "Bo"), *sums(20), "--baselines", "revise,vote")
    assert done.arms["vote"]["match"] == pytest.approx(1, abs=0.03)
    assert done.arms["revise"]["match"] == pytest.approx(1, abs=0.03)


def test_an_empty_sample_does_not_fail_the_vote(bench, service):
    service.script = [*[boxed(2)] * 3, Say("", usage=(80, 20)), boxed(2)]
    assert bench(scenario(), *sums(1), "--baselines", "vote").arms["vote"]["score"] == 1


def test_a_vote_on_prose_takes_the_most_typical_sample(bench, service):
    samples = ["zebras graze", "the red cat sat", "the red cat ran"]
    service.script = [Say(text, usage=(80, 20)) for text in ["a", "b", "c", *samples]]
    done = bench(scenario(), *rows({"concepts": ["cat", "dog"]}), "--baselines", "vote")
    assert (done.summary["scorer"], done.arms["vote"]["score"]) == ("coverage", 0.5)


def test_failed_and_unparsed_rows_count_as_wrong(bench, service):
    replies = {1: failure(400, "content_filter"), 2: "No idea."}
    service.script = lambda body: replies.get(asked(body)) or knowing(body)
    done = bench(scenario(), *sums(4))
    team = done.arms["team"]
    assert (done.status, team["score"], team["failed"], team["unparsed"]) == (0, 0.5, 1, 1)
    assert "count as wrong" in done.out
    assert "count as wrong" in done.report


def test_a_row_lost_to_an_outage_is_tried_again(bench, service):
    service.script = lambda body: failure(503) if asked(body) == 2 else knowing(body)
    words = scenario("Ada", model={"name": "openai:fake", "retries": 0}), *sums(2)
    assert bench(*words).arms["team"]["score"] == 0.5
    service.script = knowing
    assert bench(*words).arms["team"]["score"] == 1
    assert len(service.requests) == 3


def test_arms_that_score_nothing_are_not_promised_a_gap(bench, service):
    service.script = "No idea."
    done = bench(scenario(), *sums(2), "--baselines", "solo")
    assert "neither scored" in done.out
    assert done.summary["comparisons"][0]["more_needed"] is None
    assert "count as wrong: 2 of 2 in team; 2 of 2 in solo." in done.out


def test_a_row_too_long_for_the_model_fails_alone(bench, service):
    data = rows({"input": "Double 1.", "answer": 2}, {"input": "Double 2. " * 900, "answer": 4})
    done = bench(scenario("Ada", limits={"context": 600}), *data)
    assert (done.status, [r["status"] for r in done.results]) == (0, ["ok", "failed"])


def test_a_wrong_key_stops_the_bench_and_scores_nothing(bench, service):
    service.script = failure(401, "invalid_api_key")
    stopped = bench(scenario(), *sums(100), *ALL)
    assert (stopped.status, stopped.results) == (1, [])
    assert "OPENAI_API_KEY" in stopped.err
    assert len(service.requests) <= 32
    service.script = knowing
    assert bench(scenario(), *sums(100), "--limit", 3).arms["team"]["score"] == 1


def test_more_rows_or_baselines_go_on_and_overwrite_starts_again(bench, service):
    first = bench(scenario(), *sums(4), "--limit", 2)
    again = bench(scenario(), *sums(4), "--baselines", "solo")
    assert (len(service.requests), len(again.results)) == (4 * 3 + 4, 8)
    runs = {result["run"] for result in first.results}
    anew = bench(scenario(), *sums(4), "--overwrite")
    assert len(service.requests) == 16 + 12
    assert runs.isdisjoint(result["run"] for result in anew.results)


@pytest.mark.parametrize(
    ("change", "flags", "named"),
    [
        (lambda: scenario({"name": "Ada", "python": "seat.py:reply"}, "Di"), (), "the scenario"),
        (lambda: Path("bench_sibling.py").write_text("SAID = '4'"), (), "its Python files"),
        (lambda: sums(3), (), "the data"),
        (str, ("--model", "openai:other"), "the model"),
        (str, ("--scorer", "exact"), "the scorer"),
        (str, ("--seed", "5"), "the seed"),
    ],
)
def test_a_changed_bench_is_never_mixed_with_old_results(bench, service, change, flags, named):
    Path("bench_sibling.py").write_text("SAID = '2'")
    Path("seat.py").write_text("import bench_sibling\ndef reply(_):\n    return bench_sibling.SAID")
    words = scenario({"name": "Ada", "python": "seat.py:reply"}), *sums(2)
    before = bench(*words).results
    change()
    refused = bench(*words, *flags)
    assert (refused.status, refused.results) == (2, before)
    assert f"Changed since then: {named}." in refused.err


@pytest.mark.parametrize("budget", ["tokens=8000", "cost=0.008"])
def test_one_budget_covers_every_arm_and_every_command(bench, service, budget):
    model = {"name": "openai:fake", "price": {"input": 1, "output": 1}}
    words = scenario(model=model), *sums(20), *ALL
    stopped = bench(*words, "--budget", budget)
    assert 7000 <= 100 * len(service.requests) <= 8000
    assert (stopped.status, stopped.summary["status"]) == (0, "budget")
    (items,) = {arm["items"] for arm in stopped.arms.values()}
    assert items >= 7
    assert f"{items} of 20 rows" in stopped.out
    bench(*words, "--budget", budget)
    assert 100 * len(service.requests) <= 8000
    assert bench(*words).summary["status"] == "finished"
    assert len(service.requests) == 20 * 10


def test_a_budget_of_seconds_stops_a_service_that_hangs(bench, service):
    service.script = boxed(2, delay=600)
    stopped = bench(scenario(), *sums(2), "--budget", "seconds=0.3")
    assert (stopped.status, stopped.summary["status"], stopped.results) == (0, "budget", [])


def test_concurrency_holds_across_rows(bench, service):
    service.script = boxed(2, delay=0.02)
    talk = scenario(protocol={"rounds": 1, "order": "concurrent"})
    bench(talk, *sums(8), "--budget", "concurrency=4")
    assert service.peak == 4


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize(("sign", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_a_stopped_bench_resumes_in_the_middle_of_a_row(bench, service, sign, status):
    async def stalling(body):
        if len(service.requests) == 15:
            reached.set()
            await asyncio.Event().wait()
        return knowing(body)

    reached, service.script = threading.Event(), stalling
    words = scenario(), *sums(2), *ALL, "--budget", "concurrency=1"
    command = [sys.executable, "-m", "folkmoot", "bench", *words, "--out", "out"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert reached.wait(120)
        process.send_signal(getattr(signal, sign))
        said = process.communicate()[0]
    assert process.returncode == status
    assert sign == "SIGKILL" or "1 of 2 rows" in said
    assert len(bench(*words).results) == 8
    assert len(service.requests) == 20 + 1


def test_hidden_tests_and_targets_reach_no_prompt(bench, service):
    service.script = "```python\ndef triple(n):\n    return 3 * n\n```"
    row = {"prompt": "Write triple(n).", "test": "assert triple(4071) == 12213", "note": "SECRET"}
    done = bench(scenario(), *rows(row), *ALL)
    assert [arm["score"] for arm in done.arms.values()] == [1] * 4
    assert not re.search("4071|SECRET", json.dumps(service.requests))


def test_a_rubric_is_judged_in_runs_of_its_own(bench, service):
    marks = Say(json.dumps({"risks": 5, "depth": 2}), usage=(40, 10))
    service.script = lambda body: marks if body["model"] == "wise" else boxed("plan")
    flags = "--scorer", "rubric:risks,depth", "--judge", "openai:wise"
    done = bench(scenario(), *rows({"task": "Plan a move."}), *flags)
    assert (done.arms["team"]["score"], done.arms["team"]["tokens"]) == (0.625, 300)
    assert done.summary["judge"]["tokens"] == 50
    assert main(["show", done.results[0]["judge_run"]]) == 0


@pytest.mark.parametrize(("fair", "score"), [(True, 1), (False, 0.5)])
@pytest.mark.parametrize("row", [{"answer": "A dull reply."}, {}])
def test_pairwise_is_blind_and_in_both_orders(bench, service, fair, score, row):
    def script(body):
        if "You are Judge" not in (prompt := prompt_of(body)):
            return "A dull reply." if "You are Solver" in prompt else "A fine reply."
        assert not re.search("team|solo|Ada", prompt)
        return {"better": "A" if not fair or "Answer A:\n> A fine" in prompt else "B"}

    service.script = script
    flags = "--scorer", "pairwise", "--baselines", "solo"
    done = bench(scenario(), *rows({"input": "Hello!"} | row), *flags)
    assert [arm["score"] for arm in done.arms.values()] == [score, 0.5]


def test_a_scorer_of_ones_own(bench, service):
    Path("mine.py").write_text("def mark(answer, row):\n    return 1 / (row['answer'] - 2)")
    done = bench(scenario(), *sums(2), "--scorer", "mine.py:mark")
    assert [(r["status"], r["score"]) for r in done.results] == [("unscored", 0), ("ok", 0.5)]


def test_the_report_tells_what_discussion_changed_and_runs_nothing(bench, service):
    def script(body):
        right = ("Again" in prompt_of(body)) == (asked(body) < 3)
        return rf"<script>alert(1)</script> \boxed{{{2 * asked(body) * right}}}"

    service.script = script
    talk = scenario(protocol={"type": "own.py:conduct"})
    Path("own.py").write_text(
        "async def conduct(floor):\n    await floor.ask('Ada')\n"
        "    return await floor.ask('Ada', 'Again')"
    )
    done = bench(talk, *sums(3))
    assert (done.arms["team"]["turned_right"], done.arms["team"]["turned_wrong"]) == (2, 1)
    assert "<script" not in done.report
    assert "&lt;script&gt;" in done.report
    links = set(re.findall(r'(?:href|src)="([^"]*)"', done.report))
    assert {f"#{result['run']}" for result in done.results} <= links
    assert links <= {f"#{name}" for name in re.findall(r'id="([^"]*)"', done.report)}


def test_a_config_with_no_topic_of_its_own_takes_the_rows(bench, service):
    data = dataset("mgsm")
    config = data.parents[1] / "agentverse/tasksolving/mgsm/gpt-3.5/config.yaml"
    priced = bench(config, "--data", data, "--model", "openai:fake", "--limit", 2, "--dry-run")
    assert (priced.status, "2 runs" in priced.out) == (0, True)


def test_a_dry_run_prices_every_arm_and_touches_nothing(bench, service):
    model = {"name": "openai:fake", "price": {"input": 1, "output": 1}}
    priced = bench(scenario(model=model), *sums(10), *ALL, "--repeats", 2, "--dry-run")
    assert (priced.status, service.seen) == (0, [])
    assert re.search(r"team +60 .*\$.*solo +20 .*In all", priced.out, re.S)
    assert not priced.folder.exists()
    assert not default_path().exists()


@pytest.mark.parametrize(
    ("keys", "flags", "hint"),
    [
        ({}, ("--baselines", "sole"), 'Did you mean "solo"?'),
        ({}, ("--scorer", "numbr"), 'Did you mean "number"?'),
        ({}, ("--input", "answer", "--target", "answer"), "give the answer away"),
        ({}, ("--budget", "cost=1"), "price"),
        ({}, ("--budget", "turns=1"), "under `limits`"),
        ({}, ("--vary", "protocol.ronds=1,2"), 'Did you mean "rounds"?'),
        ({}, ("--address", "127.0.0.1:1"), "--engine ray"),
        ({"agents": [{"name": "You", "human": True}]}, (), "cannot wait for a person"),
        ({"workspace": "."}, (), "could read the answers"),
    ],
)
def test_a_mistake_is_found_before_anything_is_paid(bench, service, keys, flags, hint):
    refused = bench(scenario(**keys), *sums(2), *flags)
    assert (refused.status, service.seen) == (2, [])
    assert hint in refused.err
