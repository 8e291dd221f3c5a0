"""Each fact reaches a seat once, what all share comes first, and a judge can follow."""

from datetime import date

import pytest
from stagehand import babble, of_type, prompts_to, seats, talk_of, text_of, typed

from folkmoot import Agent, Debate, Meeting, Parliament, Team
from folkmoot.conversation import assembly
from folkmoot.core.codec import encode
from folkmoot.report.blocks import block_of

BRIEF = "\n\n".join(f"Clause {n} of the brief binds the council." for n in range(300))
PHASES = ["opening", "cross-examination", "rebuttal", "closing"]


def debaters():
    return [Agent("Ann", stance="Tea is best."), Agent("Bo", stance="Ale is best."), Agent("Cy")]


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize(
    "protocol",
    [
        Debate(chair="Ann"),
        Debate(judge="Cy", phases=PHASES),
        Debate(coordinator="Cy"),
        Meeting(),
        Parliament(discussion=1, amend=True),
        Team(decide="discussion", recruit="experts", evaluate="rubric", rounds=2),
    ],
    ids=lambda protocol: protocol.kind,
)
def test_the_topic_is_sent_once_in_each_call(protocol, language):
    talk, model = talk_of(babble, topic="UNIQUE topic?", protocol=protocol, language=language)
    assert talk.run().status == "finished"
    assert {text_of(request).count("UNIQUE") for request in model.requests} == {1}


def test_a_seat_whose_template_has_no_topic_still_gets_it():
    agents = [Agent(name, template="{history}\n{cue}") for name in ("Ann", "Bo")]
    talk, model = talk_of(babble, topic="UNIQUE topic?", agents=agents, protocol=Parliament())
    talk.step()
    assert text_of(model.requests[0]).count("UNIQUE") == 1


@pytest.mark.parametrize("place", ["topic", "rules", "role"])
def test_a_brief_that_twenty_seats_share_comes_first_and_is_stored_once(place):
    agents = [Agent(f"Seat {n}", BRIEF if place == "role" else f"Role {n}.") for n in range(20)]
    options = {} if place == "role" else {place: BRIEF}
    talk, model = talk_of(babble, agents=agents, protocol=Parliament(), **options)
    talk.run(max_turns=20)
    prompts = [text_of(request) for request in model.requests[:20]]
    assert len({prompt[: len(prompts[0]) * 19 // 20] for prompt in prompts}) == 1
    assert encode(of_type(talk, "call")).count("Clause 299") == 1


def test_a_chair_is_told_the_stances_and_not_the_roles():
    agents = [Agent("Cy"), Agent("Ann", "SECRET", stance="Tea is best."), Agent("Bo")]
    talk, model = talk_of(babble, agents=agents, protocol=Debate(chair="Cy"))
    talk.step()
    assert "Ann argues: Tea is best." in text_of(model.requests[0])
    assert "SECRET" not in text_of(model.requests[0])


def test_openings_are_blind_and_heard_before_the_next_round():
    talk, model = talk_of(babble, agents=debaters()[:2], protocol=Debate(rounds=2))
    opening = talk.run().messages[0].content
    assert [opening in prompt for prompt in prompts_to(model, "Bo")] == [False, True]
    assert prompts_to(model, "Bo")[1].endswith("your own position: Ale is best.")
    assert talk.replay() is None


def test_the_only_round_is_not_blind():
    talk, model = talk_of(babble, agents=debaters()[:2], protocol=Debate(rounds=1))
    assert talk.run().messages[0].content in prompts_to(model, "Bo")[0]


def test_a_judge_gets_positions_phases_and_each_answer_after_its_question():
    protocol = Debate(judge="Cy", rounds=1, phases=PHASES)
    talk, model = talk_of(babble, agents=debaters(), protocol=protocol)
    speeches = [message.content for message in talk.run().messages[:-1]]
    first, second = prompts_to(model, "Cy")
    order = [sorted(range(10), key=lambda n: p.index(speeches[n])) for p in (first, second)]
    assert order == [[*range(10)], [1, 0, 4, 5, 2, 3, 7, 6, 9, 8]]
    assert "Side A argues: Tea is best." in first
    assert "Side A argues: Ale is best." in second
    assert f"Side A, speech 4 (answer to that question):\n> {speeches[3]}" in second
    assert all(f"({phase}" in first for phase in ("opening", "question", "rebuttal", "closing"))
    assert model.requests[-1].schema["required"] == ["reason", "Side A", "Side B"]


@pytest.mark.parametrize("secret", [False, True])
def test_a_ballot_gives_its_reason_first_and_an_open_tally_shows_it(secret):
    def ballot(request):
        assert request.schema["required"] == ["reason", "choice"]
        choice = request.schema["properties"]["choice"]["enum"][0]
        return choice if request.seat == "Cy" else {"reason": "It is cheap.", "choice": choice}

    talk, _ = talk_of(typed(ballot), protocol=Parliament(secret=secret))
    talk.run()
    (tally,) = of_type(talk, "tally")
    shown = () if secret else ("Ann: It is cheap.", "Bo: It is cheap.")
    assert (tally.abstained, block_of(tally).reasons) == (0, shown)


def minuting(request):
    return {"decision": f"DECISION after {len(request.turns)} turns."}


@pytest.mark.parametrize("context", [None, 700])
def test_each_minute_is_in_the_chairs_last_prompt_once_even_after_a_cut(context):
    script = typed(minuting, lambda request: babble(request, 60))
    protocol, limits = Meeting(agenda=["A", "B", "C"], rounds=1), {"context": context}
    talk, model = talk_of(script, protocol=protocol, limits=limits if context else None)
    talk.run()
    last = prompts_to(model, "Ann")[-1]
    assert [last.count(f"Minute {number}:") for number in (1, 2, 3)] == [1, 1, 1]
    assert bool(of_type(talk, "cut")) == bool(context)


def test_a_minute_with_no_decision_is_asked_for_again():
    chair = ["Open.", {"decision": " "}, {"decision": "Ship it."}, "Done."]
    talk, _ = talk_of({"Ann": chair, "Bo": "Yes."}, "Ann", "Bo", protocol=Meeting(agenda=["A"]))
    assert talk.run().messages[-2].metadata["minute"]["decision"] == "Ship it."


def test_a_copy_of_the_agreement_is_not_minuted_as_a_dispute():
    minute = {"decision": "Ship it.", "agreement": "All agree.", "disagreement": "All agree."}
    script = {"Ann": ["Open.", minute, "Done."], "Bo": "Yes."}
    talk, _ = talk_of(script, "Ann", "Bo", protocol=Meeting(agenda=["A"]))
    assert talk.run().messages[-2].content == "Minute 1: A\nDecision: Ship it.\nAgreed: All agree."


def on(monkeypatch, day):
    monkeypatch.setattr(assembly, "date", type("Date", (), {"today": lambda: day}))


def test_a_meeting_is_told_the_date_on_which_it_began(monkeypatch, tmp_path):
    options = {"protocol": Meeting(agenda=["A"]), "store": tmp_path / "runs.db", "run_id": "r"}
    on(monkeypatch, date(2030, 5, 17))
    with talk_of(babble, **options)[0] as first:
        first.step()
    on(monkeypatch, date(2030, 6, 1))
    talk, model = talk_of(babble, **options)
    talk.run()
    assert {text_of(r).count("Today is Friday, 2030-05-17.") for r in model.requests} == {1}
    assert (talk.events[0].date, talk.replay()) == ("2030-05-17", None)


def test_only_a_seat_that_searches_the_web_is_told_it_elsewhere(monkeypatch):
    monkeypatch.setenv("SEARXNG_URL", "http://127.0.0.1:9")
    on(monkeypatch, date(2030, 5, 17))
    talk, model = talk_of(babble, agents=[Agent("Ann", tools=["web_search"]), *seats("Bo")])
    talk.run(max_turns=2)
    assert ["2030-05-17" in text_of(request) for request in model.requests] == [True, False]
