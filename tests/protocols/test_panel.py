import random

import numpy as np
import pytest
from stagehand import of_type, prompts_to, talk_of

from folkmoot import Agent, InputError
from folkmoot.bench.tuning.designs import NO_ANSWER, Design, Sheet, play
from folkmoot.core.model import ModelFault

STAGES = {"stages": [["Ann", "Bo"], ["Cy"]]}
CITIES = "Which is the capital of Peru?\nA. Quito\nB. Lima\nC. Cusco"


def panel(*replies, topic="How many?", **keys):
    script = dict(zip(("Ann", "Bo", "Cy", "Di", "Ed"), replies, strict=False))
    return talk_of(script, *script, topic=topic, protocol={"type": "panel", **keys})


def test_the_result_is_the_winning_reply_and_the_share_that_agreed():
    talk, model = panel(r"So \boxed{7}.", "The answer is 12 apples.", r"I get \boxed{12.0}.")
    result, (tally,) = talk.run(), of_type(talk, "tally")
    assert result.result == "The answer is 12 apples.\n\nAgreement: 2 of 3 (67%)."
    assert (result.author, result.gaps, len(model.requests)) == ("Bo", [], 3)
    assert (tally.counts, tally.winner) == ({"7": 1, "12": 2}, "12")


@pytest.mark.parametrize(
    ("topic", "replies"),
    [
        (CITIES, ["The answer is (A).", "The answer is Lima.", r"\boxed{B}"]),
        (f"user: {CITIES}".replace("\n", "\n> "), ["A", "The answer is Lima.", "B"]),
        ("Which city?", ["Quito", "**Lima**", "It is by the sea. The answer is lima."]),
        ("Expand it.", [r"\boxed{x^2+1}", r"\boxed{(x+1)^2}", r"\boxed{x^2 + 2x + 1}"]),
        ("Which part?", [r"\boxed{1/3}", r"\boxed{\frac{1}{2}}", "The answer is 0.5"]),
        ("有几个？", ["答案是七", "答案是12个。", r"\boxed{12}"]),
    ],
)
def test_answers_that_are_the_same_count_together(topic, replies):
    talk, _ = panel(*replies, topic=topic)
    assert talk.run().author == "Bo"
    assert sorted(of_type(talk, "tally")[0].counts.values()) == [1, 2]
    assert talk.replay() is None


def test_a_weight_can_outvote_the_others():
    talk, _ = panel("1", "2", "2", weights={"Ann": 2.5})
    assert talk.run().result == "1\n\nAgreement: 1 of 3 (33%)."
    assert of_type(talk, "tally")[0].counts == {"1": 2.5, "2": 2}


@pytest.mark.parametrize(
    ("replies", "asked", "author"),
    [
        (("1", "1", "2"), 2, "Ann"),
        (("1", "2", "2"), 3, "Cy"),
        (("1", "2", "3"), 3, "Cy"),
        (
            ("1", "I really cannot tell, and there is no point in my guessing at it today.", "1"),
            3,
            "Cy",
        ),
        (("1", ModelFault("passing", "Down."), "1"), 3, "Cy"),
    ],
)
def test_a_later_stage_is_asked_only_if_those_so_far_disagree(replies, asked, author):
    talk, model = panel(*([reply] for reply in replies), **STAGES)
    assert (talk.run().author, len(model.requests)) == (author, asked)


def test_a_later_stage_answers_blind_and_revision_shows_all():
    first, second = ["The answer is 41.", "The answer is 43."], "Now the answer is 43."
    talk, model = panel([first[0], second], [first[1], second], ["47", second], rounds=3, **STAGES)
    assert talk.run().result.endswith("3 of 3 (100%).")
    blind, revising = prompts_to(model, "Cy")
    assert [(each in blind, each in revising) for each in first] == [(False, True)] * 2


def test_without_stages_every_round_is_held():
    talk, model = panel("1", "1", "1", rounds=2)
    assert (talk.run().status, len(model.requests)) == ("finished", 9)


def test_a_seat_keeps_its_answer_if_its_revision_has_none():
    talk, _ = panel(["5", "Quite so."], ["5", "I agree."], ["6", "6"], rounds=1, answer="number")
    assert talk.run().result.startswith("5\n")


def test_it_needs_more_than_half_to_reply():
    assert panel("1", "", "1")[0].run().gaps == [{"seat": "Bo", "cause": "empty"}]
    assert panel("1", "", "")[0].run().status == "failed"


def test_replies_with_nothing_to_count_are_not_called_an_agreement():
    result = panel(
        *["It depends on a great many things, as such matters very often do in life."] * 3
    )[0].run()
    assert "Agreement" not in result.result
    assert result.gaps == [{"seat": "Ann", "cause": "unreadable"}]


@pytest.mark.parametrize(
    ("model", "rows", "said"),
    [
        ("scripted:model", 40, "right 75% of the time (40 questions)"),
        ("scripted:model", 4, "too rare"),
        ("other", 40, None),
    ],
)
def test_measured_confidence_is_stated_only_where_it_holds(model, rows, said):
    _, scripted = talk_of("3")
    agreement = [{"agreed": 1, "asked": 1, "rows": rows, "right": rows * 3 // 4}]
    measured = {"kind": "number", "models": {"Ann": model}, "agreement": agreement}
    talk, _ = talk_of(
        scripted,
        agents=[Agent("Ann", model=scripted)],
        protocol={"type": "panel", "measured": measured},
    )
    result = talk.run().result
    assert said in result if said else result.endswith("(100%).")


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"stages": [["Ann", "Bo"]]}, "Cy is in no stage"),
        ({"stages": [["Ann", "Bo"], ["Bo", "Cy"]]}, "only one"),
        ({"weights": {"An": 2}}, "Ann"),
        ({"weights": {"Ann": 0}}, "0"),
    ],
)
def test_bad_keys_are_refused(keys, cause):
    with pytest.raises(InputError, match=cause):
        panel("1", "2", "3", **keys)


def test_no_confidence_is_stated_for_another_kind_of_answer():
    _, model = talk_of("```python\nreturn 3\n```")
    agreement = [{"agreed": 1, "asked": 1, "rows": 40, "right": 30}]
    measured = {"kind": "number", "models": {"Ann": model.name}, "agreement": agreement}
    protocol = {"type": "panel", "answer": "number", "measured": measured}
    talk, _ = talk_of(model, agents=[Agent("Ann", model=model)], protocol=protocol)
    assert "held-out" not in talk.run().result


def test_tune_counts_as_the_panel_does():
    chance, names = random.Random(18), ["Ann", "Bo", "Cy", "Di", "Ed"]
    for _ in range(150):
        given, order = chance.choices([NO_ANSWER, 0, 0, 1, 1, 2], k=5), chance.sample(range(5), 5)
        cut, weights = chance.choice([2, 3, 5]), tuple(chance.choices([1, 1, 1.5, 2.5], k=5))
        stages = tuple(tuple(stage) for stage in (order[:cut], order[cut:]) if stage)
        talk, model = panel(
            *("Who knows?" if each == NO_ANSWER else str(each) for each in given),
            answer="number",
            stages=[[names[seat] for seat in stage] for stage in stages],
            weights=dict(zip(names, weights, strict=True)),
        )
        sheet = Sheet(np.array([given]), np.arange(5.0)[None], np.ones((1, 5)))
        played, result = play(Design(stages, weights), sheet), talk.run()
        assert (names[int(played.scores[0])], played.costs[0]) == (
            result.author,
            len(model.requests),
        )
        assert f"{played.agreed[0]} of {played.asked[0]}" in result.result or not played.agreed[0]
