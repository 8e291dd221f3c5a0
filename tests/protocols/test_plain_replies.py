"""What `parser: labels` makes of a reply that has no labels."""

import pytest
from stagehand import said, talk_of

from folkmoot import Agent


def heard(reply, actions):
    protocol = {"type": "rounds", "rounds": 1, "actions": actions}
    talk, _ = talk_of(reply, agents=[Agent("Ann", parser="labels")], protocol=protocol)
    talk.run()
    return said(talk)


@pytest.mark.parametrize(
    "reply", ["We need action, and soon.", "Action Input: We need action, and soon."]
)
def test_plain_words_are_speech(reply):
    assert heard(reply, ["speak", "wait"]) == [("Ann", "We need action, and soon.")]


def test_plain_words_are_not_speech_where_the_seat_may_not_speak():
    assert heard("Good morning.", ["wait"]) == []


@pytest.mark.parametrize(
    "reply",
    ["Thought: I will betray Bo.", '{"action": "whisper", "text": "Psst."}', "Hm. Action: Whisper"],
)
def test_a_thought_or_a_garbled_action_is_not_said_aloud(reply):
    assert heard(reply, ["speak", "whisper"]) == []
