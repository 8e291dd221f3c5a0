import re

import pytest
from stagehand import babble, of_type, prompts_to, speakers, talk_of, text_of

from folkmoot import Agent, Debate, InputError


def test_the_chair_opens_the_sides_speak_in_order_and_the_chair_closes():
    closing = "Pro: said yes.\nCon: said no."
    script = {"Chair": ["Welcome.", closing], "Pro": babble, "Con": babble}
    talk, _ = talk_of(script, "Con", "Chair", "Pro", protocol=Debate(rounds=3, chair="Chair"))
    result = talk.run()
    assert speakers(talk) == ["Chair", *["Con", "Pro"] * 3, "Chair"]
    assert (result.result, result.author) == (closing, "Chair")


def test_phases_with_teams_and_three_sides():
    stances = {"A1": "tea", "B1": "ale", "A2": "Tea", "C1": "milk"}
    agents = [Agent(name, stance=stance) for name, stance in stances.items()]
    protocol = Debate(rounds=1, phases=["opening", "rebuttal", "cross-examination", "closing"])
    talk, model = talk_of(babble, agents=agents, protocol=protocol)
    talk.run()
    examined = ["A1", "B1", "B1", "C1", "A2", "B1", "C1", "A1"]
    assert speakers(talk) == [*stances, *stances, *examined, *stances]
    assert "Your position: milk" in prompts_to(model, "C1")[0]


def scores(request, favourite):
    sides = [key for key in request.schema["properties"] if key != "reason"]
    criteria = request.schema["properties"][sides[0]]["properties"]
    best = favourite(request, sides)
    card = {side: dict.fromkeys(criteria, 9 if side == best else 4) for side in sides}
    return card | {"reason": f"{best} had figures."}


def fair(request):
    return scores(request, lambda r, _: re.search(r"(Side .), speech .*\n> FIGURES", text_of(r))[1])


def first(request):
    return scores(request, lambda _, sides: sides[0])


def judged(judges, **options):
    script = {"Alice": "Bob is wrong.", "Bob": "FIGURES show that Alice errs.", **judges}
    protocol = Debate(rounds=1, judge=list(judges), **options)
    talk, model = talk_of(script, *script, protocol=protocol)
    return talk, model, talk.run()


def test_a_judge_sees_the_sides_unnamed_and_in_both_orders():
    talk, model, result = judged({"Judge": fair})
    prompts = prompts_to(model, "Judge")
    assert [p.index("is wrong") < p.index("FIGURES") for p in prompts] == [True, False]
    assert not any(name in prompt for prompt in prompts for name in ("Alice", "Bob"))
    verdict = talk.messages[-1]
    assert (verdict.metadata["winner"], result.author) == ("Bob", "Judge")
    assert verdict.metadata["scores"]["Alice"] == {"logic": 4, "evidence": 4, "rebuttal": 4}
    assert "Bob had figures." in result.result


def test_a_verdict_that_flips_is_undecided():
    talk, _, result = judged({"Judge": first}, rubric={"wit": "made us laugh"})
    assert result.result.startswith("Verdict: undecided.\nAlice: wit 6.5")
    assert of_type(talk, "tally")[0].winner is None


def test_a_jury_counts_only_its_steady_members():
    talk, _, _ = judged({"J1": first, "J2": fair, "J3": "No idea."})
    (tally,) = of_type(talk, "tally")
    assert (tally.counts, tally.abstained, tally.winner) == ({"Alice": 0, "Bob": 1}, 2, "Bob")


@pytest.mark.parametrize("rounds", [3, 150])
def test_a_long_debate_is_condensed_for_the_judge_with_a_notice(rounds):
    script = {"Alice": lambda r: babble(r, 150), "Bob": lambda r: babble(r, 150), "Judge": first}
    protocol = Debate(rounds=rounds, judge="Judge")
    talk, model = talk_of(script, *script, protocol=protocol, limits={"context": 1200})
    assert talk.run().status == "finished"
    prompt = prompts_to(model, "Judge")[0]
    assert all(part in prompt for part in ("shortened evenly", "Side A, speech", "Side B, speech"))
    assert max(call.size for call in of_type(talk, "call")) <= 1200


def test_a_persona_is_written_from_the_name_stance_and_topic():
    agents = [Agent("Dr. Lee", {"generate": True}, stance="Admit more."), Agent("Bo")]
    talk, model = talk_of(
        ["You are a rural dean.", "Yes.", "No."], agents=agents, protocol=Debate(rounds=1)
    )
    assert len(talk.run().messages) == 2
    assert all(
        part in text_of(model.requests[0]) for part in ("Dr. Lee", "Admit more.", "Which way?")
    )
    assert "You are a rural dean." in model.requests[1].turns[0].text
    assert "dean" not in text_of(model.requests[2])


def test_a_judge_needs_two_sides():
    with pytest.raises(InputError, match="two sides"):
        talk_of([], "Ann", "Judge", protocol=Debate(judge="Judge"))


def test_a_debate_in_which_one_side_never_spoke_is_not_judged():
    talk, _ = talk_of({"Ann": "Tea.", "Bo": ""}, protocol=Debate(rounds=1, judge="Cy"))
    result = talk.run()
    assert (result.status, result.gaps) == ("failed", [{"seat": "Bo", "cause": "empty"}])
