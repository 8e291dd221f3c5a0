import random
from statistics import fmean

import pytest

from folkmoot.bench.findings import verdicts
from folkmoot.bench.findings.intervals import difference_interval
from folkmoot.protocols.survey.intervals import mean_interval, score_interval, t_quantile

TRIALS = 1000


def compare(one, other, scores, comparisons, unit):
    sides = (verdicts.Side(arm, [verdicts.Scores(*[scores[arm]] * 3, 0)]) for arm in (one, other))
    return verdicts.compare(*sides, comparisons, unit)


def tosses(chance, accuracy, count):
    return [float(chance.random() < accuracy) for _ in range(count)]


def covers(interval, truth):
    return interval.low <= truth <= interval.high


def test_the_figures_are_scipys():
    stats = pytest.importorskip("scipy.stats")
    for freedom in (1, 2, 3, 4, 9, 30, 999):
        for level in (0.975, 0.9995):
            assert t_quantile(level, freedom) == pytest.approx(stats.t.ppf(level, freedom))
    for right in (0, 7, 20):
        wilson = stats.binomtest(right, 20).proportion_ci(method="wilson")
        assert score_interval([1] * right + [0] * (20 - right))[1:] == pytest.approx(wilson)
    values = [1.5, 2, 7, 3]
    student = stats.ttest_1samp(values, 0).confidence_interval()
    assert mean_interval(values)[1:] == pytest.approx(student)


@pytest.mark.parametrize(("accuracy", "count"), [(0.6, 20), (0.6, 100), (0.9, 50), (0.05, 100)])
def test_an_interval_covers_the_truth_95_times_in_100(accuracy, count):
    chance = random.Random(0)
    intervals = [score_interval(tosses(chance, accuracy, count)) for _ in range(TRIALS)]
    assert 0.93 <= fmean(covers(each, accuracy) for each in intervals) <= 0.98


def test_so_it_does_with_repeats_of_rows_that_differ_in_difficulty():
    chance = random.Random(0)

    def trial():
        return [fmean(tosses(chance, chance.betavariate(0.6, 0.4), 5)) for _ in range(40)]

    assert 0.93 <= fmean(covers(score_interval(trial()), 0.6) for _ in range(TRIALS)) <= 0.98


@pytest.mark.parametrize("count", [20, 100])
def test_a_paired_difference_covers_the_truth(count):
    chance = random.Random(0)

    def trial():
        pairs = zip(tosses(chance, 0.7, count), tosses(chance, 0.6, count), strict=True)
        return difference_interval([one - other for one, other in pairs])

    assert 0.93 <= fmean(covers(trial(), 0.1) for _ in range(TRIALS)) <= 0.985


@pytest.mark.parametrize("count", [5, 60])
def test_equal_arms_are_seldom_called_different_however_many(count):
    chance = random.Random(0)

    def misled():
        scores = {arm: tosses(chance, 0.6, count) for arm in "tabcd"}
        found = {compare("t", other, scores, 4, "row")["verdict"] for other in "abcd"}
        return bool(found & {"better", "worse"})

    assert fmean(misled() for _ in range(TRIALS)) <= 0.06


def test_the_rows_said_to_be_needed_are_enough():
    wins, losses, ties = [1.0] * 10, [0.0] * 6, [1.0] * 24
    scores = {"a": wins + losses + ties, "b": [0.0] * 10 + [1.0] * 6 + ties}
    first = compare("a", "b", scores, 1, "row")
    assert first["verdict"] == "inconclusive"
    assert f"about {first['more_needed']} more rows are needed" in first["text"]
    chance, count = random.Random(0), 40 + first["more_needed"]
    drawn = (chance.choices([1, -1, 0], [10, 6, 24], k=count) for _ in range(300))
    assert 0.72 <= fmean(difference_interval(each).low > 0 for each in drawn) <= 0.92


def test_verdicts_in_words():
    scores = {"a": [1.0] * 400, "b": [1.0] * 400, "c": [0.0, 1.0] * 200}
    pairs = ("ab", "ac", "ca")
    found = [compare(*pair, scores, 1, "row")["verdict"] for pair in pairs]
    assert found == ["level", "better", "worse"]
