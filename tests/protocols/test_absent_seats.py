"""A run goes on without a seat only where its result does not depend on that seat."""

import pytest

from folkmoot import Agent, Conversation, InputError
from folkmoot.testing import ScriptedModel


def talk_without(seat, protocol, model=None):
    agents = [Agent(name, absent=name == seat) for name in ("Ada", "Bo", "Cy")]
    return Conversation(agents, "Tea?", protocol=protocol, model=model or ScriptedModel("Yes."))


@pytest.mark.parametrize(
    ("seat", "protocol"),
    [
        ("Cy", {"type": "debate", "judge": "Cy"}),
        ("Bo", {"type": "debate", "judge": "Cy"}),
        ("Cy", {"type": "debate", "chair": "Cy"}),
        ("Ada", {"type": "meeting"}),
        ("Ada", {"type": "team"}),
        ("Bo", {"type": "workflow", "steps": [{"name": "draft", "seat": "Bo"}]}),
    ],
)
def test_a_seat_that_the_result_needs_cannot_be_absent(seat, protocol):
    with pytest.raises(InputError, match=f"{seat} cannot be absent"):
        talk_without(seat, protocol)


def test_a_team_accepts_without_an_absent_critic_and_says_so():
    model = ScriptedModel({"Ada": "Tea.", "Bo": {"review": "Good.", "agree": True}})
    talk = talk_without("Cy", {"type": "team"}, model)
    assert talk.run().gaps == [{"seat": "Cy", "cause": "absent"}]
    assert talk.state["accepted"]
