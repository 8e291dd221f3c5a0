import re

import pytest
from stagehand import of_type, prompts_to, talk_of, text_of, typed

from folkmoot import Agent, Parliament
from folkmoot.core.model import ModelFault

DOWN = ModelFault("passing", "It answered 503.")


def for_the_best(request):
    shown = re.findall(r"(Proposal .):\n(.*)", text_of(request))
    ranking = [label for label, text in sorted(shown, key=lambda pair: "BEST" not in pair[1])]
    return {"choice": ranking[0], "approve": ranking[:1], "ranking": ranking}


def member(*speeches):
    lines = iter(speeches)
    return typed(for_the_best, lambda _: next(lines))


def sit(script, **options):
    talk, model = talk_of(script, *script, protocol=Parliament(**options), seed=3)
    return talk, model, talk.run()


@pytest.mark.parametrize("method", ["plurality", "approval", "borda", "runoff", "condorcet"])
def test_blind_proposals_are_voted_on_unnamed_and_never_by_their_author(method):
    texts = {"Ann": "As Ann, I say tea.", "Bo": "The BEST is ale.", "Cy": "Milk."}
    talk, model, result = sit({name: member(text) for name, text in texts.items()}, method=method)
    assert (result.result, result.author) == ("The BEST is ale.", "Bo")
    assert of_type(talk, "tally")[0].method == method
    assert not any(text in text_of(r) for r in model.requests[:3] for text in texts.values())
    (ballot,) = prompts_to(model, "Cy", "vote")
    assert "I say tea." in ballot
    assert not any(hidden in ballot for hidden in ("Ann", "Bo", "Milk."))


def test_a_failed_member_is_left_out_and_named_and_two_may_vote_for_their_own():
    talk, _, result = sit({"Ann": member("BEST."), "Bo": DOWN, "Cy": member("Milk.")})
    assert (result.result, of_type(talk, "tally")[0].voters) == ("BEST.", 2)
    assert result.reason.endswith("won the vote. Left out, having made no proposal: Bo.")


def test_a_minority_of_the_proposals_is_no_result_unless_the_rest_are_absent():
    talk, _, result = sit({"Ann": DOWN, "Bo": ["Ale."]})
    assert (result.status, result.result, of_type(talk, "pass")) == ("failed", None, [])
    agents = [Agent("Ann", absent=True), Agent("Bo")]
    result = talk_of({"Bo": ["Ale."]}, agents=agents, protocol=Parliament())[0].run()
    assert (result.result, result.gaps) == ("Ale.", [{"seat": "Ann", "cause": "absent"}])


def test_a_name_that_is_the_matter_is_not_masked():
    script = {"Redis": member("Use Redis: `Redis()`.\n— Redis"), "Bo": member("I am Bo. BEST.")}
    ballot = prompts_to(sit(script)[1], "Bo", "vote")[0]
    assert "> Use Redis: `Redis()`.\n> — a participant" in ballot
    assert "> I am a participant. BEST." in ballot


def test_discussion_and_amendment_stay_anonymous():
    script = {
        "Ann": member("Tea.", "As Ann, I mind the COST.", "BEST tea."),
        "Bo": member("Ale.", "Hm.", "Cheaper ale."),
        "Cy": member("Milk.", "Hm!", ""),
    }
    _, model, result = sit(script, discussion=1, amend=True)
    assert result.result == "BEST tea."
    assert "As a participant, I mind the COST." in prompts_to(model, "Cy", "proposal")[1]
    assert "Milk." in prompts_to(model, "Bo", "vote")[0]


def test_with_no_ballot_there_is_no_winner():
    script = {"Ann": "Tea, surely.", "Bo": "Ale, surely."}
    assert sit(script)[2].status == "failed"
    assert "nothing is decided" in sit(script, quorum=0.5)[2].result


@pytest.mark.parametrize("names", [("A", "B", "C"), ("Rust", "Python", "Go")])
def test_anonymity_does_not_change_what_is_proposed(names):
    texts = {name: f"The answer is {name}, not {names[0]}." for name in names}
    script = {name: member(text) for name, text in texts.items()}
    talk, model = talk_of(script, *names, topic="Rust, Python or Go?", protocol="parliament")
    talk.run()
    assert all(texts[name] in prompts_to(model, names[0], "vote")[0] for name in names[1:])
