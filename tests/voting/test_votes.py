import random
from collections import Counter
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stagehand import of_type, talk_of, text_of

from folkmoot.core.model import ModelFault
from folkmoot.log.queries import known_to
from folkmoot.text.names import read_option
from folkmoot.voting.ballots import Poll, VoteRules

RANKED = ("plurality", "borda", "runoff", "condorcet")
TENNESSEE = {"MNCK": 42, "NCKM": 26, "CKNM": 15, "KCNM": 17}
quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)
profiles = st.lists(st.permutations("ABCD"), min_size=1, max_size=15)


def count(ballots, options="ABCD", seed=0, **rules):
    listed = Counter(ballots).elements() if isinstance(ballots, dict) else ballots
    marks = {f"v{n}": list(ballot) for n, ballot in enumerate(listed)}
    return Poll(VoteRules(**rules), list(options), "").count(marks, {}, random.Random(seed))


@pytest.mark.parametrize(
    ("method", "winner", "counts"),
    [
        ("plurality", "M", [42, 26, 15, 17]),
        ("borda", "N", [126, 194, 173, 107]),
        ("runoff", "K", [42, 0, 0, 58]),
        ("condorcet", "N", [0, 3, 2, 1]),
    ],
)
def test_the_textbook_election_for_tennessees_capital(method, winner, counts):
    tally = count(TENNESSEE, "MNCK", method=method)
    assert (tally.winner, list(tally.counts.values()), tally.outcome) == (winner, counts, "won")


def test_approval_of_the_top_two_in_tennessee():
    tally = count({order[:2]: n for order, n in TENNESSEE.items()}, "MNCK", method="approval")
    assert (tally.winner, list(tally.counts.values())) == ("N", [42, 68, 58, 32])


@pytest.mark.parametrize("method", RANKED)
def test_an_even_cycle_is_a_tie_under_the_stated_rule(method):
    cycle = ["ABC", "BCA", "CAB"]
    assert count(cycle, "ABC", method=method, tie="none").winner is None
    tally = count(cycle, "ABC", method=method)
    assert (tally.outcome, tally.tied, tally.tie_rule) == ("tie broken", ("A", "B", "C"), "lot")
    assert {count(cycle, "ABC", seed, method=method).winner for seed in range(30)} == set("ABC")
    assert count(cycle, "ABC", method=method, tie="first").winner == "A"


def test_an_uneven_cycle_goes_to_the_narrowest_defeat():
    tally = count({"ABC": 5, "BCA": 4, "CAB": 3}, "ABC", method="condorcet")
    assert (tally.winner, tally.pairs["C"]["A"], tally.pairs["A"]["C"]) == ("A", 7, 5)


@quick
@given(profiles)
def test_the_methods_agree_with_their_definitions(ballots):
    def beats(a, b):
        return sum(v.index(a) < v.index(b) for v in ballots) * 2 > len(ballots)

    tallies = {method: count(ballots, method=method) for method in RANKED}
    points = {o: sum(3 - v.index(o) for v in ballots) for o in "ABCD"}
    assert tallies["borda"].counts == points
    assert points[tallies["borda"].winner] == max(points.values())
    for option in "ABCD":
        rivals = [other for other in "ABCD" if other != option]
        if all(beats(option, other) for other in rivals):
            assert tallies["condorcet"].winner == option
        if all(beats(other, option) for other in rivals):
            assert option not in {tallies[method].winner for method in RANKED[1:]}
        if sum(v[0] == option for v in ballots) * 2 > len(ballots):
            assert {tallies[method].winner for method in ("plurality", "runoff")} == {option}


@quick
@given(profiles)
def test_the_runoffs_winner_is_one_that_some_order_of_eliminations_gives(ballots):
    def winners(standing):
        firsts = Counter(next(o for o in ballot if o in standing) for ballot in ballots)
        last = [o for o in standing if firsts[o] == min(firsts[other] for other in standing)]
        return (
            standing if len(standing) == 1 else {w for o in last for w in winners(standing - {o})}
        )

    assert count(ballots, method="runoff").winner in winners(set("ABCD"))


@quick
@given(profiles, st.sampled_from(RANKED))
def test_the_order_of_voters_does_not_matter(ballots, method):
    assert count(ballots, method=method).winner == count(ballots[::-1], method=method).winner


@pytest.mark.parametrize(
    ("rules", "outcome"),
    [
        ({"quorum": 0.75}, "won"),
        ({"quorum": 1}, "no quorum"),
        ({"quorum": 4}, "no quorum"),
        ({"threshold": 2 / 3}, "won"),
        ({"threshold": 0.7}, "below threshold"),
    ],
)
def test_quorum_and_threshold(rules, outcome):
    tally = count(["A", "A", "B", ""], **rules)
    assert (tally.outcome, tally.winner) == (outcome, "A" if outcome == "won" else None)


def vote(script, *arguments, **rules):
    async def protocol(floor):
        await floor.vote(*arguments, **rules)

    talk, model = talk_of(script, *script, protocol=protocol)
    assert talk.run().status == "finished"
    return of_type(talk, "tally")[0], talk, model


def test_a_tie_with_a_spoiled_ballot_and_a_timeout_has_its_full_tally():
    script = {"A": "yes", "B": {"choice": "Yes"}, "C": "no", "D": "**No**.", "E": {"choice": "eh"}}
    tally, _, _ = vote(
        script | {"F": ModelFault("passing", "Timed out.")}, ["yes", "no"], tie="first"
    )
    assert (tally.counts, tally.abstained, tally.voters) == ({"yes": 2, "no": 2}, 2, 6)
    assert (tally.winner, tally.outcome) == ("yes", "tie broken")
    assert tally.ballots == {"A": "yes", "B": "yes", "C": "no", "D": "no", "E": None, "F": None}


def test_failures_alone_elect_nothing():
    script = {"A": "Hmm.", "B": "I do not accept.", "C": "revise"}
    tally, _, _ = vote(script, ["accept", "revise"], quorum=2)
    assert (tally.winner, tally.outcome, tally.abstained) == (None, "no quorum", 2)


def test_a_voter_may_abstain_where_that_is_offered():
    tally, _, model = vote({"A": {"choice": None}, "B": "x1"}, ["x1", "x2"], abstain=True)
    assert (tally.abstained, tally.winner, len(model.requests)) == (1, "x1", 2)


def test_a_secret_ballot_stays_with_its_voter():
    tally, talk, _ = vote({"A": "tea", "B": "ale"}, ["tea", "ale"], secret=True)
    assert tally.ballots is None
    assert {event.seat for event in known_to("B", talk.events) if hasattr(event, "seat")} == {"B"}


def as_shown(request):
    ((field, marks),) = request.schema["properties"].items()
    shown = marks.get("enum") or marks["items"]["enum"]
    assert text_of(request).count("\n".join(f"- {option}" for option in shown)) == 1
    return {field: shown[0] if field == "choice" else shown[:1] if field == "approve" else shown}


@pytest.mark.parametrize("method", [*RANKED, "approval"])
@pytest.mark.parametrize("own", [False, True])
def test_voters_who_always_pick_the_first_elect_nobody(method, own):
    exclude = {name: [f"by {name}"] for name in "WXYZ"} if own else None
    options = [f"by {name}" for name in "WXYZ"]
    tally, _, model = vote(
        dict.fromkeys("WXYZ", as_shown), options, method=method, exclude=exclude, tie="none"
    )
    assert (tally.winner, tally.tied) == (None, tuple(options))
    assert all((f"by {r.seat}" in text_of(r)) != own for r in model.requests)


def test_six_voters_see_all_six_orders_of_three():
    orders = Poll(VoteRules(), list("ABC"), "").orders(list("uvwxyz"), {}, random.Random(1))
    assert set(map(tuple, orders.values())) == set(permutations("ABC"))


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (r"Role: Data\_Analyst", "Data_Analyst"),
        (" data analyst.", "Data_Analyst"),
        ("**Data_Analyst**", "Data_Analyst"),
        ("Thanks Ann. Bo, your turn.", "Bo"),
        ("Thank you, Ann. Bo?", "Bo"),
        ("Not Ann but Bo", "Bo"),
        ("Senior Critic next", "Senior Critic"),
        ("The critic should go", "Critic"),
        ("请张三丰发言", "张三丰"),
        ("老张你说", "张三丰"),
        ("谢谢张三丰，请张三发言", "张三"),
        ("请Ｂｏ发言", "Bo"),
        ("Ann or Bo", None),
        ("Thanks Ann.", None),
        ("The annual boat", None),
        ("Nobody", None),
        ("I do not think, frankly, it is Bo", None),
        ("Bo? No.", None),
        ("Ann, thank you. Next please.", None),
        ("Ann is not the right one", None),
        ("Ann不要再说了", None),
        ("I vote for Bo, because it is cheaper.", "Bo"),
        ("It would be reckless to pick Bo.", None),
        ("I refuse to choose Bo", None),
        ("Bo, but only once the bug is fixed.", None),
        ("选Bo太冒险", None),
    ],
)
def test_names_are_read_rightly_or_not_at_all(text, name):
    names = ["Data_Analyst", "Ann", "Bo", "Critic", "Senior Critic", "张三", "张三丰"]
    assert read_option(text, names, {"老张": "张三丰"}) == name


@pytest.mark.parametrize("text", ["请张三丰发言", "张三丰", "Senior Critic next"])
def test_a_longer_name_that_is_not_on_offer_is_not_read_as_a_shorter_one(text):
    seats = {name: name for name in ("张三", "张三丰", "Critic", "Senior Critic")}
    assert read_option(text, ["张三", "Critic"], seats) is None
