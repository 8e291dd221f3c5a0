import csv
import io
import itertools
import re
from collections import Counter

import pytest
from stagehand import babble, of_type, prompts_to, seats, talk_of, text_of

from folkmoot import Agent, InputError, Questionnaire
from folkmoot.core.model import ModelFault, Reply
from folkmoot.core.usage import Usage
from folkmoot.report import measures_to_csv, to_html

QUESTIONS = {
    "glad": {"ask": "Are you glad?"},
    "trust": {"ask": "From 1 to 5?", "answer": [1, 2, 3, 4, 5]},
    "way": {"ask": "Which way?", "answer": ["bus", "car", "on | foot"]},
    "why": {"ask": "Why?", "answer": "text"},
}
GLAD = {"glad": QUESTIONS["glad"]}


def survey(script, count=3, questions=QUESTIONS, options=None, **keys):
    agents = [Agent(f"Person{n:03}", traits={"odd": n % 2}) for n in range(count)]
    protocol = {"type": "survey", "questions": questions, **keys}
    return talk_of(script, agents=agents, protocol=protocol, **{"seed": 1} | (options or {}))


def number_of(request):
    return int(request.seat[-3:])


def sheet(talk):
    return list(csv.DictReader(io.StringIO(measures_to_csv(talk.events))))


def table_rows(text):
    lines = (line for line in text.splitlines() if line.startswith("| "))
    return [[cell.strip() for cell in line[1:-1].split(" | ")] for line in lines]


def test_the_result_is_a_table_of_figures_with_intervals_and_missing_answers():
    def answer(request):
        n = number_of(request)
        way = "bus" if n < 5 else "car"
        return "No comment." if n == 10 else {"glad": n < 8, "trust": 3, "way": way, "why": "So."}

    talk, _ = survey(answer, 11)
    result = talk.run()
    assert (result.status, result.gaps) == (
        "finished",
        [{"seat": "Person010", "cause": "unreadable"}],
    )
    assert result.result.startswith("These are a model's answers, and not people's.")
    assert [row for row in table_rows(result.result) if row[0] != "Answer"] == [
        ["yes", "80.0%", "49.0% to 94.3%", "10", "1"],
        ["mean", "3.00", "all alike", "10", "1"],
        ["bus", "50.0%", "23.7% to 76.3%", "10", "1"],
        ["car", "50.0%", "23.7% to 76.3%", "10", "1"],
        [r"on \| foot", "0.0%", "0.0% to 27.8%", "10", "1"],
        ["free text", "", "", "10", "1"],
    ]
    assert "<td>on | foot</td>" in to_html(talk.events)


def test_a_respondent_learns_nothing_of_the_others_even_in_follow_ups():
    def answer(request):
        secret = f"secret{request.seat[-3:]}"
        return babble(request) | {"why": secret} if request.schema else secret

    events = [{"message": "Psst.", "seats": ["Person001", "Person002"]}]
    talk, model = survey(answer, 4, events=events)
    talk.run()
    assert Counter(request.seat for request in model.requests) == dict.fromkeys(
        [a.name for a in talk.agents], 1
    )
    talk.send("Tell me more.")
    talk.send("And then?")
    assert len(model.requests) == 12
    for request in model.requests:
        prompt = text_of(request)
        assert set(re.findall(r"(?:Person|secret)(\d+)", prompt)) == {request.seat[-3:]}
        assert ("Psst." in prompt) == (number_of(request) in (1, 2))
        assert "95%" not in prompt
    assert '"why":"secret000"' in prompts_to(model, "Person000")[1]
    assert talk.replay() is None


def test_a_prompt_is_no_longer_in_a_larger_survey():
    sizes = set()
    for count in (2, 60):
        talk, model = survey(babble, count)
        talk.run()
        assert len(model.requests) == count
        sizes |= {len(text_of(request)) for request in model.requests}
    assert len(sizes) == 1


def test_orders_are_balanced_exactly_and_recorded_as_they_were_shown():
    talk, model = survey(babble, 24, question_order="balanced", option_order="balanced")
    talk.run()
    shown = {request.seat: request.schema["properties"] for request in model.requests}
    places = Counter(pair for fields in shown.values() for pair in enumerate(fields))
    neighbours = Counter(pair for fields in shown.values() for pair in itertools.pairwise(fields))
    assert ([*places.values()], [*neighbours.values()]) == ([6] * 16, [6] * 12)
    ways = Counter(tuple(fields["way"]["enum"]) for fields in shown.values())
    assert [*ways.values()] == [4] * 6
    scales = Counter(tuple(fields["trust"]["enum"]) for fields in shown.values())
    assert scales == {(1, 2, 3, 4, 5): 12, (5, 4, 3, 2, 1): 12}
    for request in model.requests:
        assert re.findall(r"^- (\w+): ", text_of(request), re.M) == [*shown[request.seat]]
        assert " / ".join(shown[request.seat]["way"]["enum"]) in text_of(request)
    rows = sheet(talk)
    assert len(rows) == 24 * 4
    for row in rows:
        fields = shown[row["seat"]]
        assert [*fields][int(row["position"]) - 1] == row["question"]
        assert row["options"] == str(fields[row["question"]].get("enum", "")).replace("'", '"')


def test_a_treatment_goes_to_an_exact_share_and_the_sheet_says_to_whom():
    events = [{"name": "news", "message": "Good news.", "share": 0.25, "where": {"odd": 1}}]
    talk, model = survey(lambda r: {"glad": "Good news." in text_of(r)}, 40, GLAD, events=events)
    rows = table_rows(talk.run().result)
    told = {request.seat for request in model.requests if "Good news." in text_of(request)}
    assert len(told) == 5
    assert {row["seat"] for row in sheet(talk) if row["event_news"] == "true"} == told
    # Those who could not have got it are no fair comparison.
    assert [(row[0], row[1], row[3]) for row in rows[1:]] == [
        ("yes", "12.5%", "40"),
        ("yes, with event news", "100.0%", "5"),
        ("yes, without event news", "0.0%", "15"),
    ]


def test_the_sheet_of_a_simulation_says_who_got_which_event():
    events = [{"message": "Fares rise!", "share": 0.5}, {"message": "Fares rise?"}]
    protocol = {"rounds": 1, "visibility": "all", "events": events, "survey": {"questions": GLAD}}
    talk, model = talk_of(babble, "Ann", "Bo", "Cy", "Di", protocol=protocol)
    talk.run()
    told = {request.seat for request in model.requests if "Fares rise!" in text_of(request)}
    assert len(told) == 2
    for row in sheet(talk):
        assert row["event_fares_rise"] == str(row["seat"] in told).lower()
        assert row["event_fares_rise_2"] == "true"


def test_one_answer_that_cannot_be_read_does_not_spoil_the_others():
    talk, _ = survey(lambda r: babble(r) | {"trust": "seven"})
    result = talk.run()
    assert (result.status, len(result.gaps)) == ("finished", 3)
    assert {row["question"] for row in sheet(talk) if not row["value"]} == {"trust"}


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ("Rather not.", "could not be read"),
        (Reply('{"glad": tr', "m", Usage(), finish="length"), "max_tokens"),
    ],
)
def test_a_survey_that_nobody_answered_has_failed(reply, words):
    result = survey(lambda _: reply)[0].run()
    assert (result.status, result.result, words in result.reason) == ("failed", None, True)


def test_an_outage_stops_it_and_only_the_rest_are_asked_after(tmp_path):
    def run(script, run_id):
        options = {"store": tmp_path / "r.db", "run_id": run_id}
        talk, model = survey(script, 12, options=options, option_order="balanced")
        return talk.run(), model, talk

    def flaky(request):
        return ModelFault("unreachable", "Down.") if number_of(request) > 8 else babble(request)

    stopped, _, talk = run(flaky, "broken")
    assert (stopped.status, of_type(talk, "measure")) == ("failed", [])
    resumed, model, _ = run(babble, "broken")
    assert sorted(map(number_of, model.requests)) == [9, 10, 11]
    assert (resumed.result, resumed.gaps) == (run(babble, "whole")[0].result, [])


def test_at_a_limit_no_respondent_passes_for_the_result():
    result = survey(babble, 5, options={"limits": {"turns": 2}})[0].run()
    assert (result.status, result.result) == ("limit", "")


def test_in_chinese():
    questions = {
        "支持": {"ask": "你支持吗？"},
        "方式": {"ask": "怎么去？", "answer": ["公交", "步行"]},
    }
    protocol = Questionnaire(questions=questions)
    talk, model = talk_of(
        lambda _: {"支持": "是", "方式": "步行"},
        "张三",
        "李四",
        topic="公交免费",
        protocol=protocol,
    )
    text = talk.run().result
    assert "- 方式：怎么去？（公交 / 步行）" in prompts_to(model, "张三")[0]
    assert ("不是真人" in text, re.search("[A-Za-z]", text)) == (True, None)
    assert ["步行", "100.0%", "34.2% 至 100.0%", "2", "0"] in table_rows(text)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"questions": {}}, "is empty"),
        ({"questions": {"q": {"ask": "?", "answer": "numbr"}}}, 'Did you mean "number"'),
        ({"questions": {"q": {"ask": "?", "answer": ["a", "a"]}}}, "same option twice"),
        ({"questions": GLAD, "events": [{"message": "Hi.", "round": 2}]}, "has no rounds"),
        ({"questions": GLAD, "events": [{"message": "Hi.", "seats": ["Zed"]}]}, "no seat"),
    ],
)
def test_bad_keys_are_refused_before_any_call(keys, words):
    with pytest.raises(InputError, match=words):
        talk_of(babble, agents=seats(), protocol={"type": "survey", **keys})


def test_respondents_cannot_share_a_memory():
    agents, protocol = seats(memory={"long_term": "town"}), Questionnaire(questions=GLAD)
    with pytest.raises(InputError, match="must be alone"):
        talk_of(babble, agents=agents, protocol=protocol, embeddings="none")


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("glad: yes\ntrust: 4\nway: Bus\nwhy: Cheap: very.", [True, 4, "bus", "Cheap: very."]),
        ("- **Glad**：不是\n- **trust:** 2", [False, 2, None, None]),
        ('{"glad": "**Yes**", "trust": 9}', [True, None, None, None]),
        ("glad: yes\nglad: no\ntrust: 1", [None, 1, None, None]),
    ],
)
def test_answers_that_are_clear_but_not_json_are_counted(reply, expected):
    talk, _ = survey(lambda request: reply, 1)
    talk.run()
    assert [*of_type(talk, "measure")[0].values["Person000"].values()] == expected
