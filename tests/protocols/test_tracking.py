"""A seat whose tracked stance has moved is not told to hold the old one."""

from itertools import pairwise

import pytest
from stagehand import babble, of_type, prompts_to, said, talk_of, text_of

from folkmoot import Agent, Debate, Meeting, Rounds

TRACK = {"stance": ["for", "against"]}
HOLD = ("Your position", "your own position", "你的立场：", "你自己的立场")


def persuaded(request):
    """Bo is against until he has spoken."""
    if request.purpose != "tracking":
        return babble(request)
    silent = all(turn.role != "assistant" for turn in request.turns)
    return {"stance": "against" if request.seat == "Bo" and silent else "for"}


def talk_with(protocol, language="en", **options):
    agents = [Agent("Ann", stance="Free buses."), Agent("Bo", stance="Keep fares.", **options)]
    return talk_of(persuaded, agents=agents, protocol=protocol, language=language)


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize(
    "protocol",
    [
        Debate(track=TRACK, phases=["opening", "rebuttal", "cross-examination", "closing"]),
        Rounds(track=TRACK),
        Meeting(track=TRACK, agenda=["Fares", "Routes"]),
    ],
)
def test_no_prompt_holds_a_seat_to_its_stance_and_each_only_grows(protocol, language):
    talk, model = talk_with(protocol, language)
    talk.run()
    fork = talk.fork(talk.messages[2].seq)
    prompts = prompts_to(model, "Bo", "speech")
    assert ("Keep fares." in prompts[0], len(prompts) > 1) == (True, True)
    assert all(later.startswith(earlier) for earlier, later in pairwise(prompts))
    assert not [words for words in HOLD if words in prompts[-1]]
    assert '{"stance":"for"}' in prompts[-1].removeprefix(prompts[-2])
    fork.run()
    assert (said(fork), talk.replay()) == (said(talk), None)


def test_a_follow_up_tells_a_seat_where_its_last_speech_left_it():
    talk, model = talk_with(Debate(track=TRACK, rounds=1))
    talk.run()
    talk.send("And now?")
    (asked,) = [r for r in model.requests if (r.seat, r.purpose) == ("Bo", "follow-up")]
    assert '{"stance":"for"}\nSpeak from there. Do not defend' in asked.turns[-1].text
    assert "Your position" not in text_of(asked)


def test_a_seats_own_template_gets_its_stance_as_a_beginning():
    talk, model = talk_with(Rounds(track=TRACK, rounds=1), template="View: {stance}\n{history}")
    talk.run()
    assert "View: Keep fares. (This is only where" in prompts_to(model, "Bo", "speech")[0]


def test_a_stance_that_is_not_tracked_is_held():
    talk, model = talk_with(Debate())
    talk.run()
    assert "You are Bo.\nYour position: Keep fares." in prompts_to(model, "Bo")[-1]


def test_a_bad_field_beside_it_does_not_lose_the_stance():
    def careless(request):
        if request.purpose == "speech":
            return babble(request)
        if not spoken(request):
            return {"stance": "for", "sure": "very"}
        return {"stance": "against", "sure": 0.4, "moved_by": "Everyone", "why": "Costs."}

    def spoken(request):
        return any(r.seat == request.seat and r.purpose == "speech" for r in model.requests)

    talk, model = talk_of(careless, protocol=Rounds(rounds=1, track=TRACK | {"sure": "share"}))
    talk.run()
    shifts = [note.data["shift"] for note in of_type(talk, "note") if "shift" in (note.data or {})]
    assert {(s["from"]["stance"], s["to"]["stance"], s["moved_by"]) for s in shifts} == {
        ("for", "against", None)
    }
