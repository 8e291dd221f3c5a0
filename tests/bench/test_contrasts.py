"""A survey's statistics, on simulated respondents whose true answers are known."""

import math
import random
from statistics import NormalDist

import pytest
from scipy import stats

from folkmoot.bench.findings.contrasts import compared, contrast
from folkmoot.protocols.survey.figures import AnswerKind

NOISE, EFFECT, PEOPLE, TRIALS = 0.6, 0.7, 100, 400
CUTS = {"yes": [0], "scale": [-1.5, -0.5, 0.5, 1.5]}
YES, SCALE, NUMBER = AnswerKind("yes"), AnswerKind("number", (), 0, 4), AnswerKind("number")


def sample(kind, answers, first=0):
    return kind.samples({n: [each] for n, each in enumerate(answers, first)})[""]


def verdict(one, other):
    return compared("q", "a", "b", one, other, 1)


@pytest.mark.parametrize("name", CUTS)
@pytest.mark.parametrize("newcomers", [0, PEOPLE // 2, PEOPLE])
def test_intervals_cover_the_truth_and_a_planted_effect_is_found(name, newcomers):
    chance, cuts = random.Random(f"{name}{newcomers}"), CUTS[name]
    kind = YES if name == "yes" else SCALE

    def truth(effect):
        return sum(1 - NormalDist(effect, math.hypot(1, NOISE)).cdf(cut) for cut in cuts)

    def asked(leanings, effect, first):
        views = (leaning + chance.gauss(effect, NOISE) for leaning in leanings)
        return sample(kind, [sum(view > cut for cut in cuts) for view in views], first)

    figures = differences = found = 0
    for _ in range(TRIALS):
        leanings = [chance.gauss(0, 1) for _ in range(PEOPLE + newcomers)]
        one, other = asked(leanings[:PEOPLE], EFFECT, 0), asked(leanings[newcomers:], 0, newcomers)
        own, gap = one.figure(), verdict(one, other)
        figures += own.low <= truth(EFFECT) <= own.high
        differences += gap["low"] <= truth(EFFECT) - truth(0) <= gap["high"]
        found += gap["verdict"] == "higher"
    assert 0.92 <= figures / TRIALS <= 0.98
    assert 0.92 <= differences / TRIALS <= 0.98
    assert found / TRIALS > 0.85


@pytest.mark.parametrize(("first", "size"), [(0, 12), (12, 7)])
def test_the_same_people_get_the_paired_test_and_others_get_welchs(first, size):
    chance = random.Random(1)
    ours, theirs = [chance.gauss(1, 3) for _ in range(12)], [chance.random() for _ in range(size)]
    test = (
        stats.ttest_ind(ours, theirs, equal_var=False) if first else stats.ttest_rel(ours, theirs)
    )
    found = contrast(dict(enumerate(ours)), dict(enumerate(theirs, first)), 1, is_share=False)
    assert (found.low, found.high) == pytest.approx(test.confidence_interval(), abs=0.02)


@pytest.mark.parametrize(
    ("ours", "theirs", "first", "expected"),
    [
        ([4] * 5, [2] * 5, 0, "inconclusive"),
        ([4] * 6, [2] * 6, 0, "higher"),
        ([4, 4, 3], [1, 1, 1], 0, "inconclusive"),
        ([4] * 3, [2] * 3, 9, "inconclusive"),
        ([1] * 4, [2] * 4, 9, "lower"),
        ([3] * 50, [3] * 50, 0, "inconclusive"),
        ([4], [0, 1] * 40, 9, "inconclusive"),
        ([3, 3], [0, 1, 2, 3, 4] * 20, 9, "inconclusive"),
    ],
)
def test_few_respondents_or_equal_answers_do_not_pass_for_certainty(ours, theirs, first, expected):
    found = verdict(sample(SCALE, ours), sample(SCALE, theirs, first))
    assert found["verdict"] == expected
    assert found["low"] is None or found["low"] < found["high"]


@pytest.mark.parametrize(("missing", "expected"), [(2, "higher"), (25, "withheld")])
@pytest.mark.parametrize("kind", [YES, NUMBER])
def test_a_verdict_that_missing_answers_could_turn_is_withheld(kind, missing, expected):
    one = sample(kind, [1] * 30 + [0] * 10 + [None] * missing)
    found = verdict(one, sample(kind, [1] * 15 + [0] * 25, first=100))
    assert (found["verdict"], found["missing"], found["low"] > 0) == (expected, missing, True)
    assert f"{missing} missing in a, 0 in b" in found["text"]


def test_a_number_too_large_to_work_with_is_missing():
    assert sample(NUMBER, [1, 3, 1e308, -(10**400)]).figure()[:3] == (2, 2, 2)
