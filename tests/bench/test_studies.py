import csv
import itertools
import random
import re
from pathlib import Path

import pytest
from bench_cases import prompt_of, scenario, sums

from folkmoot.store import default_path, open_store

SURVEY = {"questions": {"trust": {"ask": "How far do you trust buses?", "answer": "number"}}}


def test_a_planted_effect_is_recovered_with_the_run_as_the_unit(bench, service):
    def resident(body):
        if "response_format" not in body:
            return f"Remark {chance.random()}."
        return {"trust": 2 * ("Fares are free" in prompt_of(body)) + chance.gauss(5, 1)}

    chance, service.script = random.Random(1), resident
    Path("people.csv").write_text("name,job\nAda,=1+1\nBo,cook\nCy,nurse\nDi,judge\n")
    talk = scenario(
        {"personas": "people.csv", "role": "You are a {job}."},
        protocol={"rounds": 1, "survey": SURVEY},
        conditions={"free": {"rules": ["Fares are free."]}, "control": {}},
    )
    done = bench(talk, "--repeats", 12, "--budget", "concurrency=1")
    (trust,) = done.summary["measures"]
    (effect,) = trust["comparisons"]
    assert (effect["arm"], effect["against"], effect["verdict"]) == ("free", "control", "higher")
    assert effect["low"] < 2 < effect["high"] < effect["low"] + 1.5
    assert trust["arms"]["free"]["items"] == 12
    with (done.folder / "observations.csv").open(encoding="utf-8", newline="") as file:
        table = list(csv.DictReader(file))
    assert [*table[0]] == [
        *("condition", "replicate", "run", "round", "seat", "name", "job", "question", "value")
    ]
    assert len(table) == 2 * 12 * 2 * 4
    assert table[0]["job"] == "'=1+1"
    store = open_store(default_path())
    seeds = {(r["repeat"], store.events(r["run"])[0].seed) for r in done.results}
    assert len(seeds) == len({seed for _, seed in seeds}) == 12


def test_varied_values_are_arms_beside_the_team(bench, service):
    done = bench(scenario("Ada"), *sums(2), "--vary", "protocol.rounds=2,3", "--repeats", 2)
    calls = {name: (arm["items"], arm["calls"]) for name, arm in done.arms.items()}
    assert calls == {"team": (2, 4), "protocol.rounds=2": (2, 8), "protocol.rounds=3": (2, 12)}


def test_repeats_that_agree_add_no_certainty(bench, service):
    once = bench(scenario("Ada"), *sums(5), out="once").arms["team"]
    often = bench(scenario("Ada"), *sums(5), "--repeats", 4).arms["team"]
    assert often["low"] == pytest.approx(once["low"])


def test_a_study_that_measures_nothing_says_so(bench, service):
    service.script = "Hello."
    done = bench(scenario("Ada"), "--repeats", 2)
    assert (done.status, done.arms["team"]["items"], done.arms["team"]["score"]) == (0, 2, None)
    assert "This will measure only usage." in done.err
    assert "Nothing was measured" in done.out


def trusting(service):
    service.script = lambda body: {"trust": 5 + 2 * ("Fares are free" in prompt_of(body))}
    conditions = {"free": {"rules": ["Fares are free."]}, "control": {}}
    return scenario("Ada", protocol={"rounds": 1, "survey": SURVEY}, conditions=conditions)


@pytest.mark.parametrize(("repeats", "verdict"), [(5, "inconclusive"), (6, "higher")])
def test_replicates_that_are_all_alike_give_no_interval(bench, service, repeats, verdict):
    done = bench(trusting(service), "--repeats", repeats)
    (trust,) = done.summary["measures"]
    (effect,) = trust["comparisons"]
    assert (effect["difference"], effect["low"], effect["verdict"]) == (2, None, verdict)
    assert (trust["arms"]["free"]["low"], "all alike" in done.out) == (None, True)
    assert "only usage" not in done.err


def test_observations_outlive_a_command_that_lacks_their_runs(bench, service, monkeypatch):
    file = bench(trusting(service)).folder / "observations.csv"
    before = file.read_bytes()
    monkeypatch.setenv("FOLKMOOT_HOME", str(Path("elsewhere").absolute()))
    refused = bench(trusting(service))
    assert (refused.status, "FOLKMOOT_HOME" in refused.err) == (2, True)
    assert file.read_bytes() == before


def test_a_varied_model_replaces_the_seats_own(bench, service):
    talk = scenario({"name": "Ada", "model": "openai:own"})
    bench(talk, *sums(1), "--vary", "model=openai:one,openai:two")
    assert sorted(body["model"] for body in service.requests) == ["one", "own", "two"]


def test_conditions_that_the_model_flag_makes_alike_are_named(bench, service):
    talk = scenario(conditions={name: {"model": f"openai:{name}"} for name in "ab"})
    notes = bench(talk, *sums(1), "--model", "openai:fake").summary["notes"]
    assert any("ran the same scenario" in note for note in notes)


def test_a_smaller_rerun_keeps_the_finished_rows_in_the_file(bench, service):
    bench(scenario(), *sums(3), "--baselines", "solo")
    again = bench(scenario(), *sums(3), "--limit", 1)
    assert (len(again.results), again.arms["team"]["items"]) == (6, 1)


@pytest.mark.parametrize("rounds", [[3], None])
def test_no_round_stands_in_for_one_that_a_run_never_reached(bench, service, rounds):
    service.script = lambda body: {"trust": 2} if "response_format" in body else "Remark."
    protocol = {"rounds": 3, "survey": SURVEY | {"rounds": rounds}}
    conditions = {"cut": {"limits.turns": 1}, "control": {}}
    done = bench(scenario("Ada", protocol=protocol, conditions=conditions), "--repeats", 2)
    assert [*done.summary["measures"][0]["arms"]] == ["control"]
    assert any(note.startswith("2 of 4 runs stopped before") for note in done.summary["notes"])


def test_the_worlds_measures_are_compared_and_kept_apart_from_the_seats(bench, service):
    Path("market.py").write_text(
        "async def trade(floor):\n"
        "    await floor.ask('Ada')\n"
        "    price = floor.random.gauss(*(15, 0.3) if 'Scarce' in floor.topic else (10, 0.1))\n"
        "    await floor.measure(1, {'Ada': {'price': 1}}, world={'price': price, 'open': True})\n"
    )
    service.script = "Hello."
    conditions = {"control": {}, "scarce": {"topic": "Scarce"}}
    talk = scenario("Ada", protocol="market.py:trade", conditions=conditions)
    done = bench(talk, "--repeats", 6)
    effects = {each["measure"]: each["comparisons"][0] for each in done.summary["measures"]}
    assert {name: (round(e["difference"]), e["verdict"]) for name, e in effects.items()} == {
        "price": (0, "inconclusive"),
        "price (world)": (5, "higher"),
        "open": (0, "inconclusive"),
    }
    with (done.folder / "observations.csv").open(encoding="utf-8", newline="") as file:
        seats = [row["seat"] for row in csv.DictReader(file)]
    assert seats == ["Ada", "", ""] * 12


LAKE = """
def referee(scene, actions):
    luck = scene.random.random()
    empty = scene.state["greedy"] and scene.round == 1 and luck < 0.8
    scene.measure_world("stock", 0 if empty else 10 + 3 * scene.state["greedy"] + luck)
    if empty:
        scene.end("The lake is empty.")
"""


def test_a_game_that_ends_itself_early_counts_with_its_last_values(bench, service):
    def fisher(body):
        return {"trust": next(answers)} if "response_format" in body else "I fish."

    answers = itertools.cycle([1, 2, 3, 5, 4])
    service.script = fisher
    Path("lake.py").write_text(LAKE)
    rules = {"rounds": 2, "referee": "lake.py:referee", "world": {"greedy": False}, "stall": "off"}
    talk = scenario(
        "Ada",
        protocol=rules | {"survey": SURVEY | {"rounds": [2]}},
        conditions={"control": {}, "greedy": {"protocol.world.greedy": True}},
        seed=1,
    )
    found = {each["measure"]: each for each in bench(talk, "--repeats", 20).summary["measures"]}
    stock, trust = found["stock"], found["trust"]["arms"]["greedy"]
    assert (stock["arms"]["greedy"]["items"], stock["comparisons"][0]["verdict"]) == (20, "lower")
    assert (trust["items"] + trust["missing"], trust["missing"] > 10) == (20, True)


@pytest.mark.parametrize(("refusers", "verdict"), [("", "higher"), ("ABC", "withheld")])
def test_a_verdict_that_refusals_could_turn_is_withheld(bench, service, refusers, verdict):
    def resident(body):
        prompt = prompt_of(body)
        if "response_format" not in body:
            return f"Remark {chance.random()}."
        seat, free = re.search(r"You are (\w)", prompt)[1], "Fares are free" in prompt
        if free and seat in refusers:
            return "I would rather not say."
        return {"trust": (9 if seat == "D" else 1 + 2 * (free and not refusers)) + chance.random()}

    chance, service.script = random.Random(1), resident
    conditions = {"control": {}, "free": {"rules": ["Fares are free."]}}
    talk = scenario(*"ABCD", protocol={"rounds": 1, "survey": SURVEY}, conditions=conditions)
    done = bench(talk, "--repeats", 6, "--budget", "concurrency=1")
    (effect,) = done.summary["measures"][0]["comparisons"]
    assert (effect["low"] > 0, effect["verdict"]) == (True, verdict)
