import random

import pytest

from folkmoot import Message, Pass
from folkmoot.protocols.repetition import StallDetector


def test_a_stall_is_seen_on_the_very_turn_that_completes_it():
    stalls = 0
    for seed in range(200):
        chance, watched, streak = random.Random(seed), StallDetector(["A", "B"]), 0
        said = {"A": [], "B": []}
        for _ in range(40):
            seat = chance.choice("AB")
            text = chance.choice(["", "Thanks, A!", *(f"I bid {n}." for n in range(8))])
            if text:
                watched.observe(Message(speaker=seat, content=text))
            else:
                watched.observe(Pass(seat=seat, cause="empty", reason=""))
            streak = streak + 1 if "bid" not in text or text in said[seat][-4:] else 0
            said[seat] += [text] * bool(text)
            assert watched.reaches(4) == (streak >= 4)
            stalls += streak == 4
    assert stalls > 50


@pytest.mark.parametrize("times", [1, 60])
@pytest.mark.parametrize("thanks", ["THANK you, A! ", "You're welcome. ", "不客气。", "再见！"])
def test_nothing_but_thanks_is_stale_however_long(thanks, times):
    watched = StallDetector(["A", "B"])
    watched.observe(Message(speaker="B", content=thanks * times))
    assert watched.reaches(1)
    watched.observe(Message(speaker="A", content=thanks * times + "I bid 3."))
    assert not watched.reaches(1)
