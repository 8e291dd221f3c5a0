"""What a person types is an action only where it cannot be speech."""

import pytest

from folkmoot import Agent, Conversation
from folkmoot.testing import ScriptedModel

PROPOSE = {"name": "propose", "parameters": {"text": "speech"}}
BID = {"name": "bid", "parameters": {"price": "count"}}
WORLD = {"places": ["square", "bakery"], "items": {"Cy": {"apple": 3}}}
TOWN = ["speak", "whisper", "move", "give", "wait", "raise_hand", PROPOSE, BID]
WHISPER = {"action": "whisper", "to": "Tilda", "text": "no, not (yet)"}
GIFT = {"action": "give", "to": "Tilda", "item": "apple", "count": 2}


def after(typed, actions=TOWN):
    seats = [Agent("Cy", "You sell honey.", human=True), Agent("Tilda"), Agent("Sunil")]
    protocol = {"rounds": 1, "actions": actions, "world": WORLD}
    talk = Conversation(seats, "The fair.", protocol=protocol, model=ScriptedModel("Hm."))
    talk.run()
    talk.answer(typed)
    talk.run(max_turns=1)
    return talk


@pytest.mark.parametrize(
    ("typed", "action"),
    [
        ("whisper(Tilda, no, not (yet))", WHISPER),
        ("Whisper (tilda, no, not (yet))", WHISPER),
        ("whisper（Tilda，no, not (yet)）", WHISPER),
        ("Whisper Tilda, no, not (yet)", WHISPER),
        ('{"action": "speak", "text": "whisper(Tilda, no, not (yet))"}', WHISPER),
        ("Whisper to Tilda: no, not (yet)", WHISPER),
        ("[whispers to Tilda] no, not (yet)", WHISPER),
        ("悄悄话（Tilda，no, not (yet)）", WHISPER),
        ("悄悄对Tilda说：no, not (yet)", WHISPER),
        ("give(Tilda, apple, 2)", GIFT),
        ("give Tilda, apple, 2", GIFT),
        ("move bakery", {"action": "move", "place": "bakery"}),
        ("bid 5", {"action": "bid", "price": 5}),
        ("propose(a toast)", {"action": "propose", "text": "a toast"}),
        ("speak(wait)", {"action": "speak", "text": "wait"}),
        ("wait", {"action": "wait"}),
        ("wait()", {"action": "wait"}),
        ("raise_hand", {"action": "raise_hand"}),
    ],
)
def test_an_action(typed, action):
    assert after(typed).messages[0].data == action


@pytest.mark.parametrize(
    "typed",
    [
        *("Wait until you hear this", "wait until you hear this", "Wait!", "Wait (for me)"),
        *("Speak up, Sunil", "speak up, Sunil", "speak", "move along now", "Move bakery"),
        *("give me a break", "give Tilda, of all people, a chance", "propose a toast"),
        *("Whisper it if you must", "bid me farewell", '{"price": 3}'),
    ],
)
def test_speech(typed):
    assert after(typed).messages[0].data == {"action": "speak", "text": typed}


@pytest.mark.parametrize(
    "typed",
    [
        "whisper Tida, no",
        "whisper(Tida, no)",
        "whisper Tilda no",
        "Whisper Tida, no",
        "悄悄话 Tilda 不要",
    ],
)
def test_a_whisper_that_goes_wrong_is_asked_for_again(typed):
    talk = after(typed)
    assert (talk.messages, [question.step for question in talk.questions]) == ([], [1])


@pytest.mark.parametrize("typed", ["Cooperate.", "COOPERATE", "cooperate()"])
def test_where_nobody_can_speak_a_name_is_enough(typed):
    talk = after(typed, [{"name": "cooperate"}, {"name": "defect"}])
    assert talk.messages[0].data == {"action": "cooperate"}


def test_the_controls_list_what_is_at_hand_and_the_briefing_comes_once():
    first, again = (event for event in after("move(moon)").events if event.type == "question")
    controls = {each["name"]: each["parameters"]["properties"] for each in first.actions}
    assert controls["give"]["to"] == {"enum": ["Tilda", "Sunil"]}
    assert controls["give"]["item"] == {"enum": ["apple"]}
    assert ("You sell honey." in first.briefing, again.briefing) == (True, "")
