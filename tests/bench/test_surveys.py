import csv
import random
import re
from pathlib import Path

import pytest
from bench_cases import prompt_of, scenario
from fake_service import failure

from folkmoot.scenario import estimate, load
from folkmoot.scenario.chats import ChatLine, fitted_to_chat

WORDING = "protocol.questions.support.ask"
SUPPORT = {"support": {"ask": "Do you support free buses?"}}
PEOPLE = {"personas": "people.csv", "role": "You are a {job}."}


def people(file="people.csv", numbers=range(60)):
    rows = (f"P{n},{('nurse', 'Cook', 'nurse', 'ｃook. ')[n % 4]}\n" for n in numbers)
    Path(file).write_text("name,job\n" + "".join(rows), encoding="utf-8")


def survey(questions=SUPPORT, conditions=None, **keys):
    people()
    if conditions is None:
        conditions = {"control": {}, "taxed": {WORDING: "Do you support a bus tax?"}}
    protocol = {"type": "survey", "questions": questions, **keys}
    return scenario(PEOPLE, protocol=protocol, conditions=conditions)


def number_in(body):
    return int(re.search(r"You are P(\d+)", prompt_of(body))[1])


def respondent(body):
    """Four in five are for it. The tax turns every nurse against it, and no cook."""
    prompt = prompt_of(body)
    return {"support": number_in(body) % 5 > 0 and not ("tax" in prompt and "nurse" in prompt)}


@pytest.fixture(autouse=True)
def respondents(service):
    service.script = respondent


def test_one_pass_gives_a_verdict_for_everyone_and_for_each_group(bench, service):
    done = bench(survey(), "--by", "Job")
    assert (done.status, len(service.requests), done.summary["unit"]) == (0, 120, "respondent")
    assert {name: (arm["items"], arm["score"]) for name, arm in done.arms.items()} == {
        "control": (60, 0.8),
        "taxed": (60, 0.4),
    }
    (effect,) = done.summary["comparisons"]
    assert (effect["arm"], effect["against"], effect["verdict"]) == ("taxed", "control", "lower")
    assert (effect["pairs"], effect["low"] < -0.4 < effect["high"]) == (60, True)
    groups = done.summary["groups"]["Job"]
    verdicts = {job: found[0]["comparisons"][0]["verdict"] for job, found in groups.items()}
    assert verdicts == {"Cook": "inconclusive", "nurse": "lower"}
    assert done.summary["by"]["Job"]["nurse"]["taxed"]["score"] == 0
    for shown in (done.out, done.report.replace("&#39;", "'")):
        assert (
            shown.count(effect["text"]) == shown.count("a model's answers, and not people's") == 1
        )
        assert "support (Job = nurse): taxed is lower" in shown
    assert "<td>taxed</td><td>Do you support a bus tax?</td>" in done.report
    assert "only usage" not in done.err
    again = bench("talk.json")
    assert (again.summary["comparisons"], len(service.requests)) == ([effect], 120)


def test_repeats_do_not_count_a_persona_twice(bench):
    once, often = bench(survey(), out="once"), bench(survey(), "--repeats", 2)
    assert often.summary["measures"] == once.summary["measures"]
    assert (often.arms["taxed"]["items"], often.arms["taxed"]["calls"]) == (60, 120)


@pytest.mark.parametrize(("first", "basis"), [(60, "unpaired"), (40, "20 in both")])
def test_conditions_may_have_other_personas(bench, first, basis):
    people("others.csv", range(first, 100))
    talk = survey(conditions={"control": {}, "town": {"agents.0.personas": "others.csv"}})
    done = bench(talk)
    assert f"{100 - first} and 60 respondents, {basis}" in done.out
    assert done.summary["respondents"] == 100


def test_a_single_condition_has_intervals_and_its_treatment_has_a_verdict(bench, service):
    def answer(body):
        trust = random.Random(number_in(body)).gauss(5, 1) + 2 * ("On time" in prompt_of(body))
        return {"trust": trust, "why": "=1+1"}

    service.script = answer
    questions = {
        "trust": {"ask": "Trust?", "answer": "number"},
        "why": {"ask": "?", "answer": "text"},
    }
    news = {"name": "news", "message": "On time again.", "share": 0.5}
    done = bench(survey(questions, {}, events=[news]))
    trust, why = (each["arms"]["team"] for each in done.summary["measures"])
    assert (done.summary["comparisons"], trust["low"] < 6 < trust["high"]) == ([], True)
    assert (why["items"], why["mean"], done.arms["team"]["score"]) == (60, None, None)
    (effect,) = done.summary["treatments"][0]["comparisons"]
    assert (effect["verdict"], effect["low"] < 2 < effect["high"]) == ("higher", True)
    with (done.folder / "observations.csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["question"] == "why"]
    told = {f"P{number_in(body)}" for body in service.requests if "On time" in prompt_of(body)}
    assert {row["seat"] for row in rows if row["event_news"] == "true"} == told
    assert {row["value"] for row in rows} == {"'=1+1"}


def test_more_comparisons_widen_each_and_two_options_count_as_one(bench, service):
    def width(options, out):
        service.script = lambda body: {"support": "ab"[respondent(body)["support"]]}
        questions = {"support": SUPPORT["support"] | {"answer": options}}
        effects = bench(survey(questions), out=out).summary["comparisons"]
        return len(effects), effects[0]["high"] - effects[0]["low"]

    (one, narrow), (three, wide) = width(["a", "b"], "two"), width(["a", "b", "c"], "three")
    assert (one, three, wide / narrow) == (1, 3, pytest.approx(2.464 / 2.001, abs=0.01))


def test_refusals_are_counted_and_withhold_the_verdict(bench, service):
    def shy(body):
        return "Pass." if "tax" in prompt_of(body) and number_in(body) > 11 else respondent(body)

    service.script = shy
    done = bench(survey())
    assert done.summary["comparisons"][0]["verdict"] == "withheld"
    assert re.search(r"support +taxed +12 +48 ", done.out)


def test_a_condition_that_failed_has_no_figures(bench, service):
    refusal = failure(400, "content_filter", "It was filtered.")
    service.script = lambda body: refusal if "tax" in prompt_of(body) else respondent(body)
    done = bench(survey())
    assert (done.arms["taxed"]["failed"], done.arms["taxed"]["score"]) == (1, None)
    assert done.summary["measures"][0]["arms"]["taxed"]["missing"] == 60
    assert done.summary["comparisons"][0]["verdict"] == "withheld"


def test_a_budget_stops_it_and_nobody_is_asked_twice(bench, service):
    stopped = bench(survey(), "--budget", "tokens=5000")
    assert (stopped.summary["status"], 0 < len(service.requests) < 120) == ("budget", True)
    done = bench("talk.json")
    assert (done.summary["comparisons"][0]["verdict"], len(service.requests)) == ("lower", 120)


def test_where_seats_talk_in_any_condition_the_run_stays_the_unit(bench, service):
    people(numbers=range(8))
    rounds = {"type": "rounds", "rounds": 1, "questions": None, "survey": {"questions": SUPPORT}}
    protocol = {"type": "survey", "questions": SUPPORT}
    talk = scenario(
        PEOPLE, protocol=protocol, conditions={"alone": {}, "talk": {"protocol": rounds}}
    )
    done = bench(talk)
    assert (done.summary["unit"], "a single pair" in done.out) == ("replicate", True)
    assert "cannot be split" in bench(talk, "--by", "job").err


@pytest.mark.parametrize(
    ("changes", "flags", "words"),
    [
        ({}, ["--by", "jb"], 'no column "jb". Did you mean "job"?'),
        ({"protocol.questions.support.answer": "number"}, [], "cannot be compared"),
    ],
)
def test_what_cannot_be_compared_is_refused_before_any_call(bench, service, changes, flags, words):
    done = bench(survey(conditions={"control": {}, "other": changes}), *flags)
    assert (done.status, words in done.err, service.requests) == (2, True, [])


def test_the_estimate_is_one_call_each_and_near_the_prompts_size(bench, service):
    likely = estimate(load(survey(conditions={})))
    bench("talk.json")
    assert likely.calls == len(service.requests) == 60
    assert likely.input_tokens == pytest.approx(service.input_tokens, rel=0.35)


def test_a_chat_client_cannot_hand_respondents_each_others_answers():
    lines = [("user", "Buses"), ("assistant", "P1: Yes. P2: No."), ("user", "Why?")]
    fitted = fitted_to_chat(load(survey()), "", [ChatLine(*line) for line in lines])
    assert (fitted.scenario.keys.protocol["type"], fitted.lines) == ("follow-up", lines[2:])


def test_options_that_only_one_condition_offers_are_named(bench, service):
    service.script = {"way": "bus"}
    reworded = {"control": {}, "formal": {"protocol.questions.way.answer": ["bus", "automobile"]}}
    done = bench(survey({"way": {"ask": "How?", "answer": ["bus", "car"]}}, reworded))
    assert "formal and control are not compared on automobile, car," in done.summary["notes"][-1]
