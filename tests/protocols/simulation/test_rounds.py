"""Rounds, the moderator, and the rules of order."""

import itertools

import pytest
from stagehand import babble, of_type, prompts_to, said, seats, speakers, talk_of, text_of, typed

from folkmoot import Agent, Rounds


def test_random_order_gives_everyone_one_turn_a_round_by_the_seed():
    def order(seed):
        talk, _ = talk_of(babble, *"ABCDE", protocol=Rounds(order="random"), seed=seed)
        talk.run()
        return "".join(speakers(talk))

    assert order(1) == order(1) != order(2)
    assert [sorted(order(1)[at : at + 5]) for at in (0, 5, 10)] == [list("ABCDE")] * 3


def moderated(rulings, *names, wishes=None, **options):
    def member(request):
        if not request.schema:
            return babble(request)
        return (wishes or {}).get(request.seat, {"call_on": "nobody"})

    names = names or ("Ann", "Bo", "Cy")
    script = dict.fromkeys(names, member) | {"Moderator": rulings}
    return talk_of(script, *names, protocol=Rounds(**{"order": "moderated"} | options))


def test_the_floor_returns_to_the_moderator_who_steps_in_and_ends_the_talk():
    rulings = [
        "<think>Ann? Bo? Ann?</think>Cy",
        {"next": "Cy", "step_in": True},
        "Stay civil.",
        "Thanks Cy. Bo, your turn.",
        {"next": "Ann", "end": True},
        "Ann: silent.\nBo: spoke.",
    ]
    talk, _ = moderated(rulings)
    result = talk.run()
    assert speakers(talk) == ["Cy", "Moderator", "Cy", "Bo", "Moderator"]
    assert (result.result, result.reason) == (rulings[-1], "Moderator ended the talk.")


def test_a_choice_that_names_no_seat_is_a_logged_fallback():
    talk, _ = moderated("Nobody", rounds=1)
    talk.run()
    assert speakers(talk) == ["Ann", "Bo", "Cy"]
    notes = [note.data["fallback"] for note in of_type(talk, "note") if note.warning]
    assert notes == ["Ann", "Bo", "Cy"]


def test_a_chinese_moderator_is_added_and_reads_nicknames():
    agents = [Agent("张三"), Agent("张三丰", aliases=["老张"])]
    script = {"主持人": ["请张三丰发言", "老张你说"], "张三丰": babble}
    protocol = Rounds(order="moderated", rounds=1, requests=False)
    talk, _ = talk_of(script, agents=agents, topic="练什么功", protocol=protocol)
    talk.run()
    assert speakers(talk) == ["张三丰", "张三丰"]


def test_a_seat_puts_a_question_to_another():
    wishes = {"Ann": {"call_on": "Cy", "question": "At what price?"}}
    talk, model = moderated(["Ann", "Cy", "Bo"], wishes=wishes, rounds=1)
    talk.run()
    assert "Ann asks to hear from Cy" in prompts_to(model, "Moderator")[1]
    assert prompts_to(model, "Cy", "speech")[0].endswith("Ann asks you: At what price?")
    assert "At what price?" not in prompts_to(model, "Bo")[0]


def test_the_talk_closes_when_every_seat_is_done():
    wishes = dict.fromkeys(["Ann", "Bo"], {"call_on": "nobody", "done": True})  # noqa: RUF024
    talk, model = moderated(["Bo", "Ann", "Closed."], "Ann", "Bo", wishes=wishes, rounds=9)
    assert talk.run().reason == "Every seat said that it was done."
    offered = [
        r.schema["properties"]["next"]["enum"] for r in model.requests if r.purpose == "selection"
    ]
    assert offered == [["Ann", "Bo"], ["Ann"]]


def test_a_program_makes_its_request_in_metadata_and_is_not_asked_again():
    class Asker(Agent):
        def reply(self, messages):
            return {"content": "Over to you.", "metadata": {"call_on": "cy"}}

    script = {"Moderator": ["Ann", "?", "?", "?"], "Cy": typed(lambda _: "nobody")}
    talk, _ = talk_of(
        script, agents=[Asker("Ann"), *seats("Bo", "Cy")], protocol=Rounds(order="moderated")
    )
    talk.run(max_turns=2)
    assert (speakers(talk), len(of_type(talk, "response"))) == (["Ann", "Cy"], 1)


def test_only_raised_hands_are_called_on():
    wishes = {name: {"hand": name == "Bo"} for name in ("Ann", "Bo", "Cy")}
    talk, model = moderated("Ann", wishes=wishes, order="hands", requests=False)
    assert talk.step().speaker == "Bo"
    assert "Hands are up from: Bo" in prompts_to(model, "Moderator")[0]


def test_the_moderator_calls_a_vote_and_everyone_hears_the_outcome():
    rulings = [
        {"next": "Bo", "call_vote": True},
        {"question": "Lunch?", "options": ["now", "later"]},
    ]
    talk, model = moderated(
        rulings, wishes={"Ann": "now", "Bo": "now", "Cy": "later"}, requests=False
    )
    talk.run(max_turns=1)
    assert of_type(talk, "tally")[0].counts == {"now": 2, "later": 1}
    assert "It goes to: now." in prompts_to(model, "Bo", "speech")[0]


def test_thanks_and_silence_end_the_run_within_two_rounds():
    lines = itertools.cycle(["Thanks!", "不客气", "", "Thank you, Bo!"])
    talk, model = talk_of(lambda _: next(lines), protocol=Rounds(rounds=100))
    result = talk.run()
    assert (result.status, "stalled" in result.reason, len(model.requests)) == ("finished", True, 6)


def test_a_stall_needs_two_full_rounds_of_repeats():
    marks = itertools.cycle(".!?;")
    talk, _ = talk_of(lambda _: f"We should Wait and see{next(marks)}", protocol=Rounds(rounds=100))
    assert len(talk.run().messages) == 9


def test_new_numbers_added_messages_and_repeated_ballots_are_no_stall():
    bids = itertools.count()
    talk, _ = talk_of(
        lambda _: f"{'I really think so and ' * 9}bid {next(bids)}", protocol=Rounds(rounds=9)
    )
    assert len(talk.run().messages) == 27

    talk, _ = talk_of("Same.", "Ann")
    for _ in range(6):
        talk.add_message("And now?")
        assert talk.step()

    async def ballots(floor):
        return [(await floor.vote(["yes", "no"])).winner for _ in range(6)]

    assert talk_of("yes", protocol=ballots)[0].run().result == ["yes"] * 6


def test_a_stall_is_redirected_once():
    talk, _ = talk_of("Same.", "Ann", "Bo", protocol=Rounds(rounds=100, stall="redirect"))
    assert "stalled" in talk.run().reason
    assert speakers(talk) == [*["Ann", "Bo"] * 3, "Clerk", *["Ann", "Bo"] * 2]


def test_drift_brings_in_the_coordinator():
    script = {"Ann": babble, "Cy": [{"off_topic": False}, "yes", "Back to it.", "no"]}
    talk, _ = talk_of(script, "Ann", "Cy", protocol=Rounds(coordinator="Cy"))
    talk.run()
    assert speakers(talk) == ["Ann", "Ann", "Cy", "Ann"]


@pytest.mark.parametrize(
    ("replies", "kept", "flags"),
    [
        (["It's a well-kept secret."], 0, ()),
        (["one two three four five", "one two"], 1, ()),
        (["一二三四五", "一二三四五六"], 1, ("breach",)),
        (["one two three four five", ""], 0, ("breach",)),
    ],
)
def test_a_breach_of_the_word_limit_gets_one_re_ask_and_then_a_flag(replies, kept, flags):
    talk, model = talk_of(replies, protocol=Rounds(max_words=4))
    message = talk.step()
    assert (message.content, message.flags, len(model.requests)) == (
        replies[kept],
        flags,
        len(replies),
    )


def test_a_repeated_point_is_sent_back():
    point = "Buses cost less than cars do per rider."
    talk, model = talk_of(
        [point, f"Well. {point}", "Trams are quiet."], protocol=Rounds(no_repeats=True)
    )
    talk.run(max_turns=2)
    assert said(talk)[1] == ("Bo", "Trams are quiet.")
    assert f'said already: "{point}"' in text_of(model.requests[-1])


SHAPE = {"type": "object", "properties": {"bid": {"type": "integer"}}, "required": ["bid"]}


def test_a_declared_shape_is_checked_and_is_the_result():
    talk, _ = talk_of(
        ["Five, say.", {"bid": 5}], "Ann", protocol=Rounds(rounds=1, reply_schema=SHAPE)
    )
    assert talk.run().result == {"bid": 5}


def test_a_speech_out_of_shape_gets_one_re_ask_and_then_a_flag():
    talk, _ = talk_of(["Five, say.", "Five!"], protocol=Rounds(reply_schema=SHAPE))
    message = talk.step()
    assert (message.content, message.data, message.flags) == (
        "Five!",
        None,
        ("unreadable", "breach"),
    )


def test_tracking_shows_who_was_persuaded_when_and_by_what():
    moved = {"stance": "for", "sure": 0.5, "moved_by": "Ann", "why": "The cost."}
    script = {
        "Ann": typed(lambda _: {"stance": "for", "sure": 1}),
        "Bo": [{"stance": "against", "sure": 0.5}, "You are right.", moved, "Yes.", moved],
    }
    protocol = Rounds(rounds=2, track={"stance": ["for", "against"], "sure": "share"})
    talk, model = talk_of(script, "Ann", "Bo", protocol=protocol)
    talk.run()
    (note,) = of_type(talk, "note")
    assert note.text == "Bo: stance against -> for, moved by Ann: The cost."
    shift = note.data["shift"]
    assert (shift["message"], shift["at"]) == (talk.messages[0].key, talk.messages[1].key)
    assert of_type(talk, "change")[-1].patch == {"seats": {"Bo": {"stance": "for"}}}
    assert '"stance":"against"' not in prompts_to(model, "Ann", "speech")[-1]


def test_seats_rate_one_anothers_statements_but_not_their_own():
    def rating(request):
        return {
            "scores": {
                name: 5 if name == "Bo" else 2
                for name in request.schema["properties"]["scores"]["properties"]
            }
        }

    talk, _ = talk_of(typed(rating), protocol=Rounds(rounds=1, rate=True))
    talk.run()
    (tally,) = of_type(talk, "tally")
    assert (tally.counts, tally.ballots["Bo"]) == (
        {"Ann": 2, "Bo": 5, "Cy": 2},
        {"Ann": 2, "Cy": 2},
    )


def test_silence_from_everyone_after_thanks_is_a_stall_and_no_failure():
    talk, _ = talk_of(["Thanks!", "不客气", "", ""], "Ann", "Bo", protocol=Rounds(rounds=100))
    assert "stalled" in talk.run().reason


def test_a_moderator_has_only_the_powers_that_it_is_given():
    ruling = {"next": "Bo", "end": True, "call_vote": True}
    talk, _ = moderated(ruling, rounds=1, moderator_may=[])
    talk.run()
    assert speakers(talk) == ["Bo"] * 3
